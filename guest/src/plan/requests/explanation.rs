//! Says why the model can or cannot read each tool, once a request is planned.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::planner::{Planner, Strategy};
use super::reveal::Delivered;
use crate::catalog::ToolId;
use crate::catalog::policy::Policy;
use crate::plan::listing::{head, native, pick};
use crate::plan::memory::state::State;
use crate::rank::Chances;
use crate::rank::select::Choice;

/// The tools to report on besides those that are sent.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ToExplain {
    /// This many with the best scores.
    best: usize,
    /// Those that these would match in a list of the settings.
    names: Vec<String>,
}

/// wit/api.wit describes each key.
#[derive(Serialize)]
pub struct Explanation {
    tools: Vec<ToolGrounds>,
    names: BTreeMap<String, Vec<String>>,
    /// How many of the catalog's tools the framework would list by itself.
    listed_alone: usize,
    /// The framework's own search tools, where they stay in the list.
    own_search: Vec<String>,
}

#[derive(Serialize)]
struct ToolGrounds {
    name: String,
    sent: bool,
    why: &'static str,
    tokens: usize,
    roles: Vec<&'static str>,
    ranking: Option<Ranking>,
}

#[derive(Serialize)]
struct Ranking {
    place: usize,
    score: f32,
    chance: f32,
    parts: BTreeMap<&'static str, f32>,
    matches: Vec<String>,
}

/// A request as it was planned.
pub struct Explainer<'a> {
    planner: &'a Planner<'a>,
    state: &'a State,
    delivered: &'a Delivered,
    is_new_head: bool,
    /// One flag a tool: whether the model can read its schema.
    sent: Vec<bool>,
}

impl<'a> Explainer<'a> {
    /// `listed` are the names in the tool list, less the deferred ones.
    pub fn new(
        planner: &'a Planner,
        state: &'a State,
        listed: &[String],
        delivered: &'a Delivered,
        is_new_head: bool,
    ) -> Self {
        let mut sent = vec![false; planner.catalog.tools.len()];
        let readable = listed.iter().chain(&state.shown);
        readable.filter_map(|name| planner.catalog.find(name)).for_each(|id| sent[id] = true);
        Self { planner, state, delivered, is_new_head, sent }
    }

    pub fn answer(&self, question: &ToExplain) -> Explanation {
        let (catalog, choice) = (self.planner.catalog, self.planner.choice.as_ref());
        let named = Policy::new(&catalog.settings, &catalog.tools).named(&question.names, &catalog.tools);
        let is_rival = |id: ToolId| !catalog.tools[id].is_ours() && catalog.tools[id].is_permitted();
        let order = choice.map(|choice| choice.scores.leaders(catalog.tools.len(), is_rival));
        let order = order.unwrap_or_default();

        let mut left = self.sent.clone();
        order.iter().take(question.best).chain(named.iter().flatten()).for_each(|&id| left[id] = true);
        let scored = choice.map(|choice| (choice, Chances::new(&catalog.model, &choice.scores)));
        let places = order.iter().zip(1..).map(|(&id, place)| (id, Some(place)));
        let tools = places
            .chain((0..catalog.tools.len()).map(|id| (id, None)))
            .filter(|&(id, _)| std::mem::take(&mut left[id]))
            .map(|(id, place)| ToolGrounds {
                name: catalog.tools[id].name.clone(),
                sent: self.sent[id],
                why: if self.sent[id] { self.why_sent(id) } else { self.why_hidden(id) },
                tokens: catalog.tools[id].tokens(),
                roles: catalog.roles_of(id).collect(),
                ranking: place.zip(scored.as_ref()).map(|(place, (choice, chances))| Ranking {
                    place,
                    score: choice.scores.values[id],
                    chance: choice.chance(chances, id),
                    parts: choice.scores.parts(id).collect(),
                    matches: choice.scores.breakdowns[id].matches.clone(),
                }),
            });
        let mut names = BTreeMap::new();
        for (name, ids) in question.names.iter().zip(&named) {
            names.insert(name.clone(), catalog.names_of(ids.iter().copied()));
        }
        let baseline = self.planner.baseline;
        Explanation {
            tools: tools.collect(),
            names,
            listed_alone: catalog.tools.iter().filter(|tool| baseline.lists(tool)).count(),
            own_search: if baseline.is_kept { self.planner.own_search.clone() } else { Vec::new() },
        }
    }

    fn why_sent(&self, id: ToolId) -> &'static str {
        let (planner, catalog) = (self.planner, self.planner.catalog);
        let (tool, choice) = (&catalog.tools[id], planner.choice.as_ref());
        let cause = |pins: &[(ToolId, &'static str)]| pins.iter().find(|pin| pin.0 == id).map(|pin| pin.1);
        let is_shared = planner.strategy == Strategy::Ranked && !head::takes_picks(catalog);
        match cause(&catalog.pins) {
            _ if tool.is_bridge() => "bridge",
            Some(cause) => cause,
            None if self.state.head.is_none() => "nothing_hidden",
            None if catalog.core.contains(&id) => "core",
            None if planner.ambient.contains(&id) => "ambient",
            None if planner.required.contains(&id) => "required",
            None if is_shared && catalog.learned.usual.contains(&id) && self.state.is_in_head(&tool.name) => {
                if catalog.learned.habitual.contains(&id) {
                    "usual"
                } else {
                    "common"
                }
            }
            None if !self.is_new_head && !self.delivered.tools.contains(&id) => "sent_earlier",
            None => choice.and_then(|choice| cause(&choice.pins)).unwrap_or_else(|| self.why_chosen(id)),
        }
    }

    /// For a tool that this request is the first to send.
    fn why_chosen(&self, id: ToolId) -> &'static str {
        let (planner, catalog) = (self.planner, self.planner.catalog);
        let is_pick = planner.choice.as_ref().is_some_and(|choice| choice.picks.contains(&id));
        let is_required = |other: ToolId| self.sent[other] && catalog.hints.requires[other].contains(&id);
        match planner.strategy {
            Strategy::Routed if self.is_new_head => "routed",
            Strategy::Ranked | Strategy::Routed | Strategy::Deferring(_) if is_pick => "likely",
            Strategy::Deferring(_) => "not_deferred",
            _ if (0..self.sent.len()).any(is_required) => "companion",
            _ if self.delivered.tools.contains(&id) => "asked_for",
            _ => "room_left",
        }
    }

    fn why_hidden(&self, id: ToolId) -> &'static str {
        let (planner, catalog) = (self.planner, self.planner.catalog);
        match (catalog.tools[id].excluded_by, planner.strategy, &planner.choice) {
            (Some(setting), ..) => setting,
            _ if catalog.tools[id].is_bridge() => "not_ranked",
            _ if planner.baseline.is_kept => "own_search",
            _ if self.state.head.is_none() => "max_chat_tools",
            _ if self.delivered.over_budget.contains(&id) => "over_budget",
            (_, Strategy::Deferring(_), _) => "deferred",
            (_, Strategy::TwoPass, _) => "two_pass",
            (_, Strategy::Routed, _) if self.is_new_head => "not_routed",
            (_, _, None) => "mid_turn",
            (_, _, Some(choice)) if choice.picks.contains(&id) => self.why_passed_over(choice, id),
            (_, _, Some(choice)) => match catalog.why_dropped(choice, id) {
                "beyond_top_k" => self.why_passed_over(choice, id),
                why => why,
            },
        }
    }

    /// For a tool that scores well enough. `top_k` is the cause only if the tool would be sent as a pick.
    fn why_passed_over(&self, choice: &Choice, id: ToolId) -> &'static str {
        let (catalog, is_pick) = (self.planner.catalog, choice.picks.contains(&id));
        if self.is_new_head && head::takes_picks(catalog) {
            return match pick::candidates(catalog, choice, &[id], &self.sent)[..] {
                [(_, chance)] if chance >= pick::LISTED_CHANCE && is_pick => "over_budget",
                [(_, chance)] if chance >= pick::LISTED_CHANCE => "beyond_top_k",
                _ => "unlikely",
            };
        }
        let mut seen = self.sent.clone();
        self.delivered.tools.iter().for_each(|&id| seen[id] = false);
        let (stakes, size) = (self.state.stakes, native::size(catalog, self.state));
        if !is_pick
            && !pick::paying(catalog, choice, &[id], &seen, stakes, self.delivered.trust, size).is_empty()
        {
            "beyond_top_k"
        } else if pick::pins_explain(catalog, choice) {
            "pin_fits_best"
        } else if catalog.twin_factor(id, &seen) < 1.0 {
            "twin_sent"
        } else {
            "unlikely"
        }
    }
}
