//! Which tools a user needs from one conversation to the next.
//!
//! They shape the tool list that all conversations share, and a new list loses the provider's cache. So the
//! counts move with every turn, but the conclusions drawn from them at most once a day.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::learned::{Counts, MOST_TOOLS, count, halve, trim};
use crate::lexicon::HINTS;

const DAY_SECONDS: f64 = 86_400.0;

/// A new order of the directory is not worth a cache, so it waits for a pause in which that has expired.
const PAUSE_SECONDS: f64 = 1_800.0;

/// Fewer conversations say too little. At the second number all counts are halved, so that old habits fade.
const FEWEST_CONVERSATIONS: u32 = 10;
const HALVING_CONVERSATIONS: u32 = 200;

/// A tool becomes usual above the first share of conversations, and stays so down to the second.
const JOINING_SHARE: f32 = 0.5;
const LEAVING_SHARE: f32 = 0.25;

/// A usual tool is credited with this many conversations, so that one day of other work does not remove it.
const LEAVING_GRACE: f32 = 5.0;

const MOST_FREQUENT: usize = 60;

#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Habits {
    conversations: u32,
    /// The conversations in which each tool was called.
    pub counts: Counts,
    last_turn: f64,
    concluded: Option<Conclusions>,
}

#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
struct Conclusions {
    time: f64,
    usual: Vec<String>,
    frequent: Vec<String>,
}

impl Habits {
    /// Counts a turn that called `tools`, after turns that called `earlier` ones.
    pub fn observe(&mut self, tools: &[&String], earlier: Option<&BTreeSet<String>>, time: f64) {
        if earlier.is_none() {
            self.conclude(time);
            self.conversations = self.conversations.saturating_add(1);
        }
        self.last_turn = time;
        trim([&mut self.counts], MOST_TOOLS);
        for &tool in tools.iter().filter(|&&tool| earlier.is_none_or(|earlier| !earlier.contains(tool))) {
            count(&mut self.counts, tool);
        }
        if self.conversations >= HALVING_CONVERSATIONS {
            self.conversations /= 2;
            halve(&mut self.counts);
        }
    }

    /// The tools that most conversations need. Until that is known, those that most people's do.
    pub fn usual(&self) -> Vec<String> {
        let shipped = HINTS.iter().filter(|hint| hint.habit).flat_map(|hint| hint.names);
        let known = self.concluded.as_ref().map(|concluded| concluded.usual.clone());
        known.unwrap_or_else(|| shipped.map(|&name| name.to_owned()).collect())
    }

    /// Whether the user has had enough conversations to tell, and most of them called the tool `name`.
    pub fn is_habit(&self, name: &str) -> bool {
        self.concluded.is_some() && self.conversations_with(name) > JOINING_SHARE * self.conversations as f32
    }

    /// The number of conversations that called the tool `name`.
    fn conversations_with(&self, name: &str) -> f32 {
        self.counts.get(name).copied().unwrap_or_default() as f32
    }

    /// The tools that several conversations have needed, the most needed first.
    pub fn frequent(&self) -> &[String] {
        self.concluded.as_ref().map_or(&[], |concluded| &concluded.frequent)
    }

    fn conclude(&mut self, time: f64) {
        let is_recent = |last: &Conclusions| (time - last.time).abs() < DAY_SECONDS;
        if self.conversations < FEWEST_CONVERSATIONS || self.concluded.as_ref().is_some_and(is_recent) {
            return;
        }
        let mut frequent: Vec<String> =
            self.counts.keys().filter(|name| self.counts[*name] > 1).cloned().collect();
        frequent.sort_by_key(|name| std::cmp::Reverse(self.counts[name]));
        frequent.truncate(MOST_FREQUENT);
        let before = self.usual();
        let count = |name: &String| self.conversations_with(name);
        let total = self.conversations as f32;
        let staying = before.iter().filter(|name| count(name) + LEAVING_GRACE > LEAVING_SHARE * total);
        let joining =
            frequent.iter().filter(|name| !before.contains(name) && count(name) > JOINING_SHARE * total);
        let usual: Vec<String> = staying.chain(joining).cloned().collect();
        if usual != before || time - self.last_turn > PAUSE_SECONDS {
            self.concluded = Some(Conclusions { time, usual, frequent });
        }
    }
}
