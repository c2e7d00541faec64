//! Decides what becomes of each call in a response: it runs under its real name, or we answer it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::json;
use serde_json::value::RawValue;

use super::bridge::{self, FIND_TOOLS, FULL_TOOLS, HYDRATE_TOOLS, USE_TOOL};
use super::find::{self, Search};
use super::state::State;
use super::{render, two_pass};
use crate::catalog::{Catalog, ToolId};
use crate::error::Error;
use crate::json;
use crate::rank::{self, Context};

/// The calls of one response. docs/planning.md describes each key.
#[derive(Deserialize)]
pub struct Calls {
    calls: Vec<Call>,
    longest_result: Option<usize>,
    vectors: Option<BTreeMap<String, String>>,
}

#[derive(Clone, Deserialize, Serialize)]
struct Call {
    name: String,
    /// JSON text, valid or not.
    #[serde(default)]
    arguments: String,
}

/// The form in which the model made a call that was renamed, and in which it must see it again.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
enum Made {
    /// Through `use_tool`.
    Bridged,
    /// Through `use_tool`, with the arguments as a string of JSON.
    BridgedText,
    /// By a name that must not run, so it became a `use_tool` call for us to answer.
    Direct,
}

#[derive(Serialize)]
struct Outcome {
    /// The call as the host should record and run it.
    #[serde(flatten)]
    call: Call,
    made: Option<Made>,
    /// The result, where the call is ours to answer.
    answer: Option<String>,
    /// Whether the name is a tool's. Any other is the model's own text, which must not be logged.
    known: bool,
    /// Whether it runs a tool whose schema the model was never shown.
    missed: bool,
    /// The tools whose schemas the answer shows.
    found: Vec<String>,
}

pub fn plan(catalog: &Catalog, state: &State, event: Calls) -> Result<String, Error> {
    let room = event.longest_result.unwrap_or(usize::MAX);
    let mut outcomes: Vec<Outcome> =
        event.calls.into_iter().map(|call| route(catalog, state, call, room)).collect();

    let is_search = |outcome: &&mut Outcome| {
        let name = outcome.call.name.as_str();
        [FIND_TOOLS, HYDRATE_TOOLS].contains(&name) && is_ours(catalog, name)
    };
    let searches =
        outcomes.iter_mut().filter(is_search).map(|outcome| (Search::read(&outcome.call.arguments), outcome));
    let searches: Vec<_> = searches.collect();
    let mut context = Context::default();
    let passages: Vec<_> =
        searches.iter().flat_map(|(search, _)| rank::passages(catalog, &search.query, &context)).collect();
    context.vectors = match event.vectors {
        None if !passages.is_empty() => return Ok(json::write(&json!({"wants": {"vectors": passages}}))),
        vectors => vectors.unwrap_or_default(),
    };
    for (search, outcome) in searches {
        if outcome.call.name == HYDRATE_TOOLS {
            let (answer, granted) = two_pass::answer(catalog, state, &search, &context)?;
            (outcome.answer, outcome.found) = (Some(answer), granted);
        } else {
            outcome.answer = Some(find::answer(catalog, state, &search, &context, room)?);
        }
    }
    for outcome in &mut outcomes {
        let answer = outcome.answer.as_deref().unwrap_or_default();
        outcome.found.extend(catalog.names_of(render::delivered_in(catalog, answer)));
    }
    Ok(json::write(&BTreeMap::from([("calls", outcomes)])))
}

/// Whether `name` is a bridge tool, rather than another tool of that name.
fn is_ours(catalog: &Catalog, name: &str) -> bool {
    bridge::is_bridge_name(name) && catalog.find(name).is_none_or(|id| catalog.tools[id].is_ours())
}

fn route(catalog: &Catalog, state: &State, call: Call, room: usize) -> Outcome {
    let outcome = |call: Call, made, answer: Option<String>| {
        // The provider loads a deferred tool before its model can call it.
        let is_shown = state.defers() || state.is_in_head(&call.name) || state.shown.contains(&call.name);
        let known = catalog.find(&call.name).is_some();
        let missed = known && !is_shown && answer.is_none() && !is_ours(catalog, &call.name);
        let answer = if call.name == FULL_TOOLS { Some(full_tools_answer(state)) } else { answer };
        Outcome { call, made, answer, known, missed, found: Vec::new() }
    };
    if call.name == USE_TOOL && is_ours(catalog, USE_TOOL) {
        return match unwrap(catalog, &call.arguments, room) {
            Ok((real, made)) => outcome(real, Some(made), None),
            Err(answer) => outcome(call, None, Some(answer)),
        };
    }
    // A host that repairs names by likeness could run another server's tool in place of an absent one.
    let refused = match catalog.find(&call.name) {
        Some(id) => !catalog.tools[id].is_permitted(),
        None => call.name.starts_with("mcp_"),
    };
    match refused.then(|| find::correction(catalog, &call.name)) {
        Some(answer) if state.head.is_some() && is_ours(catalog, USE_TOOL) => {
            let given = object(&call.arguments).unwrap_or_else(|| "{}".to_owned());
            let arguments = format!(r#"{{"name":{},"arguments":{given}}}"#, json::write(&call.name));
            outcome(Call { name: USE_TOOL.to_owned(), arguments }, Some(Made::Direct), Some(answer))
        }
        answer => outcome(call, None, answer),
    }
}

/// The call inside a `use_tool` call, or the correction to answer it with.
fn unwrap(catalog: &Catalog, arguments: &str, room: usize) -> Result<(Call, Made), String> {
    let usage = || {
        r#"Nothing was run. Call use_tool with {"name": "the tool's name", "arguments": {...}}."#.to_owned()
    };
    let outer = object(arguments).ok_or_else(usage)?;
    let name = json::member(&outer, "name").and_then(json::string).ok_or_else(usage)?.trim().to_owned();
    let id = match catalog.find_permitted(&name).or(find::only_tool_called(catalog, &name)) {
        _ if name == USE_TOOL => return Err(usage()),
        _ if is_ours(catalog, &name) => None,
        Some(id) if !catalog.tools[id].opaque => Some(id),
        Some(_) => return Err("That tool is in your tool list, and can only be called directly.".to_owned()),
        None => return Err(format!("Nothing was run. {}", find::correction(catalog, &name))),
    };

    let given = json::member(&outer, "arguments").filter(|given| *given != "null");
    let (arguments, made) = match given.map(|given| (given, json::string(given))) {
        Some((_, Some(text))) => (object(&text), Made::BridgedText),
        Some((given, None)) => (object(given), Made::Bridged),
        None => (Some(beside_name(&outer)), Made::Bridged),
    };
    let refuse = |fault: String| {
        let schema = id
            .map(|id| render::block_or_announcement(catalog, &[id], room.saturating_sub(fault.len() + 100)))
            .unwrap_or_default();
        format!(
            "Nothing was run: {fault}. Call use_tool again with arguments that fit this schema.\n{schema}"
        )
    };
    let arguments = arguments.ok_or_else(|| refuse("the arguments are not a JSON object".to_owned()))?;
    match id.map(|id| missing(catalog, id, &arguments)).unwrap_or_default() {
        lacking if lacking.is_empty() => {
            let real = id.map_or(name.clone(), |id| catalog.tools[id].name.clone());
            Ok((Call { name: real, arguments }, made))
        }
        lacking => Err(refuse(format!("required arguments are missing ({})", lacking.join(", ")))),
    }
}

/// `text` as compact JSON if it is an object. Blank text is an empty one.
fn object(text: &str) -> Option<String> {
    let text = if text.trim().is_empty() { "{}" } else { text.trim() };
    let is_object = text.starts_with('{') && serde_json::from_str::<&RawValue>(text).is_ok();
    is_object.then(|| json::compact(text).into_owned())
}

/// The arguments of a model that put them next to the tool's name.
fn beside_name(outer: &str) -> String {
    let mut members = Vec::new();
    json::members(outer, &[], &mut members);
    members.retain(|(key, _)| !["name", "arguments"].contains(key));
    format!(
        "{{{}}}",
        members.iter().map(|(key, value)| format!("\"{key}\":{value}")).collect::<Vec<_>>().join(",")
    )
}

/// The required parameters of a tool that `arguments` lacks.
fn missing(catalog: &Catalog, id: ToolId, arguments: &str) -> Vec<String> {
    let required = json::member(&catalog.tools[id].schema, "required").unwrap_or("[]");
    let required: Vec<String> = serde_json::from_str(required).unwrap_or_default();
    let Ok(given) = serde_json::from_str::<BTreeMap<String, &RawValue>>(arguments) else { return Vec::new() };
    required
        .iter()
        .filter(|name| !given.contains_key(*name))
        .map(|name| super::directory::plain(name))
        .collect()
}

/// The marker key lives on in saved conversations, where older tools look for it.
fn full_tools_answer(state: &State) -> String {
    let message = match state.defers() {
        true => "Every tool can be loaded by searching for it. Carry on with the task.",
        false => "The tools are now in your tool list, or follow this result. Carry on with the task.",
    };
    json::write(&json!({"ok": true, "tool_slimmer_full_tools_requested": true, "message": message}))
}
