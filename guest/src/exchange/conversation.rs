//! Finds the conversation that a request continues, gives the provider its own history back, and stores the end.

use super::aside::{self, Aside};
use super::documents::{Save, Stored};
use super::record::{self, Record};
use super::said::Said;
use super::turns::{Called, Turns};
use super::{kept_history, v1};
use crate::formats::Format;
use crate::json::{self, Node};

pub struct Conversation {
    format: Format,
    caller: String,
    turns: Turns,
    /// The id of the history that the provider keeps, if the request continues one.
    pub continued: Option<String>,
    sought: Sought,
    pub record: Record,
    /// Whether a record was found, and whether it is the last turn's.
    pub is_known: bool,
    is_current: bool,
    /// For a thread, its tools.
    pub tools: Option<String>,
    /// For a record of release 1.1.0, its last hidden exchange.
    pub old_exchange: Option<String>,
}

enum Sought {
    Record(Vec<Candidate>),
    Tools,
    OldExchange,
}

struct Candidate {
    key: String,
    is_current: bool,
    /// Whether another record pointed to it.
    is_target: bool,
}

impl Conversation {
    pub fn new(format: Format, request: &Node, caller: &str, name: &str) -> Self {
        let (turns, continued) =
            (Turns::read(format, request, caller), kept_history::continued(format, request));
        let mut keys = Vec::new();
        if let Some(id) = &continued {
            keys.extend(
                [record::key_of_kept(id, caller), v1::key_of_kept(id, caller)].map(|key| (key, true)),
            );
        } else {
            for (back, (at, turn)) in turns.turns.iter().enumerate().rev().enumerate() {
                let stored = record::keys_of(turn.place).filter(|_| record::may_be_stored(at + 1, back));
                keys.extend(stored.map(|key| (key, back == 0)));
            }
        }
        let mut record = Record::default();
        record.memo.conversation = name.to_owned();
        let candidates =
            keys.into_iter().map(|(key, is_current)| Candidate { key, is_current, is_target: false });
        let (sought, caller) = (Sought::Record(candidates.collect()), caller.to_owned());
        Self {
            format,
            caller,
            turns,
            continued,
            sought,
            record,
            is_known: false,
            is_current: false,
            tools: None,
            old_exchange: None,
        }
    }

    pub fn is_new(&self) -> bool {
        self.turns.turns.is_empty() && self.continued.is_none()
    }

    /// The keys to try first.
    pub fn keys(&self) -> Vec<String> {
        let Sought::Record(candidates) = &self.sought else { return Vec::new() };
        candidates.iter().map(|candidate| candidate.key.clone()).collect()
    }

    /// Takes what the store has for `request`, and returns the keys to try next, if any.
    pub fn loaded(&mut self, stored: Stored, request: &Node) -> Vec<String> {
        let (owner, is_found) = (self.owner(), !stored.key.is_empty());
        let candidates = match &mut self.sought {
            Sought::Record(candidates) => candidates,
            Sought::Tools => {
                self.tools = is_found.then_some(stored.state);
                return Vec::new();
            }
            Sought::OldExchange => {
                self.old_exchange = Some(stored.calls);
                return Vec::new();
            }
        };
        let Some(found) = candidates
            .iter()
            .position(|each| each.key == stored.key)
            .and_then(|at| candidates.drain(..=at).next_back())
        else {
            // It takes another pass over the history, so it is tried last.
            let is_tried =
                self.continued.is_some() || candidates.iter().any(|each| each.key.starts_with(&self.caller));
            let old = (!is_tried).then(|| v1::key(self.format, request, &self.caller)).flatten();
            *candidates = Vec::from_iter(old.map(|key| Candidate { key, is_current: true, is_target: true }));
            return self.keys();
        };
        let old_exchange = v1::last_exchange(&stored.plan, &self.caller);
        let record = Record::read(stored);
        let is_anothers = self.continued.is_none()
            && found.key.starts_with("id ")
            && record.memo.owner.0 != owner.0
            && record.memo.owner.1 != owner.1;
        if !record.memo.see.is_empty() || is_anothers {
            let target = Some(record.memo.see).filter(|key| !key.is_empty() && !found.is_target);
            candidates.splice(..0, target.map(|key| Candidate { key, is_target: true, ..found }));
            return self.keys();
        }
        (self.record, self.is_known, self.is_current) = (record, true, found.is_current);
        if let Some(key) = old_exchange {
            self.sought = Sought::OldExchange;
            vec![key]
        } else {
            self.sought = Sought::Tools;
            Vec::from_iter(
                Some(self.record.memo.tools.clone())
                    .filter(|key| !key.is_empty() && self.continued.is_some()),
            )
        }
    }

    fn owner(&self) -> (u32, u32) {
        let opening = if self.continued.is_some() { self.record.memo.owner.1 } else { self.turns.opening };
        (json::digest(self.caller.as_bytes()) as u32, opening)
    }

    /// Makes `request` what the provider must get, where the client has seen more or less than it said.
    pub fn restore(&mut self, request: &mut Node, may_set_aside: bool) {
        let memo = &mut self.record.memo;
        if self.continued.is_some() {
            kept_history::point_at(self.format, request, &memo.response);
            return kept_history::answer(self.format, request, &memo.unanswered);
        }
        if !self.is_current && may_set_aside && self.format == Format::Responses {
            memo.lost_turns = self.turns.turns.len();
        }
        memo.asides.retain(|aside| self.turns.turns.iter().any(|turn| aside.is_of(turn.place)));
        let key = self.format.history_key();
        for (at, turn) in self.turns.turns.iter().enumerate().rev() {
            let given = request[key].items().get(turn.span.clone()).unwrap_or_default();
            let left = match memo.asides.iter().find(|aside| aside.is_of(turn.place)) {
                Some(aside) => Some(aside.leave_out(given)),
                None => (at < memo.lost_turns)
                    .then(|| aside::without_orphans(given))
                    .filter(|left| left.len() < given.len()),
            };
            if let Some(left) = left.filter(|_| !given.is_empty()) {
                request.entry(key).list().splice(turn.span.clone(), left);
            }
        }
    }

    /// Stores a thread's `tools`, which its later requests lack.
    pub fn save_tools(&mut self, tools: &str) -> Save {
        self.record.memo.tools =
            format!("tools {:016x}", json::chain(json::digest(self.caller.as_bytes()), tools.as_bytes()));
        Save { key: self.record.memo.tools.clone(), state: tools.to_owned(), ..Save::default() }
    }

    /// What to store once the client has had what the model `said`, with these `calls`. The provider keeps
    /// the history under the first of `ids`, and the client may know it by any. Or it may send a reference
    /// to the `last_item` in place of the last call.
    pub fn save(
        &mut self,
        said: &Said,
        calls: &[Called],
        aside: Option<Aside>,
        ids: &[&str],
        last_item: &str,
    ) -> Vec<Save> {
        let place = self.turns.end.after(said, calls);
        let alias = place.by_reference(last_item);
        self.record.memo.owner = self.owner();
        self.record.memo.asides.extend(aside.map(|aside| aside.at(place, alias)));
        let kept = ids.iter().filter(|id| !id.is_empty()).map(|id| record::key_of_kept(id, &self.caller));
        let mut keys: Vec<String> = if self.continued.is_some() {
            kept.chain(record::keys_of(place).take(usize::from(place.by_id.is_some()))).collect()
        } else {
            self.record.memo.turns = self.turns.turns.len();
            // Without an id in its history, the provider's id is what sets it apart from others like it.
            let mut keys: Vec<_> = record::keys_of(place).collect();
            keys.splice(keys.len() - 1..keys.len() - 1, kept);
            keys.extend(alias.and_then(|alias| record::keys_of(alias).next()));
            keys
        };
        keys.dedup();
        let is_shared = keys.first().is_some_and(|key| key.starts_with("words "));
        if keys.is_empty() { Vec::new() } else { self.record.save(keys, is_shared) }
    }
}
