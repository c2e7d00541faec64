//! Names each of the model's turns, so that a conversation is found by its history and needs no id.
//!
//! A name must be the same for a response and for the copy of it that a client sends back. A turn has up to
//! two. One rests on the latest id or signature that the provider made up, and so needs no key. The other
//! rests on the caller and on all the words so far, for where there is no such id or the client drops it.

use std::ops::Range;

use super::said::{self, SPOKEN, Said};
use crate::catalog::qualified;
use crate::formats::Format;
use crate::json::{self, Node};
use crate::plan::history::message_parts;

/// The keys under which a message of a user or a tool has what it says.
const CONTENTS: [&str; 9] = [
    "content",
    "parts",
    "text",
    "output",
    "functionResponse",
    "function_response",
    "response",
    "source",
    "image_url",
];

/// The keys under which a request says whose it is, and what its system prompt is.
const OWNERS: [&str; 7] = [
    "user",
    "safety_identifier",
    "prompt_cache_key",
    "system",
    "instructions",
    "systemInstruction",
    "system_instruction",
];

/// Where a history stands.
#[derive(Clone, Copy, Default)]
pub struct Place {
    pub by_id: Option<u64>,
    pub by_words: u64,
    /// A digest of the caller and the system prompt, which may change while a conversation goes on.
    owner: u64,
}

pub struct Turn {
    /// Its messages.
    pub span: Range<usize>,
    pub place: Place,
}

pub struct Turns {
    pub turns: Vec<Turn>,
    pub end: Place,
    /// A digest of what the user said first.
    pub opening: u32,
}

/// A call, by its id and its name.
pub type Called = (String, String);

impl Turns {
    pub fn read(format: Format, request: &Node, caller: &str) -> Self {
        let history = &request[format.history_key()];
        let messages = if history.is_list() { history.items() } else { std::slice::from_ref(history) };
        let owners = OWNERS.iter().map(|&key| &request[key]).chain([&request["metadata"]["user_id"]]);
        let owner = owners.fold(json::digest(caller.as_bytes()), |digest, owner| chain(digest, owner, 0));
        let (mut turns, mut end, mut opening, mut at) =
            (Vec::new(), Place { owner, ..Place::default() }, None, 0);
        let is_models =
            |message: &Node| message.is_object() && format.is_models(message) && !is_users_item(message);
        for run in messages.chunk_by(|a, b| is_models(a) && is_models(b)) {
            if is_models(&run[0]) {
                let mut said = Said::default();
                run.iter().for_each(|message| said.add(message));
                end = end.after(&said, &run.iter().flat_map(calls_in).collect::<Vec<_>>());
                turns.push(Turn { span: at..at + run.len(), place: end });
            } else if at == 0 || !matches!(run[0]["role"].escaped(), "system" | "developer") {
                let words = chain(0, &run[0], 0);
                if words != 0 {
                    end = Place {
                        by_id: end.by_id.map(|id| mix(id, words)),
                        by_words: mix(end.by_words, words),
                        owner,
                    };
                    opening = opening.or(Some(words as u32)
                        .filter(|_| !matches!(run[0]["role"].escaped(), "system" | "developer")));
                }
            }
            at += run.len();
        }
        Self { turns, end, opening: opening.unwrap_or_default() }
    }
}

impl Place {
    /// The place after a turn in which the model `said` this and made these `calls`.
    pub fn after(self, said: &Said, calls: &[Called]) -> Self {
        let words = match calls {
            [] => said.words(SPOKEN).1.into(),
            _ => calls.iter().fold(1, |digest, (_, name)| json::chain(digest, name.as_bytes())),
        };
        let mut ids = calls.iter().map(|(id, _)| id).chain(said.marks.iter().rev());
        let id = ids.find(|id| is_unique(id)).map(|id| said::digest_of(id));
        Self {
            by_id: id.or(self.by_id.map(|earlier| mix(earlier, words))),
            by_words: mix(self.by_words, words),
            ..self
        }
    }

    /// Its name where it has no id. Words alone would be shared by all who say them.
    pub fn by_owners_words(self) -> u64 {
        mix(self.owner, self.by_words)
    }

    /// The same place, as a client has it that sends only references to the turn's items.
    pub fn by_reference(self, last_item: &str) -> Option<Self> {
        is_unique(last_item).then(|| Self { by_id: Some(said::digest_of(last_item)), ..self })
    }

    pub fn digests(self) -> impl Iterator<Item = u32> {
        self.by_id.into_iter().chain([self.by_words]).map(|digest| digest as u32)
    }
}

/// Whether a provider drew `id` at random. Some count their ids, and Gemini takes two fixed signatures.
pub fn is_unique(id: &str) -> bool {
    let is_mistrals = id.len() == 9 && id.bytes().all(|byte| byte.is_ascii_alphanumeric());
    let is_fixed = [
        "functions.",
        "skip_thought",
        "context_engineering",
        "c2tpcF90aG91Z2h0",
        "Y29udGV4dF9lbmdpbmVlcmluZ",
    ]
    .iter()
    .any(|start| id.starts_with(start));
    is_mistrals || (id.len() >= 16 && !is_fixed)
}

fn mix(digest: u64, more: u64) -> u64 {
    json::chain(digest, &more.to_le_bytes())
}

fn is_users_item(item: &Node) -> bool {
    item["type"].escaped() == "additional_tools"
}

/// The calls in one of the model's messages. Gemini's go by their signatures, since its clients make ids up.
fn calls_in(message: &Node) -> Vec<Called> {
    let parts = ["tool_calls", "content", "parts"].into_iter().flat_map(|key| message[key].items());
    let call = |part: &Node| {
        let (function, gemini) =
            (part.either(["function", "custom"]), part.either(["functionCall", "function_call"]));
        let (id, name) = match part["type"].escaped() {
            _ if function.is_object() => (&part["id"], function["name"].str()),
            _ if gemini.is_object() => {
                (part.either(["thoughtSignature", "thought_signature"]), gemini["name"].str())
            }
            "tool_use" => (&part["id"], part["name"].str()),
            "function_call" if part["call_id"].is_null() => (&part["id"], part["name"].str()),
            kind if part["call_id"].is_null() || kind.ends_with("_result") => return None,
            kind if part["name"].is_null() => (&part["call_id"], kind.trim_end_matches("_call").into()),
            _ => (
                &part["call_id"],
                qualified(&part["namespace"].str(), &part["name"].str()).into_owned().into(),
            ),
        };
        Some((id.str().into_owned(), name.into_owned()))
    };
    parts.chain([message]).filter_map(call).collect()
}

/// Extends `digest` with what `part` says. That is the same for a string and for a block, and leaves out
/// cache markers and passing reminders.
fn chain(digest: u64, part: &Node, depth: usize) -> u64 {
    if part.is_string() {
        let text = part.str();
        let has_reminder = message_parts::reminder_tags(&[])
            .any(|tag| memchr::memmem::find(text.as_bytes(), tag.as_bytes()).is_some());
        let text = if has_reminder { message_parts::without_reminders(&text, &[]) } else { (*text).into() };
        return if text.trim().is_empty() { digest } else { json::chain(digest, text.trim().as_bytes()) };
    }
    let parts = part
        .items()
        .iter()
        .chain(part.members().filter(|(key, _)| CONTENTS.contains(key)).map(|(_, value)| value));
    parts.filter(|_| depth < 6).fold(digest, |digest, part| chain(digest, part, depth + 1))
}
