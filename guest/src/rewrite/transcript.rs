//! Makes the planner's transcript of a history, and reads no more text for it than the planner does.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashSet;
use serde_json::{Value, json};

use super::history_calls::PastCall;
use super::texts::Texts;
use crate::catalog::Catalog;
use crate::formats::History;
use crate::plan::history::transcript::{Item, RECENT_ITEMS, Role, SPOKEN_ITEMS};
use crate::rank::RECENT_TURNS;
use crate::text::READ_CHARACTERS;

/// How much of both ends of the assistant's latest messages is read.
const SPOKEN_CHARACTERS: usize = 500;

/// How much of both ends of a trusted result is read.
pub const RESULT_CHARACTERS: usize = 200_000;

/// A stub still holds the beginning that a message is known by after this much white space.
const MOST_INDENT: usize = 8;

/// The items of `history`. `elsewhere` names the calls, by id, that only the provider's own history has.
/// Tells each of `calls` where its result's name is.
pub fn read<'a>(
    catalog: &Catalog,
    history: &History<'a>,
    calls: &mut [PastCall<'a>],
    elsewhere: &BTreeMap<String, String>,
    texts: &mut Texts<'a>,
) -> Vec<Item> {
    let entries = &history.entries;
    let users: Vec<usize> = (0..entries.len())
        .rev()
        .filter(|&at| entries[at].role == Role::User)
        .take(RECENT_TURNS + 1)
        .collect();
    // Earlier messages are ranked with a new one, and otherwise only need to be told apart.
    let is_new =
        users.first().is_some_and(|&at| entries[at..].iter().all(|entry| entry.role != Role::Assistant));
    let recent = entries.len().saturating_sub(RECENT_ITEMS);
    let (mut made, mut answered) = (0, 0);

    let mut items = Vec::with_capacity(entries.len());
    for (at, entry) in entries.iter().enumerate() {
        let mut item = Item {
            role: entry.role,
            text: String::new(),
            id: String::new(),
            name: String::new(),
            thinking: false,
        };
        match entry.role {
            Role::User => {
                let is_read = users.first() == Some(&at) || (is_new && at >= recent && users.contains(&at));
                item.text = texts.typed(
                    entry.content,
                    if is_read { READ_CHARACTERS } else { 0 },
                    &catalog.list.conventions.reminders,
                );
                if !is_read && item.text.len() - item.text.trim_start().len() > MOST_INDENT {
                    item.text = texts.join(entry.content, READ_CHARACTERS);
                }
            }
            Role::Assistant => {
                answered = if at > 0 && entries[at - 1].role == Role::Assistant { answered } else { made };
                made += entry.calls.len();
                item.thinking = !entry.signed.is_empty();
                let is_read = is_new && at + SPOKEN_ITEMS >= entries.len();
                if is_read || !texts.is_lacking {
                    item.text = texts.join(entry.content, if is_read { SPOKEN_CHARACTERS } else { 0 });
                }
            }
            Role::Tool => {
                // Results without ids come in the order of their calls.
                let by_id = || calls[..made].iter().rposition(|past| past.call.id.string() == entry.id);
                let found =
                    if entry.id.is_empty() { Some(answered).filter(|&at| at < made) } else { by_id() };
                answered += 1;
                item.id = entry.id.clone().into_owned();
                item.name = match found.map(|at| &mut calls[at]) {
                    Some(past) => {
                        past.label = entry.label.map(|label| label.at);
                        past.name.clone()
                    }
                    None => elsewhere.get(&item.id).cloned().unwrap_or_default(),
                };
                if catalog.trusted_results().any(|trusted| trusted == item.name) {
                    item.text = texts.join(entry.content, RESULT_CHARACTERS);
                }
            }
        }
        items.push(item);
    }
    items
}

/// The latest turn as `learn` takes it: its message, and the tools called in it and before it.
pub fn observation(items: &[Item], typed: Option<&str>, time: Option<f64>) -> Value {
    let start = items.iter().rposition(|item| item.role == Role::User).unwrap_or(0);
    let called = |items: &[Item]| -> BTreeSet<String> {
        let results = items.iter().filter(|item| item.role == Role::Tool);
        results
            .map(|item| item.name.as_str())
            .collect::<FxHashSet<_>>()
            .into_iter()
            .map(str::to_owned)
            .collect()
    };
    json!([{
        "message": typed.filter(|typed| !typed.is_empty()).or(items.get(start).map(|item| item.text.as_str())),
        "tools": called(&items[start..]),
        "earlier": (start > 0).then(|| called(&items[..start])),
        "time": time,
    }])
}
