//! Follows a response: renames its calls for the framework, and notes what the next request must restore.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use super::call_record::{CallCounts, CallRecord, LAST_CALLS};
use super::endpoints::Endpoints;
use super::situation::{Facts, Wants};
use super::{Progress, naming, search_layout};
use crate::catalog::Catalog;
use crate::catalog::own_tools::{USE_TOOL, is_bridge_name};
use crate::error::Error;
use crate::formats::{self, Patch, Placed, Pointer, Usage};
use crate::json::{self, Node};
use crate::plan::lookup::calls::{self, Outcome};
use crate::plan::memory::state::State;

/// What a response must know of its request. It may hold the user's message, and is never stored.
#[derive(Default, Deserialize, Serialize)]
pub struct Ticket {
    /// False in a dry run, where the calls are only looked at.
    pub applies: bool,
    /// A digest of the URL and the model, and whether tool search or a native addition was used there.
    pub endpoint: u32,
    pub defers: bool,
    /// Whether it had a native addition or the beta for them. That alone may be refused, but proves nothing.
    pub is_native: bool,
    /// Whether its list is longer than some chat endpoints take.
    pub is_long: bool,
    /// While Anthropic's server may search: the anchor of the item that the response answers.
    pub anchor: Option<String>,
    /// Whether the next request may hold the results without their calls.
    pub names_calls: bool,
    pub counts: CallCounts,
    pub longest_result: Option<usize>,
    pub observation: Option<Value>,
}

impl Ticket {
    pub fn parse(document: &str) -> Result<Self, Error> {
        json::parse(document, "ticket", "what rewrite-request returned")
    }

    /// Records where the searches of Anthropic's server stand in a response's `content`. Without a search it
    /// clears what an answer that the user took back may have left.
    pub fn note_layout(
        &self,
        catalog: &Catalog,
        first_call: Option<&str>,
        content: Placed,
        record: &mut CallRecord,
    ) {
        if let Some(anchor) = &self.anchor {
            record.set(
                &search_layout::key(first_call, anchor),
                search_layout::of(content, |name| naming::plain(catalog, name).into()),
            );
        }
    }

    /// Records what the next request must restore of the calls that the client gets, by id and real name.
    pub fn note_calls(&mut self, calls: Vec<(Cow<str>, &str, &Outcome)>, record: &mut CallRecord) {
        let mut names = BTreeMap::new();
        for (id, name, outcome) in calls {
            let key = self.counts.record_key(&id, name);
            outcome.made.inspect(|made| record.set(&key, Some(made)));
            if self.names_calls && (outcome.known || is_bridge_name(name)) {
                names.insert(id, name);
            }
        }
        record.set(LAST_CALLS, Some(names).filter(|names| !names.is_empty()));
    }
}

/// What came of a response. `wit/rewriting.wit` describes each field.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Unwrapped {
    pub calls: String,
    pub edits: String,
    pub report: String,
    pub endpoints: String,
    pub observations: String,
    pub made: String,
}

/// What a response adds to its request's report.
#[derive(Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct ResponseReport {
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "schemars", schemars(with = "Usage"))]
    usage: Option<Usage>,
    #[serde(flatten)]
    calls: Option<Tally>,
}

#[derive(Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
struct Tally {
    /// The real tools that were called.
    called: Vec<String>,
    /// Those of them whose schemas the model was never shown.
    missed: Vec<String>,
    /// The tools whose schemas the bridge's answers show.
    found: Vec<String>,
    /// The calls to the bridge itself.
    recovery_calls: usize,
}

impl ResponseReport {
    pub fn new(usage: Option<Usage>, outcomes: &[Outcome]) -> Self {
        Self { usage, calls: (!outcomes.is_empty()).then(|| Tally::new(outcomes)) }
    }
}

impl Tally {
    fn new(outcomes: &[Outcome]) -> Self {
        let real =
            || outcomes.iter().filter(|each| !is_bridge_name(&each.call.name) && each.answer.is_none());
        Self {
            called: real().filter(|each| each.known).map(|each| each.call.name.clone()).collect(),
            missed: real().filter(|each| each.missed).map(|each| each.call.name.clone()).collect(),
            found: outcomes.iter().flat_map(|each| each.found.clone()).collect(),
            recovery_calls: outcomes.iter().filter(|each| is_bridge_name(&each.call.name)).count(),
        }
    }
}

impl Catalog {
    /// Follows the whole `response` to the request of `ticket`.
    pub fn rewrite_response(
        &self,
        state: &str,
        calls: &str,
        ticket: &str,
        response: &str,
        facts: &str,
    ) -> Result<Progress<Unwrapped>, Error> {
        let facts: Facts = json::parse(facts, "facts", "an object as wit/rewriting.wit describes it")?;
        let (mut ticket, mut record) = (Ticket::parse(ticket)?, CallRecord::new(calls));
        let document = Node::parse(response);
        let response = Placed::new(Pointer::root("response"), &document);
        let given = formats::calls_in(response)?;
        let read: Vec<_> = given.iter().map(|call| self.read_call(call)).collect();
        let event = calls::Calls {
            calls: read.clone(),
            longest_result: ticket.longest_result,
            vectors: facts.vectors,
        };
        let parsed = State::parse(state)?;
        let planned = calls::plan(self, &parsed, event)?;
        parsed.keep(state);
        let outcomes = match planned {
            Ok(outcomes) => outcomes,
            Err(planning) => return Ok(Wants { planning, ..Wants::default() }.ask()),
        };

        ticket.note_layout(
            self,
            given.first().map(|call| call.id.string()).as_deref(),
            response.get("content"),
            &mut record,
        );
        let mut patch = Patch::default();
        let mut running = Vec::new();
        for ((call, read), outcome) in given.iter().zip(&read).zip(&outcomes).filter(|_| ticket.applies) {
            let runs = if outcome.made.is_some() { &outcome.call } else { read };
            self.write_call(call, runs, outcome.made.is_some(), &mut patch);
            running.push((call.id.string(), &*runs.name, outcome));
        }
        ticket.note_calls(running, &mut record);

        let mut endpoints = Endpoints::parse(&facts.endpoints);
        endpoints.note_success(&ticket);
        let made: Vec<_> = given.iter().map(|call| (call.id.string(), naming::of_call(self, call))).collect();
        let report = ResponseReport::new(Usage::of(&document), &outcomes);
        Ok(Progress::Done(Unwrapped {
            calls: record.write(),
            edits: json::write(&patch),
            report: json::write(&report),
            endpoints: json::write(&endpoints),
            observations: ticket
                .observation
                .filter(|_| given.is_empty())
                .map(|turn| json::write(&turn))
                .unwrap_or_default(),
            made: json::write(&made),
        }))
    }

    /// A call of the model, under the tool's plain name.
    fn read_call(&self, call: &formats::Call) -> calls::Call {
        let name = naming::of_call(self, call);
        let meant = self.meant_by(&name);
        let name = if is_bridge_name(meant) { meant.to_owned() } else { name };
        let arguments = match call.arguments.json {
            _ if call.is_text => call.arguments.string().into_owned(),
            "" => "{}".to_owned(),
            json => json.to_owned(),
        };
        let wrapper =
            self.list.conventions.wrapper.as_ref().filter(|wrapper| wrapper.stays && name == USE_TOOL);
        let carried = |key| json::member(&arguments, key);
        let inner = wrapper.and(carried("name")).and_then(json::string);
        match inner
            .filter(|inner| inner.starts_with("mcp_") && self.find(inner).is_none() && !self.forbids(inner))
        {
            // That tool is out of our sight, but not of the framework's own search.
            Some(inner) => {
                let given = carried("arguments").map(|given| json::string(given).unwrap_or(given.into()));
                self.wrapped(&calls::Call { name: inner.into(), arguments: given.unwrap_or_default().into() })
            }
            None => calls::Call { name, arguments },
        }
    }

    /// `call` inside the framework's wrapper.
    fn wrapped(&self, call: &calls::Call) -> calls::Call {
        let Some(wrapper) = &self.list.conventions.wrapper else { return call.clone() };
        let given = Some(call.arguments.trim()).filter(|given| !given.is_empty()).unwrap_or("{}");
        let one = format!(r#"{{"name":{},"arguments":{given}}}"#, json::write(&call.name));
        calls::Call {
            name: wrapper.name.clone(),
            arguments: if wrapper.batches { format!(r#"{{"calls":[{one}]}}"#) } else { one },
        }
    }

    /// Changes `given` into the call that `runs`, as the framework can run it.
    fn write_call(&self, given: &formats::Call, runs: &calls::Call, is_renamed: bool, patch: &mut Patch) {
        let runs = if naming::is_wrapped(self, &runs.name) { &self.wrapped(runs) } else { runs };
        if is_renamed || runs.name != naming::of_call(self, given) {
            match serde_json::from_str::<&RawValue>(&runs.arguments) {
                Ok(object) if !given.is_text => patch.add(given.arguments.at, object),
                _ => patch.add(given.arguments.at, &runs.arguments),
            }
        } else if self.list.conventions.prefix.is_empty() && self.list.conventions.names.is_empty() {
            return;
        }
        naming::rename(self, given, &runs.name, self.list.conventions.runs_prefixed, patch);
    }
}
