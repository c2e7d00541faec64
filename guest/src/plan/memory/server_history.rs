//! Conversations whose history the provider keeps, so that a request holds only what is new.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::state::State;
use crate::catalog::Catalog;
use crate::json;
use crate::plan::history::transcript::{HELD, Transcript};

#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
pub struct ServerHistory {
    /// A digest of the last request, by which a retry is known.
    request: u32,
    /// The tools that the conversation has called.
    called: BTreeSet<String>,
}

/// Counts what the last request showed as part of the history that this one `continues`.
pub fn follow(catalog: &Catalog, state: &mut State, transcript: &mut Transcript, continues: &str) {
    let mut held = state.server_history.take().unwrap_or_default();
    let request =
        json::digest(json::write(&(continues, &transcript.anchors, transcript.turn())).as_bytes()) as u32;
    if std::mem::replace(&mut held.request, request) != request {
        let shown = state.shown.clone();
        state.reveals.clear();
        state.answers.clear();
        state.reveal_at(HELD).tools = shown;
        if transcript.latest.is_some() {
            state.turn.clear();
        }
    }
    let names = transcript.results(0).map(|(_, result)| &result.name);
    held.called.extend(names.filter(|name| catalog.find(name).is_some()).cloned());
    transcript.called_earlier = Some(held.called.clone());
    state.server_history = Some(held);
}
