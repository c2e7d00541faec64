//! Makes a conversation's tool list, and changes it no more than it must.

use super::directory::Listing;
use super::state::Head;
use super::{bridge, pick, two_pass};
use crate::catalog::{Catalog, ToolId};
use crate::json;
use crate::select::Choice;

/// One flag a tool: the bridge tools, which a plan defines itself and so never picks.
pub fn bridge_flags(catalog: &Catalog) -> Vec<bool> {
    catalog.tools.iter().map(bridge::is_bridge).collect()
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
    catalog.names_of(ids)
}

/// The pins and the worthwhile picks of `choice`.
pub fn picks(catalog: &Catalog, choice: &Choice) -> Vec<ToolId> {
    let flags = bridge_flags(catalog);
    let picks = pick::worthwhile(catalog, choice, &flags, catalog.settings.budgets.head);
    pick::unseen(catalog, choice.pins.iter().map(|&(id, _)| id).chain(picks), &flags)
}

impl Head {
    /// As many of `wanted` as `cap` and the budget allow, and the `bridge` tools that are still of use.
    pub fn wide(catalog: &Catalog, wanted: &[ToolId], bridge: &[&str], cap: usize) -> Self {
        let (mut ids, _) = pick::within(catalog, wanted, catalog.settings.budgets.full);
        ids.truncate(cap.saturating_sub(bridge.len()));
        Self { wide: true, ..Self::of(catalog, ids, bridge) }
    }

    /// The tools `ids`, then the `bridge` tools.
    pub fn of(catalog: &Catalog, ids: Vec<ToolId>, bridge: &[&str]) -> Self {
        let mut head = Self { tools: in_host_order(catalog, ids), ..Self::default() };
        head.tools.extend(bridge.iter().map(|&name| name.to_owned()));
        head.write_directory(catalog);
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

    pub fn write_directory(&mut self, catalog: &Catalog) {
        self.directory = if self.has(bridge::HYDRATE_TOOLS) {
            two_pass::catalogue(catalog, &self.hidden(catalog))
        } else if self.has(bridge::FIND_TOOLS) {
            Listing::new(catalog, &self.hidden(catalog), catalog.settings.budgets.directory)
        } else {
            Listing::default()
        };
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
        if self.tools.len() <= cap {
            return;
        }
        let mut ids = self.ids(catalog);
        ids.sort_by_key(|id| (keep.contains(id), catalog.pins.iter().any(|(pin, _)| pin == id)));
        ids.truncate(self.tools.len() - cap);
        self.tools.retain(|name| !ids.iter().any(|&id| catalog.tools[id].name == *name));
        self.write_directory(catalog);
    }

    /// The bridge tools in the list, for the host to add.
    pub fn definitions(&self) -> Vec<bridge::Definition> {
        self.tools.iter().filter_map(|name| bridge::define(name, self)).collect()
    }

    pub fn bytes(&self, catalog: &Catalog) -> usize {
        let listed: usize = self.ids(catalog).into_iter().map(|id| catalog.tools[id].bytes).sum();
        listed + json::write(&self.definitions()).len()
    }
}
