//! A host reduced to its transcript.

use serde_json::{Value, json};
use tool_slimmer_guest::Catalog;

use crate::common;

pub const ISSUE: &str = "mcp__github__create_issue";
pub const FORECAST: &str = "mcp__meteo__get_forecast";

pub struct Conversation {
    pub catalog: Catalog,
    pub state: String,
    /// The keys of every `request` event besides the transcript.
    pub event: Value,
    pub longest_result: Option<usize>,
    transcript: Vec<Value>,
}

/// The usual tools, made long enough for hiding them to pay.
pub fn tools() -> Vec<Value> {
    let mut tools = common::tools();
    tools.iter_mut().for_each(|tool| tool["parameters"]["title"] = "-".repeat(600).into());
    tools
}

pub fn names(list: &Value) -> Vec<&str> {
    list.as_array().expect("a list").iter().filter_map(Value::as_str).collect()
}

impl Conversation {
    pub fn new(settings: Value, event: Value) -> Self {
        Self {
            catalog: common::index(&tools(), settings),
            state: String::new(),
            event,
            longest_result: None,
            transcript: Vec::new(),
        }
    }

    /// The actions for a new user message.
    pub fn say(&mut self, text: &str) -> Value {
        if !self.transcript.is_empty() {
            self.transcript.push(json!({"role": "assistant", "text": "Done."}));
        }
        self.transcript.push(json!({"role": "user", "text": text}));
        self.request()
    }

    /// The outcome of a call, and the actions for the request that carries its result.
    pub fn call(&mut self, name: &str, arguments: Value) -> (Value, Value) {
        let calls = json!([{"name": name, "arguments": arguments.to_string()}]);
        let event = json!({"calls": {"calls": calls, "longest_result": self.longest_result}});
        let outcome = self.plan(&event).1["calls"][0].take();
        let is_trusted =
            self.catalog.summary().trusted_results.iter().any(|trusted| outcome["name"] == *trusted);
        let text = outcome["answer"].as_str().filter(|_| is_trusted).unwrap_or_default();
        let id = self.transcript.len().to_string();
        self.transcript.push(json!({"role": "assistant"}));
        self.transcript.push(json!({"role": "tool", "id": id, "name": outcome["name"], "text": text}));
        (outcome, self.request())
    }

    pub fn request(&mut self) -> Value {
        self.event["transcript"] = self.transcript.clone().into();
        let (state, actions) = self.plan(&json!({"request": self.event}));
        if actions.get("wants").is_none() {
            self.state = state;
        }
        actions
    }

    fn plan(&self, event: &Value) -> (String, Value) {
        let step = self.catalog.plan(&self.state, &event.to_string()).unwrap();
        (step.state, serde_json::from_str(&step.actions).unwrap())
    }
}
