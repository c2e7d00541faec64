//! Reads one response of the provider, whole or streamed, and holds back the calls that must be judged.

use std::collections::VecDeque;

use super::draft::{Draft, Fate, Part};
use super::events::{Event, Reader};
use super::formats::Format;
use super::node::{Node, object};
use crate::catalog::own_tools::is_bridge_name;

/// An event that has been added to the draft.
pub struct Absorbed {
    pub event: Event,
    /// The parts that it is about, and how many there were with it.
    pub touched: Vec<usize>,
    pub known: usize,
}

pub struct Round {
    format: &'static dyn Format,
    /// The tools in the request's list.
    listed: Vec<String>,
    pub reader: Reader,
    pub draft: Draft,
    /// The events that the caller has not had. Those that end a response wait for the end of the body.
    pub waiting: VecDeque<Absorbed>,
    /// Whether the body has ended, and whether the provider reported an error in it.
    pub has_ended: bool,
    has_failed: bool,
}

impl Round {
    pub fn new(format: &'static dyn Format, listed: Vec<String>) -> Self {
        let (reader, draft, waiting) = Default::default();
        Self { format, listed, reader, draft, waiting, has_ended: false, has_failed: false }
    }

    pub fn absorb(&mut self, event: Event) {
        let is_object = !event.data.members().is_empty();
        let touched = if is_object { self.format.absorb(&event.data, &mut self.draft) } else { Vec::new() };
        self.has_failed |= !event.data["error"].is_null() || event.data["type"].str() == "error";
        self.draft.is_closing |= event.is_done;
        self.sort();
        self.waiting.push_back(Absorbed { event, touched, known: self.draft.parts.len() });
    }

    pub fn absorb_whole(&mut self, mut response: Node) {
        let path = self.format.layout().parts;
        if !response.dig(path).items().is_empty() {
            for part in std::mem::take(response.reach(path).list()) {
                self.draft.push(part, None, true);
            }
        }
        (self.draft.envelope, self.draft.is_closing) = (response, true);
        self.sort();
    }

    /// Decides which new parts pass. A call outside the list may be to a tool that is forbidden.
    fn sort(&mut self) {
        for part in self.draft.parts.iter_mut().rev().take_while(|part| part.fate == Fate::New) {
            let name = self.format.call(&part.node).map(|call| call.name);
            let is_held = name.is_some_and(|name| is_bridge_name(&name) || !self.listed.contains(&name));
            part.fate = if is_held { Fate::Held } else { Fate::Passes };
        }
        self.lend_signature();
    }

    /// Gives the caller's first call the signature of a hidden one before it, in case that one gets lost.
    fn lend_signature(&mut self) {
        let Some(key) = self.format.layout().signature else { return };
        let mut calls = self.draft.parts.iter_mut().filter(|part| self.format.awaits_caller(&part.node));
        let Some(first) = calls.next().filter(|part| !part.is_shown() && !part.node[key].is_null()) else {
            return;
        };
        if let Some(part) = calls.find(|part| part.is_shown()).filter(|part| part.latest()[key].is_null()) {
            part.judged = Some(part.latest().clone().with(key, &first.node[key]));
        }
    }

    /// Whether the model came to its own end.
    pub fn is_finished(&self) -> bool {
        self.draft.is_closing && !self.has_failed && !self.format.is_cut(&self.draft.envelope)
    }

    fn is_due(&self, part: &Part) -> bool {
        part.fate == Fate::Held && (part.is_whole || (self.has_ended && self.is_finished()))
    }

    pub fn has_due(&self) -> bool {
        self.draft.parts.iter().any(|part| self.is_due(part))
    }

    /// The response so far, and the calls in it that are due to be judged.
    pub fn question(&self) -> String {
        let parts = &self.draft.parts;
        let due =
            parts.iter().filter(|part| self.is_due(part)).filter_map(|part| self.format.call(&part.node));
        let calls: Vec<_> =
            due.map(|call| object!("name": &*call.name, "arguments": &*call.arguments)).collect();
        let given = parts.iter().map(|part| part.node.clone()).collect();
        let response = self.draft.assemble(self.format.layout().parts, given);
        let response = if response.members().is_empty() { object!() } else { response };
        object!("response": response, "calls": calls).json()
    }

    /// Takes the `response` of the question as it runs, and our answer to each of its calls.
    pub fn judge(&mut self, response: &Node, answers: &Node) {
        let due: Vec<_> =
            (0..self.draft.parts.len()).filter(|&at| self.is_due(&self.draft.parts[at])).collect();
        for (asked, at) in due.into_iter().enumerate() {
            let (part, answer) = (&mut self.draft.parts[at], &answers[asked]);
            part.judged =
                Some(response.dig(self.format.layout().parts)[at].clone()).filter(|node| !node.is_null());
            part.fate = if answer.is_null() { Fate::Released } else { Fate::Hidden(answer.str().into()) };
        }
        self.lend_signature();
    }

    /// The response with only the parts that `stays` accepts, as they run.
    pub fn response(&self, stays: impl Fn(&Part) -> bool) -> Node {
        let parts = self.draft.parts.iter().filter(|part| stays(part)).map(|part| part.latest().clone());
        self.draft.assemble(self.format.layout().parts, parts.collect())
    }
}
