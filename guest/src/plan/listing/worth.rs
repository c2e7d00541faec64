//! Whether hiding tools lowers the bill of a caller that would otherwise send them all.
//!
//! Hiding saves on every request, but look-ups and cards cost something, and a prompt that is too short for
//! the provider's cache is billed in full. So a short and a long conversation are priced both ways.

use crate::catalog::{Catalog, ToolId};
use crate::plan::listing::head::bridge_flags;
use crate::plan::listing::pick;
use crate::plan::memory::state::Head;
use crate::plan::texts::directory::Listing;
use crate::settings::Prices;

/// The turns of the conversations that are priced.
const TURNS: [usize; 2] = [1, 8];

/// A typical turn: its requests, and the tokens that each adds to the history.
const REQUESTS: usize = 3;
const GROWTH: f64 = 330.0;

/// The look-ups and the cards of a first turn, with every tool hidden. Later turns find more and more of them in view.
const LOOK_UPS: f64 = 1.35;
const CARDS: f64 = 2.9;

/// Providers count fewer tokens in some text than its bytes suggest, so a list is made this much longer.
const MARGIN: f64 = 1.1;

/// A card's size as a share of its definition's.
const CARD_SHARE: f64 = 0.8;

/// The number of look-ups is the least certain figure, and each reads the system prompt. Where that is long,
/// hiding must promise to save up to this share.
const DOUBT: f64 = 0.1;

/// An agent with so many tools of its own needs a server's in only this share of its turns.
const AGENTS_TOOLS: usize = 4;
const AGENTS_SHARE: f64 = 0.5;

/// What a request has besides its tools, and what it costs.
#[derive(Clone, Copy)]
pub struct Prompt {
    pub system_tokens: usize,
    pub prices: Prices,
}

impl Prompt {
    /// The cost of so many `turns` with `bytes` of tools, when this `part` of the tools is hidden and a card has `card` tokens.
    fn cost(self, bytes: usize, turns: usize, (part, card): (f64, f64)) -> f64 {
        let Prices { cache_read, cache_write, smallest_prefix, .. } = self.prices;
        let price = |earlier: f64, now: f64| match earlier >= smallest_prefix {
            true => earlier * cache_read + (now - earlier) * cache_write,
            false if now >= smallest_prefix => now * cache_write,
            false => now,
        };
        let (mut size, mut cost) = ((self.system_tokens + bytes / 4) as f64, 0.0);
        for turn in 0..turns {
            let share = part / (1.0 + turn as f64).sqrt();
            cost += share * LOOK_UPS * price(size, size);
            for growth in [share * CARDS * card].into_iter().chain([GROWTH; REQUESTS - 1]) {
                cost += price(size, size + growth);
                size += growth;
            }
        }
        cost
    }

    /// The bill with `head` as a share of that with every tool, in the worse case.
    fn share(self, catalog: &Catalog, head: &Head, every_tool: usize) -> f64 {
        let cards: Vec<f64> = head
            .hidden(catalog)
            .into_iter()
            .map(|id| catalog.tools[id].tokens() as f64 * CARD_SHARE)
            .collect();
        let slimmable =
            catalog.permitted().count().saturating_sub(catalog.core.len()).max(cards.len()).max(1);
        let served = if catalog.core.len() >= AGENTS_TOOLS { AGENTS_SHARE } else { 1.0 };
        // The tools that do the most have the longest cards, and are needed the most.
        let card = cards.iter().map(|card| card * card).sum::<f64>() / cards.iter().sum::<f64>().max(1.0);
        let (bytes, hiding) = (head.bytes(catalog), (served * cards.len() as f64 / slimmable as f64, card));
        TURNS
            .map(|turns| self.cost(bytes, turns, hiding) / self.cost(every_tool, turns, (0.0, 0.0)))
            .into_iter()
            .fold(0.0, f64::max)
    }

    /// `head`, or a longer one if the cache makes that cheaper. `None` if sending every tool is cheapest.
    pub fn cheapest(self, catalog: &Catalog, head: Head, map: &Listing) -> Option<Head> {
        let is_told_to = catalog.settings.min_estimated_reduction_percent == 0.0;
        let deferred: usize = catalog.tools.iter().filter(|tool| tool.deferred).map(|tool| tool.bytes).sum();
        let every_tool =
            catalog.permitted().map(|id| catalog.tools[id].bytes).sum::<usize>().saturating_sub(deferred);
        let doubt = DOUBT * self.system_tokens as f64 / (self.system_tokens + every_tool / 16 + 1) as f64;
        let wanted = ((self.prices.smallest_prefix * MARGIN) as usize).saturating_sub(self.system_tokens) * 4;
        let heads = [lengthened(catalog, &head, map, wanted), Some(head)].into_iter().flatten();
        let priced = heads.map(|head| (self.share(catalog, &head, every_tool), head));
        priced
            .min_by(|a, b| a.0.total_cmp(&b.0))
            .filter(|(share, _)| *share < 1.0 - doubt || is_told_to)
            .map(|(_, head)| head)
    }
}

/// `head` with the likeliest of its hidden tools, until it has `bytes`. `None` if it has them already, or never would.
fn lengthened(catalog: &Catalog, head: &Head, map: &Listing, bytes: usize) -> Option<Head> {
    let mut missing = bytes.checked_sub(head.bytes(catalog))?;
    let bridge: Vec<&str> =
        head.tools.iter().map(String::as_str).filter(|name| catalog.find(name).is_none()).collect();
    let (mut ids, mut rest): (Vec<ToolId>, _) =
        (head.ids(catalog), catalog.by_demand(&head.hidden(catalog)).into_iter());
    loop {
        while missing > 0 {
            ids.push(rest.next()?);
            missing = missing.saturating_sub(catalog.tools[*ids.last()?].bytes);
        }
        let mut longer =
            Head::of(catalog, pick::unseen(catalog, ids.clone(), &bridge_flags(catalog)), &bridge);
        longer.write_directory(catalog, map);
        // The directory has shrunk meanwhile.
        missing = bytes.saturating_sub(longer.bytes(catalog));
        if missing == 0 {
            return Some(longer);
        }
    }
}
