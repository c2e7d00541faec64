//! Finds, from the definitions alone, the tools that another tool needs to be called first.

use super::{Index, Names, Tool, ToolId};
use crate::lexicon::{Class, Classes};
use crate::text;

/// A description that names more tools than this is a listing, not a prerequisite.
const MOST_MENTIONS: usize = 3;

/// A word that more tools of a toolset have is the toolset's subject, not something that one of them needs.
const MOST_CONSUMERS: usize = 6;

/// For each tool, the tools of its toolset that its description names, and those that look up something
/// that it takes: `get_zipcode` for a tool with a `zipcode`.
pub fn find(tools: &[Tool], names: &Names, index: &Index) -> Vec<Vec<ToolId>> {
    let mut prerequisites: Vec<Vec<ToolId>> = (0..tools.len()).map(|id| mentions(tools, names, id)).collect();
    for (id, tool) in
        tools.iter().enumerate().filter(|(_, tool)| tool.is_permitted() && !tool.toolset.is_empty())
    {
        let Some(thing) = looked_up(tool) else { continue };
        let found = index.find(text::term(&thing));
        let takes = |&other: &ToolId| {
            tools[other].toolset == tool.toolset
                && found.names.binary_search_by_key(&(other as u32), |posting| posting.0).is_err()
                && tools[other].schema.contains(&thing)
        };
        // A toolset's tools are neighbours where their names share a prefix, so only those are tried.
        let near = found.text.partition_point(|posting| (posting.0 as usize) < id).saturating_sub(32);
        let consumers: Vec<ToolId> =
            found.text[near..].iter().take(64).map(|posting| posting.0 as usize).filter(takes).collect();
        if consumers.len() <= MOST_CONSUMERS {
            consumers.into_iter().for_each(|consumer| prerequisites[consumer].push(id));
        }
    }
    prerequisites
}

/// What a tool named like `get_zipcode_by_city` looks up.
fn looked_up(tool: &Tool) -> Option<String> {
    let (mut looks_up, mut thing) = (false, None);
    text::words(tool.short_name(), |word| {
        let classes = Classes::of(text::hash(word));
        if looks_up && thing.is_none() && !classes.is_listed() {
            thing = Some(word.trim_end_matches('s').to_owned());
        }
        looks_up |= classes.has(Class::LookUp);
    });
    thing.filter(|thing| thing.len() > 2)
}

fn mentions(tools: &[Tool], names: &Names, id: ToolId) -> Vec<ToolId> {
    let mut found = Vec::new();
    if tools[id].description.contains('_') {
        names.mentioned(&tools[id].description, |other| {
            let is_related = other != id && tools[other].toolset == tools[id].toolset;
            if is_related && found.len() <= MOST_MENTIONS && !found.contains(&other) {
                found.push(other);
            }
        });
    }
    if found.len() > MOST_MENTIONS { Vec::new() } else { found }
}
