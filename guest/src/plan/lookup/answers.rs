//! Our answers to the calls that an exchange has set aside. Each is attached to a message, as a reveal is.

use serde::{Deserialize, Serialize};

use super::calls::Outcome;
use crate::catalog::Catalog;
use crate::plan::memory::state::State;
use crate::plan::texts::bridge::{FIND_TOOLS, FULL_TOOLS, HYDRATE_TOOLS};
use crate::plan::texts::directory::Listing;

/// The tokens for naming every tool that is still hidden.
const NAMES_BUDGET: usize = 6_000;

/// An answer that is still to be attached. It is made of tools' text and our own sentences.
#[derive(Clone, Default, PartialEq, Deserialize, Serialize)]
#[serde(default)]
pub struct Answered {
    pub text: String,
    /// The tools that it gives the model.
    pub tools: Vec<String>,
    pub asks_for_all: bool,
}

impl Answered {
    /// The model will not see its call, so the answer says that there was one.
    pub fn new(catalog: &Catalog, state: &State, outcome: &Outcome) -> Self {
        let (name, answer) = (outcome.call.name.as_str(), outcome.answer.as_deref().unwrap_or_default());
        let is_search = [FIND_TOOLS, HYDRATE_TOOLS].contains(&name);
        let mut text = match name {
            FULL_TOOLS => return Self::for_all(),
            _ if is_search => {
                format!("\n\n[You have just searched with {name}. This is what came of it.]\n{answer}")
            }
            _ => format!("\n\n[You have just made a call that was refused.]\n{answer}"),
        };
        let heading = "These are all the other tools that there are:";
        let adds_nothing = is_search && outcome.found.iter().all(|name| state.shown.contains(name));
        if adds_nothing && !state.answers.iter().any(|earlier| earlier.text.contains(heading)) {
            let mut hidden = state.head.as_ref().map(|head| head.hidden(catalog)).unwrap_or_default();
            hidden.retain(|&id| !state.shown.contains(&catalog.tools[id].name));
            let names: usize = hidden.iter().map(|&id| catalog.tools[id].name.len() + 8).sum();
            let listing = Listing::new(catalog, &hidden, (names / 4 + 100).min(NAMES_BUDGET));
            text.extend((!hidden.is_empty()).then(|| format!("\n{heading}\n{}", listing.text)));
        }
        Self { text, tools: outcome.found.clone(), asks_for_all: false }
    }

    pub fn for_all() -> Self {
        let text =
            "\n\n[You now have as many tools as the provider takes, in your list or in this conversation.]";
        Self { text: text.to_owned(), tools: Vec::new(), asks_for_all: true }
    }
}
