//! Runs the conformance cases on the wasmtime crate: `conformance COMPONENT < cases > results`.

use std::io::{read_to_string, stdin};

use serde_json::{Value, json};
use tool_slimmer_rust_host::compiled;
use wasmtime::component::{Linker, ResourceAny, bindgen};
use wasmtime::{Result, Store, bail};

use exports::tool_slimmer::selector::api::{Error, ErrorKind, Explanation, Guest, Selection};

// The first release's WIT, so that every case also shows that a host made from it still works.
bindgen!({ path: "../../tests/releases/1.0.0/wit", world: "selector" });

fn main() -> Result<()> {
    let Some(path) = std::env::args().nth(1) else { bail!("name the component's file") };
    // Its code is not optimised, and so differs from what Python's wasmtime makes.
    let wasm = compiled::load(&std::fs::read(path)?)?;
    let mut store = Store::new(wasm.engine(), ());
    let selector = Selector::instantiate(&mut store, &wasm, &Linker::new(wasm.engine()))?;
    let mut host = Host { api: selector.tool_slimmer_selector_api(), store, catalog: None };

    let cases: Vec<Vec<String>> = serde_json::from_str(&read_to_string(stdin())?)?;
    let mut results = Vec::new();
    for case in &cases {
        let outcome = host.run(&case.iter().map(String::as_str).collect::<Vec<_>>())?;
        results.push(outcome.unwrap_or_else(refusal));
    }
    println!("{}", Value::Array(results));
    Ok(())
}

/// One instance serves every case, where the other hosts make one for each catalog.
struct Host<'a> {
    api: &'a Guest,
    store: Store<()>,
    catalog: Option<ResourceAny>,
}

impl Host<'_> {
    fn run(&mut self, case: &[&str]) -> Result<Result<Value, Error>> {
        let (methods, store) = (self.api.catalog(), &mut self.store);
        Ok(match (case, self.catalog) {
            (["index", tools, settings], previous) => {
                match self.api.call_index(&mut *store, tools, settings)? {
                    Ok(catalog) => {
                        self.catalog = Some(catalog);
                        previous.map(|previous| previous.resource_drop(&mut *store)).transpose()?;
                        let s = methods.call_summary(store, catalog)?;
                        Ok(json!([s.checksum, s.total_tools, s.excluded, s.trusted_results, s.warnings]))
                    }
                    Err(error) => Err(error),
                }
            }
            (["resolve-settings", settings, platform], _) => {
                let resolved = self.api.call_resolve_settings(store, settings, platform)?;
                resolved.map(|r| json!([serde_json::from_str::<Value>(&r.settings).ok(), r.warnings]))
            }
            (["tools"], Some(catalog)) => {
                let tools = methods.call_tools(store, catalog)?.into_iter();
                Ok(tools
                    .map(|t| json!([t.name, t.toolset, t.description, t.tokens, t.mcp, t.excluded_by]))
                    .collect())
            }
            (["passages"], Some(catalog)) => Ok(json!(methods.call_passages(store, catalog)?)),
            (["select", a, b], Some(catalog)) => methods.call_select(store, catalog, a, b)?.map(selection),
            (["explain", a, b], Some(catalog)) => {
                methods.call_explain(store, catalog, a, b)?.map(explanation)
            }
            (["plan", a, b], Some(catalog)) => {
                methods.call_plan(store, catalog, a, b)?.map(|step| json!([step.state, step.actions]))
            }
            (["message-passages", a, b], Some(catalog)) => {
                methods.call_message_passages(store, catalog, a, b)?.map(Value::from)
            }
            (["learn", a, b], Some(catalog)) => methods.call_learn(store, catalog, a, b)?.map(Value::from),
            (["set-vectors", a], Some(catalog)) => {
                methods.call_set_vectors(store, catalog, a)?.map(Value::from)
            }
            (["set-learned", a], Some(catalog)) => {
                methods.call_set_learned(store, catalog, a)?.map(Value::from)
            }
            _ => bail!("not a case: {:?}", case.first()),
        })
    }
}

/// Under the name of the class that Python and JavaScript raise.
fn refusal(error: Error) -> Value {
    let class = match error.kind {
        ErrorKind::InvalidTools | ErrorKind::InvalidInput => "InputError",
        ErrorKind::InvalidSettings => "SettingsError",
        ErrorKind::LimitExceeded => "LimitError",
    };
    json!({ "error": class, "message": error.message })
}

fn selection(selection: Selection) -> Value {
    json!([selection.names, case_name(selection.reason)])
}

fn explanation(explanation: Explanation) -> Value {
    let tools = explanation.tools.into_iter().map(|tool| {
        let parts: Value = tool.parts.iter().map(|part| json!([part.label, part.value.to_bits()])).collect();
        let (verdict, score) = (case_name(tool.verdict), tool.score.to_bits());
        json!([tool.name, tool.toolset, verdict, tool.why, score, parts, tool.matches, tool.tokens])
    });
    let (before, after) = (explanation.tokens_before, explanation.tokens_after);
    json!([selection(explanation.selection), tools.collect::<Value>(), before, after])
}

/// `Reason::PinsOnly` as `pins_only`.
fn case_name(case: impl std::fmt::Debug) -> String {
    let debug = format!("{case:?}");
    let name = debug.rsplit("::").next().unwrap_or_default();
    let words = name
        .chars()
        .map(|c| if c.is_uppercase() { format!("_{}", c.to_ascii_lowercase()) } else { c.into() });
    words.collect::<String>().trim_start_matches('_').to_owned()
}
