//! What is made of a classifier's prediction.

use serde_json::{Value, json};

use crate::conversation::{Conversation, FORECAST, ISSUE, names, tools};

fn start(route: Value) -> Conversation {
    let settings = json!({"mode": "router", "floor_toolsets": ["terminal"], "disabled_tools": ["cronjob"]});
    Conversation::new(settings, json!({"route": route}))
}

#[test]
fn only_the_first_message_is_asked_about_and_only_permitted_toolsets_are_offered() {
    let mut conversation = start(Value::Null);
    let question = conversation.say("is it wet?")["wants"]["route"].take();
    assert_eq!(question["messages"][1]["content"], "is it wet?");
    let offered = names(&question["schema"]["properties"]["toolsets"]["items"]["enum"]);
    assert!(offered.contains(&"meteo") && !offered.contains(&"cronjob"));

    conversation.event["route"] = json!({"answer": r#"{"toolsets": ["meteo"], "confidence": 1}"#});
    let first = conversation.request();
    assert_eq!(names(&first["send"])[..3], ["terminal", FORECAST, "find_tools"]);
    conversation.event["route"] = Value::Null;
    assert_eq!(conversation.say("file a bug")["send"], first["send"]);
}

#[test]
fn an_answer_is_found_among_prose_and_reasoning_and_none_of_its_words_is_kept() {
    for (answer, toolsets) in [
        (
            "<think>{\"toolsets\": []}</think>```json\n{\"toolsets\": [\"Meteo\", \"quokka\"], \"confidence\": \"0.8\"}```",
            json!(["meteo"]),
        ),
        (r#"Sure {x}: {"toolsets": ["mcp-pg"], "confidence": 0.7}"#, json!(["pg"])),
        (r#"{"toolsets": ["none"], "confidence": 1}"#, json!([])),
    ] {
        let mut conversation = start(json!({"answer": answer}));
        let actions = conversation.say("hm");
        assert_eq!(actions["report"]["reason"], "routed");
        assert_eq!(actions["report"]["router_toolsets"], toolsets);
        assert!(!format!("{actions}{}", conversation.state).contains("quokka"));
    }
}

#[test]
fn any_doubt_loads_everything_permitted() {
    let answering = |answer: &str| (json!({"answer": answer}), "hm".to_owned());
    for ((route, message), cause) in [
        (answering(r#"{"toolsets": ["meteo"], "confidence": 0.69}"#), "router_low_confidence"),
        (answering(r#"{"toolsets": [], "confidence": 1}"#), "router_empty_answer"),
        (answering(" "), "router_empty_answer"),
        (answering(r#"{"toolsets": ["meteo"]}"#), "router_malformed_answer"),
        (answering(r#"{"toolsets": ["meteo"], "confidence": 90}"#), "router_malformed_answer"),
        (answering(r#"{"toolsets": ["cronjob"], "confidence": 1}"#), "router_malformed_answer"),
        (answering(r#"{"toolsets": ["pg", "pg"], "confidence": 1}"#), "router_malformed_answer"),
        (answering(r#"{"toolsets": ["met"#), "router_malformed_answer"),
        ((json!({"failure": "timeout"}), "hm".to_owned()), "router_timeout"),
        ((Value::Null, "é".repeat(601)), "router_long_message"),
    ] {
        let actions = start(route).say(&message);
        assert_eq!(actions["report"]["reason"], cause);
        let sent = names(&actions["send"]);
        assert!(sent.len() == tools().len() - 1 && !sent.contains(&"cronjob"), "{cause}");
    }
    assert!(start(Value::Null).say(&"é".repeat(600)).get("wants").is_some());
}

#[test]
fn in_doubt_a_framework_with_a_search_gets_its_own_list() {
    let mut conversation = start(json!({"failure": "timeout"}));
    conversation.event["deferred_from"] = 3.into();
    let actions = conversation.say("what is the weather forecast?");
    let listed = tools().into_iter().take(3).map(|tool| tool["name"].as_str().unwrap().to_owned());
    let mut expected: Vec<_> = listed.filter(|name| name != "cronjob").collect();
    expected.extend(["find_tools".into(), "use_tool".into()]);
    assert_eq!(names(&actions["send"]), expected);
}

#[test]
fn a_call_outside_the_prediction_runs_and_reveals_its_toolset_once() {
    let mut conversation = start(json!({"answer": r#"{"toolsets": ["meteo"], "confidence": 1}"#}));
    let first = conversation.say("hm");
    let (outcome, actions) = conversation.call(ISSUE, json!({}));
    assert!(outcome["answer"].is_null() && outcome["missed"] == true);
    assert_eq!(names(&actions["report"]["revealed"]).len(), 3);
    assert_eq!(actions["send"], first["send"]);
    let (outcome, again) = conversation.call("mcp__github__delete_repo", json!({}));
    assert_eq!((&outcome["missed"], &again["attach"][0]), (&json!(false), &actions["attach"][0]));
    assert!(names(&again["report"]["revealed"]).iter().all(|name| !name.contains("github")));
}
