//! The figures of one request, under the keys of the decision log. It holds no word of any message.

use serde::Serialize;

use crate::catalog::{Catalog, ToolId};
use crate::select::Choice;
use crate::settings::{Delivery, Mode};

const CANDIDATES: usize = 10;

#[derive(Serialize)]
pub struct Report<'a> {
    mode: Mode,
    delivery: Delivery,
    reason: &'a str,
    total_tools: usize,
    selected_tools: usize,
    selected: &'a [String],
    always_included: Vec<String>,
    /// The tools delivered by this request after the head was made.
    revealed: Vec<String>,
    /// Why the tool list was made or changed, if it was.
    #[serde(skip_serializing_if = "Option::is_none")]
    head_change: Option<&'a str>,
    schema_bytes_before: usize,
    schema_bytes_after: usize,
    schema_bytes_saved: i64,
    approx_tokens_before: usize,
    approx_tokens_after: usize,
    approx_tokens_saved: i64,
    estimated_reduction_percent: f64,
    token_estimate_note: &'static str,
    skipped: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    skip_reason: Option<&'a str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    top_candidates: Vec<Candidate<'a>>,
}

#[derive(Serialize)]
struct Candidate<'a> {
    name: &'a str,
    score: f32,
    details: std::collections::BTreeMap<&'static str, f32>,
}

/// What a report is made from.
pub struct Facts<'a> {
    pub reason: &'a str,
    pub sent: &'a [String],
    pub revealed: Vec<ToolId>,
    pub head_change: Option<&'a str>,
    /// The bytes that the host would have sent, and those of the head and of every schema shown later.
    pub bytes: (usize, usize),
    pub hides_nothing: bool,
    pub choice: Option<&'a Choice>,
}

impl<'a> Report<'a> {
    pub fn new(catalog: &'a Catalog, facts: Facts<'a>) -> Self {
        let (before, after) = facts.bytes;
        let saved = before as i64 - after as i64;
        Self {
            mode: catalog.settings.mode,
            delivery: catalog.settings.delivery,
            reason: facts.reason,
            total_tools: catalog.tools.len(),
            selected_tools: facts.sent.len(),
            selected: facts.sent,
            always_included: catalog
                .names_of(catalog.pins.iter().filter(|pin| pin.1 == "always_include").map(|pin| pin.0)),
            revealed: catalog.names_of(facts.revealed),
            head_change: facts.head_change,
            schema_bytes_before: before,
            schema_bytes_after: after,
            schema_bytes_saved: saved,
            approx_tokens_before: before / 4,
            approx_tokens_after: after / 4,
            approx_tokens_saved: (before / 4) as i64 - (after / 4) as i64,
            estimated_reduction_percent: (1000.0 * saved as f64 / before.max(1) as f64).round() / 10.0,
            token_estimate_note: "bytes / 4",
            skipped: facts.hides_nothing,
            skip_reason: facts.hides_nothing.then_some(facts.reason),
            top_candidates: facts.choice.map(|choice| candidates(catalog, choice)).unwrap_or_default(),
        }
    }
}

fn candidates<'a>(catalog: &'a Catalog, choice: &Choice) -> Vec<Candidate<'a>> {
    let round = |value: f32| (value * 100.0).round() / 100.0;
    let candidate = |id: ToolId| Candidate {
        name: &catalog.tools[id].name,
        score: round(choice.sheet.scores[id]),
        details: choice.sheet.parts(id).map(|(label, value)| (label, round(value))).collect(),
    };
    choice.sheet.leaders(CANDIDATES, |id| catalog.rankable[id]).into_iter().map(candidate).collect()
}
