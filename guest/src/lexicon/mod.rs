//! The shipped knowledge of how people ask. Its source is `data/`, which the build script compiles.

pub mod languages;
pub mod phrasing;
pub mod roles;
#[allow(dead_code)] // The build script uses the rest.
mod table;

use std::borrow::Cow;

pub use table::Class;
use table::{Table, WEIGHT_BITS, WEIGHT_STEP};

use self::roles::{Role, Slot};
use crate::text::{self, Speller, Term};

/// What is known about one of Hermes's own tools.
pub struct Hint {
    /// Its name, then the names that it has in newer releases.
    pub names: &'static [&'static str],
    pub toolset: &'static str,
    /// The documents of its own phrasings and of its whole toolset's.
    pub documents: [u16; 2],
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

/// As many documents as an entry can number. Indexing an array of this size needs no check.
pub const MOST_DOCUMENTS: usize = 1 << (u16::BITS - WEIGHT_BITS);

/// The word lists that a word is in.
#[derive(Clone, Copy, Default)]
pub struct Classes(u16);

impl Classes {
    /// Looks an English word up by `text::hash`.
    pub fn of(hash: u64) -> Self {
        Self(CLASSES.get(hash).next().unwrap_or_default())
    }

    /// The same, with the word's term if it is in a list. That spares the commonest words the stemmer.
    pub fn with_term(hash: u64) -> (Self, Option<Term>) {
        let mut numbers = CLASSES.get(hash);
        let classes = Self(numbers.next().unwrap_or_default());
        (classes, (numbers.len() > 0).then(|| numbers.fold(0, |term, part| term << 16 | Term::from(part))))
    }

    pub fn has(self, class: Class) -> bool {
        self.0 & class as u16 != 0
    }

    pub fn add(&mut self, class: Class) {
        self.0 |= class as u16;
    }

    pub fn merge(&mut self, other: Self) {
        self.0 |= other.0;
    }

    /// Whether it is too common to say what a message is about.
    pub fn is_listed(self) -> bool {
        use Class::*;
        let common = [Stop, ForeignStop, SmallTalk, Playful, Assent, Generic, LookUp];
        common.into_iter().any(|class| self.has(class))
    }
}

/// `(document, weight)` for the documents that use `term`. There are `DOCUMENTS`: the phrasings of each hint
/// and role, and those of each toolset and subject taken together.
pub fn phrasings(term: Term) -> impl ExactSizeIterator<Item = (usize, f32)> + Clone {
    let weight = |entry: u16| f32::from(entry % (1 << WEIGHT_BITS)) * WEIGHT_STEP;
    PHRASINGS.get(term).map(move |entry| (usize::from(entry >> WEIGHT_BITS), weight(entry)))
}

/// The groups of words that tools use where people say `term`.
pub fn aliases(term: Term) -> impl ExactSizeIterator<Item = &'static [Target]> {
    ALIASES.get(term).map(|group| GROUPS[usize::from(group)])
}

/// The groups that `term` is itself one of.
pub fn siblings(term: Term) -> impl ExactSizeIterator<Item = &'static [Target]> {
    aliases(text::pair(table::SIBLING, term))
}

/// The two English words that one such as `hostpool` runs together.
pub fn english_halves(word: &str) -> Option<[&str; 2]> {
    let is_word = |half: &str| Speller::accepts(half) && SPELLER.has(half);
    if word.len() < 7 || !Speller::accepts(word) || is_word(word) {
        return None;
    }
    (3..=word.len() - 3)
        .map(|at| [&word[..at], &word[at..]])
        .find(|halves| halves.iter().all(|half| is_word(half)))
}
