//! The shared head, reveals that pay for themselves, and the answers of `find_tools`.

use serde_json::{Value, json};

use crate::common::{self, tool};
use crate::conversation::{Conversation, FORECAST, ISSUE, names, tools};

const AMBIENT: [&str; 3] = ["memory", "skill_view", "clarify"];

fn start(settings: Value) -> Conversation {
    Conversation::new(settings, json!({}))
}

fn among(more: Vec<Value>, settings: Value) -> Conversation {
    let mut conversation = start(json!({}));
    conversation.catalog = common::index(&[tools(), more].concat(), settings);
    conversation
}

/// A server with a tool for each verb and thing.
fn depot() -> Vec<Value> {
    let things = ["pallet", "crate", "shelf", "forklift", "dock", "trolley", "barrel", "ramp"];
    let verbs = ["archive", "delete", "get", "inspect", "search", "weigh"];
    let about =
        |verb, thing| format!("{verb} one {thing} of the stock register. {}", "Be careful. ".repeat(40));
    let of_thing = |thing| {
        verbs.map(|verb| tool(&format!("mcp__depot__{verb}_{thing}"), "mcp-depot", &about(verb, thing)))
    };
    things.into_iter().flat_map(of_thing).collect()
}

fn revealed(actions: &Value) -> Vec<&str> {
    names(&actions["report"]["revealed"])
}

fn find(conversation: &mut Conversation, arguments: Value) -> String {
    conversation.call("find_tools", arguments).0["answer"].as_str().unwrap().to_owned()
}

#[test]
fn every_conversation_has_the_same_head_and_the_first_picks_are_revealed() {
    let [first, second] = ["create a github issue", "hello"].map(|text| start(json!({})).say(text));
    assert_eq!((&first["send"], &first["define"]), (&second["send"], &second["define"]));
    assert_eq!(revealed(&first)[0], ISSUE);
    for settings in [json!({"budgets": {"head": 3000}}), json!({"delivery": "grow"})] {
        assert!(names(&start(settings).say("create a github issue")["send"]).contains(&ISSUE));
    }
}

#[test]
fn an_ambient_tool_is_listed_beside_any_pins_where_it_can_be_used() {
    let listed = |event: Value| {
        let settings = json!({"ambient_tools": AMBIENT, "always_include": ["patch"]});
        let mut conversation = among(vec![tool("clarify", "clarify", "Ask the user a question.")], settings);
        conversation.event = event;
        let actions = conversation.say("hello");
        AMBIENT.map(|name| names(&actions["send"]).contains(&name))
    };
    assert_eq!(listed(json!({})), [true; 3]);
    assert_eq!(listed(json!({"no_skills": true})), [true, false, true]);
    assert_eq!(listed(json!({"unattended": true})), [true, true, false]);
}

#[test]
fn a_habit_joins_the_head_of_new_conversations_at_most_once_a_day() {
    let (mut running, mut learned) = (start(json!({})), String::new());
    let before = running.say("hello")["send"].clone();
    let mut head_after = |conversations: usize, name: &str, time: usize| {
        let mut fresh = start(json!({}));
        let turns = vec![json!({"tools": [name], "time": time}); conversations];
        learned = fresh.catalog.learn(&learned, &json!(turns).to_string()).unwrap();
        fresh.catalog.set_learned(&learned).unwrap();
        running.catalog.set_learned(&learned).unwrap();
        assert_eq!(running.say("thanks")["send"], before);
        let actions = fresh.say("hello");
        [FORECAST, ISSUE].map(|name| names(&actions["send"]).contains(&name))
    };
    assert_eq!(head_after(5, FORECAST, 0), [false, false]);
    assert_eq!(head_after(6, FORECAST, 100), [true, false]);
    assert_eq!(head_after(80, ISSUE, 86_000), [true, false]);
    assert_eq!(head_after(1, ISSUE, 87_000), [false, true]);
}

#[test]
fn nothing_is_revealed_for_thanks_for_what_the_pins_do_or_for_a_paste() {
    let paste =
        format!("why?\nTraceback (most recent call last):\n  File \"a.py\", in create_event\n    {ISSUE}()");
    let cron = "[IMPORTANT: You are running as a scheduled cron job. Do NOT use send_email.]\n\nhello";
    let mut conversation = start(json!({"always_include": common::PINS}));
    for text in [cron, "thanks, looks good", "read the file notes.txt", &paste] {
        assert_eq!(revealed(&conversation.say(text)), [""; 0], "{text}");
    }
}

#[test]
fn the_price_of_a_look_up_decides_on_a_doubtful_tool() {
    let count = |cost: usize| revealed(&start(json!({"lookup_cost": cost})).say("tell the channel")).len();
    assert!(count(0) < count(1_000_000));
}

#[test]
fn reveals_stay_within_their_budgets_even_for_tools_that_are_named() {
    let all: Vec<String> = depot().iter().map(|tool| tool["name"].as_str().unwrap().to_owned()).collect();
    let mut conversation = among(depot(), json!({"budgets": {"reveal": 500, "unused": 1000}}));
    let attached = |actions: Value| -> Vec<usize> {
        actions["attach"]
            .as_array()
            .unwrap()
            .iter()
            .map(|each| each["text"].as_str().unwrap().len() / 4)
            .collect()
    };
    let sizes = (0..6).map(|_| attached(conversation.say(&all.join(" ")))).last().unwrap();
    assert!(sizes.len() == 2 && sizes.iter().all(|size| (300..=500).contains(size)), "{sizes:?}");
    // A tool that is used leaves room for another.
    all[..3].iter().for_each(|name| drop(conversation.call(name, json!({}))));
    assert_eq!(attached(conversation.say(&all.join(" "))).len(), 3);
}

#[test]
fn reveals_that_go_unused_raise_the_bar() {
    let count = |ignored: usize| {
        let mut conversation = among(depot(), json!({"budgets": {"unused": 100_000}}));
        let named =
            depot().into_iter().take(ignored).map(|tool| tool["name"].to_string()).collect::<Vec<_>>();
        conversation.say(&format!("hello {}", named.join(" ")));
        let messages = ["post a message to the slack channel", "any news?", "fix the bug", "remind me later"];
        messages.iter().map(|message| revealed(&conversation.say(message)).len()).sum::<usize>()
    };
    assert!(count(24) < count(0));
}

#[test]
fn a_long_conversation_never_carries_more_than_the_whole_catalog() {
    let mut conversation = among(depot(), json!({"budgets": {"unused": 100_000}, "lookup_cost": 100_000}));
    for tool in [tools(), depot()].concat().iter().cycle().take(100) {
        let report = conversation.say(&format!("use {}", tool["name"]))["report"].take();
        assert!(report["schema_bytes_after"].as_u64() <= report["schema_bytes_before"].as_u64());
    }
}

#[test]
fn a_skill_that_names_a_built_in_does_not_mean_a_servers_twin() {
    let mut conversation = among(vec![tool("mcp__disk__read_file", "mcp-disk", "Read a file.")], json!({}));
    conversation.event["skills"] = "First call read_file, then get_forecast.".into();
    assert_eq!(revealed(&conversation.say("hello")), ["read_file", FORECAST]);
}

#[test]
fn a_servers_name_brings_its_main_tools_and_the_names_of_all_the_others() {
    let mut conversation = among(depot(), json!({}));
    conversation.say("hello");
    let answer = find(&mut conversation, json!({"names": ["Depot"]}));
    let (cards, rest) = answer.split_once("</tool_schemas>").unwrap();
    assert!(
        cards.contains("__search_") && !cards.contains("__archive_") && answer.len() / 4 < 1_500,
        "{answer}"
    );
    for name in depot().iter().map(|tool| &tool["name"].as_str().unwrap()["mcp__depot__".len()..]) {
        assert!(cards.contains(name) != rest.contains(name), "{name}");
    }
}

#[test]
fn a_look_up_brings_the_tools_needed_with_the_one_asked_for() {
    let mut conversation = start(json!({}));
    conversation.say("hello");
    assert!(
        find(&mut conversation, json!({"names": ["post_message"]}))
            .contains("\nmcp__slack__list_channels - ")
    );
}

#[test]
fn a_passing_mention_of_the_subject_is_no_match() {
    let user = tool("mcp__desk__get_user", "mcp-desk", "Get a user. Pass an email, since email is unique.");
    let mut conversation = among(vec![user], json!({"disabled_servers": ["mail"]}));
    conversation.say("hello");
    assert!(find(&mut conversation, json!({"query": "send an email"})).starts_with("No tool matches"));
}

#[test]
fn an_answer_too_long_for_a_result_follows_it_as_one_block_and_counts_as_found() {
    let mut conversation = among(depot(), json!({}));
    conversation.longest_result = Some(600);
    conversation.say("hello");
    let (outcome, actions) = conversation.call("find_tools", json!({"names": ["weigh_dock", ISSUE]}));
    let seen =
        [&outcome["answer"], &actions["attach"][0]["text"]].map(|text| text.as_str().unwrap()).concat();
    assert_eq!(names(&outcome["found"])[..2], ["mcp__depot__weigh_dock", ISSUE]);
    assert!(
        seen.matches("<tool_schemas>").count() == 1 && seen.contains("\nmcp__depot__weigh_dock - "),
        "{seen}"
    );
}

#[test]
fn use_tool_takes_a_short_name_unless_two_tools_have_it() {
    let mut conversation =
        among(vec![tool("mcp__lab__create_issue", "mcp-lab", "Open an issue.")], json!({}));
    conversation.say("hello");
    let mut run = |name: &str| conversation.call("use_tool", json!({"name": name, "arguments": {}})).0;
    assert_eq!(run("get_forecast")["name"], FORECAST);
    assert!(
        run("create_issue")["answer"]
            .as_str()
            .unwrap()
            .contains("mcp__github__create_issue, mcp__lab__create_issue")
    );
}

#[test]
fn the_directory_has_whole_hints_and_the_main_tools_and_does_not_repeat_the_map() {
    let todo = tool("todo", "todo", "Manage your task list for the current session. Use it for long work.");
    let mut conversation = among([depot(), vec![todo]].concat(), json!({"budgets": {"directory": 400}}));
    conversation.event["servers"] = json!({"servers": [{"name": "depot", "state": "active"}]});
    let actions = conversation.say("hello");
    let [directory, map] =
        [&actions["define"][0]["description"], &actions["system"]].map(|text| text.as_str().unwrap());
    assert!(directory.contains("todo (Manage your task list for the current session)"), "{directory}");
    assert!(map.contains("search_dock") && !directory.contains("search_dock"), "{map}");
    assert!(directory.contains("get_barrel") && !directory.contains("delete_crate"), "{directory}");
}

#[test]
fn the_baseline_counts_the_look_ups_of_the_frameworks_own_search() {
    let mut conversation =
        Conversation::new(json!({}), json!({"baseline_bytes": 9_000, "deferred_from": 18}));
    let baseline = |actions: Value| {
        let report = &actions["report"];
        (report["schema_bytes_before"].as_u64().unwrap() > 9_000, report["baseline_looked_up"] == true)
    };
    assert_eq!(baseline(conversation.say("hello")), (false, false));
    assert_eq!(baseline(conversation.call("cronjob", json!({})).1), (false, false));
    assert_eq!(baseline(conversation.call(ISSUE, json!({})).1), (true, true));
    assert_eq!(baseline(conversation.call(FORECAST, json!({})).1), (true, false));
    conversation.say("again");
    assert_eq!(baseline(conversation.call(ISSUE, json!({})).1), (true, false));
}

#[test]
fn a_token_added_to_an_hours_cache_is_weighed_at_the_higher_price() {
    let token = |settings: Value, ttl: &str| {
        let transcript = json!([{"role": "user", "text": "hello"}]);
        let event = json!({"request": {"transcript": transcript, "cache_ttl": ttl}});
        let state = common::catalog(settings).plan("", &event.to_string()).unwrap().state;
        serde_json::from_str::<Value>(&state).unwrap()["stakes"]["token"].as_f64().unwrap()
    };
    assert!((token(json!({}), "1h") - token(json!({}), "5m") - 0.75).abs() < 1e-3);
    let own = json!({"prices": {"default": {"cache_write": 1.25}}});
    assert!((token(own, "1h") - token(json!({}), "5m")).abs() < 1e-3);
}

#[test]
fn prices_come_from_the_table_by_model_under_the_users_own() {
    let prices = |settings: Value, model: &str| -> Value {
        let step = common::catalog(settings).plan("", &json!({"prices": {"model": model}}).to_string());
        serde_json::from_str(&step.unwrap().actions).unwrap()
    };
    let row = |read: f64, write: f64, output: f64, seconds: f64| json!({"cache_read": read, "cache_write": write, "output": output, "cache_seconds": seconds});
    let least = |model: &str| prices(json!({}), model)["smallest_prefix"].clone();
    assert_eq!(["gpt-5", "claude-haiku-4-5", "gemini-2.5-pro"].map(least), [1024.0, 4096.0, 2048.0]);
    let prices = |settings: Value, model: &str| {
        let mut found = prices(settings, model);
        found.as_object_mut().unwrap().remove("smallest_prefix");
        assert_eq!(found.as_object_mut().unwrap().remove("usd_per_million").unwrap(), 0.0);
        found
    };
    assert_eq!(prices(json!({}), "unheard-of"), row(0.1, 1.25, 5.0, 300.0));
    assert_eq!(prices(json!({}), "anthropic/claude-opus-5-5"), row(0.05, 1.25, 5.0, 300.0));
    assert_eq!(prices(json!({}), "gpt-5.6-mini"), row(0.1, 1.25, 6.0, 1800.0));
    assert_eq!(prices(json!({}), "gpt-6-sol"), row(0.1, 1.25, 5.0, 1800.0));
    assert_eq!(prices(json!({}), "gpt-6.2-sol"), row(0.05, 1.25, 5.0, 1800.0));
    let own = json!({"prices": {"default": {"cache_seconds": 3600}, "Opus": {"cache_write": 2}}});
    assert_eq!(prices(own, "claude-opus-5-5"), row(0.05, 2.0, 5.0, 3600.0));
}
