//! Decides what becomes of the calls in one response.

use std::collections::BTreeMap;

use crate::catalog::Catalog;
use crate::catalog::own_tools::is_bridge_name;
use crate::error::Error;
use crate::formats::stream::{Renaming, SeenCall, Verdict};
use crate::plan::Planned;
use crate::plan::lookup::calls::{self, Outcome};
use crate::plan::memory::state::State;

/// Whether `call` is sure to run as it is, so that the client may have it before the response has ended.
pub fn passes(catalog: &Catalog, state: &State, is_bridged: bool, call: &SeenCall) -> bool {
    if catalog.settings.excludes()
        && catalog.agent.as_ref().is_some_and(|agent| agent.run_tools.contains_key(&call.name))
    {
        return false;
    }
    match catalog.find(&call.name).map(|id| &catalog.tools[id]) {
        // The provider checks a strict tool's arguments only if the tool is in its list.
        Some(tool) => {
            tool.is_permitted() && (!tool.strict || state.is_in_head(&tool.name)) && !tool.is_bridge()
        }
        None => !call.name.is_empty() && (call.is_foreign || !is_bridged) && !catalog.forbids(&call.name),
    }
}

/// Gives each of `seen` its verdict. Returns the outcome of those that are our concern, each with its place.
pub fn resolve(
    catalog: &Catalog,
    state: &State,
    is_bridged: bool,
    seen: &mut [SeenCall],
    vectors: Option<BTreeMap<String, String>>,
) -> Result<Planned<Vec<(usize, Outcome)>>, Error> {
    let concerns = |call: &SeenCall| {
        (!call.is_foreign && (is_bridged || catalog.find(&call.name).is_some()))
            || catalog.forbids(catalog.meant_by(&call.name))
    };
    let places: Vec<_> = (0..seen.len()).filter(|&at| concerns(&seen[at])).collect();
    let calls = places
        .iter()
        .map(|&at| calls::Call { name: seen[at].name.clone(), arguments: seen[at].arguments() })
        .collect();
    let outcomes = match calls::plan(catalog, state, calls::Calls { calls, longest_result: None, vectors })? {
        Ok(outcomes) => outcomes,
        Err(wants) => return Ok(Err(wants)),
    };
    for (&at, outcome) in places.iter().zip(&outcomes) {
        let calls::Call { name, arguments } = &outcome.call;
        seen[at].verdict = match catalog.find(name).map(|id| &catalog.tools[id]) {
            _ if outcome.answer.is_some() => Verdict::Dropped,
            None if is_bridge_name(name) => Verdict::Dropped,
            Some(tool) if outcome.made.is_some() => Verdict::Renamed(Renaming {
                namespace: tool.namespace.clone(),
                name: name[tool.own_name..].to_owned(),
                arguments: arguments.clone(),
            }),
            _ => Verdict::Kept,
        };
    }
    pass_on_signature(seen);
    Ok(Ok(places.into_iter().zip(outcomes).collect()))
}

/// A provider ties its reasoning to the first call, so the first that stays must stand in for that.
fn pass_on_signature(seen: &mut [SeenCall]) {
    let Some(at) = seen.iter().position(|call| call.verdict != Verdict::Dropped).filter(|&at| at > 0) else {
        return;
    };
    if !seen[0].signature.is_null() && seen[0].choice == seen[at].choice {
        (seen[at].signature, seen[at].takes_signature) = (seen[0].signature.clone(), true);
    }
}

/// Whether one of the answers had calls, and has lost them all.
pub fn has_empty_answer(seen: &[SeenCall]) -> bool {
    let has_lost_all =
        |choice: usize| seen.iter().all(|call| call.choice != choice || call.verdict == Verdict::Dropped);
    seen.iter().any(|call| call.verdict == Verdict::Dropped && has_lost_all(call.choice))
}
