//! Decides which of a message's best tools are worth their tokens.

use crate::catalog::{Catalog, ToolId};
use crate::select::Choice;

/// The score that a message's best tool is compared with at least, so that weak matches stay unlikely.
const WEAK_SCORE: f32 = 7.0;

/// The picks worth sending that the model has not `seen`, within `budget` tokens. A tool is worth it when
/// its chance of being needed outweighs its size; the best one is sent even if it alone is over budget.
pub fn worthwhile(catalog: &Catalog, choice: &Choice, seen: &[bool], budget: usize) -> Vec<ToolId> {
    let (scores, w) = (&choice.sheet.scores, &catalog.weights);
    let best = choice.sheet.best().max(WEAK_SCORE);
    let (mut picked, mut spent) = (Vec::new(), 0);
    for (place, &id) in choice.picks.iter().enumerate().filter(|&(_, &id)| !seen[id]) {
        let tokens = catalog.tools[id].tokens();
        let chance = ((scores[id] - best) / w.doubt).exp();
        let fits = spent + tokens <= budget || (place == 0 && budget > 0);
        if fits && (chance >= w.price * tokens as f32 / 1000.0 || scores[id] >= best) {
            picked.push(id);
            spent += tokens;
        }
    }
    picked
}

/// Splits `ids` into those that fit `budget` tokens, at least one, and the rest.
pub fn within(catalog: &Catalog, ids: &[ToolId], budget: usize) -> (Vec<ToolId>, Vec<ToolId>) {
    let mut spent = 0;
    ids.iter().partition(|&&id| {
        let fits = spent == 0 || spent + catalog.tools[id].tokens() <= budget;
        spent += if fits { catalog.tools[id].tokens() } else { 0 };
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
