//! What a model's tokens cost, from the table in `prices.json` and the user's `prices` over it.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

/// Prices by a part of a model's id. The key `default` is part of every id.
pub type PriceTable = BTreeMap<String, BTreeMap<String, f64>>;

static SHIPPED: LazyLock<PriceTable> =
    LazyLock::new(|| serde_json::from_str(include_str!("prices.json")).unwrap_or_default());

/// The lifetime that a request's cache markers ask for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
pub enum CacheTtl {
    #[serde(rename = "5m")]
    FiveMinutes,
    #[serde(rename = "1h")]
    Hour,
}

/// Multiples of the price of an input token that no cache touches.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
pub struct Prices {
    pub cache_read: f64,
    pub cache_write: f64,
    pub output: f64,
    /// How long the provider keeps a prefix that is not read again.
    pub cache_seconds: f64,
    /// The fewest tokens that it caches. A shorter prompt is billed in full every time.
    pub smallest_prefix: f64,
    /// US dollars for a million uncached input tokens, for the reports. It is 0 where the user gave none.
    pub usd_per_million: f64,
}

impl Prices {
    /// For each price, the user's table beats the shipped one, and within a table the longest key wins.
    /// The prices of an hour's cache come between the two.
    pub fn of(model: &str, ttl: Option<CacheTtl>, own: &PriceTable) -> Self {
        let spelt = |id: &str| id.to_lowercase().replace(['.', '_', ' '], "-");
        let model = spelt(model);
        let price = |name: &str, for_an_hour: Option<f64>| {
            let in_table = |table: &PriceTable| {
                let rows =
                    table.iter().filter(|(key, row)| row.contains_key(name) && model.contains(&spelt(key)));
                let row = rows.max_by_key(|(key, _)| key.len()).map(|(_, row)| row).or(table.get("default"));
                row?.get(name).copied()
            };
            let asked = for_an_hour.filter(|_| ttl == Some(CacheTtl::Hour));
            in_table(own).or(asked).or_else(|| in_table(&SHIPPED)).unwrap_or_default()
        };
        Self {
            cache_read: price("cache_read", None),
            cache_write: price("cache_write", Some(2.0)),
            output: price("output", None),
            cache_seconds: price("cache_seconds", Some(3600.0)),
            smallest_prefix: price("smallest_prefix", None),
            usd_per_million: price("usd_per_million", None),
        }
    }
}
