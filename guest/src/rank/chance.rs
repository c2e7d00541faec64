//! From a score to the chance that the message needs the tool.

use super::scores::Scores;
use crate::settings::{Model, POINTS};

/// The chances for one message. A score means less the more tools come near it or pass it.
pub struct Chances {
    slope: f32,
    bar: f32,
}

impl Chances {
    pub fn new(model: &Model, scores: &Scores) -> Self {
        let best = scores.best();
        let rest = scores.values.iter().map(|score| ((score - best) / POINTS).exp()).sum::<f32>();
        let field = best / POINTS + rest.ln();
        Self { slope: model.chance_score / POINTS, bar: model.chance_field * field + model.chance_bias }
    }

    pub fn of(&self, score: f32) -> f32 {
        1.0 / (1.0 + (self.bar - self.slope * score).exp())
    }
}
