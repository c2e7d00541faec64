//! The glue between `wit/` and the crate. It converts, and decides nothing.

#![allow(missing_docs)] // The generated items are documented in `wit/`.

use std::cell::RefCell;

use exports::tool_slimmer::selector::{api as wit, exchange, rewriting};

use crate::{
    Catalog, Error, ErrorKind, Exchange, ExchangeStep, Next, Progress, Reason, Selection, ToolReport, Verdict,
};

wit_bindgen::generate!({ path: "../wit", world: "exchanger" });

struct Component;
export!(Component);

impl wit::Guest for Component {
    type Catalog = RefCell<Catalog>;

    fn index(tools: String, settings: String) -> Result<wit::Catalog, wit::Error> {
        Ok(wit::Catalog::new(RefCell::new(Catalog::new(&tools, &settings)?)))
    }

    fn resolve_settings(settings: String, platform: String) -> Result<wit::ResolvedSettings, wit::Error> {
        let resolved = crate::resolve_settings(&settings, &platform)?;
        Ok(wit::ResolvedSettings { settings: resolved.settings, warnings: resolved.warnings })
    }
}

impl wit::GuestCatalog for RefCell<Catalog> {
    fn select(&self, message: String, context: String) -> Result<wit::Selection, wit::Error> {
        Ok(self.borrow().select(&message, &context)?.into())
    }

    fn explain(&self, message: String, context: String) -> Result<wit::Explanation, wit::Error> {
        let explanation = self.borrow().explain(&message, &context)?;
        Ok(wit::Explanation {
            selection: explanation.selection.into(),
            tools: explanation.tools.into_iter().map(Into::into).collect(),
            tokens_before: explanation.tokens_before as u32,
            tokens_after: explanation.tokens_after as u32,
        })
    }

    fn plan(&self, state: String, event: String) -> Result<wit::Step, wit::Error> {
        let step = self.borrow().plan(&state, &event)?;
        Ok(wit::Step { state: step.state, actions: step.actions })
    }

    fn summary(&self) -> wit::Summary {
        let crate::Summary { checksum, total_tools, excluded, trusted_results, warnings } =
            self.borrow().summary();
        wit::Summary { checksum, total_tools: total_tools as u32, excluded, trusted_results, warnings }
    }

    fn tools(&self) -> Vec<wit::ToolInfo> {
        let convert = |tool: crate::ToolInfo| wit::ToolInfo {
            name: tool.name.into(),
            toolset: tool.toolset.into(),
            description: tool.description.into(),
            tokens: tool.tokens as u32,
            mcp: tool.mcp,
            excluded_by: tool.excluded_by.unwrap_or_default().into(),
        };
        self.borrow().tools().map(convert).collect()
    }

    fn passages(&self) -> Vec<String> {
        self.borrow().passages()
    }

    fn message_passages(&self, message: String, context: String) -> Result<Vec<String>, wit::Error> {
        Ok(self.borrow().message_passages(&message, &context)?)
    }

    fn set_vectors(&self, vectors: String) -> Result<(), wit::Error> {
        Ok(self.borrow_mut().set_vectors(&vectors)?)
    }

    fn set_learned(&self, learned: String) -> Result<(), wit::Error> {
        Ok(self.borrow_mut().set_learned(&learned)?)
    }

    fn learn(&self, learned: String, observations: String) -> Result<String, wit::Error> {
        Ok(self.borrow().learn(&learned, &observations)?)
    }
}

impl rewriting::Guest for Component {
    fn rewrite_request(
        catalog: wit::CatalogBorrow,
        state: String,
        calls: String,
        skeleton: String,
        facts: String,
    ) -> Result<rewriting::RequestStep, wit::Error> {
        let catalog = catalog.get::<RefCell<Catalog>>().borrow();
        Ok(match catalog.rewrite_request(&state, &calls, &skeleton, &facts)? {
            Progress::Wants(wants) => rewriting::RequestStep::Wants(wants),
            Progress::Done(crate::Rewritten { state, calls, plan, report, ticket, applies, warnings }) => {
                rewriting::RequestStep::Done(rewriting::Rewritten {
                    state,
                    calls,
                    plan,
                    report,
                    ticket,
                    applies,
                    warnings,
                })
            }
        })
    }

    fn rewrite_response(
        catalog: wit::CatalogBorrow,
        state: String,
        calls: String,
        ticket: String,
        response: String,
        facts: String,
    ) -> Result<rewriting::ResponseStep, wit::Error> {
        let catalog = catalog.get::<RefCell<Catalog>>().borrow();
        Ok(match catalog.rewrite_response(&state, &calls, &ticket, &response, &facts)? {
            Progress::Wants(wants) => rewriting::ResponseStep::Wants(wants),
            Progress::Done(crate::Unwrapped { calls, edits, report, endpoints, observations, made }) => {
                rewriting::ResponseStep::Done(rewriting::Unwrapped {
                    calls,
                    edits,
                    report,
                    endpoints,
                    observations,
                    made,
                })
            }
        })
    }

    fn note_failure(
        ticket: String,
        endpoints: String,
        failure: String,
    ) -> Result<rewriting::Failure, wit::Error> {
        let crate::Failure { retry, endpoints } = crate::note_failure(&ticket, &endpoints, &failure)?;
        Ok(rewriting::Failure { retry, endpoints })
    }

    fn excluded(settings: String, toolsets: String) -> Result<Vec<String>, wit::Error> {
        Ok(crate::excluded(&settings, &toolsets)?)
    }

    fn profile_applies(profile: String, platform: String) -> bool {
        crate::profile_applies(&profile, &platform)
    }
}

impl exchange::Guest for Component {
    type Exchange = RefCell<Exchange>;

    fn set_vectors(catalog: String, vectors: String) -> Result<(), wit::Error> {
        Ok(crate::set_vectors(&catalog, &vectors)?)
    }
}

impl exchange::GuestExchange for RefCell<Exchange> {
    fn new(settings: String) -> Self {
        RefCell::new(Exchange::new(settings))
    }

    fn open(&self, opening: String, body: String) -> Result<exchange::Step, wit::Error> {
        Ok(self.borrow_mut().open(&opening, body)?.into())
    }

    fn loaded(&self, stored: String) -> Result<exchange::Step, wit::Error> {
        Ok(self.borrow_mut().loaded(&stored)?.into())
    }

    fn fetched(&self, facts: String) -> Result<exchange::Step, wit::Error> {
        Ok(self.borrow_mut().fetched(&facts)?.into())
    }

    fn responded(&self, head: String) -> Result<exchange::Step, wit::Error> {
        Ok(self.borrow_mut().responded(&head)?.into())
    }

    fn received(&self, chunk: String) -> Result<exchange::Step, wit::Error> {
        Ok(self.borrow_mut().received(&chunk)?.into())
    }

    fn ended(&self) -> Result<exchange::Step, wit::Error> {
        Ok(self.borrow_mut().ended()?.into())
    }

    fn broke(&self) -> Result<exchange::Step, wit::Error> {
        Ok(self.borrow_mut().broke()?.into())
    }

    fn learn(&self, learned: String) -> Result<String, wit::Error> {
        Ok(self.borrow_mut().learn(&learned)?)
    }
}

impl From<ExchangeStep> for exchange::Step {
    fn from(ExchangeStep { next, actions, body, output }: ExchangeStep) -> Self {
        let next = match next {
            Next::Load => exchange::Next::Load,
            Next::Fetch => exchange::Next::Fetch,
            Next::Send => exchange::Next::Send,
            Next::Read => exchange::Next::Read,
            Next::Done => exchange::Next::Done,
            Next::Pass => exchange::Next::Pass,
            Next::Fail => exchange::Next::Fail,
        };
        Self { next, actions, body, output }
    }
}

impl From<Error> for wit::Error {
    fn from(error: Error) -> Self {
        let kind = match error.kind {
            ErrorKind::InvalidTools => wit::ErrorKind::InvalidTools,
            ErrorKind::InvalidSettings => wit::ErrorKind::InvalidSettings,
            ErrorKind::InvalidInput => wit::ErrorKind::InvalidInput,
            ErrorKind::LimitExceeded => wit::ErrorKind::LimitExceeded,
        };
        Self { kind, message: error.message }
    }
}

impl From<Selection> for wit::Selection {
    fn from(selection: Selection) -> Self {
        let reason = match selection.reason {
            Reason::Ranked => wit::Reason::Ranked,
            Reason::Eager => wit::Reason::Eager,
            Reason::Disabled => wit::Reason::Disabled,
            Reason::PinsOnly => wit::Reason::PinsOnly,
            Reason::LowInformationQuery => wit::Reason::LowInformationQuery,
            Reason::NoRelevantMatch => wit::Reason::NoRelevantMatch,
            Reason::BelowMinScore => wit::Reason::BelowMinScore,
            Reason::UnreadableQuery => wit::Reason::UnreadableQuery,
            Reason::BelowMinTotalTools => wit::Reason::BelowMinTotalTools,
            Reason::BelowMinEstimatedReductionPercent => wit::Reason::BelowMinEstimatedReductionPercent,
        };
        Self { names: selection.names, reason }
    }
}

impl From<ToolReport> for wit::ToolReport {
    fn from(report: ToolReport) -> Self {
        let verdict = match report.verdict {
            Verdict::Pinned => wit::Verdict::Pinned,
            Verdict::Kept => wit::Verdict::Kept,
            Verdict::Dropped => wit::Verdict::Dropped,
            Verdict::Excluded => wit::Verdict::Excluded,
        };
        Self {
            name: report.name,
            toolset: report.toolset,
            verdict,
            why: report.why.into(),
            score: report.score,
            parts: report
                .parts
                .into_iter()
                .map(|(label, value)| wit::ScorePart { label: label.into(), value })
                .collect(),
            matches: report.matches,
            tokens: report.tokens as u32,
        }
    }
}
