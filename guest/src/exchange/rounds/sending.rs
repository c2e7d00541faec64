//! Plans a round, and makes its request.

use std::cell::RefCell;

use super::{Plan, Rounds, Stage};
use crate::error::{Error, ErrorKind};
use crate::exchange::documents::{ExchangeStep, Log, Next};
use crate::exchange::{Stepped, standing};
use crate::formats::{Request, routes};
use crate::json::{self, object};
use crate::plan::requests::skills::SkillsReport;
use crate::rewrite::{Endpoints, Facts, Rewrite};

/// The last round forbids calls.
pub const MOST_ROUNDS: usize = 6;

const BETAS: &str = "anthropic-beta";

thread_local! {
    /// What all exchanges have learned of endpoints.
    pub static ENDPOINTS: RefCell<Endpoints> = RefCell::default();
}

impl Rounds {
    /// The step that sends the round after a `delay`, or that fetches what its plan wants.
    pub(super) fn send(&mut self, delay: Option<f64>) -> Stepped {
        let (indexed, given) = (self.indexed.clone(), self.request.clone());
        let catalog = indexed.for_caller(&self.learned);
        let (request, history) = Request::read(&given, Some(&self.format.name()), false)?;
        let betas = self.opening.header(BETAS).split(',').map(str::trim).filter(|beta| !beta.is_empty());
        let is_refused_twice = |name: &&String| self.refused.iter().filter(|each| each == name).count() > 1;
        let facts = Facts {
            keep: self.refused.iter().filter(is_refused_twice).cloned().collect(),
            time: self.opening.time,
            base_url: self.opening.url.split('?').next().unwrap_or_default().to_owned(),
            betas: Some(betas.map(Into::into).collect()),
            endpoints: ENDPOINTS.with_borrow(json::write),
            vectors: self.fetched.vectors.clone(),
            route: self.fetched.route.clone(),
            searches: self.round.searches.clone(),
            answered: self.round.answered.clone(),
            stands_aside: self.stands_aside.clone(),
            ..Facts::default()
        };
        self.actions.embed = indexed.embed();
        let Rewrite { state, calls, patch, actions, ticket, mut warnings } = match catalog.rewrite(
            &self.round.state,
            &self.conversation.record.calls,
            &request,
            &history,
            facts,
        )? {
            Ok(rewrite) => rewrite,
            Err(wants) => {
                (self.stage, self.actions.wants) = (Stage::Planning(delay), Some(wants.planning));
                return Ok(self.step(Next::Fetch));
            }
        };

        let mut document = object!("request": &given, "tools": &indexed.tools);
        let unfit =
            || Error::new(ErrorKind::InvalidInput, "the request has a shape that its plan does not fit");
        patch.apply(&mut document).ok_or_else(unfit)?;
        if self.round.earlier + 1 == MOST_ROUNDS {
            self.format.stream().forbid_calls(document.entry("request"));
        }
        let body = (self.is_changed || document["request"].is_edited()).then(|| document["request"].json());

        let memo = &mut self.conversation.record.memo;
        memo.is_bridged |= actions.apply && !actions.define.is_empty();
        self.outlet.shown.hides_bridge = memo.is_bridged;
        self.actions.headers.extend(
            actions.betas().filter(|_| actions.apply).map(|betas| (BETAS.to_owned(), betas.join(","))),
        );
        let model = Some(request.model()).filter(|model| !model.is_empty());
        self.actions.log = catalog.settings.enabled.then(|| Log {
            session_id: memo.conversation.clone(),
            model: model.or(routes::model_in(&self.opening.url).map(Into::into)).unwrap_or_default(),
            api_mode: self.format.name(),
            report: actions.report,
        });
        if !catalog.tools.is_empty() {
            standing::drop_false_warnings(
                &catalog,
                self.stands_aside.as_deref(),
                &self.request,
                &mut warnings,
            );
            self.actions.warnings.extend(warnings);
        } else if self.stands_aside.is_none() {
            self.actions.log = None;
        }
        if !self.conversation.is_known && self.round.earlier == 0 && actions.apply {
            let of_skills = |skills: &SkillsReport| {
                format!("listing {} skills, {} of them with descriptions", skills.total, skills.described)
            };
            self.actions.notices.extend(actions.skills.as_ref().map(of_skills));
            let listed = actions.send.len() - actions.define.len();
            self.actions.notices.extend(standing::notice(
                &catalog,
                state.head.is_none().then_some(&state.reason),
                listed,
            ));
        }
        (self.round.plan, self.stage, self.actions.delay) =
            (Plan { state, calls, ticket }, Stage::Sent, delay);
        self.fetched.vectors = None;
        Ok(ExchangeStep { body: body.unwrap_or_default(), ..self.step(Next::Send) })
    }
}
