//! The chance that a message needs a skill. Most messages need none, and a skill is a method rather than an
//! action, so only its words count and not the roles of tools. `tests/bench/skills.py` fits the weights.

use super::lexical::Match;
use super::message::Message;
use super::query;
use super::scores::{Detail, Part, Scores};
use crate::catalog::{Catalog, ToolId};
use crate::text::READ_CHARACTERS;

const CANDIDATES: usize = 8;

/// The weights of a constant, the score, its ratios to the best and to the field, the words that match and the
/// words that there are. The constant is 0.3 below its fit, in which half of the messages need a skill.
const WEIGHTS: [f32; 6] = [-8.3, 0.58, 2.77, 4.01, 1.41, 1.0];

pub struct Ranked {
    pub id: ToolId,
    pub chance: f32,
    pub terms: [f32; WEIGHTS.len()],
}

/// The best of the skills in `catalog` for `text`, the likeliest first.
pub fn rank(catalog: &Catalog, text: &str) -> Vec<Ranked> {
    let message = Message::read(&catalog.index, text, READ_CHARACTERS);
    let terms = if message.is_chat(|_| false) { Vec::new() } else { query::terms(catalog, &message) };
    let typed: Vec<_> = terms
        .iter()
        .filter(|term| term.telling && matches!(term.origin, Part::Text | Part::Translation))
        .collect();
    // Pairs of words tell skills apart no better than the words do.
    let scores = Scores {
        values: Match::new(catalog, terms.iter().filter(|term| !term.word.is_empty())).text,
        ..Scores::new(0, Detail::None)
    };
    let leaders = scores.leaders(CANDIDATES, |_| true);
    let field = leaders.iter().map(|&id| scores.values[id]).sum::<f32>() / CANDIDATES as f32;
    let ranked = |&id: &ToolId| {
        let matched = typed
            .iter()
            .filter(|term| term.found.text.iter().any(|posting| posting.0 as usize == id))
            .count();
        let score = scores.values[id];
        let terms = [
            1.0,
            score.ln_1p(),
            (score / scores.values[leaders[0]]).ln(),
            ((score + 1.0) / (field + 1.0)).ln(),
            (matched as f32).ln_1p(),
            (typed.len() as f32).ln_1p(),
        ];
        let odds: f32 = terms.iter().zip(WEIGHTS).map(|(term, weight)| term * weight).sum();
        Ranked { id, chance: 1.0 / (1.0 + (-odds).exp()), terms }
    };
    let mut ranked: Vec<_> = leaders.iter().map(ranked).collect();
    ranked.sort_by(|a, b| b.chance.total_cmp(&a.chance));
    ranked
}
