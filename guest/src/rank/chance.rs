//! From a score to the chance that the message needs the tool.

use super::scores::Scores;
use super::{Context, Detail, rank};
use crate::catalog::{Catalog, ToolId};
use crate::error::Error;
use crate::settings::{Model, POINTS};
use crate::text;

/// A message with more clauses than this is a text rather than a list of requests.
const MOST_CLAUSES: usize = 4;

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

/// The best tool for each clause of `message`, with its chance there. A tool that fits one request very
/// well says nothing against the tool for the next.
pub fn by_clause(catalog: &Catalog, message: &str) -> Result<Vec<(ToolId, f32)>, Error> {
    let clauses: Vec<&str> = text::clauses(message).take(MOST_CLAUSES + 1).collect();
    let mut leaders = Vec::new();
    for clause in clauses.iter().filter(|_| (2..=MOST_CLAUSES).contains(&clauses.len())) {
        let (scores, _) = rank(catalog, clause, &Context::default(), Detail::None)?;
        let chance = Chances::new(&catalog.model, &scores).of(scores.best());
        leaders.extend(scores.leaders(1, |_| true).into_iter().map(|id| (id, chance)));
    }
    Ok(leaders)
}
