//! Amazon Bedrock Converse.

use serde::Deserialize;
use serde_json::value::RawValue;

use super::history::{Additions, List, Raw, items, string};
use super::{Call, Choice, Entry, History, Placed};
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
#[serde(bound(deserialize = "'de: 'a"), rename_all = "camelCase")]
struct Block<'a> {
    text: Raw<'a>,
    tool_use: Option<Tooling<'a>>,
    tool_result: Option<Tooling<'a>>,
    reasoning_content: Raw<'a>,
}

/// A call or a result.
#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"), rename_all = "camelCase")]
struct Tooling<'a> {
    tool_use_id: Raw<'a>,
    name: Raw<'a>,
    input: Raw<'a>,
    content: Raw<'a>,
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
                    has_text |= block.text.is_some();
                    let Some(result) = block.tool_result else { continue };
                    let content =
                        Placed::new(content.at.index(at).key("toolResult").key("content"), result.content);
                    let entry = Entry::new(Role::Tool, index, content);
                    history.entries.push(Entry { block: Some(at), id: string(result.tool_use_id), ..entry });
                }
                if has_text || history.entries.len() == before {
                    history.entries.push(Entry::new(Role::User, index, content));
                }
            }
            _ => {
                let name = |block: Placed<'a>| {
                    block.either(["toolAddition", "toolRemoval"]).get("tool").get("name").string()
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
        if let Some(call) = block.tool_use {
            let id = Placed::new(at.key("toolUse").key("toolUseId"), call.tool_use_id);
            entry.calls.push(Call::new(id, at.key("toolUse"), call.name, "input", call.input));
        } else if block.reasoning_content.is_some() {
            let reasoning = Placed::new(at, block.reasoning_content);
            let signature = reasoning.get("reasoningText").get("signature").string();
            entry.signed.extend(
                (reasoning.get("redactedContent").is_present() || !signature.is_empty()).then_some(at),
            );
        }
    }
    Ok(Entry { only_thinks: count == entry.signed.len(), ..entry })
}

pub fn calls(response: Placed) -> serde_json::Result<Vec<Call>> {
    Ok(assistant(0, response.get("output").get("message").get("content"))?.calls)
}

pub fn choice(choice: Placed) -> Choice {
    let named = Some(choice.get("tool").get("name").string().into_owned()).filter(|name| !name.is_empty());
    let named = named.map(|name| (name, None)).into_iter().collect();
    Choice { at: Some(choice.at), named, has_nameless: false, requires_call: choice.get("any").is_present() }
}

pub fn tool(name: &str, tool: &Definition) -> Box<RawValue> {
    let schema = ordered!("json": tool.parameters);
    ordered!("toolSpec": ordered!("name": name, "description": tool.description, "inputSchema": schema))
}
