//! OpenAI Responses.

pub mod stream;

use serde_json::value::RawValue;

use super::history::Additions;
use super::{Call, Entry, History, Placed, chat};
use crate::json::ordered;
use crate::plan::history::transcript::Role;
use crate::plan::texts::bridge::Definition;

pub fn read<'a>(input: Placed<'a>, history: &mut History<'a>) {
    if input.node.is_string() {
        history.entries.push(Entry::new(Role::User, 0, input));
    }
    for (index, item) in input.items().enumerate() {
        let content = item.get("content");
        match (item.node["type"].escaped(), item.node["role"].escaped()) {
            ("function_call", _) => {
                let calls = vec![Call::new(item.get("call_id"), item, "arguments")];
                history.entries.push(Entry { calls, ..Entry::new(Role::Assistant, index, content) });
            }
            ("function_call_output" | "custom_tool_call_output", _) => {
                let result = Entry::new(Role::Tool, index, item.get("output"));
                history.entries.push(Entry { id: item.node["call_id"].str(), ..result });
            }
            (kind @ ("additional_tools" | "tool_search_output"), _) => {
                let list = item.get("tools");
                let names = list.items().map(|tool| chat::name_in(tool).into()).collect();
                // A search's output must stay, since its call does.
                let message = (kind == "additional_tools").then_some(index);
                history.additions.push(Additions { list, names, message });
            }
            (_, "user") => history.entries.push(Entry::new(Role::User, index, content)),
            ("item_reference" | "custom_tool_call", _) | (_, "assistant") => {
                history.entries.push(Entry::new(Role::Assistant, index, content))
            }
            _ => {}
        }
    }
}

pub fn calls(response: Placed) -> Vec<Call> {
    let mut history = History::default();
    read(response.get("output"), &mut history);
    history.entries.into_iter().flat_map(|entry| entry.calls).collect()
}

pub fn tool(name: &str, tool: &Definition) -> Box<RawValue> {
    ordered!("type": "function", "name": name, "description": tool.description, "strict": tool.strict, "parameters": tool.parameters)
}
