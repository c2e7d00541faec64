//! The planner's parsers. The input's lines are settings, a stored state, and then events.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &str| {
    let mut lines = input.lines();
    let settings = serde_json::from_str(lines.next().unwrap_or_default()).unwrap_or(serde_json::json!({}));
    let Some(catalog) = tool_slimmer_fuzz::catalog(settings, 0) else { return };
    let mut state = lines.next().unwrap_or_default().to_owned();
    for event in lines {
        tool_slimmer_fuzz::plan(&catalog, &mut state, event);
    }
});
