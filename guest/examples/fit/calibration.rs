//! Fits the link from a pick's score to its chance of being needed, and shows how true that is.

use crate::solve::{add, solve};
use crate::suite::{Suite, soft_maximum};

/// `chance_score`, `chance_field` and `chance_bias`.
pub type Link = [f64; 3];

/// One pick for one message.
pub struct Row {
    /// What the numbers of a `Link` multiply.
    terms: [f64; 3],
    is_needed: bool,
    weight: f64,
}

impl Row {
    fn chance(&self, link: Link) -> f64 {
        1.0 / (1.0 + (-self.terms.iter().zip(link).map(|(term, number)| term * number).sum::<f64>()).exp())
    }
}

pub fn rows(suite: &Suite, scores: &[Vec<f32>]) -> Vec<Row> {
    let mut rows = Vec::new();
    for (case, scores) in suite.cases.iter().zip(scores) {
        let (field, needed) = (soft_maximum(scores), case.needed(scores));
        rows.extend(suite.picks(scores).into_iter().map(|id| Row {
            terms: [scores[id].into(), -field, -1.0],
            is_needed: needed.contains(&id),
            weight: suite.weight / suite.cases.len() as f64,
        }));
    }
    rows
}

/// Logistic regression, by Newton's method.
pub fn fit(rows: &[Row]) -> Link {
    let mut link = [0.0; 3];
    for _ in 0..12 {
        let (mut slope, mut curvature) = (vec![0.0; 3], vec![vec![0.0; 3]; 3]);
        for row in rows {
            let chance = row.chance(link);
            add(&mut slope, &row.terms, row.weight * (chance - f64::from(row.is_needed)));
            for (line, term) in curvature.iter_mut().zip(row.terms) {
                add(line, &row.terms, row.weight * chance * (1.0 - chance) * term);
            }
        }
        add(&mut link, &solve(curvature, slope), -1.0);
    }
    link
}

/// Prints, for each band of chances, the mean chance and the share of the picks that were needed.
pub fn show(rows: impl Iterator<Item = (Row, Link)>) {
    const BANDS: [f64; 7] = [0.0, 0.02, 0.05, 0.1, 0.2, 0.4, 0.7];
    let mut sums = [[0.0; 3]; BANDS.len()];
    for (row, link) in rows {
        let chance = row.chance(link);
        let band = BANDS.partition_point(|&from| from <= chance) - 1;
        add(&mut sums[band], &[1.0, chance, row.is_needed.into()], row.weight);
    }
    println!("\nChance from   mean   needed, held out");
    for (from, [weight, chance, needed]) in BANDS.into_iter().zip(sums) {
        println!("{from:<13} {:.3}  {:.3}", chance / weight, needed / weight);
    }
}
