//! The formats whose messages are lists of blocks, and in which a user's message holds the results.

use super::history::Additions;
use super::{Call, Entry, History, Placed};
use crate::plan::history::transcript::Role;

/// What a block is.
#[allow(clippy::large_enum_variant)] // It is never stored, and a box would cost an allocation a call.
pub enum Block<'a> {
    Text,
    Call(Call<'a>),
    Result { id: Placed<'a>, content: Placed<'a> },
    SignedThinking,
    Other,
}

/// How one format tells its blocks apart.
pub type Classify = for<'a> fn(Placed<'a>) -> Block<'a>;

pub fn read<'a>(messages: Placed<'a>, classify: Classify, history: &mut History<'a>) {
    for (index, message) in messages.items().enumerate() {
        let content = message.get("content");
        match message.node["role"].escaped() {
            "assistant" => history.entries.push(assistant(index, content, classify)),
            "user" => {
                let (before, mut has_text) = (history.entries.len(), false);
                for (at, block) in content.items().map(classify).enumerate() {
                    has_text |= matches!(block, Block::Text);
                    if let Block::Result { id, content } = block {
                        let result = Entry::new(Role::Tool, index, content);
                        history.entries.push(Entry { block: Some(at), id: id.string(), ..result });
                    }
                }
                if has_text || history.entries.len() == before {
                    history.entries.push(Entry::new(Role::User, index, content));
                }
            }
            _ => {
                let name = |block: Placed<'a>| {
                    let change =
                        Some(block.either(["toolAddition", "toolRemoval"])).filter(Placed::is_present);
                    let tool = change.unwrap_or(block).get("tool");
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
}

pub fn assistant<'a>(index: usize, content: Placed<'a>, classify: Classify) -> Entry<'a> {
    let mut entry = Entry::new(Role::Assistant, index, content);
    for block in content.items() {
        match classify(block) {
            Block::Call(call) => entry.calls.push(call),
            Block::SignedThinking => entry.signed.push(block.at),
            _ => {}
        }
    }
    Entry { only_thinks: content.node.items().len() == entry.signed.len(), ..entry }
}
