//! What a host says beside a request, and what it is asked to add.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Progress;
use super::texts::Wanted;
use crate::json;
use crate::plan::listing::library::SkillDetails;
use crate::plan::listing::router::Reply;
use crate::plan::listing::servers::Servers;
use crate::plan::lookup::answers::Answered;

/// Facts about one request. All are optional.
#[derive(Default, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Facts {
    /// `chat`, `anthropic`, `responses`, `bedrock`, `gemini` or `interactions`, where it should not be told from the request.
    pub format: Option<String>,
    /// What the user typed, where the framework has added to the message.
    pub message: Option<String>,
    /// Tools that must stay in the list.
    pub keep: Vec<String>,
    /// Tools that the latest message is known to need.
    pub needs: Vec<String>,
    /// The text of the skills that are loaded in the system prompt.
    pub skills: String,
    /// False where the framework would not answer `find_tools`.
    pub can_recover: Option<bool>,
    /// False for a turn that says nothing of the user's habits.
    pub learn: Option<bool>,
    /// Seconds since 1970.
    pub time: Option<f64>,
    /// The size of the tools that the framework would have sent.
    pub baseline_bytes: Option<usize>,
    /// The place in the list from which on the framework would have kept the tools behind its own search.
    pub deferred_from: Option<usize>,
    /// For a forecast alone: the tools of that search, the one that runs others last. Where our bridge would not
    /// take their place, as in `eager` mode, the tools behind the search are left out.
    pub own_search: Vec<String>,
    /// The size of a prompt at which the framework compacts the conversation.
    pub context_tokens: Option<usize>,
    /// The size past which the framework cuts a tool's result.
    pub longest_result: Option<usize>,
    /// Whether no skill exists.
    pub no_skills: bool,
    /// Whether nobody can answer a question.
    pub unattended: bool,
    /// The MCP servers to show the model a map of.
    pub servers: Option<Servers>,
    /// Where the request is going. Empty is Anthropic's API.
    pub base_url: String,
    /// The betas that the client sends by default.
    pub betas: Option<Vec<String>>,
    /// The framework's own tools whose results list other tools. Forbidden ones are taken out of them.
    pub filtered: Vec<String>,
    /// What the last response or failure gave as its `endpoints`.
    pub endpoints: String,
    /// The answers to `wants`.
    pub texts: BTreeMap<String, String>,
    pub refusals: Option<BTreeMap<String, Option<String>>>,
    pub vectors: Option<BTreeMap<String, String>>,
    pub route: Option<Reply>,
    /// Whether the host can supply `skill_details`. They are asked for only where a large index is ranked.
    pub knows_skills: bool,
    pub skill_details: Option<Vec<SkillDetails>>,
    /// The arguments of the look-ups that an exchange has just set aside.
    #[serde(skip)]
    pub searches: Vec<String>,
    /// What only an exchange says: our answers to the calls that it set aside, and why it hides nothing.
    #[serde(skip)]
    pub answered: Vec<Answered>,
    #[serde(skip)]
    pub stands_aside: Option<String>,
}

/// Inputs that only the host has. It adds each to the facts, under the same key.
#[derive(Default, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct Wants {
    /// Strings that the skeleton has cut.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub texts: BTreeMap<String, Wanted>,
    /// Tools of the framework. For each the answer is why it is forbidden, or null.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub refusals: Vec<String>,
    /// What the host knows of each skill.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub skill_details: bool,
    #[serde(flatten)]
    pub planning: crate::plan::Wants,
}

impl Wants {
    pub fn ask<T>(&self) -> Progress<T> {
        Progress::Wants(json::write(self))
    }
}
