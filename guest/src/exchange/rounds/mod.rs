//! The rounds of a request to a model: each is planned and sent, and its response stands or is set aside.

mod receiving;
mod sending;
mod settling;

use std::rc::Rc;

use super::catalogs::{self, Indexed};
use super::conversation::Conversation;
use super::documents::{Actions, ExchangeStep, Head, Next, Opening, Stored};
use super::refusals::Refusal;
use super::reply::{Outlet, Reply};
use super::{Stepped, kept_history, out_of_turn, standing, v1};
use crate::error::{Error, ErrorKind};
use crate::formats::Format;
use crate::formats::stream::Obstacle;
use crate::json::{self, Node};
use crate::plan::lookup::answers::Answered;
use crate::plan::memory::state::State;
use crate::rewrite::{Facts, Ticket};

pub struct Rounds {
    settings: String,
    /// The id of the agent that the headers show, if any.
    agent: String,
    opening: Opening,
    format: Format,
    /// As the provider must get it but for the plan, and whether that differs from the client's.
    request: Node,
    is_changed: bool,
    obstacle: Option<Obstacle>,
    /// Why nothing is hidden, where that is known before planning.
    stands_aside: Option<String>,
    indexed: Rc<Indexed>,
    learned: String,
    conversation: Conversation,
    round: Round,
    /// The tools that the model has called wrongly, once for each time.
    refused: Vec<String>,
    /// Whether the provider has refused to continue a thread's response twice.
    cannot_fork: bool,
    stage: Stage,
    /// What the host has fetched for the step that wanted it.
    fetched: Facts,
    outlet: Outlet,
    /// Whether the client has had a response's head.
    has_responded: bool,
    actions: Actions,
}

/// One round, which may take several tries.
#[derive(Default)]
struct Round {
    /// The rounds before it, and its own tries that have failed.
    earlier: usize,
    retries: u32,
    /// The state that it is planned from, and the answers that it attaches.
    state: String,
    answered: Vec<Answered>,
    /// The arguments of the look-ups that it answers.
    searches: Vec<String>,
    /// The id and the calls of the response before it.
    follows: Option<(String, Vec<String>)>,
    plan: Plan,
}

/// What planning a round came to.
#[derive(Default)]
struct Plan {
    state: State,
    calls: String,
    ticket: Ticket,
}

enum Stage {
    Loading,
    /// It is to be sent after so many seconds.
    Planning(Option<f64>),
    Sent,
    Reading(Box<Reply>),
    Settling(Box<Reply>),
    /// The body of an error so far.
    Failing(Head, String),
    /// Whatever still comes is the client's. True once the answer is whole.
    Echoing(bool),
    Over,
}

impl Rounds {
    /// `None` if there is nothing to do with `request`.
    pub fn new(
        settings: &str,
        agent: String,
        opening: Opening,
        format: Format,
        mut request: Node,
    ) -> Result<Option<Self>, Error> {
        if request["tools"].is_object() {
            request.set("tools", vec![request["tools"].clone()]);
        }
        let tools = &request["tools"];
        let indexed = match tools.raw() {
            _ if tools.is_null() => catalogs::get(settings, &agent, "[]"),
            "" => catalogs::get(settings, &agent, &tools.json()),
            raw if raw.starts_with('[') => catalogs::get(settings, &agent, raw),
            _ => Err(Error::new(
                ErrorKind::InvalidTools,
                "tools is not a list, so it cannot be slimmed or checked; pass a list",
            )),
        }?;
        let is_idle = indexed.tools.is_blank()
            && format != Format::Responses
            && !kept_history::is_kept(format, &request);
        if is_idle && !indexed.catalog().settings.excludes() {
            return Ok(None);
        }
        Ok(Some(Self {
            settings: settings.to_owned(),
            obstacle: format.stream().obstacle(&opening.url, &request),
            conversation: Conversation::new(format, &request, &opening.caller, &opening.name),
            agent,
            stands_aside: None,
            opening,
            format,
            is_changed: false,
            request,
            indexed,
            learned: String::new(),
            round: Round::default(),
            refused: Vec::new(),
            cannot_fork: false,
            stage: Stage::Loading,
            fetched: Facts::default(),
            outlet: Outlet::default(),
            has_responded: false,
            actions: Actions::default(),
        }))
    }

    pub fn start(&mut self) -> ExchangeStep {
        self.actions.keys = self.conversation.keys();
        self.step(Next::Load)
    }

    pub fn loaded(&mut self, mut stored: Stored) -> Stepped {
        let Stage::Loading = self.stage else { return Err(out_of_turn()) };
        self.learned = std::mem::take(&mut stored.learned);
        self.actions.keys = self.conversation.loaded(stored, &self.request);
        if !self.actions.keys.is_empty() {
            return Ok(self.step(Next::Load));
        }
        let (applies, excludes) =
            (self.indexed.catalog().settings.applies(), self.indexed.catalog().settings.excludes());
        let conversation = &mut self.conversation;
        if self.format == Format::Anthropic && conversation.continued.is_some() {
            match conversation.tools.take() {
                Some(tools) => self.indexed = catalogs::get(&self.settings, &self.agent, &tools)?,
                None if applies || excludes => return Ok(Refusal::LostThread.response()),
                None => {}
            }
        } else if self.format == Format::Anthropic && kept_history::is_kept(self.format, &self.request) {
            self.actions.save.push(conversation.save_tools(self.indexed.tools.raw()));
        }
        let of_agent = match standing::of_agent(&self.indexed.catalog(), &self.request) {
            Ok(reason) => reason,
            Err(refusal) => return Ok(refusal.response()),
        };
        self.stands_aside = of_agent
            .or(self.obstacle.map(Obstacle::code))
            .map(str::to_owned)
            .or(conversation.record.memo.stands_aside.clone());
        if conversation.is_new() {
            conversation.record.memo.stands_aside.clone_from(&self.stands_aside);
        }
        let may_set_aside = applies && self.stands_aside.is_none();
        self.conversation.restore(&mut self.request, may_set_aside);
        if self.request.is_edited() {
            (self.request, self.is_changed) = (Node::parse(self.request.json()), true);
        }
        // A request without tools says nothing of the conversation's.
        if !self.indexed.tools.is_blank() {
            let record = &mut self.conversation.record;
            (self.round.state, self.round.answered) =
                (record.state.clone(), std::mem::take(&mut record.memo.pending));
            if let Some(exchange) = self.conversation.old_exchange.take() {
                let mut state = State::parse(&record.state)?;
                self.round.answered.extend(v1::reveal(&self.indexed.catalog(), &mut state, &exchange));
                self.round.state = json::write(&state);
            }
        }
        self.send(None)
    }

    pub fn fetched(&mut self, facts: Facts) -> Stepped {
        self.fetched.vectors = facts.vectors.or(self.fetched.vectors.take());
        self.fetched.route = facts.route.or(self.fetched.route.take());
        match std::mem::replace(&mut self.stage, Stage::Over) {
            Stage::Planning(delay) => self.send(delay),
            Stage::Settling(reply) => self.settle(reply),
            _ => Err(out_of_turn()),
        }
    }

    pub fn learn(&self, learned: &str) -> Result<String, Error> {
        let observation = self.round.plan.ticket.observation.as_ref().ok_or_else(out_of_turn)?;
        self.indexed.catalog().learn(learned, &json::write(observation))
    }

    /// Whether a response may have a call that the client must not get.
    fn guards(&self) -> bool {
        self.conversation.record.memo.is_bridged || self.indexed.catalog().settings.excludes()
    }

    /// Gives the client the latest response's head, unless it has had one.
    fn respond(&mut self) {
        self.actions.respond |= !std::mem::replace(&mut self.has_responded, true);
    }

    /// A step with all the actions and output so far.
    fn step(&mut self, next: Next) -> ExchangeStep {
        if !self.outlet.output.is_empty() {
            self.respond();
        }
        ExchangeStep::with(next, &std::mem::take(&mut self.actions), std::mem::take(&mut self.outlet.output))
    }
}
