//! What a relay must know of each format, a file each: how a response is streamed, and how it and the
//! answers to its calls stand in a history.

mod anthropic;
mod chat;
mod gemini;
mod responses;

use super::draft::{Draft, View};
use super::node::Node;
use crate::json;
use crate::wire::{Patch, Pointer};

/// Where a format has things.
pub struct Layout {
    /// As the facts name it.
    pub name: &'static str,
    /// The request's list of messages.
    pub history: &'static str,
    /// The response's list of parts, and its usage.
    pub parts: &'static [&'static str],
    pub usage: &'static str,
    /// The list in a message that holds its calls, unless each is a message itself. Likewise for results.
    pub calls: Option<&'static str>,
    pub results: Option<&'static str>,
    /// The key of a signature that the first call of a response has, and that a history must not lack.
    pub signature: Option<&'static str>,
    /// Whether an event has a name besides its data.
    pub names_events: bool,
}

pub struct Call {
    /// Empty in a format whose clients make ids up.
    pub id: String,
    pub name: String,
    pub arguments: String,
}

pub trait Format {
    fn layout(&self) -> &'static Layout;

    /// Whether the response to `request` will be one answer that can be read here.
    fn can_follow(&self, _url: &str, _request: &json::Object) -> bool {
        true
    }

    /// Whether `message` of a history is the model's.
    fn is_models(&self, message: &json::Object) -> bool {
        json::text_at(message, "role") == "assistant"
    }

    /// The function call that `part` is.
    fn call(&self, part: &Node) -> Option<Call>;

    /// Whether the model waits for the caller to answer `part`.
    fn awaits_caller(&self, part: &Node) -> bool {
        self.call(part).is_some()
    }

    /// Whether the model was stopped before it had finished.
    fn is_cut(&self, response: &Node) -> bool;

    /// `response` as messages of a history. `is_stored` says whether the provider keeps responses.
    fn said(&self, response: &Node, is_stored: bool) -> Vec<Node>;

    /// What answers `call` in a history.
    fn result(&self, call: &Node, answer: &str) -> Node;

    fn is_result(&self, node: &Node) -> bool;

    /// Makes the model answer in words.
    fn forbid_calls(&self, request: Pointer, patch: &mut Patch) {
        patch.add(request.key("tool_choice"), "none");
    }

    /// Makes `response` the caller's: it gains what `earlier` rounds said, and is an ordinary end of the
    /// turn if it has no calls.
    fn present(&self, earlier: &Node, response: &mut Node);

    /// Adds `event` to `draft`, and returns the parts that it is about.
    fn absorb(&self, event: &Node, draft: &mut Draft) -> Vec<usize>;

    /// What the caller gets in place of `event`.
    fn show(&self, event: Node, view: &mut View) -> Vec<Node>;
}

/// The format that is spoken at `url`.
pub fn at(url: &str) -> Option<&'static dyn Format> {
    let path = url.split('?').next().unwrap_or_default().trim_end_matches('/');
    let ends = |endings: &[&str]| endings.iter().any(|ending| path.ends_with(ending));
    let is_vertex = path.contains("/publishers/anthropic/") && !path.contains("count-tokens");
    if ends(&["/chat/completions"]) {
        Some(&chat::Chat)
    } else if ends(&["/responses"]) {
        Some(&responses::Responses)
    } else if ends(&["/messages"]) || (is_vertex && ends(&[":rawPredict", ":streamRawPredict"])) {
        Some(&anthropic::Anthropic)
    } else if ends(&[":generateContent", ":streamGenerateContent"]) {
        Some(&gemini::Gemini)
    } else {
        None
    }
}

/// Puts the parts of `earlier` before those of `response`.
fn prepend_parts(layout: &Layout, earlier: &Node, response: &mut Node) {
    let before = earlier.dig(layout.parts).items();
    if !before.is_empty() {
        response.reach(layout.parts).list().splice(..0, before.iter().cloned());
    }
}

/// Arguments as JSON text, whether the format has them so or as an object.
fn text_of(arguments: &Node) -> String {
    if arguments.is_string() || arguments.is_null() { arguments.str().into() } else { arguments.json() }
}

/// The value of one of a request's own keys.
pub fn option(request: &json::Object, key: &str) -> Node {
    request.get(key).map_or(Node::Null, |raw| Node::parse(raw.get()))
}
