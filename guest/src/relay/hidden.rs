//! What the model said and was told that the caller never saw, and how it is put back in a history.

use std::ops::Range;

use super::formats::Format;
use super::node::{Node, object};
use super::turns;
use crate::wire::{Patch, Pointer};

/// The keys by which a part that is not text is known in the caller's copy.
const IDENTITIES: [&str; 5] = ["signature", "data", "encrypted_content", "id", "tool_use_id"];

/// The lists of a message that may hold such parts.
const LISTS: [&str; 3] = ["content", "reasoning_details", "thinking_blocks"];

/// The hidden exchange of one of the model's turns.
#[derive(Default)]
pub struct Exchange {
    /// The number of that turn.
    pub turn: usize,
    /// The rounds before the last, as messages.
    pub rounds: Vec<Node>,
    /// The calls that we answered in the last, beside the caller's.
    pub beside: Vec<Beside>,
}

pub struct Beside {
    /// Its number among that round's calls.
    pub at: usize,
    pub call: Node,
    pub result: Node,
}

impl Exchange {
    pub fn is_empty(&self) -> bool {
        self.rounds.is_empty() && self.beside.is_empty()
    }

    pub fn write(&self) -> String {
        let one = |each: &Beside| object!("at": each.at, "call": &each.call, "result": &each.result);
        let beside: Vec<_> = self.beside.iter().map(one).collect();
        object!("turn": self.turn, "rounds": self.rounds.clone(), "beside": beside).json()
    }

    pub fn parse(text: &str) -> Option<Self> {
        let stored = Node::parse(text);
        let one = |each: &Node| {
            Some(Beside {
                at: each["at"].number()?,
                call: each["call"].clone(),
                result: each["result"].clone(),
            })
        };
        Some(Self {
            turn: stored["turn"].number()?,
            rounds: stored["rounds"].items().to_vec(),
            beside: stored["beside"].items().iter().map(one).collect::<Option<_>>()?,
        })
    }

    /// The edits that put it back in `messages`, which stand at `list`, and of which `span` is its turn.
    pub fn restore(
        mut self,
        format: &dyn Format,
        (list, messages): (Pointer, &[&str]),
        span: Range<usize>,
        patch: &mut Patch,
    ) {
        let mut turn: Vec<_> = messages[span.clone()].iter().map(|message| Node::parse(message)).collect();
        self.take_back(format, &mut turn);
        if !self.beside.is_empty() && self.add_results(format, (list, messages), span.end, patch) {
            self.add_calls(format, &mut turn);
        }
        span.clone().rev().for_each(|at| patch.remove(list.index(at)));
        for (at, message) in self.rounds.iter().chain(&turn).enumerate() {
            patch.add(list.index(span.start + at), &message.raw());
        }
    }

    /// Takes out of the caller's `turn` what it was shown of the earlier rounds.
    fn take_back(&mut self, format: &dyn Format, turn: &mut Vec<Node>) {
        for said in self.rounds.iter_mut().filter(|message| !is_answer(format, message)) {
            let spoken: String = turns::texts(said).iter().map(|text| text.str()).collect();
            strip(turn.iter_mut().flat_map(turns::texts).collect(), &spoken);
            let reasoning = turn.iter_mut().filter_map(|message| message.get_mut("reasoning_content"));
            strip(reasoning.collect(), &said["reasoning_content"].str());
            if format.layout().calls.is_none() {
                take_same(turn, said);
            }
            for key in LISTS {
                let Some(Node::List(parts)) = said.get_mut(key) else { continue };
                parts.retain(|part| {
                    let mut lists = turn.iter_mut().filter_map(|message| message.get_mut(key));
                    let was_kept = lists.any(|list| !list.items().is_empty() && take_same(list.list(), part));
                    // Thinking that the caller drops must go from every round, or the rest is refused.
                    was_kept || !part["type"].str().ends_with("thinking")
                });
            }
        }
        turn.retain_mut(prune);
    }

    /// Adds the results among the caller's, which begin at message `first`. False if it sent none.
    fn add_results(
        &self,
        format: &dyn Format,
        (list, messages): (Pointer, &[&str]),
        first: usize,
        patch: &mut Patch,
    ) -> bool {
        let mut following = messages[first..].iter().map(|message| Node::parse(message));
        let (list, start, count) = match format.layout().results {
            Some(key) => {
                let message = following.next().unwrap_or_default();
                let results = message[key].items().iter().take_while(|part| format.is_result(part));
                (list.index(first).key(key), 0, results.count())
            }
            None => (list, first, following.take_while(|message| format.is_result(message)).count()),
        };
        for (added, each) in self.beside.iter().enumerate().filter(|_| count > 0) {
            patch.add(list.index(start + each.at.min(count + added)), &each.result.raw());
        }
        count > 0
    }

    fn add_calls(&self, format: &dyn Format, turn: &mut Vec<Node>) {
        let key = format.layout().calls;
        // A caller may keep each event of a stream as a message.
        while let (Some(key), [.., earlier, last]) = (format.layout().results, turn.as_mut_slice()) {
            earlier.entry(key).append(&last[key]);
            turn.pop();
        }
        let parts = match (key, turn.len().checked_sub(1)) {
            (Some(key), Some(last)) => turn[last].entry(key).list(),
            _ => turn,
        };
        let is_lent = |key: &&str| self.beside.iter().any(|each| each.at == 0 && !each.call[*key].is_null());
        if let Some(key) = format.layout().signature.filter(is_lent) {
            parts
                .iter_mut()
                .find(|part| format.awaits_caller(part))
                .into_iter()
                .for_each(|call| call.remove(key));
        }
        for each in &self.beside {
            let mut calls = (0..parts.len()).filter(|&at| format.awaits_caller(&parts[at]));
            let at = calls.nth(each.at).unwrap_or(parts.len());
            parts.insert(at, each.call.clone());
        }
    }
}

fn is_answer(format: &dyn Format, message: &Node) -> bool {
    format.is_result(format.layout().results.map_or(message, |key| &message[key][0]))
}

/// Removes the first of `parts` that is a copy of `part`, and says whether there was one.
fn take_same(parts: &mut Vec<Node>, part: &Node) -> bool {
    let is_same =
        |other: &Node| IDENTITIES.iter().any(|&key| !part[key].is_blank() && part[key] == other[key]);
    parts.iter().position(is_same).map(|at| parts.remove(at)).is_some()
}

/// Takes `opening` off the front of `texts`, if they begin with it but for white space.
fn strip(texts: Vec<&mut Node>, opening: &str) {
    let mut wanted = opening.chars().filter(|c| !c.is_whitespace()).peekable();
    let (mut changes, mut is_done) = (Vec::new(), wanted.peek().is_none());
    for node in texts {
        if is_done {
            break;
        }
        let text = node.str();
        let rest = text.trim_start_matches(|c: char| c.is_whitespace() || wanted.next_if_eq(&c).is_some());
        if !rest.is_empty() && wanted.peek().is_some() {
            return;
        }
        is_done = !rest.is_empty();
        let rest = Node::from(rest);
        changes.push((node, rest));
    }
    changes.into_iter().for_each(|(node, rest)| *node = rest);
}

/// Removes the texts that were emptied, and says whether anything is left of `message`.
fn prune(message: &mut Node) -> bool {
    for key in ["content", "parts"] {
        if let Some(Node::List(parts)) = message.get_mut(key) {
            parts.retain(|part| part["text"] != "".into() || !part["thoughtSignature"].is_null());
        }
    }
    message["role"].is_null()
        || ["content", "parts", "tool_calls"].iter().any(|&key| !message[key].is_blank())
}
