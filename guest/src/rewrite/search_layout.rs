//! Keeps the searches that Anthropic's server ran, for frameworks that drop them from the history.
//!
//! Signed thinking is bound to the blocks before it, so they must go back exactly where they stood, even if
//! the framework has since joined the texts and moved the thinking first. A layout has one slot for each
//! block of a response: a search block itself, its type, or a text's length and outer white space.

use std::collections::VecDeque;

use serde_json::value::RawValue;

use super::texts::{Texts, WHOLE};
use crate::formats::anthropic::{self, is_search};
use crate::formats::{Placed, Pointer, Wrapping};
use crate::json::{self, Node, ordered};

/// SDKs add further keys to a response's blocks, which the API refuses in a request.
const KEYS: [&str; 6] = ["type", "id", "name", "input", "tool_use_id", "content"];

/// One block of a message that is rebuilt.
pub enum Block<'a> {
    /// The block at this place of the message.
    Kept(usize, Placed<'a>),
    /// A part of the text of the block at `from`, or of the message if that is a string.
    Cut { from: Option<usize>, whole_block: bool, wrapping: Wrapping },
    /// A search block from the record.
    Search(Placed<'a>),
}

/// What a response is filed under: its first call, or else the item that it answers.
pub fn key(first_call: Option<&str>, anchor: &str) -> String {
    format!("layout {}", first_call.unwrap_or(anchor))
}

pub fn kind(block: Placed) -> String {
    block.get("type").string().trim_start_matches("redacted_").to_owned()
}

/// A search `block` with only the keys that a request may have, and each reference renamed or left out.
pub fn search_block(block: Placed, rename: impl Fn(&str) -> Option<String>) -> Box<RawValue> {
    let reference = |part| {
        let name = rename(&anthropic::referent(part)?)?;
        Some(ordered!("type": "tool_reference", "tool_name": name))
    };
    let references = anthropic::references(block);
    let renamed = json::raw(&references.items().filter_map(reference).collect::<Vec<_>>());
    let mut content = json::object(block.get("content").json).unwrap_or_default();
    content.insert("tool_references".into(), &renamed);
    let content = json::raw(&content);
    let mut members = json::object(block.json).unwrap_or_default();
    members.retain(|key, _| KEYS.contains(&key.as_ref()));
    if references.is_present() {
        members.insert("content".into(), &content);
    }
    json::raw(&members)
}

/// The layout of a response's `content`, if it holds a search.
pub fn of(content: Placed, plain: impl Fn(&str) -> String) -> Option<Vec<Box<RawValue>>> {
    let slot = |block: Placed| {
        let text = block.get("text").string();
        let (before, rest) = text.split_at(text.len() - text.trim_start().len());
        let (words, after) = rest.split_at(rest.trim_end().len());
        match kind(block).as_str() {
            _ if is_search(block) => search_block(block, |name| Some(plain(name))),
            "text" => {
                ordered!("type": "text", "before": before, "length": words.chars().count(), "after": after)
            }
            kind => ordered!("type": kind),
        }
    };
    content.items().any(is_search).then(|| content.items().map(slot).collect())
}

/// The blocks of an assistant's `content`, in the order of `layout`.
pub fn restored<'a>(content: Placed<'a>, layout: &'a Node, texts: &mut Texts<'a>) -> Vec<Block<'a>> {
    let slots: Vec<_> = Placed::new(Pointer::root("layout"), layout).items().collect();
    let mut given: Vec<_> = content.items().enumerate().map(|(at, block)| (kind(block), at, block)).collect();
    let mut cuts = cut(content, &slots, texts);
    // If the framework has reworded the text, thinking that followed it would be refused.
    given.retain(|(kind, ..)| kind != if cuts.is_some() { "text" } else { "thinking" });
    let mut uncut = (cuts.is_none() && !content.is_list() && !content.string().trim().is_empty())
        .then(|| Block::Cut { from: None, whole_block: false, wrapping: Wrapping::default() });

    let mut blocks = Vec::new();
    for slot in slots {
        let wanted = kind(slot);
        blocks.extend(match (given.iter().position(|(kind, ..)| *kind == wanted), &mut cuts) {
            _ if is_search(slot) => Some(Block::Search(slot)),
            (_, Some(cuts)) if wanted == "text" => cuts.pop_front().flatten(),
            (Some(at), _) => Some(given.remove(at)).map(|(_, at, block)| Block::Kept(at, block)),
            (None, _) => uncut.take_if(|_| wanted == "text"),
        });
    }
    blocks.extend(uncut.into_iter().chain(given.into_iter().map(|(_, at, block)| Block::Kept(at, block))));
    blocks
}

/// The text of `content` cut into one block for each text slot, or `None` if it no longer fits them.
/// Providers refuse a blank text, so a blank slot gets none.
fn cut<'a>(
    content: Placed<'a>,
    slots: &[Placed],
    texts: &mut Texts<'a>,
) -> Option<VecDeque<Option<Block<'a>>>> {
    let in_blocks = content.items().enumerate().filter(|(_, block)| kind(*block) == "text");
    let mut sources: Vec<_> = in_blocks.map(|(at, block)| (Some(at), block.get("text"))).collect();
    sources.extend(content.json.starts_with('"').then_some((None, content)));
    let slots: Vec<_> = slots.iter().filter(|slot| kind(**slot) == "text").collect();
    let whole_block = content.is_list() && sources.len() == slots.len();
    let read = |(from, text)| (from, texts.read(text, WHOLE).chars().collect::<Vec<_>>(), 0);
    let mut sources: VecDeque<_> = sources.into_iter().map(read).collect();
    let skip_blank = |sources: &mut VecDeque<(_, Vec<char>, usize)>| {
        while let Some((_, text, start)) = sources.front_mut() {
            *start += text[*start..].iter().take_while(|c| c.is_whitespace()).count();
            if *start < text.len() {
                break;
            }
            sources.pop_front();
        }
    };

    let mut blocks = VecDeque::new();
    for slot in slots {
        let length: usize = slot.get("length").json.parse().ok()?;
        skip_blank(&mut sources);
        blocks.push_back(if length == 0 {
            None
        } else {
            let (from, _, start) =
                sources.front_mut().filter(|(_, text, start)| length <= text.len() - start)?;
            let (before, after) = (slot.get("before").string().into(), slot.get("after").string().into());
            let wrapping =
                Wrapping { keep: Some(vec![[*start, *start + length]]), before, after, quote: false };
            *start += length;
            Some(Block::Cut { from: *from, whole_block, wrapping })
        });
    }
    skip_blank(&mut sources);
    sources.is_empty().then_some(blocks)
}
