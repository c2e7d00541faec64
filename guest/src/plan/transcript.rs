//! The conversation as the host describes it, free of any wire format.

use rustc_hash::FxHashMap;
use serde::Deserialize;

use super::{bridge, message_parts};
use crate::json;
use crate::rank::{Earlier, RECENT_TURNS};

/// How many earlier items the ranker is given.
const RECENT_ITEMS: usize = 120;

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    User,
    Assistant,
    /// A tool's result.
    Tool,
}

#[derive(Deserialize)]
pub struct Item {
    pub role: Role,
    #[serde(default)]
    pub text: String,
    /// For a result: its call's id.
    #[serde(default)]
    pub id: String,
    /// For a result: the tool that was called.
    #[serde(default)]
    pub name: String,
    /// For an assistant message: whether it holds signed thinking.
    #[serde(default)]
    pub thinking: bool,
}

pub struct Transcript {
    pub items: Vec<Item>,
    /// For each item, a name that stays the same from request to request; empty for the assistant's.
    pub anchors: Vec<String>,
    /// Where the items that no provider has answered yet begin. Only they may gain an attachment.
    pub tail: usize,
    /// The latest user message.
    pub latest: Option<usize>,
    /// What the user typed of it, if the host knows.
    typed: Option<String>,
}

impl Transcript {
    pub fn new(items: Vec<Item>, typed: Option<String>) -> Self {
        let mut seen: FxHashMap<u32, usize> = FxHashMap::default();
        let mut anchor = |item: &Item| {
            // Hosts add context to a message and later take it off, always after a blank line.
            let key = match item.role {
                Role::User => item.text.trim().split("\n\n").next().unwrap_or_default(),
                Role::Tool => &item.id,
                Role::Assistant => return String::new(),
            };
            let digest = json::chain(item.role as u64, &key.as_bytes()[..key.len().min(200)]) as u32;
            let repeats = seen.entry(digest).or_default();
            *repeats += 1;
            format!("{digest:08x}.{repeats}")
        };
        Self {
            anchors: items.iter().map(&mut anchor).collect(),
            tail: items.iter().rposition(|item| item.role == Role::Assistant).map_or(0, |at| at + 1),
            latest: items.iter().rposition(|item| item.role == Role::User),
            items,
            typed,
        }
    }

    /// Changes whenever the latest user message does.
    pub fn turn(&self) -> String {
        let key = |at: usize| {
            format!("{}.{:08x}", self.anchors[at], json::digest(self.items[at].text.as_bytes()) as u32)
        };
        self.latest.map(key).unwrap_or_default()
    }

    /// The latest user message without what the host added.
    pub fn message(&self) -> &str {
        let typed = self.typed.as_deref();
        let text = self.latest.map_or("", |at| &self.items[at].text);
        typed
            .filter(|typed| !typed.is_empty() && text.contains(typed))
            .unwrap_or_else(|| message_parts::typed(text))
    }

    /// The latest user message, unless it was answered, or a host has joined it to one that never was.
    pub fn fresh(&self) -> Option<usize> {
        self.latest
            .filter(|&at| at >= self.tail && self.items[at].text.trim().starts_with(self.message().trim()))
    }

    /// The recent items other than the latest user message, as the ranker takes them.
    pub fn history(&self) -> Vec<Earlier> {
        let earlier = |item: &Item| match item.role {
            Role::User => Earlier {
                role: "user".into(),
                content: Some(message_parts::split(&item.text).request),
                tools: None,
            },
            Role::Assistant => {
                Earlier { role: "assistant".into(), content: Some(item.text.clone()), tools: None }
            }
            Role::Tool => {
                Earlier { role: "assistant".into(), content: None, tools: Some(vec![item.name.clone()]) }
            }
        };
        let users = self.items.iter().enumerate().filter(|(_, item)| item.role == Role::User);
        let start = users.rev().nth(RECENT_TURNS).map_or(0, |(at, _)| at);
        let recent = start.max(self.items.len().saturating_sub(RECENT_ITEMS))..self.items.len();
        recent.filter(|&at| Some(at) != self.latest).map(|at| earlier(&self.items[at])).collect()
    }

    /// The results from item `from` on, with their places.
    pub fn results(&self, from: usize) -> impl Iterator<Item = (usize, &Item)> {
        self.items.iter().enumerate().skip(from).filter(|(_, item)| item.role == Role::Tool)
    }

    /// Where the turn before the latest one begins.
    pub fn previous_turn(&self) -> usize {
        self.items[..self.latest.unwrap_or_default()]
            .iter()
            .rposition(|item| item.role == Role::User)
            .unwrap_or_default()
    }

    /// Where to attach what the latest message calls for: on it, or if it was answered, on the last item.
    pub fn open_end(&self) -> Option<usize> {
        self.latest.filter(|&at| at >= self.tail).or((self.tail..self.items.len()).last())
    }

    /// The size of our own answers.
    pub fn answered_bytes(&self) -> usize {
        let answers = self.results(0).filter(|(_, result)| bridge::is_bridge_name(&result.name));
        answers.map(|(_, result)| result.text.len()).sum()
    }

    pub fn has_called(&self, name: &str) -> bool {
        self.results(0).any(|(_, result)| result.name == name)
    }

    pub fn has_thinking(&self) -> bool {
        self.items.iter().any(|item| item.thinking)
    }
}
