//! Anthropic Messages. The parts are the content blocks.

use super::{Call, Format, Layout, prepend_parts, text_of};
use crate::relay::draft::{Draft, View};
use crate::relay::node::{Node, object};
use crate::wire::{Patch, Pointer};

pub struct Anthropic;

/// Where a block's input gathers until it is whole.
const PARTIAL: &str = "partial_json";

impl Format for Anthropic {
    fn layout(&self) -> &'static Layout {
        &Layout {
            name: "anthropic",
            history: "messages",
            parts: &["content"],
            usage: "usage",
            calls: Some("content"),
            results: Some("content"),
            signature: None,
            names_events: true,
        }
    }

    fn call(&self, part: &Node) -> Option<Call> {
        (part["type"].str() == "tool_use").then(|| Call {
            id: part["id"].str().into(),
            name: part["name"].str().into(),
            arguments: text_of(&part[if part[PARTIAL].is_null() { "input" } else { PARTIAL }]),
        })
    }

    fn is_cut(&self, response: &Node) -> bool {
        !matches!(&*response["stop_reason"].str(), "tool_use" | "end_turn")
    }

    fn said(&self, response: &Node, _is_stored: bool) -> Vec<Node> {
        // The provider refuses a text block with nothing in it, though it may send one.
        let is_empty = |block: &Node| block["type"].str() == "text" && block["text"].str().trim().is_empty();
        let mut blocks: Vec<_> =
            response["content"].items().iter().filter(|b| !is_empty(b)).cloned().collect();
        blocks.iter_mut().for_each(|block| block.remove(PARTIAL));
        vec![object!("role": "assistant", "content": blocks)]
    }

    fn result(&self, call: &Node, answer: &str) -> Node {
        object!("type": "tool_result", "tool_use_id": &call["id"], "content": answer)
    }

    fn is_result(&self, node: &Node) -> bool {
        node["type"].str() == "tool_result"
    }

    fn forbid_calls(&self, request: Pointer, patch: &mut Patch) {
        patch.add(request.key("tool_choice"), &object!("type": "none").raw());
    }

    fn present(&self, earlier: &Node, response: &mut Node) {
        let has_calls = response["content"].items().iter().any(|block| self.awaits_caller(block));
        if !has_calls && response["stop_reason"].str() == "tool_use" {
            response.set("stop_reason", "end_turn");
        }
        prepend_parts(self.layout(), earlier, response);
    }

    fn absorb(&self, event: &Node, draft: &mut Draft) -> Vec<usize> {
        let (index, delta) = (event["index"].number(), &event["delta"]);
        match (&*event["type"].str(), draft.find(index)) {
            ("message_start", _) => draft.envelope = event["message"].clone().with("content", Vec::new()),
            ("content_block_start", _) => {
                return vec![draft.push(event["content_block"].clone(), index, false)];
            }
            ("content_block_delta", Some(at)) => {
                let block = &mut draft.parts[at].node;
                for (key, value) in delta.members().iter().filter(|(key, _)| key != "type") {
                    match &**key {
                        "citation" => block.entry("citations").list().push(value.clone()),
                        _ => block.entry(key).append(value),
                    }
                }
                return vec![at];
            }
            ("content_block_stop", Some(at)) => {
                let part = &mut draft.parts[at];
                let input = Node::parse(&part.node[PARTIAL].str());
                // Input that is not JSON stays, so that it is refused rather than lost.
                if !input.is_null() || part.node[PARTIAL].is_blank() {
                    part.node.remove(PARTIAL);
                    part.node.update(&object!("input": input));
                }
                part.is_whole = true;
                return vec![at];
            }
            ("message_delta", _) => {
                draft.envelope.update(delta);
                draft.envelope.entry("usage").update(&event["usage"]);
                draft.is_closing = true;
            }
            _ => {}
        }
        Vec::new()
    }

    fn show(&self, mut event: Node, view: &mut View) -> Vec<Node> {
        let mut shown: Vec<_> =
            view.released.iter().flat_map(|&(place, call)| announce(call, place)).collect();
        let passes = match (&*event["type"].str().into_owned(), view.touched.first(), view.ending) {
            (_, Some(part), _) => part.passing().inspect(|&place| event.set("index", place)).is_some(),
            ("message_start", ..) => !view.is_later(),
            ("message_delta", _, Some(Some(response))) => {
                event.entry("delta").set("stop_reason", &response["stop_reason"]);
                if view.is_later() {
                    event.set("usage", &response["usage"]);
                }
                true
            }
            _ => !view.goes_on(),
        };
        shown.extend(passes.then_some(event));
        shown
    }
}

fn announce(call: &Node, place: usize) -> [Node; 3] {
    let mut empty = call.clone().with("input", object!());
    empty.remove(PARTIAL);
    let input = Anthropic.call(call).map(|call| call.arguments).unwrap_or_default();
    let delta = object!("type": "input_json_delta", PARTIAL: &*input);
    [
        object!("type": "content_block_start", "index": place, "content_block": empty),
        object!("type": "content_block_delta", "index": place, "delta": delta),
        object!("type": "content_block_stop", "index": place),
    ]
}
