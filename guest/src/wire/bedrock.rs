//! Amazon Bedrock Converse.

use serde::Deserialize;
use serde_json::value::RawValue;

use super::blocks::{self, Kind};
use super::history::{Raw, string};
use super::{Call, Choice, Placed, Pointer};
use crate::json::ordered;
use crate::plan::bridge::Definition;

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"), rename_all = "camelCase")]
pub struct Block<'a> {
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

impl<'a> blocks::Block<'a> for Block<'a> {
    fn kind(self, at: Pointer<'a>) -> Kind<'a> {
        let reasoning = Placed::new(at, self.reasoning_content);
        if let Some(call) = self.tool_use {
            let id = Placed::new(at.key("toolUse").key("toolUseId"), call.tool_use_id);
            Kind::Call(Call::new(id, at.key("toolUse"), call.name, "input", call.input))
        } else if let Some(result) = self.tool_result {
            let content = Placed::new(at.key("toolResult").key("content"), result.content);
            Kind::Result { id: string(result.tool_use_id), content }
        } else if reasoning.is_present() && is_signed(reasoning) {
            Kind::SignedThinking
        } else {
            self.text.map_or(Kind::Other, |_| Kind::Text)
        }
    }

    fn tool_in(block: Placed<'a>) -> Placed<'a> {
        block.either(["toolAddition", "toolRemoval"]).get("tool")
    }
}

fn is_signed(reasoning: Placed) -> bool {
    reasoning.get("redactedContent").is_present()
        || !reasoning.get("reasoningText").get("signature").string().is_empty()
}

pub fn calls(response: Placed) -> serde_json::Result<Vec<Call>> {
    Ok(blocks::assistant::<Block>(0, response.get("output").get("message").get("content"))?.calls)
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
