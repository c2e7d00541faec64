//! Splits text into folded words.

use unicode_normalization::{UnicodeNormalization, char::decompose_canonical, char::is_combining_mark};

/// Longer runs are hashes or encoded data, not words.
const LONGEST_WORD: usize = 48;

/// Letters that are read as others: those with a stroke, final forms, and what keyboards type for each other.
#[rustfmt::skip]
const VARIANTS: [(char, char); 13] = [
    ('ø', 'o'), ('ł', 'l'), ('ı', 'i'), ('ς', 'σ'), ('\u{5da}', '\u{5db}'), ('\u{5dd}', '\u{5de}'),
    ('\u{5df}', '\u{5e0}'), ('\u{5e3}', '\u{5e4}'), ('\u{5e5}', '\u{5e6}'), ('\u{629}', '\u{647}'),
    ('\u{649}', '\u{64a}'), ('\u{6cc}', '\u{64a}'), ('\u{6a9}', '\u{643}'),
];

/// A unit of text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Piece<'a> {
    /// A word in lower case, without accents.
    Word(&'a str),
    /// The parts just given, as one word: `github` after `git` and `hub`.
    Joined(&'a str),
    /// A run in a script that does not separate its words, such as Chinese.
    Unspaced(&'a str),
}

/// Calls `emit` with each piece of `text`. `getUserID` gives `get`, `user`, `id` and then `getuserid`, so
/// that `GitHub` meets `github`.
pub fn scan(text: &str, mut emit: impl FnMut(Piece<'_>)) {
    let bytes = text.as_bytes();
    let mut folded = String::new();
    let mut at = 0;
    while let Some(&byte) = bytes.get(at) {
        if byte.is_ascii() && !byte.is_ascii_alphanumeric() {
            at += 1;
            continue;
        }
        // Most words are plain ASCII with at most a leading capital.
        let start = at;
        if byte.is_ascii_alphabetic() {
            at += 1;
            while bytes.get(at).is_some_and(u8::is_ascii_lowercase) {
                at += 1;
            }
            if !bytes.get(at).is_some_and(|&b| !b.is_ascii() || b.is_ascii_alphanumeric() || b == b'\'') {
                let word = &text[start..at];
                if word.len() <= LONGEST_WORD {
                    emit(Piece::Word(if byte.is_ascii_lowercase() { word } else { fold(word, &mut folded) }));
                }
                continue;
            }
        }
        at = start + scan_run(&text[start..], &mut folded, &mut emit);
    }
}

/// Emits the run that `rest` begins with, and returns its length.
fn scan_run(rest: &str, folded: &mut String, emit: &mut impl FnMut(Piece<'_>)) -> usize {
    let Some(first) = rest.chars().next() else { return 0 };
    if is_unspaced(first) {
        let run = &rest[..rest.find(|c| !is_unspaced(c)).unwrap_or(rest.len())];
        if run.chars().any(needs_composing) {
            emit(Piece::Unspaced(&run.nfkc().collect::<String>()));
        } else {
            emit(Piece::Unspaced(run));
        }
        return run.len();
    }
    if !is_word_char(first) {
        return first.len_utf8();
    }
    let ends =
        |&(at, c): &(usize, char)| !(is_word_char(c) || joins_contraction(c, &rest[at + c.len_utf8()..]));
    let run = &rest[..rest.char_indices().find(ends).map_or(rest.len(), |(at, _)| at)];
    if run.len() <= LONGEST_WORD * 2 {
        emit_parts(run, folded, emit);
    }
    run.len()
}

fn emit_parts(run: &str, folded: &mut String, emit: &mut impl FnMut(Piece<'_>)) {
    let (mut start, mut previous) = (0, ' ');
    for (at, c) in run.char_indices() {
        let after = &run[at + c.len_utf8()..];
        // The last capital of `HTTPServer` begins a word; that of `URLs` does not.
        let ends_acronym =
            || previous.is_uppercase() && after.starts_with(char::is_lowercase) && after != "s";
        let new_case = c.is_uppercase() && (previous.is_lowercase() || ends_acronym());
        if at > 0 && (new_case || c.is_ascii_digit() != previous.is_ascii_digit()) {
            emit(Piece::Word(fold(&run[start..at], folded)));
            start = at;
        }
        previous = c;
    }
    emit(Piece::Word(fold(&run[start..], folded)));
    if start > 0 {
        emit(Piece::Joined(fold(run, folded)));
    }
}

fn fold<'a>(word: &str, folded: &'a mut String) -> &'a str {
    folded.clear();
    if word.is_ascii() && !word.bytes().any(|b| b == b'\'') {
        folded.push_str(word);
        folded.make_ascii_lowercase();
        return folded;
    }
    for c in word.nfkc().flat_map(char::to_lowercase) {
        // Without their marks, too many Vietnamese syllables are the same.
        if ('ạ'..='ỹ').contains(&c) {
            folded.push(c);
            continue;
        }
        decompose_canonical(c, |c| match c {
            // Accents, and the vowel marks of Hebrew, Arabic and Devanagari that writers may leave out.
            '\''
            | '’'
            | '\u{300}'..='\u{36f}'
            | '\u{591}'..='\u{5c7}'
            | '\u{64b}'..='\u{65f}'
            | '\u{640}'
            | '\u{93c}' => {}
            'ß' => folded.push_str("ss"),
            _ => folded
                .push(VARIANTS.iter().find(|pair| !c.is_ascii() && pair.0 == c).map_or(c, |pair| pair.1)),
        });
    }
    folded
}

/// Whether `c` is the apostrophe of `don't` or `we'll`, rather than that of `l'image`.
fn joins_contraction(c: char, after: &str) -> bool {
    matches!(c, '\'' | '’')
        && matches!(after.chars().take(3).take_while(|c| c.is_alphabetic()).count(), 1 | 2)
}

fn is_word_char(c: char) -> bool {
    if c.is_ascii() {
        return c.is_ascii_alphanumeric();
    }
    let selects_emoji = matches!(c, '\u{fe00}'..='\u{fe0f}' | '\u{20e3}');
    !is_unspaced(c) && !selects_emoji && (c.is_alphanumeric() || is_combining_mark(c))
}

/// Han, kana, Hangul (whose words carry their particles), Thai, Lao, Burmese and Khmer.
pub fn is_unspaced(c: char) -> bool {
    matches!(c as u32,
        0x0E01..=0x0EFF | 0x1000..=0x109F | 0x1100..=0x11FF | 0x1780..=0x17FF | 0x3005 | 0x3041..=0x30FA
        | 0x30FC..=0x30FF | 0x3400..=0x9FFF | 0xAC00..=0xD7A3 | 0xF900..=0xFAFF | 0xFF66..=0xFF9F
        | 0x20000..=0x323AF)
}

/// Half-width kana, and the decomposed kana and Hangul that macOS file names use.
fn needs_composing(c: char) -> bool {
    matches!(c as u32, 0x1100..=0x11FF | 0x3099 | 0x309A | 0xFF66..=0xFF9F)
}

/// Every window of `length` characters in `run`.
pub fn grams(run: &str, length: usize) -> impl Iterator<Item = &str> {
    let starts = run.char_indices().map(|(at, _)| at);
    let ends = starts.clone().chain([run.len()]).skip(length);
    starts.zip(ends).map(|(start, end)| &run[start..end])
}

#[cfg(test)]
mod tests {
    fn words(text: &str) -> String {
        let mut found = Vec::new();
        crate::text::words(text, |word| found.push(word.to_owned()));
        found.join(" ")
    }

    #[test]
    fn identifiers_are_split() {
        assert_eq!(words("mcp__db__list_rows github.create-issue"), "mcp db list rows github create issue");
        assert_eq!(words("getUserID HTTPServer URLs"), "get user id getuserid http server httpserver urls");
        assert_eq!(words("s3"), "s 3 s3");
    }

    #[test]
    fn case_accents_and_width_are_folded() {
        assert_eq!(words("Café STRASSE Straße ＰＤＦ Напомни"), "cafe strasse strasse pdf напомни");
        assert_eq!(words("cafe\u{301}"), "cafe");
        assert_eq!(words("IŞIK ışık أَطْفِئ מזגן"), words("isik isik اطفي מזגנ"));
        assert_ne!(words("đến"), words("đèn"));
    }

    #[test]
    fn contractions_stay_whole_and_elisions_do_not() {
        assert_eq!(words("don't we’ll l'image 'quoted'"), "dont well l image quoted");
    }

    #[test]
    fn unspaced_scripts_give_character_pairs() {
        assert_eq!(words("查询天气PDF 猫"), "查询 询天 天气 pdf 猫");
        assert_eq!(words("ﾒｰﾙ"), words("メール"));
    }

    #[test]
    fn emoji_and_encoded_data_give_nothing() {
        assert_eq!(words(&format!("👍 ❤️ {}", "a".repeat(500))), "");
    }
}
