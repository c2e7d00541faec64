//! Settings as people write them, their errors, and profiles.

use serde_json::{Value, json};
use tool_slimmer_guest::{Catalog, ErrorKind, resolve_settings};

use crate::common::{PINS, refusal};

fn on(platform: &str, given: &Value) -> Value {
    serde_json::from_str(&resolve_settings(&given.to_string(), platform).unwrap().settings).unwrap()
}

#[test]
fn nothing_at_all_gives_the_defaults() {
    let defaults = on("", &json!({}));
    let expected = json!({
        "enabled": true, "mode": "hybrid", "delivery": "stable", "top_k": 8, "always_include": PINS,
        "disabled_tools": [], "include_mcp_tools": true, "include_native_tools": true, "min_total_tools": 0,
        "min_estimated_reduction_percent": 5.0, "min_score": 0.25, "fail_open": true, "dry_run": false,
        "log_decisions": true, "learning": {"enabled": true, "words": false},
    });
    for (key, value) in expected.as_object().unwrap() {
        assert_eq!(&defaults[key], value, "{key}");
    }
    assert_eq!(resolve_settings("", ""), resolve_settings("null", ""));
    assert_eq!(on("", &json!({"top_k": null, "budgets": null, "profiles": {"cli": null}})), defaults);
}

#[test]
fn lenient_spellings_equal_clean_ones() {
    for (written, clean) in [
        (json!({"Top-K": " 3 ", "MODE": "Keyword"}), json!({"top_k": 3, "mode": "keyword"})),
        (json!({"top_k": 3.0, "delivery": "per-turn"}), json!({"top_k": 3, "delivery": "per_turn"})),
        (json!({"dry_run": "Yes", "fail_open": 0}), json!({"dry_run": true, "fail_open": false})),
        (json!({"min_estimated_reduction_percent": "20%"}), json!({"min_estimated_reduction_percent": 20})),
        (json!({"always_include": "a, b"}), json!({"always_include": ["a", "b"]})),
        (json!({"always_include": null}), json!({"always_include": []})),
        (json!({"always_exclude": [" a ", null, "", 7]}), json!({"disabled_tools": ["a", "7"]})),
        (json!({"aliases": {"bug": "issue"}}), json!({"aliases": {"bug": ["issue"]}})),
        (json!({"hints": {"a": {"examples": "x, y"}}}), json!({"hints": {"a": {"examples": ["x, y"]}}})),
    ] {
        assert_eq!(on("", &written), on("", &clean), "{written}");
        assert_ne!(on("", &written), on("", &json!({})), "{written}");
        assert_eq!(on("", &on("", &written)), on("", &clean), "resolving twice changes {written}");
    }
}

#[test]
fn both_spellings_of_the_exclusions_apply() {
    let resolved = on("", &json!({"always_exclude": ["a"], "disabled_tools": ["b"]}));
    assert_eq!(resolved["disabled_tools"], json!(["a", "b"]));
}

#[test]
fn the_older_plugins_modes_and_keys_are_accepted() {
    for mode in ["eager", "keyword", "hybrid", "anthropic_tool_search", "two_pass"] {
        let given = json!({
            "mode": mode,
            "never_defer": ["terminal"],
            "anthropic": {"variant": "regex", "tool_search_supported": null, "defer_native_tools": true},
            "two_pass": {"hydrate_limit": 4},
        });
        assert_eq!(Catalog::new("[]", &given.to_string()).err(), None, "{mode}");
    }
}

#[test]
fn a_bad_value_is_refused_with_its_path_and_what_would_do() {
    for (given, expected) in [
        (json!({"top_k": -1}), "top_k must be a whole number, 0 or more, not -1"),
        (json!({"top_k": 2.5}), "top_k must be a whole number"),
        (json!({"top_k": true}), "top_k must be a whole number"),
        (json!({"min_score": "nan"}), "min_score must be a number"),
        (json!({"min_score": "inf"}), "min_score must be a number"),
        (json!({"min_estimated_reduction_percent": 101}), "from 0 to 100"),
        (json!({"mode": "fast"}), "mode must be one of eager, keyword, hybrid"),
        (json!({"dry_run": "maybe"}), "dry_run must be true or false"),
        (json!({"disabled_tools": {"a": 1}}), "disabled_tools must be a list"),
        (json!({"disabled_tools": [false]}), "quote words such as on or no"),
        (json!({"aliases": ["a"]}), "aliases must be a mapping"),
        (json!({"hints": {"a": {"prior": 2}}}), "hints.a.prior must be a number, from 0 to 1"),
        (json!({"budgets": {"head": "lots"}}), "budgets.head must be"),
        (json!({"profiles": {"slack": {"top_k": "x"}}}), "profiles.slack.top_k must be"),
        (json!(["top_k"]), "the settings must be a mapping"),
    ] {
        let message = refusal(resolve_settings(&given.to_string(), "cli"), ErrorKind::InvalidSettings);
        assert!(message.contains(expected), "{given}: {message}");
        assert_eq!(refusal(Catalog::new("[]", &given.to_string()), ErrorKind::InvalidSettings), message);
    }
}

#[test]
fn an_unknown_key_is_ignored_with_the_nearest_valid_one() {
    let resolved = resolve_settings(r#"{"topk": 3, "budgets": {"haed": 1}}"#, "").unwrap();
    assert_eq!(resolved.settings, resolve_settings("", "").unwrap().settings);
    assert_eq!(
        resolved.warnings,
        [
            "unknown setting budgets.haed is ignored; did you mean head?",
            "unknown setting topk is ignored; did you mean top_k?"
        ]
    );
}

#[test]
fn profiles_apply_over_the_base_and_the_default_profile() {
    let given = json!({
        "top_k": 1, "always_include": ["a"], "disabled_tools": ["x"],
        "aliases": {"p": "base", "q": "base"}, "budgets": {"head": 10},
        "profiles": {
            "cli": {"top_k": 3, "always_include": ["b"], "always_exclude": ["z"],
                    "aliases": {"q": "cli"}, "budgets": {"reveal": 20}},
            "default": {"top_k": 2, "disabled_tools": ["y"]},
            "slack": {"disabled_tools": []},
        },
    });
    let cli = on("cli", &given);
    assert_eq!([&cli["top_k"], &cli["budgets"]["head"], &cli["budgets"]["reveal"]], [3, 10, 20]);
    assert_eq!(cli["always_include"], json!(["b"]));
    assert_eq!(cli["disabled_tools"], json!(["x", "y", "z"]));
    assert_eq!(cli["aliases"], json!({"p": ["base"], "q": ["cli"]}));
    assert!(cli.get("profiles").is_none());
    for platform in ["", "slack", "unheard_of"] {
        let other = on(platform, &given);
        assert_eq!((&other["top_k"], &other["disabled_tools"]), (&json!(2), &json!(["x", "y"])));
    }
}

#[test]
fn a_platform_goes_by_several_names() {
    let names = [("TUI", "cli"), ("console", "chat"), (" Telegram-Bot ", "telegram"), ("scheduled", "cron")];
    for (one, other) in names.into_iter().flat_map(|(a, b)| [(a, b), (b, a)]) {
        assert_eq!(on(one, &json!({"profiles": {other: {"top_k": 3}}}))["top_k"], 3, "{one}");
    }
}
