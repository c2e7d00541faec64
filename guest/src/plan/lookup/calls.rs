//! Decides what becomes of each call in a response: it runs under its real name, or we answer it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::find::{self, Search};
use super::{repair, two_pass};
use crate::catalog::Catalog;
use crate::catalog::list::Kind;
use crate::error::Error;
use crate::json;
use crate::plan::listing::native;
use crate::plan::memory::state::State;
use crate::plan::texts::bridge::{self, FIND_TOOLS, FULL_TOOLS, HYDRATE_TOOLS, USE_TOOL};
use crate::plan::texts::directory::plain;
use crate::plan::texts::render;
use crate::plan::{Planned, Wants};
use crate::rank::{self, Context};

/// The calls of one response. wit/api.wit describes each key.
#[derive(Deserialize)]
pub struct Calls {
    pub calls: Vec<Call>,
    pub longest_result: Option<usize>,
    pub vectors: Option<BTreeMap<String, String>>,
}

#[derive(Clone, Deserialize, Serialize)]
pub struct Call {
    pub name: String,
    /// JSON text, valid or not.
    #[serde(default)]
    pub arguments: String,
}

/// The form in which the model made a call that was renamed, and in which it must see it again.
#[derive(Clone, Copy, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Made {
    /// Through `use_tool`.
    Bridged,
    /// Through `use_tool`, with the arguments as a string of JSON.
    BridgedText,
    /// By a name that must not run, so it became a `use_tool` call for us to answer.
    Direct,
}

#[derive(Serialize)]
pub struct Outcome {
    /// The call as the host should record and run it.
    #[serde(flatten)]
    pub call: Call,
    pub made: Option<Made>,
    /// The result, where the call is ours to answer.
    pub answer: Option<String>,
    /// Whether the name is a tool's. Any other is the model's own text, which must not be logged.
    pub known: bool,
    /// Whether it runs a tool whose schema the model was never shown.
    pub missed: bool,
    /// The tools whose schemas the answer shows.
    pub found: Vec<String>,
}

pub fn plan(catalog: &Catalog, state: &State, event: Calls) -> Result<Planned<Vec<Outcome>>, Error> {
    let room = event.longest_result.unwrap_or(usize::MAX);
    let mut outcomes: Vec<Outcome> =
        event.calls.into_iter().map(|call| route(catalog, state, call, room)).collect();

    let is_search = |outcome: &&mut Outcome| {
        let name = outcome.call.name.as_str();
        [FIND_TOOLS, HYDRATE_TOOLS].contains(&name) && is_ours(catalog, name) && catalog.settings.applies()
    };
    let searches =
        outcomes.iter_mut().filter(is_search).map(|outcome| (Search::read(&outcome.call.arguments), outcome));
    let searches: Vec<_> = searches.collect();
    let mut context = Context::default();
    let passages: Vec<_> =
        searches.iter().flat_map(|(search, _)| rank::passages(catalog, &search.query, &context)).collect();
    context.vectors = match event.vectors {
        None if !passages.is_empty() => return Ok(Err(Wants { vectors: passages, route: None })),
        vectors => vectors.unwrap_or_default(),
    };
    for (search, outcome) in searches {
        if outcome.call.name == HYDRATE_TOOLS {
            let (answer, granted) = two_pass::answer(catalog, state, &search, &context)?;
            (outcome.answer, outcome.found) = (Some(answer), granted);
        } else {
            let note = catalog.list.conventions.remote.as_ref().map(|remote| format!("\n{}", remote.note));
            let note = note.unwrap_or_default();
            let room = room.saturating_sub(note.len());
            outcome.answer = Some(find::answer(catalog, state, &search, &context, room)? + &note);
        }
    }
    for outcome in &mut outcomes {
        let answer = outcome.answer.as_deref().unwrap_or_default();
        outcome.found.extend(catalog.names_of(render::delivered_in(catalog, answer)));
    }
    Ok(Ok(outcomes))
}

/// Whether `name` is a bridge tool, rather than another tool of that name.
pub fn is_ours(catalog: &Catalog, name: &str) -> bool {
    bridge::is_bridge_name(name) && catalog.find(name).is_none_or(|id| catalog.tools[id].is_ours())
}

fn route(catalog: &Catalog, state: &State, mut call: Call, room: usize) -> Outcome {
    call.name = catalog.meant_by(&call.name).to_owned();
    if let Some(inner) = catalog.run_by(&call.name, &call.arguments).filter(|inner| catalog.forbids(inner)) {
        let answer = Some(find::correction(catalog, state, &inner));
        return Outcome { call, made: None, answer, known: true, missed: false, found: Vec::new() };
    }
    let outcome = |call: Call, made, answer: Option<String>| {
        // The provider loads a deferred tool before its model can call it.
        let is_shown = state.defers() || state.is_in_head(&call.name) || state.shown.contains(&call.name);
        let known = catalog.find(&call.name).is_some();
        let missed = known && !is_shown && answer.is_none() && !is_ours(catalog, &call.name);
        let asks_for_all = call.name == FULL_TOOLS && catalog.settings.applies();
        let answer = if asks_for_all { Some(full_tools_answer(catalog, state)) } else { answer };
        Outcome { call, made, answer, known, missed, found: Vec::new() }
    };
    if !catalog.settings.applies() {
        let refusal = catalog.forbids(&call.name).then(|| find::correction(catalog, state, &call.name));
        return outcome(call, None, refusal);
    }
    let is_native = native::is_engaged(catalog, state);
    let room = (!is_native).then_some(room);
    if call.name == USE_TOOL && is_ours(catalog, USE_TOOL) {
        return match repair::unwrap(catalog, state, &call.arguments, room) {
            Ok((real, _))
                if !(state.allowed.is_empty()
                    || state.allowed.contains(&real.name)
                    || is_ours(catalog, &real.name)) =>
            {
                let allowed: Vec<_> = state
                    .allowed
                    .iter()
                    .filter(|name| catalog.find_permitted(name).is_some())
                    .map(|name| plain(name))
                    .collect();
                outcome(
                    call,
                    None,
                    Some(format!(
                        "Nothing was run. Only these tools may be called now: {}.",
                        allowed.join(", ")
                    )),
                )
            }
            Ok((real, made)) => outcome(real, Some(made), None),
            Err(answer) => outcome(call, None, Some(answer)),
        };
    }
    let conventions = &catalog.list.conventions;
    // A tool without a name may be a provider's toolset, whose calls have names that no list shows.
    let has_nameless = catalog
        .list
        .entries
        .iter()
        .any(|entry| matches!(entry.kind, Kind::Nameless | Kind::Group { has_more: true, .. }));
    let corrects = state.head.is_some() && !conventions.repairs_names && !has_nameless;
    let refused = match catalog.find(&call.name) {
        _ if is_ours(catalog, &call.name) || catalog.list.conventions.is_own(&call.name) => false,
        Some(id) => !catalog.tools[id].is_permitted(),
        // A host that repairs names by likeness could run another server's tool in place of an absent one.
        None if (call.name.starts_with("mcp_") && !conventions.sets_aside) || catalog.forbids(&call.name) => {
            true
        }
        None => corrects && find::is_near_miss(catalog, &call.name),
    };
    // The provider vouches only for the arguments of the strict tools that it was given.
    let was_given =
        state.defers() || state.is_in_head(&call.name) || (is_native && state.shown.contains(&call.name));
    let unchecked = catalog.find(&call.name).filter(|&id| catalog.tools[id].strict && !was_given);
    let fault = || {
        let (id, arguments) = (unchecked?, repair::object(&call.arguments)?);
        Some(repair::refusal(catalog, Some(id), &repair::fault(&catalog.tools[id], &arguments)?, room))
    };
    match refused.then(|| find::correction(catalog, state, &call.name)).or_else(fault) {
        Some(answer) if state.head.is_some() && is_ours(catalog, USE_TOOL) => {
            let given = repair::object(&call.arguments).unwrap_or_else(|| "{}".to_owned());
            let arguments = format!(r#"{{"name":{},"arguments":{given}}}"#, json::write(&call.name));
            outcome(Call { name: USE_TOOL.to_owned(), arguments }, Some(Made::Direct), Some(answer))
        }
        answer => outcome(call, None, answer),
    }
}

/// The marker key lives on in saved conversations, where older tools look for it.
fn full_tools_answer(catalog: &Catalog, state: &State) -> String {
    let message = match &state.head {
        None => "No tool is hidden. Carry on with the task.".to_owned(),
        Some(_) if state.defers() => {
            "Every tool can be loaded by searching for it. Carry on with the task.".to_owned()
        }
        // Only the next request shows whether the provider takes them all.
        Some(_) => format!(
            "As many tools as the provider takes are now in your tool list, or follow this result. Any others are \
             still reached through {}. Carry on with the task.",
            bridge::finder(catalog)
        ),
    };
    json::write(&json!({"ok": true, "tool_slimmer_full_tools_requested": true, "message": message}))
}
