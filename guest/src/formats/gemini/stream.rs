//! Each event is a response of its own, and a call comes whole.

use super::CALL;
use crate::formats::stream::{EventContext, Obstacle, Progress, SeenCall, Stream, Verdict};
use crate::json::{Node, object};

pub struct Gemini;

const SIGNATURE: &str = "thoughtSignature";
const GENERATION: [&str; 2] = ["generationConfig", "generation_config"];
const TOOL_CONFIG: [&str; 2] = ["toolConfig", "tool_config"];

impl Stream for Gemini {
    fn obstacle(&self, url: &str, request: &Node) -> Option<Obstacle> {
        let runs = |tool: &Node| {
            ["codeExecution", "code_execution", "mcpServers", "mcp_servers"]
                .iter()
                .any(|&key| !tool[key].is_null())
        };
        let streams_a_list = url.contains("streamGenerateContent") && !url.contains("alt=sse");
        if request["tools"].items().iter().any(runs) {
            Some(Obstacle::ProviderTools)
        } else if streams_a_list
            || request.either(TOOL_CONFIG)["functionCallingConfig"]["streamFunctionCallArguments"].is_true()
        {
            Some(Obstacle::StreamForm)
        } else {
            let count = request.either(GENERATION).either(["candidateCount", "candidate_count"]).number();
            (count > Some(1)).then_some(Obstacle::SeveralAnswers)
        }
    }

    fn is_structured(&self, request: &Node) -> bool {
        !matches!(
            request.either(GENERATION).either(["responseMimeType", "response_mime_type"]).escaped(),
            "" | "text/plain"
        )
    }

    fn forbid_calls(&self, request: &mut Node) {
        let config = request.entry(request.spelling(TOOL_CONFIG));
        config.set(
            config.spelling(["functionCallingConfig", "function_calling_config"]),
            object!("mode": "NONE"),
        );
    }

    fn read(&self, event: &Node, progress: &mut Progress) -> Vec<usize> {
        progress.usage.update(&event["usageMetadata"]);
        let mut touched = Vec::new();
        for candidate in event["candidates"].items() {
            for part in candidate["content"]["parts"].items().iter().filter(|part| is_call(part)) {
                let function = part.either(CALL);
                touched.push(progress.push(SeenCall {
                    choice: candidate["index"].number().unwrap_or(0),
                    id: function["id"].str().into(),
                    name: function["name"].str().into(),
                    arguments: function["args"].clone(),
                    signature: part[SIGNATURE].clone(),
                    ..SeenCall::default()
                }));
            }
            progress.is_closing |= !candidate["finishReason"].is_blank();
            progress.is_cut |= !matches!(candidate["finishReason"].escaped(), "" | "STOP");
        }
        touched
    }

    fn show(&self, mut event: Node, context: &mut EventContext) -> Vec<Node> {
        if !context.is_altered() || !event["candidates"].is_list() {
            return vec![event];
        }
        for candidate in
            event.entry("candidates").list().iter_mut().filter(|each| !each["content"]["parts"].is_blank())
        {
            let parts = candidate.entry("content").entry("parts");
            context.edit_calls(parts, is_call, |part, call| {
                if call.takes_signature {
                    part.set(SIGNATURE, &call.signature);
                }
                if let Verdict::Renamed(real) = &call.verdict {
                    let function = part.entry(part.spelling(CALL));
                    function.update(&object!("name": &*real.name, "args": Node::parse(&*real.arguments)));
                }
            });
            let spoken = parts.list().iter_mut().filter(|part| !part["thought"].is_true());
            spoken.for_each(|part| context.break_before(part, "text"));
            if parts.is_blank() {
                if candidate["finishReason"].is_blank() {
                    return Vec::new();
                }
                // Clients take an event without parts for a failure.
                candidate.entry("content").set("parts", vec![object!("text": "")]);
            }
        }
        vec![event]
    }

    fn kept<'a>(&self, event: &'a Node) -> Vec<&'a Node> {
        vec![&event["candidates"][0]["content"]]
    }
}

fn is_call(part: &Node) -> bool {
    !part.either(CALL).is_null()
}
