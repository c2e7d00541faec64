//! `delivery: native`: where a provider can add a tool mid-conversation, from the table in `native.json`.

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use super::endpoint::Endpoint;
use crate::catalog::{Catalog, Tool};
use crate::json;
use crate::plan::memory::state::State;
use crate::plan::texts::bridge::USE_TOOL;
use crate::settings::Delivery;

/// An object from each format that has additions to its `Support`.
static TABLE: LazyLock<String> = LazyLock::new(|| json::compact(include_str!("native.json")).into_owned());

#[derive(Deserialize)]
struct Support {
    /// A `*` stands for any text. The empty one is for a request that does not say where it is going.
    hosts: Vec<String>,
    /// Parts of their ids, with `-` for a dot.
    models: Vec<String>,
    beta: String,
}

/// The `native` action. wit/api.wit describes it.
#[derive(Serialize)]
pub struct Native {
    pub betas: Option<Vec<String>>,
}

/// What a request under `delivery: native` needs for its additions, or why it cannot have any.
pub fn check(
    catalog: &Catalog,
    state: &mut State,
    format: &str,
    endpoint: Option<&Endpoint>,
) -> Result<Native, &'static str> {
    let row = json::member(&TABLE, format).and_then(|row| serde_json::from_str(row).ok());
    let support: Support = row.ok_or("unsupported_format")?;
    let endpoint = endpoint.ok_or("unsupported_endpoint")?;
    let model = endpoint.model.to_ascii_lowercase().replace('.', "-");
    let betas = endpoint.betas_with(&support.beta);
    if format == "responses" && catalog.list.conventions.checks_items {
        Err("unsupported_framework")
    } else if !support.models.iter().any(|part| model.contains(part)) {
        Err("unsupported_model")
    } else if !endpoint.is_at(&support.hosts) && !endpoint.is_at(&catalog.settings.native_hosts) {
        Err("unsupported_endpoint")
    } else if catalog.tools.iter().any(|tool| tool.place.member.is_some()) {
        Err("namespaces")
    } else if betas.is_none() && !support.beta.is_empty() {
        Err("unknown_betas")
    } else if endpoint.has_refused(state) {
        Err("refused")
    } else if state.head.as_ref().is_some_and(|head| head.has(USE_TOOL)) {
        // Its history may speak of `use_tool`, and another list would lose its cache.
        Err("already_stable")
    } else {
        Ok(Native { betas })
    }
}

/// Whether the conversation's later tools are added by the provider's own means.
pub fn is_engaged(catalog: &Catalog, state: &State) -> bool {
    catalog.settings.delivery == Delivery::Native
        && state.head.as_ref().is_some_and(|head| head.variant.is_none() && !head.has(USE_TOOL))
}

/// How to count the tokens of a later tool: those of its whole definition, or of its card.
pub fn size(catalog: &Catalog, state: &State) -> fn(&Tool) -> usize {
    if is_engaged(catalog, state) { Tool::tokens } else { Tool::card_tokens }
}
