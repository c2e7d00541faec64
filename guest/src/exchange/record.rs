//! A conversation as it is stored: the planner's state, the record of calls and a memo.
//!
//! A request works on its own copy, and only its end is stored, under the name of the turn that it ends in. So
//! requests that continue the same history cannot disturb each other.

use serde::{Deserialize, Serialize};

use super::aside::Aside;
use super::documents::{Save, Stored};
use super::turns::{self, Place};
use crate::json;
use crate::plan::lookup::answers::Answered;

/// How many of the latest turns keep their records. So does each whose number is a power of two.
const KEPT_TURNS: usize = 4;

/// Up to this turn, a record that is known by words alone stays, since other conversations may share it.
const SHARED_TURNS: usize = 16;

/// What is stored beside a conversation's state. It holds no word of any message.
#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Memo {
    /// In a record that only points to another: that one's key.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub see: String,
    /// The conversation's name in the log.
    pub conversation: String,
    /// Digests of its caller and of its first message. An id finds it only together with one of them.
    pub owner: (u32, u32),
    /// The number of its turns so far, and the keys of the latest.
    pub turns: usize,
    recent: Vec<Vec<String>>,
    /// Why no tool is hidden from it, if that was decided at its first request.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stands_aside: Option<String>,
    /// Whether its model has been given the bridge.
    pub is_bridged: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub asides: Vec<Aside>,
    /// How many of its first turns may hold asides that a lost record knew of.
    pub lost_turns: usize,
    /// Our answers to the calls that were dropped beside real ones.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub pending: Vec<Answered>,
    /// For a history that the provider keeps: its last response, the calls in that which the client never
    /// got, and the key of a thread's tools.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub response: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unanswered: Vec<String>,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub tools: String,
}

#[derive(Default)]
pub struct Record {
    pub state: String,
    pub calls: String,
    pub memo: Memo,
}

impl Record {
    pub fn read(stored: Stored) -> Self {
        Self {
            memo: serde_json::from_str(&stored.plan).unwrap_or_default(),
            state: stored.state,
            calls: stored.calls,
        }
    }

    /// Stores it under the first of `keys`, points the others at that, and deletes what has grown old. A key
    /// that `is_shared` may be another conversation's too.
    pub fn save(&mut self, keys: Vec<String>, is_shared: bool) -> Vec<Save> {
        let memo = &mut self.memo;
        memo.turns += 1;
        let is_lasting = memo.turns.is_power_of_two() || (is_shared && memo.turns <= SHARED_TURNS);
        memo.recent.push(if is_lasting { Vec::new() } else { keys.clone() });
        let old: Vec<_> =
            memo.recent.drain(..memo.recent.len().saturating_sub(KEPT_TURNS)).flatten().collect();
        let deleted =
            old.into_iter().filter(|key| !keys.contains(key)).map(|key| Save { key, ..Save::default() });
        let pointer = |key: &String| Save {
            key: key.clone(),
            plan: json::write(&serde_json::json!({"see": keys[0]})),
            ..Save::default()
        };
        let (state, calls) = (self.state.clone(), self.calls.clone());
        let whole =
            Save { key: keys[0].clone(), state, plan: json::write(memo), calls, if_absent: is_shared };
        [whole].into_iter().chain(keys[1..].iter().map(pointer)).chain(deleted).collect()
    }
}

/// The keys of the turn that ends at `place`, the better first.
pub fn keys_of(place: Place) -> impl Iterator<Item = String> {
    place
        .by_id
        .map(|id| format!("id {id:016x}"))
        .into_iter()
        .chain([format!("words {:016x}", place.by_owners_words())])
}

/// The key of a history that the provider keeps under `id`.
pub fn key_of_kept(id: &str, caller: &str) -> String {
    let seed = if turns::is_unique(id) { 0 } else { json::digest(caller.as_bytes()) };
    format!("kept {:016x}", json::chain(seed, id.as_bytes()))
}

/// Whether the turn that stands `back` turns before the end, and is number `number`, may still have a record.
pub fn may_be_stored(number: usize, back: usize) -> bool {
    back < KEPT_TURNS || number.is_power_of_two()
}
