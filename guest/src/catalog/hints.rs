//! Attaches the shipped lexicon, and the user's additions to it, to the tools of one catalog.

use rustc_hash::FxHashMap;

use super::index::Posting;
use super::{Names, Tool, ToolId, find};
use crate::lexicon::{HINTS, Hint, phrasing};
use crate::settings::Settings;
use crate::text::{self, Term};

/// What is known about a catalog's tools beyond their definitions.
pub struct Hints {
    /// For each of `HINTS`, the tool that it was written for, if the catalog has it.
    pub shipped: Vec<Option<ToolId>>,
    /// Those tools, sorted.
    pub hinted: Vec<ToolId>,
    /// The share of messages that need each tool; 0 where it is unknown.
    pub priors: Vec<f32>,
    /// For each tool, those often called with it.
    pub companions: Vec<Vec<ToolId>>,
    /// For each tool, those that it is of no use without.
    pub requires: Vec<Vec<ToolId>>,
    /// The terms of the user's own example phrasings.
    pub phrasings: FxHashMap<Term, Vec<Posting>>,
    /// The words that the user's aliases add to a message.
    pub aliases: FxHashMap<Term, Vec<(Term, String)>>,
}

impl Hints {
    pub fn new(tools: &[Tool], names: &Names, settings: &Settings) -> Self {
        let permitted = |name: &str| find(tools, name).filter(|&id| tools[id].is_permitted());
        let subject = |hint: &Hint| {
            hint.names.iter().filter_map(|name| permitted(name)).find(|&id| fits(hint, &tools[id]))
        };
        let mut hints = Self {
            shipped: HINTS.iter().map(subject).collect(),
            hinted: Vec::new(),
            priors: vec![0.0; tools.len()],
            companions: vec![Vec::new(); tools.len()],
            requires: vec![Vec::new(); tools.len()],
            phrasings: FxHashMap::default(),
            aliases: FxHashMap::default(),
        };
        for (hint, id) in HINTS.iter().zip(&hints.shipped).filter_map(|(hint, id)| Some((hint, (*id)?))) {
            let present =
                |others: &[usize]| others.iter().filter_map(|&other| hints.shipped[other]).collect();
            hints.hinted.push(id);
            hints.priors[id] = hint.prior;
            hints.companions[id] = present(hint.companions);
            hints.requires[id] = present(hint.requires);
        }

        hints.hinted.sort_unstable();

        let (mut owners, mut documents) = (Vec::new(), Vec::new());
        for (name, hint) in &settings.hints {
            for &id in names.get(name) {
                hints.priors[id] = hint.prior.unwrap_or(hints.priors[id]);
                hints.companions[id].extend(hint.companions.iter().flat_map(|name| names.get(name)));
                if !hint.examples.is_empty() {
                    owners.push(id as u32);
                    documents.push(hint.examples.join("\n"));
                }
            }
        }
        for (term, document, weight) in phrasing::weigh(&documents) {
            hints.phrasings.entry(term).or_default().push((owners[document], weight));
        }
        for (triggers, targets) in &settings.aliases {
            for trigger in triggers.split([',', ';', '|']) {
                let added = hints.aliases.entry(text::phrase(trigger)).or_default();
                text::words(&targets.join(" "), |word| added.push((text::term(word), word.to_owned())));
            }
        }
        hints
    }

    /// Whether the lexicon or the user has phrasings for the tool.
    pub fn is_phrased(&self, id: ToolId) -> bool {
        self.hinted.binary_search(&id).is_ok()
            || self.phrasings.values().flatten().any(|posting| posting.0 as usize == id)
    }
}

/// Whether `tool`, which has the right name, is the tool that `hint` was written for.
fn fits(hint: &Hint, tool: &Tool) -> bool {
    if tool.mcp || tool.toolset == hint.toolset {
        return !tool.mcp;
    }
    let mut shared = Vec::new();
    text::words(text::ends(&tool.description, 500).0, |word| {
        let term = text::term(word);
        if hint.signature.contains(&term) && !shared.contains(&term) {
            shared.push(term);
        }
    });
    shared.len() >= 2
}
