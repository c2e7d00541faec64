//! Semantic mode, with vectors made by hand.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::json;
use tool_slimmer_guest::{Catalog, ErrorKind};

use crate::common::{Ask, after, catalog, refusal};

const REFUND: &str = "mcp__billing__refund_invoice";
const MESSAGE: &str = "placate the grumbler";

fn packed(values: impl IntoIterator<Item = f32>) -> String {
    BASE64_STANDARD.encode(Vec::from_iter(values.into_iter().flat_map(f32::to_le_bytes)))
}

/// A catalog in which only the refund tool points along the first of three axes.
fn embedded(mode: &str, length: f32) -> Catalog {
    let mut catalog = catalog(json!({"mode": mode}));
    let vector =
        |text: String| if text.contains("Refund an") { [length, 0.0, 0.0] } else { [0.0, length, length] };
    catalog.set_vectors(&packed(catalog.passages().into_iter().flat_map(vector))).unwrap();
    catalog
}

fn context(vector: &[f32]) -> String {
    json!({"vectors": {MESSAGE: packed(vector.iter().copied())}}).to_string()
}

#[test]
fn nearness_finds_a_tool_that_shares_no_word_whatever_the_vectors_length() {
    for length in [1.0, 0.001, 500.0] {
        let catalog = embedded("semantic", length);
        assert_eq!(catalog.message_passages(MESSAGE, "").unwrap(), [MESSAGE]);
        assert_eq!(catalog.select(MESSAGE, &context(&[2.0, 0.1, 0.0])).unwrap().names[0], REFUND);
    }
}

#[test]
fn without_either_sides_vectors_it_ranks_as_hybrid() {
    let (near, hybrid) = (context(&[1.0, 0.0, 0.0]), catalog(json!({})).explain(MESSAGE, ""));
    let waiting = catalog(json!({"mode": "semantic"}));
    assert!(waiting.message_passages(MESSAGE, "").unwrap().is_empty());
    assert_eq!(waiting.explain(MESSAGE, &near), hybrid);
    assert_eq!(embedded("semantic", 1.0).explain(MESSAGE, ""), hybrid);
    assert_eq!(embedded("hybrid", 1.0).explain(MESSAGE, &near), hybrid);
}

#[test]
fn a_zero_vector_is_near_nothing() {
    let explained = embedded("semantic", 1.0).explain(MESSAGE, &context(&[0.0; 3])).unwrap();
    assert!(explained.tools.iter().all(|tool| tool.score.is_finite()));
    assert_eq!(Ok(explained.selection), catalog(json!({})).select(MESSAGE, ""));
}

#[test]
fn small_talk_selects_nothing_however_near_it_is() {
    let context = json!({"vectors": {"hello": packed([1.0, 0.0, 0.0])}}).to_string();
    assert!(embedded("semantic", 1.0).select("hello", &context).unwrap().names.is_empty());
}

#[test]
fn passages_hold_the_users_examples_and_nothing_of_an_excluded_tool() {
    let hints = json!({"run_query": {"examples": ["crunch the numbers"]}});
    let passages = catalog(json!({"hints": hints, "disabled_tools": [REFUND]})).passages();
    assert!(passages.contains(&"crunch the numbers".to_owned()));
    assert!(!passages.iter().any(|passage| passage.contains("Refund an")));
}

#[test]
fn the_previous_exchange_is_embedded_too_and_a_long_message_only_in_part() {
    let passages =
        embedded("semantic", 1.0).message_passages(&"word ".repeat(9_999), &after("one", "two", &[]));
    let passages = passages.unwrap();
    assert!(passages.contains(&"one two".to_owned()));
    assert!(passages.iter().all(|passage| passage.len() < 4_000));
}

#[test]
fn bad_vectors_are_refused_and_the_good_ones_stay() {
    let mut catalog = embedded("semantic", 1.0);
    let count = catalog.passages().len();
    for (vectors, expected) in [
        ("not base64!".to_owned(), "not base64"),
        (String::new(), "vectors of one length"),
        (packed(vec![1.0; count * 3 + 1]), "vectors of one length"),
        (packed(vec![f32::NAN; count]), "not finite"),
    ] {
        assert!(refusal(catalog.set_vectors(&vectors), ErrorKind::InvalidInput).contains(expected));
    }
    let message = refusal(catalog.select(MESSAGE, &context(&[1.0, 0.0])), ErrorKind::InvalidInput);
    assert!(message.contains("2 dimensions") && !message.contains("placate"));
    assert_eq!(catalog.select(MESSAGE, &context(&[1.0, 0.0, 0.0])).unwrap().names[0], REFUND);
    assert_eq!(catalog.report(MESSAGE, REFUND).score, 0.0);
}
