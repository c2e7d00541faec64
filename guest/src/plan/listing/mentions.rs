//! The chance that a tool is needed, given how a skill's text speaks of it.

use crate::catalog::{Catalog, ToolId};

/// For a tool that a step names, and for one that is named in passing.
const IN_A_STEP: f32 = 0.7;
const IN_AN_ASIDE: f32 = 0.15;

/// Words that make their sentence an aside, and words that rule out the tools after them in their clause.
const ASIDES: [&str; 12] = [
    "optional",
    "optionally",
    "alternatively",
    "alternative",
    "rarely",
    "also",
    "if",
    "unless",
    "otherwise",
    "fallback",
    "related",
    "could",
];
const DENIALS: [&str; 6] = ["not", "never", "don't", "avoid", "instead", "than"];

/// The tools that `text` names, each with its chance, in the order of their first mention.
pub fn in_skill(catalog: &Catalog, text: &str) -> Vec<(ToolId, f32)> {
    let is_among = |word: &str, words: &[&str]| {
        words.iter().any(|each| each.eq_ignore_ascii_case(word.trim_matches(|c: char| !c.is_alphanumeric())))
    };
    let mut found: Vec<(ToolId, f32)> = Vec::new();
    for sentence in text.lines().flat_map(|line| line.split(". ")) {
        let is_aside = || sentence.split_whitespace().any(|word| is_among(word, &ASIDES));
        for clause in sentence.split([',', ';', ':']) {
            let denial = clause.split_whitespace().find(|word| is_among(word, &DENIALS));
            let end = denial.map_or(clause.len(), |word| word.as_ptr().addr() - clause.as_ptr().addr());
            catalog.names.mentioned(&clause[..end], |id| {
                let chance = if is_aside() { IN_AN_ASIDE } else { IN_A_STEP };
                match found.iter_mut().find(|(known, _)| *known == id) {
                    Some((_, known)) => *known = 1.0 - (1.0 - *known) * (1.0 - chance),
                    None => found.push((id, chance)),
                }
            });
        }
    }
    found
}
