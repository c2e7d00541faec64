//! Plans one request: keeps or makes the head, then delivers what the new messages call for.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::bridge::{self, Definition};
use super::report::{Facts, Report};
use super::reveal::{self, Attachment, Revealer};
use super::servers::Servers;
use super::state::{Head, State};
use super::transcript::{Item, Transcript};
use super::{head, prefix};
use crate::catalog::{Catalog, ToolId};
use crate::error::Error;
use crate::json;
use crate::rank::{self, Context};
use crate::select::{Choice, Reason};
use crate::settings::Delivery;

/// A request about to be sent. docs/planning.md describes each key.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Request {
    transcript: Vec<Item>,
    format: String,
    message: Option<String>,
    forced: Vec<String>,
    keep: Vec<String>,
    needs: Vec<String>,
    no_recovery: bool,
    unnamed_tools: usize,
    baseline_bytes: Option<usize>,
    servers: Option<Servers>,
    vectors: Option<BTreeMap<String, String>>,
}

#[derive(Serialize)]
struct Actions<'a> {
    /// False where the request must go out as it came.
    apply: bool,
    /// The length of the transcript that was planned for.
    items: usize,
    send: &'a [String],
    define: Vec<Definition>,
    /// Text for the end of the system prompt.
    system: &'a str,
    attach: Vec<Attachment>,
    drop_thinking: Vec<usize>,
    report: Report<'a>,
}

/// One request's planning.
struct Planner<'a> {
    catalog: &'a Catalog,
    transcript: Transcript,
    /// The bridge tools, unless the model could not recover through them.
    bridge: Option<Vec<&'static str>>,
    /// The tools that must be in the list itself.
    required: Vec<ToolId>,
    cap: usize,
    /// The ranking of the latest user message, where this request needs one.
    choice: Option<Choice>,
    /// The map of MCP servers.
    system: String,
}

pub fn plan(catalog: &Catalog, state: &mut State, request: Request) -> Result<String, Error> {
    let settings = &catalog.settings;
    let resolve =
        |names: &[String]| names.iter().filter_map(|name| catalog.find_permitted(name)).collect::<Vec<_>>();
    let opaque = catalog.pins.iter().map(|&(id, _)| id).filter(|&id| catalog.tools[id].opaque);
    let capped = request.format == "chat" && settings.max_chat_tools > 0;
    let mut planner = Planner {
        catalog,
        transcript: Transcript::new(request.transcript),
        bridge: bridge::tools(catalog).filter(|_| !request.no_recovery),
        required: resolve(&request.forced).into_iter().chain(resolve(&request.keep)).chain(opaque).collect(),
        cap: if capped {
            settings.max_chat_tools.saturating_sub(request.unnamed_tools).max(4)
        } else {
            usize::MAX
        },
        choice: None,
        system: String::new(),
    };

    let turn = planner.transcript.turn();
    let remake = planner.cause_to_remake(state, &turn);
    if remake.is_some() || (state.head.is_some() && state.turn != turn) {
        let message = planner.transcript.message(request.message.as_deref());
        let mut context = Context { history: planner.transcript.history(), ..Context::default() };
        let passages = rank::passages(catalog, message, &context);
        context.vectors = match request.vectors {
            None if !passages.is_empty() => return Ok(json::write(&json!({"wants": {"vectors": passages}}))),
            vectors => vectors.unwrap_or_default(),
        };
        planner.choice = Some(catalog.choose(message, &context, true)?);
    }

    let listed_before = state.head.as_ref().map(|head| (head.tools.clone(), head.directory.text.len()));
    let joined = planner.follow_catalog(state);
    if remake.is_some() {
        planner.make_head(state);
    }
    let revealed = planner.deliver(state, &joined, &resolve(&request.needs), remake.is_some());
    let changed =
        listed_before != state.head.as_ref().map(|head| (head.tools.clone(), head.directory.text.len()));
    state.turn = turn;
    planner.system = request.servers.map(|servers| servers.frozen(catalog, state)).unwrap_or_default();
    Ok(planner.actions(
        state,
        revealed,
        remake.or(changed.then_some("tools_changed")),
        request.baseline_bytes,
    ))
}

impl Planner<'_> {
    /// What the head depends on besides the tools. When it changes, the head is made anew.
    fn shape(&self) -> String {
        let settings = &self.catalog.settings;
        json::write(&(settings.delivery, self.catalog.reason_to_keep_all(), &self.bridge)).replace('"', "")
    }

    fn cause_to_remake(&self, state: &State, turn: &str) -> Option<&'static str> {
        let overflows = self.catalog.permitted().count() > self.cap && self.bridge.is_some();
        if state.shape.is_empty() {
            Some("first_request")
        } else if state.shape != self.shape() {
            Some("settings_changed")
        } else if state.head.is_none() && (state.checksum != self.catalog.checksum || overflows) {
            Some("tools_changed")
        } else {
            (self.catalog.settings.delivery == Delivery::PerTurn && state.turn != turn).then_some("new_turn")
        }
    }

    fn make_head(&self, state: &mut State) {
        let catalog = self.catalog;
        state.shape = self.shape();
        state.head = None;
        let (Some(bridge), Some(choice)) = (&self.bridge, &self.choice) else {
            state.reason = catalog.reason_to_keep_all().map_or("no_recovery_tool".to_owned(), code);
            return;
        };
        let head = Head::new(catalog, choice, bridge);
        let hides_nothing =
            head.hidden(catalog).is_empty().then_some(Reason::BelowMinEstimatedReductionPercent);
        let keep_all =
            catalog.reason_to_keep_all().or(catalog.saves_too_little(head.bytes(catalog))).or(hides_nothing);
        state.reason = code(keep_all.unwrap_or(choice.reason));
        state.head = match keep_all {
            None => Some(head),
            Some(_) if catalog.permitted().count() > self.cap => Some(self.widened(&head.ids(catalog))),
            Some(_) => None,
        };
        // The head holds what the latest message calls for.
        let latest = self.transcript.open_end().map(|at| &self.transcript.anchors[at]);
        state.reveals.retain(|reveal| Some(&reveal.at) != latest);
    }

    fn widened(&self, first: &[ToolId]) -> Head {
        let scores = self.choice.as_ref().map_or(&[][..], |choice| &choice.sheet.scores);
        let wanted = head::by_priority(self.catalog, &[&self.required, first].concat(), scores);
        Head::wide(self.catalog, &wanted, self.bridge.as_deref().unwrap_or_default(), self.cap)
    }

    /// Removes all mention of withdrawn tools, and returns the toolsets that gained some.
    fn follow_catalog(&self, state: &mut State) -> Vec<String> {
        let catalog = self.catalog;
        if std::mem::replace(&mut state.checksum, catalog.checksum) == catalog.checksum {
            return Vec::new();
        }
        let before = std::mem::replace(&mut state.toolsets, reveal::census(catalog));
        for reveal in &mut state.reveals {
            reveal.tools.retain(|name| catalog.find_permitted(name).is_some());
        }
        let Some(head) = &mut state.head else { return Vec::new() };
        head.drop_withdrawn(catalog);
        let mut listings = state.reveals.iter().flat_map(|reveal| &reveal.listings);
        if !head.directory.holds(catalog) || listings.any(|listing| !listing.holds(catalog)) {
            head.write_directory(catalog);
            state.reveals.iter_mut().for_each(|reveal| reveal.listings.clear());
            return Vec::new();
        }
        let gained = |name: &String, now: &(usize, u32)| {
            before.get(name).is_none_or(|then| now != then && now.0 >= then.0)
        };
        state.toolsets.iter().filter(|(name, now)| gained(name, now)).map(|(name, _)| name.clone()).collect()
    }

    /// Delivers the tools that this request calls for beyond the head, and returns them.
    fn deliver(
        &self,
        state: &mut State,
        joined: &[String],
        needs: &[ToolId],
        is_new_head: bool,
    ) -> Vec<ToolId> {
        let (catalog, transcript) = (self.catalog, &self.transcript);
        // A new head honours a request for all tools in this turn or the last, so a retry still has them.
        let since = if is_new_head { transcript.previous_turn() } else { transcript.tail };
        let mut asked = transcript.results(since).filter(|(_, result)| result.name == bridge::FULL_TOOLS);
        let mut full_at = asked.next().map(|(at, _)| at);
        if let Some(head) = &mut state.head {
            let spares_thinking = transcript.has_thinking() && bridge::is_in_use(catalog) && !is_new_head;
            if !spares_thinking && full_at.take().is_some() && !(head.wide && head.hidden(catalog).is_empty())
            {
                let shown = state.shown.iter().filter_map(|name| catalog.find_permitted(name));
                *head = self.widened(&head.ids(catalog).into_iter().chain(shown).collect::<Vec<_>>());
                state.reason = "full_tools_requested".to_owned();
            }
            head.add(catalog, self.required.iter().copied());
        }
        if let (Some(_), Some(at)) = (&self.choice, transcript.latest.filter(|&at| at >= transcript.tail)) {
            // The user took a message back and sent another that begins alike.
            state.reveals.retain(|reveal| reveal.at != transcript.anchors[at]);
        }

        let mut revealer = Revealer::new(catalog, transcript, state);
        if let Some(at) = full_at {
            revealer.everything(at);
        }
        revealer.for_results();
        match &self.choice {
            Some(_) if is_new_head => revealer.for_needs(needs),
            Some(choice) => revealer.for_message(choice, needs),
            None => {}
        }
        if !is_new_head {
            revealer.announce(joined);
        }
        let revealed = revealer.finish();
        if let Some(head) = &mut state.head {
            head.shrink(catalog, self.cap, &self.required);
        }
        revealed
    }

    /// The list of a conversation in which nothing is hidden, and the definition it needs if it is empty.
    fn everything(&self) -> (Vec<String>, Vec<Definition>) {
        let catalog = self.catalog;
        let mut ids = head::by_priority(catalog, &self.required, &[]);
        ids.extend(catalog.find_permitted(bridge::FULL_TOOLS));
        ids.truncate(self.cap);
        if ids.is_empty() && !catalog.tools.is_empty() {
            // Providers refuse an empty list, and a history with calls but no list.
            return (
                vec![bridge::FULL_TOOLS.to_owned()],
                Vec::from_iter(bridge::define(catalog, bridge::FULL_TOOLS, "")),
            );
        }
        (head::in_host_order(catalog, ids), Vec::new())
    }

    fn actions(
        &self,
        state: &mut State,
        revealed: Vec<ToolId>,
        head_change: Option<&str>,
        baseline: Option<usize>,
    ) -> String {
        let (catalog, transcript) = (self.catalog, &self.transcript);
        let (send, define) = match &state.head {
            Some(head) => (head.tools.clone(), head.definitions(catalog)),
            None => self.everything(),
        };
        let attach = reveal::attachments(catalog, transcript, state);
        let apply = catalog.settings.enabled && !catalog.settings.dry_run;

        let defined = json::write(&define);
        let is_defined = |name: &String| define.iter().any(|definition| definition.name == name);
        let listed = send.iter().filter(|name| !is_defined(name)).filter_map(|name| catalog.find(name));
        let listed = listed.map(|id| &catalog.tools[id]);
        let seed = json::chain(apply.into(), self.system.as_bytes());
        let digest = listed.clone().fold(json::chain(seed, defined.as_bytes()), |digest, tool| {
            json::chain(digest, &tool.digest.to_le_bytes())
        });
        state.altered |=
            apply && (state.head.is_some() || send.len() != catalog.tools.len() || !self.system.is_empty());
        let drop_thinking = prefix::stale_thinking(state, digest, transcript, &attach);

        let answers = transcript.results(0).filter(|(_, result)| bridge::is_bridge_name(&result.name));
        let later =
            attach.iter().map(|attachment| &attachment.text).chain(answers.map(|(_, result)| &result.text));
        let own = self.system.len() + if define.is_empty() { 0 } else { defined.len() };
        let after =
            listed.map(|tool| tool.bytes).sum::<usize>() + own + later.map(String::len).sum::<usize>();
        let facts = Facts {
            reason: &state.reason,
            sent: &send,
            revealed,
            head_change,
            bytes: (baseline.unwrap_or(catalog.bytes), after),
            hides_nothing: state.head.is_none(),
            choice: self.choice.as_ref(),
        };
        json::write(&Actions {
            apply,
            items: transcript.items.len(),
            send: &send,
            define,
            system: &self.system,
            attach,
            drop_thinking,
            report: Report::new(catalog, facts),
        })
    }
}

fn code(reason: Reason) -> String {
    json::write(&reason).replace('"', "")
}
