//! Estimates, before any message, how often each tool is needed and which tools are needed together.

use rustc_hash::FxHashMap;

use super::{Catalog, ToolId};
use crate::lexicon::{Class, Classes};
use crate::text::{self, Term};

/// The share of messages that is assumed to need the main tool of a toolset that nothing is known of.
const MAIN_TOOL: f32 = 0.03;

/// The chance that a tool is needed once another is, by what ties the two.
const COMPANION: f32 = 0.5;
const SAME_SUBJECT: f32 = 0.35;
const SAME_TOOLSET: f32 = 0.3;

/// The last two halve for the tool in this place of its toolset.
const HALVING_PLACE: f32 = 5.0;

/// What can be told of a tool from its name and those around it.
#[derive(Default)]
pub struct Standing {
    /// Its place in its toolset, from 0 for the tool that seems most needed.
    place: usize,
    /// The last noun of its name: `issue` for `jira_get_issue`.
    subject: Option<Term>,
}

impl Catalog {
    /// `ids`, the most often needed first. It changes no more often than the user's habits do.
    pub(crate) fn by_demand(&self, ids: &[ToolId]) -> Vec<ToolId> {
        let frequent = &self.learned.frequent;
        let demand = |id: ToolId| match frequent.iter().position(|&other| other == id) {
            Some(place) => 1.0 + 1.0 / (1 + place) as f32,
            None if self.hints.priors[id] > 0.0 => self.hints.priors[id],
            None => MAIN_TOOL / (1 + self.standings()[id].place) as f32,
        };
        let mut ranked: Vec<(f32, ToolId)> = ids.iter().map(|&id| (demand(id), id)).collect();
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
        ranked.into_iter().map(|(_, id)| id).collect()
    }

    /// The tools that a conversation which needs `ids` may need too, with that chance, the likeliest first.
    pub(crate) fn needed_with(&self, ids: &[ToolId]) -> Vec<(ToolId, f32)> {
        let (standings, mut found) = (self.standings(), Vec::new());
        for &id in ids {
            found.extend(self.learned.companions(id));
            found.extend(self.hints.companions[id].iter().map(|&other| (other, COMPANION)));
            if self.hints.hinted.binary_search(&id).is_ok() {
                continue;
            }
            found.extend(self.toolset_of(&id).iter().map(|&other| {
                let is_alike =
                    standings[id].subject.is_some() && standings[id].subject == standings[other].subject;
                let tie = if is_alike { SAME_SUBJECT } else { SAME_TOOLSET };
                (other, tie / (1.0 + standings[other].place as f32 / HALVING_PLACE))
            }));
        }
        found.retain(|&(id, _)| self.rankable[id]);
        found.sort_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
        found
    }

    fn standings(&self) -> &[Standing] {
        self.standings.get_or_init(|| {
            let mut standings: Vec<Standing> = self.tools.iter().map(|_| Standing::default()).collect();
            for members in &self.toolsets {
                for (place, (id, subject)) in self.by_centrality(members).into_iter().enumerate() {
                    standings[id] = Standing { place, subject };
                }
            }
            standings
        })
    }

    /// A toolset's tools with their subjects. First come those that apply an everyday verb to a thing that
    /// many of the others deal with: `get_issue` before `delete_issue` and `get_issue_watchers`.
    fn by_centrality(&self, members: &[ToolId]) -> Vec<(ToolId, Option<Term>)> {
        let mut counts: FxHashMap<Term, f32> = FxHashMap::default();
        let mut read = |id: ToolId| {
            let (mut worth, mut nouns) = (None, Vec::new());
            text::words(self.tools[id].short_name(), |word| match Classes::of(text::hash(word)) {
                classes if classes.has(Class::RareVerb) => worth = Some(0.2),
                classes if classes.has(Class::MainVerb) => worth = worth.or(Some(1.0)),
                classes if classes.has(Class::Stop) => {}
                _ => nouns.push(text::term(word)),
            });
            nouns.iter().for_each(|&noun| *counts.entry(noun).or_default() += 1.0);
            (id, worth.unwrap_or(0.6f32), nouns)
        };
        let mut named: Vec<(ToolId, f32, Vec<Term>)> = members.iter().map(|&id| read(id)).collect();
        for (_, worth, nouns) in &mut named {
            let rarest = nouns.iter().map(|noun| counts[noun]).fold(members.len() as f32, f32::min);
            *worth *= rarest.sqrt() / (1 + nouns.len()) as f32;
        }
        named.sort_by(|a, b| b.1.total_cmp(&a.1));
        named.into_iter().map(|(id, _, nouns)| (id, nouns.last().copied())).collect()
    }
}
