//! Anthropic Messages.

use serde::Deserialize;
use serde_json::value::RawValue;

use super::history::{Additions, List, Raw, items, string};
use super::{Call, Entry, History, Placed};
use crate::json::ordered;
use crate::plan::bridge::Definition;
use crate::plan::transcript::Role;

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct Message<'a> {
    role: Raw<'a>,
    content: Raw<'a>,
}

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct Block<'a> {
    r#type: Raw<'a>,
    id: Raw<'a>,
    name: Raw<'a>,
    input: Raw<'a>,
    tool_use_id: Raw<'a>,
    content: Raw<'a>,
    signature: Raw<'a>,
}

fn blocks(content: Placed) -> serde_json::Result<List<Block>> {
    if content.is_list() { serde_json::from_str(content.json) } else { Ok(None) }
}

pub fn read<'a>(messages: Placed<'a>, history: &mut History<'a>) -> serde_json::Result<()> {
    for (index, message) in items::<Message>(serde_json::from_str(messages.json)?) {
        let content = Placed::new(messages.at.index(index).key("content"), message.content);
        match &*string(message.role) {
            "assistant" => history.entries.push(assistant(index, content)?),
            "user" => {
                let (before, mut has_text) = (history.entries.len(), false);
                for (at, block) in items(blocks(content)?) {
                    let kind = string(block.r#type);
                    has_text |= kind == "text";
                    if kind == "tool_result" {
                        let content = Placed::new(content.at.index(at).key("content"), block.content);
                        let result = Entry::new(Role::Tool, index, content);
                        history.entries.push(Entry {
                            block: Some(at),
                            id: string(block.tool_use_id),
                            ..result
                        });
                    }
                }
                if has_text || history.entries.len() == before {
                    history.entries.push(Entry::new(Role::User, index, content));
                }
            }
            _ => {
                let name = |block: Placed<'a>| {
                    let tool = block.get("tool");
                    Some(tool.get("definition"))
                        .filter(Placed::is_present)
                        .unwrap_or(tool)
                        .get("name")
                        .string()
                };
                let names = content.items().map(name).collect();
                history.additions.push(Additions { list: content, names, message: Some(index) });
            }
        }
    }
    Ok(())
}

fn assistant(index: usize, content: Placed) -> serde_json::Result<Entry> {
    let (mut entry, mut count) = (Entry::new(Role::Assistant, index, content), 0);
    for (at, block) in items(blocks(content)?) {
        let at = content.at.index(at);
        count += 1;
        match &*string(block.r#type) {
            "tool_use" => entry.calls.push(Call::new(
                Placed::new(at.key("id"), block.id),
                at,
                block.name,
                "input",
                block.input,
            )),
            "thinking" if block.signature.is_some_and(|signature| signature.get() != "\"\"") => {
                entry.signed.push(at)
            }
            "redacted_thinking" => entry.signed.push(at),
            _ => {}
        }
    }
    Ok(Entry { only_thinks: count == entry.signed.len(), ..entry })
}

pub fn calls(response: Placed) -> serde_json::Result<Vec<Call>> {
    Ok(assistant(0, response.get("content"))?.calls)
}

pub fn tool(name: &str, tool: &Definition) -> Box<RawValue> {
    ordered!("name": name, "description": tool.description, "input_schema": tool.parameters)
}

/// The type of the block that answers a search by Anthropic's server.
pub const SEARCH_RESULT: &str = "tool_search_tool_result";

pub fn is_search_tool(name: &str) -> bool {
    name.starts_with("tool_search_tool")
}

/// Whether `block` is a search that the server ran, or its result.
pub fn is_search(block: Placed) -> bool {
    let kind = block.get("type").string();
    kind == SEARCH_RESULT || (kind == "server_tool_use" && is_search_tool(&block.get("name").string()))
}

/// The list in which a result, or a search's result, refers to tools.
pub fn references(block: Placed) -> Placed {
    let content = block.get("content");
    if content.is_list() { content } else { content.get("tool_references") }
}

/// The tool that an item of that list refers to, if it is a reference.
pub fn referent(part: Placed) -> Option<String> {
    (part.get("type").string() == "tool_reference").then(|| part.get("tool_name").string().into_owned())
}
