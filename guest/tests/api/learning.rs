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

/// How many counts a table of the record holds.
fn counts_in(table: &Value) -> usize {
    table.as_object().map_or(1, |table| table.values().map(counts_in).sum())
}

#[test]
fn the_record_stays_bounded_and_keeps_old_and_new_habits() {
    let rng = &mut fastrand::Rng::with_seed(1);
    let names: Vec<String> = (0..2_000).map(|number| format!("own_{number}")).collect();
    let all = names.iter().map(String::as_str).chain([QUERY, REFUND, "zip"]);
    let tools: Vec<Value> = all.map(|name| tool(name, "set", "Do it.")).collect();
    let mut turns = vec![json!({"tools": [QUERY, REFUND], "message": "placate", "time": 0}); 5];
    for (user, own) in names.chunks(10).enumerate() {
        let message = String::from_iter((0..45).map(|at| if at % 9 == 0 { ' ' } else { rng.lowercase() }));
        turns.extend(vec![json!({"tools": own, "message": message, "time": 0, "earlier": []}); 2]);
        turns.extend((user >= 150 && user % 3 == 0).then(|| json!({"tools": ["zip"]})));
    }
    let catalog = catalog_with(&tools, json!({"learning": {"words": true}}));
    let record: Value = serde_json::from_str(&catalog.learn("", &json!(turns).to_string()).unwrap()).unwrap();
    for (table, most) in [("/uses", 312), ("/habits/counts", 312), ("/pairs", 1_132), ("/words", 4_288)] {
        assert!(counts_in(record.pointer(table).unwrap()) <= most, "{table}");
    }
    for habit in [&record["uses"][QUERY], &record["pairs"][QUERY][REFUND], &record["words"]["placate"][QUERY]]
    {
        assert_eq!(habit, 5);
    }
    assert_eq!(record["habits"]["counts"][QUERY], 5);
    assert!(record["uses"]["zip"].as_u64() > Some(10));
}

#[test]
fn an_oversized_record_opens_and_shrinks_at_the_next_turn() {
    let uses: Value = (1..=5_000).map(|number| (format!("own_{number}"), number)).collect();
    let old = json!({"version": 1, "turns": 9, "uses": uses, "pairs": {"own_5000": uses}}).to_string();
    let mut catalog = catalog(json!({}));
    catalog.set_learned(&old).unwrap();
    let record: Value = serde_json::from_str(&catalog.learn(&old, r#"[{"tools": []}]"#).unwrap()).unwrap();
    assert_eq!((counts_in(&record["uses"]), counts_in(&record["pairs"])), (150, 500));
    assert_eq!(record["uses"]["own_5000"], 5_000);
}

#[test]
fn learning_begins_a_torn_record_afresh_but_leaves_a_newer_one_alone() {
    let (catalog, turn) = (catalog(json!({})), json!([{"tools": [QUERY]}]).to_string());
    for torn in ["{\"turns\":", "\0\0", "7"] {
        assert_eq!(catalog.learn(torn, &turn), catalog.learn("", &turn));
    }
    for newer in [r#"{"version": 2}"#, r#"{"version": 2, "uses": []}"#] {
        refusal(catalog.learn(newer, &turn), ErrorKind::InvalidInput);
    }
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
