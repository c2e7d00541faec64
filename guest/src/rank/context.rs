//! What the conversation so far says about the next message.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::lexical::Match;
use super::message::Message;
use super::scores::{Part, Scores};
use super::{query, related_tools};
use crate::catalog::{Catalog, Direction};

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

impl Exchange<'_> {
    /// Whether the reply ends with a question, which the next message is likely to answer.
    pub fn asks(&self) -> bool {
        self.reply.trim_end().ends_with(['?', '？', '؟'])
    }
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
    let w = &catalog.model;
    let Some(last) = exchanges.first() else { return };
    let earlier: Vec<&str> = exchanges[1..].iter().take(2).map(|exchange| exchange.message).collect();
    // A request for which nothing has been called yet is still open, and the message may only fill it in.
    let is_open = |count| exchanges.iter().take(count).all(|exchange| exchange.tools.is_empty());
    let open = |is_open| if is_open { w.open_request } else { 1.0 };
    let texts = [
        (last.message, open(is_open(1))),
        (last.reply, w.reply * open(is_open(1) || assents || last.asks())),
        (&earlier.join("\n"), w.earlier * open(is_open(2))),
    ];
    for (text, weight) in texts.into_iter().filter(|(text, _)| !text.is_empty()) {
        let message = Message::read(&catalog.index, text, CONTEXT_CHARACTERS);
        let terms = if message.is_chat(|_| false) { Vec::new() } else { query::terms(catalog, &message) };
        if let Some(found) = Some(Match::new(catalog, &terms)).filter(|found| found.is_telling) {
            let channels = [w.context_text, w.context_phrasing, w.context_phrasing];
            for (values, channel) in found.points(catalog).0.iter().zip(channels) {
                scores.add_all(Part::Context, values, |_| channel * weight * lean);
            }
        }
    }

    let [mut related, mut next] = [(); 2].map(|()| vec![0.0f32; catalog.tools.len()]);
    let mut used = vec![false; catalog.tools.len()];
    for (age, exchange) in exchanges.iter().filter(|exchange| !exchange.tools.is_empty()).enumerate() {
        let recency = lean / (1.0 + w.fading * age as f32);
        for id in exchange.tools.iter().filter_map(|name| catalog.find_permitted(name)) {
            if !std::mem::replace(&mut used[id], true) {
                related_tools::lift_family(catalog, id, recency, &mut related);
                let companions = catalog.hints.companions[id].iter().map(|&other| (other, 1.0));
                for (other, tie) in companions.chain(catalog.chain(id, Direction::After)) {
                    next[other] = next[other].max(tie * recency);
                }
            }
        }
    }
    scores.add_all(Part::Used, &related, |_| w.used_toolset);
    scores.add_all(Part::Companion, &next, |_| w.used_before);
}
