//! Lists tools within a budget. Each toolset gets a line, then the most needed tools get their names, and
//! what room is left goes to hints.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::catalog::{Catalog, Tool, ToolId};

/// A hint is the whole first clause of a description. A longer clause gives none, rather than half of one.
const LONGEST_HINT: usize = 80;

/// A server's further names wait until the other servers have theirs, and the agent's own tools their hints.
const FIRST_NAMES: usize = 12;

/// The bytes kept for the count of what is left out: at the end of a line, and at the end of the listing.
const LINE_END: usize = 12;
const LISTING_END: usize = 48;

/// A list as it was written, with what it speaks of.
#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Listing {
    pub text: String,
    pub tools: Vec<String>,
    pub toolsets: Vec<String>,
}

/// One toolset's line.
#[derive(Default)]
struct Line<'a> {
    members: Vec<&'a Tool>,
    /// What all the names begin with, where that is written only once.
    prefix: &'a str,
    is_open: bool,
    /// How many of its tools wait for room.
    waiting: usize,
    /// The tools that are named, each with its hint.
    entries: Vec<(&'a Tool, String)>,
}

impl Listing {
    /// Lists `ids` in at most `budget` tokens.
    pub fn new(catalog: &Catalog, ids: &[ToolId], budget: usize) -> Self {
        Self::beside(catalog, ids, budget, &Self::default())
    }

    /// As `new`, without repeating the tools and toolsets that the model can read in `known`.
    pub fn beside(catalog: &Catalog, ids: &[ToolId], budget: usize, known: &Self) -> Self {
        Self::write(catalog, ids, budget, known, true)
    }

    /// As `new`, with only the name and the size of each toolset.
    pub fn toolsets(catalog: &Catalog, ids: &[ToolId], budget: usize) -> Self {
        Self::write(catalog, ids, budget, &Self::default(), false)
    }

    fn write(catalog: &Catalog, ids: &[ToolId], budget: usize, known: &Self, with_names: bool) -> Self {
        let mut tools: Vec<&Tool> = catalog.by_demand(ids).into_iter().map(|id| &catalog.tools[id]).collect();
        tools.retain(|tool| !known.tools.contains(&tool.name));
        let mut lines: BTreeMap<&str, Line> = BTreeMap::new();
        tools.iter().for_each(|tool| lines.entry(&tool.toolset).or_default().members.push(tool));

        let mut room = (budget * 4).saturating_sub(LISTING_END);
        let in_full: usize = tools.iter().map(|tool| tool.name.len() + 2).sum();
        let headings: usize = lines.values().map(|line| line.heading().len() + LINE_END).sum();
        let all_names_fit = in_full + headings <= room;
        if with_names && !all_names_fit {
            lines.values_mut().for_each(Line::share_prefix);
        }
        let mut spend = |bytes: usize| room.checked_sub(bytes).map(|left| room = left).is_some();
        for tool in tools.iter().filter(|tool| !known.toolsets.contains(&tool.toolset)) {
            lines.entry(&tool.toolset).and_modify(|line| line.open(&mut spend));
        }
        let mut waiting = Vec::new();
        for tool in tools.iter().filter(|_| with_names) {
            let line = lines.entry(&tool.toolset).or_default();
            if !all_names_fit && tool.mcp && line.entries.len() >= FIRST_NAMES {
                waiting.push((line.entries.len() + line.waiting, tool));
                line.waiting += 1;
                continue;
            }
            line.name(tool, &mut spend);
            // A name says too little alone if it is a word such as `process`, or has no others to explain it.
            let is_alone = !tool.mcp && line.members.len() == 1;
            if !all_names_fit && (is_alone || tool.name.chars().all(char::is_lowercase)) {
                line.hint(tool, &mut spend);
            }
        }
        for tool in tools.iter().filter(|tool| !all_names_fit && !tool.mcp) {
            lines.entry(&tool.toolset).and_modify(|line| line.hint(tool, &mut spend));
        }
        waiting.sort_by_key(|&(place, _)| place);
        for (_, tool) in waiting {
            lines.entry(&tool.toolset).and_modify(|line| line.name(tool, &mut spend));
        }
        for tool in &tools {
            lines.entry(&tool.toolset).and_modify(|line| line.hint(tool, &mut spend));
        }

        let (mut listing, mut texts, mut omitted) = (Self::default(), Vec::new(), 0);
        for (toolset, line) in lines {
            if !line.is_open {
                omitted += line.members.len();
                continue;
            }
            texts.push(line.text());
            listing.tools.extend(line.entries.iter().map(|(tool, _)| tool.name.clone()));
            listing.toolsets.extend(line.entries.is_empty().then(|| toolset.to_owned()));
        }
        texts.extend((omitted > 0).then(|| format!("and {omitted} more tools, found by query")));
        Self { text: texts.join("\n"), ..listing }
    }

    /// Whether all that it speaks of is still there and permitted.
    pub fn holds(&self, catalog: &Catalog) -> bool {
        let offers = |toolset: &String| catalog.permitted().any(|id| catalog.tools[id].toolset == *toolset);
        self.tools.iter().all(|name| catalog.find_permitted(name).is_some())
            && self.toolsets.iter().all(offers)
    }
}

impl<'a> Line<'a> {
    fn share_prefix(&mut self) {
        let first = self.members[0];
        let prefix = first.name.strip_suffix(first.short_name()).unwrap_or_default();
        if self.members.iter().all(|tool| tool.name.starts_with(prefix)) {
            self.prefix = prefix;
        }
    }

    fn heading(&self) -> String {
        match self.members[0] {
            _ if !self.prefix.is_empty() => plain(self.prefix) + "*",
            tool if tool.toolset.is_empty() => "other".to_owned(),
            tool => plain(tool.source()),
        }
    }

    fn open(&mut self, spend: &mut impl FnMut(usize) -> bool) {
        self.is_open = self.is_open || spend(self.heading().len() + LINE_END + 3);
    }

    fn name(&mut self, tool: &'a Tool, spend: &mut impl FnMut(usize) -> bool) {
        let opening = if self.is_open { 0 } else { self.heading().len() + LINE_END + 3 };
        if spend(opening + tool.name.len() - self.prefix.len() + 2) {
            self.is_open = true;
            self.entries.push((tool, String::new()));
        }
    }

    fn hint(&mut self, tool: &Tool, spend: &mut impl FnMut(usize) -> bool) {
        if let Some(entry) =
            self.entries.iter_mut().find(|(named, hint)| named.name == tool.name && hint.is_empty())
        {
            entry.1 = hint(tool.own_description()).filter(|hint| spend(hint.len())).unwrap_or_default();
        }
    }

    fn text(&self) -> String {
        let entry = |(tool, hint): &(&Tool, String)| plain(&tool.name[self.prefix.len()..]) + hint;
        let mut entries: Vec<String> = self.entries.iter().map(entry).collect();
        match self.members.len() - entries.len() {
            0 => {}
            1 if entries.is_empty() => entries.push("1 tool".to_owned()),
            rest if entries.is_empty() => entries.push(format!("{rest} tools")),
            rest => entries.push(format!("+{rest} more")),
        }
        format!("{}: {}", self.heading(), entries.join(", "))
    }
}

/// Text from a server with nothing in it that could pass for markup or begin a line.
pub fn plain(text: &str) -> String {
    text.chars().filter(|&c| c.is_alphanumeric() || "_-./:'".contains(c)).take(128).collect()
}

/// The first clause of a description, in brackets.
fn hint(description: &str) -> Option<String> {
    let ends = ["\n\n", "\n-", "。", " (", " —", ". ", ".\n", "; ", ": ", ":\n", " - "];
    let clause = ends.iter().fold(description.trim(), |text, end| text.split(end).next().unwrap_or_default());
    // A line that ends without punctuation goes on in the next, unless that begins a sentence.
    let next_sentence =
        clause.match_indices('\n').find(|(at, _)| clause[at + 1..].starts_with(char::is_uppercase));
    let clause = &clause[..next_sentence.map_or(clause.len(), |(at, _)| at)];
    let clause = clause.replace(['(', ')', '='], " ");
    let word = |word: &str| plain(word) + if word.ends_with(',') { "," } else { "" };
    let words: Vec<String> = clause.split_whitespace().map(word).filter(|word| !word.is_empty()).collect();
    let text = words.join(" ");
    (!text.is_empty() && clause.len() <= LONGEST_HINT).then(|| format!(" ({})", text.trim_end_matches('.')))
}
