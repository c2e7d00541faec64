//! Rewrites one request: reads its skeleton, has it planned, and writes the edits that follow the plan.

use std::collections::BTreeSet;

use serde::Serialize;

use super::call_record::{CallRecord, LAST_CALLS};
use super::filtered_results::Answer;
use super::response::Ticket;
use super::situation::{Facts, Wants};
use super::skeleton::Skeleton;
use super::skills::SystemPrompt;
use super::texts::{self, Texts};
use super::{Progress, betas, cache_ttl, edits, event, history_calls, search_replay, transcript};
use crate::catalog::Catalog;
use crate::catalog::list::Kind;
use crate::error::Error;
use crate::formats::{Format, History, Patch, Request};
use crate::plan::listing::limits::CHAT_TOOLS;
use crate::plan::memory::state::State;
use crate::plan::requests::actions::Actions;
use crate::text::READ_CHARACTERS;
use crate::{json, plan};

/// A rewritten request. `wit/rewriting.wit` describes each field.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Rewritten {
    pub state: String,
    pub calls: String,
    pub plan: String,
    pub report: String,
    pub ticket: String,
    pub applies: bool,
    pub warnings: Vec<String>,
}

/// The edits of one request. It holds no word of any message.
#[derive(Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct Plan {
    edits: Patch,
    /// The tools that were forbidden. A host may replay the edits only while no other is.
    excluded: Vec<String>,
    /// Whether the edits slim the request, and so are worth replaying.
    applies: bool,
    /// While Anthropic's server may search: the number of messages. Later ones may have lost their
    /// searches, so a replay must drop their thinking.
    #[serde(skip_serializing_if = "Option::is_none")]
    whole_messages: Option<usize>,
}

/// A request as it was planned, and the edits that follow.
pub struct Rewrite {
    pub state: State,
    pub calls: String,
    pub patch: Patch,
    pub actions: Actions,
    pub ticket: Ticket,
    pub warnings: Vec<String>,
}

impl Catalog {
    /// Rewrites the request whose `skeleton` is given, and whose tools this catalog has.
    pub fn rewrite_request(
        &self,
        state: &str,
        calls: &str,
        skeleton: &str,
        facts: &str,
    ) -> Result<Progress<Rewritten>, Error> {
        let mut facts: Facts = json::parse(facts, "facts", "an object as wit/rewriting.wit describes it")?;
        let skeleton = Skeleton::read(skeleton, facts.format.take(), self.list.is_anthropic)?;
        let (request, history) = skeleton.borrow_dependent();
        let Rewrite { state, calls, patch, actions, ticket, warnings } =
            match self.rewrite(state, calls, request, history, facts)? {
                Ok(done) => done,
                Err(wants) => {
                    skeleton.keep();
                    return Ok(wants.ask());
                }
            };
        let whole_messages = ticket.anchor.as_ref().and(history.entries.last()).map(|last| last.message + 1);
        let excluded = self.names_of((0..self.tools.len()).filter(|&id| !self.tools[id].is_permitted()));
        let written = json::write(&state);
        state.keep(&written);
        Ok(Progress::Done(Rewritten {
            state: written,
            calls,
            plan: json::write(&Plan { edits: patch, excluded, applies: actions.apply, whole_messages }),
            report: if self.settings.enabled { actions.report.get() } else { "{}" }.to_owned(),
            ticket: json::write(&ticket),
            applies: actions.apply,
            warnings,
        }))
    }

    /// Rewrites a request that has been read: a skeleton, or in an exchange the whole of it.
    pub(crate) fn rewrite(
        &self,
        stored: &str,
        calls: &str,
        request: &Request,
        history: &History,
        mut facts: Facts,
    ) -> Result<Result<Rewrite, Wants>, Error> {
        let given = std::mem::take(&mut facts.texts);
        let (mut texts, mut record) =
            (Texts::new(&given, !self.list.conventions.sets_aside), CallRecord::new(calls));

        let mut past = history_calls::read(self, history, &mut texts);
        let elsewhere = record.get(LAST_CALLS).unwrap_or_default();
        let items = transcript::read(self, history, &mut past, &elsewhere, &mut texts);
        let filtered =
            items.iter().zip(&history.entries).filter(|(item, _)| facts.filtered.contains(&item.name));
        let answers: Vec<_> =
            filtered.filter_map(|(_, entry)| Answer::read(entry.content, &mut texts)).collect();
        let parsed = State::parse(stored);
        let is_damaged = parsed.is_err() && json::object(stored).is_none();
        let mut state = if is_damaged { State::parse("") } else { parsed }?;
        let system = SystemPrompt::read(request, history, &state, &mut texts);
        if !self.list.conventions.sets_aside {
            facts.betas = betas::read(request, &mut texts).or(facts.betas);
        }
        if let Some(wants) = texts.wants() {
            if !is_damaged {
                state.keep(stored);
            }
            return Ok(Err(wants));
        }
        let mentioned: BTreeSet<_> = answers.iter().flat_map(Answer::names).cloned().collect();
        if facts.refusals.is_none() && !mentioned.is_empty() {
            return Ok(Err(Wants { refusals: mentioned.into_iter().collect(), ..Wants::default() }));
        }

        let (library, skills_at) = match system.skills(self, history, &state, &mut facts) {
            Ok(found) => found.unzip(),
            Err(wants) => return Ok(Err(*wants)),
        };
        let counts =
            history_calls::recall(&mut past, &mut record, state.items, request.format == Format::Gemini);
        facts.message = facts.message.map(|message| texts::shortened(message, READ_CHARACTERS));
        let learns = self.settings.learning.enabled && facts.learn != Some(false);
        let mut ticket = Ticket {
            observation: learns
                .then(|| transcript::observation(&items, facts.message.as_deref(), facts.time)),
            endpoint: json::chain(json::digest(facts.base_url.as_bytes()), request.model().as_bytes()) as u32,
            longest_result: facts.longest_result,
            names_calls: matches!(request.format, Format::Responses | Format::Interactions)
                || request.get("thread").is_present(),
            counts,
            ..Ticket::default()
        };
        let has_searches =
            request.format == Format::Anthropic && search_replay::is_needed(request.messages().json);
        let (refusals, is_first) = (facts.refusals.take().unwrap_or_default(), state.shape.is_empty());
        let mut event = plan::requests::request::Request {
            transcript: items,
            ordered: if is_first { self.ordered_by(&system.text()) } else { Vec::new() },
            library,
            cache_ttl: cache_ttl::read(request.body.raw()),
            ..event::new(self, request, history, facts, ticket.endpoint)
        };
        event.keep.extend(if has_searches { search_replay::referenced(self, history) } else { Vec::new() });
        let actions = match plan::requests::request::plan(self, &mut state, event)? {
            Ok(actions) => actions,
            Err(planning) => return Ok(Err(Wants { planning, ..Wants::default() })),
        };

        let (mut patch, mut rebuilt) = (Patch::default(), Vec::new());
        if actions.apply {
            skills_at
                .zip(actions.skills.as_ref())
                .inspect(|(at, slimmed)| system.slim(*at, slimmed, &mut patch));
            answers.iter().for_each(|answer| answer.filter(&refusals, &mut patch));
            edits::of_messages(self, request, history, &past, &actions, &mut texts, &mut patch);
            if request.continues().is_some() {
                history_calls::restore_labels(self, history, &record, &mut patch);
            }
            if has_searches || actions.search.is_some() {
                rebuilt = search_replay::replay(self, history, &actions, &record, &mut texts, &mut patch);
            }
        } else {
            edits::of_answers(request, history, &actions, &mut patch);
        }
        for entry in
            actions.drop_thinking.iter().filter(|at| !rebuilt.contains(at)).map(|&at| &history.entries[at])
        {
            entry.signed.iter().rev().for_each(|&at| patch.remove(at));
            if entry.only_thinks {
                // Providers refuse a message without content.
                patch.add(entry.content.at.end(), &request.format.text_block("(thinking left out)"));
            }
        }
        if actions.apply {
            edits::of_declarations(self, request, history, &actions, &mut patch);
        }
        if let Some(wants) = texts.wants() {
            return Ok(Err(wants));
        }

        let search = actions.search.as_ref().filter(|_| actions.apply);
        let adds = actions.apply && actions.attach.iter().any(|attachment| !attachment.tools.is_empty());
        (ticket.applies, ticket.defers) = (actions.apply, search.is_some() || adds);
        ticket.is_native =
            adds || (actions.apply && actions.native.as_ref().is_some_and(|native| native.betas.is_some()));
        ticket.is_long = actions.apply && request.format == Format::Chat && actions.send.len() > CHAT_TOOLS;
        ticket.anchor = search
            .filter(|search| search.tool.is_some())
            .map(|search| search.anchors.last().cloned().unwrap_or_default());
        let damage =
            is_damaged.then(|| "a conversation's stored state is damaged; starting it afresh".to_owned());
        let not_native = actions.not_native.filter(|_| is_first && self.settings.enabled).map(|cause| {
            format!("delivery: native works as stable here ({cause}); docs/delivery.md says what it needs")
        });
        let warnings = damage
            .into_iter()
            .chain(not_native)
            .chain(if is_first { warnings(self) } else { Vec::new() })
            .collect();
        Ok(Ok(Rewrite { state, calls: record.write(), patch, actions, ticket, warnings }))
    }
}

/// What the user should know of the exclusions under this catalog.
fn warnings(catalog: &Catalog) -> Vec<String> {
    // An exchange checks them by their types.
    let excludes = catalog.settings.excludes() && !catalog.list.conventions.sets_aside;
    let nameless =
        catalog.list.entries.iter().enumerate().filter(|(_, entry)| excludes && entry.kind == Kind::Nameless);
    let unchecked = nameless.map(|(at, _)| {
        format!("tool number {} has no name, so it is sent unchecked against the exclusions", at + 1)
    });
    catalog.unmatched.iter().cloned().chain(unchecked).collect()
}
