//! Anthropic Messages.

pub mod stream;

use serde_json::value::RawValue;

use super::blocks::{self, Block};
use super::{Call, Placed};
use crate::json::ordered;
use crate::plan::texts::bridge::Definition;

pub fn classify(block: Placed) -> Block {
    match block.node["type"].escaped() {
        "text" => Block::Text,
        "tool_use" => Block::Call(Call::new(block.get("id"), block, "input")),
        "tool_result" => Block::Result { id: block.get("tool_use_id"), content: block.get("content") },
        "thinking" if !block.node["signature"].is_blank() => Block::SignedThinking,
        "redacted_thinking" => Block::SignedThinking,
        _ => Block::Other,
    }
}

pub fn calls(response: Placed) -> Vec<Call> {
    blocks::assistant(0, response.get("content"), classify).calls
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
