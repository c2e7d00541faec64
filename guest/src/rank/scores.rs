//! The scores of all tools. `select` and `explain` fill it by the same code; only `explain` keeps the parts.

use std::collections::BinaryHeap;

use crate::catalog::ToolId;

/// Where a share of a score comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Text,
    Phrasing,
    Role,
    Subject,
    Server,
    Alias,
    Translation,
    Fuzzy,
    Learned,
    Meaning,
    Context,
    Used,
    Prior,
    Companion,
    Toolset,
}

/// The label of each `Part`, in order.
const LABELS: [&str; 15] = [
    "text",
    "phrasing",
    "role",
    "subject",
    "server",
    "alias",
    "translation",
    "fuzzy",
    "learned",
    "meaning",
    "context",
    "used",
    "prior",
    "companion",
    "toolset",
];

/// How many scores `leaders` looks at together.
const CHUNK: usize = 16;

/// The grounds of one tool's score.
#[derive(Clone, Default)]
pub struct ScoreBreakdown {
    pub parts: [f32; LABELS.len()],
    pub matches: Vec<String>,
}

/// How much is kept of the grounds of the scores.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Detail {
    None,
    Parts,
    /// The parts, and the words that count for each tool.
    Words,
}

#[derive(Clone)]
pub struct Scores {
    pub detail: Detail,
    pub values: Vec<f32>,
    /// Empty unless explaining.
    pub breakdowns: Vec<ScoreBreakdown>,
    /// How many terms the message came to, with its expansions.
    pub terms: usize,
}

impl Scores {
    pub fn new(tools: usize, detail: Detail) -> Self {
        Self {
            detail,
            values: vec![0.0; tools],
            breakdowns: vec![ScoreBreakdown::default(); if detail == Detail::None { 0 } else { tools }],
            terms: 0,
        }
    }

    #[inline]
    pub fn add(&mut self, tool: ToolId, part: Part, value: f32) {
        self.values[tool] += value;
        if let Some(breakdown) = self.breakdowns.get_mut(tool) {
            breakdown.parts[part as usize] += value;
        }
    }

    /// Adds each of `values` to the tool in the same place, times the `weight` for its score so far.
    #[inline]
    pub fn add_all(&mut self, part: Part, values: &[f32], weight: impl Fn(f32) -> f32) {
        for ((breakdown, &score), value) in self.breakdowns.iter_mut().zip(&self.values).zip(values) {
            breakdown.parts[part as usize] += weight(score) * value;
        }
        self.values.iter_mut().zip(values).for_each(|(score, value)| *score += weight(*score) * value);
    }

    /// Takes `points`, but at most half, from a tool's score, and from each of its parts in proportion.
    pub fn lower(&mut self, tool: ToolId, points: f32) {
        let factor = 1.0 - (points / self.values[tool]).min(0.5);
        self.values[tool] *= factor;
        if let Some(breakdown) = self.breakdowns.get_mut(tool) {
            breakdown.parts.iter_mut().for_each(|part| *part *= factor);
        }
    }

    /// Takes a tool's whole score away.
    pub fn clear(&mut self, tool: ToolId) {
        self.values[tool] = 0.0;
        self.breakdowns.get_mut(tool).map(std::mem::take);
    }

    /// Gives `share` of one part of a tool's score another label.
    pub fn relabel(&mut self, tool: ToolId, from: Part, to: Part, share: f32) {
        let parts = &mut self.breakdowns[tool].parts;
        let value = parts[from as usize] * share.min(1.0);
        parts[from as usize] -= value;
        parts[to as usize] += value;
    }

    /// Records that `word` counted for `tool`.
    pub fn note(&mut self, tool: ToolId, word: &str) {
        if let Some(breakdown) = self.breakdowns.get_mut(tool)
            && !word.is_empty()
            && breakdown.matches.last().is_none_or(|last| last != word)
        {
            breakdown.matches.push(word.to_owned());
        }
    }

    /// The labelled, non-zero parts of a tool's score, when explaining.
    pub fn parts(&self, tool: ToolId) -> impl Iterator<Item = (&'static str, f32)> {
        LABELS.into_iter().zip(self.breakdowns[tool].parts).filter(|&(_, value)| value > 0.0)
    }

    pub fn best(&self) -> f32 {
        highest(&self.values)
    }

    /// Up to `count` tools that have a score and that `admit` accepts, best first, ties by name.
    pub fn leaders(&self, count: usize, admit: impl Fn(ToolId) -> bool) -> Vec<ToolId> {
        // The complement of the score's bits, then the id: whole numbers that sort in the order wanted.
        let mut keys: BinaryHeap<u64> = BinaryHeap::with_capacity(count.min(self.values.len()));
        let mut bar = 0.0;
        for (chunk, scores) in self.values.chunks(CHUNK).enumerate() {
            // Most chunks hold no leader, and a whole one is tested with a few vector instructions.
            if let Ok(whole) = <&[f32; CHUNK]>::try_from(scores)
                && !whole.iter().fold(false, |any, &score| any | (score > bar))
            {
                continue;
            }
            for (id, &score) in (chunk * CHUNK..).zip(scores) {
                if score > bar && admit(id) {
                    let key = u64::from(!score.to_bits()) << 32 | id as u64;
                    if keys.len() < count {
                        keys.push(key);
                    } else if let Some(mut last) = keys.peek_mut() {
                        *last = key;
                    }
                    if let Some(last) = keys.peek().filter(|_| keys.len() == count) {
                        bar = f32::from_bits(!(last >> 32) as u32);
                    }
                }
            }
        }
        let mut keys = keys.into_vec();
        keys.sort_unstable();
        keys.into_iter().map(|key| key as u32 as ToolId).collect()
    }
}

/// The larger of two numbers. `f32::max` minds NaN, which WebAssembly cannot do in one instruction.
pub fn larger(a: f32, b: f32) -> f32 {
    if a < b { b } else { a }
}

/// The highest of `values`, which are never negative, so that their bits compare as they do, and faster.
pub fn highest(values: &[f32]) -> f32 {
    f32::from_bits(values.iter().fold(0, |best, value| best.max(value.to_bits())))
}
