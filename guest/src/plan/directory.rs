//! Lists tools within a budget: names with a few words, then names, then one line a server.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::catalog::{Catalog, Tool, ToolId};
use crate::lexicon::Classes;
use crate::text;

const BLURB_WORDS: usize = 6;
const TOPIC_WORDS: usize = 5;

/// A list as it was written, with what it speaks of.
#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Listing {
    pub text: String,
    pub tools: Vec<String>,
    pub toolsets: Vec<String>,
}

/// How fully a toolset is listed.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Detail {
    Blurbs,
    Names,
    ShortNames,
    Topics,
    Count,
    Omitted,
}

struct Group<'a> {
    tools: Vec<&'a Tool>,
    detail: Detail,
    line: String,
}

impl Listing {
    /// Lists `ids` in at most `budget` tokens. The toolsets that take most room lose detail first.
    pub fn new(catalog: &Catalog, ids: &[ToolId], budget: usize) -> Self {
        // A blurb takes at least some 30 bytes, so in a large catalog none is worth writing.
        let detail = if ids.len() * 30 > room(budget) * 4 { Detail::Names } else { Detail::Blurbs };
        Self::from_detail(catalog, ids, budget, detail)
    }

    /// As `new`, with at most one short line a toolset.
    pub fn summary(catalog: &Catalog, ids: &[ToolId], budget: usize) -> Self {
        Self::from_detail(catalog, ids, budget, Detail::Topics)
    }

    fn from_detail(catalog: &Catalog, ids: &[ToolId], budget: usize, detail: Detail) -> Self {
        let mut members: BTreeMap<&str, Vec<&Tool>> = BTreeMap::new();
        for tool in ids.iter().map(|&id| &catalog.tools[id]) {
            members.entry(&tool.toolset).or_default().push(tool);
        }
        let room = room(budget);
        let mut groups: Vec<Group> =
            members.into_values().map(|tools| Group { line: line(&tools, detail), tools, detail }).collect();

        let mut size: usize = groups.iter().map(|group| group.line.len()).sum();
        let steps = [Detail::Names, Detail::ShortNames, Detail::Topics, Detail::Count, Detail::Omitted];
        for detail in steps.into_iter().filter(|&step| step > detail) {
            let mut order: Vec<usize> = (0..groups.len()).collect();
            // The agent's own tools are named in its system prompt, so they keep their names longest.
            order.retain(|&at| groups[at].tools[0].mcp || detail != Detail::Topics);
            order.sort_by_key(|&at| (!groups[at].tools[0].mcp, std::cmp::Reverse(groups[at].line.len())));
            for group in order {
                let group = &mut groups[group];
                if size <= room {
                    break;
                }
                let shorter = line(&group.tools, detail);
                if shorter.len() < group.line.len() {
                    size -= group.line.len() - shorter.len();
                    (group.line, group.detail) = (shorter, detail);
                }
            }
        }

        let mut listing = Self::default();
        let mut omitted = 0;
        for group in groups {
            listing.text.push_str(&group.line);
            match group.detail {
                Detail::Omitted => omitted += group.tools.len(),
                Detail::Topics | Detail::Count => listing.toolsets.push(group.tools[0].toolset.clone()),
                _ => listing.tools.extend(group.tools.iter().map(|tool| tool.name.clone())),
            }
        }
        if omitted > 0 {
            listing.text.push_str(&format!("and {omitted} more tools, found by query"));
        }
        listing.text.truncate(listing.text.trim_end().len());
        listing
    }

    /// Whether all that it speaks of is still there and permitted.
    pub fn holds(&self, catalog: &Catalog) -> bool {
        let offers = |toolset: &String| catalog.permitted().any(|id| catalog.tools[id].toolset == *toolset);
        self.tools.iter().all(|name| catalog.find_permitted(name).is_some())
            && self.toolsets.iter().all(offers)
    }
}

/// The bytes for the toolsets' lines, leaving some for a count of the omitted.
fn room(budget: usize) -> usize {
    (budget * 4).saturating_sub(64)
}

fn line(tools: &[&Tool], detail: Detail) -> String {
    let first = tools[0];
    let source = if first.toolset.is_empty() { "other".to_owned() } else { plain(first.source()) };
    let list =
        |entry: &dyn Fn(&Tool) -> String| tools.iter().map(|tool| entry(tool)).collect::<Vec<_>>().join(", ");
    let prefix = first.name.strip_suffix(first.short_name()).unwrap_or_default();
    match detail {
        Detail::Blurbs => {
            format!("{source}: {}\n", list(&|tool| plain(&tool.name) + &blurb(tool.own_description())))
        }
        Detail::ShortNames
            if !prefix.is_empty() && tools.iter().all(|tool| tool.name.starts_with(prefix)) =>
        {
            format!("{}*: {}\n", plain(prefix), list(&|tool| plain(&tool.name[prefix.len()..])))
        }
        Detail::Names | Detail::ShortNames => format!("{source}: {}\n", list(&|tool| plain(&tool.name))),
        Detail::Topics => format!("{source}: {} tools ({})\n", tools.len(), topics(tools)),
        Detail::Count => format!("{source} ({})\n", tools.len()),
        Detail::Omitted => String::new(),
    }
}

/// Text from a server with nothing in it that could pass for markup or begin a line.
pub fn plain(text: &str) -> String {
    text.chars().filter(|&c| c.is_alphanumeric() || "_-./'".contains(c)).take(128).collect()
}

/// The first words of a description, in brackets.
fn blurb(description: &str) -> String {
    let sentence = description.trim().split(['\n', '。', '(', '—']).next().unwrap_or_default();
    let sentence: String = sentence.split(". ").next().unwrap_or_default().chars().take(60).collect();
    let mut words: Vec<String> = sentence.split_whitespace().take(BLURB_WORDS).map(plain).collect();
    while words.len() > 2 && words.last().is_some_and(|word| Classes::of(text::hash(word)).is_listed()) {
        words.pop();
    }
    if words.is_empty() { String::new() } else { format!(" ({})", words.join(" ").trim_end_matches('.')) }
}

/// The commonest telling words of the tools' names.
fn topics(tools: &[&Tool]) -> String {
    let mut counts: BTreeMap<String, usize> = BTreeMap::new();
    for tool in tools {
        text::words(tool.short_name(), |word| {
            if word.len() > 2 && !Classes::of(text::hash(word)).is_listed() && !tool.source().contains(word) {
                *counts.entry(word.to_owned()).or_default() += 1;
            }
        });
    }
    let mut words: Vec<_> = counts.into_iter().collect();
    words.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
    words.into_iter().take(TOPIC_WORDS).map(|(word, _)| word).collect::<Vec<_>>().join(", ")
}
