//! Answers `find_tools`.

use serde_json::Value;

use super::directory::{Listing, plain};
use super::state::State;
use super::{bridge, head, pick, render};
use crate::catalog::{Catalog, ToolId};
use crate::error::Error;
use crate::rank::{self, Context};

const MOST_HITS: usize = 12;
const MOST_CORRECTIONS: usize = 4;

/// Of the hits for a query, only this many come with their schemas.
const FULL_HITS: usize = 5;

/// The tokens for listing what else matches, or what there is when nothing does.
const LISTING_BUDGET: usize = 250;

/// The arguments of a call, read leniently: models send a string for a list, and `name` for `names`.
pub struct Search {
    pub query: String,
    names: Vec<String>,
}

impl Search {
    pub fn read(arguments: &str) -> Self {
        let arguments: Value = serde_json::from_str(arguments).unwrap_or_default();
        let texts = |keys: [&str; 3]| -> Vec<&str> {
            let values = keys.into_iter().map(|key| &arguments[key]);
            let values =
                values.flat_map(|value| value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice));
            values.filter_map(Value::as_str).collect()
        };
        let names = texts(["names", "name", "tools"])
            .into_iter()
            .flat_map(|names| names.split([',', ' ', '[', ']', '"']));
        Self {
            query: texts(["query", "queries", "q"]).join(". ").trim().to_owned(),
            names: names.filter(|name| !name.is_empty()).map(str::to_owned).collect(),
        }
    }
}

/// What a search comes to.
pub struct Matches {
    /// The tools that it names.
    asked: Vec<ToolId>,
    /// Those that fit its query, best first.
    hits: Vec<ToolId>,
    /// What to say of the names that are no tool's.
    pub corrections: Vec<String>,
}

impl Matches {
    /// The named tools and the best hits, with those that they require.
    pub fn best(&self, catalog: &Catalog) -> Vec<ToolId> {
        let ids = self.asked.iter().chain(self.hits.iter().take(FULL_HITS)).copied();
        pick::unseen(catalog, ids, &head::bridge_flags(catalog))
    }
}

pub fn matches(catalog: &Catalog, search: &Search, context: &Context) -> Result<Matches, Error> {
    let offered: Vec<ToolId> =
        catalog.permitted().filter(|&id| !bridge::is_bridge(&catalog.tools[id])).collect();
    let (mut asked, mut corrections) = (Vec::new(), Vec::new());
    for name in &search.names {
        let in_source =
            |&id: &ToolId| [&catalog.tools[id].toolset, catalog.tools[id].source()].contains(&name.as_str());
        match catalog.find_permitted(name).map_or_else(|| catalog.names.get(name).to_vec(), |id| vec![id]) {
            named if !named.is_empty() => asked.extend(named),
            _ if offered.iter().any(in_source) => asked.extend(offered.iter().copied().filter(in_source)),
            _ if corrections.len() < MOST_CORRECTIONS => corrections.push(correction(catalog, name)),
            _ => {}
        }
    }
    asked.extend(catalog.names.get(&search.query));
    catalog.names.mentioned(&search.query, |id| asked.push(id));
    let hits = if search.query.is_empty() {
        Vec::new()
    } else {
        rank::search(catalog, &search.query, context, MOST_HITS)?
    };
    Ok(Matches { asked, hits, corrections })
}

/// The result of a search, in about `room` bytes at most.
pub fn answer(
    catalog: &Catalog,
    state: &State,
    search: &Search,
    context: &Context,
    room: usize,
) -> Result<String, Error> {
    let flags = head::bridge_flags(catalog);
    let hidden = || state.head.as_ref().map(|head| head.hidden(catalog)).unwrap_or_default();
    let budget = catalog.settings.budgets.find;
    if search.query.is_empty() && search.names.is_empty() {
        let listing = Listing::new(catalog, &hidden(), budget.min(room / 5));
        return Ok(format!("Pass a query or names to see schemas. Not in your tool list:\n{}", listing.text));
    }

    let Matches { asked, hits, corrections } = matches(catalog, search, context)?;
    let is_listed = |id: &ToolId| state.is_in_head(&catalog.tools[*id].name);
    let (listed, hits): (Vec<_>, Vec<_>) =
        hits.into_iter().filter(|id| !asked.contains(id)).partition(is_listed);
    let (full, further) = hits.split_at(hits.len().min(FULL_HITS));
    let wanted = pick::unseen(catalog, [&asked[..], full, &listed].concat(), &flags);
    let (listed, wanted): (Vec<_>, Vec<_>) = wanted.into_iter().partition(is_listed);
    let (fitting, mut rest) = pick::within(catalog, &wanted, budget);
    rest.extend(further.iter().filter(|id| !wanted.contains(id)));

    if state.defers() && !fitting.is_empty() {
        // It becomes a list of references, which may not share a result with text.
        return Ok(schemas(catalog, &fitting, room));
    }
    let mut paragraphs = Vec::from_iter((!fitting.is_empty()).then(|| schemas(catalog, &fitting, room)));
    if !listed.is_empty() {
        let names: Vec<String> =
            listed.iter().take(MOST_HITS).map(|&id| plain(&catalog.tools[id].name)).collect();
        paragraphs.push(format!("Already in your tool list: {}.", names.join(", ")));
    }
    if !rest.is_empty() {
        let listing = Listing::new(catalog, &rest, LISTING_BUDGET);
        paragraphs.push(format!("These match too; ask for them by name:\n{}", listing.text));
    }
    if paragraphs.is_empty() {
        let listing = Listing::new(catalog, &hidden(), LISTING_BUDGET);
        paragraphs.push(format!(
            "No tool matches. Besides your tool list, only these are connected:\n{}",
            listing.text
        ));
    }
    paragraphs.extend(corrections);
    Ok(paragraphs.join("\n"))
}

/// A block with the schemas of `ids`. Those that would take it past `room` bytes follow separately.
pub fn schemas(catalog: &Catalog, ids: &[ToolId], room: usize) -> String {
    let mut left = room.saturating_sub(LISTING_BUDGET * 4 + 1500);
    let mut line = |&id: &ToolId| {
        let line = render::line(&catalog.tools[id]);
        let line = if line.len() <= left { line } else { render::promise(&catalog.tools[id]) };
        left = left.saturating_sub(line.len());
        line
    };
    render::block(catalog, &ids.iter().map(&mut line).collect::<Vec<_>>())
}

/// Says that `name` cannot be used, and what it may have been meant for.
pub fn correction(catalog: &Catalog, name: &str) -> String {
    let shown = plain(name);
    if catalog.find(name).is_some() {
        return format!(
            "{shown} is switched off by the user's settings. Do not retry or work around it; tell the user."
        );
    }
    let likeness = |id: ToolId| {
        let tool = &catalog.tools[id];
        [&tool.name, tool.short_name()]
            .map(|known| strsim::sorensen_dice(&shown, known))
            .into_iter()
            .fold(0.0, f64::max)
    };
    let others = catalog.permitted().filter(|&id| !bridge::is_bridge(&catalog.tools[id]));
    let mut near: Vec<(f64, ToolId)> =
        others.map(|id| (likeness(id), id)).filter(|near| near.0 >= 0.6).collect();
    near.sort_by(|a, b| b.0.total_cmp(&a.0));
    let names: Vec<String> = near.iter().take(3).map(|&(_, id)| plain(&catalog.tools[id].name)).collect();
    let advice = if names.is_empty() {
        "Search for it first".to_owned()
    } else {
        format!("Similar names: {}", names.join(", "))
    };
    format!("There is no tool named {shown}. {advice}.")
}
