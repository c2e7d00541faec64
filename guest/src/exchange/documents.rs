//! What an exchange and its host say to each other.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::json;
use crate::plan::Wants;

/// What the host must do once it has carried out a step's actions. `wit/exchange.wit` describes each case.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Next {
    Load,
    Fetch,
    Send,
    Read,
    Done,
    Pass,
    Fail,
}

/// One step of an exchange. `wit/exchange.wit` describes each field.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct ExchangeStep {
    pub next: Next,
    pub actions: String,
    pub body: String,
    pub output: String,
}

impl ExchangeStep {
    pub(super) fn new(next: Next) -> Self {
        Self { next, actions: String::new(), body: String::new(), output: String::new() }
    }

    pub(super) fn with(next: Next, actions: &Actions, output: String) -> Self {
        let actions = Some(json::write(actions)).filter(|text| text != "{}").unwrap_or_default();
        Self { next, actions, body: String::new(), output }
    }

    /// Without a `body`, the client's own is sent.
    pub(super) fn send(body: Option<String>, actions: Actions) -> Self {
        Self { body: body.unwrap_or_default(), ..Self::with(Next::Send, &actions, String::new()) }
    }
}

/// Headers, by their names in lower case.
pub type Headers = BTreeMap<String, String>;

/// What the host knows of a request besides its body.
#[derive(Default, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Opening {
    pub method: String,
    pub url: String,
    /// Of `authorization` only the scheme is needed, and no other credential is.
    pub headers: Headers,
    /// A digest of the caller's credentials.
    pub caller: String,
    /// A new random name, which the conversation takes if it is new.
    pub name: String,
    /// Seconds since 1970.
    pub time: Option<f64>,
}

impl Opening {
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.trim())
    }
}

/// The start of a response.
#[derive(Default, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct Head {
    pub status: u16,
    #[serde(default)]
    pub headers: Headers,
}

impl Head {
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.trim())
    }

    pub fn is_success(&self) -> bool {
        (200..300).contains(&self.status)
    }
}

/// The first record that the store has under the keys that were asked for. Without one, `key` is empty.
#[derive(Default, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Stored {
    pub key: String,
    pub state: String,
    pub plan: String,
    pub calls: String,
    /// The caller's learned record.
    pub learned: String,
}

/// A record to store. An empty one deletes what the key has.
#[derive(Default, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct Save {
    pub key: String,
    pub state: String,
    pub plan: String,
    pub calls: String,
    /// Whether a record that is there already must stay.
    pub if_absent: bool,
}

/// The tools of a catalog that has no vectors yet.
#[derive(Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct Embed {
    pub catalog: String,
    pub passages: Vec<String>,
}

/// What a round is logged with.
#[derive(Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct Log {
    pub session_id: String,
    pub model: String,
    pub api_mode: String,
    pub report: Box<RawValue>,
}

/// What the host must do at a step, in this order. Each key is left out when there is nothing to do.
#[derive(Default, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct Actions {
    /// What the user should be told, one sentence each.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
    /// What is done for a new conversation and why, to say once.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notices: Vec<String>,
    /// Keys to add to the report of the round that has ended.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outcome: Option<Box<RawValue>>,
    /// The round that begins.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub log: Option<Log>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub save: Vec<Save>,
    /// Whether to pass the caller's learned record through `learn`.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub learn: bool,
    /// Passages to embed in the background, for `set-vectors`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub embed: Option<Embed>,
    /// Whether to give the client the status and headers of the latest response.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub respond: bool,
    /// The status of a JSON response of our own, to give the client in their place.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<u16>,
    /// For `load`: the keys to try, in order.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub keys: Vec<String>,
    /// For `fetch`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub wants: Option<Wants>,
    /// For `send`: the seconds to wait first, and the headers to set.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub delay: Option<f64>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub headers: Headers,
}
