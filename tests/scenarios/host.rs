//! Runs scenarios on the Rust example's rewriter and relay: `scenarios COMPONENT < steps > outputs`.
//!
//! The input has a list of `[action, input]` for each scenario.

use std::collections::HashMap;
use std::io::{self, read_to_string, stdin};

use serde_json::{Value, from_str, json};
use tool_slimmer_rust_host::relay::{Connection, Relay, Request, Response};
use tool_slimmer_rust_host::{Chat, Exchanger, Host, compiled, tools_in};
use wasmtime::component::Linker;
use wasmtime::{Result, Store, bail, error::Context};

const GAINS: [&str; 5] = ["usage", "called", "missed", "found", "recovery_calls"];
const TIME: u64 = 1_800_000_000;

fn main() -> Result<()> {
    let Some(path) = std::env::args().nth(1) else { bail!("name the component's file") };
    let wasm = compiled::load(&std::fs::read(path)?)?;
    let mut outputs = Vec::new();
    for steps in from_str::<Vec<Vec<(String, Value)>>>(&read_to_string(stdin())?)? {
        let mut store = Store::new(wasm.engine(), ());
        let component = Exchanger::instantiate(&mut store, &wasm, &Linker::new(wasm.engine()))?;
        let catalog = component.tool_slimmer_selector_api().call_index(&mut store, "[]", "")??;
        let (mut host, mut scenario) = (Host { store, component, catalog }, Scenario::default());
        let run = |(action, given): (String, Value)| {
            scenario
                .run(&mut host, &action, given)
                .unwrap_or_else(|error| json!({ "error": error.to_string() }))
        };
        outputs.push(steps.into_iter().map(run).collect());
    }
    println!("{}", Value::Array(outputs));
    Ok(())
}

/// What the example leaves to its caller: settings, storage, learning and retries.
#[derive(Default)]
struct Scenario {
    settings: String,
    toolsets: Value,
    endpoints: String,
    learned: String,
    chats: HashMap<String, Chat>,
    /// The input of the latest `rewrite`.
    latest: Value,
    relay: Relay,
}

impl Scenario {
    fn run(&mut self, host: &mut Host, action: &str, mut given: Value) -> Result<Value> {
        let chat = self.chats.entry(self.latest["conversation"].to_string()).or_default();
        let api = host.component.tool_slimmer_selector_api();
        match action {
            "start" => {
                let (settings, platform) = (given["settings"].to_string(), text(&given["platform"]));
                self.settings = api.call_resolve_settings(&mut host.store, &settings, &platform)??.settings;
                (self.toolsets, self.endpoints) = (given["toolsets"].take(), String::new());
                self.relay = Relay::new(self.settings.clone());
            }
            "relay" => {
                let opening =
                    json!({ "method": "POST", "url": given["url"], "name": "scenario", "time": TIME });
                let request = Request { opening, body: &given["request"].to_string() };
                let mut replay = Replay { given, sent: Vec::new(), status: Value::Null, body: Vec::new() };
                self.relay.serve(&mut host.store, &host.component, &request, &mut replay)?;
                let body = String::from_utf8(replay.body)?;
                return Ok(json!({ "sent": replay.sent, "status": replay.status, "body": body }));
            }
            "store" => self.learned = text(&given["learned"]),
            "fork" => {
                let parent = self.chats.get(&given[0].to_string()).cloned().unwrap_or_default();
                self.chats.insert(given[1].to_string(), parent);
            }
            "rewrite" => return self.rewrite(host, given),
            "unwrap" => {
                let done =
                    host.follow(chat, &mut given, &json!({ "endpoints": self.endpoints }).to_string())?;
                self.endpoints = done.endpoints;
                if !done.observations.is_empty() {
                    let api = host.component.tool_slimmer_selector_api().catalog();
                    self.learned =
                        api.call_learn(&mut host.store, host.catalog, &self.learned, &done.observations)??;
                }
                let report: Value = from_str(&done.report)?;
                return Ok(json!([given, GAINS.map(|key| &report[key])]));
            }
            "answer" => {
                let call = json!({ "name": given[0], "arguments": text(&given[1]) });
                return host.answer(chat, &call, self.latest["situation"]["longest_result"].as_u64());
            }
            "fail" => {
                let failure =
                    json!({ "statuses": [given["status"]], "message": given["message"] }).to_string();
                let api = host.component.tool_slimmer_selector_rewriting();
                let noted =
                    api.call_note_failure(&mut host.store, &chat.ticket, &self.endpoints, &failure)??;
                self.endpoints = noted.endpoints;
                return Ok(json!(noted.retry));
            }
            "learned" if self.learned.is_empty() => return Ok(json!(0)),
            "learned" => return Ok(from_str::<Value>(&self.learned)?["turns"].take()),
            _ => bail!("not an action: {action}"),
        }
        Ok(Value::Null)
    }

    fn rewrite(&mut self, host: &mut Host, given: Value) -> Result<Value> {
        self.latest = given;
        let (request, mut facts) = (&self.latest["request"], self.latest["situation"].clone());
        let Some(tools) = tools_in(request) else { return Ok(request.clone()) };
        let conventions = json!({ "no_bridge": facts["can_bridge"] == false });
        let tools = json!({ "tools": tools, "toolsets": self.toolsets, "conventions": conventions });
        let api = host.component.tool_slimmer_selector_api();
        host.catalog.resource_drop(&mut host.store)?;
        host.catalog = api.call_index(&mut host.store, &tools.to_string(), &self.settings)??;
        // A torn record is refused, and the request is ranked without it.
        api.catalog().call_set_learned(&mut host.store, host.catalog, &self.learned)?.ok();
        let excluded = api.catalog().call_summary(&mut host.store, host.catalog)?.excluded;

        facts["route"] = json!({ "answer": text(&facts["classifier"]) });
        (facts["endpoints"], facts["time"]) = (json!(self.endpoints), json!(TIME));
        let chat = self.chats.entry(self.latest["conversation"].to_string()).or_default();
        host.rewrite(chat, request, facts).or_else(|error| without(request.clone(), &excluded).context(error))
    }
}

/// Plays the recorded provider of a `relay` step, and keeps what each end got.
struct Replay {
    given: Value,
    sent: Vec<Value>,
    status: Value,
    body: Vec<u8>,
}

impl Connection for Replay {
    fn send(&mut self, body: &str, _headers: &Value) -> io::Result<Response> {
        let head = self.given["responses"][self.sent.len()].take();
        self.sent.push(from_str(body)?);
        let mut rest = head["body"].as_str().ok_or(io::ErrorKind::ConnectionReset)?.as_bytes();
        let (mut cuts, mut chunks) =
            (self.given["cuts"].as_array().into_iter().flatten().cycle(), Vec::new());
        while !rest.is_empty() {
            let length = cuts.next().and_then(Value::as_u64).map_or(rest.len(), |length| length as usize);
            chunks.extend(rest.split_off(..length.min(rest.len())).map(|chunk| Ok(chunk.to_vec())));
        }
        let head = json!({ "status": head["status"], "headers": head["headers"] });
        Ok(Response { head, chunks: Box::new(chunks.into_iter()) })
    }

    fn respond(&mut self, head: &Value) {
        self.status = head["status"].clone();
    }

    fn write(&mut self, bytes: &[u8]) {
        self.body.extend(bytes);
    }
}

/// What is sent in the chat format when the component refuses a request.
fn without(mut request: Value, excluded: &[String]) -> Option<Value> {
    request["tools"].as_array_mut()?.retain(|tool| !excluded.contains(&text(&tool["function"]["name"])));
    Some(request)
}

/// A string as it is, and any other value as JSON.
fn text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}
