//! Plans a conversation so that its cached prefix survives. wit/api.wit specifies the documents.
//!
//! Each part uses only those before it: `history`, `texts`, `memory`, `listing`, `lookup`, `requests`.

pub mod history;
pub mod listing;
pub mod lookup;
pub mod memory;
pub mod requests;
pub mod texts;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use self::listing::{next_tools, router, servers};
use self::lookup::calls;
use self::memory::state;
use self::requests::request;
use crate::catalog::Catalog;
use crate::error::Error;
use crate::settings::{CacheTtl, Prices};
use crate::{json, rank};

/// The outcome of an event in a conversation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Step {
    /// The state to pass with the conversation's next event.
    pub state: String,
    /// What the host must do.
    pub actions: String,
}

/// Inputs that only the host can fetch. It calls again with each under the same key.
#[derive(Default, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct Wants {
    /// The texts to embed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub vectors: Vec<String>,
    /// What to ask the classifier.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub route: Option<router::Question>,
}

/// What planning comes to, unless it lacks an input.
pub type Planned<T> = Result<T, Wants>;

fn write<T: Serialize>(planned: Planned<T>) -> String {
    planned.map_or_else(|wants| json::write(&BTreeMap::from([("wants", wants)])), |done| json::write(&done))
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Event {
    Request(Box<request::Request>),
    Calls(calls::Calls),
    Servers(servers::Servers),
    /// Ranks the catalog's entries as skills.
    Skills(String),
    Next {
        called: String,
        is_first: bool,
    },
    Prices {
        model: String,
        cache_ttl: Option<CacheTtl>,
    },
}

impl Catalog {
    /// Advances a conversation by one event.
    pub fn plan(&self, state: &str, event: &str) -> Result<Step, Error> {
        let mut state = state::State::parse(state)?;
        let actions = match json::parse(event, "event", r#"{"request": {...}} or {"calls": {...}}"#)? {
            Event::Request(request) => write(request::plan(self, &mut state, *request)?),
            Event::Servers(servers) => json::write(&serde_json::json!({"map": servers.map(self).text})),
            Event::Skills(message) => {
                let explained = |each: rank::skills::Ranked| serde_json::json!({"name": self.tools[each.id].name, "chance": each.chance, "terms": each.terms});
                json::write(
                    &rank::skills::rank(self, &message).into_iter().map(explained).collect::<Vec<_>>(),
                )
            }
            Event::Next { called, is_first } => {
                let mut seen =
                    state.head.as_ref().map_or(vec![true; self.tools.len()], |head| head.flags(self));
                state.shown.iter().filter_map(|name| self.find(name)).for_each(|id| seen[id] = true);
                let candidates =
                    self.find(&called).map(|id| next_tools::after(self, id, is_first, &state.leads, &seen));
                json::write(&candidates.iter().flatten().map(|each| each.explained(self)).collect::<Vec<_>>())
            }
            Event::Prices { model, cache_ttl } => {
                json::write(&Prices::of(&model, cache_ttl, &self.settings.prices))
            }
            Event::Calls(calls) => {
                write(calls::plan(self, &state, calls)?.map(|calls| BTreeMap::from([("calls", calls)])))
            }
        };
        Ok(Step { state: json::write(&state), actions })
    }
}
