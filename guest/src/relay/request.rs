//! The caller's request: which conversation it continues, and the edits that give the model its own history.

use serde::{Deserialize, Serialize};

use super::formats::{Format, option};
use super::hidden::Exchange;
use super::node::{Node, object};
use super::turns::{self, Turn};
use crate::json;
use crate::wire::{Patch, Pointer};

/// How many of the latest turns a conversation is looked for under.
const SOUGHT_TURNS: usize = 8;

const LOST: &str = "This result was lost. Make the call again if you still need it.";

/// What is stored beside a conversation's state. It holds no word of any message.
#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Memo {
    /// The host's name for the conversation.
    pub conversation: String,
    /// The names of its hidden exchanges, the oldest first.
    pub hidden: Vec<String>,
    /// For a history that the provider keeps: its last response, and the calls in that which are ours.
    pub response: String,
    pub unanswered: Vec<String>,
}

/// What names a history that the provider keeps.
pub enum Kept {
    Response(String),
    Conversation(String),
}

pub struct Request {
    pub format: &'static dyn Format,
    /// The messages as JSON, until the exchanges have been restored.
    messages: Vec<String>,
    /// Whether the history is one message or text, in place of a list.
    is_bare: bool,
    pub turns: Vec<Turn>,
    pub digest: u64,
    pub kept: Option<Kept>,
    /// Whether the provider keeps responses.
    pub is_stored: bool,
}

impl Request {
    pub fn read(format: &'static dyn Format, keys: &json::Object) -> Self {
        let given = keys.get(format.layout().history).map_or("[]", |raw| raw.get());
        let listed = json::array(given);
        let (is_bare, messages) = (listed.is_none(), listed.unwrap_or(vec![given]));
        let (turns, digest) = turns::read(format, &messages);
        let (previous, conversation) = (option(keys, "previous_response_id"), option(keys, "conversation"));
        let kept = match format.layout().name {
            "responses" if !previous.is_blank() => Some(Kept::Response(previous.str().into())),
            "responses" if !conversation.is_blank() => {
                Some(Kept::Conversation([conversation.str(), conversation["id"].str()].concat()))
            }
            _ => None,
        };
        let (messages, is_stored) =
            (messages.into_iter().map(Into::into).collect(), option(keys, "store").json() != "false");
        Self { format, messages, is_bare, turns, digest, kept, is_stored }
    }

    /// The keys under which its conversation may be stored, the best first.
    pub fn keys(&self) -> Vec<String> {
        match &self.kept {
            Some(Kept::Response(id) | Kept::Conversation(id)) => vec![key_of_id(id)],
            None => self.turns.iter().rev().take(SOUGHT_TURNS).map(|turn| key(turn.digest)).collect(),
        }
    }

    fn list(&self) -> Pointer<'static> {
        Pointer::root("request").key(self.format.layout().history)
    }

    /// The edits that restore the `exchanges` that `memo` names; `None` if it cannot be done without one.
    pub fn restore(&mut self, memo: &Memo, exchanges: Vec<Option<Exchange>>) -> Option<Patch> {
        let mut patch = Patch::default();
        if self.kept.is_some() {
            self.answer_kept(memo, exchanges.into_iter().last().flatten(), &mut patch);
        } else {
            let messages: Vec<_> = self.messages.iter().map(String::as_str).collect();
            let mut later = usize::MAX;
            for exchange in exchanges.into_iter().rev() {
                let exchange = exchange.filter(|exchange| exchange.turn < later)?;
                later = exchange.turn;
                let span = self.turns.get(exchange.turn)?.span.clone();
                messages.get(span.clone())?;
                exchange.restore(self.format, (self.list(), &messages), span, &mut patch);
            }
        }
        self.messages = Vec::new();
        Some(patch)
    }

    /// The provider has the earlier rounds, and lacks only our answers in the last.
    fn answer_kept(&mut self, memo: &Memo, last: Option<Exchange>, patch: &mut Patch) {
        if matches!(&self.kept, Some(Kept::Response(id)) if *id != memo.response && !memo.response.is_empty())
        {
            // The caller may have the id that a stream began with.
            patch.add(Pointer::root("request").key("previous_response_id"), &memo.response);
        }
        let results = last.iter().flat_map(|exchange| &exchange.beside).map(|each| &each.result);
        for id in memo.unanswered.iter().rev() {
            let known = results.clone().find(|result| result["call_id"].str() == *id).cloned();
            let result = known.unwrap_or_else(|| self.format.result(&object!("call_id": &**id), LOST));
            self.make_list(patch);
            patch.add(self.list().index(0), &result.raw());
        }
    }

    /// The edits that make the request of the next round, in which the model has `said` something in the
    /// response with this `id` and has had `answers`.
    pub fn go_on(&mut self, id: &Node, said: &[Node], answers: &[Node], patch: &mut Patch) {
        if let Some(kept) = &self.kept {
            if matches!(kept, Kept::Response(_)) {
                patch.add(Pointer::root("request").key("previous_response_id"), &id.raw());
            }
            return patch.add(self.list(), &Node::from(answers.to_vec()).raw());
        }
        self.make_list(patch);
        said.iter().chain(answers).for_each(|message| patch.add(self.list().end(), &message.raw()));
    }

    fn make_list(&mut self, patch: &mut Patch) {
        if std::mem::take(&mut self.is_bare) {
            let (list, held) = (self.list(), patch.hold(self.list()));
            let is_text = self.format.layout().name == "responses";
            patch.add(list, &Node::from(Vec::from_iter(is_text.then(|| object!("role": "user")))).raw());
            patch.copy(held, if is_text { list.index(0).key("content") } else { list.index(0) });
        }
    }
}

pub fn key(digest: u64) -> String {
    format!("{digest:016x}")
}

/// The key of a history that the provider keeps under `id`.
pub fn key_of_id(id: &str) -> String {
    key(json::digest(id.as_bytes()))
}
