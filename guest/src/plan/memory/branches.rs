//! Tells apart the conversations that share one id because they open alike, so that none undoes another.

use serde::{Deserialize, Serialize};

use super::state::{Reveal, State};
use crate::json;
use crate::plan::history::anchors::Openings;
use crate::plan::history::transcript::Transcript;

const MOST_BRANCHES: usize = 16;

/// Where a conversation stood at its last request. All branches share the tool list.
#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Branch {
    /// A digest of the anchors of that request.
    path: u32,
    turn: String,
    reveals: Vec<Reveal>,
    shown: Vec<String>,
    sent: Vec<u32>,
}

/// Makes `state` that of the branch which `transcript` continues, and sets the current one aside.
pub fn follow(state: &mut State, transcript: &Transcript, openings: Openings) {
    let step = |digest: &mut u64, anchor: &String| {
        *digest = json::chain(*digest, anchor.as_bytes());
        Some(*digest as u32)
    };
    let paths: Vec<u32> = transcript.anchors.iter().scan(0, step).collect();
    let reach = |path: u32| paths.iter().position(|&each| each == path);
    let (first, last) = (paths.first().copied().unwrap_or(0), paths.last().copied().unwrap_or(0));
    let (opening, path) = std::mem::replace(&mut state.path, (first, last));
    state.openings = openings;

    let further = (0..state.branches.len()).map(|at| (reach(state.branches[at].path), at)).max();
    let resumed =
        further.filter(|&(furthest, _)| furthest > reach(path)).map(|(_, at)| state.branches.remove(at));
    // A history that opens otherwise was compacted or has slid on, and will not come back.
    if opening == first && (resumed.is_some() || reach(path).is_none()) {
        let (turn, reveals) = (state.turn.clone(), state.reveals.clone());
        state.branches.retain(|branch| branch.path != path);
        state.branches.push(Branch {
            path,
            turn,
            reveals,
            shown: state.shown.clone(),
            sent: state.sent.clone(),
        });
        state.branches.drain(..state.branches.len().saturating_sub(MOST_BRANCHES));
    }
    if let Some(Branch { turn, reveals, shown, sent, .. }) = resumed {
        (state.turn, state.reveals, state.shown, state.sent) = (turn, reveals, shown, sent);
    }
}
