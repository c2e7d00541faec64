//! Learns which tools a user's turns call. The record is the host's to store and to pass back.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::habits::Habits;
use crate::catalog::{Catalog, ToolId};
use crate::error::{Error, ErrorKind};
use crate::json;
use crate::lexicon::Classes;
use crate::text::READ_CHARACTERS;
use crate::text::{self, Speller, Term};

const VERSION: u32 = 1;

/// The shipped priors count as much as this many of the user's own turns.
const SHIPPED_TURNS: f32 = 60.0;

/// What is shipped on a server's main tools counts as much as this many of the user's conversations with it.
const SHIPPED_CONVERSATIONS: f32 = 3.0;

/// All counts are halved at this many turns, so that old habits fade.
const HALVING_TURNS: u32 = 2_000;

/// The record is read and written on every turn, so it counts only so many tools, pairs of tools, and pairs
/// of a word and a tool.
pub const MOST_TOOLS: usize = 300;
const MOST_TOOL_PAIRS: usize = 1_000;
const MOST_WORD_PAIRS: usize = 4_000;

const MOST_WORDS_A_TURN: usize = 24;
const MOST_TOOLS_A_TURN: usize = 12;

/// What a word that has always led to one tool is worth: about as much as a shipped keyword.
const WORD_WORTH: f32 = 6.0;

pub type Counts = BTreeMap<String, u32>;
type PairCounts = BTreeMap<String, Counts>;

#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
struct Record {
    version: u32,
    turns: u32,
    /// The turns in which each tool was called.
    uses: Counts,
    /// The turns in which two tools were both called.
    pairs: PairCounts,
    /// The turns in which a word came with a tool. Empty unless the user opted in.
    words: PairCounts,
    habits: Habits,
}

#[derive(Deserialize)]
struct Observation {
    tools: BTreeSet<String>,
    message: Option<String>,
    /// The tools called in the conversation's earlier turns; absent in its first.
    earlier: Option<BTreeSet<String>>,
    /// Seconds since 1970. Without it the turn does not count toward habits.
    time: Option<f64>,
}

/// A record as it bears on one catalog.
#[derive(Default)]
pub struct Learned {
    /// What it adds to a tool's score that it is often needed, by what is shipped and what was learned.
    pub priors: Vec<(ToolId, f32)>,
    /// For each tool, what it adds to its score that it is often needed when its server is.
    pub standings: Vec<f32>,
    /// For each tool, the share that need it of the conversations that use its server.
    pub shares: Vec<f32>,
    /// The tools that the user needs in most conversations, and those in any, the most needed first.
    pub usual: Vec<ToolId>,
    pub frequent: Vec<ToolId>,
    /// Those of `usual` that the user's own conversations show to be so.
    pub habitual: Vec<ToolId>,
    companions: FxHashMap<ToolId, Vec<(ToolId, f32)>>,
    words: FxHashMap<Term, Vec<(ToolId, f32)>>,
}

impl Learned {
    /// The tools called together with `id`, with the share of its turns that they were.
    pub fn companions(&self, id: ToolId) -> &[(ToolId, f32)] {
        self.companions.get(&id).map_or(&[], Vec::as_slice)
    }

    /// The tools that `term` has led to, with its worth to them.
    pub fn associated(&self, term: Term) -> &[(ToolId, f32)] {
        self.words.get(&term).map_or(&[], Vec::as_slice)
    }
}

impl Record {
    fn parse(document: &str) -> Result<Self, Error> {
        let record: Self =
            json::parse(document, "learned record", "what learn returned, or an empty string")?;
        if record.version > VERSION {
            let message = "the learned record is from a newer release; upgrade Tool Slimmer or reset it";
            return Err(Error::new(ErrorKind::InvalidInput, message));
        }
        Ok(record)
    }

    fn halve(&mut self) {
        self.turns /= 2;
        halve(&mut self.uses);
        for table in [&mut self.pairs, &mut self.words] {
            table.values_mut().for_each(halve);
            table.retain(|_, counts| !counts.is_empty());
        }
    }

    fn make_room(&mut self) {
        trim([&mut self.uses], MOST_TOOLS);
        // A pair counts as a share of its first tool's uses, and says nothing without them.
        self.pairs.retain(|tool, _| self.uses.contains_key(tool));
        for (table, most) in [(&mut self.pairs, MOST_TOOL_PAIRS), (&mut self.words, MOST_WORD_PAIRS)] {
            trim(table.values_mut(), most);
            table.retain(|_, counts| !counts.is_empty());
        }
    }
}

pub fn count(counts: &mut Counts, name: &str) {
    let count = counts.entry(name.to_owned()).or_default();
    *count = count.saturating_add(1);
}

pub fn halve(counts: &mut Counts) {
    counts.values_mut().for_each(|count| *count /= 2);
    counts.retain(|_, count| *count > 0);
}

/// Once `tables` hold more than `most` counts between them, keeps the highest `most / 2`. Freeing that much at
/// once gives a new habit time to build up a count before it is compared with the old ones.
pub fn trim<'a>(tables: impl IntoIterator<Item = &'a mut Counts>, most: usize) {
    let mut tables: Vec<&mut Counts> = tables.into_iter().collect();
    if tables.iter().map(|counts| counts.len()).sum::<usize>() <= most {
        return;
    }
    let mut ranked: Vec<&mut u32> = tables.iter_mut().flat_map(|counts| counts.values_mut()).collect();
    ranked.sort_by_key(|count| Reverse(**count));
    ranked.into_iter().skip(most / 2).for_each(|count| *count = 0);
    tables.into_iter().for_each(|counts| counts.retain(|_, count| *count > 0));
}

impl Catalog {
    /// Returns the `learned` record with `observations` added. A torn record is begun afresh.
    pub fn learn(&self, learned: &str, observations: &str) -> Result<String, Error> {
        let mut record = match Record::parse(learned) {
            Err(_) if json::object(learned).is_none() => Record::default(),
            parsed => parsed?,
        };
        let observations: Vec<Observation> =
            json::parse(observations, "observations", "a list of {tools, message}")?;
        record.version = VERSION;
        for Observation { tools, message, earlier, time } in
            observations.into_iter().filter(|_| self.settings.learning.enabled)
        {
            let real = |name: &&String| self.find(name).is_some_and(|id| !self.tools[id].is_ours());
            let tools: Vec<&String> = tools.iter().filter(real).take(MOST_TOOLS_A_TURN).collect();
            let words = message.filter(|_| self.settings.learning.words).map(|message| plain_words(&message));
            if let Some(time) = time {
                let is_listed = |name| {
                    self.settings.always_include.contains(name) || self.settings.ambient_tools.contains(name)
                };
                let hidden: Vec<&String> = tools.iter().copied().filter(|name| !is_listed(name)).collect();
                record.habits.observe(&hidden, earlier.as_ref(), time);
            }
            record.make_room();
            record.turns = record.turns.saturating_add(1);
            for &tool in &tools {
                count(&mut record.uses, tool);
                for other in tools.iter().filter(|&&other| other != tool) {
                    count(record.pairs.entry(tool.clone()).or_default(), other);
                }
                words
                    .iter()
                    .flatten()
                    .for_each(|word| count(record.words.entry(word.clone()).or_default(), tool));
            }
            if record.turns >= HALVING_TURNS {
                record.halve();
            }
        }
        Ok(json::write(&record))
    }

    /// Supplies what `learn` has returned, replacing what was supplied before.
    pub fn set_learned(&mut self, learned: &str) -> Result<(), Error> {
        let record =
            Some(Record::parse(learned)?).filter(|_| self.settings.learning.enabled).unwrap_or_default();
        let uses = |name: &str| record.uses.get(name).copied().unwrap_or_default() as f32;
        // One imagined turn to the contrary keeps a single coincidence from counting in full.
        let shares = |counts: &Counts, total: f32, worth: f32| {
            let share = |(name, &count): (&String, &u32)| {
                Some((self.find_renamed(name)?, worth * (count as f32 / (total + 1.0)).min(1.0)))
            };
            counts.iter().filter_map(share).collect::<Vec<_>>()
        };
        let present = |names: &[String]| names.iter().filter_map(|name| self.find_renamed(name)).collect();
        let (usual, frequent) = (present(&record.habits.usual()), present(record.habits.frequent()));
        let mut habitual: Vec<ToolId> = Vec::clone(&usual);
        habitual.retain(|&id| record.habits.is_habit(&self.tools[id].name));
        let mut learned = Learned { usual, frequent, habitual, ..Learned::default() };
        let w = &self.model;
        let used = self.by_tool(record.uses.iter().flat_map(|(name, &count)| {
            [&**name].into_iter().chain(super::policy::other_name(name)).map(move |name| (name, count))
        }));
        for id in self.permitted() {
            let prior =
                (self.hints.priors[id] * SHIPPED_TURNS + used[id]) / (SHIPPED_TURNS + record.turns as f32);
            if prior > 0.0 {
                learned.priors.push((id, w.prior * (prior / w.prior_floor).ln_1p()));
            }
        }
        (learned.shares, learned.standings) = (vec![0.0; used.len()], vec![0.0; used.len()]);
        for members in &self.toolsets {
            let turns = members.iter().map(|&id| used[id]).fold(0.0, f32::max);
            for &id in members.iter().filter(|id| self.hints.hinted.binary_search(id).is_err()) {
                let share =
                    (self.shipped_share(id) * w.standing_turns + used[id]) / (w.standing_turns + turns);
                learned.standings[id] = w.standing * (share / w.standing_floor).ln_1p()
                    + w.popularity * (share * self.subject_prior(id) / w.prior_floor).ln_1p();
            }
        }
        let conversations = self.by_tool(record.habits.counts.iter().map(|(name, &count)| (&**name, count)));
        for members in &self.toolsets {
            let served = members.iter().map(|&id| conversations[id]).fold(0.0, f32::max);
            for &id in members {
                learned.shares[id] = (self.shipped_share(id) * SHIPPED_CONVERSATIONS + conversations[id])
                    / (SHIPPED_CONVERSATIONS + served);
            }
        }
        for (name, counts) in &record.pairs {
            learned
                .companions
                .extend(self.find_renamed(name).map(|id| (id, shares(counts, uses(name), 1.0))));
        }
        for (word, counts) in record.words.iter().filter(|_| self.settings.learning.words) {
            let total = counts.values().map(|&count| count as f32).sum();
            learned.words.entry(text::term(word)).or_default().extend(shares(counts, total, WORD_WORTH));
        }
        self.learned = learned;
        Ok(())
    }

    /// For each tool, the sum of the `counts` under its name.
    fn by_tool<'a>(&self, counts: impl Iterator<Item = (&'a str, u32)>) -> Vec<f32> {
        let mut sums = vec![0.0; self.tools.len()];
        counts
            .filter_map(|(name, count)| self.find(name).zip(Some(count)))
            .for_each(|(id, count)| sums[id] += count as f32);
        sums
    }
}

/// The words of a message that are worth remembering. Keys, paths and numbers are left out.
fn plain_words(message: &str) -> BTreeSet<String> {
    let mut words = BTreeSet::new();
    let chunks = text::ends(message, READ_CHARACTERS).0.split_whitespace();
    for chunk in chunks
        .filter(|chunk| chunk.trim_matches(|c: char| !c.is_alphanumeric()).chars().all(char::is_alphabetic))
    {
        text::words(chunk, |word| {
            let is_word = Speller::accepts(word) || !word.is_ascii();
            if is_word && words.len() < MOST_WORDS_A_TURN && !Classes::of(text::hash(word)).is_listed() {
                words.insert(word.to_owned());
            }
        });
    }
    words
}
