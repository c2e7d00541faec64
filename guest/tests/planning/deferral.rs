//! Anthropic's tool search.

use serde_json::{Value, json};

use crate::common;
use crate::conversation::{Conversation, FORECAST, ISSUE, names, tools};

const ADVANCED: &str = "advanced-tool-use-2025-11-20";
const CLOUD: &str = "tool-search-tool-2025-10-19";

fn settings(anthropic: Value) -> Value {
    json!({"mode": "anthropic_tool_search", "anthropic": anthropic})
}

fn at(url: &str, model: &str, anthropic: Value) -> Conversation {
    let endpoint = json!({"url": url, "model": model, "betas": ["theirs"]});
    Conversation::new(settings(anthropic), json!({"format": "anthropic", "endpoint": endpoint}))
}

fn start(anthropic: Value) -> Conversation {
    at("", "claude-sonnet-4-6", anthropic)
}

#[test]
fn each_platform_gets_its_own_beta_after_the_hosts() {
    for (url, model, betas) in [
        ("https://api.anthropic.com/v1", "claude-haiku-4-5-20251001", json!(["theirs", ADVANCED])),
        (
            "https://bedrock-runtime.us-east-1.amazonaws.com",
            "us.anthropic.claude-opus-4-5-20251101-v1:0",
            json!(["theirs", CLOUD]),
        ),
        (
            "https://us-east5-aiplatform.googleapis.com/v1",
            "claude-sonnet-5@20260101",
            json!(["theirs", CLOUD]),
        ),
        ("https://aws-external-anthropic.us-west-2.api.aws", "claude-fable-5", Value::Null),
    ] {
        let actions = at(url, model, json!({})).say("hi");
        assert_eq!(actions["report"]["tool_search"], "engaged", "{url}");
        assert_eq!(actions["search"]["betas"], betas, "{url}");
    }
}

#[test]
fn other_endpoints_and_older_models_are_ranked_for_unless_opted_in() {
    for (url, model, obstacle) in [
        ("https://api.anthropic.com.example.org", "claude-opus-5", "unsupported_endpoint"),
        ("https://x.services.ai.azure.com/anthropic", "claude-opus-5", "unsupported_endpoint"),
        ("", "claude-opus-4-1", "unsupported_model"),
        ("", "claude-sonnet-4-20250514", "unsupported_model"),
        ("", "claude-3-7-sonnet-20250219", "unsupported_model"),
    ] {
        let actions = at(url, model, json!({})).say("hi");
        assert_eq!(actions["report"]["tool_search"], obstacle, "{url} {model}");
        assert!(actions.get("search").is_none() && names(&actions["send"]).contains(&"use_tool"));
        let opted_in = at(url, model, json!({"tool_search_supported": true})).say("hi");
        assert_eq!(opted_in["search"]["betas"], json!(["theirs", ADVANCED]));
    }
    let mut chat = start(json!({"tool_search_supported": true}));
    chat.event["format"] = "chat".into();
    assert_eq!(chat.say("hi")["report"]["tool_search"], "unsupported_format");
}

#[test]
fn the_beta_can_be_chosen_or_switched_off_and_never_replaces_unknown_ones() {
    assert_eq!(start(json!({"beta": "a, theirs"})).say("hi")["search"]["betas"], json!(["theirs", "a"]));
    assert!(start(json!({"beta": false})).say("hi")["search"]["betas"].is_null());
    let mut unknown = start(json!({}));
    unknown.event["endpoint"]["betas"] = Value::Null;
    assert!(unknown.say("hi")["search"]["betas"].is_null());
}

#[test]
fn a_tools_own_key_beats_its_servers_and_never_defer_beats_both() {
    let wishes = json!({"github": false, "github/create-issue": true, "meteo": true, "cronjob": true});
    let actions =
        start(json!({"defer_loading": wishes, "defer_native_tools": false, "never_defer": ["get_forecast"]}))
            .say("hi");
    let deferred = names(&actions["search"]["defer"]);
    assert!([ISSUE, "cronjob", "mcp__pg__run_query"].iter().all(|name| deferred.contains(name)));
    assert!(![FORECAST, "memory", "mcp__github__delete_repo"].iter().any(|name| deferred.contains(name)));
    assert!(names(&actions["send"]).ends_with(&deferred));
}

#[test]
fn the_deferred_set_is_fixed_but_for_tools_that_join_or_leave() {
    let mut conversation = start(json!({}));
    let first = conversation.say("what is the weather forecast?");
    assert!(names(&first["search"]["defer"]).contains(&FORECAST));
    let other = start(json!({})).say("open a github issue");
    assert_eq!((&other["send"], &other["system"]), (&first["send"], &first["system"]));
    assert!(first["system"].as_str().unwrap().contains(FORECAST));
    let second = conversation.say("open a github issue");
    assert_eq!((&second["send"], &second["attach"]), (&first["send"], &json!([])));

    let mut changed = tools();
    changed.retain(|tool| tool["name"] != ISSUE);
    changed.push(common::tool("mcp__aa__ring", "mcp-aa", "Ring a bell."));
    conversation.catalog = common::index(&changed, settings(json!({})));
    let mut expected = names(&first["search"]["defer"]);
    expected.retain(|name| *name != ISSUE);
    expected.push("mcp__aa__ring");
    assert_eq!(names(&conversation.say("ring the bell")["search"]["defer"]), expected);
}

#[test]
fn the_guardrail_is_measured_on_the_hot_set() {
    let report = start(json!({})).say("hi")["report"].take();
    let saved = report["estimated_reduction_percent"].as_f64().unwrap();
    assert!(saved > 30.0 && report["anthropic_payload_tools"] == tools().len() + 1);

    let mut demanding = start(json!({}));
    let mut settings = settings(json!({}));
    settings["min_estimated_reduction_percent"] = (saved + 2.0).into();
    demanding.catalog = common::index(&tools(), settings);
    let actions = demanding.say("hi");
    assert!(actions.get("search").is_none() && names(&actions["send"]).len() == tools().len());
}

#[test]
fn a_conversation_remembers_a_refusal_for_that_endpoint_only() {
    let mut conversation = start(json!({}));
    conversation.event["endpoint"]["refused"] = true.into();
    conversation.say("hi");
    conversation.event["endpoint"]["refused"] = false.into();
    assert_eq!(conversation.say("again")["report"]["tool_search"], "refused");
    conversation.event["endpoint"]["model"] = "claude-opus-5".into();
    assert_eq!(conversation.say("again")["report"]["tool_search"], "engaged");
}

#[test]
fn the_local_variant_refers_to_what_our_ranker_finds() {
    let mut conversation = start(json!({"variant": "local"}));
    assert!(conversation.say("hi")["search"]["tool"].is_null());
    let (_, actions) = conversation.call("find_tools", json!({"query": "weather forecast"}));
    assert_eq!(actions["search"]["refer"], json!([{"item": 2, "tools": [FORECAST], "rest": ""}]));
    assert_eq!(conversation.call(FORECAST, json!({})).0["missed"], false);
}
