//! A choice has a `delta` in a stream, and a `message` of the same shape in a whole response.

use crate::formats::stream::{EventContext, Obstacle, Progress, SeenCall, Stream, Verdict};
use crate::json::Node;

pub struct Chat;

const MESSAGE: [&str; 2] = ["delta", "message"];

/// Where gateways relay Gemini's thought signature.
const SIGNATURE: &str = "extra_content";

impl Stream for Chat {
    fn obstacle(&self, _url: &str, request: &Node) -> Option<Obstacle> {
        (request["n"].number() > Some(1)).then_some(Obstacle::SeveralAnswers)
    }

    fn is_structured(&self, request: &Node) -> bool {
        request["response_format"]["type"].escaped().starts_with("json")
            || ["guided_json", "structured_outputs", "json_schema", "grammar"]
                .iter()
                .any(|&key| !request[key].is_null())
    }

    fn forbid_calls(&self, request: &mut Node) {
        request.set(if request["tools"].is_blank() { "function_call" } else { "tool_choice" }, "none");
    }

    fn read(&self, event: &Node, progress: &mut Progress) -> Vec<usize> {
        if progress.id.is_empty() {
            progress.id = event["id"].str().into();
        }
        progress.usage.update(&event["usage"]);
        let mut touched = Vec::new();
        for (at, choice) in event["choices"].items().iter().enumerate() {
            let (number, message) = (choice["index"].number().unwrap_or(at), choice.either(MESSAGE));
            for fragment in message["tool_calls"].items() {
                touched.push(read_call(fragment, fragment.either(["function", "custom"]), number, progress));
            }
            if message["function_call"].is_object() {
                touched.push(read_call(Node::null(), &message["function_call"], number, progress));
            }
            progress.is_closing |= !choice["finish_reason"].is_blank();
            progress.is_cut |=
                matches!(choice["finish_reason"].escaped(), "length" | "content_filter" | "error");
        }
        touched
    }

    fn show(&self, mut event: Node, context: &mut EventContext) -> Vec<Node> {
        if !context.is_altered() || !event["choices"].is_list() {
            return vec![event];
        }
        if context.shown.is_later && !context.shown.id.is_empty() {
            event.set("id", &*context.shown.id);
        }
        for (at, choice) in event.entry("choices").list().iter_mut().enumerate() {
            let number = choice["index"].number().unwrap_or(at);
            if context.has_lost_calls(number)
                && matches!(choice["finish_reason"].escaped(), "tool_calls" | "function_call")
            {
                choice.set("finish_reason", "stop");
            }
            if choice.either(MESSAGE).is_object() {
                show_message(choice.entry(choice.spelling(MESSAGE)), number, context);
            }
        }
        vec![event]
    }

    fn kept<'a>(&self, event: &'a Node) -> Vec<&'a Node> {
        event["choices"].items().iter().map(|choice| choice.either(MESSAGE)).collect()
    }
}

/// Adds a fragment to its call, and returns where that is.
fn read_call(fragment: &Node, function: &Node, choice: usize, progress: &mut Progress) -> usize {
    let (index, id, name) = (fragment["index"].number(), fragment["id"].str(), function["name"].str());
    // Some providers give every call the same number, or none.
    let is_another = |known: &SeenCall| {
        let has_own_id = !id.is_empty() && id != known.id;
        !name.is_empty() && !known.name.is_empty() && (has_own_id || (index.is_none() && !fragment.is_null()))
    };
    let known = progress.find(choice, index).filter(|&at| !is_another(&progress.calls[at]));
    let at = known.unwrap_or_else(|| progress.push(SeenCall { choice, index, ..SeenCall::default() }));
    let call = &mut progress.calls[at];
    if call.id.is_empty() {
        call.id = id.into();
    }
    if call.name != name {
        call.name.push_str(&name);
    }
    call.is_foreign |= fragment.is_null() || !fragment["custom"].is_null();
    call.signature.update(&fragment[SIGNATURE]);
    match &function["arguments"] {
        object if object.is_object() => call.arguments = object.clone(),
        text => call.fragments.push_str(text.escaped()),
    }
    at
}

fn show_message(message: &mut Node, choice: usize, context: &mut EventContext) {
    if !message["tool_calls"].items().is_empty() {
        context.edit_calls(message.entry("tool_calls"), |_| true, edit_call);
        message
            .entry("tool_calls")
            .list()
            .iter_mut()
            .for_each(|call| context.renumber(call, "index", choice));
        if message["tool_calls"].is_blank() {
            message.remove("tool_calls");
        }
    }
    if message["function_call"].is_object() {
        let mut legacy = Node::from(vec![message["function_call"].clone()]);
        context.edit_calls(&mut legacy, |_| true, |_, _| {});
        message.set("function_call", &legacy[0]);
    }
    if context.shown.is_later {
        // Some clients would join it to the first round's.
        message.remove("role");
        context.break_before(message, "content");
    }
}

/// A renamed call comes whole in its first fragment.
fn edit_call(fragment: &mut Node, call: &SeenCall) {
    if call.takes_signature && !call.is_shown {
        fragment.set(SIGNATURE, &call.signature);
    }
    let Verdict::Renamed(real) = &call.verdict else { return };
    let function = fragment.entry("function");
    if call.is_shown {
        function.remove("name");
        function.set("arguments", "");
    } else {
        function.set("name", &*real.name);
        let is_object = call.arguments.is_object();
        function.set(
            "arguments",
            if is_object { Node::parse(&*real.arguments) } else { (*real.arguments).into() },
        );
    }
}
