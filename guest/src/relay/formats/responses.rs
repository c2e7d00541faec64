//! OpenAI Responses. The parts are the output items, and each is a message of the history too.

use super::{Call, Format, Layout, option, prepend_parts, text_of};
use crate::catalog::own_tools::is_bridge_name;
use crate::catalog::qualified;
use crate::json;
use crate::relay::draft::{Draft, View};
use crate::relay::node::{Node, object};

pub struct Responses;

impl Format for Responses {
    fn layout(&self) -> &'static Layout {
        &Layout {
            name: "responses",
            history: "input",
            parts: &["output"],
            usage: "usage",
            calls: None,
            results: None,
            signature: None,
            names_events: true,
        }
    }

    fn can_follow(&self, _url: &str, request: &json::Object) -> bool {
        let continues = !option(request, "previous_response_id").is_null();
        option(request, "background").json() != "true"
            && !(continues && option(request, "store").json() == "false")
    }

    fn is_models(&self, message: &json::Object) -> bool {
        let kind = json::text_at(message, "type");
        match &*json::text_at(message, "role") {
            "" => {
                !(kind.ends_with("_output") || kind.ends_with("_response") || kind.starts_with("compaction"))
            }
            role => role == "assistant",
        }
    }

    fn call(&self, part: &Node) -> Option<Call> {
        (part["type"].str() == "function_call").then(|| Call {
            id: part["call_id"].str().into(),
            name: qualified(&part["namespace"].str(), &part["name"].str()).into(),
            arguments: text_of(&part["arguments"]),
        })
    }

    fn awaits_caller(&self, part: &Node) -> bool {
        !part["call_id"].is_null() || part["type"].str() == "mcp_approval_request"
    }

    fn is_cut(&self, response: &Node) -> bool {
        !matches!(&*response["status"].str(), "completed" | "")
    }

    fn said(&self, response: &Node, is_stored: bool) -> Vec<Node> {
        let mut items = response["output"].items().to_vec();
        if !is_stored {
            // The provider would look for an item by its id, and not find it.
            let is_reasoning = |item: &Node| item["type"].str() == "reasoning";
            items.retain(|item| !is_reasoning(item) || !item["encrypted_content"].is_blank());
            items.iter_mut().filter(|item| !is_reasoning(item)).for_each(|item| item.remove("id"));
        }
        items
    }

    fn result(&self, call: &Node, answer: &str) -> Node {
        object!("type": "function_call_output", "call_id": &call["call_id"], "output": answer)
    }

    fn is_result(&self, node: &Node) -> bool {
        node["type"].str().ends_with("_output")
    }

    fn present(&self, earlier: &Node, response: &mut Node) {
        hide_bridge(response);
        prepend_parts(self.layout(), earlier, response);
    }

    fn absorb(&self, event: &Node, draft: &mut Draft) -> Vec<usize> {
        let index = event["output_index"].number();
        match &*event["type"].str() {
            kind @ ("response.output_item.added" | "response.output_item.done") => {
                let is_whole = kind.ends_with("done");
                let known = draft.find(index).filter(|&at| is_whole && !draft.parts[at].is_whole);
                let at = known.unwrap_or_else(|| draft.push(Node::Null, index, false));
                (draft.parts[at].node, draft.parts[at].is_whole) = (event["item"].clone(), is_whole);
                return vec![at];
            }
            "response.completed" | "response.incomplete" | "response.failed" => {
                draft.envelope = event["response"].clone().with("output", Vec::new());
                // Some servers send the items only here, and others only before.
                for item in event["response"]["output"].items().iter().skip(draft.parts.len()) {
                    draft.push(item.clone(), None, true);
                }
                draft.is_closing = true;
            }
            "response.created" => draft.envelope.set("id", &event["response"]["id"]),
            _ => {}
        }
        Vec::from_iter(index.and(draft.find(index)))
    }

    fn show(&self, mut event: Node, view: &mut View) -> Vec<Node> {
        let mut shown: Vec<_> =
            view.released.iter().flat_map(|&(place, call)| announce(call, place)).collect();
        let passes = match (view.touched.first(), event.get_mut("response"), view.ending) {
            (Some(part), ..) => {
                let renumber =
                    |&place: &usize| part.index.into_iter().for_each(|_| event.set("output_index", place));
                part.passing().inspect(renumber).is_some()
            }
            (_, Some(response), Some(Some(whole))) => {
                *response = whole.clone();
                true
            }
            (_, Some(response), None) => {
                hide_bridge(response);
                !view.is_later()
            }
            _ => !view.goes_on(),
        };
        shown.extend(passes.then_some(event));
        shown
    }
}

/// A response repeats its request's tools.
fn hide_bridge(response: &mut Node) {
    if let Some(Node::List(tools)) = response.get_mut("tools") {
        tools.retain(|tool| !is_bridge_name(&tool["name"].str()));
    }
}

fn announce(call: &Node, place: usize) -> [Node; 4] {
    let event = |kind: &str| object!("type": kind, "sequence_number": 0, "output_index": place);
    let of_arguments = |kind: &str| event(kind).with("item_id", &call["id"]);
    let empty = call.clone().with("arguments", "").with("status", "in_progress");
    [
        event("response.output_item.added").with("item", empty),
        of_arguments("response.function_call_arguments.delta").with("delta", &call["arguments"]),
        of_arguments("response.function_call_arguments.done")
            .with("name", &call["name"])
            .with("arguments", &call["arguments"]),
        event("response.output_item.done").with("item", call),
    ]
}
