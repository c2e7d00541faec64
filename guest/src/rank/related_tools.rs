//! Lifts the tools that work together with the leading ones.

use super::scores::{Part, Scores};
use crate::catalog::{Catalog, ToolId};

/// How many leading tools pass a share of their score on.
const LEADERS: usize = 4;

pub fn score(catalog: &Catalog, scores: &mut Scores) {
    let w = &catalog.weights;
    let best = scores.best();
    let leaders = scores.leaders(LEADERS, |id| catalog.rankable[id]);
    // A leader far behind the best is probably wrong, and passes little on.
    let leaders: Vec<_> =
        leaders.into_iter().map(|id| (id, scores.values[id] * scores.values[id] / best)).collect();
    let mut lifted = Vec::new();
    for (place, &(leader, score)) in leaders.iter().enumerate() {
        let known = catalog.hints.companions[leader].iter().map(|&id| (id, 1.0));
        let is_hinted = catalog.hints.hinted.binary_search(&leader).is_ok();
        let known = known.chain(
            catalog.prerequisites[leader].iter().filter(|_| !is_hinted).map(|&id| (id, w.prerequisite)),
        );
        for (id, closeness) in known.chain(catalog.learned.companions(leader).iter().copied()) {
            if !lifted.contains(&id) {
                lifted.push(id);
                scores.add(id, Part::Companion, w.companion * closeness * score);
            }
        }
        if leaders[..place]
            .iter()
            .all(|&(ahead, _)| catalog.tools[ahead].toolset != catalog.tools[leader].toolset)
        {
            lift_toolset(catalog, leader, w.affinity * score, scores);
        }
    }
}

/// Adds `value` to every tool in the toolset of `member`; less in a large one, whose tools are less alike.
pub fn lift_toolset(catalog: &Catalog, member: ToolId, value: f32, scores: &mut Scores) {
    let members = catalog.toolset_of(&member);
    let size = catalog.weights.affinity_size;
    let share = value * size / (size + members.len() as f32);
    members.iter().for_each(|&id| scores.add(id, Part::Toolset, share));
}
