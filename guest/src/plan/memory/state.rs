//! What is remembered about a conversation: tool names and digests, never a message's text.

use std::cell::Cell;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::branches::Branch;
use super::costs::RevealCosts;
use super::server_history::ServerHistory;
use crate::error::{Error, ErrorKind};
use crate::json;
use crate::plan::history::anchors::Openings;
use crate::plan::texts::directory::Listing;
use crate::settings::Variant;

/// Raised only when an older release could misread the state. New keys need no new version.
const VERSION: u32 = 1;

#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
pub struct State {
    version: u32,
    /// The mode and delivery that the head was made for.
    pub shape: String,
    /// The checksum of the catalog at the last request.
    pub checksum: u64,
    /// The `census` of the toolsets then. It stays text, since it is read only when the catalog has changed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub toolsets: Option<Box<RawValue>>,
    /// The user message that tools were last picked for.
    pub turn: String,
    /// Why the head holds what it does, or why nothing is hidden.
    pub reason: String,
    /// `None` while nothing is hidden.
    pub head: Option<Head>,
    pub reveals: Vec<Reveal>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub answers: Vec<Answer>,
    /// The hidden tools whose schemas the last request held.
    pub shown: Vec<String>,
    /// The tools that the latest message points to, by their places in the catalog, with log-odds in tenths.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub leads: Vec<(usize, i8)>,
    /// Digests of the skills that keep their descriptions, sorted. `None` while the index is as the agent wrote it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub described_skills: Option<Vec<u32>>,
    /// The only tools that the last request let the model call, if it named any.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub allowed: Vec<String>,
    /// What a look-up and a token cost at the last request.
    pub stakes: RevealCosts,
    /// The servers that were off when the map of servers was written, and that map.
    pub servers: Option<(Vec<String>, Listing)>,
    /// The servers that had no tools to offer at the last request, each with its state.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub unavailable: BTreeMap<String, String>,
    /// Digests of the requests sent so far, which signed thinking is bound to.
    pub sent: Vec<u32>,
    /// Whether any request has differed from the host's own.
    pub altered: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub route: Option<Route>,
    /// Digests of the endpoints that refused Anthropic's tool search or native additions.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub refusals: Vec<u32>,
    /// False for a conversation begun under release 1.0.0, whose bridge has no empty `required` lists.
    pub lists_required: bool,
    /// The length of the last transcript.
    pub items: usize,
    pub openings: Openings,
    /// Digests of the first anchor of the last request, and of all of them.
    pub path: (u32, u32),
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub branches: Vec<Branch>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub server_history: Option<ServerHistory>,
}

/// The tool list of a conversation.
#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Head {
    /// In the order that they are sent, bridge tools included.
    pub tools: Vec<String>,
    pub directory: Listing,
    /// Whether it was widened to as many tools as fit.
    pub wide: bool,
    /// Whether it is the framework's own list, with our bridge in the place of its search.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub mirrors: bool,
    /// Whether its directory is in the system prompt, since the provider takes only short descriptions.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_directory_apart: bool,
    /// The kind of Anthropic's tool search that it was made for, if any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub variant: Option<Variant>,
    /// The tools that follow `tools` with `defer_loading`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub deferred: Vec<String>,
}

/// What is appended to one message on every request.
#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Reveal {
    /// The message's anchor.
    pub at: String,
    pub tools: Vec<String>,
    /// False for what release 1.0.0 revealed, which stays in JSON.
    pub cards: bool,
    /// Whether its tools were guessed from a call, and so say nothing of how well messages are read.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub follows_call: bool,
    /// Tools that appeared after the directory was written, or that did not fit.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub listings: Vec<Listing>,
    /// The toolsets that were announced here. The directory lacks them, so they must outlive the message.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub joined: Vec<String>,
}

/// Our answer to a call that an exchange set aside, or a hint of skills, as it is appended to one message on every request.
#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Answer {
    /// The message's anchor.
    pub at: String,
    pub text: String,
    /// Whether it is a block of its own, because the message had a cache marker.
    pub is_block: bool,
}

/// The routing of a conversation. It holds only names from the catalog, never the classifier's words.
#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Route {
    pub toolsets: Vec<String>,
    pub confidence: Option<f64>,
    /// Why the framework's own list is sent instead.
    pub declined: Option<String>,
    /// The toolsets that were delivered after a call showed the prediction to be wrong.
    pub revealed: Vec<String>,
}

thread_local!(static KEPT: Cell<Option<(String, State)>> = const { Cell::new(None) });

impl State {
    /// Spares the next `parse` its work, if that is of this state's `document`. It usually is.
    pub fn keep(self, document: &str) {
        KEPT.set(Some((document.to_owned(), self)));
    }

    pub fn parse(document: &str) -> Result<Self, Error> {
        if let Some((_, state)) = KEPT.take().filter(|(kept, _)| json::is_same(kept, document)) {
            debug_assert_eq!(json::write(&state), json::write(&Self::parse(document)?));
            return Ok(state);
        }
        let state: Self = json::parse(document, "state", "what plan last returned, or an empty string")?;
        if state.version > VERSION {
            let message = "the conversation's state is from a newer release; upgrade Tool Slimmer";
            return Err(Error::new(ErrorKind::InvalidInput, message));
        }
        Ok(Self { version: VERSION, ..state })
    }

    /// The reveal at `anchor`, made if there is none.
    pub fn reveal_at(&mut self, anchor: &str) -> &mut Reveal {
        let found = self.reveals.iter().position(|reveal| reveal.at == anchor);
        let at = found.unwrap_or_else(|| {
            self.reveals.push(Reveal { at: anchor.to_owned(), cards: true, ..Reveal::default() });
            self.reveals.len() - 1
        });
        &mut self.reveals[at]
    }

    /// Drops the reveals whose anchors are `gone`, and returns the toolsets that they announced.
    pub fn forget(&mut self, gone: impl Fn(&String) -> bool) -> Vec<String> {
        let (lost, kept): (Vec<_>, _) = self.reveals.drain(..).partition(|reveal| gone(&reveal.at));
        self.reveals = kept;
        lost.into_iter().flat_map(|reveal| reveal.joined).collect()
    }

    /// Whether Anthropic's tool search is engaged.
    pub fn defers(&self) -> bool {
        self.head.as_ref().is_some_and(|head| head.variant.is_some())
    }

    pub fn is_in_head(&self, name: &str) -> bool {
        self.head.as_ref().is_none_or(|head| head.has(name))
    }
}
