//! From text to terms. The build script includes this module too, so the lexicon is read the same way.

mod scan;
mod signal;
mod speller;
mod term;

pub use scan::{Piece, grams, scan};
pub use signal::{Segment, segments};
pub use speller::Speller;
pub use term::{Term, hash, opening_hashes, pair, term};

/// Of a long message, this many characters at each end are read.
pub const READ_CHARACTERS: usize = 8_000;

/// Calls `each` with every word of `text`, taking the character pairs of unspaced scripts as words.
pub fn words(text: &str, mut each: impl FnMut(&str)) {
    scan(text, |piece| match piece {
        Piece::Word(word) | Piece::Joined(word) => each(word),
        Piece::Unspaced(run) => pairs_or_whole(run, &mut each),
    });
}

/// Calls `each` with the character pairs of an unspaced run, or with the run if it is one character.
pub fn pairs_or_whole(run: &str, mut each: impl FnMut(&str)) {
    if run.chars().nth(1).is_none() {
        each(run);
    }
    grams(run, 2).for_each(each);
}

/// The term that stands for a word or a short phrase: that of its last two words.
pub fn phrase(text: &str) -> Term {
    let (mut before, mut last) = (None, None);
    words(text, |word| before = last.replace(term(word)));
    let last = last.unwrap_or_default();
    before.map_or(last, |before| pair(before, last))
}

/// Whether `word` ends as an English plural does.
pub fn is_plural(word: &str) -> bool {
    word.ends_with('s') && !word.ends_with("ss") && !word.ends_with("us")
}

/// The parts of `text` that may each ask for something.
pub fn clauses(text: &str) -> impl Iterator<Item = &str> {
    let sentences = text.split(['\n', '?', '!', ';']).flat_map(|part| part.split(". "));
    let parts = sentences.flat_map(|part| part.split(", and ")).flat_map(|part| part.split(" then "));
    parts.map(str::trim).filter(|part| part.contains(' '))
}

/// The first and last `limit` characters of `text`; the second part is empty if the first is all of it.
pub fn ends(text: &str, limit: usize) -> (&str, &str) {
    if text.len() <= limit * 2 {
        return (text, "");
    }
    let head = text.char_indices().nth(limit).map_or(text.len(), |(at, _)| at);
    let tail = text.char_indices().nth_back(limit - 1).map_or(0, |(at, _)| at);
    if tail <= head { (text, "") } else { (&text[..head], &text[tail..]) }
}
