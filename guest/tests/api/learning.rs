//! What is learned from use, and how it bears on ranking.

use serde_json::{Value, json};
use tool_slimmer_guest::{Catalog, ErrorKind};

use crate::common::{Ask, assert_holds, catalog, catalog_with, refusal, tool};

const REFUND: &str = "mcp__billing__refund_invoice";
const QUERY: &str = "mcp__pg__run_query";

/// Teaches `catalog` one turn many times, and returns the record.
fn teach(catalog: &mut Catalog, message: &str, tools: &[&str], times: usize) -> String {
    let turns = json!(vec![json!({"message": message, "tools": tools}); times]);
    let learned = catalog.learn("", &turns.to_string()).unwrap();
    catalog.set_learned(&learned).unwrap();
    learned
}

#[test]
fn use_breaks_a_tie_until_the_record_is_reset() {
    let twins = [tool("a", "one", "Polish brass."), tool("b", "two", "Polish brass.")];
    let mut catalog = catalog_with(&twins, json!({}));
    let before = catalog.explain("polish brass", "").unwrap();
    assert_eq!(before.selection.names[0], "a");
    teach(&mut catalog, "", &["b"], 20);
    assert_eq!(catalog.names("polish brass")[0], "b");
    assert!(catalog.names("hello").is_empty());
    catalog.set_learned("").unwrap();
    assert_eq!(catalog.explain("polish brass", "").unwrap(), before);
}

#[test]
fn tools_called_together_travel_together() {
    let score = |turns: Value| {
        let mut catalog = catalog(json!({}));
        let learned =
            (0..20).fold(String::new(), |learned, _| catalog.learn(&learned, &turns.to_string()).unwrap());
        catalog.set_learned(&learned).unwrap();
        catalog.report("refund the invoice", QUERY).score
    };
    let together = score(json!([{"tools": [REFUND, QUERY]}, {"tools": []}]));
    assert!(together > score(json!([{"tools": [REFUND]}, {"tools": [QUERY]}])));
}

#[test]
fn words_are_learned_only_on_opt_in_and_never_keys_paths_or_numbers() {
    let message = "placate sk-abc123secret /home/someone/diary 4111111111111111";
    assert!(!teach(&mut catalog(json!({})), message, &[REFUND], 5).contains("placat"));

    let mut opted = catalog(json!({"learning": {"words": true}}));
    let learned = teach(&mut opted, message, &[REFUND], 5);
    assert!(["secret", "diary", "4111"].iter().all(|private| !learned.contains(private)), "{learned}");
    assert_eq!(opted.names("placate them")[0], REFUND);

    let mut opted_out = catalog(json!({}));
    opted_out.set_learned(&learned).unwrap();
    assert!(opted_out.report("placate them", REFUND).score < opted.report("placate them", REFUND).score);
}

#[test]
fn switched_off_it_neither_records_nor_uses() {
    let learned = teach(&mut catalog(json!({})), "", &[QUERY], 20);
    let mut off = catalog(json!({"learning": {"enabled": false}}));
    let before = off.explain("refund the invoice", "");
    assert_eq!(off.learn(&learned, &json!([{"tools": [REFUND]}]).to_string()).unwrap(), learned);
    off.set_learned(&learned).unwrap();
    assert_eq!(off.explain("refund the invoice", ""), before);
}

#[test]
fn a_name_that_is_no_tools_is_not_recorded() {
    let learned = teach(&mut catalog(json!({})), "", &["my_pin_is_1234", QUERY], 1);
    assert!(learned.contains(QUERY) && !learned.contains("1234"));
}

#[test]
fn a_habit_neither_drowns_a_clear_request_nor_revives_an_excluded_tool() {
    let learned = teach(&mut catalog(json!({})), "", &[QUERY, "cronjob"], 1_500);
    let mut catalog = catalog(json!({"top_k": 2, "disabled_tools": ["cronjob"]}));
    catalog.set_learned(&learned).unwrap();
    assert_holds(&catalog.names("refund the invoice"), REFUND);
    assert!(!catalog.names("run the query").contains(&"cronjob".to_owned()));
}

#[test]
fn the_record_stays_bounded() {
    let rng = &mut fastrand::Rng::with_seed(1);
    let mut word = || String::from_iter((0..8).map(|_| rng.lowercase()));
    let mut message = || [word(), word(), word(), word()].join(" ");
    let turns = (0..3_000).map(|_| json!({"tools": [QUERY], "message": message()}));
    let learned =
        catalog(json!({"learning": {"words": true}})).learn("", &Value::from_iter(turns).to_string());
    let record: Value = serde_json::from_str(&learned.unwrap()).unwrap();
    assert!(record["words"].as_object().unwrap().len() <= 4_000);
}

#[test]
fn a_damaged_or_newer_record_is_refused_and_changes_nothing() {
    let mut catalog = catalog(json!({}));
    teach(&mut catalog, "", &[QUERY], 20);
    let before = catalog.explain("refund the invoice", "");
    refusal(catalog.set_learned("{\"turns\":"), ErrorKind::InvalidInput);
    assert!(refusal(catalog.set_learned(r#"{"version": 99}"#), ErrorKind::InvalidInput).contains("upgrade"));
    assert_eq!(catalog.explain("refund the invoice", ""), before);
}
