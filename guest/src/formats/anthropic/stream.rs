//! A stream has events for each content block, between those that open and close the message.

use crate::formats::stream::{
    EventContext, Obstacle, Progress, SeenCall, Shown, Stream, Verdict, tool_types,
};
use crate::json::{Node, object};

pub struct Anthropic;

impl Stream for Anthropic {
    fn obstacle(&self, _url: &str, request: &Node) -> Option<Obstacle> {
        let has_effects = |kind: &str| kind.starts_with("code_execution") || kind == "mcp_toolset";
        let runs = !request["mcp_servers"].is_blank() || !request["container"].is_null();
        (runs || tool_types(request).any(|(kind, _)| has_effects(kind))).then_some(Obstacle::ProviderTools)
    }

    fn is_structured(&self, request: &Node) -> bool {
        !request["output_format"].is_null() || !request["output_config"]["format"].is_null()
    }

    fn forbid_calls(&self, request: &mut Node) {
        // A thread must keep the choice that it began with.
        if request["thread"].is_null() {
            request.set("tool_choice", object!("type": "none"));
        }
    }

    fn read(&self, event: &Node, progress: &mut Progress) -> Vec<usize> {
        let index = event["index"].number();
        let message = match event["type"].escaped() {
            "content_block_start" => {
                return Vec::from_iter(read_call(&event["content_block"], index, progress));
            }
            "content_block_delta" | "content_block_stop" => {
                let at = progress.find(0, index);
                at.inspect(|&at| {
                    progress.calls[at].fragments.push_str(event["delta"]["partial_json"].escaped())
                });
                return Vec::from_iter(at);
            }
            "message_start" => &event["message"],
            "message_delta" => &event["delta"],
            "message_stop" => {
                progress.has_ended = true;
                return Vec::new();
            }
            _ => event,
        };
        if progress.id.is_empty() {
            progress.id = message["id"].str().into();
        }
        [message, event].iter().for_each(|holder| progress.usage.update(&holder["usage"]));
        progress.is_closing |= !message["stop_reason"].is_blank();
        progress.is_cut |= !matches!(message["stop_reason"].escaped(), "" | "tool_use" | "end_turn");
        message["content"].items().iter().filter_map(|block| read_call(block, None, progress)).collect()
    }

    fn show(&self, mut event: Node, context: &mut EventContext) -> Vec<Node> {
        context.renumber(&mut event, "index", 0);
        if !context.is_altered() {
            return vec![event];
        }
        let verdict = context.touched.first().map(|&at| context.progress.calls[at].verdict.clone());
        match (&*event["type"].str().into_owned(), verdict) {
            ("message_start", _) if context.shown.is_later => return Vec::new(),
            ("message_start", _) => show_message(event.entry("message"), context),
            ("message_delta", _) => {
                show_message(event.entry("delta"), context);
                // The client has the first round's input tokens, and takes these in their place.
                event.set("usage", &context.progress.usage);
            }
            (kind, Some(Verdict::Dropped)) if kind.starts_with("content_block") => return Vec::new(),
            ("content_block_delta", Some(Verdict::Renamed(_))) => return Vec::new(),
            ("content_block_start", Some(Verdict::Renamed(real))) => {
                event.entry("content_block").update(&object!("name": &*real.name, "input": object!()));
                let delta = object!("type": "input_json_delta", "partial_json": &*real.arguments);
                let input = object!("type": "content_block_delta", "index": &event["index"], "delta": delta);
                return vec![event, input];
            }
            _ => show_message(&mut event, context),
        }
        vec![event]
    }

    fn kept<'a>(&self, event: &'a Node) -> Vec<&'a Node> {
        [&event["content_block"], &event["delta"]].into_iter().chain(event["content"].items()).collect()
    }

    fn error(&self, error: Node, _shown: &Shown) -> Node {
        object!("type": "error", "error": error)
    }

    fn names_events(&self) -> bool {
        true
    }
}

/// Adds `event` to the content `blocks` of its message, but for the text of thinking.
pub fn assemble(blocks: &mut Vec<Node>, event: &Node) {
    const PARTIAL: &str = "partial_json";
    blocks.extend(
        event["content"]
            .items()
            .iter()
            .chain([&event["content_block"]])
            .filter(|block| block.is_object())
            .cloned(),
    );
    let Some(block) = blocks.last_mut() else { return };
    for key in ["text", PARTIAL].into_iter().filter(|&key| event["delta"][key].is_string()) {
        block.set(key, Node::parse(format!("\"{}{}\"", block[key].escaped(), event["delta"][key].escaped())));
    }
    if event["type"].escaped() == "content_block_stop" && !block[PARTIAL].is_blank() {
        block.set("input", Node::parse(block[PARTIAL].str()));
    }
}

fn is_call(block: &Node) -> bool {
    block["type"].escaped() == "tool_use"
}

fn read_call(block: &Node, index: Option<usize>, progress: &mut Progress) -> Option<usize> {
    is_call(block).then(|| {
        progress.push(SeenCall {
            index,
            id: block["id"].str().into(),
            name: block["name"].str().into(),
            arguments: block["input"].clone(),
            is_foreign: !block["toolset_name"].is_null(),
            ..SeenCall::default()
        })
    })
}

fn show_message(message: &mut Node, context: &mut EventContext) {
    if context.has_lost_calls(0) && message["stop_reason"].escaped() == "tool_use" {
        message.set("stop_reason", "end_turn");
    }
    if message["content"].is_list() {
        context.edit_calls(message.entry("content"), is_call, |block, call| {
            if let Verdict::Renamed(real) = &call.verdict {
                block.update(&object!("name": &*real.name, "input": Node::parse(&*real.arguments)));
            }
        });
    }
}
