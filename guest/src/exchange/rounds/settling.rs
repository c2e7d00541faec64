//! Decides whether a round that has ended stands or is set aside, and stores the one that stands.

use std::borrow::Cow;

use super::sending::{ENDPOINTS, MOST_ROUNDS};
use super::{Round, Rounds, Stage};
use crate::catalog::own_tools::{FIND_TOOLS, HYDRATE_TOOLS};
use crate::catalog::{Catalog, qualified};
use crate::exchange::documents::Next;
use crate::exchange::refusals::Refusal;
use crate::exchange::reply::Reply;
use crate::exchange::turns::Called;
use crate::exchange::{Stepped, kept_history, verdicts};
use crate::formats::stream::{Obstacle, SeenCall, Verdict};
use crate::formats::{Format, Placed, Pointer, Usage};
use crate::json::{self, Node};
use crate::plan::lookup::answers::Answered;
use crate::plan::lookup::calls::Outcome;
use crate::rewrite::{CallRecord, ResponseReport};

impl Rounds {
    pub(super) fn settle(&mut self, mut reply: Box<Reply>) -> Stepped {
        let (indexed, is_bridged) = (self.indexed.clone(), self.conversation.record.memo.is_bridged);
        let (catalog, plan, progress) =
            (indexed.for_caller(&self.learned), &self.round.plan, &mut reply.progress);
        let (places, outcomes): (Vec<_>, Vec<_>) = match verdicts::resolve(
            &catalog,
            &plan.state,
            is_bridged,
            &mut progress.calls,
            self.fetched.vectors.take(),
        )? {
            Ok(judged) => judged.into_iter().unzip(),
            Err(wants) => {
                (self.stage, self.actions.wants) = (Stage::Settling(reply), Some(wants));
                return Ok(self.step(Next::Fetch));
            }
        };
        ENDPOINTS.with_borrow_mut(|known| known.note_success(&plan.ticket));
        self.actions.outcome = Some(json::raw(&ResponseReport::new(Usage::read(&progress.usage), &outcomes)));

        let mut answered: Vec<Answered> = Vec::new();
        for outcome in outcomes.iter().filter(|outcome| outcome.answer.is_some()) {
            let is_search = [FIND_TOOLS, HYDRATE_TOOLS].contains(&outcome.call.name.as_str());
            self.refused.extend(outcome.found.iter().filter(|_| !is_search).cloned());
            let answer = Answered::new(&catalog, &plan.state, outcome);
            answered.extend((!answered.contains(&answer)).then_some(answer));
        }
        let is_kept = kept_history::is_kept(self.format, &self.request);
        let is_void = verdicts::has_empty_answer(&progress.calls) && !progress.is_cut;
        let may_repeat =
            matches!(self.obstacle, None | Some(Obstacle::SeveralAnswers | Obstacle::StreamForm));
        let is_unseen = !progress.is_cut && progress.calls.iter().all(|call| !call.is_shown);
        if may_repeat
            && is_unseen
            && (is_void || is_kept)
            && !answered.is_empty()
            && self.round.earlier + 1 < MOST_ROUNDS
        {
            let earlier = self.round.earlier + 1;
            answered.extend((is_bridged && earlier + 2 == MOST_ROUNDS).then(Answered::for_all));
            let follows =
                Some((progress.id.clone(), progress.calls.iter().map(|call| call.id.clone()).collect()));
            self.conversation.record.calls.clone_from(&plan.calls);
            let searches = outcomes
                .iter()
                .filter(|each| each.call.name == FIND_TOOLS)
                .map(|each| each.call.arguments.clone())
                .collect();
            self.round = Round {
                earlier,
                state: json::write(&plan.state),
                answered,
                searches,
                follows,
                ..Round::default()
            };
            self.outlet.set_aside();
            drop(catalog);
            if self.cannot_fork {
                self.go_forward();
            }
            return self.send(None);
        }

        let is_blocked = is_void && !may_repeat;
        if !is_blocked {
            reply.release(&mut self.outlet);
        }
        self.conversation.record.memo.pending = answered;
        self.keep(&catalog, &reply, places.into_iter().zip(&outcomes).collect());
        if is_blocked {
            return Ok(self.refuse(&Refusal::ExcludedCall(self.obstacle)));
        }
        self.actions.learn = reply.progress.calls.is_empty()
            && !catalog.tools.is_empty()
            && self.round.plan.ticket.observation.is_some();
        self.respond();
        // Reading a stream to its end lets its connection be used again.
        self.stage = Stage::Echoing(true);
        Ok(self.step(if reply.is_over { Next::Done } else { Next::Read }))
    }

    /// Stores the conversation as it stands after `reply`.
    fn keep(&mut self, catalog: &Catalog, reply: &Reply, outcomes: Vec<(usize, &Outcome)>) {
        let (plan, record, progress) = (&mut self.round.plan, &mut self.conversation.record, &reply.progress);
        let stays = |call: &SeenCall| call.verdict != Verdict::Dropped;
        let called: Vec<Called> = progress
            .calls
            .iter()
            .filter(|call| stays(call))
            .map(|call| as_delivered(self.format, call))
            .collect();
        if !catalog.tools.is_empty() {
            let mut calls = CallRecord::new(&plan.calls);
            if let Some(blocks) = &reply.blocks {
                let content = Node::parse(Node::from(blocks.clone()).json());
                plan.ticket.note_layout(
                    catalog,
                    called.first().map(|(id, _)| &**id),
                    Placed::new(Pointer::root("content"), &content),
                    &mut calls,
                );
            }
            let running = outcomes.into_iter().filter(|&(at, _)| stays(&progress.calls[at]));
            let running = running
                .map(|(at, outcome)| (Cow::from(&progress.calls[at].id), &*outcome.call.name, outcome));
            plan.ticket.note_calls(running.collect(), &mut calls);
            // Each branch has a record of its own here.
            plan.state.branches.clear();
            (record.state, record.calls) = (json::write(&plan.state), calls.write());
        }
        let (mut ids, conversation) = (Vec::new(), self.conversation.continued.clone().unwrap_or_default());
        if kept_history::is_kept(self.format, &self.request) {
            record.memo.response.clone_from(&progress.id);
            record.memo.unanswered =
                progress.calls.iter().filter(|call| !stays(call)).map(|call| call.id.clone()).collect();
            ids = if self.obstacle == Some(Obstacle::StoredConversation) {
                vec![&*conversation]
            } else {
                vec![&*progress.id, &self.outlet.shown.id]
            };
        }
        let is_referable = self.format == Format::Responses && !ids.is_empty();
        let last_call = progress.calls.iter().rfind(|call| is_referable && stays(call));
        let last_item = last_call.map(|call| call.signature.str()).unwrap_or_default();
        self.actions.save =
            self.conversation.save(&self.outlet.said, &called, self.outlet.aside.take(), &ids, &last_item);
    }
}

/// A call as the client's history will have it.
fn as_delivered(format: Format, call: &SeenCall) -> Called {
    let name = match &call.verdict {
        Verdict::Renamed(real) => qualified(&real.namespace, &real.name).into_owned(),
        _ => call.name.clone(),
    };
    (if format == Format::Gemini { call.signature.str().into() } else { call.id.clone() }, name)
}
