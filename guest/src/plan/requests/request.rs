//! Plans one request: gathers its inputs, keeps or makes the head, then delivers what is called for.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::actions::{Actions, Outcome};
use super::attachments;
use super::explanation::ToExplain;
use super::planner::{Planner, Strategy};
use super::skills::Skills;
use crate::catalog::{Catalog, ToolId};
use crate::error::Error;
use crate::plan::history::transcript::{Item, Transcript};
use crate::plan::history::{anchors, message_parts};
use crate::plan::listing::baseline::Baseline;
use crate::plan::listing::endpoint::Endpoint;
use crate::plan::listing::limits::{self, Limits};
use crate::plan::listing::native;
use crate::plan::listing::router::Reply;
use crate::plan::listing::servers::Servers;
use crate::plan::listing::worth::Prompt;
use crate::plan::lookup::answers::Answered;
use crate::plan::lookup::repair;
use crate::plan::memory::costs::RevealCosts;
use crate::plan::memory::state::{Route, State};
use crate::plan::memory::{branches, server_history};
use crate::plan::texts::bridge;
use crate::plan::texts::bridge::Schemas;
use crate::plan::{Planned, Wants};
use crate::rank::select::Choice;
use crate::rank::{self, Context, Detail};
use crate::settings::{CacheTtl, Delivery, Mode, Prices, Variant};

/// A request that allows only so many tools is taken to need them.
const FEW_ALLOWED: usize = 4;

/// A request about to be sent. wit/api.wit describes each key.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Request {
    pub transcript: Vec<Item>,
    pub format: String,
    pub message: Option<String>,
    pub forced: Vec<String>,
    pub keep: Vec<String>,
    pub needs: Vec<String>,
    pub skills: String,
    pub no_recovery: bool,
    pub unnamed_tools: usize,
    pub baseline_bytes: Option<usize>,
    pub deferred_from: Option<usize>,
    /// As in `facts.json`.
    pub own_search: Vec<String>,
    pub context_tokens: Option<usize>,
    pub model: String,
    pub cache_ttl: Option<CacheTtl>,
    pub no_skills: bool,
    pub unattended: bool,
    pub servers: Option<Servers>,
    pub continues: Option<String>,
    /// The bridge's schemas, where the request itself shows which the provider needs.
    #[serde(skip)]
    pub schemas: Option<Schemas>,
    /// From an exchange: its new answers, whether the last item has a cache marker, and why it hides nothing.
    #[serde(skip)]
    pub answered: Vec<Answered>,
    #[serde(skip)]
    pub is_marked: bool,
    #[serde(skip)]
    pub stands_aside: Option<String>,
    /// Whether the provider keeps the tool list, so that it cannot change.
    #[serde(skip)]
    pub is_frozen: bool,
    /// The only tools that the model may call, where the provider can be told to allow the bridge in their place.
    #[serde(skip)]
    pub allowed: Vec<String>,
    /// The tools that the system prompt tells the model to use.
    #[serde(skip)]
    pub ordered: Vec<ToolId>,
    #[serde(skip)]
    pub library: Option<Skills>,
    /// In an exchange, the size of the system prompt.
    #[serde(skip)]
    pub system_tokens: Option<usize>,
    pub endpoint: Option<Endpoint>,
    pub route: Option<Reply>,
    pub vectors: Option<BTreeMap<String, String>>,
    pub explain: Option<ToExplain>,
}

pub fn plan(catalog: &Catalog, state: &mut State, request: Request) -> Result<Planned<Actions>, Error> {
    let settings = &catalog.settings;
    let resolve =
        |names: &[String]| names.iter().filter_map(|name| catalog.find_permitted(name)).collect::<Vec<_>>();
    let opaque = catalog.pins.iter().map(|&(id, _)| id).filter(|&id| catalog.tools[id].opaque);
    let limits = Limits {
        tools: limits::most_tools(catalog, &request.format, &request.model, request.endpoint.as_ref())
            .saturating_sub(request.unnamed_tools)
            .max(4),
        tokens: limits::most_tokens(catalog, request.deferred_from.is_some(), request.context_tokens),
        has_short_descriptions: request.format != "anthropic"
            && request.endpoint.as_ref().is_some_and(limits::is_azure),
    };
    let mut bridge = bridge::tools(catalog).filter(|_| !request.no_recovery);
    let (strategy, obstacle) = strategy(catalog, state, &request, bridge.is_some());
    let is_wanted = settings.delivery == Delivery::Native && !matches!(strategy, Strategy::Deferring(_));
    let native = is_wanted.then(|| native::check(catalog, state, &request.format, request.endpoint.as_ref()));
    if let (Some(Ok(_)), Some(bridge)) = (&native, &mut bridge) {
        bridge.retain(|&name| name != bridge::USE_TOOL);
    }
    let is_idle = |name: &str| match name {
        "clarify" => request.unattended,
        _ => request.no_skills && settings.skill_tools.iter().any(|skill_tool| skill_tool == name),
    };
    let ambient = settings.ambient_tools.iter().filter(|name| !is_idle(name));
    state.unavailable = request.servers.as_ref().map(Servers::unavailable).unwrap_or_default();
    let map = request.servers.map(|servers| servers.frozen(catalog, state)).unwrap_or_default();
    let (anchors, openings) = anchors::assign(&request.transcript, &state.openings);
    let mut transcript = Transcript::new(request.transcript, anchors, request.message);
    match &request.continues {
        Some(continues) => server_history::follow(catalog, state, &mut transcript, continues),
        None => branches::follow(state, &transcript, openings),
    }
    let mut baseline = Baseline::new(catalog, &transcript, request.baseline_bytes, request.deferred_from);
    let has_search = request.own_search.last().is_some_and(|runner| !catalog.forbids(runner));
    if has_search && (bridge.is_none() || settings.mode == Mode::Eager) {
        baseline = baseline.kept();
    }
    state.lists_required |= state.shape.is_empty();
    let schemas = request.schemas.unwrap_or_else(|| Schemas::for_model(&request.model, state.lists_required));
    let is_bridged = bridge.as_ref().is_some_and(|tools| tools.contains(&bridge::USE_TOOL))
        && !matches!(strategy, Strategy::Deferring(_));
    let (forced, allowed) = if is_bridged {
        (request.forced, request.allowed)
    } else {
        ([request.forced, request.allowed].concat(), Vec::new())
    };
    let prices = Prices::of(&request.model, request.cache_ttl, &settings.prices);
    let lacks_marker =
        request.format == "anthropic" && request.model.contains("claude") && request.cache_ttl.is_none();
    let refused = repair::refused_twice(catalog, &transcript);
    let spared = request
        .library
        .as_ref()
        .map_or(0, |skills| (skills.library.index.span.len() / 4).saturating_sub(settings.budgets.skills));
    let mut planner = Planner {
        prompt: request.system_tokens.map(|tokens| Prompt {
            system_tokens: tokens.saturating_sub(spared),
            // Without a marker, Claude caches nothing.
            prices: if lacks_marker { Prices { smallest_prefix: f64::INFINITY, ..prices } } else { prices },
        }),
        ambient: ambient
            .filter_map(|name| catalog.find_renamed(name))
            .chain(catalog.core.clone())
            .chain(request.ordered)
            .collect(),
        map,
        catalog,
        strategy,
        transcript,
        bridge,
        required: resolve(&forced)
            .into_iter()
            .chain(resolve(&request.keep))
            .chain(opaque)
            .chain(refused)
            .collect(),
        limits,
        baseline,
        own_search: request.own_search,
        answered: request.answered,
        is_marked: request.is_marked,
        is_frozen: request.is_frozen,
        choice: None,
    };

    let is_mid_turn = request.continues.is_some() && planner.transcript.latest.is_none();
    let turn = if is_mid_turn { state.turn.clone() } else { planner.transcript.turn() };
    let is_first = state.shape.is_empty();
    let remake = planner.cause_to_remake(state, &turn);
    let message = planner.transcript.message();
    let may_route = strategy == Strategy::Routed && catalog.reason_to_keep_all().is_none();
    if may_route && (state.route.is_none() || remake == Some("new_turn")) {
        match Route::decide(catalog, message, request.route.as_ref()) {
            Ok(route) => state.route = Some(route),
            Err(question) => return Ok(Err(Wants { route: Some(question), ..Wants::default() })),
        }
    }
    if remake.is_some() || (state.head.is_some() && state.turn != turn) {
        let message = &message_parts::split(message).request;
        let mut context = Context { history: planner.transcript.history(), ..Context::default() };
        let passages = rank::passages(catalog, message, &context);
        context.vectors = match request.vectors {
            None if !passages.is_empty() => return Ok(Err(Wants { vectors: passages, route: None })),
            vectors => vectors.unwrap_or_default(),
        };
        let detail = if request.explain.is_some() { Detail::Words } else { Detail::Parts };
        let choice = catalog.choose(message, &context, detail)?;
        planner.choice = Some(Choice { by_clause: rank::by_clause(catalog, message)?, ..choice });
    }

    let listed =
        |state: &State| state.head.as_ref().map(|head| (head.tools.clone(), head.directory.text.len()));
    let listed_before = listed(state);
    let joined = planner.follow_catalog(state);
    if remake.is_some() {
        planner.make_head(state);
    }
    if let Some(reason) = request.stands_aside {
        state.reason = reason;
    }
    let transcript = &planner.transcript;
    let is_new_turn = state.turn != turn;
    let is_priced = state.head.is_some() || request.library.is_some();
    if is_priced && (planner.choice.is_some() || is_new_turn || state.stakes == RevealCosts::default()) {
        let carried = attachments::carried_bytes(catalog, transcript, state);
        state.stakes = RevealCosts::new(catalog, prices, carried / 4, transcript.items.len());
    }
    let needs =
        [resolve(&request.needs), if allowed.len() <= FEW_ALLOWED { resolve(&allowed) } else { Vec::new() }]
            .concat();
    let delivered = planner.deliver(state, joined, &needs, &request.skills, remake.is_some());
    let skills = request.library.and_then(|skills| skills.deliver(&planner, state, is_first, is_new_turn));
    state.allowed = allowed;
    (state.turn, state.items) = (turn, transcript.items.len());
    let outcome = Outcome {
        delivered,
        skills,
        explain: request.explain,
        is_new_head: remake.is_some(),
        head_change: remake.or((listed_before != listed(state)).then_some("tools_changed")),
        cache_ttl: request.cache_ttl,
        endpoint: request.endpoint.unwrap_or_default(),
        obstacle,
        native,
        schemas,
    };
    Ok(Ok(Actions::new(&planner, state, outcome)))
}

/// How the mode is carried out for this request, and why Anthropic's tool search is not, if it was asked for.
fn strategy(
    catalog: &Catalog,
    state: &mut State,
    request: &Request,
    has_bridge: bool,
) -> (Strategy, Option<&'static str>) {
    match catalog.settings.mode {
        Mode::AnthropicToolSearch => {
            let variant = catalog.settings.anthropic.variant;
            let obstacle = match &request.endpoint {
                _ if request.format != "anthropic" => Some("unsupported_format"),
                _ if request.stands_aside.is_some() || (variant == Variant::Local && !has_bridge) => {
                    Some("no_recovery_tool")
                }
                // Its references need the result of a call, which an exchange sets aside.
                _ if variant == Variant::Local && catalog.list.conventions.sets_aside => {
                    Some("unsupported_variant")
                }
                Some(endpoint) => endpoint.obstacle(catalog, state),
                None => Some("unsupported_endpoint"),
            };
            (obstacle.map_or(Strategy::Deferring(variant), |_| Strategy::Ranked), obstacle)
        }
        Mode::Router if has_bridge => (Strategy::Routed, None),
        _ if has_bridge && bridge::finder(catalog) == bridge::HYDRATE_TOOLS => (Strategy::TwoPass, None),
        _ => (Strategy::Ranked, None),
    }
}
