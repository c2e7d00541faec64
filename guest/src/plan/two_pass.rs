//! Two-pass mode: the model reads a catalogue and asks for schemas by name, with no picks made for it.

use rustc_hash::FxHashMap;
use serde::Deserialize;
use serde_json::json;

use super::directory::Listing;
use super::find::{self, Search};
use super::state::State;
use crate::catalog::{Catalog, ToolId};
use crate::error::Error;
use crate::json;
use crate::rank::Context;

/// Ample for a name and a few words.
const TOKENS_A_TOOL: usize = 40;

/// The tokens for the toolsets beyond `max_catalog_tools`.
const REST_BUDGET: usize = 250;

/// The directory of `hidden`. Toolsets take turns for its places, so that a cut loses none of them whole.
pub fn catalogue(catalog: &Catalog, hidden: &[ToolId]) -> Listing {
    let settings = &catalog.settings.two_pass;
    let mut ids = hidden.to_vec();
    ids.sort_by(|&a, &b| catalog.hints.priors[b].total_cmp(&catalog.hints.priors[a]));
    let mut taken: FxHashMap<&str, usize> = FxHashMap::default();
    let mut turn = |id: ToolId| *taken.entry(&catalog.tools[id].toolset).and_modify(|n| *n += 1).or_default();
    let mut turns: Vec<(usize, ToolId)> = ids.into_iter().map(|id| (turn(id), id)).collect();
    turns.sort_unstable();
    let ids: Vec<ToolId> = turns.into_iter().map(|(_, id)| id).collect();
    let (listed, rest) = ids.split_at(ids.len().min(settings.max_catalog_tools));

    let mut listing = Listing::new(catalog, listed, (listed.len() + 1) * TOKENS_A_TOOL);
    if !settings.include_toolsets {
        let lines = listing.text.lines().map(|line| line.split_once(": ").map_or(line, |(_, tools)| tools));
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

/// The result of a request for schemas, and the tools that it grants. The next request delivers them.
pub fn answer(
    catalog: &Catalog,
    state: &State,
    search: &Search,
    context: &Context,
) -> Result<(String, Vec<String>), Error> {
    let found = find::matches(catalog, state, search, context)?;
    let names = catalog.names_of(found.best(catalog));
    let (mut tools, mut granted, mut notes) = (Vec::new(), Vec::new(), found.corrections);
    let limit = catalog.settings.two_pass.hydrate_limit;
    let total = names.len();
    for name in names {
        if state.is_in_head(&name) {
            tools.push(name);
        } else if granted.len() < limit {
            granted.push(name.clone());
            tools.push(name);
        }
    }
    if tools.len() < total {
        notes.push(format!(
            "A call loads at most {limit} tools; ask again for the other {}.",
            total - tools.len()
        ));
    }
    let outcome = match tools.is_empty() {
        true => "No tool was loaded. Pass names from the catalogue, or a query.",
        false => "Their schemas follow this result, came earlier or are in your tool list.",
    };
    notes.insert(0, outcome.to_owned());
    // The marker key lives on in saved conversations.
    let answer = json!({
        "ok": !tools.is_empty(),
        "tool_slimmer_hydrate_tools_requested": true,
        "tools": tools,
        "message": notes.join(" "),
    });
    Ok((json::write(&answer), granted))
}

/// The permitted tools that such a result grants. The host may have added text after it.
pub fn granted(catalog: &Catalog, result: &str) -> Vec<ToolId> {
    #[derive(Deserialize)]
    struct Answer {
        tools: Vec<String>,
    }
    let answers = serde_json::Deserializer::from_str(result).into_iter::<Answer>().take(1).flatten();
    answers.flat_map(|answer| answer.tools).filter_map(|name| catalog.find_permitted(&name)).collect()
}
