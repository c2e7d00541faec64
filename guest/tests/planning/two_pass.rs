//! The catalogue, and schemas on request.

use serde_json::{Value, json};

use crate::conversation::{Conversation, FORECAST, ISSUE, names, tools};

const HYDRATE: &str = "tool_slimmer_hydrate_tools";

fn start(two_pass: Value, disabled: &[&str]) -> Conversation {
    Conversation::new(
        json!({"mode": "two_pass", "two_pass": two_pass, "disabled_tools": disabled}),
        json!({}),
    )
}

#[test]
fn the_limit_is_for_one_call_so_later_requests_do_not_starve() {
    let mut conversation = start(json!({"hydrate_limit": 1}), &["cronjob"]);
    assert_eq!(names(&conversation.say("open a github issue")["send"])[0], HYDRATE);
    let (outcome, actions) = conversation.call(HYDRATE, json!({"tools": ["cronjob", ISSUE, FORECAST]}));
    assert_eq!(actions["report"]["revealed"], json!([ISSUE]));
    assert!(outcome["answer"].as_str().unwrap().contains("ask again for the other 1"));
    let (_, actions) = conversation.call(HYDRATE, json!({"tools": FORECAST}));
    assert_eq!(actions["report"]["two_pass_hydrated_tools"], json!([ISSUE, FORECAST]));
}

#[test]
fn without_the_cache_a_schema_lasts_for_its_turn() {
    for cached in [true, false] {
        let mut conversation = start(json!({"cache_hydrated_tools": cached}), &[]);
        conversation.say("hi");
        let has_it = |actions: Value| actions["report"]["two_pass_hydrated_tools"] == json!([ISSUE]);
        assert!(has_it(conversation.call(HYDRATE, json!({"tools": [ISSUE]})).1));
        assert_eq!(has_it(conversation.say("thanks")), cached);
    }
}

#[test]
fn a_short_catalogue_loses_no_toolset_and_can_leave_their_names_out() {
    let catalogue = |two_pass| start(two_pass, &[]).say("hi")["define"][0]["description"].to_string();
    let short = catalogue(json!({"max_catalog_tools": 3}));
    assert!(short.contains(&format!("and {} more tools", tools().len() - 3)) && short.contains("meteo"));
    assert!(catalogue(json!({})).contains("image_gen:"));
    let bare = catalogue(json!({"include_toolsets": false}));
    assert!(bare.contains("image_generate") && !bare.contains("image_gen:"));
}

#[test]
fn without_the_hydrate_tool_it_ranks_or_sends_everything() {
    let ranked = start(json!({}), &[HYDRATE]).say("open a github issue");
    assert!(
        names(&ranked["report"]["revealed"]).contains(&ISSUE)
            && names(&ranked["send"]).contains(&"find_tools")
    );
    let all = start(json!({"fallback_to_keyword": false}), &[HYDRATE]).say("hi");
    assert_eq!(names(&all["send"]).len(), tools().len());
}
