//! What an exchange must know of a format's responses. A whole response is read as a stream of one event.

use crate::json::{self, Node, object};

pub trait Stream {
    /// Why a request must not be sent a second time, or its response cannot be made one answer.
    fn obstacle(&self, url: &str, request: &Node) -> Option<Obstacle>;

    /// Whether the request asks for text that must parse.
    fn is_structured(&self, request: &Node) -> bool;

    /// Makes the model answer in words.
    fn forbid_calls(&self, request: &mut Node) {
        request.set("tool_choice", "none");
    }

    /// Adds `event` to `progress`, and returns the calls that it is about, in its own order.
    fn read(&self, event: &Node, progress: &mut Progress) -> Vec<usize>;

    /// What the caller gets in place of `event`. An event that needs no change must not be edited.
    fn show(&self, event: Node, context: &mut EventContext) -> Vec<Node>;

    /// The parts of `event` that a client keeps as the model's message.
    fn kept<'a>(&self, event: &'a Node) -> Vec<&'a Node>;

    /// The event on which the format's SDKs raise `error`.
    fn error(&self, error: Node, _shown: &Shown) -> Node {
        object!("error": error)
    }

    /// Whether an event has a name besides its data.
    fn names_events(&self) -> bool {
        false
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Obstacle {
    SeveralAnswers,
    /// The provider runs a tool that has effects.
    ProviderTools,
    /// The provider adds each response to a conversation, for good.
    StoredConversation,
    Background,
    /// Its stream is in a form that is not followed.
    StreamForm,
}

impl Obstacle {
    /// As the log has it.
    pub fn code(self) -> &'static str {
        match self {
            Self::SeveralAnswers => "several_answers",
            Self::ProviderTools => "provider_tools",
            Self::StoredConversation => "stored_conversation",
            Self::Background => "background",
            Self::StreamForm => "stream_form",
        }
    }
}

/// One response, as far as it has come.
#[derive(Default)]
pub struct Progress {
    pub id: String,
    pub calls: Vec<SeenCall>,
    pub usage: Node,
    /// Whether the model has stopped, and whether the last event has come too.
    pub is_closing: bool,
    pub has_ended: bool,
    /// Whether the model was stopped before its own end, by a limit or an error.
    pub is_cut: bool,
}

impl Progress {
    /// Adds a call, and returns where it is.
    pub fn push(&mut self, call: SeenCall) -> usize {
        self.calls.push(call);
        self.calls.len() - 1
    }

    /// The latest call with this number in this answer.
    pub fn find(&self, choice: usize, index: Option<usize>) -> Option<usize> {
        self.calls.iter().rposition(|call| (call.choice, call.index) == (choice, index))
    }
}

/// A call that the client would run.
#[derive(Default)]
pub struct SeenCall {
    /// Which of several answers it is in, and its number in the provider's events.
    pub choice: usize,
    pub index: Option<usize>,
    pub id: String,
    pub name: String,
    /// Its arguments as they came in one piece, or else their fragments, still escaped.
    pub arguments: Node,
    pub fragments: String,
    /// Whether it is no plain function's, and so is only checked against the exclusions.
    pub is_foreign: bool,
    /// What ties it to the reasoning before it. If it is dropped, the next call takes this over.
    pub signature: Node,
    pub verdict: Verdict,
    pub takes_signature: bool,
    /// Whether the caller has had any of it.
    pub is_shown: bool,
}

impl SeenCall {
    /// Its arguments as JSON text.
    pub fn arguments(&self) -> String {
        match &self.arguments {
            _ if !self.fragments.is_empty() => {
                json::string(&format!("\"{}\"", self.fragments)).unwrap_or_default().into()
            }
            text if text.is_string() || text.is_null() => text.str().into(),
            object => object.json(),
        }
    }
}

#[derive(Clone, Default, PartialEq, Eq)]
pub enum Verdict {
    #[default]
    Kept,
    Renamed(Renaming),
    Dropped,
}

#[derive(Clone, PartialEq, Eq)]
pub struct Renaming {
    pub namespace: String,
    pub name: String,
    pub arguments: String,
}

/// What the caller has had of a stream, over all its rounds.
#[derive(Default)]
pub struct Shown {
    /// Whether the request had our bridge in its list.
    pub hides_bridge: bool,
    /// Whether it has had events of an earlier round, the id that they had, and how many parts.
    pub is_later: bool,
    pub id: String,
    pub earlier_parts: usize,
    pub parts: usize,
    /// Whether text of an earlier round is the last that it got.
    pub needs_break: bool,
    /// The number of its next event, and the items that the last one must repeat.
    pub sequence: usize,
    pub earlier_items: Vec<Node>,
}

/// What a format needs in order to show one event.
pub struct EventContext<'a> {
    pub progress: &'a mut Progress,
    pub touched: &'a [usize],
    pub shown: &'a mut Shown,
}

impl EventContext<'_> {
    /// Whether an event may need any change.
    pub fn is_altered(&self) -> bool {
        self.shown.is_later || self.progress.calls.iter().any(|call| call.verdict != Verdict::Kept)
    }

    /// Whether an answer had calls, and has lost them all.
    pub fn has_lost_calls(&self, choice: usize) -> bool {
        let mut calls = self.progress.calls.iter().filter(|call| call.choice == choice).peekable();
        calls.peek().is_some() && calls.all(|call| call.verdict == Verdict::Dropped)
    }

    /// Gives the part that `event` numbers under `key` its number among those that the caller has had.
    pub fn renumber(&mut self, event: &mut Node, key: &str, choice: usize) {
        let Some(index) = event[key].number() else { return };
        let is_gone = |call: &&SeenCall| {
            call.verdict == Verdict::Dropped
                && call.choice == choice
                && call.index.is_some_and(|at| at < index)
        };
        let place = self
            .shown
            .earlier_parts
            .saturating_add(index)
            .saturating_sub(self.progress.calls.iter().filter(is_gone).count());
        self.shown.parts = self.shown.parts.max(place.saturating_add(1));
        if place != index {
            event.set(key, place);
        }
    }

    /// Drops or `edit`s each of the `parts` that `is_call`. Those are the next of the touched calls.
    pub fn edit_calls(
        &mut self,
        parts: &mut Node,
        is_call: impl Fn(&Node) -> bool,
        edit: impl Fn(&mut Node, &SeenCall),
    ) {
        parts.list().retain_mut(|part| {
            let Some((&at, rest)) = self.touched.split_first().filter(|_| is_call(part)) else { return true };
            self.touched = rest;
            let call = &mut self.progress.calls[at];
            edit(part, call);
            call.is_shown = true;
            call.verdict != Verdict::Dropped
        });
    }

    /// Sets this round's first text, which `holder` has under `key`, apart from an earlier round's.
    pub fn break_before(&mut self, holder: &mut Node, key: &str) {
        if !holder[key].escaped().is_empty() && std::mem::take(&mut self.shown.needs_break) {
            holder.set(key, Node::parse(format!(r#""\n\n{}""#, holder[key].escaped())));
        }
    }
}

/// The `type` of each tool in a request's list.
pub fn tool_types(request: &Node) -> impl Iterator<Item = (&str, &Node)> {
    request["tools"].items().iter().map(|tool| (tool["type"].escaped(), tool))
}
