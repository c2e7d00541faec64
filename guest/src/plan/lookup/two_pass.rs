//! Two-pass mode: the model reads a catalogue and asks for schemas by name, with no picks made for it.

use serde::Deserialize;
use serde_json::json;

use super::find::{self, Search};
use crate::catalog::{Catalog, ToolId};
use crate::error::Error;
use crate::json;
use crate::plan::memory::state::State;
use crate::rank::Context;

/// The result of a request for schemas, and the tools that it grants. The next request delivers them.
pub fn answer(
    catalog: &Catalog,
    state: &State,
    search: &Search,
    context: &Context,
) -> Result<(String, Vec<String>), Error> {
    let found = find::matches(catalog, state, search, context)?;
    let names = catalog.names_of(found.best(catalog));
    let (mut tools, mut granted, mut notes) = (Vec::new(), Vec::new(), found.corrections);
    let limit = catalog.settings.two_pass.hydrate_limit;
    let total = names.len();
    for name in names {
        if state.is_in_head(&name) {
            tools.push(name);
        } else if granted.len() < limit {
            granted.push(name.clone());
            tools.push(name);
        }
    }
    if tools.len() < total {
        notes.push(format!(
            "A call loads at most {limit} tools; ask again for the other {}.",
            total - tools.len()
        ));
    }
    let outcome = match tools.is_empty() {
        true => "No tool was loaded. Pass names from the catalogue, or a query.",
        false => "Their schemas follow this result, came earlier or are in your tool list.",
    };
    notes.insert(0, outcome.to_owned());
    // The marker key lives on in saved conversations.
    let answer = json!({
        "ok": !tools.is_empty(),
        "tool_slimmer_hydrate_tools_requested": true,
        "tools": tools,
        "message": notes.join(" "),
    });
    Ok((json::write(&answer), granted))
}

/// The permitted tools that such a result grants. The host may have added text after it.
pub fn granted(catalog: &Catalog, result: &str) -> Vec<ToolId> {
    #[derive(Deserialize)]
    struct Answer {
        tools: Vec<String>,
    }
    let answers = serde_json::Deserializer::from_str(result).into_iter::<Answer>().take(1).flatten();
    answers.flat_map(|answer| answer.tools).filter_map(|name| catalog.find_permitted(&name)).collect()
}
