//! Takes a round's response as it comes, and deals with one that fails.

use super::sending::ENDPOINTS;
use super::{Rounds, Stage};
use crate::exchange::documents::{ExchangeStep, Head, Next};
use crate::exchange::refusals::{self, Refusal};
use crate::exchange::reply::{Reading, Reply};
use crate::exchange::{Stepped, kept_history, out_of_turn, retries, verdicts, watch};
use crate::formats::stream::{Obstacle, SeenCall};
use crate::formats::{Format, events};
use crate::json::{self, Node};

/// The most of an error's body that is read.
const MOST_ERROR_BYTES: usize = 1 << 20;

impl Rounds {
    pub fn responded(&mut self, head: Head) -> ExchangeStep {
        let is_first = self.round.earlier == 0;
        if !head.is_success() {
            self.actions.outcome = Some(json::ordered!("request_failed": true));
            if is_first && !matches!(head.status, 400 | 422) {
                return self.pass();
            }
            self.stage = Stage::Failing(head, String::new());
            return self.step(Next::Read);
        }
        let (guards, stream) = (self.guards(), self.format.stream());
        let is_many = matches!(self.obstacle, Some(Obstacle::SeveralAnswers | Obstacle::StreamForm));
        if is_many && !guards {
            return self.pass();
        }
        if head.header("content-type").contains("event-stream") {
            self.respond();
        }
        // Text that must parse cannot be joined to an earlier round's, and several answers cannot each be.
        let holds_all = self.obstacle == Some(Obstacle::SeveralAnswers)
            || (guards && self.obstacle.is_none() && stream.is_structured(&self.request));
        self.stage = Stage::Reading(Box::new(Reply::new(
            self.format,
            holds_all,
            self.round.plan.ticket.anchor.is_some(),
        )));
        self.step(Next::Read)
    }

    pub fn received(&mut self, chunk: &str) -> Stepped {
        match &mut self.stage {
            Stage::Echoing(_) => self.outlet.output.push_str(chunk),
            Stage::Failing(_, body) if body.len() < MOST_ERROR_BYTES => body.push_str(chunk),
            Stage::Failing(..) => return self.ended(false),
            _ => return self.read(Some(chunk)),
        }
        Ok(self.step(Next::Read))
    }

    /// The body has ended, or else the connection `has_broken`.
    pub fn ended(&mut self, has_broken: bool) -> Stepped {
        if matches!(self.stage, Stage::Sent) {
            self.actions.outcome = Some(json::ordered!("request_failed": true));
        }
        let is_whole = |reply: &Reply| reply.is_stream == Some(true) && reply.progress.is_closing;
        match std::mem::replace(&mut self.stage, Stage::Over) {
            Stage::Echoing(is_whole) => {
                Ok(self.step(if is_whole || !has_broken { Next::Done } else { Next::Fail }))
            }
            Stage::Failing(head, body) => self.fail(&head, body),
            Stage::Reading(reply) if !has_broken || is_whole(&reply) => {
                self.stage = Stage::Reading(reply);
                self.read(None)
            }
            Stage::Reading(reply) if reply.is_shown => Ok(self.step(Next::Fail)),
            Stage::Reading(_) | Stage::Sent if self.round.earlier == 0 => Ok(self.step(Next::Fail)),
            Stage::Reading(_) | Stage::Sent => match retries::delay(None, self.round.retries) {
                Some(delay) => self.retry(delay),
                None if self.has_responded => {
                    Ok(self.end_stream(refusals::error(502, "The connection to the provider failed.")))
                }
                None => Ok(self.step(Next::Fail)),
            },
            _ => Err(out_of_turn()),
        }
    }

    /// Reads a `chunk` of a successful response, or its end.
    fn read(&mut self, chunk: Option<&str>) -> Stepped {
        let Stage::Reading(mut reply) = std::mem::replace(&mut self.stage, Stage::Over) else {
            return Err(out_of_turn());
        };
        let (indexed, is_bridged) = (self.indexed.clone(), self.conversation.record.memo.is_bridged);
        let (guards, catalog) = (self.guards(), indexed.catalog());
        // The provider would wait for the result of a call that was dropped beside one that the client has had.
        let holds_calls = self.obstacle.is_none() && kept_history::is_kept(self.format, &self.request);
        let passes = |call: &SeenCall| {
            !guards || (!holds_calls && verdicts::passes(&catalog, &self.round.plan.state, is_bridged, call))
        };
        let reading = match chunk {
            Some(chunk) => reply.push(chunk, &mut self.outlet, passes),
            None => reply.end(&mut self.outlet, passes),
        };
        let excludes = catalog.settings.excludes();
        drop(catalog);
        match reading {
            Reading::Unreadable if excludes => Ok(self.refuse(&Refusal::UnreadableResponse)),
            _ if self.has_responded
                && self.round.earlier > 0
                && reading != Reading::GoesOn
                && reply.is_stream != Some(true) =>
            {
                Ok(self.end_stream(refusals::error_in(200, &reply.rest())))
            }
            // A response in a shape that is not known may hold a call all the same.
            Reading::HasEnded
                if excludes
                    && reply.progress.calls.is_empty()
                    && watch::has_excluded_call(&indexed.catalog(), &reply.whole, 0) =>
            {
                Ok(self.refuse(&Refusal::ExcludedCall(None)))
            }
            Reading::HasEnded => self.settle(reply),
            Reading::Unreadable => {
                self.outlet.output.push_str(&reply.rest());
                self.respond();
                self.stage = Stage::Echoing(false);
                Ok(self.step(Next::Read))
            }
            Reading::GoesOn => {
                // A client may give up on a stream that is silent. Gemini's cannot read a comment.
                if self.has_responded
                    && reply.is_stream == Some(true)
                    && reply.is_holding
                    && self.outlet.output.is_empty()
                    && self.format != Format::Gemini
                {
                    self.outlet.output.push_str(":\n\n");
                }
                self.stage = Stage::Reading(reply);
                Ok(self.step(Next::Read))
            }
        }
    }

    /// Deals with the provider's error, now that its `body` has come.
    fn fail(&mut self, head: &Head, body: String) -> Stepped {
        if matches!(head.status, 400 | 422)
            && ENDPOINTS.with_borrow_mut(|known| known.note_refusal(&self.round.plan.ticket, &body))
        {
            self.actions.warnings.push(
                "the provider refused tool search, native additions or a long list; going on without".into(),
            );
            return self.send(None);
        }
        if self.round.follows.is_some() && body.contains("thread_already_continued") {
            self.cannot_fork = true;
            self.go_forward();
            return self.send(None);
        }
        match retries::delay(Some(head), self.round.retries).filter(|_| self.round.earlier > 0) {
            Some(delay) => self.retry(delay),
            None if self.has_responded => Ok(self.end_stream(refusals::error_in(head.status, &body))),
            None => {
                self.outlet.output = body;
                self.respond();
                Ok(self.step(Next::Done))
            }
        }
    }

    /// Makes the round go on from the response that was set aside.
    pub(super) fn go_forward(&mut self) {
        if let Some((response, calls)) = self.round.follows.take() {
            (self.request, self.is_changed) =
                (kept_history::go_forward(&self.request, &response, &calls), true);
        }
    }

    fn retry(&mut self, delay: f64) -> Stepped {
        self.round.retries += 1;
        self.send(Some(delay))
    }

    fn pass(&mut self) -> ExchangeStep {
        self.respond();
        self.step(Next::Pass)
    }

    pub(super) fn refuse(&mut self, refusal: &Refusal) -> ExchangeStep {
        if self.has_responded || !self.outlet.output.is_empty() {
            self.end_stream(refusal.error())
        } else {
            refusal.response_after(std::mem::take(&mut self.actions))
        }
    }

    /// Ends a stream that has begun with the event on which the client's SDK raises `error`.
    fn end_stream(&mut self, error: Node) -> ExchangeStep {
        let stream = self.format.stream();
        events::write(
            &stream.error(error, &self.outlet.shown),
            stream.names_events(),
            &mut self.outlet.output,
        );
        self.step(Next::Done)
    }
}
