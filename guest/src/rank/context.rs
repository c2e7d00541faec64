//! What the conversation so far says about the next message.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::message::Message;
use super::scores::{Part, Scores};
use super::{lexical, query};
use crate::catalog::Catalog;

/// Of an earlier message, this many characters at each end are read.
pub const CONTEXT_CHARACTERS: usize = 500;

/// Turns further back than this say nothing about the next one.
pub const RECENT_TURNS: usize = 6;

/// Everything besides the message that a selection depends on.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Context {
    pub history: Vec<Earlier>,
    pub forced: Vec<String>,
    pub vectors: BTreeMap<String, String>,
    pub limit: Option<usize>,
}

/// One earlier message.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Earlier {
    pub role: String,
    pub content: Option<String>,
    pub tools: Option<Vec<String>>,
}

/// A user message with what followed it.
#[derive(Default)]
pub struct Exchange<'a> {
    pub message: &'a str,
    /// The assistant's last words.
    pub reply: &'a str,
    pub tools: Vec<&'a str>,
}

impl Context {
    /// The recent exchanges, latest first. Tool results are untrusted, so they are not part of them.
    pub fn exchanges(&self) -> Vec<Exchange<'_>> {
        let mut exchanges = Vec::new();
        let mut open: Option<Exchange> = None;
        for earlier in self.history.iter().rev() {
            let content = earlier.content.as_deref().unwrap_or_default();
            match earlier.role.as_str() {
                _ if exchanges.len() == RECENT_TURNS => break,
                "user" => exchanges.push(Exchange { message: content, ..open.take().unwrap_or_default() }),
                "assistant" => {
                    let open = open.get_or_insert_default();
                    open.reply = if open.reply.is_empty() { content } else { open.reply };
                    open.tools.extend(earlier.tools.iter().flatten().map(String::as_str));
                }
                _ => {}
            }
        }
        exchanges.extend(open);
        exchanges
    }
}

/// Adds the words of the recent exchanges and the tools that they used, multiplied by `lean`.
/// If the message `assents`, it is to what the last reply proposed.
pub fn score(catalog: &Catalog, exchanges: &[Exchange<'_>], lean: f32, assents: bool, scores: &mut Scores) {
    let w = &catalog.weights;
    let Some(last) = exchanges.first() else { return };
    let earlier: Vec<&str> = exchanges[1..].iter().take(2).map(|exchange| exchange.message).collect();
    // A request for which nothing has been called yet is still open, and the message may only fill it in.
    let is_open = |count| exchanges.iter().take(count).all(|exchange| exchange.tools.is_empty());
    let open = |count| if is_open(count) { w.open_request } else { 1.0 };
    let texts = [
        (last.message, w.previous_message * open(1)),
        (last.reply, w.previous_reply * open(1).max(if assents { w.proposal } else { 1.0 })),
        (&earlier.join("\n"), w.earlier_messages * open(2)),
    ];
    for (text, weight) in texts.into_iter().filter(|(text, _)| !text.is_empty()) {
        let mut own = Scores::new(catalog.tools.len(), false);
        let message = Message::read(&catalog.index, text, CONTEXT_CHARACTERS);
        if message.is_chat(|_| false)
            || !lexical::accumulate(catalog, &query::terms(catalog, &message), &mut own)
        {
            continue;
        }
        super::balance::discount_chance(catalog, &mut own);
        let factor = lean * weight / (own.best() + w.half_match);
        scores.add_all(Part::Context, &own.values, |score| score * factor);
    }

    let (mut tools, mut toolsets) = (Vec::new(), Vec::new());
    let mut recency = lean;
    for exchange in exchanges.iter().filter(|exchange| !exchange.tools.is_empty()) {
        for id in exchange.tools.iter().filter_map(|name| catalog.find_permitted(name)) {
            if !tools.contains(&id) {
                tools.push(id);
                scores.add(id, Part::Used, w.used * recency);
            }
            if !toolsets.contains(&&catalog.tools[id].toolset) {
                toolsets.push(&catalog.tools[id].toolset);
                super::related_tools::lift_toolset(catalog, id, w.used_toolset * recency, scores);
            }
        }
        recency *= w.used_decay;
    }
}
