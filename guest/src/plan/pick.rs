//! Decides which of a message's best tools are worth their tokens.

use crate::catalog::{Catalog, ToolId};
use crate::select::Choice;

/// A needless tool misleads the model however small it is, which is counted as this many tokens more.
const DISTRACTION: usize = 400;

/// A tool with this chance of being needed is worth any size.
const LIKELY: f32 = 0.25;

/// After "go on", what the last message did not get stays hidden, unless it scores this share of the best.
const FOLLOW_UP_SHARE: f32 = 0.7;

/// The picks worth sending that the model has not `seen`, within `budget` tokens. A tool is worth it when
/// its chance of being needed outweighs its size; the best one is sent even if it alone is over budget.
pub fn worthwhile(catalog: &Catalog, choice: &Choice, seen: &[bool], budget: usize) -> Vec<ToolId> {
    let (scores, w, best) = (&choice.sheet.scores, &catalog.weights, choice.sheet.best());
    let least = if choice.is_follow_up { FOLLOW_UP_SHARE * best } else { 0.0 };
    let (mut picked, mut spent) = (Vec::new(), 0);
    for &id in choice.picks.iter().filter(|&&id| !seen[id] && scores[id] >= least) {
        let tokens = catalog.tools[id].tokens();
        let chance = 1.0 / (1.0 + ((w.even_odds + w.rivalry * best - scores[id]) / w.doubt).exp());
        let fits = spent + tokens <= budget || (budget > 0 && id == choice.picks[0]);
        if fits && chance >= (w.price * (tokens + DISTRACTION) as f32 / 1000.0).min(LIKELY) {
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
