//! Well-formed conversations in every mode, while the tools and the history change under them.
#![no_main]

use libfuzzer_sys::arbitrary::{self, Arbitrary};
use serde_json::{Value, json};
use tool_slimmer_fuzz::{TOOLS, catalog, plan};

const MODES: [&str; 6] = ["hybrid", "keyword", "eager", "two_pass", "router", "anthropic_tool_search"];
const BRIDGE: [&str; 4] = ["find_tools", "use_tool", "tool_slimmer_hydrate_tools", FULL];
const FULL: &str = "tool_slimmer_request_full_tools";

#[derive(Arbitrary, Debug)]
struct Conversation {
    mode: u8,
    delivery: u8,
    is_local: bool,
    cap: u8,
    budgets: [u8; 4],
    moves: Vec<Move>,
}

#[derive(Arbitrary, Debug)]
enum Move {
    Say(u8, String),
    Call { bridge: u8, tool: u8, thinking: bool },
    LoadSkill(u8),
    Undo(u8),
    Compact(u8),
    Withdraw(u16),
    SwitchFormat,
}

fn pick<T: Copy>(from: &[T], at: u8) -> T {
    from[usize::from(at) % from.len()]
}

libfuzzer_sys::fuzz_target!(|conversation: Conversation| {
    let (mode, delivery) =
        (pick(&MODES, conversation.mode), pick(&["stable", "grow", "per_turn"], conversation.delivery));
    let [head, directory, reveal, find] = conversation.budgets.map(|budget| 8 * u32::from(budget));
    let settings = json!({
        "mode": mode,
        "delivery": delivery,
        "max_chat_tools": conversation.cap % 16,
        "budgets": {"head": head, "directory": directory, "reveal": reveal, "find": find},
        "anthropic": {"variant": if conversation.is_local { "local" } else { "bm25" }},
    });
    let mut current = catalog(settings.clone(), 0).unwrap();
    let (mut state, mut transcript) = (String::new(), vec![json!({"role": "user", "text": "hello"})]);
    let (mut formats, mut previous, mut absent) = (["chat", "anthropic"], None::<Value>, 0);

    for (number, step) in conversation.moves.iter().take(24).enumerate() {
        let mut add_call = |name: &str, text: &str, thinking: bool| {
            transcript.push(json!({"role": "assistant", "thinking": thinking}));
            transcript.push(json!({"role": "tool", "id": number.to_string(), "name": name, "text": text}));
        };
        let mut may_change = false;
        match *step {
            Move::Say(tool, ref text) => {
                transcript.push(json!({"role": "assistant", "text": "Done."}));
                transcript.push(json!({"role": "user", "text": format!("{text} {}", pick(&TOOLS, tool).0)}));
            }
            Move::Call { bridge, tool, thinking } => {
                let (name, tool) = (pick(&BRIDGE, bridge), pick(&TOOLS, tool).0);
                let arguments = json!({"name": tool, "names": [tool], "tools": [tool]}).to_string();
                let event = json!({"calls": {"calls": [{"name": name, "arguments": arguments}]}});
                let outcome = &plan(&current, &mut state, &event.to_string()).unwrap()["calls"][0];
                assert!(outcome["name"] != TOOLS[0].0);
                add_call(
                    outcome["name"].as_str().unwrap(),
                    outcome["answer"].as_str().unwrap_or(""),
                    thinking,
                );
                may_change = name == FULL;
            }
            Move::LoadSkill(tool) => add_call("skill_view", pick(&TOOLS, tool).0, false),
            Move::Undo(left) => {
                transcript.truncate(usize::from(left).max(1));
                may_change = true;
            }
            Move::Compact(gone) => {
                transcript.splice(
                    ..transcript.len().min(gone.into()),
                    [json!({"role": "user", "text": "Summary"})],
                );
                may_change = true;
            }
            Move::Withdraw(bits) => {
                (current, absent, may_change) = (catalog(settings.clone(), bits).unwrap(), bits, true);
            }
            Move::SwitchFormat => {
                formats.reverse();
                may_change = true;
            }
        }

        let request = json!({
            "transcript": transcript,
            "format": formats[0],
            "endpoint": {"url": "", "model": "claude-sonnet-4-6", "betas": []},
            "route": {"answer": r#"{"toolsets": ["mcp-mail"], "confidence": 0.9}"#},
        });
        let actions = plan(&current, &mut state, &json!({"request": request}).to_string()).unwrap();
        let [send, attach] = ["send", "attach"].map(|key| actions[key].as_array().unwrap());
        for (at, (name, _)) in TOOLS.iter().enumerate() {
            assert!(!send.contains(&json!(name)) || (at > 0 && absent >> at & 1 == 0), "{name} is sent");
        }
        if let Some(before) = previous.filter(|_| delivery == "stable" && !may_change) {
            assert_eq!((&before["send"], &before["define"]), (&actions["send"], &actions["define"]));
            assert!(attach.starts_with(before["attach"].as_array().unwrap()), "an attachment changed");
        }
        previous = Some(actions);
    }
});
