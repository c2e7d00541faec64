//! Amazon Bedrock Converse.

use serde_json::value::RawValue;

use super::blocks::{self, Block};
use super::{Call, Choice, Placed};
use crate::json::ordered;
use crate::plan::texts::bridge::Definition;

pub fn classify(block: Placed) -> Block {
    let (call, result) = (block.get("toolUse"), block.get("toolResult"));
    if call.is_present() {
        Block::Call(Call::new(call.get("toolUseId"), call, "input"))
    } else if result.is_present() {
        Block::Result { id: result.get("toolUseId"), content: result.get("content") }
    } else if is_signed(block.get("reasoningContent")) {
        Block::SignedThinking
    } else if block.get("text").is_present() {
        Block::Text
    } else {
        Block::Other
    }
}

fn is_signed(reasoning: Placed) -> bool {
    reasoning.get("redactedContent").is_present()
        || !reasoning.get("reasoningText").get("signature").string().is_empty()
}

pub fn calls(response: Placed) -> Vec<Call> {
    blocks::assistant(0, response.get("output").get("message").get("content"), classify).calls
}

pub fn choice(choice: Placed) -> Choice {
    let named = Some(choice.get("tool").get("name").string().into_owned()).filter(|name| !name.is_empty());
    let named = named.map(|name| (name, None)).into_iter().collect();
    Choice {
        at: Some(choice.at),
        allowed: None,
        named,
        has_nameless: false,
        requires_call: choice.get("any").is_present(),
    }
}

pub fn tool(name: &str, tool: &Definition) -> Box<RawValue> {
    let schema = ordered!("json": tool.parameters);
    ordered!("toolSpec": ordered!("name": name, "description": tool.description, "inputSchema": schema))
}
