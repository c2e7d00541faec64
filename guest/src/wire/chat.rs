//! OpenAI Chat Completions, which most other providers and local servers speak too.

use serde::Deserialize;
use serde_json::value::RawValue;

use super::history::{Additions, List, Raw, items, string};
use super::{Call, Choice, Entry, History, Messages, Placed, Pointer};
use crate::catalog::qualified;
use crate::json::ordered;
use crate::plan::bridge::Definition;
use crate::plan::transcript::Role;

/// The formats with blocks have only the first two keys.
#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
pub struct Message<'a> {
    pub role: Raw<'a>,
    pub content: Raw<'a>,
    name: Raw<'a>,
    tool_call_id: Raw<'a>,
    tool_calls: List<ToolCall<'a>>,
    reasoning_details: Raw<'a>,
    /// Kimi's way to add tools in the middle of a conversation.
    tools: Raw<'a>,
}

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct ToolCall<'a> {
    id: Raw<'a>,
    function: Option<Function<'a>>,
}

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct Function<'a> {
    name: Raw<'a>,
    arguments: Raw<'a>,
}

pub fn read<'a>(list: Pointer<'a>, messages: Messages<'a>, history: &mut History<'a>) {
    for (index, message) in items(messages) {
        let at = list.index(index);
        let content = Placed::new(at.key("content"), message.content);
        match &*string(message.role) {
            "user" => history.entries.push(Entry::new(Role::User, index, content)),
            "tool" => history.entries.push(Entry {
                id: string(message.tool_call_id),
                label: Some(Placed::new(at.key("name"), message.name)).filter(Placed::is_present),
                ..Entry::new(Role::Tool, index, content)
            }),
            "assistant" => {
                // Gateways relay Claude's signed thinking among the reasoning details.
                let details = Placed::new(at.key("reasoning_details"), message.reasoning_details);
                let is_signed = |detail: Placed| detail.get("format").string().starts_with("anthropic");
                let signed = (details.is_list() && details.items().any(is_signed)).then_some(details.at);
                let (calls, signed) = (calls_of(at, message.tool_calls), signed.into_iter().collect());
                history.entries.push(Entry { calls, signed, ..Entry::new(Role::Assistant, index, content) });
            }
            _ if message.tools.is_some() => {
                let list = Placed::new(at.key("tools"), message.tools);
                let names = list.items().map(|tool| name_in(tool).into()).collect();
                history.additions.push(Additions { list, names, message: Some(index) });
            }
            "system" | "developer" if index == 0 => history.system = Some(content),
            _ => {}
        }
    }
}

fn calls_of<'a>(message: Pointer<'a>, calls: List<ToolCall<'a>>) -> Vec<Call<'a>> {
    let call = |(index, call): (usize, ToolCall<'a>)| {
        let (at, function) = (message.key("tool_calls").index(index), call.function?);
        let id = Placed::new(at.key("id"), call.id);
        Some(Call::new(id, at.key("function"), function.name, "arguments", function.arguments))
    };
    items(calls).filter_map(call).collect()
}

pub fn calls(response: Placed) -> serde_json::Result<Vec<Call>> {
    let mut calls = Vec::new();
    for message in
        response.get("choices").items().map(|choice| choice.get("message")).filter(Placed::is_present)
    {
        calls.extend(calls_of(message.at, serde_json::from_str::<Message>(message.json)?.tool_calls));
    }
    Ok(calls)
}

/// The name of a tool, or of a target of `tool_choice`.
pub fn name_in(tool: Placed) -> String {
    let inner = Some(tool.either(["function", "custom"])).filter(Placed::is_present).unwrap_or(tool);
    qualified(&tool.get("namespace").string(), &inner.get("name").string()).into_owned()
}

/// Reads `tool_choice`, which the Responses and Anthropic formats have in nearly the same shape.
pub fn choice(choice: Placed) -> Choice {
    let allowed = Some(choice.get("allowed_tools")).filter(Placed::is_present).unwrap_or(choice);
    let mut named: Vec<_> = allowed.get("tools").items().map(|tool| (name_in(tool), Some(tool.at))).collect();
    let has_nameless = named.iter().any(|(name, _)| name.is_empty());
    named.push((name_in(choice), None));
    named.retain(|(name, _)| !name.is_empty());
    let requires_call = choice.string() == "required" || choice.get("type").string() == "any";
    Choice { at: Some(choice.at), named, has_nameless, requires_call }
}

pub fn tool(name: &str, tool: &Definition) -> Box<RawValue> {
    let strict = tool.strict.then_some(true);
    let function = ordered!("name": name, "description": tool.description, "parameters": tool.parameters, "strict": strict);
    ordered!("type": "function", "function": function)
}
