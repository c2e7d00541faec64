//! Finds a request's index of skills, and writes the edit that slims it.

use std::borrow::Cow;

use super::situation::{Facts, Wants};
use super::texts::{Texts, WHOLE};
use crate::catalog::Catalog;
use crate::catalog::own_tools::FIND_TOOLS;
use crate::formats::{History, Patch, Placed, Pointer, Request, Wrapping};
use crate::json::Node;
use crate::plan::history::transcript::Role;
use crate::plan::listing::library::Library;
use crate::plan::memory::state::State;
use crate::plan::requests::skills::{Skills, SkillsReport};
use crate::plan::texts::skill_index::SkillIndex;

/// The strings of a system prompt, read whole.
pub struct SystemPrompt<'a>(Vec<(Placed<'a>, Cow<'a, str>)>);

impl<'a> SystemPrompt<'a> {
    /// It is long, so it is read only at a first request and where its index is slimmed.
    pub fn read(request: &Request<'a>, history: &History<'a>, state: &State, texts: &mut Texts<'a>) -> Self {
        let is_needed = state.shape.is_empty() || state.described_skills.is_some();
        let strings = if is_needed { request.system(history) } else { Vec::new() };
        Self(strings.into_iter().map(|string| (string, texts.read(string, WHOLE))).collect())
    }

    pub fn text(&self) -> String {
        self.0.iter().map(|(_, text)| &**text).collect::<Vec<_>>().join("\n")
    }

    /// The skills that it lists, if their index is or may be slimmed, and which of its strings has them.
    pub fn skills(
        &self,
        catalog: &Catalog,
        history: &History,
        state: &State,
        facts: &mut Facts,
    ) -> Result<Option<(Skills, usize)>, Box<Wants>> {
        let loads_by_name = catalog.settings.skill_tools.iter().any(|name| catalog.find(name).is_some());
        let mut indexes = self
            .0
            .iter()
            .enumerate()
            .filter_map(|(at, (_, text))| Some((SkillIndex::read(text, loads_by_name)?, at)));
        let is_large = |(index, _): &(SkillIndex, usize)| {
            state.described_skills.is_some() || index.span.len() > catalog.settings.budgets.skills * 4
        };
        let may_slim = state.described_skills.is_some() || facts.stands_aside.is_none();
        let Some((index, at)) =
            indexes.find(is_large).filter(|_| may_slim && catalog.reason_to_keep_all().is_none())
        else {
            return Ok(None);
        };

        let open = history
            .entries
            .iter()
            .rev()
            .skip_while(|entry| entry.role == Role::Tool)
            .take_while(|entry| entry.role == Role::Assistant);
        let calls = open.flat_map(|entry| &entry.calls).filter(|call| call.name.ends_with(FIND_TOOLS));
        let arguments =
            calls.map(|call| if call.is_text { call.arguments.string() } else { call.arguments.json.into() });
        let searches: Vec<_> = arguments
            .chain(facts.searches.iter().map(Cow::from))
            .map(|arguments| words_in(&Node::parse(arguments), 2))
            .collect();
        let ranks = !searches.is_empty()
            || state.shape.is_empty()
            || history.entries.last().is_some_and(|entry| entry.role == Role::User);
        if ranks && facts.knows_skills && facts.skill_details.is_none() {
            return Err(Box::new(Wants { skill_details: true, ..Wants::default() }));
        }
        Ok(Some((
            Skills { library: Library::new(index, facts.skill_details.take().unwrap_or_default()), searches },
            at,
        )))
    }

    /// Carries `slimmed` out on the string at this `place`.
    pub fn slim(&self, place: usize, slimmed: &SkillsReport, patch: &mut Patch) {
        let (at, text): (Pointer, &str) = (self.0[place].0.at, &self.0[place].1);
        let (mut keep, mut from, mut characters) = (Vec::new(), 0, 0);
        for cut in slimmed.cuts.iter().cloned().chain(std::iter::once(text.len()..text.len())) {
            let kept = text[from..cut.start.max(from)].chars().count();
            keep.extend((kept > 0).then_some([characters, characters + kept]));
            characters += kept + text[cut.start.max(from)..cut.end.max(from)].chars().count();
            from = cut.end.max(from);
        }
        patch.wrap(at, Wrapping { keep: Some(keep), after: slimmed.note.clone(), ..Wrapping::default() });
    }
}

/// All the strings in a look-up's `arguments`.
fn words_in(arguments: &Node, depth: usize) -> String {
    let parts =
        arguments.items().iter().chain(arguments.members().map(|(_, value)| value)).filter(|_| depth > 0);
    parts.map(|part| words_in(part, depth - 1)).chain([arguments.str().into()]).collect::<Vec<_>>().join(" ")
}
