//! Fits `src/settings/model.json` to the suites that `python -m bench.export` writes, and checks the fit.
//!
//!     cargo run --release --example fit -- SUITES.json [--rounds N] [--ablate]
//!
//! Each round takes one Gauss-Newton step on the log loss of the needed tools. The figures printed at the end
//! are held out by catalog: for each, the last step is taken without any suite of that catalog. Suites with
//! vectors fit the `meaning` terms alone.

mod calibration;
mod solve;
mod suite;

use std::collections::{BTreeMap, BTreeSet};
use std::{env, fs};

use solve::Quadratic;
use suite::Suite;
use tool_slimmer_guest::MODEL_JSON;

/// The model's numbers by name. All are positive, and are moved by factors.
pub type Numbers = indexmap::IndexMap<String, f32>;

/// The terms that shape others, and that 0 would not switch off.
const SHAPES: [&str; 10] =
    ["size", "field", "saturation", "half", "floor", "turns", "spread", "open", "words", "chance"];

fn main() {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let option = |name: &str| arguments.iter().position(|argument| argument == name);
    let rounds: usize =
        option("--rounds").map_or(6, |at| arguments[at + 1].parse().expect("a number of rounds"));
    let text = fs::read_to_string(arguments.first().expect("name the file of suites")).unwrap();
    let suites: Vec<Suite> = serde_json::from_str(&text).unwrap();
    let is_semantic = suites[0].vectors.is_some();
    let mut model: Numbers = serde_json::from_str(MODEL_JSON).unwrap();
    let is_free = |name: &&String| !name.starts_with("chance") && name.starts_with("meaning") == is_semantic;
    let free: Vec<String> = model.keys().filter(is_free).cloned().collect();

    let mut losses: Vec<Quadratic> = Vec::new();
    let mut start = model.clone();
    for round in 1..=rounds {
        start = model;
        losses = suites.iter().map(|suite| Quadratic::around(suite, &start, &free)).collect();
        let all = Quadratic::sum(losses.iter());
        println!("round {round}: loss {:.4}", all.loss);
        model = all.step(&start, &free, None);
    }
    let held_out = |suite: &Suite, without: Option<&String>| {
        let others = suites.iter().zip(&losses).filter(|(other, _)| other.catalog != suite.catalog);
        suite.rank(&Quadratic::sum(others.map(|(_, loss)| loss)).step(&start, &free, without))
    };

    println!("\n{:<34} fitted  held out", "Recall@8");
    let fitted: Vec<_> = suites.iter().map(|suite| suite.rank(&model)).collect();
    let unseen: Vec<_> = suites.iter().map(|suite| held_out(suite, None)).collect();
    for ((suite, fitted), unseen) in suites.iter().zip(&fitted).zip(&unseen) {
        println!("{:<34} {:.3}   {:.3}", suite.name, suite.recall(fitted), suite.recall(unseen));
    }
    if !is_semantic {
        let catalogs: BTreeSet<&String> = suites.iter().map(|suite| &suite.catalog).collect();
        let rows = |scores: &[Vec<Vec<f32>>], keep: &dyn Fn(&String) -> bool| -> Vec<calibration::Row> {
            let kept = suites.iter().zip(scores).filter(|(suite, _)| keep(&suite.catalog));
            kept.flat_map(|(suite, scores)| calibration::rows(suite, scores)).collect()
        };
        let links: BTreeMap<_, _> =
            catalogs.iter().map(|&out| (out, calibration::fit(&rows(&unseen, &|of| of != out)))).collect();
        calibration::show(links.iter().flat_map(|(&out, link)| {
            rows(&unseen, &|of| of == out).into_iter().map(move |row| (row, *link))
        }));
        let link = calibration::fit(&rows(&fitted, &|_| true));
        model.extend(
            ["chance_score", "chance_field", "chance_bias"]
                .map(String::from)
                .into_iter()
                .zip(link.map(|n| n as f32)),
        );
    }
    if option("--ablate").is_some() {
        let mean = |without| {
            let (mut recall, mut loss) = (0.0, 0.0);
            for suite in &suites {
                let scores = held_out(suite, without);
                recall += suite.weight * suite.recall(&scores);
                loss += suite.weight * suite.loss(&scores);
            }
            [recall, loss].map(|sum| sum / suites.iter().map(|suite| suite.weight).sum::<f64>())
        };
        let [recall, loss] = mean(None);
        println!("\nWithout a term, held out: change from recall {recall:.3} and loss {loss:.3}");
        for name in free.iter().filter(|name| !name.split('_').any(|word| SHAPES.contains(&word))) {
            let [less_recall, more_loss] = mean(Some(name));
            println!("{name:<20} {:+.4} {:+.4}", less_recall - recall, more_loss - loss);
        }
    }
    model.values_mut().for_each(|number| *number = format!("{number:.2e}").parse().unwrap());
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/src/settings/model.json");
    fs::write(path, serde_json::to_string_pretty(&model).unwrap() + "\n").unwrap();
}
