//! Keeps a conversation's head for as long as it can, and delivers the tools that it lacks.

use serde::Serialize;

use super::reveal::{self, Census, Delivered, Revealer};
use crate::catalog::{Catalog, ToolId};
use crate::json;
use crate::plan::history::message_parts;
use crate::plan::history::transcript::{Role, Transcript};
use crate::plan::listing::baseline::Baseline;
use crate::plan::listing::limits::Limits;
use crate::plan::listing::next_tools;
use crate::plan::listing::worth::Prompt;
use crate::plan::listing::{head, pick};
use crate::plan::lookup::answers::Answered;
use crate::plan::memory::state::{Answer, Head, State};
use crate::plan::texts::bridge;
use crate::plan::texts::directory::Listing;
use crate::rank::select::{Choice, Reason};
use crate::settings::{Delivery, Mode, Variant};

/// What decides the head.
#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
pub enum Strategy {
    /// The scores of the first message.
    Ranked,
    /// Those too, with the other tools declared and deferred.
    Deferring(Variant),
    /// A classifier's prediction.
    Routed,
    /// Nothing: the model asks for what it needs.
    TwoPass,
}

/// One request's planning.
pub struct Planner<'a> {
    pub catalog: &'a Catalog,
    pub strategy: Strategy,
    pub transcript: Transcript,
    /// The bridge tools, unless the model could not recover through them.
    pub bridge: Option<Vec<&'static str>>,
    /// The tools that must be in the list itself.
    pub required: Vec<ToolId>,
    /// The tools that the model uses unasked.
    pub ambient: Vec<ToolId>,
    /// What the map of servers in the system prompt speaks of.
    pub map: Listing,
    pub limits: Limits,
    /// Where it is known, and the caller would otherwise send every tool.
    pub prompt: Option<Prompt>,
    pub baseline: Baseline,
    pub own_search: Vec<String>,
    /// As the request has them.
    pub answered: Vec<Answered>,
    pub is_marked: bool,
    pub is_frozen: bool,
    /// The ranking of the latest user message, where this request needs one.
    pub choice: Option<Choice>,
}

impl Planner<'_> {
    /// What the head depends on besides the tools. When it changes, the head is made anew.
    fn shape(&self) -> String {
        let (delivery, keep_all) = (self.catalog.settings.delivery, self.catalog.reason_to_keep_all());
        json::write(&(self.strategy, delivery, keep_all, &self.bridge)).replace('"', "")
    }

    fn defers(&self) -> bool {
        matches!(self.strategy, Strategy::Deferring(_))
    }

    /// Whether a list that hides nothing would be too long.
    fn overflows(&self) -> bool {
        !self.baseline.is_kept && self.catalog.permitted().count() > self.limits.tools
    }

    pub fn cause_to_remake(&self, state: &State, turn: &str) -> Option<&'static str> {
        let overflows = self.overflows() && self.bridge.is_some();
        let is_left =
            |name: &String| bridge::is_bridge_name(name) || self.catalog.find_permitted(name).is_some();
        let is_spent = |head: &Head| !head.tools.iter().chain(&head.deferred).any(is_left);
        if state.shape.is_empty() {
            Some("first_request")
        } else if state.shape != self.shape() {
            Some("settings_changed")
        } else if state.head.as_ref().map_or(state.checksum != self.catalog.checksum || overflows, is_spent) {
            Some("tools_changed")
        } else {
            let is_per_turn = self.catalog.settings.delivery == Delivery::PerTurn && !self.defers();
            (is_per_turn && state.turn != turn).then_some("new_turn")
        }
    }

    pub fn make_head(&self, state: &mut State) {
        let catalog = self.catalog;
        if state.shape != self.shape() && !bridge::is_in_use(catalog) {
            // They tell the model to call `use_tool`.
            state.reveals.clear();
            state.branches.clear();
        }
        state.shape = self.shape();
        state.head = None;
        let Some((mut head, reason)) = self.draft(state) else {
            state.reason = catalog.reason_to_keep_all().map_or("no_recovery_tool".to_owned(), code);
            return;
        };
        head.write_directory(catalog, &self.map);
        let hides_nothing =
            head.hidden(catalog).is_empty().then_some(Reason::BelowMinEstimatedReductionPercent);
        let declined = state.route.as_ref().filter(|_| self.strategy == Strategy::Routed);
        let keep_all = (catalog.reason_to_keep_all().map(code))
            .or(declined.and_then(|route| route.declined.clone()))
            .or(catalog.saves_too_little(head.bytes(catalog)).or(hides_nothing).map(code));
        let ids = head.ids(catalog);
        let head = match self.prompt.filter(|_| !self.defers() && bridge::is_in_use(catalog)) {
            _ if keep_all.is_some() => None,
            Some(prompt) => prompt.cheapest(catalog, head, &self.map),
            None => Some(head),
        };
        state.reason =
            keep_all.unwrap_or_else(|| if head.is_some() { reason } else { "saves_too_little".to_owned() });
        state.head = match head {
            None if self.can_mirror() => Some(self.mirrored()),
            None if self.overflows() => Some(self.widened(&ids)),
            head => head,
        };
        state.head.iter_mut().for_each(|head| head.is_directory_apart = self.limits.has_short_descriptions);
        // The head holds what the latest message calls for, and one that defers declares every tool.
        let latest = self.transcript.open_end().map(|at| &self.transcript.anchors[at]);
        state.reveals.retain(|reveal| Some(&reveal.at) != latest && !self.defers());
    }

    /// The head before any guardrail and the reason for it, unless the model could not recover from it.
    fn draft(&self, state: &State) -> Option<(Head, String)> {
        let (catalog, choice) = (self.catalog, self.choice.as_ref()?);
        let with_ambient = |ids: Vec<ToolId>| [ids, self.ambient.clone()].concat();
        let ranked = || {
            with_ambient(if head::takes_picks(catalog) {
                head::picks(catalog, choice)
            } else {
                head::shared(catalog)
            })
        };
        Some(match (self.strategy, self.bridge.as_deref(), &state.route) {
            (Strategy::Deferring(variant), ..) => {
                (Head::deferring(catalog, &ranked(), variant), code(choice.reason))
            }
            (_, None, _) => return None,
            (Strategy::Routed, Some(bridge), Some(route)) => {
                let mut wanted = route.tools(catalog, choice);
                wanted.extend(self.ambient.iter().filter(|id| !wanted.contains(id)).collect::<Vec<_>>());
                (Head::wide(catalog, &wanted, bridge, self.limits), "routed".to_owned())
            }
            (Strategy::TwoPass, Some(bridge), _) => {
                let pins = choice.pins.iter().map(|&(id, _)| id);
                let ids = pick::unseen(catalog, pins, &head::bridge_flags(catalog));
                (Head::of(catalog, with_ambient(ids), bridge), "two_pass".to_owned())
            }
            (_, Some(bridge), _) => (Head::of(catalog, ranked(), bridge), code(choice.reason)),
        })
    }

    /// Whether "all tools" would be more than the framework sends, which has a search of its own.
    fn can_mirror(&self) -> bool {
        self.baseline.hides_from.is_some()
            && self.bridge.is_some()
            && self.catalog.settings.mode != Mode::Eager
    }

    /// The framework's own list, with our bridge in the place of its search.
    fn mirrored(&self) -> Head {
        let catalog = self.catalog;
        let mut listed = head::by_priority(catalog, &self.required, &[]);
        listed.retain(|id| {
            self.baseline.lists(&catalog.tools[*id]) || catalog.pins.iter().any(|pin| pin.0 == *id)
        });
        let mut bridge = self.bridge.clone().unwrap_or_default();
        bridge.retain(|&name| name != bridge::FULL_TOOLS);
        let mut head =
            Head { mirrors: true, wide: false, ..Head::wide(catalog, &listed, &bridge, self.limits) };
        head.write_directory(catalog, &self.map);
        head
    }

    fn widened(&self, first: &[ToolId]) -> Head {
        let scores = self.choice.as_ref().map_or(&[][..], |choice| &choice.scores.values);
        let wanted = head::by_priority(self.catalog, &[&self.required, first].concat(), scores);
        let mut head =
            Head::wide(self.catalog, &wanted, self.bridge.as_deref().unwrap_or_default(), self.limits);
        head.is_directory_apart = self.limits.has_short_descriptions;
        head.write_directory(self.catalog, &self.map);
        head
    }

    /// Removes all mention of withdrawn tools, and returns the toolsets that gained some.
    pub fn follow_catalog(&self, state: &mut State) -> Vec<String> {
        let catalog = self.catalog;
        if std::mem::replace(&mut state.checksum, catalog.checksum) == catalog.checksum {
            return Vec::new();
        }
        // Their reveals may list a tool that is now forbidden.
        state.branches.clear();
        state.leads.clear();
        let forbidden: Vec<_> = catalog.tools.iter().filter(|tool| !tool.is_permitted()).collect();
        state.answers.retain(|answer| !forbidden.iter().any(|tool| answer.text.contains(&tool.name)));
        let census = reveal::census(catalog);
        let before = state.toolsets.replace(json::raw(&census));
        let before: Census =
            before.and_then(|text| serde_json::from_str(text.get()).ok()).unwrap_or_default();
        for reveal in &mut state.reveals {
            reveal.tools.retain(|name| catalog.find_permitted(name).is_some());
        }
        let Some(head) = &mut state.head else { return Vec::new() };
        head.drop_withdrawn(catalog);
        if head.variant.is_some() {
            head.admit(catalog);
        }
        let mut listings = state.reveals.iter().flat_map(|reveal| &reveal.listings);
        if !head.directory.holds(catalog) || listings.any(|listing| !listing.holds(catalog)) {
            head.write_directory(catalog, &self.map);
            for reveal in &mut state.reveals {
                (reveal.listings, reveal.joined) = Default::default();
            }
            return Vec::new();
        }
        let gained = |name: &String, now: &(usize, u32)| {
            before.get(name).is_none_or(|then| now != then && now.0 >= then.0)
        };
        census.iter().filter(|(name, now)| gained(name, now)).map(|(name, _)| name.clone()).collect()
    }

    /// Delivers the tools that this request calls for beyond the head, and returns them.
    pub fn deliver(
        &self,
        state: &mut State,
        mut joined: Vec<String>,
        needs: &[ToolId],
        skills: &str,
        is_new_head: bool,
    ) -> Delivered {
        let (catalog, transcript) = (self.catalog, &self.transcript);
        let is_whole = state.head.is_none();
        joined.extend(state.forget(|at| is_whole || !transcript.holds(at)));
        state.answers.retain(|answer| transcript.holds(&answer.at));
        let last = transcript.items.iter().rposition(|item| item.role != Role::Assistant);
        let answered = || last.into_iter().flat_map(|at| self.answered.iter().map(move |each| (at, each)));
        for (at, each) in answered() {
            state.answers.push(Answer {
                at: transcript.anchors[at].clone(),
                text: each.text.clone(),
                is_block: self.is_marked,
            });
        }
        if let Some(head) = state.head.as_mut().filter(|head| head.variant.is_some()) {
            head.add(catalog, self.required.iter().chain(needs).copied());
            let mut revealer = Revealer::new(catalog, transcript, state);
            // Anthropic's own search needs no directory, and so no additions to it.
            if self.strategy == Strategy::Deferring(Variant::Local) && !is_new_head {
                revealer.announce(&joined);
            }
            return revealer.finish();
        }
        // A new head honours a request for all tools in this turn or the last, so a retry still has them.
        let since = if is_new_head { transcript.previous_turn() } else { transcript.tail };
        let mut asked = transcript.results(since).filter(|(_, result)| result.name == bridge::FULL_TOOLS);
        let mut full_at = asked
            .next()
            .map(|(at, _)| at)
            .or(answered().find(|(_, each)| each.asks_for_all).map(|(at, _)| at));
        if let Some(head) = &mut state.head {
            let must_stay =
                self.is_frozen || (transcript.has_thinking() && bridge::is_in_use(catalog) && !is_new_head);
            if !must_stay && full_at.take().is_some() && !(head.wide && head.hidden(catalog).is_empty()) {
                let shown = state.shown.iter().filter_map(|name| catalog.find_permitted(name));
                *head = self.widened(&head.ids(catalog).into_iter().chain(shown).collect::<Vec<_>>());
                state.reason = "full_tools_requested".to_owned();
            }
            head.add(catalog, self.required.iter().copied().filter(|_| !self.is_frozen));
        }
        if let (Some(_), Some(at)) = (&self.choice, transcript.fresh()) {
            // The user took a message back and sent another that begins alike.
            joined.extend(state.forget(|anchor| *anchor == transcript.anchors[at]));
        }

        if let Some(choice) = self.choice.as_ref().filter(|_| state.head.is_some()) {
            state.leads = next_tools::leads(catalog, choice);
        }
        let is_mirror = state.head.as_ref().is_some_and(|head| head.mirrors);
        let mut revealer = Revealer::new(catalog, transcript, state);
        if let Some(at) = full_at {
            revealer.everything(at, self.limits.tokens);
        }
        if self.strategy == Strategy::Routed && !is_mirror {
            revealer.for_misses();
        }
        revealer.for_hydrations(match catalog.settings.delivery {
            _ if self.strategy != Strategy::TwoPass || !is_new_head => transcript.tail,
            Delivery::PerTurn => transcript.latest.unwrap_or_default(),
            _ => 0,
        });
        revealer.for_results();
        answered().for_each(|(at, each)| revealer.for_answer(at, &each.tools));
        if let Some(choice) = &self.choice {
            revealer.for_needs(needs);
            if let Some(at) = transcript.open_end() {
                revealer
                    .for_skill(at, &[skills, message_parts::split(transcript.message()).skill].join("\n"));
            }
            let has_picks = is_new_head && head::takes_picks(catalog);
            revealer.for_message(
                choice,
                !has_picks && self.strategy != Strategy::TwoPass,
                self.baseline.bytes,
            );
        }
        if matches!(self.strategy, Strategy::Ranked | Strategy::Routed) && self.answered.is_empty() {
            revealer.for_calls(self.baseline.bytes);
        }
        if !is_new_head {
            revealer.for_growth(
                catalog.permitted().filter(|&id| self.baseline.lists(&catalog.tools[id])).collect(),
            );
            revealer.announce(&joined);
        }
        let revealed = revealer.finish();
        if let Some(head) = state.head.as_mut().filter(|head| head.tools.len() > self.limits.tools) {
            head.shrink(catalog, self.limits.tools, &self.required);
            head.write_directory(catalog, &self.map);
        }
        revealed
    }
}

fn code(reason: Reason) -> String {
    json::write(&reason).replace('"', "")
}
