//! What is known of a tool by what it does, on servers that the lexicon has never heard of.

use serde_json::{Value, json};
use tool_slimmer_guest::Catalog;

use crate::common::{Ask, after, assert_holds, index, tool, tools};

const SERVERS: [(&str, &str, &str); 7] = [
    ("quillpost", "email", "searchEmails readEmail sendEmail deleteEmail listLabels"),
    ("daybook", "calendar", "list-events create-event delete-event check-availability"),
    ("jira", "issue", "search get_issue create_issue get_transitions transition_issue get_issue_watchers"),
    ("natter", "chat", "list_channels post_message get_channel_history"),
    ("ledgerdb", "SQL database", "list_tables describe_table read_query"),
    ("playwright", "browser", "browser_navigate browser_click browser_snapshot browser_type"),
    ("puppeteer", "browser", "navigate click snapshot type"),
];

fn served(settings: Value) -> Catalog {
    let mut all = tools();
    all.retain(|tool| !tool["name"].as_str().unwrap().starts_with("mcp__"));
    for (server, subject, names) in SERVERS {
        let described = format!("Part of the {subject} API.");
        all.extend(
            names
                .split(' ')
                .map(|name| tool(&format!("mcp__{server}__{name}"), &format!("mcp-{server}"), &described)),
        );
    }
    index(&all, settings)
}

fn roles(catalog: &Catalog, name: &str) -> Vec<String> {
    catalog.report("hello", name).matches
}

#[test]
fn a_tool_gets_its_role_from_its_name_and_subject_and_explain_shows_it() {
    let catalog = served(json!({}));
    for (name, role) in [
        ("mcp__quillpost__searchEmails", "role:mail.search"),
        ("mcp__daybook__check-availability", "role:calendar.freebusy"),
        ("mcp__jira__search", "role:tracker.search"),
        ("mcp__jira__get_issue_watchers", "role:tracker.read"),
        ("mcp__puppeteer__click", "role:browser.click"),
    ] {
        assert_eq!(roles(&catalog, name), [role]);
    }
}

#[test]
fn people_need_not_use_a_tools_words_and_a_server_beats_a_built_in() {
    let catalog = served(json!({"top_k": 3}));
    for (message, name) in [
        ("put the optician in my calendar for Thursday 4pm", "mcp__daybook__create-event"),
        ("has the plumber written back yet", "mcp__quillpost__searchEmails"),
        ("count last week's signups in the database by country", "mcp__ledgerdb__read_query"),
        ("which tickets are assigned to me?", "mcp__jira__search"),
        ("move OPS-77 to Done", "mcp__jira__transition_issue"),
        ("let #launch know we are live", "mcp__natter__post_message"),
    ] {
        assert_eq!(catalog.names(message)[0], name, "{message}");
    }
}

#[test]
fn a_question_lowers_a_tool_that_only_writes_unless_it_is_a_request() {
    let catalog = served(json!({}));
    let share = |message: &str| {
        let score = |name| catalog.report(message, name).score;
        score("mcp__quillpost__deleteEmail") / score("mcp__quillpost__searchEmails")
    };
    assert!(share("which emails got deleted") < 0.9 * share("the emails which got deleted"));
    assert!(share("is it set to delete emails") < 0.9 * share("is it possible to delete emails"));
}

#[test]
fn a_tool_brings_the_step_before_it() {
    let catalog = served(json!({"top_k": 3}));
    assert_holds(&catalog.names("move OPS-77 to Done"), "mcp__jira__get_transitions");
    assert_holds(&catalog.names("let #launch know we are live"), "mcp__natter__list_channels");
}

#[test]
fn the_server_that_is_named_or_in_use_beats_its_twin() {
    let catalog = served(json!({"top_k": 4}));
    for server in ["playwright", "puppeteer"] {
        let names = catalog.names(&format!("use {server} to try the signup page"));
        assert!(names.iter().all(|name| name.contains(server)), "{names:?}");
    }
    for (used, click) in [
        ("mcp__playwright__browser_navigate", "mcp__playwright__browser_click"),
        ("mcp__puppeteer__navigate", "mcp__puppeteer__click"),
    ] {
        let names =
            catalog.select("click the blue button", &after("open it", "Done.", &[used])).unwrap().names;
        assert_eq!(names.iter().find(|name| name.starts_with("mcp__")).unwrap(), click);
    }
}

#[test]
fn a_hint_gives_a_role_and_a_wrong_one_is_reported() {
    let with = |role: &str| {
        index(&[tools(), vec![tool("zap", "x", "")]].concat(), json!({"hints": {"zap": {"role": role}}}))
    };
    assert_holds(&with("mail.search").names("anything new in my inbox?"), "zap");
    assert_eq!(with("mail.serch").report("anything new in my inbox?", "zap").score, 0.0);
    assert!(
        with("mail.serch")
            .summary()
            .warnings
            .iter()
            .any(|warning| warning.ends_with("nearest is mail.search"))
    );
}

#[test]
fn a_few_turns_teach_which_tool_of_a_server_this_user_needs() {
    let (mut catalog, watchers) = (served(json!({"top_k": 2})), "mcp__jira__get_issue_watchers");
    assert!(!catalog.names("check jira").contains(&watchers.to_owned()));
    let learned = catalog.learn("", &json!(vec![json!({"tools": [watchers]}); 8]).to_string()).unwrap();
    catalog.set_learned(&learned).unwrap();
    assert_holds(&catalog.names("check jira"), watchers);
}

#[test]
fn a_title_is_indexed_and_solid_words_meet_those_written_apart() {
    let more = vec![
        json!({"name": "t1", "title": "Kiln firing"}),
        json!({"name": "t2", "annotations": {"title": "Glaze mixer"}}),
        tool("get_yarnstash", "a", ""),
        tool("loom_warp", "b", ""),
    ];
    let catalog = index(&[tools(), more].concat(), json!({"top_k": 2}));
    for (message, name) in
        [("kiln", "t1"), ("glaze", "t2"), ("my yarn stash", "get_yarnstash"), ("loomwarp", "loom_warp")]
    {
        assert_holds(&catalog.names(message), name);
    }
}
