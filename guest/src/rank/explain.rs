//! Reports why each tool was kept, dropped or excluded.

use crate::catalog::{Catalog, ToolId};
use crate::error::Error;
use crate::lexicon::ROLES;
use crate::rank::Detail;
use crate::rank::select::{Choice, Reason, Selection, parse_context};

/// What became of a tool. `wit/api.wit` describes each case.
#[allow(missing_docs)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Pinned,
    Kept,
    Dropped,
    Excluded,
}

/// One tool's share of an explanation.
#[derive(Clone, Debug, PartialEq)]
pub struct ToolReport {
    /// Its name.
    pub name: String,
    /// Empty when it has none.
    pub toolset: String,
    /// What became of it.
    pub verdict: Verdict,
    /// A code for the cause of the verdict.
    pub why: &'static str,
    /// The value that `select` ranks by.
    pub score: f32,
    /// The non-zero addends of the score.
    pub parts: Vec<(&'static str, f32)>,
    /// Its roles, as `role:mail.search`, and the words that count for it.
    pub matches: Vec<String>,
    /// The size of its definition.
    pub tokens: usize,
}

/// A selection with its grounds.
#[derive(Clone, Debug, PartialEq)]
pub struct Explanation {
    /// What `select` returns for the same input.
    pub selection: Selection,
    /// The selected tools in their order, then dropped ones by falling score, then excluded ones.
    pub tools: Vec<ToolReport>,
    /// The size of the whole catalog.
    pub tokens_before: usize,
    /// The size of the selected tools.
    pub tokens_after: usize,
}

impl Catalog {
    /// Runs `select` and reports on each tool.
    pub fn explain(&self, message: &str, context: &str) -> Result<Explanation, Error> {
        let context = parse_context(context)?;
        let choice = self.choose_guarded(message, &context, Detail::Words)?;
        let required =
            self.required_by(&choice.ids().take(choice.pins.len() + choice.picks.len()).collect::<Vec<_>>());
        let mut tools = Vec::new();
        let mut report = |id, verdict, why| tools.push(self.report(&choice, id, verdict, why));
        choice.pins.iter().for_each(|&(id, cause)| report(id, Verdict::Pinned, cause));
        choice.picks.iter().for_each(|&id| report(id, Verdict::Kept, "top_k"));
        for &id in &choice.extras {
            report(id, Verdict::Kept, if required.contains(&id) { "required_companion" } else { "all_kept" });
        }

        let mut left = vec![true; self.tools.len()];
        choice.ids().for_each(|id| left[id] = false);
        let mut rest: Vec<ToolId> = (0..left.len()).filter(|&id| left[id]).collect();
        let standing =
            |id: ToolId| if self.tools[id].is_permitted() { choice.scores.values[id] } else { -1.0 };
        rest.sort_by(|&a, &b| standing(b).total_cmp(&standing(a)));
        for id in rest.into_iter().take(context.limit.unwrap_or(usize::MAX)) {
            match self.tools[id].excluded_by {
                Some(setting) => report(id, Verdict::Excluded, setting),
                None => report(id, Verdict::Dropped, self.why_dropped(&choice, id)),
            }
        }
        Ok(Explanation {
            selection: Selection { names: self.names_of(choice.ids()), reason: choice.reason },
            tools,
            tokens_before: self.bytes.div_ceil(4),
            tokens_after: choice.ids().map(|id| self.tools[id].bytes).sum::<usize>().div_ceil(4),
        })
    }

    pub(crate) fn why_dropped(&self, choice: &Choice, id: ToolId) -> &'static str {
        match choice.scores.values[id] {
            _ if choice.reason == Reason::LowInformationQuery => "small_talk",
            _ if !self.rankable[id] => "not_ranked",
            0.0 => "no_match",
            score if score < self.settings.min_score => "below_min_score",
            _ => "beyond_top_k",
        }
    }

    /// The names of a tool's roles.
    pub(crate) fn roles_of(&self, id: ToolId) -> impl Iterator<Item = &'static str> {
        let cast = self.roles.castings.iter().filter(move |casting| casting.tool == id);
        cast.map(|casting| ROLES[usize::from(casting.role)].name)
    }

    fn report(&self, choice: &Choice, id: ToolId, verdict: Verdict, why: &'static str) -> ToolReport {
        let (tool, breakdown) = (&self.tools[id], &choice.scores.breakdowns[id]);
        let roles = self.roles_of(id).map(|role| format!("role:{role}"));
        let scored = verdict != Verdict::Excluded;
        ToolReport {
            name: tool.name.clone(),
            toolset: tool.toolset.clone(),
            verdict,
            why,
            score: if scored { choice.scores.values[id] } else { 0.0 },
            parts: choice.scores.parts(id).filter(|_| scored).collect(),
            matches: roles.chain(breakdown.matches.iter().cloned()).collect(),
            tokens: tool.tokens(),
        }
    }
}
