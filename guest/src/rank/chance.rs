//! From a score to the chance that the message needs the tool. docs/benchmarks.md says how it was fitted.

use super::scores::{Part, Scores};
use crate::catalog::ToolId;

/// The terms of a logistic regression. A match with phrasings or with a whole name is surer than its score.
const INTERCEPT: f32 = -4.23;
const SCORE: f32 = 0.187;
const PHRASING: f32 = 0.25;
const NAME: f32 = 0.95;
const PRIOR: f32 = 0.86;
const RIVAL: f32 = -0.087;

/// The least chance of a clear match that no other tool equals, whatever its rivals score.
const CLEAR_SCORE: f32 = 10.0;
const LEADING_CHANCE: f32 = 0.15;

/// The chance for `tool`, where the best tool that the model already has scores `rival`.
pub fn chance(scores: &Scores, tool: ToolId, rival: f32) -> f32 {
    let phrased = scores.part(tool, Part::Phrasing) + scores.part(tool, Part::Learned);
    let evidence = SCORE * scores.values[tool] + PHRASING * phrased + NAME * scores.part(tool, Part::Name);
    let odds = INTERCEPT + evidence + PRIOR * scores.part(tool, Part::Prior) + RIVAL * rival;
    let leads = scores.values[tool] >= CLEAR_SCORE.max(scores.best());
    (1.0 / (1.0 + (-odds).exp())).max(if leads { LEADING_CHANCE } else { 0.0 })
}
