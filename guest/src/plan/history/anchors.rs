//! Gives each item of a transcript a name that stays the same from request to request.
//!
//! The name is a digest of how the item begins, and its number among those that begin alike. When a window
//! slides past some of those, the numbers must not start again from 1.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::transcript::{Item, Role};
use crate::json;

/// Hosts cut a long string to its first and last characters, this many of each.
pub const STUB: (usize, usize) = (208, 48);

const KEY_BYTES: usize = 200;

/// For each beginning of user messages: how many have left the history, and the marks of those in it.
pub type Openings = BTreeMap<u32, (usize, Vec<Marks>)>;

/// Digests of a message and of the item before it, which tell it from others that begin alike.
type Marks = (u16, u16);

/// The anchor of each item, which is empty for the assistant's, given the openings of the last request.
pub fn assign(items: &[Item], before: &Openings) -> (Vec<String>, Openings) {
    let beginnings: Vec<u32> = items.iter().map(beginning).collect();
    let mut openings = Openings::new();
    for (at, item) in items.iter().enumerate().filter(|(_, item)| item.role == Role::User) {
        let previous = at.checked_sub(1).map_or(0, |at| mark(&items[at]));
        openings.entry(beginnings[at]).or_default().1.push((mark(item), previous));
    }
    for (digest, (gone, marks)) in &mut openings {
        *gone = before.get(digest).map_or(0, |(gone, earlier)| gone + shift(earlier, marks));
    }
    let mut seen: FxHashMap<u32, usize> =
        openings.iter().map(|(&digest, &(gone, _))| (digest, gone)).collect();
    let anchor = |(item, digest): (&Item, u32)| {
        if item.role == Role::Assistant {
            return String::new();
        }
        let repeats = seen.entry(digest).or_default();
        *repeats += 1;
        spelt(digest, *repeats)
    };
    (items.iter().zip(beginnings).map(anchor).collect(), openings)
}

/// `{digest:08x}.{repeats}`, which `format!` is slow to write for every item of a long history.
fn spelt(digest: u32, repeats: usize) -> String {
    let mut anchor = String::with_capacity(12);
    (0..8)
        .rev()
        .filter_map(|at| char::from_digit(digest >> (4 * at) & 15, 16))
        .for_each(|digit| anchor.push(digit));
    anchor + "." + itoa::Buffer::new().format(repeats)
}

fn beginning(item: &Item) -> u32 {
    // Hosts add context to a message and later take it off, always after a blank line.
    let key = match item.role {
        Role::User => item.text.trim().split("\n\n").next().unwrap_or_default(),
        Role::Tool => &item.id,
        Role::Assistant => return 0,
    };
    json::chain(item.role as u64, &key.as_bytes()[..key.len().min(KEY_BYTES)]) as u32
}

/// A digest that is the same for a text and for its stub.
fn mark(item: &Item) -> u16 {
    let text = if item.role == Role::Tool { &item.id } else { &item.text }.as_bytes();
    let (head, tail) = (&text[..text.len().min(STUB.0)], &text[text.len().saturating_sub(STUB.1)..]);
    json::chain(json::digest(head), tail) as u16
}

/// How many of the `earlier` messages have gone from the front: the fewest that explain `now` best.
fn shift(earlier: &[Marks], now: &[Marks]) -> usize {
    let likeness = |gone: usize| -> usize {
        let alike = earlier[gone..].iter().zip(now).filter(|(a, b)| a.0 == b.0);
        alike.map(|(a, b)| 2 + usize::from(a.1 == b.1)).sum()
    };
    let mut best = (likeness(0), 0);
    for gone in 1..earlier.len() {
        if best.0 < 3 * (earlier.len() - gone) && likeness(gone) > best.0 {
            best = (likeness(gone), gone);
        }
    }
    best.1
}
