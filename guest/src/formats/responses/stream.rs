//! A stream has events for each output item, and ends with the whole response.

use crate::catalog::own_tools::is_bridge_name;
use crate::catalog::qualified;
use crate::formats::stream::{
    EventContext, Obstacle, Progress, SeenCall, Shown, Stream, Verdict, tool_types,
};
use crate::json::{Node, object};

pub struct Responses;

impl Stream for Responses {
    fn obstacle(&self, _url: &str, request: &Node) -> Option<Obstacle> {
        let has_effects = |(kind, tool): (&str, &Node)| match kind {
            "shell" => tool["environment"]["type"].escaped().starts_with("container"),
            _ => matches!(kind, "mcp" | "code_interpreter" | "image_generation"),
        };
        if request["background"].is_true() {
            Some(Obstacle::Background)
        } else if !request["conversation"].is_blank() {
            Some(Obstacle::StoredConversation)
        } else {
            tool_types(request).any(has_effects).then_some(Obstacle::ProviderTools)
        }
    }

    fn is_structured(&self, request: &Node) -> bool {
        request["text"]["format"]["type"].escaped().starts_with("json")
    }

    fn read(&self, event: &Node, progress: &mut Progress) -> Vec<usize> {
        let (index, response) = (event["output_index"].number(), response_in(event));
        if index.is_some() && event["item"].is_null() {
            return Vec::from_iter(progress.find(0, index));
        }
        if !response["id"].is_blank() {
            progress.id = response["id"].str().into();
        }
        progress.usage.update(&response["usage"]);
        if let Some(ending @ ("completed" | "incomplete" | "failed")) =
            event["type"].escaped().strip_prefix("response.")
        {
            (progress.is_closing, progress.has_ended) = (true, true);
            progress.is_cut |= ending != "completed";
        }
        progress.is_cut |= matches!(response["status"].escaped(), "incomplete" | "failed" | "cancelled");
        let items = [&event["item"]].into_iter().chain(response["output"].items());
        items.filter(|item| is_call(item)).map(|item| read_call(item, index, progress)).collect()
    }

    fn show(&self, mut event: Node, context: &mut EventContext) -> Vec<Node> {
        let mut events = Vec::new();
        context.renumber(&mut event, "output_index", 0);
        if event["response"].is_object() {
            let is_last = !matches!(
                event["type"].escaped(),
                "response.created" | "response.in_progress" | "response.queued"
            );
            if context.shown.is_later && !is_last {
                return Vec::new();
            }
            let mut response = event["response"].clone();
            show_response(&mut response, context);
            if response.is_edited() {
                event.set("response", response);
            }
        } else if event["output"].is_list() {
            show_response(&mut event, context);
        } else if let Some(call) = context.touched.first().map(|&at| &context.progress.calls[at]) {
            if call.takes_signature && !event["item_id"].is_null() {
                event.set("item_id", &call.signature);
            }
            match (&call.verdict, &*event["type"].str().into_owned()) {
                (Verdict::Dropped, _) | (Verdict::Renamed(_), "response.function_call_arguments.delta") => {
                    return Vec::new();
                }
                (Verdict::Renamed(real), "response.function_call_arguments.done") => {
                    let mut delta = event.clone().with("type", "response.function_call_arguments.delta");
                    ["name", "arguments"].iter().for_each(|key| delta.remove(key));
                    events.push(delta.with("delta", &*real.arguments));
                    event.update(&object!("name": &*real.name, "arguments": &*real.arguments));
                }
                (verdict, kind)
                    if !event["item"].is_null() && (call.takes_signature || *verdict != Verdict::Kept) =>
                {
                    edit_call(event.entry("item"), call);
                    if kind.ends_with("added") && *verdict != Verdict::Kept {
                        event.entry("item").set("arguments", "");
                    }
                }
                _ => {}
            }
        }
        events.push(event);
        for event in events.iter_mut().filter(|event| !event["sequence_number"].is_null()) {
            if context.is_altered() {
                event.set("sequence_number", context.shown.sequence);
            }
            context.shown.sequence = event["sequence_number"].number().unwrap_or(0).saturating_add(1);
        }
        events
    }

    fn kept<'a>(&self, event: &'a Node) -> Vec<&'a Node> {
        let done = Some(&event["item"]).filter(|_| event["type"].escaped().ends_with("output_item.done"));
        done.into_iter().chain(event["output"].items()).collect()
    }

    fn error(&self, error: Node, shown: &Shown) -> Node {
        let code = if error["code"].is_string() { &error["code"] } else { &error["type"] };
        object!("type": "error", "code": code, "message": &error["message"], "sequence_number": shown.sequence, "error": &error)
    }

    fn names_events(&self) -> bool {
        true
    }
}

fn response_in(event: &Node) -> &Node {
    if event["response"].is_null() { event } else { &event["response"] }
}

fn is_call(item: &Node) -> bool {
    item["type"].escaped().ends_with("_call")
        && (!item["call_id"].is_null() || item["type"].escaped() == "function_call")
}

fn read_call(item: &Node, index: Option<usize>, progress: &mut Progress) -> usize {
    let (id, kind) = (item["call_id"].str(), item["type"].escaped());
    let known = index.and_then(|_| progress.find(0, index));
    let known = known.or_else(|| progress.calls.iter().position(|call| !id.is_empty() && call.id == id));
    let at = known.unwrap_or_else(|| progress.push(SeenCall { index, ..SeenCall::default() }));
    let call = &mut progress.calls[at];
    call.is_foreign = kind != "function_call";
    // A tool that OpenAI defines has no name but its type.
    call.name = match item["name"].str() {
        name if name.is_empty() && call.is_foreign => kind.trim_end_matches("_call").into(),
        name => qualified(&item["namespace"].str(), &name).into(),
    };
    // OpenAI refuses a reasoning item unless the item with the next id follows it.
    (call.id, call.arguments, call.signature) = (id.into(), item["arguments"].clone(), item["id"].clone());
    at
}

fn edit_call(item: &mut Node, call: &SeenCall) {
    if call.takes_signature {
        item.set("id", &call.signature);
    }
    if let Verdict::Renamed(real) = &call.verdict {
        item.update(&object!("name": &*real.name, "arguments": &*real.arguments));
        item.remove("namespace");
        if !real.namespace.is_empty() {
            item.set("namespace", &*real.namespace);
        }
    }
}

fn show_response(response: &mut Node, context: &mut EventContext) {
    // A response repeats its request's tools.
    let is_ours = |tool: &Node| is_bridge_name(tool["name"].escaped());
    if context.shown.hides_bridge && response["tools"].items().iter().any(is_ours) {
        response.entry("tools").list().retain(|tool| !is_ours(tool));
    }
    if context.is_altered() && !response["output"].is_blank() {
        context.edit_calls(response.entry("output"), is_call, edit_call);
        response.entry("output").list().splice(..0, context.shown.earlier_items.iter().cloned());
    }
}
