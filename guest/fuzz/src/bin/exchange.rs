//! Exchanges whose requests, records and responses are well formed, mutated or arbitrary, and whose calls
//! come in any order. None may panic, and an excluded tool is neither sent nor called.
#![no_main]

use std::collections::HashMap;

use libfuzzer_sys::arbitrary::{self, Arbitrary};
use serde_json::{Value, from_str, json};
use tool_slimmer_fuzz::TOOLS;
use tool_slimmer_fuzz::traffic::{Format, Part};
use tool_slimmer_guest::{Exchange, ExchangeStep, Next, resolve_settings};

const EXCLUDED: &str = TOOLS[0].0;

#[derive(Arbitrary, Debug)]
struct Input {
    format: Format,
    delivery: u8,
    /// They share a store.
    turns: Vec<Turn>,
}

#[derive(Arbitrary, Debug)]
struct Turn {
    is_stream: bool,
    request: Option<Mutation>,
    record: Option<Mutation>,
    rounds: Vec<Round>,
    /// Calls that the exchange did not ask for, each after so many steps.
    strays: Vec<(u8, Stray)>,
}

#[derive(Arbitrary, Debug)]
struct Round {
    /// The status, if it is not 200.
    status: Option<u16>,
    parts: Vec<Part>,
    mutation: Option<Mutation>,
    chunk_length: u8,
    breaks: bool,
}

#[derive(Arbitrary, Debug)]
enum Stray {
    Open(String, String),
    Loaded(String),
    Fetched(String),
    Responded(String),
    Received(String),
    Learn(String),
    Ended,
    Broke,
}

/// Puts `text` in place of some of a document, or of all of it.
#[derive(Arbitrary, Debug)]
enum Mutation {
    Splice { at: u16, length: u8, text: String },
    Replace(String),
}

fn mutated(mut document: String, mutation: &Option<Mutation>) -> String {
    match mutation {
        Some(Mutation::Replace(text)) => document.clone_from(text),
        Some(Mutation::Splice { at, length, text }) => {
            let start = document.floor_char_boundary(usize::from(*at) % (document.len() + 1));
            document.replace_range(start..document.floor_char_boundary(start + usize::from(*length)), text);
        }
        None => {}
    }
    document
}

libfuzzer_sys::fuzz_target!(|input: Input| {
    let delivery = ["stable", "grow", "per_turn", "native"][usize::from(input.delivery % 4)];
    let settings = json!({
        "disabled_tools": [EXCLUDED],
        "delivery": delivery,
        "min_total_tools": 0,
        "min_estimated_reduction_percent": 0,
    });
    let settings = resolve_settings(&settings.to_string(), "").unwrap().settings;
    let mut host = Host { format: input.format, history: Vec::new(), records: HashMap::new() };
    for turn in input.turns.iter().take(4) {
        host.history.push(host.format.message("user", "Send an email."));
        host.serve(Exchange::new(settings.clone()), turn);
        host.history.push(host.format.message("assistant", "Done."));
    }
});

struct Host {
    format: Format,
    history: Vec<Value>,
    records: HashMap<String, Value>,
}

impl Host {
    fn serve(&mut self, mut exchange: Exchange, turn: &Turn) {
        let opening =
            json!({"method": "POST", "url": self.format.url(turn.is_stream), "caller": "a", "name": "b"});
        let request = mutated(self.format.request(&self.history, turn.is_stream).to_string(), &turn.request);
        let Ok(mut step) = exchange.open(&opening.to_string(), request.clone()) else { return };
        let (mut rounds, mut round, mut unread) = (turn.rounds.iter(), None, String::new());
        // What a response that is no longer well formed amounts to is for the client's parser to say.
        let (mut output, mut is_well_formed) = (String::new(), true);
        for number in 0..100_000 {
            let actions = self.act(&mut exchange, &step);
            output += &step.output;
            for (_, stray) in turn.strays.iter().filter(|(after, _)| usize::from(*after) == number) {
                call(&mut exchange, stray);
                is_well_formed = false;
            }
            let next = match step.next {
                Next::Load => exchange.loaded(&self.load(&actions["keys"], &turn.record)),
                Next::Fetch => exchange.fetched("{}"),
                Next::Send => {
                    let sent = if step.body.is_empty() { &request } else { &step.body };
                    let tools = from_str::<Value>(sent).unwrap_or_default()["tools"].take();
                    assert!(!self.format.declared(&tools).contains(&EXCLUDED), "{sent}");
                    assert!(turn.request.is_some() || !sent.contains(TOOLS[0].1), "{sent}");
                    // Only a model that has called the tool, or a damaged input, can bring its name up.
                    let is_plain = turn.request.is_none() && self.records.is_empty() && turn.record.is_none();
                    assert!(
                        !(is_plain
                            && is_well_formed
                            && rounds.len() == turn.rounds.len()
                            && sent.contains(EXCLUDED)),
                        "{sent}"
                    );
                    round = rounds.next();
                    match round {
                        None => exchange.broke(),
                        Some(Round { status, parts, mutation, .. }) => {
                            unread = mutated(self.format.response(parts, turn.is_stream), mutation);
                            is_well_formed &= mutation.is_none() && status.is_none();
                            let kind = if turn.is_stream { "text/event-stream" } else { "application/json" };
                            let head =
                                json!({"status": status.unwrap_or(200), "headers": {"content-type": kind}});
                            exchange.responded(&head.to_string())
                        }
                    }
                }
                Next::Read if !unread.is_empty() => {
                    let length = 1 + 3 * round.map_or(0, |round| usize::from(round.chunk_length));
                    let rest = unread.split_off(unread.ceil_char_boundary(length));
                    exchange.received(&std::mem::replace(&mut unread, rest))
                }
                Next::Read if round.is_some_and(|round| round.breaks) => exchange.broke(),
                Next::Read => exchange.ended(),
                Next::Done | Next::Pass | Next::Fail => break,
            };
            let Ok(next) = next else { break };
            step = next;
        }
        // The model's text never has the name, so it could only be that of a call.
        assert!(!(is_well_formed && turn.request.is_none() && output.contains(EXCLUDED)), "{output}");
    }

    /// Carries out the actions of `step`, and returns them.
    fn act(&mut self, exchange: &mut Exchange, step: &ExchangeStep) -> Value {
        let actions = if step.actions.is_empty() { json!({}) } else { from_str(&step.actions).unwrap() };
        for record in actions["save"].as_array().into_iter().flatten() {
            self.records.insert(record["key"].to_string(), record.clone());
        }
        if actions["learn"] == true {
            exchange.learn("").ok();
        }
        actions
    }

    /// The mutation applies to one of the four texts. Without a record, it makes one up.
    fn load(&self, keys: &Value, mutation: &Option<Mutation>) -> String {
        let found = keys.as_array().into_iter().flatten().find_map(|key| self.records.get(&key.to_string()));
        let mut stored = found.cloned().unwrap_or(json!({}));
        if let Some(change) = mutation {
            let (Mutation::Splice { text, .. } | Mutation::Replace(text)) = change;
            let part = ["state", "plan", "calls", "learned"][text.len() % 4];
            stored[part] = json!(mutated(stored[part].as_str().unwrap_or_default().to_owned(), mutation));
            stored["key"] =
                found.map_or(&keys[0], |record| &record["key"]).as_str().unwrap_or_default().into();
        }
        stored.to_string()
    }
}

fn call(exchange: &mut Exchange, stray: &Stray) {
    match stray {
        Stray::Open(opening, body) => drop(exchange.open(opening, body.clone())),
        Stray::Loaded(text) => drop(exchange.loaded(text)),
        Stray::Fetched(text) => drop(exchange.fetched(text)),
        Stray::Responded(text) => drop(exchange.responded(text)),
        Stray::Received(text) => drop(exchange.received(text)),
        Stray::Learn(text) => drop(exchange.learn(text)),
        Stray::Ended => drop(exchange.ended()),
        Stray::Broke => drop(exchange.broke()),
    }
}
