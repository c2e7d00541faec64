//! Tools that share a message's words and are not what it asks for. The messages are model-written.

use serde_json::json;
use tool_slimmer_guest::{Catalog, Reason};

use crate::common::{Ask, after, assert_holds, index, tool, tools};

const SERVERS: [(&str, &str, &str); 7] = [
    ("quillpost", "email", "search_emails send_email draft_email delete_email batch_delete_emails"),
    ("daybook", "calendar", "list_events create_event create_events delete_event"),
    ("linear", "issue", "search_issues get_issue create_issue"),
    ("gitlab", "repository", "get_issue create_issue get_merge_request accept_merge_request"),
    ("excel", "workbook", "create_workbook read_range write_range rename_sheet"),
    ("natter", "chat channel", "list_channels post_message add_reaction"),
    ("racks", "mergerequest and machine", "reset_machine start_machine get_machine list_machines"),
];

fn served() -> Catalog {
    let mut all = tools();
    all.retain(|tool| !tool["name"].as_str().unwrap().starts_with("mcp__"));
    for (server, subject, names) in SERVERS {
        let (toolset, described) = (format!("mcp-{server}"), format!("Part of the {subject} API."));
        all.extend(
            names.split(' ').map(|name| tool(&format!("mcp__{server}__{name}"), &toolset, &described)),
        );
    }
    index(&all, json!({"top_k": 3}))
}

#[track_caller]
fn assert_first(cases: &[(&str, &str)]) {
    let catalog = served();
    for (message, wanted) in cases {
        let names = catalog.names(message);
        assert!(names[0].ends_with(wanted), "{message}: {names:?}");
    }
}

#[test]
fn a_tool_for_many_things_yields_unless_there_are_several() {
    let catalog = served();
    let share = |message: &str, bulk, single| {
        catalog.report(message, bulk).score / catalog.report(message, single).score
    };
    for (one, several, bulk, single) in [
        ("add an event", "add these events", "mcp__daybook__create_events", "mcp__daybook__create_event"),
        (
            "delete the email",
            "delete every email",
            "mcp__quillpost__batch_delete_emails",
            "mcp__quillpost__delete_email",
        ),
    ] {
        assert!(share(one, bulk, single) < 0.9 * share(several, bulk, single).min(1.0), "{one}");
    }
}

#[test]
fn a_key_or_a_file_name_points_to_its_product() {
    assert_first(&[
        ("what is KILN-58 about?", "linear__get_issue"),
        ("what is issue #58 about?", "gitlab__get_issue"),
    ]);
    assert!(served().names("put the totals in glazes.xlsx")[0].starts_with("mcp__excel"));
}

#[test]
fn what_the_user_says_not_to_do_is_not_picked() {
    let (catalog, send) = (served(), "mcp__quillpost__send_email");
    let sends = |message: &str| catalog.names(message).iter().any(|name| name == send);
    for message in [
        "write an email to Ines, do not send it",
        "write an email to Ines but don't send it yet",
        "write an email to Ines without sending anything",
        "Write an email to Ines. No need to send the email.",
        "给小林写封邮件，先不要发",
        "Write an email to Ines. Do not call `send_email`.",
        "reply to Ines by email without using the send_email tool",
    ] {
        assert!(!sends(message), "{message}");
    }
    for message in [
        "don't forget to send Ines an email",
        "don't send it to Omar, send the email to Ines",
        "send Ines an email, but don't post in the channel",
        "why don't you send Ines an email",
        "don't forget to call send_email",
        "if there is no answer, never. Use send_email",
        "email Ines \"do not send the kiln\"",
    ] {
        assert!(sends(message), "{message}");
    }
    assert_first(&[("create an issue, but don't use linear", "gitlab__create_issue")]);
}

#[test]
fn a_phrase_that_only_carries_on_has_no_words_to_match() {
    let catalog = served();
    let context = after("what is in my calendar?", "Two things so far.", &["mcp__daybook__list_events"]);
    for message in ["go on", "ok, carry on then", "keep going"] {
        assert_eq!(catalog.reason(message), Reason::LowInformationQuery, "{message}");
        let names = catalog.select(message, &context).unwrap().names;
        assert!(names.iter().all(|name| !name.starts_with("browser")), "{names:?}");
    }
    assert_holds(&catalog.names("go on example.com and click the banner"), "browser_navigate");
}

#[test]
fn a_solid_word_meets_its_halves_even_if_another_tool_writes_it_solid() {
    assert_first(&[("show the mergerequest", "get_merge_request")]);
}

#[test]
fn an_everyday_verb_finds_the_servers_own() {
    let names = served().names("reboot the machine");
    assert_eq!(names.iter().find(|name| name.starts_with("mcp__")).unwrap(), "mcp__racks__reset_machine");
}

#[test]
fn chinese_is_read_around_keys_and_addresses_and_through_parted_words() {
    assert_first(&[
        ("KILN-58是什么情况", "linear__get_issue"),
        ("给那条消息点个赞", "add_reaction"),
        ("在群里说一声窑修好了", "post_message"),
    ]);
    assert_holds(&served().names("给小林发邮件，附上https://example.com/a"), "mcp__quillpost__send_email");
}
