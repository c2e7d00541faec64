//! Keeps excluded calls from a client on a route whose format is not followed.

use std::rc::Rc;

use super::catalogs::Indexed;
use super::documents::{Actions, ExchangeStep, Head, Next};
use super::refusals::Refusal;
use super::reply::MOST_BYTES;
use crate::catalog::{Catalog, qualified};
use crate::json::{Node, object};

/// Deeper than any format has its calls.
const MOST_DEPTH: usize = 12;

pub struct Watch {
    indexed: Rc<Indexed>,
    /// Whether the body is a document a line, so that each line is passed on once it is checked.
    is_lined: bool,
    unchecked: String,
}

impl Watch {
    pub fn new(indexed: Rc<Indexed>) -> Self {
        Self { indexed, is_lined: false, unchecked: String::new() }
    }

    pub fn responded(&mut self, head: &Head) -> ExchangeStep {
        self.is_lined =
            ["event-stream", "ndjson", "jsonl"].iter().any(|kind| head.header("content-type").contains(kind));
        let actions = Actions { respond: self.is_lined || !head.is_success(), ..Actions::default() };
        ExchangeStep::with(if head.is_success() { Next::Read } else { Next::Pass }, &actions, String::new())
    }

    pub fn received(&mut self, chunk: &str) -> ExchangeStep {
        let whole =
            chunk.rfind('\n').filter(|_| self.is_lined).map_or(0, |end| self.unchecked.len() + end + 1);
        self.unchecked.push_str(chunk);
        if self.unchecked.len() > MOST_BYTES {
            return self.refuse(Refusal::UnreadableResponse);
        }
        let lines = self.unchecked.drain(..whole).collect();
        self.check(lines, Next::Read)
    }

    pub fn ended(&mut self) -> ExchangeStep {
        let rest = std::mem::take(&mut self.unchecked);
        self.check(rest, Next::Done)
    }

    fn check(&self, text: String, next: Next) -> ExchangeStep {
        let whole = Node::parse(if self.is_lined { "" } else { &text });
        let lines = text
            .lines()
            .filter(|_| !whole.is_object())
            .map(|line| Node::parse(line.trim_start_matches("data:")));
        if lines
            .chain([whole.clone()])
            .any(|document| has_excluded_call(&self.indexed.catalog(), &document, 0))
        {
            return self.refuse(Refusal::ExcludedCall(None));
        }
        ExchangeStep::with(
            next,
            &Actions { respond: !self.is_lined && next == Next::Done, ..Actions::default() },
            text,
        )
    }

    fn refuse(&self, refusal: Refusal) -> ExchangeStep {
        if !self.is_lined {
            return refusal.response();
        }
        // Each format's SDKs know an error by one of these keys.
        let event = object!("error": refusal.error(), "type": "error", "event_type": "error").json();
        ExchangeStep { output: format!("event: error\ndata: {event}\n\n"), ..ExchangeStep::new(Next::Done) }
    }
}

/// In every format a call is a name beside arguments, or beside the id that its result will have.
pub fn has_excluded_call(catalog: &Catalog, node: &Node, depth: usize) -> bool {
    let is_call =
        ["arguments", "input", "args", "call_id", "toolUseId"].iter().any(|&key| !node[key].is_null());
    if node["name"].is_string() && (is_call || node["type"].escaped().ends_with("_call")) {
        return catalog.forbids(&qualified(&node["namespace"].str(), &node["name"].str()));
    }
    let mut parts =
        node.items().iter().chain(node.members().filter(|(key, _)| *key != "tools").map(|(_, value)| value));
    depth < MOST_DEPTH && parts.any(|part| has_excluded_call(catalog, part, depth + 1))
}
