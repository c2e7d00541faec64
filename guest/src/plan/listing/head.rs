//! Makes a conversation's tool list, and changes it no more than it must.

use super::limits::Limits;
use super::pick;
use crate::catalog::{Catalog, Tool, ToolId};
use crate::json;
use crate::plan::memory::state::Head;
use crate::plan::texts::bridge;
use crate::plan::texts::directory::Listing;
use crate::rank::select::Choice;
use crate::settings::Variant;

/// The tokens of the list for tools that are there only because the user usually needs them.
const USUAL_BUDGET: usize = 3_000;

/// The directory takes at most one token for this many that it stands for, or else the least useful size.
const DIRECTORY_RATIO: usize = 6;
const SMALLEST_DIRECTORY: usize = 200;

/// With a directory of this many tokens, the bridge is no larger than Hermes's own search.
const MIRRORED_DIRECTORY: usize = 120;

/// One flag a tool: the bridge tools, which a plan defines itself and so never picks.
pub fn bridge_flags(catalog: &Catalog) -> Vec<bool> {
    catalog.tools.iter().map(Tool::is_bridge).collect()
}

/// Every permitted tool other than the bridge's, the most wanted first: `first`, the pins, then by score.
pub fn by_priority(catalog: &Catalog, first: &[ToolId], scores: &[f32]) -> Vec<ToolId> {
    let mut rest: Vec<ToolId> = catalog.permitted().collect();
    let prior = |id: ToolId| catalog.hints.priors[id];
    let score = |id: ToolId| scores.get(id).copied().unwrap_or_default();
    rest.sort_by(|&a, &b| score(b).total_cmp(&score(a)).then(prior(b).total_cmp(&prior(a))));
    let pins = catalog.pins.iter().map(|&(id, _)| id);
    pick::unseen(catalog, first.iter().copied().chain(pins).chain(rest), &bridge_flags(catalog))
}

/// The names of `ids` in the order that the host gave them.
pub fn in_host_order(catalog: &Catalog, mut ids: Vec<ToolId>) -> Vec<String> {
    ids.sort_by_key(|&id| catalog.tools[id].position);
    ids.dedup();
    catalog.names_of(ids)
}

/// Whether the list is made for a message, and so differs from one conversation to the next.
pub fn takes_picks(catalog: &Catalog) -> bool {
    let settings = &catalog.settings;
    settings.budgets.head > 0 || !bridge::is_in_use(catalog)
}

/// The pins of `choice`, and the picks that a list made for its message has room for.
pub fn picks(catalog: &Catalog, choice: &Choice) -> Vec<ToolId> {
    let (flags, budgets) = (bridge_flags(catalog), &catalog.settings.budgets);
    let picks =
        pick::for_list(catalog, choice, &flags, if budgets.head > 0 { budgets.head } else { budgets.reveal });
    pick::unseen(catalog, choice.pins.iter().map(|&(id, _)| id).chain(picks), &flags)
}

/// The pins, and the tools that the user needs in most conversations.
pub fn shared(catalog: &Catalog) -> Vec<ToolId> {
    let pins: Vec<ToolId> = catalog.pins.iter().map(|&(id, _)| id).collect();
    let is_wanted = |id: &ToolId| catalog.settings.top_k > 0 && !pins.contains(id);
    let usual: Vec<ToolId> = catalog.learned.usual.iter().copied().filter(is_wanted).collect();
    let (usual, _) = pick::within(catalog, &usual, USUAL_BUDGET, Tool::tokens);
    pick::unseen(catalog, [pins, usual].concat(), &bridge_flags(catalog))
}

impl Head {
    /// As many of `wanted` as the `limits` allow, and the `bridge` tools.
    pub fn wide(catalog: &Catalog, wanted: &[ToolId], bridge: &[&str], limits: Limits) -> Self {
        let (mut ids, _) = pick::within(catalog, wanted, limits.tokens, Tool::tokens);
        ids.truncate(limits.tools.saturating_sub(bridge.len()));
        Self { wide: true, ..Self::of(catalog, ids, bridge) }
    }

    /// The tools `ids`, then the `bridge` tools. Its directory is still to be written.
    pub fn of(catalog: &Catalog, ids: Vec<ToolId>, bridge: &[&str]) -> Self {
        let mut head = Self { tools: in_host_order(catalog, ids), ..Self::default() };
        head.tools.extend(bridge.iter().map(|&name| name.to_owned()));
        head
    }

    pub fn ids(&self, catalog: &Catalog) -> Vec<ToolId> {
        self.tools
            .iter()
            .filter(|name| !bridge::is_bridge_name(name))
            .filter_map(|name| catalog.find(name))
            .collect()
    }

    /// One flag a tool: whether it is in the list.
    pub fn flags(&self, catalog: &Catalog) -> Vec<bool> {
        let mut flags = bridge_flags(catalog);
        self.ids(catalog).into_iter().for_each(|id| flags[id] = true);
        flags
    }

    pub fn hidden(&self, catalog: &Catalog) -> Vec<ToolId> {
        let flags = self.flags(catalog);
        catalog.permitted().filter(|&id| !flags[id]).collect()
    }

    /// Lists the hidden tools, but for those on the map of servers, which shares the directory's budget.
    pub fn write_directory(&mut self, catalog: &Catalog, map: &Listing) {
        let hidden = self.hidden(catalog);
        self.directory = if self.has(bridge::HYDRATE_TOOLS) && !self.mirrors {
            Listing::catalogue(catalog, &hidden)
        } else if self.mirrors {
            Listing::toolsets(catalog, &hidden, MIRRORED_DIRECTORY)
        } else if self.has(bridge::FIND_TOOLS) || self.searches_on_server() {
            let share = hidden.iter().map(|&id| catalog.tools[id].tokens()).sum::<usize>() / DIRECTORY_RATIO;
            let budget = catalog.settings.budgets.directory.min(share.max(SMALLEST_DIRECTORY));
            Listing::beside(catalog, &hidden, budget.saturating_sub(map.text.len() / 4).max(budget / 2), map)
        } else {
            Listing::default()
        };
    }

    /// Whether Anthropic's server searches its deferred tools.
    pub fn searches_on_server(&self) -> bool {
        self.variant.is_some_and(|variant| variant != Variant::Local)
    }

    pub fn has(&self, name: &str) -> bool {
        self.tools.iter().any(|listed| listed == name)
    }

    /// Removes the tools that were withdrawn or forbidden.
    pub fn drop_withdrawn(&mut self, catalog: &Catalog) {
        self.tools.retain(|name| bridge::is_bridge_name(name) || catalog.find_permitted(name).is_some());
        self.deferred.retain(|name| catalog.find_permitted(name).is_some());
    }

    /// Appends those of `ids` that it lacks, so that the list before them is unchanged.
    pub fn add(&mut self, catalog: &Catalog, ids: impl IntoIterator<Item = ToolId>) {
        let added = catalog.names_of(pick::unseen(catalog, ids, &self.flags(catalog)));
        self.deferred.retain(|name| !added.contains(name));
        self.tools.extend(added);
    }

    /// Drops tools until at most `cap` are left: the oldest first, and those in `keep` or pinned last.
    pub fn shrink(&mut self, catalog: &Catalog, cap: usize, keep: &[ToolId]) {
        let mut ids = self.ids(catalog);
        ids.sort_by_key(|id| (keep.contains(id), catalog.pins.iter().any(|(pin, _)| pin == id)));
        ids.truncate(self.tools.len().saturating_sub(cap));
        self.tools.retain(|name| !ids.iter().any(|&id| catalog.tools[id].name == *name));
    }

    /// The bridge tools in the list, for the host to add.
    pub fn definitions(&self, schemas: bridge::Schemas) -> Vec<bridge::Definition> {
        let directory = (!self.is_directory_apart).then_some(&*self.directory.text);
        self.tools.iter().filter_map(|name| bridge::define(name, &self.tools, directory, schemas)).collect()
    }

    pub fn bytes(&self, catalog: &Catalog) -> usize {
        let listed: usize = self.ids(catalog).into_iter().map(|id| catalog.tools[id].bytes).sum();
        let directory =
            if self.searches_on_server() || self.is_directory_apart { self.directory.text.len() } else { 0 };
        listed + directory + json::write(&self.definitions(bridge::Schemas::Open)).len()
    }
}
