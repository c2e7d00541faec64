//! The shipped knowledge of how people ask. Its source is `data/`, which the build script compiles.

pub mod phrasing;
mod table;

use std::borrow::Cow;

pub use table::Class;
use table::{PREFIX, VERBATIM, WEIGHT_STEP};

use crate::text::{self, Speller, Term};

/// What is known about one of Hermes's own tools.
pub struct Hint {
    /// Its name, then the names that it has in newer releases.
    pub names: &'static [&'static str],
    pub toolset: &'static str,
    /// Terms of its description, which tell it from an unrelated tool of the same name.
    pub signature: &'static [Term],
    /// The share of messages that need it.
    pub prior: f32,
    /// Whether a new user is assumed to need it in most conversations.
    pub habit: bool,
    /// Positions in `HINTS` of the tools that are often called with it.
    pub companions: &'static [usize],
    /// Positions in `HINTS` of the tools that it is of no use without.
    pub requires: &'static [usize],
    /// Phrasings, one a line.
    pub examples: &'static str,
}

/// A word that an alias or a translation leads to.
pub type Target = (Term, &'static str);

include!(concat!(env!("OUT_DIR"), "/lexicon.rs"));

/// A map from a hash to a few numbers.
struct Table(phf::Map<u32, &'static [u16]>);

impl Table {
    fn get(&self, hash: u64) -> &'static [u16] {
        self.0.get(&table::key(hash)).copied().unwrap_or_default()
    }
}

/// The word lists that a word is in.
#[derive(Clone, Copy, Default)]
pub struct Classes(u16);

impl Classes {
    /// Looks a word up by `text::hash`.
    pub fn of(hash: u64) -> Self {
        Self(CLASSES.get(hash).first().copied().unwrap_or_default())
    }

    pub fn has(self, class: Class) -> bool {
        self.0 & class as u16 != 0
    }

    /// Whether it is too common to say what a message is about.
    pub fn is_listed(self) -> bool {
        self.0 & !(Class::MainVerb as u16 | Class::RareVerb as u16) != 0
    }
}

/// `(position in HINTS, weight)` for the tools whose phrasings use `term`.
pub fn phrasings(term: Term) -> impl ExactSizeIterator<Item = (usize, f32)> {
    PHRASINGS.get(term).iter().map(|entry| (usize::from(entry >> 8), f32::from(entry & 0xff) * WEIGHT_STEP))
}

/// The groups of words that tools use where people say `term`.
pub fn aliases(term: Term) -> impl ExactSizeIterator<Item = &'static [Target]> {
    ALIASES.get(term).iter().map(|&group| GROUPS[usize::from(group)])
}

/// The groups that `term` is itself one of.
pub fn siblings(term: Term) -> impl ExactSizeIterator<Item = &'static [Target]> {
    aliases(text::pair(table::SIBLING, term))
}

/// The two English words that a name such as `hostpool` runs together.
pub fn halves(word: &str) -> Option<[&str; 2]> {
    if word.len() < 8 || !Speller::accepts(word) || SPELLER.has(word) {
        return None;
    }
    (4..=word.len() - 4)
        .map(|at| [&word[..at], &word[at..]])
        .find(|halves| halves.iter().all(|half| SPELLER.has(half)))
}

/// The English for a foreign word or word pair, given by its hash.
pub fn translations(hash: u64) -> impl ExactSizeIterator<Item = &'static [Target]> {
    aliases(text::pair(VERBATIM, hash))
}

/// The English for the longest listed beginning of a foreign word.
pub fn prefix_translations(word: &str) -> impl Iterator<Item = &'static [Target]> {
    let ends = word.char_indices().rev().map(|(at, c)| at + c.len_utf8()).take_while(|&end| end >= 4);
    let mut listed = ends.map(|end| aliases(text::pair(PREFIX, text::hash(&word[..end]))));
    listed.find(|groups| groups.len() > 0).into_iter().flatten()
}

/// Calls `each` with the English for every listed word inside a run of Chinese or Japanese.
pub fn translate_run(run: &str, mut each: impl FnMut(&'static [Target])) {
    // Only loan words in katakana are longer than four characters.
    let longest = if run.contains(|c| ('ァ'..='ー').contains(&c)) { 8 } else { 4 };
    for length in 1..=longest {
        text::grams(run, length).flat_map(|gram| translations(text::hash(gram))).for_each(&mut each);
    }
}
