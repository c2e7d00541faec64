//! Well-formed requests and responses in each format, for the exchange's target to start from.

use libfuzzer_sys::arbitrary::{self, Arbitrary};
use serde_json::{Value, json};

use crate::TOOLS;

#[derive(Arbitrary, Clone, Copy, Debug, PartialEq)]
pub enum Format {
    Chat,
    Anthropic,
    Responses,
    Gemini,
}

/// What a model says. A number picks a tool.
#[derive(Arbitrary, Debug)]
pub enum Part {
    Text,
    Call(u8),
    Bridged(u8),
    LookUp(u8),
    AskForAll,
}

const TEXT: &str = "Done.";

impl Part {
    /// Its name and arguments, if it is a call.
    fn call(&self) -> Option<(&'static str, Value)> {
        let name = |number: &u8| TOOLS[usize::from(*number) % TOOLS.len()].0;
        Some(match self {
            Self::Text => return None,
            Self::Call(tool) => (name(tool), json!({"text": "東京"})),
            Self::Bridged(tool) => ("use_tool", json!({"name": name(tool), "arguments": {}})),
            Self::LookUp(tool) => ("find_tools", json!({"names": [name(tool)]})),
            Self::AskForAll => ("tool_slimmer_request_full_tools", json!({})),
        })
    }
}

impl Format {
    pub fn url(self, is_stream: bool) -> String {
        let path = match self {
            Self::Chat => "chat/completions",
            Self::Anthropic => "messages",
            Self::Responses => "responses",
            Self::Gemini if is_stream => "models/m:streamGenerateContent?alt=sse",
            Self::Gemini => "models/m:generateContent",
        };
        format!("https://provider.invalid/v1/{path}")
    }

    pub fn message(self, role: &str, text: &str) -> Value {
        match self {
            Self::Gemini => json!({"role": role.replace("assistant", "model"), "parts": [{"text": text}]}),
            _ => json!({"role": role, "content": text}),
        }
    }

    pub fn request(self, history: &[Value], is_stream: bool) -> Value {
        let schema = json!({"type": "object", "properties": {"text": {"description": "- ".repeat(100)}}});
        let tools = TOOLS.map(|(name, about)| {
            let mut tool = json!({"name": name, "description": about});
            tool[if self == Self::Anthropic { "input_schema" } else { "parameters" }] = schema.clone();
            if self == Self::Responses {
                tool["type"] = json!("function");
            }
            if self == Self::Chat { json!({"type": "function", "function": tool}) } else { tool }
        });
        match self {
            Self::Gemini => json!({"contents": history, "tools": [{"functionDeclarations": tools}]}),
            Self::Responses => json!({"model": "m", "input": history, "tools": tools, "stream": is_stream}),
            _ => json!({"model": "m", "messages": history, "tools": tools, "stream": is_stream}),
        }
    }

    /// The names that the provider would find in a request's `tools`.
    pub fn declared(self, tools: &Value) -> Vec<&str> {
        let entries = tools.as_array().into_iter().flatten();
        let definitions: Vec<_> = match self {
            Self::Chat => entries.map(|tool| &tool["function"]).collect(),
            Self::Gemini => {
                entries.filter_map(|tool| tool["functionDeclarations"].as_array()).flatten().collect()
            }
            _ => entries.collect(),
        };
        definitions.into_iter().filter_map(|tool| tool["name"].as_str()).collect()
    }

    pub fn response(self, parts: &[Part], is_stream: bool) -> String {
        let items: Vec<_> = parts.iter().take(4).enumerate().map(|(at, part)| self.item(at, part)).collect();
        let has_calls = parts.iter().take(4).any(|part| part.call().is_some());
        let (whole, events) = match self {
            Self::Chat => chat(&items, has_calls),
            Self::Anthropic => anthropic(&items, has_calls),
            Self::Responses => responses(&items),
            Self::Gemini => gemini(&items),
        };
        let write = |event: &Value| match event["type"].as_str() {
            Some(name) => format!("event: {name}\ndata: {event}\n\n"),
            None => format!("data: {event}\n\n"),
        };
        let end = if self == Self::Chat { "data: [DONE]\n\n" } else { "" };
        if is_stream { events.iter().map(write).collect::<String>() + end } else { whole.to_string() }
    }

    fn item(self, at: usize, part: &Part) -> Value {
        let id = format!("call_a1B2c3D4e5F6g7H{at}");
        match (self, part.call()) {
            (Self::Chat, None) => json!(TEXT),
            (Self::Anthropic, None) => json!({"type": "text", "text": TEXT}),
            (Self::Responses, None) => {
                json!({
                    "type": "message", "role": "assistant", "content": [{"type": "output_text", "text": TEXT}]
                })
            }
            (Self::Gemini, None) => json!({"text": TEXT}),
            (Self::Chat, Some((name, input))) => {
                let function = json!({"name": name, "arguments": input.to_string()});
                json!({"index": at, "id": id, "type": "function", "function": function})
            }
            (Self::Anthropic, Some((name, input))) => {
                json!({"type": "tool_use", "id": id, "name": name, "input": input})
            }
            (Self::Responses, Some((name, input))) => {
                json!({"type": "function_call", "call_id": id, "name": name, "arguments": input.to_string()})
            }
            (Self::Gemini, Some((name, input))) => json!({"functionCall": {"name": name, "args": input}}),
        }
    }
}

/// A response as one document, and as the events of a stream.
type Forms = (Value, Vec<Value>);

fn chat(items: &[Value], has_calls: bool) -> Forms {
    let reason = if has_calls { "tool_calls" } else { "stop" };
    let (texts, calls): (Vec<_>, Vec<_>) = items.iter().partition(|item| item.is_string());
    let message = json!({"role": "assistant", "content": texts.first(), "tool_calls": calls});
    let deltas = items
        .iter()
        .map(|item| if item.is_string() { json!({"content": item}) } else { json!({"tool_calls": [item]}) });
    let events = deltas.map(|delta| json!({"choices": [{"index": 0, "delta": delta}]}));
    let end = json!({"choices": [{"index": 0, "delta": {}, "finish_reason": reason}]});
    (
        json!({"choices": [{"index": 0, "message": message, "finish_reason": reason}]}),
        events.chain([end]).collect(),
    )
}

fn anthropic(items: &[Value], has_calls: bool) -> Forms {
    let reason = if has_calls { "tool_use" } else { "end_turn" };
    let mut events = vec![json!({"type": "message_start", "message": {"role": "assistant", "content": []}})];
    for (index, item) in items.iter().enumerate() {
        let mut block = item.clone();
        let delta = match block.get_mut("input") {
            Some(input) => {
                let text = std::mem::replace(input, json!({})).to_string();
                json!({"type": "input_json_delta", "partial_json": text})
            }
            None => json!({"type": "text_delta", "text": std::mem::replace(&mut block["text"], json!(""))}),
        };
        events.push(json!({"type": "content_block_start", "index": index, "content_block": block}));
        events.push(json!({"type": "content_block_delta", "index": index, "delta": delta}));
        events.push(json!({"type": "content_block_stop", "index": index}));
    }
    events.push(json!({"type": "message_delta", "delta": {"stop_reason": reason}}));
    events.push(json!({"type": "message_stop"}));
    (json!({"type": "message", "role": "assistant", "content": items, "stop_reason": reason}), events)
}

fn responses(items: &[Value]) -> Forms {
    let whole = json!({"id": "resp_a1B2c3D4e5F6g7H8", "status": "completed", "output": items});
    let mut events = vec![json!({"type": "response.created", "response": {"id": whole["id"], "output": []}})];
    for (index, item) in items.iter().enumerate() {
        for kind in ["response.output_item.added", "response.output_item.done"] {
            events.push(json!({"type": kind, "output_index": index, "item": item}));
        }
    }
    events.push(json!({"type": "response.completed", "response": whole}));
    (whole, events)
}

fn gemini(items: &[Value]) -> Forms {
    let end = |parts: &[Value]| {
        let content = json!({"role": "model", "parts": parts});
        json!({"candidates": [{"content": content, "finishReason": "STOP"}]})
    };
    let events =
        items.iter().map(|part| json!({"candidates": [{"content": {"role": "model", "parts": [part]}}]}));
    (end(items), events.chain([end(&[])]).collect())
}
