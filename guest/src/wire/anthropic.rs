//! Anthropic Messages.

use serde::Deserialize;
use serde_json::value::RawValue;

use super::blocks::{self, Kind};
use super::history::{Raw, string};
use super::{Call, Placed, Pointer};
use crate::json::ordered;
use crate::plan::bridge::Definition;

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
pub struct Block<'a> {
    r#type: Raw<'a>,
    id: Raw<'a>,
    name: Raw<'a>,
    input: Raw<'a>,
    tool_use_id: Raw<'a>,
    content: Raw<'a>,
    signature: Raw<'a>,
}

impl<'a> blocks::Block<'a> for Block<'a> {
    fn kind(self, at: Pointer<'a>) -> Kind<'a> {
        match &*string(self.r#type) {
            "text" => Kind::Text,
            "tool_use" => {
                Kind::Call(Call::new(Placed::new(at.key("id"), self.id), at, self.name, "input", self.input))
            }
            "tool_result" => Kind::Result {
                id: string(self.tool_use_id),
                content: Placed::new(at.key("content"), self.content),
            },
            "thinking" if self.signature.is_some_and(|signature| signature.get() != "\"\"") => {
                Kind::SignedThinking
            }
            "redacted_thinking" => Kind::SignedThinking,
            _ => Kind::Other,
        }
    }

    fn tool_in(block: Placed<'a>) -> Placed<'a> {
        let tool = block.get("tool");
        Some(tool.get("definition")).filter(Placed::is_present).unwrap_or(tool)
    }
}

pub fn calls(response: Placed) -> serde_json::Result<Vec<Call>> {
    Ok(blocks::assistant::<Block>(0, response.get("content"))?.calls)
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
