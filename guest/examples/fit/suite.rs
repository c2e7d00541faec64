//! A catalog with labelled messages, and how well a model ranks them.

use serde::Deserialize;
use tool_slimmer_guest::{Catalog, POINTS};

use crate::Numbers;

/// A needed tool has to be among the first few, not first, so it is given a head start on the field.
const HEAD_START: f64 = 1.5;

/// Bounds the loss of a tool that nothing could foresee, so that such labels do not flatten the model.
pub const HOPELESS: f64 = 0.03;

#[derive(Deserialize)]
pub struct Suite {
    pub name: String,
    /// Suites with the same tools or the same messages are held out together.
    pub catalog: String,
    pub weight: f64,
    tools: String,
    settings: String,
    pub vectors: Option<String>,
    /// Tools are given by their places in the order of their names.
    pub pins: Vec<usize>,
    pub cases: Vec<Case>,
}

#[derive(Deserialize)]
pub struct Case {
    message: String,
    context: String,
    /// The learned record from this message on, if it changes here.
    learned: Option<String>,
    /// For each need, the tools that would each meet it.
    pub gold: Vec<Vec<usize>>,
}

impl Case {
    /// For each need, the tool with the highest score that meets it.
    pub fn needed(&self, scores: &[f32]) -> Vec<usize> {
        let best =
            |tools: &Vec<usize>| tools.iter().copied().max_by(|&a, &b| scores[a].total_cmp(&scores[b]));
        self.gold.iter().filter_map(best).collect()
    }

    /// The soft maximum of the scores of the tools that are not needed.
    pub fn field(&self, scores: &[f32]) -> f64 {
        let mut others = scores.to_vec();
        self.needed(scores).into_iter().for_each(|id| others[id] = 0.0);
        soft_maximum(&others)
    }
}

impl Suite {
    /// Every tool's score for every case, as a log of odds.
    pub fn rank(&self, model: &Numbers) -> Vec<Vec<f32>> {
        let model = serde_json::from_value(serde_json::to_value(model).unwrap()).unwrap();
        let mut catalog = Catalog::with_model(&self.tools, &self.settings, model).unwrap();
        self.vectors.iter().for_each(|vectors| catalog.set_vectors(vectors).unwrap());
        let score = |case: &Case| {
            case.learned.iter().for_each(|learned| catalog.set_learned(learned).unwrap());
            catalog.scores(&case.message, &case.context).unwrap().iter().map(|score| score / POINTS).collect()
        };
        self.cases.iter().map(score).collect()
    }

    /// The eight best tools that are not pinned.
    pub fn picks(&self, scores: &[f32]) -> Vec<usize> {
        let mut picks: Vec<usize> =
            (0..scores.len()).filter(|id| scores[*id] > 0.0 && !self.pins.contains(id)).collect();
        picks.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
        picks.truncate(8);
        picks
    }

    pub fn recall(&self, scores: &[Vec<f32>]) -> f64 {
        self.mean(scores, |case, scores| {
            let picks = self.picks(scores);
            let hidden = case.gold.iter().filter(|tools| !tools.iter().any(|id| self.pins.contains(id)));
            hidden.map(|tools| f64::from(tools.iter().any(|id| picks.contains(id)))).collect()
        })
    }

    pub fn loss(&self, scores: &[Vec<f32>]) -> f64 {
        self.mean(scores, |case, scores| {
            let (needed, field) = (case.needed(scores), case.field(scores));
            needed.into_iter().map(|id| -(HOPELESS + standing(scores[id], field)).ln()).collect()
        })
    }

    /// The mean over the cases of the mean of `figures`, where there are any.
    fn mean(&self, scores: &[Vec<f32>], figures: impl Fn(&Case, &[f32]) -> Vec<f64>) -> f64 {
        let mean = |all: Vec<f64>| (!all.is_empty()).then(|| all.iter().sum::<f64>() / all.len() as f64);
        let each = self.cases.iter().zip(scores).filter_map(|(case, scores)| mean(figures(case, scores)));
        mean(each.collect()).unwrap_or_default()
    }
}

pub fn soft_maximum(scores: &[f32]) -> f64 {
    scores.iter().map(|&score| f64::from(score).exp()).sum::<f64>().ln()
}

/// The chance that a needed tool with this `score` stands out of the `field`.
pub fn standing(score: f32, field: f64) -> f64 {
    1.0 / (1.0 + (field - f64::from(score) - HEAD_START).exp())
}
