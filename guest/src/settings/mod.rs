//! The settings, validated once for every host. docs/configuration.md describes each key.

mod agents;
mod coerce;
mod model;
mod prices;
mod profiles;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use self::agents::{Agent, Patterns};
pub use self::coerce::nearest;
pub use self::model::{MODEL, MODEL_JSON, Model, POINTS};
pub use self::prices::{CacheTtl, Prices};
pub use self::profiles::profile_applies;
use crate::error::{Error, ErrorKind};
use crate::json;

/// Every key with its default. A key's type is that of its default, unless `coerce` names it.
const DEFAULTS: &str = include_str!("defaults.json");

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    Eager,
    Keyword,
    Hybrid,
    Semantic,
    AnthropicToolSearch,
    Router,
    TwoPass,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Delivery {
    Stable,
    Grow,
    PerTurn,
    Native,
}

impl Delivery {
    /// Whether later tools arrive at the end of the conversation, rather than in the list.
    pub fn keeps_list(self) -> bool {
        matches!(self, Self::Stable | Self::Native)
    }
}

/// The settings that the component acts on. Those that only hosts read pass through `resolve_settings`.
#[derive(Debug, Deserialize)]
pub struct Settings {
    pub enabled: bool,
    pub mode: Mode,
    pub delivery: Delivery,
    pub native_hosts: Vec<String>,
    pub top_k: usize,
    pub always_include: Vec<String>,
    pub ambient_tools: Vec<String>,
    pub keep_core_tools: bool,
    pub agents: BTreeMap<String, Agent>,
    pub disabled_tools: Vec<String>,
    pub disabled_toolsets: Vec<String>,
    pub disabled_servers: Vec<String>,
    pub include_mcp_tools: bool,
    pub include_native_tools: bool,
    pub min_total_tools: usize,
    pub min_estimated_reduction_percent: f64,
    pub min_score: f32,
    pub aliases: BTreeMap<String, Vec<String>>,
    pub hints: BTreeMap<String, UserHint>,
    pub skill_tools: Vec<String>,
    pub max_chat_tools: Option<usize>,
    pub dry_run: bool,
    pub budgets: Budgets,
    pub lookup_cost: usize,
    pub prices: prices::PriceTable,
    pub learning: Learning,
    pub never_defer: Vec<String>,
    pub anthropic: Anthropic,
    pub router: Router,
    pub two_pass: TwoPass,
}

/// What a user adds to the lexicon for one tool.
#[derive(Debug, Deserialize)]
pub struct UserHint {
    #[serde(default)]
    pub examples: Vec<String>,
    #[serde(default)]
    pub companions: Vec<String>,
    pub prior: Option<f32>,
    pub role: Option<String>,
}

/// The most tokens that each part of the delivery may take.
#[derive(Debug, Deserialize)]
pub struct Budgets {
    pub head: usize,
    pub directory: usize,
    pub reveal: usize,
    pub unused: usize,
    pub find: usize,
    pub skills: usize,
    pub full: Option<usize>,
}

#[derive(Debug, Deserialize)]
pub struct Learning {
    pub enabled: bool,
    pub words: bool,
}

/// Who searches the deferred tools: Anthropic's server, in one of two ways, or our ranker.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Variant {
    Bm25,
    Regex,
    Local,
}

#[derive(Debug, Deserialize)]
pub struct Anthropic {
    pub variant: Variant,
    pub defer_mcp_tools: bool,
    pub defer_native_tools: bool,
    /// Whether to defer a server, by `SERVER`, or one of its tools, by `SERVER/TOOL`.
    pub defer_loading: BTreeMap<String, bool>,
    pub never_defer: Vec<String>,
    pub tool_search_supported: Option<bool>,
    /// `auto`, `off` or the value to send.
    pub beta: String,
}

#[derive(Debug, Deserialize)]
pub struct Router {
    pub floor_toolsets: Vec<String>,
    pub confidence_threshold: f64,
    pub long_message_decline_chars: usize,
    pub short_message_bypass_chars: usize,
}

#[derive(Debug, Deserialize)]
pub struct TwoPass {
    pub max_catalog_tools: usize,
    pub hydrate_limit: usize,
    pub cache_hydrated_tools: bool,
    pub fallback_to_keyword: bool,
    pub include_toolsets: bool,
}

/// Settings as they apply on one platform.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ResolvedSettings {
    /// A JSON object with every key, in its canonical spelling and type.
    pub settings: String,
    /// One sentence for each unknown key.
    pub warnings: Vec<String>,
}

/// Validates `document`, fills in the defaults and applies the profiles for `platform`.
pub fn resolve_settings(document: &str, platform: &str) -> Result<ResolvedSettings, Error> {
    let (settings, warnings) = resolve(document, platform)?;
    Ok(ResolvedSettings { settings: json::write(&settings), warnings })
}

impl Settings {
    /// The settings in `document`, and warnings about its unknown keys.
    pub fn parse(document: &str) -> Result<(Self, Vec<String>), Error> {
        let (settings, warnings) = resolve(document, "")?;
        let mut settings: Self =
            serde_json::from_value(settings).map_err(|error| invalid(error.to_string()))?;
        if settings.mode == Mode::TwoPass && !settings.two_pass.cache_hydrated_tools {
            // Only a list that is made anew can forget a schema.
            settings.delivery = Delivery::PerTurn;
        }
        Ok((settings, warnings))
    }

    /// Whether requests may be changed. If not, a call to an excluded tool is still refused.
    pub fn applies(&self) -> bool {
        self.enabled && !self.dry_run
    }

    /// Whether any exclusion is set.
    pub fn excludes(&self) -> bool {
        [&self.disabled_tools, &self.disabled_toolsets, &self.disabled_servers]
            .iter()
            .any(|list| !list.is_empty())
            || !(self.include_mcp_tools && self.include_native_tools)
    }

    pub fn has_default_pins(&self) -> bool {
        json::member(DEFAULTS, "always_include")
            .is_some_and(|pins| json::compact(pins) == json::write(&self.always_include))
    }
}

fn resolve(document: &str, platform: &str) -> Result<(Value, Vec<String>), Error> {
    let read = |text| json::parse::<Value>(text, "settings document", "an object of settings");
    let given = read(document).map_err(|error| invalid(error.message))?;
    let mut resolved = read(DEFAULTS)?;
    let mut warnings = Vec::new();
    for layer in profiles::layers(&given, platform, &resolved, &mut warnings)? {
        profiles::overlay(&mut resolved, layer);
    }
    Ok((resolved, warnings))
}

fn invalid(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::InvalidSettings, message)
}
