//! The providers' formats, one folder each. They find the parts of a request, a response or a stream, and
//! where those stand. Keys that are not known here are never touched.

pub mod anthropic;
mod bedrock;
mod blocks;
mod chat;
pub mod events;
mod gemini;
mod history;
pub mod interactions;
mod patch;
mod placed;
mod pointer;
mod responses;
pub mod routes;
pub mod stream;
mod usage;

use serde::{Deserialize, Serialize};
use serde_json::json;
use serde_json::value::RawValue;

pub use self::history::{Call, Choice, Entry, History};
pub use self::patch::{Patch, Wrapping};
pub use self::placed::Placed;
pub use self::pointer::Pointer;
use self::stream::Stream;
pub use self::usage::Usage;
use crate::error::{Error, ErrorKind};
use crate::json::{self, Node, ordered};
use crate::plan::history::message_parts;
use crate::plan::history::transcript::Role;
use crate::plan::texts::bridge::Definition;

/// Formats that are not supported, by a key that only their requests have.
const UNSUPPORTED: [(&str, &str); 4] = [
    ("functions", "OpenAI's legacy functions format"),
    ("chat_history", "Cohere's version 1 format"),
    ("message", "Cohere's version 1 format"),
    ("prompt", "a text completion format"),
];

const FORMATS: &str = "chat, anthropic, responses, bedrock, gemini, interactions";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Format {
    #[default]
    Chat,
    Anthropic,
    Responses,
    Bedrock,
    Gemini,
    Interactions,
}

/// A request, or its skeleton.
pub struct Request<'a> {
    pub format: Format,
    pub body: &'a Node,
}

impl<'a> Request<'a> {
    /// Reads `body` in the format `named`, or else in the one that it and its tools are in.
    pub fn read(
        body: &'a Node,
        named: Option<&str>,
        has_anthropic_tools: bool,
    ) -> Result<(Self, History<'a>), Error> {
        if !body.is_object() {
            return Err(invalid("the request is not a JSON object".into()));
        }
        let has = |key: &str| !body[key].is_null();
        let format = match named {
            Some(name) => serde_json::from_value(name.into())
                .map_err(|_| invalid(format!("format must be one of {FORMATS}, not {name:?}")))?,
            None if has("functions") && !has("tools") => return Err(unsupported(body)),
            None if has("contents") => Format::Gemini,
            None if has("toolConfig") && !has("tools") => Format::Bedrock,
            None if has("messages") && has_anthropic_tools => Format::Anthropic,
            None if has("messages") => Format::Chat,
            None if interactions::is_request(body) => Format::Interactions,
            None if ["input", "previous_response_id", "conversation"].into_iter().any(has) => {
                Format::Responses
            }
            None => return Err(unsupported(body)),
        };
        let request = Self { format, body };
        request.history().map(|history| (request, history))
    }

    pub fn get(&self, key: &'a str) -> Placed<'a> {
        Placed::new(Pointer::root("request").key(key), &self.body[key])
    }

    pub fn model(&self) -> String {
        [self.get("model").string(), self.get("modelId").string()].concat()
    }

    /// The list of tools, which is empty in a skeleton.
    pub fn tools(&self) -> Pointer<'a> {
        match self.format {
            Format::Bedrock => self.get("toolConfig").at.key("tools"),
            Format::Gemini => gemini::option(self, ["tools"; 2]).at,
            _ => self.get("tools").at,
        }
    }

    pub fn messages(&self) -> Placed<'a> {
        self.get(self.format.history_key())
    }

    fn history(&self) -> Result<History<'a>, Error> {
        let (mut history, messages) = (History::default(), self.messages());
        let is_listed = messages.node.is_list()
            && messages.node.items().iter().all(|each| each.is_object() || each.is_null());
        match self.format {
            _ if !messages.is_present() => {}
            Format::Gemini => gemini::read(messages, &mut history),
            Format::Interactions => interactions::read(messages, &mut history),
            Format::Responses if is_listed || messages.node.is_string() => {
                responses::read(messages, &mut history)
            }
            Format::Anthropic if is_listed => blocks::read(messages, anthropic::classify, &mut history),
            Format::Bedrock if is_listed => blocks::read(messages, bedrock::classify, &mut history),
            Format::Chat if is_listed => chat::read(messages, &mut history),
            _ => {
                let (place, format) = (messages.at.text(), json::write(&self.format));
                return Err(invalid(format!("{place} is not a list of messages in the format {format}")));
            }
        }
        // A client may drop a reminder from its next request, so nothing must rest on one.
        history.entries.retain(|entry| !is_reminder(entry));
        Ok(history)
    }

    pub fn choice(&self) -> Choice<'a> {
        match self.format {
            Format::Bedrock => bedrock::choice(self.get("toolConfig").get("toolChoice")),
            Format::Gemini => gemini::choice(self),
            Format::Interactions => interactions::choice(self.get("generation_config")),
            _ => chat::choice(self.get("tool_choice")),
        }
    }

    /// What names the history that the provider keeps, if the request continues one.
    pub fn continues(&self) -> Option<String> {
        let given = match self.format {
            Format::Responses => {
                [self.get("previous_response_id").json, self.get("conversation").json].concat()
            }
            Format::Anthropic => self.get("thread").get("previous_message_id").json.to_owned(),
            Format::Interactions => self.get(interactions::PREVIOUS).json.to_owned(),
            _ => String::new(),
        };
        Some(given).filter(|given| !given.is_empty())
    }

    /// Whether it continues one of Anthropic's threads, whose tools and system prompt cannot change.
    pub fn is_in_thread(&self) -> bool {
        self.format == Format::Anthropic && self.continues().is_some()
    }

    /// Whether a cache marker stands at the end of `entry`.
    pub fn is_marked(&self, entry: &Entry) -> bool {
        let message = self.messages().node[entry.message].raw();
        let has = |key: &str| memchr::memmem::find(message.as_bytes(), key.as_bytes()).is_some();
        let is_automatic = entry.role == Role::User && self.get("cache_control").is_present();
        // The `cache_control` of an interaction marks no place.
        self.format != Format::Interactions
            && (is_automatic || has("\"cache_control\"") || has("\"prompt_cache_breakpoint\""))
    }

    /// Adds `texts` after `entry` as blocks of their own, so that all before them stays as it was cached.
    pub fn append_blocks(&self, entry: &Entry, texts: &[&str], patch: &mut Patch) {
        let in_message = entry.block.map(|_| self.messages().at.index(entry.message).key("content"));
        let list = in_message.unwrap_or(entry.content.at);
        if in_message.is_none() && !entry.content.is_list() {
            let held = patch.hold(list);
            patch.add(list, &[self.format.text_block("")]);
            patch.copy(held, list.index(0).key("text"));
        }
        texts.iter().for_each(|text| patch.add(list.end(), &self.format.text_block(text)));
    }

    /// The strings of the system prompt.
    pub fn system(&self, history: &History<'a>) -> Vec<Placed<'a>> {
        let instruction = gemini::option(self, ["systemInstruction", "system_instruction"]);
        let is_system = |item: &Placed| matches!(item.node["role"].escaped(), "system" | "developer");
        let opening = self.messages().items().take_while(is_system).map(|item| item.get("content"));
        let places = [self.get("system"), self.get("instructions"), instruction, instruction.get("parts")];
        let holders = places
            .into_iter()
            .chain(opening.filter(|_| self.format == Format::Responses || history.system.is_some()));
        holders.flat_map(Placed::texts).collect()
    }

    /// Adds `text` to the end of the system prompt. In the chat format that may move every message.
    pub fn extend_system(&self, history: &History, text: &str, patch: &mut Patch) {
        match (self.format, history.system) {
            (_, Some(system)) => self.format.append(system, text, patch),
            (Format::Chat, _) => {
                patch.add(self.messages().at.index(0), &json!({"role": "system", "content": text}))
            }
            (Format::Gemini, _) => gemini::extend_system(self, text, patch),
            (Format::Responses, _) => self.format.append(self.get("instructions"), text, patch),
            (Format::Interactions, _) => self.format.append(self.get("system_instruction"), text, patch),
            _ => self.format.append(self.get("system"), text, patch),
        }
    }
}

impl Format {
    /// As the facts and the log name it.
    pub fn name(self) -> String {
        json::write(&self).replace('"', "")
    }

    /// Whether it is one of the two that Gemini has.
    pub fn is_geminis(self) -> bool {
        matches!(self, Self::Gemini | Self::Interactions)
    }

    pub fn history_key(self) -> &'static str {
        match self {
            Self::Responses | Self::Interactions => "input",
            Self::Gemini => "contents",
            _ => "messages",
        }
    }

    /// Whether `message` of a history is the model's.
    pub fn is_models(self, message: &Node) -> bool {
        let kind = message["type"].escaped();
        match (self, message["role"].escaped()) {
            (Self::Interactions, _) => interactions::is_models(message),
            (Self::Responses, "") => {
                !(kind.ends_with("_output") || kind.ends_with("_response") || kind.starts_with("compaction"))
            }
            (_, role) => role == if self == Self::Gemini { "model" } else { "assistant" },
        }
    }

    /// How its responses are followed. Bedrock's streams are binary, so no route leads to that format.
    pub fn stream(self) -> &'static dyn Stream {
        match self {
            Self::Chat | Self::Bedrock => &chat::stream::Chat,
            Self::Anthropic => &anthropic::stream::Anthropic,
            Self::Responses => &responses::stream::Responses,
            Self::Gemini => &gemini::stream::Gemini,
            Self::Interactions => &interactions::stream::Interactions,
        }
    }

    /// A tool's definition in this format.
    pub fn tool(self, name: &str, definition: &Definition) -> Box<RawValue> {
        match self {
            Self::Chat => chat::tool(name, definition),
            Self::Anthropic => anthropic::tool(name, definition),
            Self::Responses => responses::tool(name, definition),
            Self::Bedrock => bedrock::tool(name, definition),
            Self::Gemini => gemini::tool(name, definition),
            Self::Interactions => interactions::tool(name, definition),
        }
    }

    pub fn text_block(self, text: &str) -> Box<RawValue> {
        match self {
            Self::Chat | Self::Anthropic | Self::Interactions => ordered!("type": "text", "text": text),
            Self::Responses => ordered!("type": "input_text", "text": text),
            Self::Bedrock | Self::Gemini => ordered!("text": text),
        }
    }

    /// Adds `text` to the end of `content`. Extending its last block, rather than adding one, keeps a cache
    /// marker last, and gives the same text whether a message is spelt as a string or as one block.
    pub fn append(self, content: Placed, text: &str, patch: &mut Patch) {
        let wrapping = Wrapping { after: text.to_owned(), ..Wrapping::default() };
        match content.json.as_bytes().first() {
            Some(b'"') => patch.wrap(content.at, wrapping),
            Some(b'[') if content.items().any(|block| block.get("text").is_present()) => {
                patch.wrap(content.at, wrapping)
            }
            Some(b'[') => patch.add(content.at.end(), &self.text_block(text)),
            Some(b'{') if self.is_geminis() => patch.add(content.at.key("tool_schemas"), text.trim_start()),
            _ if self == Self::Bedrock => patch.add(content.at, &[self.text_block(text)]),
            _ => patch.add(content.at, text),
        }
    }
}

/// The function calls of a whole response. A framework may have converted it, so every format is tried.
pub fn calls_in(response: Placed) -> Result<Vec<Call>, Error> {
    if response.json.starts_with('{') && !response.node.is_object() {
        return Err(invalid(format!("the response is in none of the formats {FORMATS}")));
    }
    let readers =
        [chat::calls, anthropic::calls, responses::calls, bedrock::calls, gemini::calls, interactions::calls];
    Ok(readers.into_iter().flat_map(|read| read(response)).filter(|call| !call.name.is_empty()).collect())
}

/// Whether `entry` stands as a user's message, and holds nothing but an agent's reminders.
fn is_reminder(entry: &Entry) -> bool {
    let is_one = |text: &Placed| {
        text.node.escaped().trim_start_matches("\\n").starts_with(['<', '\\'])
            && message_parts::without_reminders(&text.string(), &[]).trim().is_empty()
    };
    let texts = if entry.role == Role::User { entry.content.texts() } else { Vec::new() };
    !texts.is_empty() && texts.iter().all(is_one)
}

fn unsupported(body: &Node) -> Error {
    let known = UNSUPPORTED.iter().find(|(key, _)| !body[*key].is_null()).map(|(_, name)| (*name).to_owned());
    let listed = || body.members().take(12).map(|(key, _)| key).collect::<Vec<_>>().join(", ");
    let name = known.unwrap_or_else(|| format!("an unknown format with the keys {}", listed()));
    invalid(format!("the request is in {name}, which cannot be slimmed; use one of {FORMATS}"))
}

fn invalid(message: String) -> Error {
    Error::new(ErrorKind::InvalidInput, message)
}
