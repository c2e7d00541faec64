//! Approximates the loss around a model, and steps to the least of that.

use crate::Numbers;
use crate::suite::{HOPELESS, Suite, standing};

/// The factor by which each number is nudged to see how the scores depend on it.
const NUDGE: f32 = 1.05;

/// Holds back the numbers that the data says little about.
const DAMPING: f64 = 0.002;

/// A weighted loss, with its slope and curvature by the relative change of each free number.
#[derive(Clone)]
pub struct Quadratic {
    pub loss: f64,
    weight: f64,
    slope: Vec<f64>,
    curvature: Vec<Vec<f64>>,
}

impl Quadratic {
    pub fn around(suite: &Suite, model: &Numbers, free: &[String]) -> Self {
        let scores = suite.rank(model);
        let nudged = |name: &String| {
            let mut model = model.clone();
            model[name] *= NUDGE;
            suite.rank(&model)
        };
        let nudged: Vec<_> = free.iter().map(nudged).collect();
        let (mut slope, mut curvature) = (vec![0.0; free.len()], vec![vec![0.0; free.len()]; free.len()]);
        let share = suite.weight / suite.cases.iter().filter(|case| !case.gold.is_empty()).count() as f64;
        for (at, (case, own)) in
            suite.cases.iter().zip(&scores).enumerate().filter(|(_, (case, _))| !case.gold.is_empty())
        {
            let change = |id: usize| {
                nudged.iter().map(move |scores| f64::from((scores[at][id] - own[id]) / (NUDGE - 1.0)))
            };
            let (needed, field) = (case.needed(own), case.field(own));
            let others = (0..own.len()).filter(|id| !needed.contains(id));
            let others: Vec<(usize, f64)> =
                others.map(|id| (id, (f64::from(own[id]) - field).exp())).collect();
            let mut mean = vec![0.0; free.len()];
            for &(id, p) in &others {
                mean.iter_mut().zip(change(id)).for_each(|(mean, x)| *mean += p * x);
            }
            let beyond =
                |id: usize| -> Vec<f64> { change(id).zip(&mean).map(|(x, mean)| x - mean).collect() };
            let mut bend = |beyond: &[f64], by: f64| {
                curvature.iter_mut().zip(beyond).for_each(|(row, x)| add(row, beyond, by * x));
            };
            let mut pressure = 0.0;
            for &id in &needed {
                let p = standing(own[id], field);
                let pull = share / needed.len() as f64 * (1.0 - p) * p / (HOPELESS + p);
                add(&mut slope, &beyond(id), -pull);
                bend(&beyond(id), pull * p);
                pressure += pull;
            }
            others.iter().filter(|other| other.1 > 1e-3).for_each(|&(id, p)| bend(&beyond(id), pressure * p));
        }
        Self { loss: suite.weight * suite.loss(&scores), weight: suite.weight, slope, curvature }
    }

    /// The weighted mean of `parts`.
    pub fn sum<'a>(parts: impl Iterator<Item = &'a Self> + Clone) -> Self {
        let size = parts.clone().next().map_or(0, |part| part.slope.len());
        let unit = 1.0 / parts.clone().map(|part| part.weight).sum::<f64>();
        let mut sum =
            Self { loss: 0.0, weight: 1.0, slope: vec![0.0; size], curvature: vec![vec![0.0; size]; size] };
        for part in parts {
            sum.loss += part.loss * unit;
            add(&mut sum.slope, &part.slope, unit);
            sum.curvature.iter_mut().zip(&part.curvature).for_each(|(row, more)| add(row, more, unit));
        }
        sum
    }

    /// The model at the least of the approximation. The term `without` is put at 0, and the others make up for it.
    pub fn step(mut self, model: &Numbers, free: &[String], without: Option<&String>) -> Numbers {
        for (at, name) in free.iter().enumerate() {
            let pull = if Some(name) == without { 1e6 } else { 0.0 };
            self.curvature[at][at] += DAMPING + pull;
            self.slope[at] += pull;
        }
        let mut model = model.clone();
        for (name, fall) in free.iter().zip(solve(self.curvature, self.slope)) {
            model[name] *= if Some(name) == without { 0.0 } else { (1.0 - fall).clamp(0.4, 2.5) as f32 };
        }
        model
    }
}

pub fn add(sum: &mut [f64], more: &[f64], factor: f64) {
    sum.iter_mut().zip(more).for_each(|(sum, more)| *sum += factor * more);
}

/// Solves `matrix · x = vector` for a positive definite matrix.
pub fn solve(mut matrix: Vec<Vec<f64>>, mut vector: Vec<f64>) -> Vec<f64> {
    for at in 0..vector.len() {
        let pivot = matrix[at].clone();
        for row in (0..vector.len()).filter(|&row| row != at) {
            let factor = -matrix[row][at] / pivot[at];
            add(&mut matrix[row], &pivot, factor);
            vector[row] += factor * vector[at];
        }
    }
    vector.iter().enumerate().map(|(at, value)| value / matrix[at][at]).collect()
}
