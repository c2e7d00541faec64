//! Looks words up in the dictionaries of `data/languages/`.

use super::table::{Class, LISTS, MEANING_BITS, PREFIX};
use super::{COMPOUNDING, CONCEPTS, DICTIONARY, Target};
use crate::text;

/// A set of languages, one bit each.
pub type Languages = u64;

/// The fewest letters of a listed beginning, and of a form that is found inside a compound.
const SHORTEST_STEM: usize = 3;
const SHORTEST_PART: usize = 4;

/// The most letters that a language glues to the front of a word.
const LONGEST_CLITIC: usize = 4;

/// What a word means in one language.
#[derive(Clone, Copy)]
pub struct Meaning(u16);

impl Meaning {
    pub fn language(self) -> Languages {
        1 << (self.0 >> MEANING_BITS)
    }

    /// The list that the word is in, if this says so.
    pub fn class(self) -> Option<Class> {
        LISTS.get(self.number()).copied()
    }

    /// The English words; none if this only puts the word in a list.
    pub fn english(self) -> &'static [Target] {
        self.number().checked_sub(LISTS.len()).map_or(&[], |concept| CONCEPTS[concept])
    }

    fn number(self) -> usize {
        usize::from(self.0 % (1 << MEANING_BITS))
    }
}

/// The meanings of a word or a pair of words as written, given by its hash.
pub fn exact(hash: u64) -> impl Iterator<Item = Meaning> + Clone {
    DICTIONARY.get(hash).map(Meaning).filter(|meaning| meaning.class() != Some(Class::Clitic))
}

/// The meanings of `word` in every language: those of the longest form that fits, behind a clitic if need be.
pub fn inflected(word: &str) -> Vec<Meaning> {
    let mut found = Vec::new();
    let mut left = longest(word, SHORTEST_STEM, Languages::MAX, &mut found);
    for (at, _) in word.char_indices().skip(1).take(if word.is_ascii() { 0 } else { LONGEST_CLITIC }) {
        let lists = DICTIONARY.get(text::hash(&word[..at])).map(Meaning);
        let gluing = union(lists.filter(|meaning| meaning.class() == Some(Class::Clitic))) & left;
        if gluing != 0 && word[at..].chars().nth(1).is_some() {
            left &= !gluing | longest(&word[at..], SHORTEST_STEM, gluing, &mut found);
        }
    }
    found
}

/// The meanings of the later parts of `word`, in those of `languages` that join nouns into one word.
pub fn parts(word: &str, languages: Languages) -> Vec<Meaning> {
    let mut found = Vec::new();
    let starts = word.char_indices().skip(SHORTEST_STEM).take_while(|_| languages & COMPOUNDING != 0);
    for (at, _) in starts.filter(|&(at, _)| word.len() - at >= SHORTEST_PART) {
        longest(&word[at..], SHORTEST_PART, languages & COMPOUNDING, &mut found);
    }
    found.retain(|meaning| meaning.class().is_none());
    found
}

/// Adds the meanings of the longest form that `word` has in each language of `left`, and returns the
/// languages that have none.
fn longest(word: &str, shortest: usize, mut left: Languages, found: &mut Vec<Meaning>) -> Languages {
    let ends = word.char_indices().rev().map(|(at, c)| at + c.len_utf8());
    let stems = ends.take((word.chars().count() + 1).saturating_sub(shortest));
    let keys = stems.map(|end| text::pair(PREFIX, text::hash(&word[..end])));
    for key in [text::hash(word)].into_iter().chain(keys) {
        let meanings = exact(key).filter(move |meaning| meaning.language() & left != 0);
        found.extend(meanings.clone());
        // "Morgen" is a greeting, and begins like a word for tomorrow too.
        left &=
            !union(meanings.filter(|meaning| meaning.class().is_none_or(|list| list == Class::ForeignStop)));
    }
    left
}

/// Calls `each` with the meanings of the listed forms in a run of an unspaced script, longest first, and
/// returns whether they make up all of it.
pub fn in_run(run: &str, mut each: impl FnMut(Meaning)) -> bool {
    let (mut rest, mut is_whole, mut at_boundary) = (run, true, true);
    while let Some(first) = rest.chars().next() {
        let longest = if ('\u{3400}'..='\u{9fff}').contains(&first) { 6 } else { 12 };
        let ends = rest.char_indices().take(longest).map(|(at, c)| at + c.len_utf8());
        // One syllable of Korean is a word only where a word may begin.
        let ends = ends.skip(usize::from(!at_boundary && ('가'..='힣').contains(&first)));
        let end = ends.filter(|&end| exact(text::hash(&rest[..end])).next().is_some()).last();
        let form = end.map(|end| (end, text::hash(&rest[..end])));
        let form = parted(rest).filter(|parted| Some(parted.0) > end).or(form);
        form.into_iter().flat_map(|(_, hash)| exact(hash)).for_each(&mut each);
        let end = form.map(|(end, _)| end);
        at_boundary = end.is_some();
        is_whole &= at_boundary;
        rest = &rest[end.unwrap_or(first.len_utf8())..];
    }
    is_whole
}

/// Where it ends and its hash, if `run` opens with a word of two characters that a clitic parts: 截个图 for 截图.
fn parted(run: &str) -> Option<(usize, u64)> {
    let mut rest = run.char_indices();
    let (_, first) = rest.next()?;
    rest.skip(1).take(2).find_map(|(at, second)| {
        let mut lists = DICTIONARY.get(text::hash(&run[first.len_utf8()..at])).map(Meaning);
        lists.find(|meaning| meaning.class() == Some(Class::Clitic))?;
        let hash = text::hash(&String::from_iter([first, second]));
        exact(hash).any(|meaning| meaning.class().is_none()).then_some((at + second.len_utf8(), hash))
    })
}

/// The languages of `meanings`.
pub fn union(meanings: impl Iterator<Item = Meaning>) -> Languages {
    meanings.fold(0, |languages, meaning| languages | meaning.language())
}
