//! OpenAI Chat Completions. The parts are the calls, and the text is in the envelope.

use super::{Call, Format, Layout, option, text_of};
use crate::json;
use crate::relay::draft::{Draft, View, paragraph};
use crate::relay::node::{Node, object};
use crate::relay::usage;

pub struct Chat;

const CHOICE: &[&str] = &["choices", "0"];
const MESSAGE: &[&str] = &["choices", "0", "message"];
const DELTA: &[&str] = &["choices", "0", "delta"];

/// What providers and gateways want back of a message's reasoning.
const REASONING: [&str; 4] = ["reasoning_content", "reasoning_details", "thinking_blocks", "extra_content"];

/// The strings that a delta repeats, where it continues all others.
const REPEATED: [&str; 5] = ["role", "id", "type", "format", "name"];

impl Format for Chat {
    fn layout(&self) -> &'static Layout {
        &Layout {
            name: "chat",
            history: "messages",
            parts: &["choices", "0", "message", "tool_calls"],
            usage: "usage",
            calls: Some("tool_calls"),
            results: None,
            signature: None,
            names_events: false,
        }
    }

    fn can_follow(&self, _url: &str, request: &json::Object) -> bool {
        option(request, "n").number().is_none_or(|count| count == 1)
    }

    fn call(&self, part: &Node) -> Option<Call> {
        let function = Some(&part["function"]).filter(|_| part["custom"].is_null())?;
        let (id, name) = (part["id"].str().into(), function["name"].str().into());
        Some(Call { id, name, arguments: text_of(&function["arguments"]) })
    }

    fn awaits_caller(&self, _part: &Node) -> bool {
        true
    }

    fn is_cut(&self, response: &Node) -> bool {
        matches!(&*response.dig(CHOICE)["finish_reason"].str(), "length" | "content_filter" | "error")
    }

    fn said(&self, response: &Node, _is_stored: bool) -> Vec<Node> {
        let given = response.dig(MESSAGE);
        let mut message = object!("role": "assistant", "content": &given["content"]);
        for key in REASONING.into_iter().filter(|&key| !given[key].is_null()) {
            message.set(key, &given[key]);
        }
        for mut call in given["tool_calls"].items().iter().cloned() {
            call.remove("index");
            message.entry("tool_calls").list().push(call);
        }
        vec![message]
    }

    fn result(&self, call: &Node, answer: &str) -> Node {
        object!("role": "tool", "tool_call_id": &call["id"], "content": answer)
    }

    fn is_result(&self, node: &Node) -> bool {
        node["role"].str() == "tool"
    }

    fn present(&self, earlier: &Node, response: &mut Node) {
        if response.dig(MESSAGE).is_null() {
            return;
        }
        let choice = response.reach(CHOICE);
        if choice["message"]["tool_calls"].is_blank() && choice["finish_reason"].str() == "tool_calls" {
            choice.set("finish_reason", "stop");
            choice.entry("message").remove("tool_calls");
        }
        let message = choice.entry("message");
        for key in ["content", "reasoning"].into_iter().chain(REASONING) {
            let mut joined = earlier.dig(MESSAGE)[key].clone();
            if !joined.is_blank() {
                let needs_break = key == "content" && message[key].is_string() && !message[key].is_blank();
                joined.append(&if needs_break { paragraph(&message[key]) } else { message[key].clone() });
                message.set(key, joined);
            }
        }
    }

    fn absorb(&self, event: &Node, draft: &mut Draft) -> Vec<usize> {
        let (choice, mut rest) = (event.dig(CHOICE), event.dig(DELTA).clone());
        for key in ["id", "model", "usage"].into_iter().filter(|&key| !event[key].is_blank()) {
            draft.envelope.set(key, &event[key]);
        }
        rest.remove("tool_calls");
        merge(draft.envelope.reach(MESSAGE), &rest);
        let touched =
            choice["delta"]["tool_calls"].items().iter().map(|each| absorb_call(each, draft)).collect();
        if !choice["finish_reason"].is_blank() {
            draft.envelope.reach(CHOICE).set("finish_reason", &choice["finish_reason"]);
            draft.is_closing = true;
        }
        touched
    }

    fn show(&self, mut event: Node, view: &mut View) -> Vec<Node> {
        let fragments = event.dig(DELTA)["tool_calls"].items().iter().zip(&view.touched);
        let passing = fragments.filter_map(|(fragment, part)| Some((part.passing()?, fragment)));
        let mut calls: Vec<_> = passing.chain(view.released.iter().copied()).collect();
        calls.sort_by_key(|&(place, _)| place);
        let calls: Vec<_> =
            calls.into_iter().map(|(place, call)| call.clone().with("index", place)).collect();

        if view.is_later() && !event["id"].is_blank() {
            event.set("id", &view.earlier["id"]);
        }
        if view.goes_on() {
            event.remove("usage");
        } else if view.is_later() && !event["usage"].is_null() {
            event.set("usage", usage::sum(&view.earlier["usage"], &event["usage"]));
        }
        if event.dig(CHOICE).is_null() {
            let released = object!("index": 0, "delta": object!("tool_calls": calls));
            let released = (!view.released.is_empty()).then(|| event.clone().with("choices", vec![released]));
            return released.into_iter().chain((!view.goes_on()).then_some(event)).collect();
        }

        let choice = event.reach(CHOICE);
        if let Some(ending) = view.ending.filter(|_| !choice["finish_reason"].is_blank()) {
            let reason = ending.map_or(Node::Null, |response| response.dig(CHOICE)["finish_reason"].clone());
            choice.set("finish_reason", reason);
        }
        let was_emptied = view.goes_on() || !view.touched.is_empty();
        if !calls.is_empty() {
            choice.entry("delta").set("tool_calls", calls);
        } else if !view.touched.is_empty() {
            choice.entry("delta").remove("tool_calls");
        }
        if let Some(delta) = choice.get_mut("delta").filter(|_| view.is_later()) {
            // Some clients would join it to the first round's.
            delta.remove("role");
            delta.get_mut("content").into_iter().for_each(|text| view.break_before(text));
        }
        let is_empty = choice["finish_reason"].is_blank()
            && choice["delta"].members().iter().all(|(_, value)| value.is_blank());
        if was_emptied && is_empty { Vec::new() } else { vec![event] }
    }
}

/// Adds a fragment to its call, and returns where that is.
fn absorb_call(fragment: &Node, draft: &mut Draft) -> usize {
    let index = fragment["index"].number();
    // Some providers give every call the same number, or none.
    let is_another = |known: &Node| {
        let is_named = !fragment["function"]["name"].is_blank() && !known["function"]["name"].is_blank();
        is_named && (fragment["id"] != known["id"] && !fragment["id"].is_blank() || index.is_none())
    };
    let at = draft.find(index).filter(|&at| !is_another(&draft.parts[at].node)).unwrap_or_else(|| {
        // Fragments of several calls may come in turns, so a new call alone does not end the others.
        for part in draft.parts.iter_mut().filter(|part| !part.is_whole) {
            part.is_whole = json::object(&text_of(&part.node["function"]["arguments"])).is_some();
        }
        draft.push(Node::Null, index, false)
    });
    merge(&mut draft.parts[at].node, fragment);
    at
}

fn merge(whole: &mut Node, delta: &Node) {
    for (key, value) in delta.members().iter().filter(|(_, value)| !value.is_null()) {
        let known = whole.entry(key);
        match value {
            Node::Object(_) => merge(known, value),
            Node::List(items) => items.iter().for_each(|item| merge_item(known.list(), item)),
            _ if REPEATED.contains(&&**key) && known == value => {}
            _ if key == "id" && !known.is_blank() => {}
            _ => known.append(value),
        }
    }
}

/// Gateways stream each detail of the reasoning in pieces that have its number.
fn merge_item(items: &mut Vec<Node>, item: &Node) {
    let is_same = |last: &&mut Node| ["index", "type"].iter().all(|&key| last[key] == item[key]);
    match items.last_mut().filter(is_same).filter(|_| !item["index"].is_null() && item["data"].is_null()) {
        Some(last) => merge(last, item),
        None => items.push(item.clone()),
    }
}
