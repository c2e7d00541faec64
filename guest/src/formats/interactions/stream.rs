//! A stream has events for each step, between those that open and close the interaction.

use super::is_models;
use crate::catalog::own_tools::is_bridge_name;
use crate::formats::stream::{
    EventContext, Obstacle, Progress, SeenCall, Shown, Stream, Verdict, tool_types,
};
use crate::json::{Node, object};

pub struct Interactions;

impl Stream for Interactions {
    fn obstacle(&self, _url: &str, request: &Node) -> Option<Obstacle> {
        if request["background"].is_true() {
            return Some(Obstacle::Background);
        }
        // Computer use comes as calls of functions that no list declares.
        let has_effects = |kind: &str| matches!(kind, "code_execution" | "mcp_server" | "computer_use");
        let runs = !request["agent"].is_null() || !request["environment"].is_null();
        (runs || tool_types(request).any(|(kind, _)| has_effects(kind))).then_some(Obstacle::ProviderTools)
    }

    fn is_structured(&self, request: &Node) -> bool {
        !request["response_format"].is_blank() || request["response_mime_type"].escaped().contains("json")
    }

    fn forbid_calls(&self, request: &mut Node) {
        request.entry("generation_config").set("tool_choice", "none");
    }

    fn read(&self, event: &Node, progress: &mut Progress) -> Vec<usize> {
        let (index, kind) = (event["index"].number(), event["event_type"].escaped());
        let interaction = if event["interaction"].is_object() { &event["interaction"] } else { event };
        progress.usage.update(&interaction["usage"]);
        if kind == "step.start" {
            return Vec::from_iter(
                is_call(&event["step"]).then(|| read_call(&event["step"], index, progress)),
            );
        } else if index.is_some() {
            let at = progress.find(0, index);
            at.inspect(|&at| progress.calls[at].fragments.push_str(event["delta"]["arguments"].escaped()));
            return Vec::from_iter(at);
        }
        if !interaction["id"].is_blank() {
            progress.id = interaction["id"].str().into();
        }
        let status = if kind == "error" { "failed" } else { interaction["status"].escaped() };
        let has_stopped = kind != "interaction.created" && !matches!(status, "" | "in_progress" | "queued");
        progress.has_ended |= kind == "interaction.completed";
        progress.is_closing |= has_stopped || progress.has_ended;
        progress.is_cut |= has_stopped && !matches!(status, "completed" | "requires_action");
        // The last event may repeat the steps that were streamed.
        let (streamed, steps) = (progress.calls.len(), interaction["steps"].items().iter());
        let place = |step: &Node| {
            let is_same = |call: &SeenCall| call.id == step["id"].str() && call.name == step["name"].str();
            let known = progress.calls[..streamed].iter().position(is_same);
            known.unwrap_or_else(|| read_call(step, None, progress))
        };
        steps.filter(|step| is_call(step)).map(place).collect()
    }

    fn show(&self, mut event: Node, context: &mut EventContext) -> Vec<Node> {
        context.renumber(&mut event, "index", 0);
        // A whole response may repeat its request's tools.
        let is_ours = |tool: &Node| is_bridge_name(tool["name"].escaped());
        if context.shown.hides_bridge && event["tools"].items().iter().any(is_ours) {
            event.entry("tools").list().retain(|tool| !is_ours(tool));
        }
        if !context.is_altered() {
            return vec![event];
        }
        let call = context.touched.first().map(|&at| &context.progress.calls[at]);
        let is_in_pieces = call.is_some_and(|call| !call.fragments.is_empty());
        match (&*event["event_type"].str().into_owned(), call.map(|call| call.verdict.clone())) {
            ("interaction.created", _) if context.shown.is_later => return Vec::new(),
            ("step.start" | "step.delta" | "step.stop", Some(Verdict::Dropped))
            | ("step.delta", Some(Verdict::Renamed(_))) => return Vec::new(),
            ("step.start", Some(Verdict::Renamed(real))) if is_in_pieces => {
                event.entry("step").update(&object!("name": &*real.name, "arguments": object!()));
                let delta = object!("type": "arguments_delta", "arguments": &*real.arguments);
                let arguments = object!("event_type": "step.delta", "index": &event["index"], "delta": delta);
                return vec![event, arguments];
            }
            ("step.start", Some(verdict)) => rename(event.entry("step"), &verdict),
            _ if event["interaction"].is_object() => show_interaction(event.entry("interaction"), context),
            _ => show_interaction(&mut event, context),
        }
        vec![event]
    }

    fn kept<'a>(&self, event: &'a Node) -> Vec<&'a Node> {
        // A thought is known by its signature alone.
        let delta = Some(&event["delta"]).filter(|delta| delta["type"].escaped() != "thought_summary");
        let steps = event["steps"].items().iter().chain([&event["step"]]);
        steps.filter(|step| is_models(step)).chain(delta).collect()
    }

    /// The SDK raises on no event. It hands this one to its caller, and wants the code as a string.
    fn error(&self, error: Node, _shown: &Shown) -> Node {
        let code = if error["code"].is_string() { &error["code"] } else { error.either(["status", "type"]) };
        object!("event_type": "error", "error": object!("code": code, "message": &error["message"]))
    }

    fn names_events(&self) -> bool {
        true
    }
}

fn is_call(step: &Node) -> bool {
    step["type"].escaped() == "function_call"
}

fn read_call(step: &Node, index: Option<usize>, progress: &mut Progress) -> usize {
    let (id, name) = (step["id"].str().into(), step["name"].str().into());
    progress.push(SeenCall { index, id, name, arguments: step["arguments"].clone(), ..SeenCall::default() })
}

fn rename(step: &mut Node, verdict: &Verdict) {
    if let Verdict::Renamed(real) = verdict {
        step.update(&object!("name": &*real.name, "arguments": Node::parse(&*real.arguments)));
    }
}

fn show_interaction(interaction: &mut Node, context: &mut EventContext) {
    if context.has_lost_calls(0) && interaction["status"].escaped() == "requires_action" {
        interaction.set("status", "completed");
    }
    if interaction["steps"].is_list() {
        context.edit_calls(interaction.entry("steps"), is_call, |step, call| rename(step, &call.verdict));
    }
}
