//! The rewriter's parsers. The input's lines are settings, facts, and then skeletons and responses by turns.
#![no_main]

use std::fmt::Debug;

use serde_json::{Value, from_str, json};
use tool_slimmer_fuzz::{TOOLS, catalog};
use tool_slimmer_guest::{Error, Progress};

libfuzzer_sys::fuzz_target!(|input: &str| {
    let mut lines = input.lines();
    let settings = from_str(lines.next().unwrap_or_default()).unwrap_or(json!({}));
    let Some(catalog) = catalog(settings, 0) else { return };
    let facts = lines.next().unwrap_or_default();
    let (mut state, mut calls) = (String::new(), String::new());
    while let Some(skeleton) = lines.next() {
        let Some(request) = done(|| catalog.rewrite_request(&state, &calls, skeleton, facts)) else {
            continue;
        };
        let plan: Value = from_str(&request.plan).unwrap();
        // The excluded tool is the first of the list.
        assert!(plan["edits"].as_array().unwrap().iter().all(|edit| edit["from"] != "/tools/0"));
        assert!(!request.plan.contains(TOOLS[0].1) || input.contains(TOOLS[0].1));
        (state, calls) = (request.state, request.calls);

        let (ticket, response) = (request.ticket, lines.next().unwrap_or_default());
        if let Some(response) = done(|| catalog.rewrite_response(&state, &calls, &ticket, response, facts)) {
            calls = response.calls;
        }
    }
});

/// The outcome of `step`, which must be repeatable, unless it fails or wants something.
fn done<T: Debug + PartialEq>(step: impl Fn() -> Result<Progress<T>, Error>) -> Option<T> {
    let outcome = step();
    assert_eq!(outcome, step());
    if let Ok(Progress::Done(done)) = outcome { Some(done) } else { None }
}
