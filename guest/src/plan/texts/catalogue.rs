//! The directory of two-pass mode, which names every tool that it can.

use rustc_hash::FxHashMap;

use super::directory::Listing;
use crate::catalog::{Catalog, ToolId};

/// Ample for a name and a few words.
const TOKENS_A_TOOL: usize = 40;

/// The tokens for the toolsets beyond `max_catalog_tools`.
const REST_BUDGET: usize = 250;

impl Listing {
    /// The directory of `hidden`. Toolsets take turns for its places, so that a cut loses none of them whole.
    pub fn catalogue(catalog: &Catalog, hidden: &[ToolId]) -> Listing {
        let settings = &catalog.settings.two_pass;
        let mut ids = hidden.to_vec();
        ids.sort_by(|&a, &b| catalog.hints.priors[b].total_cmp(&catalog.hints.priors[a]));
        let mut taken: FxHashMap<&str, usize> = FxHashMap::default();
        let mut turn =
            |id: ToolId| *taken.entry(&catalog.tools[id].toolset).and_modify(|n| *n += 1).or_default();
        let mut turns: Vec<(usize, ToolId)> = ids.into_iter().map(|id| (turn(id), id)).collect();
        turns.sort_unstable();
        let ids: Vec<ToolId> = turns.into_iter().map(|(_, id)| id).collect();
        let (listed, rest) = ids.split_at(ids.len().min(settings.max_catalog_tools));

        let mut listing = Listing::new(catalog, listed, (listed.len() + 1) * TOKENS_A_TOOL);
        if !settings.include_toolsets {
            let lines =
                listing.text.lines().map(|line| line.split_once(": ").map_or(line, |(_, tools)| tools));
            listing.text = lines.collect::<Vec<_>>().join(", ");
        }
        if !rest.is_empty() {
            listing.text.push_str(&format!("\nand {} more tools, found by query", rest.len()));
            if settings.include_toolsets {
                let summary = Listing::toolsets(catalog, rest, REST_BUDGET);
                listing.text.push_str(&format!(":\n{}", summary.text));
                listing.toolsets.extend(summary.toolsets);
            }
        }
        listing
    }
}
