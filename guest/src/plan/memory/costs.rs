//! Weighs showing a tool that may not be needed against the look-up that the model would otherwise make.

use serde::{Deserialize, Serialize};

use crate::catalog::Catalog;
use crate::settings::{Delivery, Prices};

/// A typical system prompt, and a typical item of a history, in tokens. Hosts do not pass their sizes.
const SYSTEM_TOKENS: usize = 4_000;
const ITEM_TOKENS: usize = 150;

/// The tokens that a model writes to make a look-up.
const CALL_TOKENS: f64 = 40.0;

/// A needless tool misleads the model however small it is, which is counted as this many tokens more.
const DISTRACTION_TOKENS: usize = 100;

/// The requests that a new conversation is expected to make. One that has lasted is expected to last longer.
const REQUESTS_AHEAD: usize = 12;
const MOST_REQUESTS_AHEAD: usize = 40;

/// What is at stake at one point of a conversation, in the price of an uncached input token.
#[derive(Clone, Copy, Default, PartialEq, Deserialize, Serialize)]
#[serde(default)]
pub struct RevealCosts {
    /// A look-up: one more request, any growth that it causes, and what the user would pay to be spared the wait.
    lookup: f32,
    /// A token that is added now: it is written to the cache once, and read by every later request.
    token: f32,
    /// Under `delivery: grow`, adding to the list: all that follows it is written to the cache again.
    growth: f32,
}

impl RevealCosts {
    /// For a request with `schema_tokens` of tools and a history of `items`.
    pub fn new(catalog: &Catalog, prices: Prices, schema_tokens: usize, items: usize) -> Self {
        let prompt = (SYSTEM_TOKENS + schema_tokens + items * ITEM_TOKENS) as f64;
        let request = prompt * prices.cache_read + CALL_TOKENS * prices.output;
        let ahead = (REQUESTS_AHEAD + items / 2).min(MOST_REQUESTS_AHEAD) as f64;
        let grows = catalog.settings.delivery == Delivery::Grow;
        let growth = if grows { prompt * (prices.cache_write - prices.cache_read).max(0.0) } else { 0.0 };
        Self {
            lookup: (request + growth + catalog.settings.lookup_cost as f64) as f32,
            growth: growth as f32,
            token: (prices.cache_write + ahead * prices.cache_read) as f32,
        }
    }

    /// Whether to show `tokens` that have this `chance` of being needed. If they are, a look-up would bring
    /// the same tokens, so they are a loss only otherwise.
    pub fn favour(self, chance: f32, tokens: usize) -> bool {
        chance * self.lookup > (1.0 - chance) * (tokens + DISTRACTION_TOKENS) as f32 * self.token
    }

    /// As `favour`, for a tool that is about as likely as not to be needed later if it is not needed now.
    pub fn favour_guess(self, chance: f32, tokens: usize) -> bool {
        self.favour(chance, tokens / 2)
    }

    /// Whether to grow the list now for tools that have this `chance` of being needed.
    pub fn favour_growth(self, chance: f32) -> bool {
        chance * self.lookup >= self.growth
    }

    /// Whether a list that grows should take the `tokens` of all that it lacks, and so never grow again.
    pub fn favour_all(self, tokens: usize) -> bool {
        self.growth > 0.0 && tokens as f32 * self.token < self.lookup
    }
}
