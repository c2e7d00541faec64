//! Orders the tools of a server that a search names, so that its main ones come first.

use crate::catalog::{Catalog, ToolId, policy};
use crate::text;

/// How many tools come first because the server's other tools refer to them, and how many must do so.
const MOST_CITED: usize = 2;
const LEAST_CITATIONS: usize = 3;

/// The permitted tools of the server or the product called `name`.
pub fn served_by(catalog: &Catalog, name: &str) -> Vec<ToolId> {
    let name = name.trim_end_matches(['*', '_']);
    let mut ids: Vec<_> = catalog.permitted().filter(|&id| catalog.tools[id].is_from(name)).collect();
    if ids.is_empty() && catalog.names.get(name).is_empty() {
        // One server may hold several products, each with its name in front of its tools' names.
        let prefix = policy::normal(name) + "_";
        ids.extend(catalog.roles.brands.get(&text::term(&name.to_lowercase())).into_iter().flatten());
        ids.retain(|&id| policy::normal(catalog.tools[id].short_name()).starts_with(&prefix));
    }
    ids.retain(|&id| catalog.tools[id].is_permitted() && !catalog.tools[id].is_bridge());
    let mut ids = catalog.by_demand(&ids);

    let mut citations = vec![0; catalog.tools.len()];
    for &id in &ids {
        let mut cited = Vec::new();
        for text in [catalog.tools[id].own_description(), &catalog.tools[id].schema] {
            catalog.names.mentioned(text, |other| {
                cited.extend((other != id && !cited.contains(&other)).then_some(other))
            });
        }
        cited.into_iter().for_each(|other| citations[other] += 1);
    }
    let mut cited: Vec<_> = ids.iter().copied().filter(|&id| citations[id] >= LEAST_CITATIONS).collect();
    cited.sort_by_key(|&id| std::cmp::Reverse(citations[id]));
    cited.truncate(MOST_CITED);

    // A server that is named after one of its tools is there for that tool.
    let letters = |name: &str| policy::normal(name).replace('_', "");
    ids.sort_by_cached_key(|&id| {
        let tool = &catalog.tools[id];
        (!letters(tool.source()).contains(&letters(tool.short_name())), !cited.contains(&id))
    });
    ids
}
