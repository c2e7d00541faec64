//! Gemini's `generateContent`. Each event is a response of its own, and a call comes whole.

use super::{Call, Format, Layout, option, prepend_parts, text_of};
use crate::json;
use crate::relay::draft::{Draft, View, paragraph};
use crate::relay::node::{Node, object};
use crate::relay::usage;
use crate::wire::{Patch, Pointer};

pub struct Gemini;

const CANDIDATE: &[&str] = &["candidates", "0"];
const PARTS: &[&str] = &["candidates", "0", "content", "parts"];
const USAGE: &str = "usageMetadata";

/// A request may spell a key either way.
fn either<'a>(node: &'a Node, keys: [&str; 2]) -> &'a Node {
    &node[keys[usize::from(node[keys[0]].is_null())]]
}

fn function_of(part: &Node) -> &Node {
    either(part, ["functionCall", "function_call"])
}

fn is_spoken(part: &Node) -> bool {
    !part["text"].is_blank() && part["thought"].json() != "true"
}

impl Format for Gemini {
    fn layout(&self) -> &'static Layout {
        &Layout {
            name: "gemini",
            history: "contents",
            parts: PARTS,
            usage: USAGE,
            calls: Some("parts"),
            results: Some("parts"),
            signature: Some("thoughtSignature"),
            names_events: false,
        }
    }

    fn can_follow(&self, url: &str, request: &json::Object) -> bool {
        let is_several = |key| {
            either(&option(request, key), ["candidateCount", "candidate_count"])
                .number()
                .is_some_and(|n| n > 1)
        };
        let streams_arguments =
            option(request, "toolConfig")["functionCallingConfig"]["streamFunctionCallArguments"].json()
                == "true";
        let streams_a_list = url.contains(":streamGenerateContent") && !url.contains("alt=sse");
        !(is_several("generationConfig")
            || is_several("generation_config")
            || streams_arguments
            || streams_a_list)
    }

    fn is_models(&self, message: &json::Object) -> bool {
        json::text_at(message, "role") == "model"
    }

    fn call(&self, part: &Node) -> Option<Call> {
        let function = Some(function_of(part)).filter(|function| !function.is_null())?;
        Some(Call {
            id: String::new(),
            name: function["name"].str().into(),
            arguments: text_of(&function["args"]),
        })
    }

    fn is_cut(&self, response: &Node) -> bool {
        !matches!(&*response.dig(CANDIDATE)["finishReason"].str(), "STOP" | "")
    }

    fn said(&self, response: &Node, _is_stored: bool) -> Vec<Node> {
        let is_plain = |part: &Node| part.members().len() == 1 && part["text"].is_string();
        let mut parts: Vec<Node> = Vec::new();
        for part in response.dig(PARTS).items() {
            match parts.last_mut().filter(|last| is_plain(last) && is_plain(part)) {
                Some(last) => last.entry("text").append(&part["text"]),
                // A summary of thoughts is for the user, and only its signature for the model.
                None if part["text"].is_string()
                    && !is_spoken(part)
                    && part["thoughtSignature"].is_null() => {}
                None => parts.push(part.clone()),
            }
        }
        vec![object!("role": "model", "parts": parts)]
    }

    fn result(&self, call: &Node, answer: &str) -> Node {
        let mut result = object!("name": &function_of(call)["name"], "response": object!("output": answer));
        result.update(&object!("id": &function_of(call)["id"]));
        object!("functionResponse": result)
    }

    fn is_result(&self, node: &Node) -> bool {
        !either(node, ["functionResponse", "function_response"]).is_null()
    }

    fn forbid_calls(&self, request: Pointer, patch: &mut Patch) {
        patch.add(request.key("tool_config"), &());
        patch.remove(request.key("tool_config"));
        patch
            .add(request.key("toolConfig"), &object!("functionCallingConfig": object!("mode": "NONE")).raw());
    }

    fn present(&self, earlier: &Node, response: &mut Node) {
        if earlier.dig(PARTS).items().iter().any(is_spoken)
            && let Some(part) = response.reach(PARTS).list().iter_mut().find(|part| is_spoken(part))
        {
            part.set("text", paragraph(&part["text"]));
        }
        prepend_parts(self.layout(), earlier, response);
    }

    fn absorb(&self, event: &Node, draft: &mut Draft) -> Vec<usize> {
        draft.envelope.update(&object!(USAGE: &event[USAGE]));
        let reason = &event.dig(CANDIDATE)["finishReason"];
        if !reason.is_blank() {
            draft.envelope.reach(CANDIDATE).set("finishReason", reason);
            draft.is_closing = true;
        }
        event.dig(PARTS).items().iter().map(|part| draft.push(part.clone(), None, true)).collect()
    }

    fn show(&self, mut event: Node, view: &mut View) -> Vec<Node> {
        let shown = view.touched.iter().filter(|part| part.is_shown());
        let mut parts: Vec<_> = shown.map(|part| part.latest().clone()).collect();
        parts
            .iter_mut()
            .filter(|part| is_spoken(part))
            .for_each(|part| view.break_before(part.entry("text")));
        if view.is_later() && !event[USAGE].is_null() {
            event.set(USAGE, usage::sum(&view.earlier[USAGE], &event[USAGE]));
        }
        let ends = !view.goes_on() && !event.dig(CANDIDATE)["finishReason"].is_blank();
        if parts.is_empty() && !ends && (view.goes_on() || !view.touched.is_empty()) {
            return Vec::new();
        }
        if view.goes_on() {
            ["finishReason", "finishMessage"].into_iter().for_each(|key| event.reach(CANDIDATE).remove(key));
        }
        if !view.touched.is_empty() {
            // Clients take an event without parts for a failure.
            *event.reach(PARTS) = if parts.is_empty() { vec![object!("text": "")] } else { parts }.into();
        }
        vec![event]
    }
}
