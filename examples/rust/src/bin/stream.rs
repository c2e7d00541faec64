//! Relays the stream of a scripted model, which looks a tool up and then calls it.
//! The client sees only the call.

use std::io::{self, Write};

use serde_json::{Value, json};
use tool_slimmer_rust_host::relay::{Connection, Relay, Request, Response};
use tool_slimmer_rust_host::{Exchanger, compiled};
use wasmtime::component::Linker;
use wasmtime::{Result, Store};

const COMPONENT: &[u8] = include_bytes!("../../../../host-python/tool_slimmer/binding/selector.wasm");

/// The calls that the model has yet to make. The client is the standard output.
struct Script(std::vec::IntoIter<(&'static str, &'static str)>);

impl Connection for Script {
    fn send(&mut self, _body: &str, _headers: &Value) -> io::Result<Response> {
        let (name, arguments) = self.0.next().ok_or(io::ErrorKind::ConnectionRefused)?;
        let function = json!({ "name": name, "arguments": arguments });
        let id = format!("call_{}", self.0.len());
        let call = json!({ "index": 0, "id": id, "type": "function", "function": function });
        let events = [
            json!({ "choices": [{ "index": 0, "delta": { "role": "assistant", "tool_calls": [call] } }] })
                .to_string(),
            json!({ "choices": [{ "index": 0, "delta": {}, "finish_reason": "tool_calls" }] }).to_string(),
            "[DONE]".to_owned(),
        ];
        Ok(Response {
            head: json!({ "status": 200, "headers": { "content-type": "text/event-stream" } }),
            chunks: Box::new(events.into_iter().map(|event| Ok(format!("data: {event}\n\n").into_bytes()))),
        })
    }

    fn respond(&mut self, head: &Value) {
        println!("HTTP {}\n", head["status"]);
    }

    fn write(&mut self, bytes: &[u8]) {
        io::stdout().write_all(bytes).expect("the standard output is open");
    }
}

fn main() -> Result<()> {
    let tools = Value::from_iter(["get_forecast", "create_event", "send_invoice"].map(|name| {
        let parameters = json!({ "type": "object", "properties": { "city": { "type": "string" } } });
        json!({ "type": "function", "function": { "name": name, "parameters": parameters } })
    }));
    let wasm = compiled::load(COMPONENT)?;
    let mut store = Store::new(wasm.engine(), ());
    let component = Exchanger::instantiate(&mut store, &wasm, &Linker::new(wasm.engine()))?;
    // So few tools would otherwise all be sent.
    let settings = r#"{"min_total_tools": 0, "min_estimated_reduction_percent": 0}"#;
    let resolved =
        component.tool_slimmer_selector_api().call_resolve_settings(&mut store, settings, "")??;

    let body =
        json!({ "messages": [{ "role": "user", "content": "Hello" }], "tools": tools, "stream": true });
    let opening =
        json!({ "method": "POST", "url": "https://provider.invalid/v1/chat/completions", "name": "example" });
    let script = vec![
        ("find_tools", r#"{"query":"weather forecast"}"#),
        ("use_tool", r#"{"name":"get_forecast","arguments":{"city":"Oslo"}}"#),
    ];
    let request = Request { opening, body: &body.to_string() };
    Relay::new(resolved.settings).serve(&mut store, &component, &request, &mut Script(script.into_iter()))
}
