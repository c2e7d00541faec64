//! The providers' formats, one file each. They find the parts of a request or a response and where those
//! stand. All else stays in the host, so keys that are not known here are never touched.

pub mod anthropic;
mod bedrock;
mod blocks;
mod chat;
mod gemini;
mod history;
mod patch;
mod pointer;
mod responses;
mod top_level;
mod usage;

use serde::{Deserialize, Serialize};
use serde_json::json;
use serde_json::value::RawValue;

pub use self::history::{Call, Choice, Entry, History, Placed};
pub use self::patch::{Patch, Wrapping};
pub use self::pointer::Pointer;
use self::top_level::Messages;
pub use self::usage::Usage;
use crate::error::{Error, ErrorKind};
use crate::json::{self, ordered};
use crate::plan::bridge::Definition;

/// Formats that are not supported, by a key that only their requests have.
const UNSUPPORTED: [(&str, &str); 4] = [
    ("functions", "OpenAI's legacy functions format"),
    ("chat_history", "Cohere's version 1 format"),
    ("message", "Cohere's version 1 format"),
    ("prompt", "a text completion format"),
];

const FORMATS: &str = "chat, anthropic, responses, bedrock, gemini";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Format {
    #[default]
    Chat,
    Anthropic,
    Responses,
    Bedrock,
    Gemini,
}

/// The skeleton of a request.
pub struct Request<'a> {
    pub format: Format,
    keys: json::Object<'a>,
}

impl<'a> Request<'a> {
    /// Reads `skeleton` in the format `named`, or else in the one that it and its tools are in.
    pub fn read(
        skeleton: &'a str,
        named: Option<&str>,
        has_anthropic_tools: bool,
    ) -> Result<(Self, History<'a>), Error> {
        let (mut keys, messages) =
            top_level::read(skeleton).ok_or_else(|| invalid("the request is not a JSON object".into()))?;
        keys.retain(|_, value| value.get() != "null");
        let has = |key: &str| keys.contains_key(key);
        let format = match named {
            Some(name) => serde_json::from_value(name.into())
                .map_err(|_| invalid(format!("format must be one of {FORMATS}, not {name:?}")))?,
            None if has("functions") && !has("tools") => return Err(unsupported(&keys)),
            None if has("contents") => Format::Gemini,
            None if has("toolConfig") && !has("tools") => Format::Bedrock,
            None if has("messages") && has_anthropic_tools => Format::Anthropic,
            None if has("messages") => Format::Chat,
            None if ["input", "previous_response_id", "conversation"].into_iter().any(has) => {
                Format::Responses
            }
            None => return Err(unsupported(&keys)),
        };
        let request = Self { format, keys };
        request.history(messages).map(|history| (request, history))
    }

    pub fn get(&self, key: &'a str) -> Placed<'a> {
        Placed::new(Pointer::root("request").key(key), self.keys.get(key).copied())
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
        self.get(match self.format {
            Format::Responses => "input",
            Format::Gemini => "contents",
            _ => "messages",
        })
    }

    fn history(&self, listed: Messages<'a>) -> Result<History<'a>, Error> {
        let (mut history, messages) = (History::default(), self.messages());
        let read = match self.format {
            _ if !messages.is_present() => Ok(()),
            Format::Responses => responses::read(messages, &mut history),
            Format::Gemini => gemini::read(messages, &mut history),
            _ if listed.is_none() => Err(serde::de::Error::missing_field("messages")),
            Format::Anthropic => blocks::read::<anthropic::Block>(messages.at, listed, &mut history),
            Format::Bedrock => blocks::read::<bedrock::Block>(messages.at, listed, &mut history),
            Format::Chat => {
                chat::read(messages.at, listed, &mut history);
                Ok(())
            }
        };
        // Serde's own text quotes the offending value, which may be a user's message.
        let (place, format) = (messages.at.text(), json::write(&self.format));
        read.map_err(|_| invalid(format!("{place} is not a list of messages in the format {format}")))?;
        Ok(history)
    }

    pub fn choice(&self) -> Choice<'a> {
        match self.format {
            Format::Bedrock => bedrock::choice(self.get("toolConfig").get("toolChoice")),
            Format::Gemini => gemini::choice(self),
            _ => chat::choice(self.get("tool_choice")),
        }
    }

    /// What names the history that the provider keeps, if the request continues one.
    pub fn continues(&self) -> Option<String> {
        let given = [self.get("previous_response_id").json, self.get("conversation").json].concat();
        Some(given).filter(|given| self.format == Format::Responses && !given.is_empty())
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
            _ => self.format.append(self.get("system"), text, patch),
        }
    }
}

impl Format {
    /// A tool's definition in this format.
    pub fn tool(self, name: &str, definition: &Definition) -> Box<RawValue> {
        match self {
            Self::Chat => chat::tool(name, definition),
            Self::Anthropic => anthropic::tool(name, definition),
            Self::Responses => responses::tool(name, definition),
            Self::Bedrock => bedrock::tool(name, definition),
            Self::Gemini => gemini::tool(name, definition),
        }
    }

    pub fn text_block(self, text: &str) -> Box<RawValue> {
        match self {
            Self::Chat | Self::Anthropic => ordered!("type": "text", "text": text),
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
            Some(b'{') if self == Self::Gemini => {
                patch.add(content.at.key("tool_schemas"), text.trim_start())
            }
            _ if self == Self::Bedrock => patch.add(content.at, &[self.text_block(text)]),
            _ => patch.add(content.at, text),
        }
    }
}

/// The function calls of a whole response. A framework may have converted it, so every format is tried.
pub fn calls_in(response: Placed) -> Result<Vec<Call>, Error> {
    let readers = [chat::calls, anthropic::calls, responses::calls, bedrock::calls, gemini::calls];
    let calls: serde_json::Result<Vec<_>> = readers.into_iter().map(|read| read(response)).collect();
    let calls = calls.map_err(|_| invalid(format!("the response is in none of the formats {FORMATS}")))?;
    Ok(calls.into_iter().flatten().filter(|call| !call.name.is_empty()).collect())
}

fn unsupported(keys: &json::Object) -> Error {
    let known =
        UNSUPPORTED.iter().find(|(key, _)| keys.contains_key(*key)).map(|(_, name)| (*name).to_owned());
    let listed = || keys.keys().take(12).map(AsRef::as_ref).collect::<Vec<_>>().join(", ");
    let name = known.unwrap_or_else(|| format!("an unknown format with the keys {}", listed()));
    invalid(format!("the request is in {name}, which cannot be slimmed; use one of {FORMATS}"))
}

fn invalid(message: String) -> Error {
    Error::new(ErrorKind::InvalidInput, message)
}
