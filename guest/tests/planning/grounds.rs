//! Why each tool is sent or hidden, as `explain` in a request gives it.

use serde_json::{Value, json};

use crate::conversation::{Conversation, FORECAST, ISSUE, names};

const REQUEST: &str = "open a github issue";

fn explained(settings: Value) -> Conversation {
    Conversation::new(settings, json!({"explain": {"names": ["*"]}}))
}

fn grounds<'a>(actions: &'a Value, name: &str) -> &'a Value {
    let tools = actions["grounds"]["tools"].as_array().unwrap();
    tools.iter().find(|tool| tool["name"] == name).unwrap()
}

#[test]
fn each_cause_is_named() {
    for (settings, message, sent, why) in [
        (json!({}), REQUEST, true, "likely"),
        (json!({}), "use mcp__github__create_issue", true, "named"),
        (json!({"always_include": ["*CREATE-issue"]}), "hello", true, "always_include"),
        (json!({"ambient_tools": [ISSUE]}), "hello", true, "ambient"),
        (json!({"mode": "eager"}), "hello", true, "nothing_hidden"),
        (
            json!({"always_include": [ISSUE], "disabled_servers": ["github"]}),
            REQUEST,
            false,
            "disabled_servers",
        ),
        (json!({"budgets": {"reveal": 1}}), REQUEST, false, "over_budget"),
        (json!({"mode": "two_pass"}), REQUEST, false, "two_pass"),
        (json!({"top_k": 0}), REQUEST, false, "beyond_top_k"),
        (json!({}), "thanks!", false, "small_talk"),
    ] {
        let actions = explained(settings.clone()).say(message);
        let tool = grounds(&actions, ISSUE);
        assert_eq!((&tool["sent"], &tool["why"]), (&json!(sent), &json!(why)), "{settings}");
    }
}

#[test]
fn a_pick_is_told_apart_when_a_pin_outscores_it() {
    let actions = explained(json!({"always_include": [ISSUE]})).say(REQUEST);
    let tools = actions["grounds"]["tools"].as_array().unwrap();
    assert_eq!(tools.iter().find(|tool| tool["sent"] == false).unwrap()["why"], "pin_fits_best");
}

#[test]
fn top_k_is_blamed_only_where_raising_it_sends_the_tool() {
    let message = "open a github issue, search my mail and get the weather forecast";
    for delivery in ["stable", "grow"] {
        let say = |top_k| explained(json!({"top_k": top_k, "delivery": delivery})).say(message);
        let (narrow, wide) = (say(1), say(100));
        let tools = narrow["grounds"]["tools"].as_array().unwrap();
        let blamed: Vec<_> = tools.iter().filter(|tool| tool["why"] == "beyond_top_k").collect();
        assert!(!blamed.is_empty(), "{delivery}");
        for tool in blamed {
            assert_eq!(grounds(&wide, tool["name"].as_str().unwrap())["sent"], true, "{delivery} {tool}");
        }
    }
}

#[test]
fn a_forecast_leaves_tools_behind_a_search_that_our_bridge_does_not_replace() {
    let event = json!({
        "explain": {"names": ["*"]}, "deferred_from": 2, "baseline_bytes": 9_000, "own_search": ["seek", "run"],
    });
    for settings in [json!({"mode": "eager"}), json!({"disabled_tools": ["find_tools"]})] {
        let actions = Conversation::new(settings, event.clone()).say(REQUEST);
        assert_eq!((names(&actions["send"]).len(), &actions["grounds"]["listed_alone"]), (2, &json!(2)));
        assert_eq!(actions["report"]["schema_bytes_after"], 9_000);
        assert_eq!(grounds(&actions, ISSUE)["why"], "own_search");
    }
    for settings in [json!({}), json!({"mode": "eager", "disabled_tools": ["run"]})] {
        let actions = Conversation::new(settings, event.clone()).say(REQUEST);
        assert_eq!(
            (&grounds(&actions, ISSUE)["sent"], &actions["grounds"]["own_search"]),
            (&json!(true), &json!([]))
        );
    }
}

#[test]
fn an_alias_may_have_several_keys() {
    for word in ["zorblat", "quux"] {
        let actions = explained(json!({"aliases": {"zorblat, quux": ["forecast"]}})).say(word);
        assert_eq!(actions["grounds"]["tools"][0]["name"], FORECAST, "{word}");
    }
}

#[test]
fn they_agree_with_the_plan_and_do_not_change_it() {
    let (mut asked, mut plain) = (explained(json!({})), Conversation::new(json!({}), json!({})));
    let mut readable = Vec::new();
    for message in [REQUEST, "what is the weather forecast for Oslo?"] {
        let mut actions = asked.say(message);
        let lists = [&actions["send"], &actions["report"]["revealed"]];
        readable.extend(lists.into_iter().flat_map(names).map(str::to_owned));
        for tool in actions["grounds"]["tools"].as_array().unwrap() {
            assert_eq!(tool["sent"], readable.iter().any(|name| tool["name"] == *name), "{tool}");
        }
        actions.as_object_mut().unwrap().remove("grounds");
        assert_eq!((actions, &asked.state), (plain.say(message), &plain.state));
    }
    assert_eq!(grounds(&asked.say("thanks!"), ISSUE)["why"], "sent_earlier");
}

#[test]
fn a_tool_is_found_by_its_short_name_with_its_place_and_its_chance() {
    let event = json!({"explain": {"names": ["GET_FORECAST", "nothing"]}});
    let actions = Conversation::new(json!({}), event).say(REQUEST);
    assert_eq!(actions["grounds"]["names"], json!({"GET_FORECAST": [FORECAST], "nothing": []}));
    assert_eq!(grounds(&actions, FORECAST)["sent"], false);
    let best = &actions["grounds"]["tools"][0];
    assert_eq!((&best["name"], &best["ranking"]["place"]), (&json!(ISSUE), &json!(1)));
    assert!((0.1..1.0).contains(&best["ranking"]["chance"].as_f64().unwrap()));
    assert!(!names(&best["roles"]).is_empty());
}
