//! What the model said in one turn, the same whether it is read from a stream or from a client's copy.

use std::collections::BTreeMap;

use crate::json::{self, Node};

/// The keys under which a message has its parts and its texts.
pub const HOLDERS: [&str; 8] = [
    "content",
    "parts",
    "text",
    "thinking",
    "reasoning",
    "reasoning_content",
    "reasoning_details",
    "thinking_blocks",
];

/// The keys by which a part is known, whatever a client does to its text.
const MARKS: [&str; 8] = [
    "signature",
    "thoughtSignature",
    "thought_signature",
    "encrypted_content",
    "data",
    "id",
    "tool_use_id",
    "call_id",
];

/// Deeper than any format has its texts.
pub const MOST_DEPTH: usize = 6;

/// The channel of what is said to the user. Thinking has one for each key that it comes under.
pub const SPOKEN: &str = "";

#[derive(Default)]
pub struct Said {
    /// The text of each channel, still escaped.
    pub texts: BTreeMap<&'static str, String>,
    /// The signatures and ids of its parts, other than calls.
    pub marks: Vec<String>,
}

impl Said {
    /// Adds a message, a part of one or a delta.
    pub fn add(&mut self, part: &Node) {
        self.add_in(part, SPOKEN, 0);
    }

    fn add_in(&mut self, part: &Node, channel: &'static str, depth: usize) {
        if part.is_string() {
            self.texts.entry(channel).or_default().push_str(part.escaped());
        } else if depth < MOST_DEPTH && !is_call(part) {
            part.items().iter().for_each(|item| self.add_in(item, channel, depth + 1));
            self.marks.extend(marks_of(part).map(|mark| mark.str().into()));
            for key in HOLDERS.into_iter().filter(|&key| !part[key].is_null()) {
                self.add_in(&part[key], channel_of(part, key, channel), depth + 1);
            }
        }
    }

    /// The words of a channel.
    pub fn words(&self, channel: &str) -> Words {
        let escaped = self.texts.get(channel).map_or("", String::as_str);
        Words::of(&json::string(&format!("\"{escaped}\"")).unwrap_or_default())
    }
}

/// The channel of what `part`, which is in the channel `outer`, has under `key`.
pub fn channel_of(part: &Node, key: &'static str, outer: &'static str) -> &'static str {
    match key {
        _ if outer != SPOKEN => outer,
        _ if part["thought"].is_true() || part["type"].escaped() == "reasoning" => "thinking",
        "content" | "parts" | "text" => SPOKEN,
        _ => key,
    }
}

pub fn marks_of(part: &Node) -> impl Iterator<Item = &Node> {
    part.members()
        .filter(|(key, value)| MARKS.contains(key) && !value.escaped().is_empty())
        .map(|(_, value)| value)
}

/// A digest of a signature or an id. Some SDKs write a signature again in another kind of base64.
pub fn digest_of(mark: &str) -> u64 {
    json::digest(&mark.bytes().filter(u8::is_ascii_alphanumeric).take(256).collect::<Vec<_>>())
}

pub fn is_call(part: &Node) -> bool {
    match part["type"].escaped() {
        "tool_use" | "function_call" => true,
        kind if kind.ends_with("_result") => false,
        _ => ["call_id", "functionCall", "function_call"]
            .iter()
            .any(|&key| !part[key].is_null() && part["role"].is_null()),
    }
}

/// A text without its white space, which clients trim and join as they like: its bytes, and their digest.
#[derive(Clone, Copy, PartialEq, Eq, serde::Deserialize, serde::Serialize)]
pub struct Words(pub usize, pub u32);

impl Words {
    pub fn of(text: &str) -> Self {
        let packed: String = text.split_ascii_whitespace().collect();
        Self(packed.len(), json::digest(packed.as_bytes()) as u32)
    }
}
