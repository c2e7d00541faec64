//! What a conversation's history no longer shows: how the model made the calls that were renamed, and where
//! the searches of Anthropic's server stood in its responses.

use std::borrow::Cow;
use std::cell::OnceCell;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::json::{self, Node};

/// Far more entries than fit a model's context. The oldest are forgotten beyond it.
const MOST_ENTRIES: usize = 2_000;

/// The key that a host sets when it has sent a request without the component.
pub const FELL_BACK: &str = "fell back";

/// The key of the names of the last response's calls, by their ids.
pub const LAST_CALLS: &str = "last calls";

pub struct CallRecord<'a> {
    given: &'a str,
    entries: json::Object<'a>,
    /// The same, for the layouts, which are read in place.
    opened: OnceCell<Node>,
    changes: Vec<(String, Option<Box<RawValue>>)>,
}

impl<'a> CallRecord<'a> {
    /// Reads the record, and takes a damaged one for empty.
    pub fn new(given: &'a str) -> Self {
        Self {
            given,
            entries: json::object(given).unwrap_or_default(),
            opened: OnceCell::new(),
            changes: Vec::new(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub fn get<T: Deserialize<'a>>(&self, key: &str) -> Option<T> {
        serde_json::from_str(self.entries.get(key)?.get()).ok()
    }

    pub fn node(&self, key: &str) -> Option<&Node> {
        Some(&self.opened.get_or_init(|| Node::parse(self.given))[key]).filter(|node| !node.is_null())
    }

    /// Sets an entry of the next record, or takes it out.
    pub fn set<T: Serialize>(&mut self, key: &str, value: Option<T>) {
        if value.is_some() || self.entries.contains_key(key) {
            self.changes.push((key.to_owned(), value.map(|value| json::raw(&value))));
        }
    }

    pub fn write(&self) -> String {
        if self.changes.is_empty() {
            return self.given.to_owned();
        }
        let mut entries = self.entries.clone();
        for (key, value) in &self.changes {
            match value {
                Some(value) => entries.insert(Cow::Borrowed(key), value),
                None => entries.shift_remove(key.as_str()),
            };
        }
        entries.drain(..entries.len().saturating_sub(MOST_ENTRIES));
        json::write(&entries)
    }
}

/// Counts a conversation's calls by id and name, since some providers repeat ids or give none.
#[derive(Default, Deserialize, Serialize)]
pub struct CallCounts(FxHashMap<u32, usize>);

impl CallCounts {
    /// Counts the next call, and returns the key that the record has it under.
    pub fn record_key(&mut self, id: &str, name: &str) -> String {
        let key = [id, name].join(" ");
        let count = self.0.entry(json::digest(key.as_bytes()) as u32).or_default();
        *count += 1;
        if *count == 1 { key } else { format!("{key} {count}") }
    }
}
