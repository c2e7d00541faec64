//! Odd tools and messages, and the limits.

use serde_json::{Value, json};
use tool_slimmer_guest::{Catalog, ErrorKind};

use crate::common::{Ask, assert_holds, catalog, catalog_with, refusal, tool, tools};

const REFUND: &str = "mcp__billing__refund_invoice";

/// The usual tools and one more, given as JSON text.
fn beside(odd: &str) -> Catalog {
    Catalog::new(&format!("[{odd},{}", &json!(tools()).to_string()[1..]), r#"{"always_include": []}"#)
        .unwrap()
}

fn nested(depth: usize) -> String {
    let (open, close) = (r#"{"properties":{"p":"#.repeat(depth - 1), "}}".repeat(depth - 1));
    format!(r#"{{"name":"odd","parameters":{open}{{"properties":{{"zeppelin":{{}}}}}}{close}}}"#)
}

#[test]
fn one_odd_tool_never_stops_the_others() {
    let huge_enum = Value::from_iter((0..100_000).map(|n| format!("value{n}")));
    let odd = [
        r#"{"name":"odd","description":null,"parameters":null}"#,
        r#"{"name":"odd","description":{"en":["x"]},"toolset":7}"#,
        r#"{"name":"odd","parameters":true}"#,
        r#"{"name":"odd","parameters":{"properties":{"a":true,"b":null,"c":[1e999]},"required":"a"}}"#,
        r##"{"name":"odd","parameters":{"$defs":{"n":{"$ref":"#/$defs/n"}},"$ref":"#/$defs/n"}}"##,
        r#"{"name":"odd","description":"lone \ud800 half \u0000"}"#,
        r#"{"name":"odd","function":"no object"}"#,
        &nested(1_000),
        &format!(r#"{{"name":"odd","parameters":{}{}}}"#, "[".repeat(100_000), "]".repeat(100_000)),
        &json!({"name": "odd", "parameters": {"properties": {"a": {"enum": huge_enum}}}}).to_string(),
        &json!({"name": "odd", "description": "x".repeat(1 << 20)}).to_string(),
    ];
    for odd in odd {
        let catalog = beside(odd);
        assert_eq!(catalog.names("refund the invoice")[0], REFUND, "{odd:.80}");
        assert_eq!(catalog.names("use `odd`")[0], "odd", "{odd:.80}");
    }
}

#[test]
fn an_entry_that_is_no_tool_is_skipped_with_a_warning() {
    for entry in ["null", "7", r#""text""#, "[]", "{}", r#"{"name":""}"#, r#"{"name":7}"#] {
        let summary = beside(entry).summary();
        assert_eq!(summary.total_tools, tools().len(), "{entry}");
        assert_eq!(summary.warnings, ["tool number 1 has no name, so it is not ranked"]);
    }
}

#[test]
fn warnings_name_the_tool_that_a_provider_may_refuse() {
    for (schema, fault) in [
        (json!({"anyOf": [{"type": "object"}]}), "anyOf"),
        (json!({"properties": {"child": {"$ref": "#"}}}), "refers to itself"),
        (json!(true), "not a schema object"),
    ] {
        let warnings = beside(&json!({"name": "odd", "parameters": schema}).to_string()).summary().warnings;
        assert!(matches!(&warnings[..], [one] if one.contains("odd") && one.contains(fault)), "{warnings:?}");
    }
    let harmless = json!({"name": "fine", "parameters": {"properties": {"a": {"anyOf": []}}}});
    assert!(beside(&harmless.to_string()).summary().warnings.is_empty());
}

#[test]
fn of_two_tools_with_one_name_the_first_counts() {
    let catalog = catalog_with(&[tool("twin", "a", "First."), tool("twin", "a", "Second.")], json!({}));
    let twins: Vec<_> =
        catalog.tools().filter(|tool| tool.name == "twin").map(|tool| tool.description).collect();
    assert_eq!(twins, ["First."]);
    assert!(catalog.summary().warnings[0].contains("twin is defined more than once"));
}

#[test]
fn schemas_are_indexed_to_depth_32() {
    assert!(!beside(&nested(32)).report("zeppelin", "odd").matches.is_empty());
    assert!(beside(&nested(33)).report("zeppelin", "odd").matches.is_empty());
}

#[test]
fn of_a_huge_message_only_the_ends_are_read() {
    let (catalog, filler) = (catalog(json!({})), "é ".repeat(1_700_000));
    let message = format!("refund the invoice {filler} kubernetes {filler} translate the text");
    let names = catalog.names(&message);
    assert_holds(&names, REFUND);
    assert_holds(&names, "mcp__lingo__translate_text");
    let matches = catalog.report(&message, "mcp__k8s__restart_deployment").matches;
    assert!(matches.iter().all(|word| word.starts_with("role:")), "{matches:?}");
}

#[test]
fn an_empty_catalog_selects_nothing() {
    assert!(Catalog::new("[]", "").unwrap().names("refund the invoice").is_empty());
}

#[test]
fn a_stored_list_of_which_nothing_is_left_is_made_anew() {
    let catalog = catalog(json!({"min_estimated_reduction_percent": 0}));
    let event = json!({"request": {"transcript": [{"role": "user", "text": "hello"}]}}).to_string();
    let first = catalog.plan("", &event).unwrap();
    let mut state: Value = serde_json::from_str(&first.state).unwrap();
    state["head"] = json!({"tools": ["withdrawn"]});
    let next = catalog.plan(&state.to_string(), &event).unwrap();
    let [before, after] = [first, next].map(|step| serde_json::from_str::<Value>(&step.actions).unwrap());
    assert_eq!(after["send"], before["send"]);
}

#[test]
fn a_document_without_tools_is_refused_with_the_fix() {
    for document in ["[{", "7", r#"{"tools": 7}"#, r#"{"name": "one_tool"}"#] {
        assert!(refusal(Catalog::new(document, ""), ErrorKind::InvalidTools).contains("pass a JSON list"));
    }
}

#[test]
fn a_malformed_context_is_refused_without_quoting_it() {
    for context in
        [r#"{"history": "marker"}"#, r#"{"history": ["marker"]}"#, r#"{"limit": "marker"}"#, "marker"]
    {
        let message = refusal(catalog(json!({})).select("hi", context), ErrorKind::InvalidInput);
        assert!(message.contains("context") && !message.contains("marker"), "{message}");
    }
}

#[test]
fn the_limits_are_50_000_tools_and_64_mib() {
    let many = |count| Value::from_iter((0..count).map(|n| json!({"name": format!("t_{n}")}))).to_string();
    assert_eq!(Catalog::new(&many(50_000), "").unwrap().names("use t_49999")[0], "t_49999");
    let message = refusal(Catalog::new(&many(50_001), ""), ErrorKind::LimitExceeded);
    assert!(message.contains("50001 tools") && message.contains("switch some MCP servers off"));
    let heavy = format!(r#"[{{"name":"t","description":"{}"}}]"#, "x".repeat(64 << 20));
    assert!(refusal(Catalog::new(&heavy, ""), ErrorKind::LimitExceeded).contains("65 MiB"));
}
