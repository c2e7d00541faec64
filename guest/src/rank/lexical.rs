//! Scores the tools by the words that they share with a text.

use super::query::QueryTerm;
use super::scores::{Part, Scores};
use super::{FULL_SCORE, balance};
use crate::catalog::Catalog;

/// Adds the raw worth of `terms` to `scores`, and returns whether a telling term matched.
pub fn accumulate<'a>(
    catalog: &Catalog,
    terms: impl IntoIterator<Item = &'a QueryTerm<'a>>,
    scores: &mut Scores,
) -> bool {
    let mut told = false;
    for term in terms {
        let mut matched = false;
        // "In" and "on" do count a little, but naming them explains nothing.
        let word = if term.text > 0.0 && (term.telling || term.word.len() > 2) { term.word } else { "" };
        if term.text > 0.0 {
            let postings = term.found.text;
            matched = !postings.is_empty();
            postings
                .iter()
                .for_each(|&(id, weight)| scores.add(id as usize, term.origin, weight * term.text));
            if scores.is_explaining() {
                postings.iter().for_each(|&(id, _)| scores.note(id as usize, word));
            }
        }
        if term.phrasing > 0.0 {
            let part = if term.origin == Part::Text { Part::Phrasing } else { term.origin };
            let mut add = |part, id, weight: f32| {
                matched = true;
                scores.add(id, part, weight * term.phrasing * catalog.weights.phrasing);
                scores.note(id, word);
            };
            catalog.hints.phrased(term.term, |id, weight| add(part, id, weight));
            catalog
                .learned
                .associated(term.term)
                .iter()
                .for_each(|&(id, weight)| add(Part::Learned, id, weight));
        }
        told |= matched && term.telling;
    }
    told
}

/// How strong a best raw score is, from 0 to 1.
pub fn strength(catalog: &Catalog, best: f32) -> f32 {
    best / (best + catalog.weights.clear_match)
}

/// Scores a message's terms into `scores`, and returns the strength of the best match.
pub fn score(catalog: &Catalog, terms: &[QueryTerm<'_>], scores: &mut Scores) -> f32 {
    scores.terms = terms.len();
    let blank = || Scores::new(scores.values.len(), scores.is_explaining());
    let mut told = false;
    let last_clause = terms.iter().map(|term| term.clause).max().unwrap_or_default();
    let mut clauses: Vec<Scores> = (0..=last_clause)
        .map(|number| {
            let mut clause = blank();
            told |= accumulate(catalog, terms.iter().filter(|term| term.clause == number), &mut clause);
            balance::discount_chance(catalog, &mut clause);
            clause
        })
        .collect();
    // "Send a fax" is not a request for whatever else can be sent.
    if !told && terms.iter().any(|term| term.telling && term.origin == Part::Text) {
        return 0.0;
    }

    let mut whole = if last_clause == 0 { clauses.remove(0) } else { clauses[0].clone() };
    clauses.iter().skip(1).for_each(|clause| whole.add_scores(clause, 1.0));
    add_name_coverage(catalog, terms, &mut whole);
    let best = whole.best();
    scores.add_scores(&whole, FULL_SCORE / (best + catalog.weights.half_match));
    // Each request lifts its own best tools, so that the wordiest one does not take every slot.
    for clause in &clauses {
        let best = clause.best().max(f32::MIN_POSITIVE);
        let (lift, unit) = (catalog.weights.clause * strength(catalog, best), 1.0 / best);
        scores.add_all(Part::Clause, &clause.values, |score| {
            lift * (score * unit) * (score * unit) * (score * unit)
        });
    }
    strength(catalog, best)
}

/// Of tools that share a word with the message, the one with least else in its name is likeliest.
fn add_name_coverage(catalog: &Catalog, terms: &[QueryTerm<'_>], scores: &mut Scores) {
    let w = &catalog.weights;
    let mut covered = vec![0.0f32; scores.values.len()];
    for term in terms.iter().filter(|term| !term.word.is_empty()) {
        let sureness = if term.origin == Part::Text { 1.0 } else { (term.text * w.name_by_alias).min(1.0) };
        term.found.names.iter().for_each(|&(id, share)| covered[id as usize] += share * sureness);
    }
    covered.iter_mut().zip(&scores.values).for_each(|(covered, score)| *covered = covered.powi(2) * score);
    scores.add_all(Part::Name, &covered, |value| w.whole_name * value);
}
