//! The conversation as the host describes it, free of any wire format.

use std::collections::BTreeSet;

use serde::Deserialize;

use super::message_parts;
use crate::catalog::own_tools::is_bridge_name;
use crate::json;
use crate::rank::{Earlier, RECENT_TURNS};

/// The anchor of every reveal that the provider holds.
pub const HELD: &str = "held";

/// How many earlier items the ranker is given.
pub const RECENT_ITEMS: usize = 120;

/// The assistant's words are context for the next message only among this many of the last items.
pub const SPOKEN_ITEMS: usize = 12;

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
    /// The tools called in the part of the history that the provider keeps, if it keeps one.
    pub called_earlier: Option<BTreeSet<String>>,
    /// What the user typed of it, if the host knows.
    typed: Option<String>,
}

impl Transcript {
    pub fn new(items: Vec<Item>, anchors: Vec<String>, typed: Option<String>) -> Self {
        Self {
            anchors,
            called_earlier: None,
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
        let earlier = |at: usize, item: &Item| match item.role {
            Role::User => Earlier {
                role: "user".into(),
                content: Some(message_parts::split(&item.text).request),
                tools: None,
            },
            Role::Assistant => {
                let text = if at + SPOKEN_ITEMS >= self.items.len() { item.text.as_str() } else { "" };
                Earlier { role: "assistant".into(), content: Some(text.to_owned()), tools: None }
            }
            Role::Tool => {
                Earlier { role: "assistant".into(), content: None, tools: Some(vec![item.name.clone()]) }
            }
        };
        let users = self.items.iter().enumerate().filter(|(_, item)| item.role == Role::User);
        let start = users.rev().nth(RECENT_TURNS).map_or(0, |(at, _)| at);
        let recent = start.max(self.items.len().saturating_sub(RECENT_ITEMS))..self.items.len();
        recent.filter(|&at| Some(at) != self.latest).map(|at| earlier(at, &self.items[at])).collect()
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
        let answers = self.results(0).filter(|(_, result)| is_bridge_name(&result.name));
        answers.map(|(_, result)| result.text.len()).sum()
    }

    /// Whether the model can still read the item at `anchor`.
    pub fn holds(&self, anchor: &String) -> bool {
        self.anchors.contains(anchor) || (anchor == HELD && self.called_earlier.is_some())
    }

    pub fn has_called(&self, name: &str) -> bool {
        self.results(0).any(|(_, result)| result.name == name)
            || self.called_earlier.as_ref().is_some_and(|called| called.contains(name))
    }

    pub fn has_thinking(&self) -> bool {
        self.items.iter().any(|item| item.thinking)
    }
}
