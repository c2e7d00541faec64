//! Exclusions, pins and the guardrails.

use serde_json::json;
use tool_slimmer_guest::{Catalog, Reason, Verdict};

use crate::common::{Ask, PINS, assert_holds, catalog, catalog_with, index, tool, tools};

const DELETE: &str = "mcp__github__delete_repo";
const BUSY: &str = "refund the invoice, send an email, merge the pull request and restart the deployment";

#[test]
fn each_exclusion_beats_a_pin_a_forced_choice_and_an_exact_name() {
    for (key, value, cause) in [
        ("disabled_tools", json!([DELETE]), "disabled_tools"),
        ("always_exclude", json!([DELETE]), "disabled_tools"),
        ("disabled_toolsets", json!(["mcp-github"]), "disabled_toolsets"),
        ("disabled_toolsets", json!(["github"]), "disabled_toolsets"),
        ("disabled_servers", json!(["github"]), "disabled_servers"),
        ("include_mcp_tools", json!(false), "include_mcp_tools"),
    ] {
        let catalog = catalog(json!({key: value, "always_include": [DELETE]}));
        let names = catalog.select(DELETE, &json!({"forced": [DELETE]}).to_string()).unwrap().names;
        assert!(!names.contains(&DELETE.to_owned()), "{key}");
        let report = catalog.report(DELETE, DELETE);
        assert_eq!((report.verdict, report.why, report.score), (Verdict::Excluded, cause, 0.0));
    }
}

#[test]
fn native_tools_can_be_left_out() {
    let names = catalog(json!({"include_native_tools": false, "mode": "eager"})).names("read the file");
    assert_eq!(names.len(), 12);
    assert!(names.iter().all(|name| name.starts_with("mcp__")));
}

#[test]
fn a_server_is_switched_off_under_its_configured_spelling_and_no_other_goes_with_it() {
    let tools =
        [json!({"name": "mcp__my_db__get"}), json!({"name": "mcp__my_db2__get"}), tool("x", "my-db", "")];
    assert_eq!(index(&tools, json!({"disabled_servers": ["my-db"]})).summary().excluded, ["mcp__my_db__get"]);
}

#[test]
fn pins_come_first_in_their_order_and_outside_top_k() {
    let catalog = catalog(json!({"always_include": ["memory", "absent", "cronjob", "memory"], "top_k": 2}));
    let names = catalog.names(BUSY);
    assert_eq!(names[..2], ["memory", "cronjob"]);
    assert_eq!((names.len(), catalog.reason(BUSY)), (4, Reason::Ranked));
}

#[test]
fn the_default_pins_and_the_recovery_tool_are_all_that_a_greeting_gets() {
    let recovery = "tool_slimmer_request_full_tools";
    let tools = [tools(), vec![tool(recovery, "tool-slimmer", "Load every tool.")]].concat();
    let catalog = Catalog::new(&json!(tools).to_string(), "").unwrap();
    for message in ["morning!", "tell me a joke", "hello", "thanks, bye", "", " \n", "🙂", "你好", "hola"]
    {
        assert_eq!(catalog.names(message), [&PINS[..], &[recovery]].concat(), "{message}");
    }
    assert_eq!(catalog.reason("morning!"), Reason::LowInformationQuery);
}

#[test]
fn a_forced_tool_is_kept_whatever_the_message() {
    let selection = catalog(json!({"top_k": 0})).select("hi", r#"{"forced": ["cronjob", "absent"]}"#);
    assert_eq!(selection.unwrap().names, ["cronjob"]);
}

#[test]
fn top_k_zero_means_the_pins_only() {
    let catalog = catalog(json!({"top_k": 0, "always_include": ["terminal"]}));
    assert_eq!((catalog.names(BUSY), catalog.reason(BUSY)), (vec!["terminal".to_owned()], Reason::PinsOnly));
}

#[test]
fn min_score_is_an_inclusive_floor() {
    let best = catalog(json!({})).explain(BUSY, "").unwrap().tools.remove(0);
    assert_holds(&catalog(json!({"min_score": best.score})).names(BUSY), &best.name);
    let strict = catalog(json!({"min_score": best.score + 0.01}));
    assert_eq!((strict.names(BUSY), strict.reason(BUSY)), (vec![], Reason::BelowMinScore));
    assert_eq!(strict.report(BUSY, &best.name).why, "below_min_score");
}

#[test]
fn a_guardrail_sends_every_permitted_tool() {
    for (key, value, reason) in [
        ("mode", json!("eager"), Reason::Eager),
        ("min_total_tools", json!(tools().len() + 1), Reason::BelowMinTotalTools),
        ("min_estimated_reduction_percent", json!(99), Reason::BelowMinEstimatedReductionPercent),
    ] {
        let catalog = catalog(json!({key: value, "disabled_tools": [DELETE]}));
        assert_eq!((catalog.names(BUSY).len(), catalog.reason(BUSY)), (tools().len() - 1, reason));
    }
}

#[test]
fn min_total_tools_counts_excluded_tools_and_is_strict() {
    let catalog = catalog(json!({"min_total_tools": tools().len(), "disabled_tools": [DELETE]}));
    assert_eq!(catalog.reason(BUSY), Reason::Ranked);
}

#[test]
fn switched_off_it_excludes_nothing() {
    let catalog = catalog(json!({"enabled": false, "disabled_tools": [DELETE]}));
    assert_eq!((catalog.names("hi").len(), catalog.reason("hi")), (tools().len(), Reason::Disabled));
}

#[test]
fn tools_named_exactly_are_kept_outside_top_k() {
    let verbs = ["list", "get", "add", "drop", "copy", "lock", "sort", "scan", "mark", "move"];
    let names =
        verbs.iter().flat_map(|v| ["row", "rows", "table", "view"].map(|n| format!("mcp__db__{v}_{n}")));
    let mut similar: Vec<_> =
        names.map(|name| tool(&name, "mcp-db", "List, get, add or drop rows.")).collect();
    similar.push(tool("mcp__sheet__get_row", "mcp-sheet", "Cells."));
    let catalog = catalog_with(&similar, json!({"top_k": 3}));
    let message = "use list_rows, get_row, add_row and drop_row";
    for name in ["db__list_rows", "db__get_row", "db__add_row", "db__drop_row", "sheet__get_row"] {
        let report = catalog.report(message, &format!("mcp__{name}"));
        assert_eq!((report.verdict, report.why), (Verdict::Pinned, "named"), "{name}");
    }
    assert_eq!(catalog.names("Call MCP__DB__SCAN_VIEW.")[0], "mcp__db__scan_view");
}

#[test]
fn an_ordinary_word_names_a_tool_only_when_it_is_set_off() {
    let catalog = catalog(json!({"top_k": 0}));
    assert!(catalog.names("my memory is poor").is_empty());
    for message in ["use `memory`", "use the memory tool", "call memory(add)"] {
        assert_eq!(catalog.names(message), ["memory"], "{message}");
    }
}

#[test]
fn explain_reports_on_no_more_unselected_tools_than_its_limit() {
    let explained = catalog(json!({"top_k": 2})).explain(BUSY, r#"{"limit": 1}"#).unwrap();
    assert_eq!(
        Vec::from_iter(explained.tools.iter().map(|tool| tool.why)),
        ["top_k", "top_k", "beyond_top_k"]
    );
    assert!(explained.tokens_after * 5 < explained.tokens_before);
}
