//! Keeps the tools that the lexicon knows from crowding out those that it does not.
//!
//! A tool with a hundred phrasings and a prior scores something for any message. Left at that, Hermes's
//! own tools would take the places of every MCP tool.

use super::scores::{Part, Scores};
use crate::catalog::Catalog;

/// The average is taken as if there were at least this many hinted tools, so that one is not its own chance.
const FEWEST_HINTED: usize = 30;

/// Takes from the raw match of each hinted tool what it would have had by chance.
pub fn discount_chance(catalog: &Catalog, scores: &mut Scores) {
    let (hinted, w) = (&catalog.hints.hinted, &catalog.weights);
    let total: f32 = hinted.iter().map(|&id| scores.values[id]).sum();
    let chance = w.chance_discount * total / hinted.len().max(FEWEST_HINTED) as f32;
    for &id in hinted {
        let score = scores.values[id];
        scores.scale(id, if score > chance { w.hinted * (score - chance) / score } else { 0.0 });
    }
}

/// Adds how often each tool is needed. The shipped priors say how Hermes's tools compare with each other,
/// so they count for less the more the message seems to be about some other tool.
pub fn add_priors(catalog: &Catalog, scores: &mut Scores) {
    let (hinted, w) = (&catalog.hints.hinted, &catalog.weights);
    let mut trust = 1.0;
    if !hinted.is_empty() {
        let mut others = scores.values.clone();
        let best_hinted = hinted.iter().map(|&id| std::mem::take(&mut others[id])).fold(0.0, f32::max);
        let best_other = others.iter().copied().fold(0.0, f32::max);
        let share = best_other.powi(2) / (best_other.powi(2) + best_hinted.powi(2) + 1.0);
        trust = (1.0 - w.prior_damping * 2.0 * share).max(0.0);
        scores.add_all(Part::Balance, &others, |score| w.unhinted_boost * 2.0 * share * score);
    }
    for &(id, value) in &catalog.learned.priors {
        scores.add(id, Part::Prior, if hinted.binary_search(&id).is_ok() { trust * value } else { value });
    }
}
