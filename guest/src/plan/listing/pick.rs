//! Decides which of a message's best tools are worth their tokens.

use crate::catalog::{Catalog, Tool, ToolId};
use crate::plan::memory::costs::RevealCosts;
use crate::rank::Chances;
use crate::rank::select::Choice;

/// A list that is made for a message takes every pick with this chance. Missing one may cost the cache.
pub const LISTED_CHANCE: f32 = 0.04;

/// After "go on", what the last message did not get stays hidden, unless it scores this share of the best.
const FOLLOW_UP_SHARE: f32 = 0.7;

/// Those of `picks` that the model has not `seen`, each with its chance of being needed.
pub fn candidates(catalog: &Catalog, choice: &Choice, picks: &[ToolId], seen: &[bool]) -> Vec<(ToolId, f32)> {
    let scores = &choice.scores.values;
    let least = if choice.is_follow_up { FOLLOW_UP_SHARE * choice.scores.best() } else { 0.0 };
    let chances = Chances::new(&catalog.model, &choice.scores);
    let picks = picks.iter().filter(|&&id| !seen[id] && scores[id] >= least);
    picks.map(|&id| (id, choice.chance(&chances, id))).collect()
}

/// The picks for a tool list, within `budget` tokens. The best one is sent even if it alone is over budget.
pub fn for_list(catalog: &Catalog, choice: &Choice, seen: &[bool], budget: usize) -> Vec<ToolId> {
    let likely = candidates(catalog, choice, &choice.picks, seen)
        .into_iter()
        .filter(|&(_, chance)| chance >= LISTED_CHANCE);
    let likely: Vec<ToolId> = likely.map(|(id, _)| id).take_while(|_| budget > 0).collect();
    within(catalog, &likely, budget, Tool::tokens).0
}

/// Those of `picks` whose cards pay for themselves, with their chances, when each chance is multiplied by `trust`.
pub fn paying(
    catalog: &Catalog,
    choice: &Choice,
    picks: &[ToolId],
    seen: &[bool],
    stakes: RevealCosts,
    trust: f32,
    size: fn(&Tool) -> usize,
) -> Vec<(ToolId, f32)> {
    let is_explained = pins_explain(catalog, choice);
    let pays = |&(id, chance): &(ToolId, f32)| {
        let cards = unseen(catalog, [id], seen).into_iter().map(|id| size(&catalog.tools[id]));
        !is_explained && stakes.favour_guess(chance * trust * catalog.twin_factor(id, seen), cards.sum())
    };
    candidates(catalog, choice, picks, seen).into_iter().filter(pays).collect()
}

/// Whether a pin or a core tool has the best score.
pub fn pins_explain(catalog: &Catalog, choice: &Choice) -> bool {
    let best = choice.scores.best();
    let mut kept = catalog.pins.iter().map(|pin| &pin.0).chain(&catalog.core);
    kept.any(|&id| choice.scores.values[id] == best)
}

/// Splits `ids` into those whose `size` fits `budget` tokens, at least one, and the rest.
pub fn within(
    catalog: &Catalog,
    ids: &[ToolId],
    budget: usize,
    size: fn(&Tool) -> usize,
) -> (Vec<ToolId>, Vec<ToolId>) {
    let mut spent = 0;
    ids.iter().partition(|&&id| {
        let tokens = size(&catalog.tools[id]);
        let fits = spent == 0 || spent + tokens <= budget;
        spent += if fits { tokens } else { 0 };
        fits
    })
}

/// `ids` without repeats and without those `seen`, followed by the unseen tools that they require.
pub fn unseen(catalog: &Catalog, ids: impl IntoIterator<Item = ToolId>, seen: &[bool]) -> Vec<ToolId> {
    let mut ids: Vec<ToolId> = ids.into_iter().collect();
    ids.extend(catalog.required_by(&ids));
    let mut taken = seen.to_vec();
    ids.retain(|&id| !std::mem::replace(&mut taken[id], true));
    ids
}
