//! The formats whose messages are lists of blocks, and in which a user's message holds the results.

use std::borrow::Cow;

use serde::Deserialize;

use super::history::{Additions, List, items, string};
use super::{Call, Entry, History, Messages, Placed, Pointer};
use crate::plan::transcript::Role;

/// What a block is.
#[allow(clippy::large_enum_variant)] // It is never stored, and a box would cost an allocation a call.
pub enum Kind<'a> {
    Text,
    Call(Call<'a>),
    Result { id: Cow<'a, str>, content: Placed<'a> },
    SignedThinking,
    Other,
}

/// One format's block.
pub trait Block<'a>: Deserialize<'a> {
    fn kind(self, at: Pointer<'a>) -> Kind<'a>;

    /// The tool that `block` is about, in a message that adds or removes tools.
    fn tool_in(block: Placed<'a>) -> Placed<'a>;
}

fn kinds<'a, B: Block<'a>>(
    content: Placed<'a>,
) -> serde_json::Result<impl Iterator<Item = (usize, Kind<'a>)>> {
    let blocks: List<B> = if content.is_list() { serde_json::from_str(content.json)? } else { None };
    Ok(items(blocks).map(move |(at, block)| (at, block.kind(content.at.index(at)))))
}

pub fn read<'a, B: Block<'a>>(
    list: Pointer<'a>,
    messages: Messages<'a>,
    history: &mut History<'a>,
) -> serde_json::Result<()> {
    for (index, message) in items(messages) {
        let content = Placed::new(list.index(index).key("content"), message.content);
        match &*string(message.role) {
            "assistant" => history.entries.push(assistant::<B>(index, content)?),
            "user" => {
                let (before, mut has_text) = (history.entries.len(), false);
                for (at, kind) in kinds::<B>(content)? {
                    has_text |= matches!(kind, Kind::Text);
                    if let Kind::Result { id, content } = kind {
                        history.entries.push(Entry {
                            block: Some(at),
                            id,
                            ..Entry::new(Role::Tool, index, content)
                        });
                    }
                }
                if has_text || history.entries.len() == before {
                    history.entries.push(Entry::new(Role::User, index, content));
                }
            }
            _ => {
                let names = content.items().map(|block| B::tool_in(block).get("name").string()).collect();
                history.additions.push(Additions { list: content, names, message: Some(index) });
            }
        }
    }
    Ok(())
}

pub fn assistant<'a, B: Block<'a>>(index: usize, content: Placed<'a>) -> serde_json::Result<Entry<'a>> {
    let (mut entry, mut count) = (Entry::new(Role::Assistant, index, content), 0);
    for (at, kind) in kinds::<B>(content)? {
        count += 1;
        match kind {
            Kind::Call(call) => entry.calls.push(call),
            Kind::SignedThinking => entry.signed.push(content.at.index(at)),
            _ => {}
        }
    }
    Ok(Entry { only_thinks: count == entry.signed.len(), ..entry })
}
