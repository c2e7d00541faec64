//! Selects tools for each argument: `cargo run --release -- "Will it rain in Oslo?"`.

use serde_json::json;
use tool_slimmer_rust_host::compiled;
use wasmtime::component::{Linker, bindgen};
use wasmtime::{Result, Store};

bindgen!({ path: "../../wit", world: "selector" });

const COMPONENT: &str =
    concat!(env!("CARGO_MANIFEST_DIR"), "/../../host-python/tool_slimmer/binding/selector.wasm");

fn main() -> Result<()> {
    let tools = json!([
        { "name": "get_forecast", "description": "Get the weather forecast for a city: rain, wind and temperature." },
        { "name": "create_event", "description": "Put a meeting or an appointment in the calendar." },
        { "name": "send_invoice", "description": "Send an invoice to a customer." },
        { "name": "translate_text", "description": "Translate text into another language." },
    ]);

    let wasm = compiled::load(&std::fs::read(COMPONENT)?)?;
    let mut store = Store::new(wasm.engine(), ());
    // The component imports nothing, so the linker stays empty.
    let selector = Selector::instantiate(&mut store, &wasm, &Linker::new(wasm.engine()))?;
    let api = selector.tool_slimmer_selector_api();

    // The outer `?` is for a trap, the inner one for the interface's own `error`.
    let catalog = api.call_index(&mut store, &tools.to_string(), r#"{"top_k": 2}"#)??;
    for message in std::env::args().skip(1) {
        let selection = api.catalog().call_select(&mut store, catalog, &message, "")??;
        println!("{message}: {:?}", selection.names);
    }
    catalog.resource_drop(&mut store)
}
