//! Rewrites a conversation with a scripted model, which looks a tool up and then calls it.

use serde_json::{Value, json};
use tool_slimmer_rust_host::{Chat, Exchanger, Host, compiled};
use wasmtime::component::Linker;
use wasmtime::{Result, Store};

const COMPONENT: &[u8] = include_bytes!("../../../../host-python/tool_slimmer/binding/selector.wasm");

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
    let catalog =
        component.tool_slimmer_selector_api().call_index(&mut store, &tools.to_string(), settings)??;
    let (mut host, mut chat) = (Host { store, component, catalog }, Chat::default());

    let mut messages = vec![json!({ "role": "user", "content": "Hello" })];
    let script = [
        ("find_tools", r#"{"query":"weather forecast"}"#),
        ("use_tool", r#"{"name":"get_forecast","arguments":{"city":"Oslo"}}"#),
    ];
    for (name, arguments) in script {
        println!("{}", host.rewrite(&mut chat, &json!({ "messages": messages, "tools": tools }), json!({}))?);
        let call =
            json!({ "id": name, "type": "function", "function": { "name": name, "arguments": arguments } });
        let mut response =
            json!({ "choices": [{ "message": { "role": "assistant", "tool_calls": [call] } }] });

        host.follow(&mut chat, &mut response, "")?;
        let message = response["choices"][0]["message"].take();
        let call = &message["tool_calls"][0]["function"];
        let result = match host.answer(&chat, call, None)? {
            Value::Null => json!(format!("The caller ran {}.", call["name"])),
            answer => answer,
        };
        messages.extend([message, json!({ "role": "tool", "tool_call_id": name, "content": result })]);
    }
    println!("{}", host.rewrite(&mut chat, &json!({ "messages": messages, "tools": tools }), json!({}))?);
    Ok(())
}
