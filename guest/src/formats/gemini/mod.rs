//! Gemini's `generateContent`, with the REST API's keys or the Python SDK's. A call's thought signature
//! stands beside it in its part, where no edit reaches.

pub mod stream;

use serde_json::value::RawValue;

use super::{Call, Choice, Entry, Format, History, Patch, Placed, Request};
use crate::json::ordered;
use crate::plan::history::transcript::Role;
use crate::plan::texts::bridge::Definition;

const CALL: [&str; 2] = ["functionCall", "function_call"];

pub fn read<'a>(contents: Placed<'a>, history: &mut History<'a>) {
    // The SDKs also take one content, a string or a part in place of the list, and the latter two within it.
    let listed: Vec<_> = if contents.is_list() { contents.items().collect() } else { vec![contents] };
    for (index, content) in listed.into_iter().enumerate() {
        let parts = content.get("parts");
        if parts.is_list() {
            read_parts(index, parts, content.node["role"].escaped() == "model", history);
        } else if let Some(text) =
            [content, content.get("text")].into_iter().find(|text| text.node.is_string())
        {
            history.entries.push(Entry::new(Role::User, index, text));
        }
    }
}

/// Older models give neither a call nor its result an id.
fn read_parts<'a>(index: usize, parts: Placed<'a>, is_model: bool, history: &mut History<'a>) {
    let (before, mut has_text) = (history.entries.len(), false);
    let mut entry = Entry::new(if is_model { Role::Assistant } else { Role::User }, index, parts);
    for (block, part) in parts.items().enumerate() {
        has_text |= !part.node["text"].is_null();
        let (call, result) = (part.either(CALL), part.either(["functionResponse", "function_response"]));
        entry.calls.extend(call.is_present().then(|| Call::new(call.get("id"), call, "args")));
        history.entries.extend(result.is_present().then(|| Entry {
            block: Some(block),
            id: result.get("id").string(),
            label: Some(result.get("name")),
            ..Entry::new(Role::Tool, index, result.get("response"))
        }));
    }
    if has_text || history.entries.len() == before {
        history.entries.push(entry);
    }
}

pub fn calls(response: Placed) -> Vec<Call> {
    let mut history = History::default();
    for candidate in response.get("candidates").items() {
        read_parts(0, candidate.get("content").get("parts"), true, &mut history);
    }
    history.entries.into_iter().flat_map(|entry| entry.calls).collect()
}

/// An option, under either of its `spellings`. The SDKs have the options in `config`.
pub fn option<'a>(request: &Request<'a>, spellings: [&'a str; 2]) -> Placed<'a> {
    let config = request.get("config");
    match spellings.map(|key| request.get(key)).into_iter().find(Placed::is_present) {
        None if config.is_present() => config.either(spellings),
        found => found.unwrap_or(request.get(spellings[0])),
    }
}

pub fn choice<'a>(request: &Request<'a>) -> Choice<'a> {
    let config = option(request, ["toolConfig", "tool_config"])
        .either(["functionCallingConfig", "function_calling_config"]);
    let allowed = config.either(["allowedFunctionNames", "allowed_function_names"]);
    let named = allowed.items().map(|name| (name.string().into_owned(), Some(name.at))).collect();
    let requires_call = config.get("mode").string().eq_ignore_ascii_case("any");
    Choice { at: Some(config.at), allowed: None, named, has_nameless: false, requires_call }
}

pub fn extend_system(request: &Request, text: &str, patch: &mut Patch) {
    let system = option(request, ["systemInstruction", "system_instruction"]);
    match system.json.as_bytes().first() {
        Some(b'{') => Format::Gemini.append(system.either(["parts", "text"]), text, patch),
        Some(_) => Format::Gemini.append(system, text, patch),
        None => patch.add(system.at, &ordered!("parts": [Format::Gemini.text_block(text)])),
    }
}

pub fn tool(name: &str, tool: &Definition) -> Box<RawValue> {
    ordered!("name": name, "description": tool.description, "parameters": tool.parameters)
}
