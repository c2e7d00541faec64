//! The keys of the decision log that users' scripts read.

use serde_json::json;

use crate::conversation::{Conversation, ISSUE, names};

#[test]
fn a_ranked_request_reports_its_scores() {
    let report = &Conversation::new(json!({}), json!({})).say("open a github issue")["report"];
    assert!(report["selected_scores"][ISSUE]["text"].as_f64().unwrap() > 0.0);
    assert_eq!(report["top_candidates"][0]["name"], ISSUE);
    assert!(report["expanded_query_token_count"].as_u64().unwrap() >= 3);
    assert!(report.get("pre_skip_selected").is_none());
}

#[test]
fn a_skipped_request_reports_the_guardrail_and_what_it_overruled() {
    let settings = json!({"min_estimated_reduction_percent": 100});
    let report = &Conversation::new(settings, json!({})).say("open a github issue")["report"];
    assert_eq!(report["skip_reason"], "below_min_estimated_reduction_percent");
    assert_eq!(report["min_estimated_reduction_percent"], 100.0);
    assert!(names(&report["pre_skip_selected"]).contains(&ISSUE));
}
