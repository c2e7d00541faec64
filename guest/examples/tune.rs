//! Fits the ranking weights to the suites that `python -m bench.export` writes.
//!
//!     cargo run --release --example tune -- SUITES.json [--hold-out 0|1] [WEIGHT[=VALUE] ...]
//!
//! It climbs one named weight at a time, or all of them if none is named. Each suite is split in two by
//! conversation, and a step is kept only if neither half gets worse. With `--hold-out`, that half takes no
//! part in the climb, so its recall is a fair estimate for unseen messages.

use serde::Deserialize;
use tool_slimmer_guest::{Catalog, Weights};

const STEPS: [f32; 2] = [1.35, 0.74];

/// A step must gain this much, so that noise is not fitted.
const LEAST_GAIN: f64 = 0.0002;

#[derive(Deserialize)]
struct Suite {
    name: String,
    weight: f64,
    tools: String,
    settings: String,
    vectors: Option<String>,
    cases: Vec<Case>,
}

#[derive(Deserialize)]
struct Case {
    half: usize,
    message: String,
    context: String,
    gold: Vec<Vec<String>>,
}

/// For each half of a suite: recall@8, and a smooth version of it that also rewards the first places.
fn measure(suite: &Suite, weights: Weights) -> [(f64, f64); 2] {
    let mut catalog = Catalog::with_weights(&suite.tools, &suite.settings, weights).unwrap();
    if let Some(vectors) = &suite.vectors {
        catalog.set_vectors(vectors).unwrap();
    }
    let (mut sums, mut counts) = ([(0.0, 0.0); 2], [0.0; 2]);
    for case in &suite.cases {
        let names = catalog.select(&case.message, &case.context).unwrap().names;
        counts[case.half] += 1.0;
        for place in case.gold.iter().filter_map(|gold| names.iter().position(|name| gold.contains(name))) {
            let (place, share) = (place as f64, 1.0 / case.gold.len() as f64);
            sums[case.half].0 += share * f64::from(place < 8.0);
            sums[case.half].1 += share * (0.85 / (1.0 + (place / 7.5).powi(4)) + 0.15 / (1.0 + place));
        }
    }
    [0, 1].map(|half| (sums[half].0 / counts[half], sums[half].1 / counts[half]))
}

fn objective(suites: &[Suite], weights: Weights) -> [f64; 2] {
    let total: f64 = suites.iter().map(|suite| suite.weight).sum();
    suites.iter().fold([0.0; 2], |sum, suite| {
        let halves = measure(suite, weights);
        [0, 1].map(|half| sum[half] + halves[half].1 * suite.weight / total)
    })
}

fn report(suites: &[Suite], weights: Weights) {
    for suite in suites {
        let [(first, _), (second, _)] = measure(suite, weights);
        println!("{:<34} {:.3}   halves {first:.3} {second:.3}", suite.name, (first + second) / 2.0);
    }
    println!("objective {:.4?}", objective(suites, weights));
}

fn main() {
    let mut arguments = std::env::args().skip(1);
    let path = arguments.next().expect("name the file of suites");
    let suites: Vec<Suite> = serde_json::from_str(&std::fs::read_to_string(path).unwrap()).unwrap();
    let (mut weights, mut named, mut halves) = (Weights::DEFAULT, Vec::new(), vec![0, 1]);
    while let Some(argument) = arguments.next() {
        if argument == "--hold-out" {
            halves.remove(arguments.next().unwrap().parse().unwrap());
        } else if let Some((name, value)) = argument.split_once('=') {
            *weights.each().into_iter().find(|weight| weight.0 == name).unwrap().1 = value.parse().unwrap();
        } else {
            named.push(argument);
        }
    }

    let mut best = objective(&suites, weights);
    for at in 0..weights.each().len() {
        let name = weights.each()[at].0;
        for step in STEPS.into_iter().filter(|_| named.is_empty() || named.iter().any(|named| named == name))
        {
            let before = best;
            loop {
                let mut trial = weights;
                *trial.each()[at].1 *= step;
                let result = objective(&suites, trial);
                let gains = halves.iter().map(|&half| result[half] - best[half]);
                let shares =
                    [trial.b, trial.used_decay, trial.translation, trial.fuzzy, trial.meaning_phrasing];
                if shares.iter().any(|&share| share > 1.0)
                    || gains.clone().any(|gain| gain < -LEAST_GAIN)
                    || gains.sum::<f64>() < LEAST_GAIN
                {
                    break;
                }
                (weights, best) = (trial, result);
                println!("{name}={:.3}   {best:.4?}", weights.each()[at].1);
            }
            if best != before {
                break;
            }
        }
    }
    report(&suites, weights);
}
