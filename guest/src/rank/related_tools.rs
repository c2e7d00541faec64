//! Lifts the tools that work together with the leading ones, and lowers their twins.

use super::scores::{Part, Scores, larger};
use crate::catalog::{Catalog, Direction, ToolId};

/// How many leading tools lift others, and how many are compared for twins.
const LEADERS: usize = 6;
const RIVALS: usize = 16;

pub fn score(catalog: &Catalog, scores: &mut Scores) {
    let (w, best) = (&catalog.model, scores.best());
    let [mut companions, mut related] = [(); 2].map(|()| vec![0.0f32; catalog.tools.len()]);
    for leader in scores.leaders(LEADERS, |id| catalog.rankable[id]) {
        // A leader far behind the best is probably wrong, and so is a best tool with a low score.
        let share = ((scores.values[leader] - best) / w.spread).exp() * best / (best + w.spread);
        let mut lift = |(id, tie): (ToolId, f32)| companions[id] = larger(companions[id], tie * share);
        catalog.learned.companions(leader).iter().for_each(|&tied| lift(tied));
        catalog.hints.companions[leader].iter().for_each(|&id| lift((id, 1.0)));
        if catalog.hints.hinted.binary_search(&leader).is_err() {
            catalog.prerequisites[leader].iter().for_each(|&id| lift((id, 1.0)));
            catalog.chain(leader, Direction::Before).into_iter().for_each(lift);
        }
        lift_family(catalog, leader, share, &mut related);
    }
    scores.add_all(Part::Companion, &companions, |_| w.companion);
    scores.add_all(Part::Toolset, &related, |_| w.toolset);

    let leaders = scores.leaders(RIVALS, |id| catalog.rankable[id] && catalog.roles.main[id].is_some());
    let cast: Vec<_> = leaders.into_iter().filter_map(|id| catalog.roles.main[id]).collect();
    for (place, twin) in cast.iter().enumerate() {
        if let Some(better) = cast[..place].iter().find(|better| better.role == twin.role) {
            scores.lower(twin.tool, w.rival * better.fit * twin.fit);
        }
    }
}

/// Raises the `related` of `member` to `value`; to less in a large toolset, whose tools are less alike.
pub fn lift_family(catalog: &Catalog, member: ToolId, value: f32, related: &mut [f32]) {
    let size = catalog.model.toolset_size;
    let share = value * size / (size + catalog.toolset_of(&member).len() as f32);
    if related[member] < share {
        catalog.family_of(&member).for_each(|id| related[id] = larger(related[id], share));
    }
}
