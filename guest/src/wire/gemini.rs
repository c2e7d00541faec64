//! Gemini's `generateContent`, with the REST API's keys or the Python SDK's. A call's thought signature
//! stands beside it in its part, where no edit reaches.

use serde::Deserialize;
use serde_json::value::RawValue;

use super::history::{Raw, items};
use super::{Call, Choice, Entry, Format, History, Patch, Placed, Request};
use crate::json::ordered;
use crate::plan::bridge::Definition;
use crate::plan::transcript::Role;

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct Part<'a> {
    text: Raw<'a>,
    #[serde(rename = "functionCall")]
    rest_call: Option<Function<'a>>,
    function_call: Option<Function<'a>>,
    #[serde(rename = "functionResponse")]
    rest_response: Option<Function<'a>>,
    function_response: Option<Function<'a>>,
}

/// A call or its result. Older models give neither an id.
#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct Function<'a> {
    id: Raw<'a>,
    name: Raw<'a>,
    args: Raw<'a>,
    response: Raw<'a>,
}

pub fn read<'a>(contents: Placed<'a>, history: &mut History<'a>) -> serde_json::Result<()> {
    // The SDKs also take one content, a string or a part in place of the list, and the latter two within it.
    let listed: Vec<_> = if contents.is_list() { contents.items().collect() } else { vec![contents] };
    for (index, content) in listed.into_iter().enumerate() {
        let parts = content.get("parts");
        if parts.is_list() {
            read_parts(index, parts, content.get("role").string() == "model", history)?;
        } else if let Some(text) =
            [content, content.get("text")].into_iter().find(|text| text.json.starts_with('"'))
        {
            history.entries.push(Entry::new(Role::User, index, text));
        }
    }
    Ok(())
}

fn read_parts<'a>(
    index: usize,
    parts: Placed<'a>,
    is_model: bool,
    history: &mut History<'a>,
) -> serde_json::Result<()> {
    let (before, mut has_text) = (history.entries.len(), false);
    let mut entry = Entry::new(if is_model { Role::Assistant } else { Role::User }, index, parts);
    for (block, part) in items::<Part>(serde_json::from_str(parts.json)?) {
        let under = |key, function: Option<Function<'a>>| Some((parts.at.index(block).key(key), function?));
        has_text |= part.text.is_some();
        if let Some((at, call)) =
            under("functionCall", part.rest_call).or(under("function_call", part.function_call))
        {
            entry.calls.push(Call::new(Placed::new(at.key("id"), call.id), at, call.name, "args", call.args));
        }
        let result = under("functionResponse", part.rest_response)
            .or(under("function_response", part.function_response));
        history.entries.extend(result.map(|(at, result)| Entry {
            block: Some(block),
            id: Placed::new(at, result.id).string(),
            label: Some(Placed::new(at.key("name"), result.name)),
            ..Entry::new(Role::Tool, index, Placed::new(at.key("response"), result.response))
        }));
    }
    if has_text || history.entries.len() == before {
        history.entries.push(entry);
    }
    Ok(())
}

pub fn calls(response: Placed) -> serde_json::Result<Vec<Call>> {
    let mut history = History::default();
    let parts = response.get("candidates").items().map(|candidate| candidate.get("content").get("parts"));
    parts.filter(Placed::is_list).try_for_each(|parts| read_parts(0, parts, true, &mut history))?;
    Ok(history.entries.into_iter().flat_map(|entry| entry.calls).collect())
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
    Choice { at: Some(config.at), named, has_nameless: false, requires_call }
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
