//! Plans a conversation so that its cached prefix survives. docs/planning.md specifies the documents.

mod actions;
mod baseline;
pub mod bridge;
mod calls;
mod deferral;
mod directory;
mod find;
mod head;
mod message_parts;
mod pick;
mod planner;
mod prefix;
mod render;
mod report;
mod request;
mod reveal;
mod router;
mod servers;
mod stakes;
mod state;
mod support;
mod transcript;
mod two_pass;
mod v1;

use serde::Deserialize;

use crate::catalog::Catalog;
use crate::error::Error;
use crate::json;
use crate::settings::Prices;

/// The outcome of an event in a conversation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Step {
    /// The state to pass with the conversation's next event.
    pub state: String,
    /// What the host must do.
    pub actions: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Event {
    Request(Box<request::Request>),
    Calls(calls::Calls),
    Servers(servers::Servers),
    Prices { model: String },
}

impl Catalog {
    /// Advances a conversation by one event.
    pub fn plan(&self, state: &str, event: &str) -> Result<Step, Error> {
        let mut state = state::State::parse(state)?;
        let actions = match json::parse(event, "event", r#"{"request": {...}} or {"calls": {...}}"#)? {
            Event::Request(request) => request::plan(self, &mut state, *request)?,
            Event::Servers(servers) => json::write(&serde_json::json!({"map": servers.map(self).text})),
            Event::Prices { model } => json::write(&Prices::of(&model, &self.settings.prices)),
            Event::Calls(calls) => calls::plan(self, &state, calls)?,
        };
        Ok(Step { state: json::write(&state), actions })
    }
}
