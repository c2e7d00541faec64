//! From a score to the chance that the message needs the tool.

use super::scores::Scores;
use crate::settings::Model;

/// The chances for one message. A score means less the more tools come near it or pass it.
pub struct Chances {
    slope: f32,
    bar: f32,
}

impl Chances {
    pub fn new(model: &Model, scores: &Scores) -> Self {
        let best = scores.best();
        let field = best + scores.values.iter().map(|score| (score - best).exp()).sum::<f32>().ln();
        Self { slope: model.chance_score, bar: model.chance_field * field + model.chance_bias }
    }

    pub fn of(&self, score: f32) -> f32 {
        1.0 / (1.0 + (self.bar - self.slope * score).exp())
    }
}
