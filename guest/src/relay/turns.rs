//! Names each of the model's turns by all that leads up to it, so that a conversation needs no id.
//!
//! A name must be the same for a response and for the copy of it that the caller sends back, whatever
//! that caller keeps of it. So it rests on the calls' ids and names, or else on the words.

use std::ops::Range;

use super::formats::Format;
use super::node::Node;
use crate::json;

/// The keys whose values say how a message is spelt or cached, and not what it says.
const SPELLING: [&str; 4] = [r#""type""#, r#""role""#, r#""ttl""#, r#""scope""#];

pub struct Turn {
    /// Its messages.
    pub span: Range<usize>,
    /// A digest of the history up to its end.
    pub digest: u64,
}

/// The model's turns among `messages`, and a digest of them all.
pub fn read(format: &dyn Format, messages: &[&str]) -> (Vec<Turn>, u64) {
    let members: Vec<_> = messages.iter().map(|message| json::object(message)).collect();
    let is_models = |at: usize| members[at].as_ref().is_some_and(|message| format.is_models(message));
    let (mut turns, mut digest, mut at) = (Vec::new(), json::digest(format.layout().name.as_bytes()), 0);
    while at < messages.len() {
        let end = (at..messages.len()).find(|&at| !is_models(at)).unwrap_or(messages.len());
        if end > at {
            let said: Vec<_> = messages[at..end].iter().map(|message| Node::parse(message)).collect();
            digest = after(format, digest, said);
            turns.push(Turn { span: at..end, digest });
        } else {
            // A system prompt may hold the time of day.
            let role = members[at].as_ref().map(|message| json::text_at(message, "role"));
            if !matches!(role.as_deref(), Some("system" | "developer")) {
                digest = chain_values(digest, messages[at]);
            }
        }
        at = end.max(at + 1);
    }
    (turns, digest)
}

/// Extends `digest` with a turn in which the model `said` these messages.
pub fn after(format: &dyn Format, digest: u64, mut said: Vec<Node>) -> u64 {
    if let Some(reference) = said.last().filter(|last| last["type"].str() == "item_reference") {
        return after_item(digest, reference);
    }
    let parts = said.iter().flat_map(|message| match format.layout().calls {
        Some(key) => message[key].items(),
        None => std::slice::from_ref(message),
    });
    let mut marks = String::new();
    for part in parts.filter(|part| format.awaits_caller(part)) {
        match format.call(part) {
            Some(call) => marks.extend([&call.id, " ", &call.name, " "]),
            None => marks.push_str(&part[if part["call_id"].is_null() { "id" } else { "call_id" }].json()),
        }
    }
    if marks.is_empty() {
        for text in said.iter_mut().flat_map(texts) {
            marks.extend(text.str().split_ascii_whitespace());
        }
    }
    json::chain(digest, marks.as_bytes())
}

/// As `after`, for a caller that sends back only the ids of items that the provider keeps.
pub fn after_item(digest: u64, last: &Node) -> u64 {
    json::chain(digest, last["id"].json().as_bytes())
}

/// The strings that the model says to the user in `message`.
pub fn texts(message: &mut Node) -> Vec<&mut Node> {
    let key = if message["parts"].is_null() { "content" } else { "parts" };
    let is_spoken = !message["role"].is_null();
    match message.get_mut(key).filter(|_| is_spoken) {
        Some(text) if text.is_string() => vec![text],
        Some(blocks) => {
            let spoken = blocks.items_mut().iter_mut().filter(|block| block["thought"].json() != "true");
            spoken.filter_map(|block| block.get_mut("text")).collect()
        }
        None => Vec::new(),
    }
}

/// Extends `digest` with the strings and digits in `message`, which is the same whether its text is a string
/// or a block, and wherever the cache markers stand.
fn chain_values(mut digest: u64, message: &str) -> u64 {
    let (bytes, mut at, mut key) = (message.as_bytes(), 0, "");
    while let Some(&byte) = bytes.get(at) {
        let end = if byte == b'"' { json::string_end(bytes, at) } else { at + 1 };
        match byte {
            b'"' if message[end..].trim_start().starts_with(':') => key = &message[at..end],
            b'"' | b'0'..=b'9' if !SPELLING.contains(&key) => digest = json::chain(digest, &bytes[at..end]),
            _ => {}
        }
        at = end;
    }
    digest
}
