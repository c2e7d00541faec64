//! OpenAI Responses.

use serde::Deserialize;
use serde_json::value::RawValue;

use super::history::{Additions, Raw, items, string};
use super::{Call, Entry, History, Placed, chat};
use crate::json::ordered;
use crate::plan::bridge::Definition;
use crate::plan::transcript::Role;

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct Item<'a> {
    r#type: Raw<'a>,
    role: Raw<'a>,
    content: Raw<'a>,
    call_id: Raw<'a>,
    name: Raw<'a>,
    namespace: Raw<'a>,
    arguments: Raw<'a>,
    output: Raw<'a>,
    tools: Raw<'a>,
}

pub fn read<'a>(input: Placed<'a>, history: &mut History<'a>) -> serde_json::Result<()> {
    if input.json.starts_with('"') {
        history.entries.push(Entry::new(Role::User, 0, input));
        return Ok(());
    }
    for (index, item) in items::<Item>(serde_json::from_str(input.json)?) {
        let at = input.at.index(index);
        let content = Placed::new(at.key("content"), item.content);
        match (&*string(item.r#type), &*string(item.role)) {
            ("function_call", _) => {
                let id = Placed::new(at.key("call_id"), item.call_id);
                let call = Call {
                    namespace: string(item.namespace),
                    ..Call::new(id, at, item.name, "arguments", item.arguments)
                };
                history
                    .entries
                    .push(Entry { calls: vec![call], ..Entry::new(Role::Assistant, index, content) });
            }
            ("function_call_output", _) => {
                let result = Entry::new(Role::Tool, index, Placed::new(at.key("output"), item.output));
                history.entries.push(Entry { id: string(item.call_id), ..result });
            }
            (kind @ ("additional_tools" | "tool_search_output"), _) => {
                let list = Placed::new(at.key("tools"), item.tools);
                let names = list.items().map(|tool| chat::name_in(tool).into()).collect();
                // A search's output must stay, since its call does.
                history.additions.push(Additions {
                    list,
                    names,
                    message: (kind == "additional_tools").then_some(index),
                });
            }
            (_, "user") => history.entries.push(Entry::new(Role::User, index, content)),
            ("item_reference", _) | (_, "assistant") => {
                history.entries.push(Entry::new(Role::Assistant, index, content))
            }
            _ => {}
        }
    }
    Ok(())
}

pub fn calls(response: Placed) -> serde_json::Result<Vec<Call>> {
    let (mut history, output) = (History::default(), response.get("output"));
    if output.is_list() {
        read(output, &mut history)?;
    }
    Ok(history.entries.into_iter().flat_map(|entry| entry.calls).collect())
}

pub fn tool(name: &str, tool: &Definition) -> Box<RawValue> {
    ordered!("type": "function", "name": name, "description": tool.description, "strict": tool.strict, "parameters": tool.parameters)
}
