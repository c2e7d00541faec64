//! Scores the tools by the words that a text shares with their definitions and with their phrasings.

use super::query::QueryTerm;
use super::scores::{Detail, Part, Scores, highest, larger};
use crate::catalog::Catalog;
use crate::lexicon::{self, MOST_DOCUMENTS};

/// What some terms are worth to each tool.
pub struct Match {
    /// By its definition.
    pub text: Vec<f32>,
    /// By its own phrasings or its role's.
    pub phrasing: Vec<f32>,
    /// By those of its whole toolset or subject.
    subject: Vec<f32>,
    /// Whether a telling term matched.
    pub is_telling: bool,
}

impl Match {
    pub fn new<'a>(catalog: &Catalog, terms: impl IntoIterator<Item = &'a QueryTerm<'a>>) -> Self {
        let [mut text, mut phrasing, mut subject] = [(); 3].map(|()| vec![0.0f32; catalog.tools.len()]);
        let mut own = Vec::new();
        let (mut documents, mut is_telling) = ([0.0f32; MOST_DOCUMENTS], false);
        for term in terms {
            let mut matched = term.text > 0.0 && !term.found.text.is_empty();
            term.found.text.iter().for_each(|&(id, weight)| text[id as usize] += weight * term.text);
            if term.phrasing > 0.0 {
                let mut uses = lexicon::phrasings(term.term);
                uses.clone().for_each(|(document, weight)| documents[document] += weight * term.phrasing);
                let is_open = term.telling && !is_telling && !matched;
                matched |= is_open && uses.any(|(document, _)| catalog.knowledge.documents[document]);
                let given = catalog.hints.phrasings.get(&term.term).into_iter().flatten();
                for (id, weight) in given
                    .map(|&(id, weight)| (id as usize, weight))
                    .chain(catalog.learned.associated(term.term).iter().copied())
                {
                    own.push((id, weight * term.phrasing));
                    matched = true;
                }
            }
            is_telling |= matched && term.telling;
        }
        for &(id, ties) in &catalog.knowledge.ties {
            let [narrow, broad] = ties.map(|(document, fit)| fit * documents[usize::from(document)]);
            (phrasing[id], subject[id]) = (larger(phrasing[id], narrow), larger(subject[id], broad));
        }
        own.into_iter().for_each(|(id, worth)| phrasing[id] += worth);
        Self { text, phrasing, subject, is_telling }
    }

    /// What the three matches add to each tool's score, and how strong the best is, from 0 to 1.
    pub fn points(self, catalog: &Catalog) -> ([Vec<f32>; 3], f32) {
        let w = &catalog.model;
        let mut matches = [self.text, self.phrasing, self.subject];
        let mut strength: f32 = 0.0;
        for ((values, half), worths) in matches
            .iter_mut()
            .zip([w.half_text, w.half_phrasing, w.half_subject])
            .zip(&catalog.knowledge.worths)
        {
            let best = highest(values);
            strength = strength.max(best / (best + half));
            let share = |value: f32| value * (1.0 + w.runner_up) / (best + half + w.runner_up * value);
            values.iter_mut().zip(worths).for_each(|(value, worth)| *value = worth * share(*value));
        }
        (matches, strength)
    }
}

/// Scores a message's terms, multiplied by `factor`, and returns how strong the best match is, from 0 to 1.
pub fn score(catalog: &Catalog, terms: &[QueryTerm<'_>], factor: f32, scores: &mut Scores) -> f32 {
    let w = &catalog.model;
    scores.terms = terms.len();
    let found = Match::new(catalog, terms);
    // "Send a fax" is not a request for whatever else can be sent.
    if !found.is_telling && terms.iter().any(|term| term.telling && term.origin == Part::Text) {
        return 0.0;
    }
    let (points, strength) = found.points(catalog);
    for (part, points) in [Part::Text, Part::Phrasing, Part::Subject].into_iter().zip(&points) {
        scores.add_all(part, points, |_| factor);
    }
    for term in terms.iter().filter(|term| term.origin == Part::Text) {
        let named = catalog.roles.brands.get(&term.term).into_iter().flatten();
        named.for_each(|&id| scores.add(id, Part::Server, w.named * term.text));
    }
    for term in terms.iter().filter(|term| term.origin != Part::Alias) {
        let named = catalog.roles.namesakes.get(&term.term).into_iter().flatten();
        named.for_each(|&id| scores.add(id, Part::Server, w.namesake * term.text));
    }
    if scores.detail >= Detail::Parts {
        attribute(catalog, terms, scores);
    }
    if scores.detail == Detail::Words {
        note_words(catalog, terms, scores);
    }
    strength
}

/// Labels what is owed to words that were not typed.
fn attribute(catalog: &Catalog, terms: &[QueryTerm<'_>], scores: &mut Scores) {
    let Match { mut text, mut phrasing, .. } = Match::new(catalog, terms);
    let mut relabel = |id: usize, to: Part, by_text: f32, by_phrasing: f32| {
        if by_text > 0.0 {
            scores.relabel(id, Part::Text, to, by_text / text[id]);
            text[id] -= by_text;
        }
        if by_phrasing > 0.0 {
            scores.relabel(id, Part::Phrasing, to, by_phrasing / phrasing[id]);
            phrasing[id] -= by_phrasing;
        }
    };
    for origin in [Part::Alias, Part::Translation, Part::Fuzzy] {
        let own = Match::new(catalog, terms.iter().filter(|term| term.origin == origin));
        (0..own.text.len()).for_each(|id| relabel(id, origin, own.text[id], own.phrasing[id]));
    }
    for term in terms.iter().filter(|term| term.origin == Part::Text) {
        let learned = catalog.learned.associated(term.term).iter();
        learned.for_each(|&(id, weight)| relabel(id, Part::Learned, 0.0, weight * term.phrasing));
    }
    for cast in catalog.roles.main.iter().flatten().filter(|cast| !catalog.hints.is_phrased(cast.tool)) {
        scores.relabel(cast.tool, Part::Phrasing, Part::Role, 1.0);
    }
}

/// Notes the words that count for each tool.
fn note_words(catalog: &Catalog, terms: &[QueryTerm<'_>], scores: &mut Scores) {
    // "In" and "on" do count a little, but naming them explains nothing.
    for term in terms
        .iter()
        .filter(|term| term.text > 0.0 && !term.word.is_empty() && (term.telling || term.word.len() > 2))
    {
        let own = Match::new(catalog, [term]);
        (0..own.text.len())
            .filter(|&id| own.text[id] + own.phrasing[id] > 0.0)
            .for_each(|id| scores.note(id, term.word));
    }
}
