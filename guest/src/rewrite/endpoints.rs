//! Learns from an endpoint's answers whether it takes Anthropic's tool search, native additions, or a long list.

use serde::{Deserialize, Serialize};

use super::response::Ticket;
use crate::error::Error;
use crate::json;

const MOST_ENDPOINTS: usize = 64;

/// What an error says when it is about tool search.
const SEARCH_WORDS: &[&str] =
    &["defer_loading", "tool_search", "tool search", "tool-search", "toolsearch", "tool_reference", "beta"];

/// What it says when it may be about an addition. That includes a schema which would pass as a card.
const NATIVE_WORDS: &[&str] = &["tool", "schema", "system", "role", "beta", "permitted", "support"];

/// What it says when there are too many tools.
const LENGTH_WORDS: &[&str] = &["128", "too long", "too many", "maximum", "at most"];

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, Serialize)]
enum Support {
    Works,
    /// A request with the feature has failed.
    Suspect,
    /// One without it has then gone through.
    Refuses,
    /// It takes no long list, which is known under the inverse of its digest.
    Capped,
}

/// What is known of each endpoint, by a digest of its URL and model, the latest last.
#[derive(Default, Deserialize, Serialize)]
pub struct Endpoints(Vec<(u32, Support)>);

/// What came of a provider's error.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    /// Whether the request should be rewritten and sent again.
    pub retry: bool,
    /// The document to pass from now on.
    pub endpoints: String,
}

impl Endpoints {
    pub fn parse(document: &str) -> Self {
        serde_json::from_str(document).unwrap_or_default()
    }

    fn get(&self, endpoint: u32) -> Option<Support> {
        self.0.iter().find(|(known, _)| *known == endpoint).map(|&(_, support)| support)
    }

    fn set(&mut self, endpoint: u32, support: Option<Support>) {
        self.0.retain(|(known, _)| *known != endpoint);
        self.0.extend(support.map(|support| (endpoint, support)));
        self.0.drain(..self.0.len().saturating_sub(MOST_ENDPOINTS));
    }

    pub fn refuses(&self, endpoint: u32) -> bool {
        matches!(self.get(endpoint), Some(Support::Suspect | Support::Refuses))
    }

    pub fn is_capped(&self, endpoint: u32) -> bool {
        self.get(!endpoint) == Some(Support::Capped)
    }

    /// Whether to send the request of `ticket` again, now that it was refused with this `message`.
    pub fn note_refusal(&mut self, ticket: &Ticket, message: &str) -> bool {
        let (support, message) = (self.get(ticket.endpoint), message.to_lowercase());
        let says = |words: &[&str]| words.iter().any(|word| message.contains(word));
        if ticket.is_long
            && says(&["tool", "function"])
            && says(LENGTH_WORDS)
            && !self.is_capped(ticket.endpoint)
        {
            self.set(!ticket.endpoint, Some(Support::Capped));
            return true;
        }
        // Gateways word it in any way, so every refusal counts until the feature has worked.
        let is_about_it = support != Some(Support::Works)
            || says(if ticket.is_native { NATIVE_WORDS } else { SEARCH_WORDS });
        let retry = (ticket.defers || ticket.is_native) && is_about_it;
        if retry {
            self.set(ticket.endpoint, Some(Support::Suspect));
        } else if support == Some(Support::Suspect) {
            // It fails without the feature too, so other conversations may still try it.
            self.set(ticket.endpoint, None);
        }
        retry
    }

    pub fn note_success(&mut self, ticket: &Ticket) {
        if ticket.defers || self.refuses(ticket.endpoint) {
            self.set(ticket.endpoint, Some(if ticket.defers { Support::Works } else { Support::Refuses }));
        }
    }
}

/// Judges the provider's error for the request of `ticket`. `failure` is `{statuses, message}`.
pub fn note_failure(ticket: &str, endpoints: &str, failure: &str) -> Result<Failure, Error> {
    #[derive(Deserialize)]
    struct Given {
        statuses: Vec<serde_json::Value>,
        message: String,
    }
    let given: Given = json::parse(failure, "failure", "{statuses, message}")?;
    let (ticket, mut endpoints) = (Ticket::parse(ticket)?, Endpoints::parse(endpoints));
    let is_refusal = given.statuses.iter().any(|status| status == 400 || status == 422);
    let retry = is_refusal && endpoints.note_refusal(&ticket, &given.message);
    Ok(Failure { retry, endpoints: json::write(&endpoints) })
}
