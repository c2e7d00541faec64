//! Writes the source and the tables that `src/lexicon/` includes.

use std::collections::{BTreeMap, BTreeSet};
use std::{env, fs, path::Path};

use crate::table::{self, WEIGHT_BITS, WEIGHT_STEP};
use crate::text::Speller;
use crate::{phrasing, split};

/// The contents of a table.
#[derive(Default)]
pub struct Entries(pub BTreeMap<u64, Vec<u16>>);

impl Entries {
    pub fn add(&mut self, key: u64, number: u16) {
        let listed = self.0.entry(key).or_default();
        if !listed.contains(&number) {
            listed.push(number);
        }
    }
}

#[derive(Default)]
pub struct Output {
    source: String,
    /// The English words that a misspelling may be corrected to.
    pub spellings: BTreeSet<String>,
}

impl Output {
    pub fn line(&mut self, line: &str) {
        self.source.extend([line, "\n"]);
    }

    pub fn table(&mut self, name: &str, entries: &Entries) {
        let keys: Vec<u64> = entries.0.keys().copied().collect();
        let state = phf_generator::ptrhash::generate_hash_with_hash_fn(&keys, table::place);
        let (mut rows, mut numbers) = (Vec::new(), Vec::new());
        for key in state.map.iter().map(|&at| Some(keys[at])).chain([None]) {
            rows.extend(&key.unwrap_or_default().to_le_bytes()[..3]);
            rows.extend(&(numbers.len() / 2).to_le_bytes()[..3]);
            numbers
                .extend(key.iter().flat_map(|key| &entries.0[key]).flat_map(|number| number.to_le_bytes()));
        }
        let mut fields = format!("seed: {}, remap: &{:?}", state.seed, state.remap);
        for (field, bytes) in [("pilots", state.pilots), ("rows", rows), ("numbers", numbers)] {
            save(&format!("{name}.{field}"), &bytes);
            fields += &format!(", {field}: include_bytes!(\"{name}.{field}\")");
        }
        self.line(&format!("static {name}: Table = Table {{ {fields} }};"));
    }

    pub fn finish(mut self) {
        let mut words: Vec<&String> = self.spellings.iter().filter(|word| Speller::accepts(word)).collect();
        words.sort_by_key(|word| Speller::shelf(word));
        let (mut letters, mut entries) = (String::new(), Vec::new());
        for word in words {
            entries.push(Speller::entry(word, letters.len()));
            letters += word;
        }
        let fields = format!("letters: Cow::Borrowed({letters:?}), entries: Cow::Borrowed(&{entries:?})");
        self.line(&format!("pub static SPELLER: Speller = Speller {{ {fields} }};"));
        save("lexicon.rs", self.source.as_bytes());
    }
}

pub fn save(name: &str, bytes: &[u8]) {
    fs::write(Path::new(&env::var("OUT_DIR").unwrap()).join(name), bytes).unwrap();
}

/// The texts that a message is compared with, each with its number: those of one tool or role, and those of
/// a whole toolset or subject.
#[derive(Default)]
pub struct Documents {
    narrow: Vec<(u16, String)>,
    broad: BTreeMap<String, (u16, String)>,
}

impl Documents {
    /// Adds the phrasings of one tool or role of `group`, and returns the numbers of its two documents.
    pub fn add(&mut self, group: &str, examples: &str, keywords: &str) -> [u16; 2] {
        let text = format!("{examples}\n{}\n", keywords.replace(' ', "\n"));
        let broad = self.widen(group, &text);
        let narrow = self.count();
        self.narrow.push((narrow, text));
        [narrow, broad]
    }

    /// Adds `lines` to the document of `group` alone.
    pub fn widen(&mut self, group: &str, lines: &str) -> u16 {
        let next = self.count();
        let (number, text) = self.broad.entry(group.to_owned()).or_insert((next, String::new()));
        text.extend([lines, "\n"]);
        *number
    }

    fn count(&self) -> u16 {
        (self.narrow.len() + self.broad.len()) as u16
    }

    pub fn write(self, out: &mut Output) {
        assert!(self.count() <= u16::MAX >> WEIGHT_BITS, "too many roles for the bits of a phrasing entry");
        out.line(&format!("pub const DOCUMENTS: usize = {};", self.count()));
        let mut entries = Entries::default();
        for kind in [self.narrow, self.broad.into_values().collect()] {
            let (numbers, texts): (Vec<u16>, Vec<String>) = kind.into_iter().unzip();
            out.spellings.extend(texts.iter().flat_map(|text| split(text)));
            for (term, at, weight) in phrasing::weigh(&texts) {
                let steps = ((weight / WEIGHT_STEP).round() as u16).min((1 << WEIGHT_BITS) - 1);
                if steps > 1 {
                    entries.add(term, numbers[at] << WEIGHT_BITS | steps);
                }
            }
        }
        out.table("PHRASINGS", &entries);
    }
}
