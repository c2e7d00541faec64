//! Finds what a message says by its shape: addresses, paths, times, references, and where its sentences end.

use super::scan::is_unspaced;

/// A stretch of a message.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Segment<'a> {
    /// Text without white space.
    Text(&'a str),
    /// Such text in quotes, a path or a ticket's key: what a tool would be given, which says less about which tool.
    Payload(&'a str),
    /// A pseudo-word such as `<url>`, which no text can spell. The lexicon says what it points to.
    Signal(&'static str),
    /// The end of a sentence.
    Stop,
}

const DOMAINS: [&str; 12] = ["com", "org", "net", "io", "dev", "ai", "co", "uk", "de", "gov", "edu", "app"];

/// After one of these, the path in "to notes.md" is a file to be made.
const SAVING: [&str; 7] = ["save", "saved", "write", "store", "export", "output", "dump"];

const OPENING_QUOTES: [char; 4] = ['"', '\'', '“', '‘'];
const CLOSING_QUOTES: [char; 4] = ['"', '\'', '”', '’'];

/// Calls `emit` with each segment of `message`.
pub fn segments<'a>(message: &'a str, mut emit: impl FnMut(Segment<'a>)) {
    for line in message.lines() {
        let (mut previous, mut saves, mut quoted) = ("", false, false);
        for chunk in line.split_ascii_whitespace().flat_map(by_script) {
            quoted |= chunk.starts_with(OPENING_QUOTES);
            if chunk.bytes().all(|byte| byte.is_ascii_alphabetic()) {
                emit(if quoted { Segment::Payload(chunk) } else { Segment::Text(chunk) });
                previous = chunk;
                saves |= SAVING.iter().any(|verb| chunk.eq_ignore_ascii_case(verb));
                continue;
            }
            let signal = signal(chunk.trim_matches(is_wrapping).trim_end_matches('.'), previous);
            let is_path = signal == Some("<path>");
            signal.into_iter().for_each(|signal| emit(Segment::Signal(signal)));
            if is_path && saves && ["to", "at", "in", "into", "as", "under"].contains(&previous) {
                emit(Segment::Signal("<destination>"));
            }
            let text = chunk.split_once(':').filter(|(_, rest)| rest.starts_with("//")).map(|(_, rest)| rest);
            for part in text.unwrap_or(chunk).split_inclusive(['。', '？', '！', '；']) {
                if is_path {
                    let (stem, extension) = part.trim_end_matches('.').rsplit_once('.').unwrap_or((part, ""));
                    emit(Segment::Payload(stem));
                    emit(Segment::Text(extension));
                } else {
                    emit(if quoted || signal == Some("<ticket>") {
                        Segment::Payload(part)
                    } else {
                        Segment::Text(part)
                    });
                }
                if part.ends_with(['.', '?', '!', ';', '。', '？', '！', '；']) {
                    emit(Segment::Stop);
                }
            }
            quoted &= !chunk.trim_end_matches(['.', ',', '?', '!', ')', ';', ':']).ends_with(CLOSING_QUOTES);
            previous = chunk;
        }
        emit(Segment::Stop);
    }
}

/// Cuts `chunk` where an unspaced script begins or ends, since Chinese sets no space around a path or a key.
fn by_script(mut chunk: &str) -> impl Iterator<Item = &str> {
    let is_wide = |c: char| {
        is_unspaced(c)
            || matches!(c, '\u{3000}'..='\u{303f}' | '，' | '？' | '！' | '；' | '：' | '（' | '）')
    };
    std::iter::from_fn(move || {
        // The name of a channel or a person may be in any script.
        let name = chunk.trim_start_matches(['#', '@']);
        let wide = name.starts_with(is_wide);
        let length = if chunk.is_ascii() { None } else { name.find(|c| is_wide(c) != wide) };
        let (part, rest) =
            chunk.split_at(length.map_or(chunk.len(), |length| chunk.len() - name.len() + length));
        chunk = rest;
        (!part.is_empty()).then_some(part)
    })
}

fn is_wrapping(c: char) -> bool {
    matches!(c, '"' | '\'' | '`' | '(' | ')' | '<' | '>' | '[' | ']' | ',' | ';' | ':' | '?' | '!')
}

fn signal(chunk: &str, previous: &str) -> Option<&'static str> {
    if chunk.bytes().all(|byte| byte.is_ascii_alphabetic()) {
        return None;
    }
    let suffix = |text| Some(str::rsplit_once(text, '.').filter(|(stem, _)| !stem.is_empty())?.1);
    let host = chunk.split('/').next().unwrap_or_default();
    let is_extension = |end: &str| {
        (2..=4).contains(&end.len())
            && end.starts_with(|c: char| c.is_ascii_lowercase())
            && end.bytes().all(|byte| byte.is_ascii_alphanumeric())
    };
    if chunk.contains("://") || chunk.starts_with("www.") {
        Some("<url>")
    } else if chunk.starts_with('@') && chunk.len() > 1 {
        Some("<handle>")
    } else if suffix(host).is_some() && host.contains('@') {
        Some("<email>")
    } else if suffix(host).is_some_and(|end| DOMAINS.contains(&end)) {
        Some("<url>")
    } else if is_rooted(chunk) || suffix(chunk).is_some_and(is_extension) {
        Some("<path>")
    } else if is_time(chunk, previous) {
        Some("<time>")
    } else {
        reference(chunk)
    }
}

/// `#general`, `#482`, `$40`, `SHOP-12`, `B2:D9` or the hash of a commit.
fn reference(chunk: &str) -> Option<&'static str> {
    let is_number = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let is_capitals = |text: &str| text.len() > 1 && text.bytes().all(|byte| byte.is_ascii_uppercase());
    let is_cell = |text: &str| {
        text.starts_with(char::is_uppercase) && is_number(text.trim_start_matches(char::is_uppercase))
    };
    let is_hash = (7..=40).contains(&chunk.len()) && chunk.bytes().all(|byte| byte.is_ascii_hexdigit());
    match chunk.strip_prefix('#') {
        Some(rest) if is_number(rest) => Some("<number>"),
        Some(rest) if rest.starts_with(char::is_alphabetic) => Some("<channel>"),
        _ if chunk.starts_with(['$', '€', '£']) && chunk.ends_with(char::is_numeric) => Some("<money>"),
        _ if chunk.split_once('-').is_some_and(|(of, n)| is_capitals(of) && is_number(n)) => Some("<ticket>"),
        _ if chunk.split_once(':').is_some_and(|(from, to)| is_cell(from) && is_cell(to)) => Some("<cells>"),
        _ => (is_hash && !is_number(chunk)).then_some("<commit>"),
    }
}

fn is_rooted(chunk: &str) -> bool {
    let unix =
        ["/", "~/", "./", "../"].iter().any(|root| chunk.len() > root.len() && chunk.starts_with(root));
    unix || chunk.get(1..3) == Some(":\\")
}

/// `7pm`, `19:30`, or a bare hour after `at`.
fn is_time(chunk: &str, previous: &str) -> bool {
    let clock = chunk.trim_end_matches(['a', 'p', 'm', 'A', 'P', 'M']);
    let (hour, minute) = clock.split_once(':').map_or((clock, None), |(hour, minute)| (hour, Some(minute)));
    let marked = chunk.len() == clock.len() + 2 || minute.is_some() || previous.eq_ignore_ascii_case("at");
    marked
        && hour.parse::<u8>().is_ok_and(|hour| hour <= 24)
        && minute.is_none_or(|minute| minute.len() == 2 && minute.parse::<u8>().is_ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn signals(message: &str) -> String {
        let mut found = String::new();
        segments(message, |segment| {
            if let Segment::Signal(signal) = segment {
                found.push_str(signal);
            }
        });
        found
    }

    #[test]
    fn shapes_are_recognised() {
        assert_eq!(signals("see https://example.com/a.pdf, or (example.org)"), "<url><url>");
        assert_eq!(signals(r"~/notes src/main.rs C:\temp report.pdf."), "<path>".repeat(4));
        assert_eq!(signals("at 7 or 7pm or 19:30"), "<time>".repeat(3));
        assert_eq!(signals("me@example.com @someone"), "<email><handle>");
        assert_eq!(signals("SHOP-12, #482 in #general"), "<ticket><number><channel>");
        assert_eq!(signals("$40 B2:D9 3fa9c1e"), "<money><cells><commit>");
        assert_eq!(
            signals("把SHOP-12和a.pdf发到#研发，见https://example.com。"),
            "<ticket><path><channel><url>"
        );
    }

    #[test]
    fn quotations_and_paths_are_payload_but_extensions_are_not() {
        let mut payload = Vec::new();
        segments("post 'good morning', don't read /tmp/a.pdf.", |segment| {
            if let Segment::Payload(text) = segment {
                payload.push(text);
            }
        });
        assert_eq!(payload, ["'good", "morning',", "/tmp/a"]);
    }

    #[test]
    fn ordinary_text_has_none() {
        assert_eq!(signals("e.g. 7 apples and/or 3.50 of 16:9 / that."), "");
    }
}
