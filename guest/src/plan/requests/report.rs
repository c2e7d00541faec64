//! The figures of one request, under the keys of the decision log. It holds no word of any message.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use serde_json::{Value, json};

use super::planner::{Planner, Strategy};
use super::skills::SkillsReport;
use crate::catalog::{Catalog, Tool, ToolId};
use crate::plan::listing::baseline::Baseline;
use crate::plan::listing::head;
use crate::plan::lookup::two_pass;
use crate::plan::memory::state::State;
use crate::plan::texts::bridge;
use crate::rank::select::Choice;
use crate::settings::{CacheTtl, Delivery, Mode, Variant};

const CANDIDATES: usize = 10;

pub const ENGAGED: &str = "engaged";

/// Sizes and names for a log, with no word of any message. Some modes add keys of their own.
#[derive(Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema), schemars(rename = "RequestReport"))]
pub struct Report<'a> {
    #[cfg_attr(feature = "schemars", schemars(with = "String"))]
    mode: Mode,
    #[cfg_attr(feature = "schemars", schemars(with = "String"))]
    delivery: Delivery,
    /// Under `delivery: native`: `engaged`, or why it is carried out as `stable`.
    #[serde(skip_serializing_if = "Option::is_none")]
    native: Option<&'a str>,
    /// The agent, if it is a known one.
    #[serde(skip_serializing_if = "Option::is_none")]
    agent: Option<&'a str>,
    reason: &'a str,
    total_tools: usize,
    selected_tools: usize,
    selected: &'a [String],
    always_included: Vec<String>,
    /// The tools delivered by this request beyond the head, and the size of each.
    revealed: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    revealed_tokens: Vec<usize>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    baseline_looked_up: bool,
    /// `5m` or `1h`, where the request has a cache marker.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "schemars", schemars(with = "Option<String>"))]
    cache_ttl: Option<CacheTtl>,
    /// Why the tool list was made or changed, if it was.
    #[serde(skip_serializing_if = "Option::is_none")]
    head_change: Option<&'a str>,
    /// Where the index of skills is slimmed. It then counts in the sizes below.
    #[serde(skip_serializing_if = "Option::is_none")]
    skills: Option<&'a SkillsReport>,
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
    #[serde(flatten)]
    guardrails: Option<Guardrails>,
    #[serde(flatten)]
    ranking: Option<Ranking<'a>>,
    #[serde(flatten)]
    #[cfg_attr(feature = "schemars", schemars(with = "BTreeMap<String, Value>"))]
    of_mode: Value,
}

/// The settings that may be why nothing is hidden, and what would have been sent otherwise.
#[derive(Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
struct Guardrails {
    min_total_tools: usize,
    min_estimated_reduction_percent: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pre_skip_selected: Option<Vec<String>>,
}

/// The scores, for a request whose message was ranked.
#[derive(Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
struct Ranking<'a> {
    selected_scores: BTreeMap<&'a str, Parts>,
    top_candidates: Vec<Candidate<'a>>,
    expanded_query_token_count: usize,
}

type Parts = BTreeMap<&'static str, f32>;

#[derive(Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
struct Candidate<'a> {
    name: &'a str,
    score: f32,
    details: Parts,
}

/// What a report is made from.
pub struct Facts<'a> {
    pub reason: &'a str,
    pub native: Option<&'a str>,
    pub sent: &'a [String],
    pub revealed: Vec<ToolId>,
    pub head_change: Option<&'a str>,
    pub baseline: Baseline,
    pub cache_ttl: Option<CacheTtl>,
    /// The bytes of the head and of every schema shown later.
    pub bytes: usize,
    pub hides_nothing: bool,
    pub choice: Option<&'a Choice>,
    pub skills: Option<&'a SkillsReport>,
    pub of_mode: Value,
}

impl<'a> Report<'a> {
    pub fn new(catalog: &'a Catalog, facts: Facts<'a>) -> Self {
        let index = facts.skills.map_or((0, 0), |skills| (skills.bytes_before, skills.bytes_after));
        let (before, after) = (facts.baseline.bytes + index.0, facts.bytes + index.1);
        let saved = before as i64 - after as i64;
        let size = if facts.native == Some(ENGAGED) { Tool::tokens } else { Tool::card_tokens };
        Self {
            mode: catalog.settings.mode,
            delivery: catalog.settings.delivery,
            native: facts.native,
            agent: catalog.agent.as_ref().filter(|agent| agent.is_known()).map(|agent| &*agent.name),
            reason: facts.reason,
            total_tools: catalog.tools.len(),
            selected_tools: facts.sent.len(),
            selected: facts.sent,
            always_included: catalog
                .names_of(catalog.pins.iter().filter(|pin| pin.1 == "always_include").map(|pin| pin.0)),
            revealed_tokens: facts.revealed.iter().map(|&id| size(&catalog.tools[id])).collect(),
            revealed: catalog.names_of(facts.revealed),
            baseline_looked_up: facts.baseline.looked_up,
            cache_ttl: facts.cache_ttl,
            head_change: facts.head_change,
            skills: facts.skills,
            schema_bytes_before: before,
            schema_bytes_after: after,
            schema_bytes_saved: saved,
            approx_tokens_before: before / 4,
            approx_tokens_after: after / 4,
            approx_tokens_saved: (before / 4) as i64 - (after / 4) as i64,
            estimated_reduction_percent: (1000.0 * saved as f64 / before.max(1) as f64).round() / 10.0,
            token_estimate_note: "bytes / 4",
            skipped: facts.hides_nothing && facts.skills.is_none(),
            skip_reason: (facts.hides_nothing && facts.skills.is_none()).then_some(facts.reason),
            guardrails: facts.hides_nothing.then(|| Guardrails {
                min_total_tools: catalog.settings.min_total_tools,
                min_estimated_reduction_percent: catalog.settings.min_estimated_reduction_percent,
                pre_skip_selected: facts.choice.map(|choice| catalog.names_of(head::picks(catalog, choice))),
            }),
            ranking: facts.choice.map(|choice| ranking(catalog, choice)),
            of_mode: facts.of_mode,
        }
    }
}

/// The figures that only one mode has. `obstacle` is what kept Anthropic's tool search from being used.
pub fn of_mode(planner: &Planner, state: &State, obstacle: Option<&str>) -> Value {
    let catalog = planner.catalog;
    match (planner.strategy, &state.head, &state.route) {
        (Strategy::Deferring(variant), Some(head), _) if state.defers() => json!({
            "tool_search": ENGAGED,
            "anthropic_variant": variant,
            "metric_basis": "hot_set",
            "anthropic_payload_tools": head.tools.len() + head.deferred.len() + usize::from(variant != Variant::Local),
            "anthropic_deferred_tools": head.deferred.len(),
        }),
        (Strategy::Deferring(_), ..) => {
            json!({"tool_search": "too_little_to_defer", "metric_basis": "hot_set"})
        }
        (Strategy::Routed, _, Some(route)) => {
            json!({"router_toolsets": route.toolsets, "router_confidence": route.confidence})
        }
        (Strategy::TwoPass, Some(head), _) => {
            let granted = |from| {
                let results = planner
                    .transcript
                    .results(from)
                    .filter(|(_, result)| result.name == bridge::HYDRATE_TOOLS);
                let ids = results.flat_map(|(_, result)| two_pass::granted(catalog, &result.text));
                catalog.names_of(ids.collect::<BTreeSet<_>>())
            };
            let (requested, mut hydrated) = (granted(planner.transcript.tail), granted(0));
            hydrated.retain(|name| state.is_in_head(name) || state.shown.contains(name));
            json!({
                "two_pass_phase": if hydrated.is_empty() { "catalog" } else { "hydrate" },
                "two_pass_catalog_tools": head.directory.tools.len(),
                "two_pass_catalog_bytes": head.directory.text.len(),
                "two_pass_catalog_approx_tokens": head.directory.text.len() / 4,
                "two_pass_full_schema_bytes": catalog.bytes,
                "two_pass_full_schema_approx_tokens": catalog.bytes / 4,
                "two_pass_cached_tools": hydrated.iter().filter(|name| !requested.contains(name)).collect::<Vec<_>>(),
                "two_pass_requested_tools": requested,
                "two_pass_hydrated_tools": hydrated,
                "two_pass_cache_scope": if catalog.settings.delivery == Delivery::PerTurn { "request" } else { "session" },
            })
        }
        (Strategy::Ranked, head, _) if catalog.settings.mode == Mode::TwoPass => {
            json!({"two_pass_fallback": if head.is_some() { "keyword" } else { "all_tools" }})
        }
        _ => obstacle.map_or(json!({}), |obstacle| json!({"tool_search": obstacle})),
    }
}

fn ranking<'a>(catalog: &'a Catalog, choice: &Choice) -> Ranking<'a> {
    let round = |value: f32| (value * 100.0).round() / 100.0;
    let name = |id: ToolId| catalog.tools[id].name.as_str();
    let parts = |id: ToolId| choice.scores.parts(id).map(|(label, value)| (label, round(value))).collect();
    let candidate =
        |id| Candidate { name: name(id), score: round(choice.scores.values[id]), details: parts(id) };
    let leaders = choice.scores.leaders(CANDIDATES, |id| catalog.rankable[id]);
    Ranking {
        selected_scores: head::picks(catalog, choice).into_iter().map(|id| (name(id), parts(id))).collect(),
        top_candidates: leaders.into_iter().map(candidate).collect(),
        expanded_query_token_count: choice.scores.terms,
    }
}
