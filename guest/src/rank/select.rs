//! From scores to a selection: pins, `top_k` and the guardrails.

use serde::Serialize;

use crate::catalog::own_tools;
use crate::catalog::{Catalog, ToolId};
use crate::error::Error;
use crate::json;
use crate::rank::{self, Chances, Context, Detail, Reading, Scores};
use crate::settings::Mode;
use crate::text::{self, READ_CHARACTERS};

/// Why a selection holds what it does. `wit/api.wit` describes each case.
#[allow(missing_docs)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    Ranked,
    Eager,
    Disabled,
    PinsOnly,
    LowInformationQuery,
    NoRelevantMatch,
    BelowMinScore,
    UnreadableQuery,
    BelowMinTotalTools,
    BelowMinEstimatedReductionPercent,
}

/// The tools to send for one message.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Selection {
    /// Pins first, then by falling score.
    pub names: Vec<String>,
    /// Why it holds these.
    pub reason: Reason,
}

/// A selection with all that led to it.
pub struct Choice {
    pub scores: Scores,
    /// The tools kept outside `top_k`, each with the cause.
    pub pins: Vec<(ToolId, &'static str)>,
    /// The tools chosen by score, best first.
    pub picks: Vec<ToolId>,
    /// The tools that come with the others: required companions, or all the rest.
    pub extras: Vec<ToolId>,
    /// Whether the message asks for nothing of its own.
    pub is_follow_up: bool,
    pub reason: Reason,
    /// The best tool for each of its clauses, with its chance. Only the planner asks for these.
    pub by_clause: Vec<(ToolId, f32)>,
}

impl Choice {
    /// The chance that the message needs a tool: as a whole, or for one of its clauses if that is more.
    pub fn chance(&self, chances: &Chances, id: ToolId) -> f32 {
        let led = self.by_clause.iter().filter(|&&(leader, _)| leader == id);
        led.fold(chances.of(self.scores.values[id]), |most, &(_, chance)| most.max(chance))
    }

    pub fn ids(&self) -> impl Iterator<Item = ToolId> {
        self.pins.iter().map(|&(id, _)| id).chain(self.picks.iter().chain(&self.extras).copied())
    }
}

impl Catalog {
    /// Chooses the tools for `message`.
    pub fn select(&self, message: &str, context: &str) -> Result<Selection, Error> {
        let choice = self.choose_guarded(message, &parse_context(context)?, Detail::None)?;
        Ok(Selection { names: self.names_of(choice.ids()), reason: choice.reason })
    }

    /// Every tool's score for `message`, in the order of `tools`, for fitting the model.
    pub fn scores(&self, message: &str, context: &str) -> Result<Vec<f32>, Error> {
        Ok(rank::rank(self, message, &parse_context(context)?, Detail::None)?.0.values)
    }

    /// The texts whose vectors `select` would use.
    pub fn message_passages(&self, message: &str, context: &str) -> Result<Vec<String>, Error> {
        Ok(rank::passages(self, message, &parse_context(context)?))
    }

    /// The pins and the best tools for `message`, before any guardrail.
    pub(crate) fn choose(&self, message: &str, context: &Context, detail: Detail) -> Result<Choice, Error> {
        let mut taken = vec![false; self.tools.len()];
        let mut pins = Vec::new();
        let mut pin = |id: ToolId, cause| {
            if !std::mem::replace(&mut taken[id], true) {
                pins.push((id, cause));
            }
        };
        self.pins.iter().for_each(|&(id, cause)| pin(id, cause));
        context
            .forced
            .iter()
            .filter_map(|name| self.find_permitted(name))
            .for_each(|id| pin(id, "tool_choice"));
        let (head, tail) = text::ends(message, READ_CHARACTERS);
        let mut refused = Vec::new();
        for part in [head, tail] {
            self.names.mentioned_at(part, |id, at| {
                if rank::intent::refuses_next(&part[..at]) { refused.push(id) } else { pin(id, "named") }
            });
        }

        let (mut scores, reading) = rank::rank(self, message, context, detail)?;
        refused.into_iter().filter(|&id| !taken[id]).for_each(|id| scores.clear(id));
        let mut picks = scores.leaders(self.settings.top_k, |id| self.rankable[id] && !taken[id]);
        let matched = !picks.is_empty();
        picks.retain(|&id| scores.values[id] >= self.settings.min_score);
        let reason = match reading {
            _ if self.settings.top_k == 0 => Reason::PinsOnly,
            Reading::SmallTalk => Reason::LowInformationQuery,
            Reading::Unreadable => Reason::UnreadableQuery,
            _ if !picks.is_empty() => Reason::Ranked,
            _ if matched => Reason::BelowMinScore,
            _ if pins.iter().any(|&(id, _)| scores.values[id] > 0.0) => Reason::PinsOnly,
            _ => Reason::NoRelevantMatch,
        };
        let is_follow_up = reading == Reading::FollowUp;
        let mut choice =
            Choice { scores, pins, picks, extras: Vec::new(), is_follow_up, reason, by_clause: Vec::new() };
        choice.extras = self.required_by(&choice.ids().collect::<Vec<_>>());
        Ok(choice)
    }

    /// The tools that `ids` are of no use without, and that are not among them.
    pub(crate) fn required_by(&self, ids: &[ToolId]) -> Vec<ToolId> {
        let mut required = Vec::new();
        for &id in ids.iter().flat_map(|&id| &self.hints.requires[id]) {
            if !ids.contains(&id) && !required.contains(&id) {
                required.push(id);
            }
        }
        required
    }

    /// As `choose`, widened to every permitted tool where a guardrail says so.
    pub(crate) fn choose_guarded(
        &self,
        message: &str,
        context: &Context,
        detail: Detail,
    ) -> Result<Choice, Error> {
        let mut choice = self.choose(message, context, detail)?;
        let is_lost =
            choice.reason == Reason::UnreadableQuery && self.find_permitted(own_tools::FULL_TOOLS).is_none();
        let widening = self.reason_to_keep_all().or(is_lost.then_some(Reason::UnreadableQuery));
        let bytes = choice.ids().map(|id| self.tools[id].bytes).sum();
        if let Some(reason) = widening.or(self.saves_too_little(bytes)) {
            let stays = |tool: &crate::catalog::Tool| tool.is_permitted() || reason == Reason::Disabled;
            let mut left: Vec<bool> = self.tools.iter().map(stays).collect();
            choice.ids().for_each(|id| left[id] = false);
            let mut rest: Vec<ToolId> = (0..left.len()).filter(|&id| left[id]).collect();
            rest.sort_by(|&a, &b| choice.scores.values[b].total_cmp(&choice.scores.values[a]));
            choice.extras.extend(rest);
            choice.reason = reason;
        }
        Ok(choice)
    }

    /// Why every permitted tool is sent, whatever the message.
    pub(crate) fn reason_to_keep_all(&self) -> Option<Reason> {
        if !self.settings.enabled {
            Some(Reason::Disabled)
        } else if self.settings.mode == Mode::Eager {
            Some(Reason::Eager)
        } else {
            (self.tools.len() < self.settings.min_total_tools).then_some(Reason::BelowMinTotalTools)
        }
    }

    /// Whether sending `bytes` instead of the whole catalog saves less than the settings ask for.
    pub(crate) fn saves_too_little(&self, bytes: usize) -> Option<Reason> {
        let saved = 100.0 * self.bytes.saturating_sub(bytes) as f64;
        let needed = self.settings.min_estimated_reduction_percent * self.bytes as f64;
        (saved < needed).then_some(Reason::BelowMinEstimatedReductionPercent)
    }
}

pub fn parse_context(context: &str) -> Result<Context, Error> {
    if context.is_empty() {
        return Ok(Context::default());
    }
    json::parse(context, "context", "an object whose history is a list of {role, content, tools}")
}
