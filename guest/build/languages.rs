//! Compiles the dictionaries of `data/languages/`.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::output::{Entries, Output};
use crate::table::{LISTS, MEANING_BITS, PREFIX};
use crate::text::{self, Piece};
use crate::{number, read_folder, targets};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Language {
    stop: String,
    small_talk: String,
    assent: String,
    #[serde(default)]
    clitics: String,
    #[serde(default)]
    compounds: bool,
    words: BTreeMap<String, String>,
}

pub fn write(out: &mut Output) {
    let (mut concepts, mut entries, mut compounding) = (Vec::new(), Entries::default(), 0u64);
    for (at, (code, language)) in (0u16..).zip(read_folder::<Language>("data/languages")) {
        assert!(at <= u16::MAX >> MEANING_BITS, "too many languages for the bits of a dictionary entry");
        compounding |= u64::from(language.compounds) << at;
        let lists = [language.stop, language.small_talk, language.assent, language.clitics];
        for (list, words) in (0..).zip(lists) {
            hashes(&words).into_iter().for_each(|hash| entries.add(hash, at << MEANING_BITS | list));
        }
        for (english, forms) in language.words {
            let meaning = LISTS.len() as u16 + number(&mut concepts, &english);
            assert!(meaning < 1 << MEANING_BITS, "too many concepts for the bits of a dictionary entry");
            for form in forms.split(',').map(str::trim) {
                let written = hashes(form).into_iter().reduce(text::pair);
                let written =
                    written.unwrap_or_else(|| panic!("{code}.toml: \"{english}\" has an empty form"));
                let key = if form.ends_with('*') { text::pair(PREFIX, written) } else { written };
                entries.add(key, at << MEANING_BITS | meaning);
            }
        }
    }
    out.table("DICTIONARY", &entries);
    out.line(&format!("static CONCEPTS: &[&[Target]] = {};", targets(&concepts)));
    out.line(&format!("const COMPOUNDING: u64 = {compounding};"));
}

/// The hash of each word of `text`, an unspaced run being one word.
fn hashes(text: &str) -> Vec<u64> {
    let mut found = Vec::new();
    text::scan(text, |(Piece::Word(word) | Piece::Joined(word) | Piece::Unspaced(word))| {
        found.push(text::hash(word))
    });
    found
}
