//! The parsers behind ranking. The input's lines are tools, settings, a context, a learned record,
//! observations, vectors and a message.
#![no_main]

use serde_json::json;
use tool_slimmer_guest::{Catalog, resolve_settings};

libfuzzer_sys::fuzz_target!(|input: &str| {
    let mut lines = input.splitn(7, '\n');
    let [tools, settings, context, learned, observations, vectors, message] =
        std::array::from_fn(|_| lines.next().unwrap_or_default());
    let _ = resolve_settings(settings, "cli");
    let Ok(mut catalog) = Catalog::new(tools, settings).or_else(|_| Catalog::new(tools, "")) else { return };
    let _ = catalog.set_learned(learned);
    if let Ok(record) = catalog.learn(learned, observations)
        && record != learned
    {
        catalog.set_learned(&record).unwrap();
    }
    let _ = (catalog.passages(), catalog.set_vectors(vectors), catalog.message_passages(message, context));

    let context = if catalog.select(message, context).is_ok() { context } else { "" };
    let explained = catalog.explain(message, context).unwrap();
    assert_eq!(explained.selection, catalog.select(message, context).unwrap());
    assert!(explained.tools.iter().all(|tool| tool.score.is_finite()));
    assert!(catalog.summary().excluded.iter().all(|name| !explained.selection.names.contains(name)));

    let request = json!({"request": {"transcript": [{"role": "user", "text": message}]}});
    let step = catalog.plan("", &request.to_string()).unwrap();
    let find = json!({"name": "find_tools", "arguments": json!({"query": message}).to_string()});
    catalog.plan(&step.state, &json!({"calls": {"calls": [find]}}).to_string()).unwrap();
});
