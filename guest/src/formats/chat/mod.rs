//! OpenAI Chat Completions, which most other providers and local servers speak too.

pub mod stream;

use serde_json::value::RawValue;

use super::history::Additions;
use super::{Call, Choice, Entry, History, Placed};
use crate::catalog::qualified;
use crate::json::ordered;
use crate::plan::history::transcript::Role;
use crate::plan::texts::bridge::Definition;

pub fn read<'a>(messages: Placed<'a>, history: &mut History<'a>) {
    for (index, message) in messages.items().enumerate() {
        let content = message.get("content");
        match message.node["role"].escaped() {
            "user" => history.entries.push(Entry::new(Role::User, index, content)),
            "tool" | "function" => history.entries.push(Entry {
                id: message.node["tool_call_id"].str(),
                label: Some(message.get("name")).filter(Placed::is_present),
                ..Entry::new(Role::Tool, index, content)
            }),
            "assistant" => {
                // Gateways relay Claude's signed thinking among the reasoning details.
                let details = message.get("reasoning_details");
                let is_signed = |detail: Placed| detail.node["format"].escaped().starts_with("anthropic");
                let (calls, signed) =
                    (calls_of(message), Vec::from_iter(details.items().any(is_signed).then_some(details.at)));
                history.entries.push(Entry { calls, signed, ..Entry::new(Role::Assistant, index, content) });
            }
            // Kimi's way to add tools in the middle of a conversation.
            _ if message.get("tools").is_present() => {
                let list = message.get("tools");
                let names = list.items().map(|tool| name_in(tool).into()).collect();
                history.additions.push(Additions { list, names, message: Some(index) });
            }
            "system" | "developer" if index == 0 => history.system = Some(content),
            _ => {}
        }
    }
}

fn calls_of(message: Placed) -> Vec<Call> {
    let functions = message.get("tool_calls").items().filter(|call| call.node["function"].is_object());
    functions.map(|call| Call::new(call.get("id"), call.get("function"), "arguments")).collect()
}

pub fn calls(response: Placed) -> Vec<Call> {
    response.get("choices").items().flat_map(|choice| calls_of(choice.get("message"))).collect()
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
    let allowed = Some(allowed.get("tools")).filter(Placed::is_list).map(|list| list.at);
    Choice { at: Some(choice.at), allowed, named, has_nameless, requires_call }
}

pub fn tool(name: &str, tool: &Definition) -> Box<RawValue> {
    let strict = tool.strict.then_some(true);
    let function = ordered!("name": name, "description": tool.description, "parameters": tool.parameters, "strict": strict);
    ordered!("type": "function", "function": function)
}
