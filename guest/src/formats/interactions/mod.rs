//! Gemini's Interactions API. Its history is a list of steps, which the provider keeps unless told not to.

pub mod stream;

use serde_json::value::RawValue;

use super::history::Additions;
use super::{Call, Choice, Entry, History, Placed, chat};
use crate::json::{Node, object, ordered};
use crate::plan::history::transcript::Role;
use crate::plan::texts::bridge::Definition;

pub const PREVIOUS: &str = "previous_interaction_id";

/// Whether `body` is in this format. Responses has `input` too, and a plain request fits both.
pub fn is_request(body: &Node) -> bool {
    let has = |keys: &[&str]| keys.iter().any(|&key| !body[key].is_null());
    let input = &body["input"];
    let is_step =
        |item: &Node| matches!(item["type"].escaped(), "user_input" | "model_output" | "function_result");
    let is_plain =
        !has(&["instructions", "previous_response_id", "conversation", "tool_choice", "reasoning"])
            && input.items().iter().all(is_content);
    let names_gemini = body["model"].escaped().trim_start_matches("models/").starts_with("gemini-");
    let has_own = has(&["system_instruction", "generation_config", "agent"])
        || input.items().iter().chain([input]).any(is_step);
    has(&[PREVIOUS]) || (has(&["input"]) && (has_own || (is_plain && names_gemini)))
}

/// Whether `item` is a block of content, which `input` may hold in place of steps.
fn is_content(item: &Node) -> bool {
    matches!(item["type"].escaped(), "text" | "image" | "audio" | "video" | "document")
}

/// Whether `step` is the model's, or that of a tool which the provider ran for it.
pub fn is_models(step: &Node) -> bool {
    match step["type"].escaped() {
        "model_output" | "thought" => true,
        "function_result" => false,
        kind => kind.ends_with("_call") || kind.ends_with("_result") || step["role"].escaped() == "model",
    }
}

pub fn read<'a>(input: Placed<'a>, history: &mut History<'a>) {
    if input.node.is_string() || is_content(&input.node[0]) {
        return history.entries.push(Entry::new(Role::User, 0, input));
    }
    for (index, step) in input.items().chain(input.node.is_object().then_some(input)).enumerate() {
        let entry = |role, key| Entry::new(role, index, step.get(key));
        match (step.node["type"].escaped(), step.node["role"].escaped()) {
            ("text", _) => history.entries.push(entry(Role::User, "text")),
            ("user_input", _) | (_, "user") => history.entries.push(entry(Role::User, "content")),
            ("model_output", _) | (_, "model") => history.entries.push(entry(Role::Assistant, "content")),
            ("function_call", _) => {
                let calls = vec![Call { is_text: false, ..Call::new(step.get("id"), step, "arguments") }];
                history.entries.push(Entry { calls, ..entry(Role::Assistant, "content") });
            }
            ("function_result", _) => history.entries.push(Entry {
                id: step.node["call_id"].str(),
                label: Some(step.get("name")).filter(Placed::is_present),
                ..entry(Role::Tool, "result")
            }),
            ("system_input" | "tool_search_result", _) => {
                let list = step.either(["added_tools", "result"]);
                let names = list.items().map(|tool| chat::name_in(tool).into()).collect();
                history.additions.push(Additions { list, names, message: None });
            }
            _ => {}
        }
    }
}

pub fn calls(response: Placed) -> Vec<Call> {
    let mut history = History::default();
    read(response.get("steps"), &mut history);
    history.entries.into_iter().flat_map(|entry| entry.calls).collect()
}

pub fn choice(config: Placed) -> Choice {
    let choice = config.get("tool_choice");
    let allowed = choice.get("allowed_tools");
    let named =
        allowed.get("tools").items().map(|name| (name.string().into_owned(), Some(name.at))).collect();
    let requires_call = [choice, allowed.get("mode")].iter().any(|mode| mode.string() == "any");
    Choice { at: Some(choice.at), named, requires_call, ..Choice::default() }
}

pub fn tool(name: &str, tool: &Definition) -> Box<RawValue> {
    ordered!("type": "function", "name": name, "description": tool.description, "parameters": tool.parameters)
}

/// Puts `result` before all that `input` says, once for each of `calls`.
pub fn answer(input: &mut Node, calls: &[String], result: &str) {
    let mut steps = match &*input {
        text if text.is_string() => vec![object!("type": "text", "text": text)],
        one if one.is_object() => vec![one.clone()],
        list => list.items().to_vec(),
    };
    if steps.first().is_some_and(is_content) {
        steps = vec![object!("type": "user_input", "content": steps)];
    }
    let results =
        calls.iter().map(|id| object!("type": "function_result", "call_id": &**id, "result": result));
    *input = results.chain(steps).collect::<Vec<_>>().into();
}
