//! Where Anthropic's tool search works, and under which beta value, from the table in `tool_search.json`.

use std::sync::LazyLock;

use serde::Deserialize;
use wildmatch::WildMatch;

use crate::catalog::Catalog;
use crate::json;
use crate::plan::memory::state::State;

static TABLE: LazyLock<Table> =
    LazyLock::new(|| serde_json::from_str(include_str!("tool_search.json")).unwrap_or_default());

#[derive(Default, Deserialize)]
struct Table {
    families: Vec<String>,
    /// The first generation of those families that has the feature.
    since: (u32, u32),
    most_deferred: usize,
    /// The value for an endpoint that the user opted in, which is most likely a gateway to Anthropic's API.
    other_beta: String,
    platforms: Vec<Platform>,
}

#[derive(Deserialize)]
struct Platform {
    /// A `*` stands for any text.
    hosts: Vec<String>,
    supported: bool,
    beta: String,
}

/// Where a request is going. wit/api.wit describes each key.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Endpoint {
    pub url: String,
    pub model: String,
    pub betas: Option<Vec<String>>,
    pub refused: bool,
    /// Whether it has refused a list for its length.
    pub capped: bool,
}

impl Endpoint {
    /// A refusal is remembered in `state`, so the list cannot flap.
    pub fn has_refused(&self, state: &mut State) -> bool {
        let key = json::chain(json::digest(self.url.as_bytes()), self.model.as_bytes()) as u32;
        if self.refused && !state.refusals.contains(&key) {
            state.refusals.push(key);
        }
        state.refusals.contains(&key)
    }

    /// Why tool search cannot be used here.
    pub fn obstacle(&self, catalog: &Catalog, state: &mut State) -> Option<&'static str> {
        match catalog.settings.anthropic.tool_search_supported {
            _ if self.has_refused(state) => Some("refused"),
            _ if catalog.tools.len() > TABLE.most_deferred => Some("too_many_tools"),
            Some(supported) => (!supported).then_some("unsupported_endpoint"),
            None if !self.platform().is_some_and(|platform| platform.supported) => {
                Some("unsupported_endpoint")
            }
            None => {
                generation(&self.model).is_none_or(|own| own < TABLE.since).then_some("unsupported_model")
            }
        }
    }

    /// The request's betas with that of tool search added.
    pub fn betas(&self, catalog: &Catalog) -> Option<Vec<String>> {
        self.betas_with(match catalog.settings.anthropic.beta.as_str() {
            "auto" => self.platform().map_or(&TABLE.other_beta, |platform| &platform.beta),
            "off" => "",
            chosen => chosen,
        })
    }

    /// The request's betas with `ours` added. `None` leaves them alone: ours by itself would replace them.
    pub fn betas_with(&self, ours: &str) -> Option<Vec<String>> {
        let mut betas = self.betas.clone().filter(|_| !ours.is_empty())?;
        for beta in ours.split(',').map(|beta| beta.trim().to_owned()) {
            if !beta.is_empty() && !betas.contains(&beta) {
                betas.push(beta);
            }
        }
        Some(betas)
    }

    fn platform(&self) -> Option<&'static Platform> {
        TABLE.platforms.iter().find(|platform| self.is_at(&platform.hosts))
    }

    /// Whether its host is one of `hosts`, in which a `*` stands for any text.
    pub fn is_at(&self, hosts: &[impl AsRef<str>]) -> bool {
        let rest = self.url.split_once("://").map_or(self.url.as_str(), |(_, rest)| rest);
        let authority = rest.split(['/', '?', '#']).next().unwrap_or_default();
        let host = authority.rsplit('@').next().and_then(|host| host.split(':').next()).unwrap_or_default();
        let host = host.to_ascii_lowercase();
        hosts.iter().any(|pattern| WildMatch::new(&pattern.as_ref().to_ascii_lowercase()).matches(&host))
    }
}

/// The version in an id such as `us.anthropic.claude-opus-4-5-20251101-v1:0` or `claude-sonnet-5@20260101`.
/// Models before the fourth generation put theirs before the family, and have none here.
fn generation(model: &str) -> Option<(u32, u32)> {
    let model = model.to_ascii_lowercase();
    let words = model.split(|c: char| !c.is_ascii_alphanumeric());
    let after = words.skip_while(|word| !TABLE.families.iter().any(|family| family == word)).skip(1);
    let mut numbers = after.map_while(|word| word.parse().ok().filter(|_| word.len() <= 2));
    Some((numbers.next()?, numbers.next().unwrap_or(0)))
}
