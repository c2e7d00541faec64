//! The glue between `wit/` and the crate. It converts, and decides nothing.

#![allow(missing_docs)] // The generated items are documented in `wit/`.

use std::cell::RefCell;

use exports::tool_slimmer::selector::{api as wit, relaying, rewriting};

use crate::{Catalog, Error, ErrorKind, Progress, Reason, Relay, Selection, ToolReport, Verdict};

wit_bindgen::generate!({ path: "../wit", world: "relayer" });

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

impl relaying::Guest for Component {
    type Relay = RefCell<Relay>;
}

impl relaying::GuestRelay for RefCell<Relay> {
    fn new(url: String, body: String) -> Self {
        RefCell::new(Relay::new(&url, &body))
    }

    fn opening(&self) -> relaying::Opening {
        let crate::Opening { format, model, can_follow, keys } = self.borrow().opening();
        relaying::Opening { format, model, can_follow, keys }
    }

    fn resume(&self, memo: String, exchanges: String) -> Result<String, wit::Error> {
        Ok(self.borrow_mut().resume(&memo, &exchanges)?)
    }

    fn begin(&self, listed: String, content_type: String) -> Result<bool, wit::Error> {
        Ok(self.borrow_mut().begin(&listed, &content_type)?)
    }

    fn read(&self, text: String) -> Result<relaying::Passage, wit::Error> {
        Ok(self.borrow_mut().read(&text)?.into())
    }

    fn end(&self) -> Result<relaying::Passage, wit::Error> {
        Ok(self.borrow_mut().end()?.into())
    }

    fn judge(&self, response: String, answers: String) -> Result<relaying::Passage, wit::Error> {
        Ok(self.borrow_mut().judge(&response, &answers)?.into())
    }

    fn fail(&self, status: String, body: String) -> Result<String, wit::Error> {
        Ok(self.borrow_mut().fail(&status, &body)?)
    }

    fn ending(&self) -> Result<relaying::Ending, wit::Error> {
        let crate::Ending { keys, memo, name, exchange, warning } = self.borrow_mut().ending()?;
        Ok(relaying::Ending { keys, memo, name, exchange, warning })
    }
}

impl From<crate::Passage> for relaying::Passage {
    fn from(crate::Passage { output, question, again }: crate::Passage) -> Self {
        Self { output, question, again }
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
