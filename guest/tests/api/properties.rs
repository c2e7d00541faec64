//! What holds for any catalog, settings and message. A failure prints its seed.

use std::collections::BTreeSet;

use fastrand::Rng;
use serde_json::{Value, json};
use tool_slimmer_guest::{Catalog, Verdict};

use crate::common::{after, index, tool, tools};

const WORDS: &str = "send search file the and then remind me issue weather yes hello delete repository \
    databse image https://example.com ~/notes.txt 7pm 天气 напомни café `memory` create_issue delete_repo \
    mcp__github__delete_repo browser_click skill_manage . ? 🙂 invoice anvil bobbin chisel";

struct Case {
    seed: u64,
    tools: Vec<Value>,
    settings: Value,
    /// Worked out here, so that the crate's own policy is not the judge.
    forbidden: BTreeSet<String>,
    asks: Vec<(String, String)>,
}

fn phrase(rng: &mut Rng, longest: usize) -> String {
    let words: Vec<&str> = WORDS.split_whitespace().collect();
    (0..rng.usize(..=longest)).map(|_| words[rng.usize(..words.len())]).collect::<Vec<_>>().join(" ")
}

fn some(rng: &mut Rng, tools: &[Value], key: &str, most: usize) -> Vec<String> {
    let count = rng.usize(..=most);
    (0..count).map(|_| tools[rng.usize(..tools.len())][key].as_str().unwrap().to_owned()).collect()
}

fn case(seed: u64) -> Case {
    let rng = &mut Rng::with_seed(seed);
    let mut tools = tools();
    tools.retain(|_| rng.u8(..4) > 0);
    // Short descriptions from few words make ties, which only the names may break.
    tools.extend((0..rng.usize(1..20)).map(|n| tool(&format!("made_{n}"), "made", &phrase(rng, 3))));
    let (disabled, toolsets) = (some(rng, &tools, "name", 5), some(rng, &tools, "toolset", 2));
    let with_mcp = rng.u8(..5) > 0;
    let forbidden = tools.iter().filter_map(|tool| {
        let [name, toolset] = ["name", "toolset"].map(|key| tool[key].as_str().unwrap().to_owned());
        let is_out = toolsets.contains(&toolset) || (!with_mcp && toolset.starts_with("mcp-"));
        (is_out || disabled.contains(&name)).then_some(name)
    });
    let forbidden = forbidden.collect();
    let settings = json!({
        "mode": rng.choice(["eager", "keyword", "hybrid", "hybrid", "semantic"]),
        "delivery": rng.choice(["stable", "grow", "per_turn"]),
        "top_k": rng.usize(..12),
        "always_include": some(rng, &tools, "name", 4),
        "disabled_tools": disabled,
        "disabled_toolsets": toolsets,
        "include_mcp_tools": with_mcp,
        "min_total_tools": rng.choice([0, 0, 0, 100]),
        "min_estimated_reduction_percent": rng.choice([0, 5, 5, 90]),
        "hints": {"made_0": {"examples": [phrase(rng, 4)], "companions": some(rng, &tools, "name", 3)}},
    });
    let mut ask = |_| {
        let used = some(rng, &tools, "name", 3);
        let history =
            after(&phrase(rng, 8), &phrase(rng, 8), &Vec::from_iter(used.iter().map(String::as_str)));
        let mut context = if rng.bool() { serde_json::from_str(&history).unwrap() } else { json!({}) };
        context["forced"] = json!(some(rng, &tools, "name", 1));
        (phrase(rng, 12), context.to_string())
    };
    let asks = (0..6).map(&mut ask).collect();
    Case { seed, tools, settings, forbidden, asks }
}

fn cases() -> impl Iterator<Item = (Case, Catalog)> {
    (0..120).map(case).map(|case| {
        let catalog = index(&case.tools, case.settings.clone());
        (case, catalog)
    })
}

#[test]
fn results_repeat_exactly_across_calls_and_instances() {
    for (case, catalog) in cases() {
        let first: Vec<_> = case.asks.iter().map(|(text, context)| catalog.explain(text, context)).collect();
        let twin = index(&case.tools, case.settings);
        for ((text, context), first) in case.asks.iter().zip(first).rev() {
            assert!(first.is_ok(), "seed {}", case.seed);
            assert_eq!(catalog.explain(text, context), first, "seed {}", case.seed);
            assert_eq!(twin.explain(text, context), first, "seed {}", case.seed);
        }
    }
}

#[test]
fn the_order_of_the_catalog_does_not_matter() {
    for (mut case, catalog) in cases() {
        Rng::with_seed(case.seed).shuffle(&mut case.tools);
        let shuffled = index(&case.tools, case.settings);
        assert_eq!(shuffled.summary().checksum, catalog.summary().checksum, "seed {}", case.seed);
        for (text, context) in &case.asks {
            assert_eq!(shuffled.explain(text, context), catalog.explain(text, context), "seed {}", case.seed);
        }
    }
}

#[test]
fn explain_agrees_with_select_and_its_parts_add_up() {
    for (Case { seed, tools, settings, asks, .. }, catalog) in cases() {
        for (text, context) in &asks {
            let explained = catalog.explain(text, context).unwrap();
            assert_eq!(explained.selection, catalog.select(text, context).unwrap(), "seed {seed}");
            let kept =
                explained.tools.iter().filter(|t| matches!(t.verdict, Verdict::Pinned | Verdict::Kept));
            assert!(kept.map(|tool| &tool.name).eq(&explained.selection.names), "seed {seed}");
            let reported: BTreeSet<_> = explained.tools.iter().map(|tool| &tool.name).collect();
            assert_eq!([reported.len(), explained.tools.len()], [tools.len(); 2], "seed {seed}");
            for tool in &explained.tools {
                let sum: f32 = tool.parts.iter().map(|(_, value)| value).sum();
                assert!(tool.score >= 0.0 && (sum - tool.score).abs() < 1e-3, "seed {seed}: {tool:?}");
            }
            let picks: Vec<_> = explained.tools.iter().filter(|tool| tool.why == "top_k").collect();
            assert!(picks.len() as u64 <= settings["top_k"].as_u64().unwrap(), "seed {seed}");
            assert!(picks.is_sorted_by(|a, b| (b.score, &a.name) <= (a.score, &b.name)), "seed {seed}");
        }
    }
}

#[test]
fn an_excluded_tool_is_in_no_selection_and_no_plan() {
    for (Case { seed, forbidden, asks, .. }, catalog) in cases() {
        assert!(catalog.summary().excluded.iter().eq(&forbidden), "seed {seed}");
        let (mut state, mut transcript) = (String::new(), Vec::new());
        for (text, context) in &asks {
            let names = catalog.select(text, context).unwrap().names;
            assert!(names.iter().all(|name| !forbidden.contains(name)), "seed {seed}: {names:?}");

            transcript.push(json!({"role": "user", "text": text}));
            let event =
                json!({"request": {"transcript": transcript, "forced": forbidden, "needs": forbidden}});
            let step = catalog.plan(&state, &event.to_string()).unwrap();
            let actions: Value = serde_json::from_str(&step.actions).unwrap();
            let attached = actions["attach"].to_string();
            for name in &forbidden {
                assert!(!actions["send"].as_array().unwrap().contains(&json!(name)), "seed {seed}: {name}");
                assert!(!attached.contains(&format!("\\n{name} ")), "seed {seed}: {name}");
            }
            state = step.state;
            transcript.push(json!({"role": "assistant", "text": "Done."}));
        }
    }
}

#[test]
fn a_damaged_document_is_read_or_refused_but_never_panics() {
    let mut refused = 0;
    for (case, mut catalog) in cases() {
        let rng = &mut Rng::with_seed(case.seed);
        let mut damaged = |document: &str| {
            let mut chars: Vec<char> = document.chars().collect();
            let at = rng.usize(..chars.len());
            let end = chars.len().min(at + rng.usize(..4));
            chars.splice(
                at..end,
                rng.choice(["", "\"", "\\", "{", "]", "0", "é", "\\ud800"]).unwrap().chars(),
            );
            String::from_iter(chars)
        };
        let (tools, settings) = (json!(case.tools).to_string(), case.settings.to_string());
        let learned = catalog.learn("", r#"[{"tools": ["made_0", "made_1"]}]"#).unwrap();
        for (text, context) in &case.asks {
            let event = json!({"request": {"transcript": [{"role": "user", "text": text}]}}).to_string();
            let state = catalog.plan("", &event).unwrap().state;
            let errors = [
                Catalog::new(&damaged(&tools), &settings).err(),
                Catalog::new("[]", &damaged(&settings)).err(),
                catalog.select(text, &damaged(context)).err(),
                catalog.plan(&damaged(&state), &event).err(),
                catalog.plan(&state, &damaged(&event)).err(),
                catalog.set_learned(&damaged(&learned)).err(),
            ];
            refused += errors.iter().flatten().inspect(|error| assert!(!error.message.is_empty())).count();
        }
    }
    assert!(refused > 1000, "only {refused} of the damaged documents were refused");
}
