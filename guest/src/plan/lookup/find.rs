//! Answers `find_tools`.

use serde_json::Value;

use super::{main_tools, repair};
use crate::catalog::policy;
use crate::catalog::{Catalog, Tool, ToolId};
use crate::error::Error;
use crate::lexicon::{BROWSING, Class, Classes, INVENTORY};
use crate::plan::listing::{head, native, pick, servers};
use crate::plan::memory::state::State;
use crate::plan::texts::directory::{Listing, plain};
use crate::plan::texts::render;
use crate::rank::{self, Context, Hits};
use crate::text;

const MOST_HITS: usize = 12;
const MOST_WEAK: usize = 5;
const MOST_CORRECTIONS: usize = 4;

/// Of the hits for a query, and of the tools of a server, only this many come with their schemas.
const FULL_HITS: usize = 4;

/// The most tokens of those, and of the tools that come unasked.
const GUESSED_BUDGET: usize = 1_500;

/// The tokens for listing what else matches, or what there is when nothing does.
const LISTING_BUDGET: usize = 250;

/// The arguments of a call, read leniently: models send a string for a list, and `name` for `names`.
pub struct Search {
    pub query: String,
    names: Vec<String>,
}

impl Search {
    pub fn read(arguments: &str) -> Self {
        let arguments: Value =
            serde_json::from_str(&repair::object(arguments).unwrap_or_default()).unwrap_or_default();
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

    /// For a query that asks which tools there are, its other words: none, or perhaps a server's name.
    fn inventory_of(&self) -> Option<String> {
        let query = self.query.to_lowercase();
        let words = query.split([' ', '?', '.', ',', '*']).filter(|word| !word.is_empty());
        let is_idle = |word: &&str| {
            INVENTORY.contains(word)
                || BROWSING.contains(word)
                || Classes::of(text::hash(word)).has(Class::Stop)
        };
        let asks = words.clone().next().is_none() || words.clone().any(|word| INVENTORY.contains(&word));
        asks.then(|| words.filter(|word| !is_idle(word)).collect::<Vec<_>>().join(" "))
    }
}

/// What a search comes to.
#[derive(Default)]
pub struct Matches {
    /// The tools that it names.
    asked: Vec<ToolId>,
    /// The tools of the servers that it names, the most needed first.
    served: Vec<ToolId>,
    /// Those that fit its query.
    hits: Hits,
    /// What to say of the names that are no tool's.
    pub corrections: Vec<String>,
}

impl Matches {
    /// The good hits, best first, and how many of them may come with their schemas.
    fn good(&self) -> (Vec<ToolId>, usize) {
        let Hits { best, close, further, .. } = &self.hits;
        let most = FULL_HITS.max(2 * best.len());
        (best.iter().chain(close).chain(further).copied().take(MOST_HITS.max(2 * most)).collect(), most)
    }

    /// The named tools and the best hits, with those that they require.
    pub fn best(&self, catalog: &Catalog) -> Vec<ToolId> {
        let (good, most) = self.good();
        let ids = self.asked.iter().chain(good.iter().take(most)).chain(&self.served).copied();
        pick::unseen(catalog, ids, &head::bridge_flags(catalog))
    }
}

pub fn matches(
    catalog: &Catalog,
    state: &State,
    search: &Search,
    context: &Context,
) -> Result<Matches, Error> {
    let served_by = |name: &str| main_tools::served_by(catalog, name);
    let mut found = Matches { served: served_by(&search.query), ..Matches::default() };
    if found.served.is_empty() {
        found.served = search.inventory_of().map(|rest| served_by(&rest)).unwrap_or_default();
    }
    if found.served.is_empty() && !search.query.is_empty() {
        found.hits = rank::search(catalog, &search.query, context)?;
    }
    for name in &search.names {
        let named =
            catalog.find_permitted(name).map_or_else(|| catalog.names.get(name).to_vec(), |id| vec![id]);
        let served = if named.is_empty() { served_by(name) } else { Vec::new() };
        if named.is_empty() && served.is_empty() && found.corrections.len() < MOST_CORRECTIONS {
            found.corrections.push(correction(catalog, state, name));
        }
        found.asked.extend(named);
        found.served.extend(served);
    }
    let words = format!("_{}_", policy::normal(&search.query));
    found.corrections.extend(servers::notes(state, |server| words.contains(&format!("_{server}_"))));
    found.corrections.dedup();
    found.asked.extend(catalog.names.get(&search.query));
    catalog.names.mentioned(&search.query, |id| found.asked.push(id));
    Ok(found)
}

/// The result of a search, in about `room` bytes at most.
pub fn answer(
    catalog: &Catalog,
    state: &State,
    search: &Search,
    context: &Context,
    room: usize,
) -> Result<String, Error> {
    let hidden = || state.head.as_ref().map(|head| head.hidden(catalog)).unwrap_or_default();
    let budget = catalog.settings.budgets.find;
    let is_a_name = || {
        !catalog.names.get(&search.query).is_empty()
            || catalog.tools.iter().any(|tool| tool.is_from(&search.query))
    };
    if search.names.is_empty() && search.inventory_of().is_some_and(|rest| rest.is_empty()) && !is_a_name() {
        let listing = Listing::new(catalog, &hidden(), budget.min(room / 5));
        return Ok(format!("Pass a query or names to see schemas. Not in your tool list:\n{}", listing.text));
    }
    let found = matches(catalog, state, search, context)?;
    let cards = choose_cards(catalog, state, &found);
    if state.defers() && !cards.is_empty() {
        // It becomes a list of references, which may not share a result with text.
        return Ok(render::block_or_announcement(catalog, &cards, room));
    }

    let mut rest = pick::unseen(
        catalog,
        [found.asked.clone(), found.good().0, found.served.clone()].concat(),
        &head::bridge_flags(catalog),
    );
    rest.retain(|id| !cards.contains(id));
    let mut notes = Vec::new();
    let mut set_aside = |heading: &str, applies: &dyn Fn(&String) -> bool| {
        let ids = rest.extract_if(.., |id| applies(&catalog.tools[*id].name));
        let names: Vec<String> = ids.map(|id| plain(&catalog.tools[id].name)).collect();
        notes.extend(
            (!names.is_empty())
                .then(|| format!("{heading}: {}.", names[..names.len().min(MOST_HITS)].join(", "))),
        );
    };
    set_aside("Already in your tool list", &|name| state.is_in_head(name));
    set_aside("Shown earlier in this conversation", &|name| state.shown.contains(name));
    if !rest.is_empty() {
        let names: usize = found.served.iter().map(|&id| catalog.tools[id].short_name().len() + 2).sum();
        let listing =
            Listing::new(catalog, &rest, LISTING_BUDGET + (names / 4).min(budget / 2).min(room / 8));
        notes.push(format!("These match too; ask for them by name:\n{}", listing.text));
    }
    let mut weak = pick::unseen(catalog, found.hits.weak.iter().copied(), &head::bridge_flags(catalog));
    weak.retain(|id| found.hits.weak.contains(id) && !cards.contains(id) && !rest.contains(id));
    let weak: Vec<_> = weak.iter().take(MOST_WEAK).map(|&id| plain(&catalog.tools[id].name)).collect();
    let weak = (!weak.is_empty())
        .then(|| format!("These are weak matches; ask for one by name if it fits: {}.", weak.join(", ")));
    let nearest = weak.as_ref().map_or(".".to_owned(), |weak| format!(" well. {weak}"));
    let is_empty = cards.is_empty() && notes.is_empty();
    if !is_empty && found.hits.has_gap && found.asked.is_empty() {
        notes.push(format!("For a part of the query, no tool matches{nearest}"));
    } else if !is_empty {
        notes.extend(weak.filter(|_| cards.is_empty()));
    } else {
        let listing = Listing::toolsets(catalog, &hidden(), LISTING_BUDGET);
        notes.push(format!(
            "No tool matches{nearest} Besides your tool list, only these are connected:\n{}",
            listing.text
        ));
        notes.extend(
            servers::notes(state, |_| true).into_iter().filter(|note| !found.corrections.contains(note)),
        );
    }
    notes.extend(found.corrections);
    let left = room.saturating_sub(notes.iter().map(|note| note.len() + 1).sum());
    // Tools that are only announced are added by the next request.
    let left = if native::is_engaged(catalog, state) { 0 } else { left };
    let block = (!cards.is_empty()).then(|| render::block_or_announcement(catalog, &cards, left));
    Ok(block.into_iter().chain(notes).collect::<Vec<_>>().join("\n"))
}

/// The tools whose schemas answer a search: those that it names, its best hits, and the tools that are
/// likely enough to be needed with them to spare another look-up.
fn choose_cards(catalog: &Catalog, state: &State, found: &Matches) -> Vec<ToolId> {
    let budget = catalog.settings.budgets.find;
    let size = native::size(catalog, state);
    let tokens = |id: &ToolId| size(&catalog.tools[*id]);
    let mut seen =
        state.head.as_ref().map_or_else(|| vec![true; catalog.tools.len()], |head| head.flags(catalog));
    let shown = state.shown.iter().filter_map(|name| catalog.find(name));
    if native::is_engaged(catalog, state) {
        // A card is shown again on request, but a tool is added once.
        shown.clone().for_each(|id| seen[id] = true);
    }
    let asked = pick::unseen(catalog, found.asked.iter().copied(), &seen);
    let (mut cards, _) = pick::within(catalog, &asked, budget, size);
    shown.chain(cards.clone()).for_each(|id| seen[id] = true);

    let mut left = budget.saturating_sub(cards.iter().map(tokens).sum());
    let mut guessed = GUESSED_BUDGET;
    let mut add = |cards: &mut Vec<ToolId>, seen: &mut [bool], id: ToolId, is_best: bool| {
        let ids = pick::unseen(catalog, [id], seen);
        let size: usize = ids.iter().map(tokens).sum();
        if !seen[id] && (size <= left.min(guessed) || (is_best && (size <= left || cards.is_empty()))) {
            left = left.saturating_sub(size);
            guessed -= if is_best { 0 } else { size };
            ids.iter().for_each(|&id| seen[id] = true);
            cards.extend(ids);
        }
    };
    let (good, most) = found.good();
    for &id in good.iter().take(most) {
        add(&mut cards, &mut seen, id, found.hits.best.contains(&id) || found.hits.close.contains(&id));
    }
    for (place, &id) in found.served.iter().enumerate() {
        let toolset = &catalog.tools[id].toolset;
        let before =
            found.served[..place].iter().rev().take_while(|&&id| catalog.tools[id].toolset == *toolset);
        if let place @ ..FULL_HITS = before.count() {
            add(&mut cards, &mut seen, id, place < 2);
        }
    }
    let sure: Vec<ToolId> =
        found.asked.iter().chain(&found.hits.best).copied().filter(|id| cards.contains(id)).collect();
    for (id, chance) in catalog.needed_with(&sure) {
        if state.stakes.favour(chance * catalog.twin_factor(id, &seen), tokens(&id)) {
            add(&mut cards, &mut seen, id, false);
        }
    }
    cards
}

/// The one tool that has `name` as its short name, or as its name in other letter case.
pub fn only_tool_called(catalog: &Catalog, name: &str) -> Option<ToolId> {
    <[ToolId; 1]>::try_from(catalog.names.get(name))
        .ok()
        .map(|[id]| id)
        .filter(|_| catalog.find(name).is_none())
}

/// Whether `name`, which no tool has, is a tool's short name or within two slips of its name.
pub fn is_near_miss(catalog: &Catalog, name: &str) -> bool {
    let name = policy::normal(name);
    let is_near = |known: &str| {
        known.len().abs_diff(name.len()) <= 2 && strsim::osa_distance(&name, known) <= (name.len() / 5).min(2)
    };
    let names =
        catalog.permitted().map(|id| &catalog.tools[id]).flat_map(|tool| [&tool.name, tool.short_name()]);
    names.map(policy::normal).any(|known| is_near(&known))
}

/// Says that `name` cannot be used, and what it may have been meant for.
pub fn correction(catalog: &Catalog, state: &State, name: &str) -> String {
    let is_known = catalog.find(name).is_some() || !catalog.names.get(name).is_empty();
    let shown = if is_known || !catalog.list.conventions.sets_aside { plain(name) } else { String::new() };
    let is_elsewhere =
        catalog.find(name).is_some_and(|id| !state.unavailable.contains_key(catalog.tools[id].source()));
    if let Some(note) = servers::note_on(state, name).filter(|_| !is_elsewhere) {
        return note;
    }
    let is_meant = |tool: &&Tool| tool.is_from(name) || tool.short_name() == name;
    let mut meant = catalog.tools.iter().filter(is_meant).peekable();
    if catalog.forbids(name) || (meant.peek().is_some() && meant.all(|tool| !tool.is_permitted())) {
        let shown = if shown.is_empty() { "That tool" } else { &shown };
        return format!(
            "{shown} is switched off by the user's settings. Do not retry or work around it; tell the user."
        );
    }
    if let twins @ [_, _, ..] = catalog.names.get(name) {
        let names: Vec<String> =
            twins.iter().take(MOST_HITS).map(|&id| plain(&catalog.tools[id].name)).collect();
        return format!("Several tools are called {shown}. Use a full name: {}.", names.join(", "));
    }
    let likeness = |id: ToolId| {
        let tool = &catalog.tools[id];
        [&tool.name, tool.short_name()]
            .map(|known| strsim::sorensen_dice(&plain(name), known))
            .into_iter()
            .fold(0.0, f64::max)
    };
    let others = catalog.permitted().filter(|&id| !catalog.tools[id].is_bridge());
    let mut near: Vec<(f64, ToolId)> =
        others.map(|id| (likeness(id), id)).filter(|near| near.0 >= 0.6).collect();
    near.sort_by(|a, b| b.0.total_cmp(&a.0));
    let names: Vec<String> = near.iter().take(3).map(|&(_, id)| plain(&catalog.tools[id].name)).collect();
    let advice = if names.is_empty() {
        "Search for it first".to_owned()
    } else {
        format!("Similar names: {}", names.join(", "))
    };
    format!("There is no tool named {}. {advice}.", if shown.is_empty() { "as you wrote" } else { &shown })
}
