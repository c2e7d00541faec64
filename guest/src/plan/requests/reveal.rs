//! Delivers tools that the head lacks: appended to a message, or added to the list if there is no bridge.

use std::collections::BTreeMap;

use super::attachments::carried_bytes;
use crate::catalog::{Catalog, ToolId};
use crate::json;
use crate::plan::history::transcript::Transcript;
use crate::plan::listing::{head, native, pick, router};
use crate::plan::listing::{mentions, next_tools};
use crate::plan::lookup::two_pass;
use crate::plan::memory::state::State;
use crate::plan::texts::directory::Listing;
use crate::plan::texts::{bridge, render};
use crate::rank::select::Choice;

/// The tokens for a list of tools that joined or did not fit.
const LISTING_BUDGET: usize = 300;

/// The chances are halved once this many reveals have gone unused, and none was used.
const PATIENCE: usize = 6;

pub type Census = BTreeMap<String, (usize, u32)>;

/// What one request delivers beyond the head.
#[derive(Default)]
pub struct Delivered {
    pub tools: Vec<ToolId>,
    /// Those that its message calls for, and that the budgets have no room for.
    pub over_budget: Vec<ToolId>,
    /// What the chances of the message's picks were multiplied by.
    pub trust: f32,
}

/// The delivery of further tools in one request.
pub struct Revealer<'a> {
    catalog: &'a Catalog,
    transcript: &'a Transcript,
    state: &'a mut State,
    /// One flag a tool: whether the model can read its schema.
    seen: Vec<bool>,
    delivered: Delivered,
}

impl<'a> Revealer<'a> {
    /// Works out what the model can still read.
    pub fn new(catalog: &'a Catalog, transcript: &'a Transcript, state: &'a mut State) -> Self {
        let mut seen =
            state.head.as_ref().map_or_else(|| vec![true; catalog.tools.len()], |head| head.flags(catalog));
        if bridge::is_in_use(catalog) {
            let revealed =
                state.reveals.iter().flat_map(|reveal| &reveal.tools).filter_map(|name| catalog.find(name));
            // Without `use_tool`, a card does not make a tool callable.
            let answered = state.answers.iter().flat_map(|answer| render::shown_in(catalog, &answer.text));
            let cards = found(catalog, transcript, 0).into_iter().chain(answered);
            let is_native = native::is_engaged(catalog, state);
            revealed.chain(cards.filter(|_| !is_native)).for_each(|id| seen[id] = true);
        }
        Self { catalog, transcript, state, seen, delivered: Delivered::default() }
    }

    /// Delivers the tools that the latest user message names and, `with_picks`, those that it is likely to
    /// need. Together they stay within the budgets, and the request within `most_bytes` of tools.
    pub fn for_message(&mut self, choice: &Choice, with_picks: bool, most_bytes: usize) {
        let (catalog, budgets) = (self.catalog, &self.catalog.settings.budgets);
        let Some(at) = self.transcript.open_end() else { return };
        let revealed =
            self.state.reveals.iter().filter(|reveal| !reveal.follows_call).flat_map(|reveal| &reveal.tools);
        let (used, unused): (Vec<_>, Vec<_>) = revealed.partition(|name| self.transcript.has_called(name));
        let trust = ((used.len() + PATIENCE) as f32 / (unused.len() + PATIENCE) as f32).min(1.0);
        let size = native::size(catalog, self.state);
        let tokens = |ids: &[ToolId]| ids.iter().map(|&id| size(&catalog.tools[id])).sum::<usize>();
        let wasted = tokens(&unused.iter().filter_map(|name| catalog.find(name)).collect::<Vec<_>>());
        let below_most = most_bytes.saturating_sub(carried_bytes(catalog, self.transcript, self.state)) / 4;
        let room = budgets.reveal.min(budgets.unused.saturating_sub(wasted)).min(below_most);
        let mut left = room.saturating_sub(render::BLOCK_BYTES / 4);

        let mut wanted: Vec<ToolId> = choice.pins.iter().map(|&(id, _)| id).collect();
        if with_picks {
            self.delivered.trust = trust;
            let picks =
                pick::paying(catalog, choice, &choice.picks, &self.seen, self.state.stakes, trust, size);
            let chance = 1.0 - picks.iter().map(|(_, chance)| 1.0 - chance * trust).product::<f32>();
            let grows_anyway = !self.delivered.tools.is_empty() || wanted.iter().any(|&id| !self.seen[id]);
            if grows_anyway || self.state.stakes.favour_growth(chance) {
                wanted.extend(picks.into_iter().map(|(id, _)| id));
            }
        }
        for id in wanted {
            let ids = pick::unseen(catalog, [id], &self.seen);
            if let Some(rest) = left.checked_sub(tokens(&ids)).filter(|_| !self.seen[id]) {
                left = rest;
                self.deliver(at, ids, usize::MAX);
            } else if !self.seen[id] {
                self.delivered.over_budget.push(id);
            }
        }
    }

    /// Delivers the tools that are likely to come after those that have just run, with the last result.
    pub fn for_calls(&mut self, most_bytes: usize) {
        let (catalog, transcript) = (self.catalog, self.transcript);
        let Some((at, _)) = transcript.results(transcript.tail).last().filter(|&(at, _)| !self.had_share(at))
        else {
            return;
        };
        if self.state.head.is_none() || !bridge::is_in_use(catalog) || transcript.latest > Some(at) {
            return;
        }
        let mut called: Vec<_> = transcript
            .results(transcript.tail)
            .filter_map(|(_, result)| catalog.find_permitted(&result.name))
            .collect();
        called.retain(|&id| !catalog.tools[id].is_ours());
        called.dedup();
        let is_first = |id: ToolId| {
            !transcript
                .results(0)
                .any(|(at, result)| at < transcript.tail && result.name == catalog.tools[id].name)
        };
        let mut candidates: Vec<_> = called
            .iter()
            .flat_map(|&id| next_tools::after(catalog, id, is_first(id), &self.state.leads, &self.seen))
            .collect();
        candidates.sort_by(|a, b| b.chance.total_cmp(&a.chance));
        let (size, costs) = (native::size(catalog, self.state), self.state.stakes);
        let paying = candidates.iter().filter(|each| {
            !called.contains(&each.id) && costs.favour_guess(each.chance, size(&catalog.tools[each.id]))
        });
        let ids = pick::unseen(catalog, paying.map(|each| each.id).take(catalog.settings.top_k), &self.seen);
        if ids.is_empty() {
            return;
        }
        let below_most = most_bytes
            .saturating_sub(carried_bytes(catalog, transcript, self.state) + render::BLOCK_BYTES)
            / 4;
        let mut left = catalog.settings.budgets.reveal.min(below_most);
        let ids: Vec<_> = ids
            .into_iter()
            .filter(|&id| left.checked_sub(size(&catalog.tools[id])).map(|rest| left = rest).is_some())
            .collect();
        if !ids.is_empty() {
            self.deliver(at, ids, usize::MAX);
            self.state.reveal_at(&transcript.anchors[at]).follows_call = true;
        }
    }

    /// Delivers the toolset of each tool that was just called from outside the list, unless it is large.
    pub fn for_misses(&mut self) {
        let (catalog, transcript) = (self.catalog, self.transcript);
        for (at, result) in transcript.results(transcript.tail) {
            let is_missed = !self.state.is_in_head(&result.name) && !bridge::is_bridge_name(&result.name);
            let Some(id) = catalog.find_permitted(&result.name).filter(|_| is_missed) else { continue };
            let toolset = &catalog.tools[id].toolset;
            let route = self.state.route.get_or_insert_default();
            if toolset.is_empty() || !route.revealed.contains(toolset) {
                route.revealed.extend((!toolset.is_empty()).then(|| toolset.clone()));
                self.deliver(at, router::toolset_of(catalog, id), usize::MAX);
            }
        }
    }

    /// Delivers the tools that the model asked for in two-pass mode, from item `from` on.
    pub fn for_hydrations(&mut self, from: usize) {
        let results = self.transcript.results(from);
        for (at, result) in results.filter(|(_, result)| result.name == bridge::HYDRATE_TOOLS) {
            self.deliver_once(at, two_pass::granted(self.catalog, &result.text), usize::MAX);
        }
    }

    /// Delivers those of the tools of an answer at item `at` that its own text does not show.
    pub fn for_answer(&mut self, at: usize, names: &[String]) {
        self.deliver(
            at,
            names.iter().filter_map(|name| self.catalog.find_permitted(name)).collect(),
            usize::MAX,
        );
    }

    /// Delivers the tools that the host says the latest user message `needs`.
    pub fn for_needs(&mut self, needs: &[ToolId]) {
        if let Some(at) = self.transcript.open_end() {
            self.deliver(at, needs.to_vec(), usize::MAX);
        }
    }

    /// Delivers the tools that the `text` of a skill names, where they pay for themselves.
    pub fn for_skill(&mut self, at: usize, text: &str) {
        let (size, costs) = (native::size(self.catalog, self.state), self.state.stakes);
        let pays = |&(id, chance): &(ToolId, f32)| costs.favour(chance, size(&self.catalog.tools[id]));
        let named =
            mentions::in_skill(self.catalog, text).into_iter().filter(pays).map(|(id, _)| id).collect();
        self.deliver(at, named, self.catalog.settings.budgets.find * 2);
    }

    /// Delivers what the new results call for. Only skills and our own answers are trusted to.
    pub fn for_results(&mut self) {
        let (catalog, transcript) = (self.catalog, self.transcript);
        for (at, result) in transcript.results(transcript.tail) {
            if catalog.settings.skill_tools.contains(&result.name) && !self.had_share(at) {
                // A skill comes as JSON, where a name that begins a line follows the letter of `\n`.
                self.for_skill(at, &result.text.replace("\\n", "\n").replace("\\t", "\t"));
            } else if bridge::is_bridge_name(&result.name) {
                self.deliver_once(at, render::announced_in(catalog, &result.text), usize::MAX);
            }
        }
        if !bridge::is_in_use(catalog) {
            let turn = transcript.latest.unwrap_or_default();
            self.deliver(turn, found(catalog, transcript, turn), usize::MAX);
            // A tool that ran without being listed is no reason to lose the cache.
            if !self.delivered.tools.is_empty() || self.state.stakes.favour_growth(0.0) {
                let called =
                    transcript.results(turn).filter_map(|(_, result)| catalog.find_permitted(&result.name));
                self.deliver(turn, called.collect(), usize::MAX);
            }
        }
    }

    /// Once a list has had to grow, adds the `rest` too if that costs less than growing again would.
    pub fn for_growth(&mut self, rest: Vec<ToolId>) {
        let rest = pick::unseen(self.catalog, rest, &self.seen);
        let tokens = rest.iter().map(|&id| self.catalog.tools[id].tokens()).sum();
        if !self.delivered.tools.is_empty() && self.state.stakes.favour_all(tokens) {
            self.deliver(0, rest, usize::MAX);
        }
    }

    /// Answers the request for all tools at item `at`, leaving the head alone.
    pub fn everything(&mut self, at: usize, budget: usize) {
        self.deliver_once(at, head::by_priority(self.catalog, &[], &[]), budget);
    }

    /// Tells the model of the `toolsets` that gained tools after the directory was written.
    pub fn announce(&mut self, toolsets: &[String]) {
        let is_new = |&id: &ToolId| !self.seen[id] && toolsets.contains(&self.catalog.tools[id].toolset);
        let ids: Vec<ToolId> = self.catalog.permitted().filter(is_new).collect();
        let end = (self.transcript.tail..self.transcript.items.len()).last();
        if let Some(at) = end.filter(|_| !toolsets.is_empty() && self.state.head.is_some()) {
            self.list(at, &ids);
            self.state.reveal_at(&self.transcript.anchors[at]).joined.extend_from_slice(toolsets);
        }
    }

    /// Whether this is a retry, and the item has had its tools.
    fn had_share(&self, at: usize) -> bool {
        self.state.reveals.iter().any(|reveal| reveal.at == self.transcript.anchors[at])
    }

    fn deliver_once(&mut self, at: usize, ids: Vec<ToolId>, budget: usize) {
        if !self.had_share(at) {
            self.deliver(at, ids, budget);
        }
    }

    fn deliver(&mut self, at: usize, ids: Vec<ToolId>, budget: usize) {
        let (catalog, size) = (self.catalog, native::size(self.catalog, self.state));
        let (fitting, rest) = pick::within(catalog, &pick::unseen(catalog, ids, &self.seen), budget, size);
        if fitting.is_empty() {
            return;
        }
        fitting.iter().for_each(|&id| self.seen[id] = true);
        self.delivered.tools.extend(&fitting);
        match &mut self.state.head {
            Some(head) if !bridge::is_in_use(catalog) => head.add(catalog, fitting),
            _ => self.state.reveal_at(&self.transcript.anchors[at]).tools.extend(catalog.names_of(fitting)),
        }
        self.list(at, &rest);
    }

    fn list(&mut self, at: usize, ids: &[ToolId]) {
        if !ids.is_empty() {
            let listing = Listing::new(self.catalog, ids, LISTING_BUDGET);
            self.state.reveal_at(&self.transcript.anchors[at]).listings.push(listing);
        }
    }

    /// Records which hidden tools the model can read, and returns those delivered by this request.
    pub fn finish(self) -> Delivered {
        let listed = self.state.head.as_ref().map(|head| head.flags(self.catalog));
        let is_shown = |&id: &ToolId| self.seen[id] && listed.as_ref().is_some_and(|listed| !listed[id]);
        self.state.shown = self.catalog.names_of(self.catalog.permitted().filter(is_shown));
        self.delivered
    }
}

/// The tools shown in our own answers, from item `from` on.
fn found(catalog: &Catalog, transcript: &Transcript, from: usize) -> Vec<ToolId> {
    let answers = transcript.results(from).filter(|(_, result)| bridge::is_bridge_name(&result.name));
    answers.flat_map(|(_, result)| render::shown_in(catalog, &result.text)).collect()
}

/// The number of permitted tools in each toolset, and a digest of their names.
pub fn census(catalog: &Catalog) -> Census {
    let mut census = Census::new();
    for members in &catalog.toolsets {
        let names = members.iter().map(|&id| &catalog.tools[id]).filter(|tool| tool.is_permitted());
        let (count, digest) =
            names.fold((0, 0), |(count, d), tool| (count + 1, json::chain(d, tool.name.as_bytes())));
        census.insert(catalog.tools[members[0]].toolset.clone(), (count, digest as u32));
    }
    census
}
