//! What a client was streamed of a round that was then set aside. It is left out of what the provider is
//! later sent, and is known only by lengths and digests.

use serde::{Deserialize, Serialize};

use super::said::{self, HOLDERS, MOST_DEPTH, SPOKEN, Said, Words};
use super::turns::Place;
use crate::json::{self, Node};

#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Aside {
    /// The digests that its turn may be known by.
    turn: Vec<u32>,
    spoken: Option<Words>,
    /// Clients move thinking from one key to another, so each of these is tried on all.
    thoughts: Vec<Words>,
    marks: Vec<u32>,
}

impl Aside {
    /// `None` if nothing was `said`.
    pub fn of(said: &Said) -> Option<Self> {
        let words = |channel: &str| Some(said.words(channel)).filter(|words| words.0 > 0);
        let thoughts =
            said.texts.keys().filter(|&&channel| channel != SPOKEN).filter_map(|channel| words(channel));
        let marks = said.marks.iter().map(|mark| said::digest_of(mark) as u32).collect();
        let aside = Self { turn: Vec::new(), spoken: words(SPOKEN), thoughts: thoughts.collect(), marks };
        (aside.spoken.is_some() || !aside.thoughts.is_empty() || !aside.marks.is_empty()).then_some(aside)
    }

    /// Ties it to the turn that ends at `place`, which a client may know by an `alias`.
    pub fn at(self, place: Place, alias: Option<Place>) -> Self {
        Self { turn: place.digests().chain(alias.and_then(|alias| alias.digests().next())).collect(), ..self }
    }

    pub fn is_of(&self, place: Place) -> bool {
        place.digests().any(|digest| self.turn.contains(&digest))
    }

    /// The messages of the client's `turn`, without what was set aside.
    pub fn leave_out(&self, turn: &[Node]) -> Vec<Node> {
        let mut said = Said::default();
        turn.iter().for_each(|message| said.add(message));
        let mut cuts = Vec::new();
        for (&channel, escaped) in &said.texts {
            let text: String = json::string(&format!("\"{escaped}\""))
                .unwrap_or_default()
                .split_ascii_whitespace()
                .collect();
            let known = if channel == SPOKEN { self.spoken.as_slice() } else { &self.thoughts };
            let opens =
                |words: &&Words| text.get(..words.0).is_some_and(|opening| Words::of(opening) == **words);
            cuts.extend(known.iter().find(opens).map(|words| (channel, words.0)));
        }
        let left: Vec<_> =
            turn.iter().filter_map(|message| self.cut(message, SPOKEN, &mut cuts, 0)).collect();
        // A provider refuses a turn with nothing in it.
        if left.is_empty() { turn.to_vec() } else { left }
    }

    /// What is left of `given` once so many bytes are cut from the front of each channel.
    fn cut(
        &self,
        given: &Node,
        channel: &'static str,
        cuts: &mut [(&str, usize)],
        depth: usize,
    ) -> Option<Node> {
        if given.is_string() {
            let Some((_, left)) = cuts.iter_mut().find(|(known, left)| *known == channel && *left > 0) else {
                return Some(given.clone());
            };
            let text = given.str();
            let rest = text.trim_start_matches(|c: char| {
                let is_cut = *left > 0 && !c.is_ascii_whitespace();
                *left = left.saturating_sub(if is_cut { c.len_utf8() } else { 0 });
                is_cut || c.is_ascii_whitespace()
            });
            return (!rest.is_empty()).then(|| rest.into());
        }
        if depth >= MOST_DEPTH || said::is_call(given) {
            return Some(given.clone());
        }
        if !given.items().is_empty() {
            let left: Vec<_> =
                given.items().iter().filter_map(|item| self.cut(item, channel, cuts, depth + 1)).collect();
            return (!left.is_empty()).then(|| left.into());
        }
        let (mut part, mut is_emptied) = (given.clone(), false);
        for key in HOLDERS.into_iter().filter(|&key| !given[key].is_blank()) {
            match self.cut(&given[key], said::channel_of(given, key, channel), cuts, depth + 1) {
                Some(left) => part.set(key, left),
                None if key == "content" => part.set(key, Node::default()),
                None => part.remove(key),
            }
            is_emptied |= part[key].is_null();
        }
        let is_known = |mark: &Node| self.marks.contains(&(said::digest_of(&mark.str()) as u32));
        // Gemini's clients join the texts of two rounds, and keep one signature for both.
        let is_marked = said::marks_of(given).any(is_known) && (channel != SPOKEN || part["text"].is_blank());
        let is_empty =
            HOLDERS.iter().chain(&["tool_calls", "function_call"]).all(|&key| part[key].is_blank());
        (!(is_marked || (is_emptied && is_empty))).then_some(part)
    }
}

/// A Responses `turn` without the reasoning that has lost the item after it, which the provider would refuse.
pub fn without_orphans(turn: &[Node]) -> Vec<Node> {
    let is_reasoning = |item: &Node| item["type"].escaped() == "reasoning";
    let has_item = |at: usize| turn.get(at + 1).is_some_and(|next| !is_reasoning(next));
    turn.iter()
        .enumerate()
        .filter(|&(at, item)| !is_reasoning(item) || has_item(at))
        .map(|(_, item)| item.clone())
        .collect()
}
