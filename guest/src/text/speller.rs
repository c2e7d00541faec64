//! Finds the vocabulary word nearest to a misspelt one.

use std::borrow::Cow;

/// `(shelf, letter set, start in the letters)` of a word.
pub type Entry = (u16, u32, u32);

/// A vocabulary shelved by first letter and length, so that a look-up compares few words.
#[derive(Default)]
pub struct Speller {
    /// The words, end to end.
    pub letters: Cow<'static, str>,
    /// Sorted by shelf.
    pub entries: Cow<'static, [Entry]>,
}

impl Speller {
    /// Whether a word can be corrected or be a correction. Shorter words have too many neighbours.
    pub fn accepts(word: &str) -> bool {
        (4..=24).contains(&word.len()) && word.bytes().all(|byte| byte.is_ascii_lowercase())
    }

    pub fn shelf(word: &str) -> u16 {
        u16::from(word.as_bytes()[0]) << 8 | word.len() as u16
    }

    pub fn entry(word: &str, start: usize) -> Entry {
        (Self::shelf(word), letter_set(word), start as u32)
    }

    /// Adds a word. Call `sort` before the next look-up.
    pub fn add(&mut self, word: &str) {
        if Self::accepts(word) {
            self.entries.to_mut().push(Self::entry(word, self.letters.len()));
            self.letters.to_mut().push_str(word);
        }
    }

    pub fn sort(&mut self) {
        self.entries.to_mut().sort_unstable_by_key(|&(shelf, _, start)| (shelf, start));
    }

    pub fn has(&self, word: &str) -> bool {
        let (shelf, letters, _) = Self::entry(word, 0);
        let from = self.entries.partition_point(|entry| entry.0 < shelf);
        let mut shelved = self.entries[from..].iter().take_while(|entry| entry.0 == shelf);
        shelved.any(|&(_, set, start)| set == letters && self.letters[start as usize..].starts_with(word))
    }

    /// Calls `each` with every word within one edit of `word` (two for a long word), and its distance.
    pub fn near<'a>(&'a self, word: &str, mut each: impl FnMut(&'a str, usize)) {
        let bytes = word.as_bytes();
        let reach = if word.len() >= 9 { 2 } else { 1 };
        let letters = letter_set(word);
        // People seldom get the first letter wrong, except by swapping it with the second.
        for first in [bytes[0]].into_iter().chain((bytes[1] != bytes[0]).then_some(bytes[1])) {
            let shelf = u16::from(first) << 8 | word.len() as u16;
            let spread = if first == bytes[0] { reach } else { 0 };
            let from = self.entries.partition_point(|entry| entry.0 < shelf - spread);
            for &(found, set, start) in
                self.entries[from..].iter().take_while(|entry| entry.0 <= shelf + spread)
            {
                if (set & !letters).count_ones().max((letters & !set).count_ones()) > u32::from(reach) {
                    continue;
                }
                let candidate = &self.letters[start as usize..][..usize::from(found & 0xff)];
                if let Some(distance) = distance(word, candidate, usize::from(reach)) {
                    each(candidate, distance);
                }
            }
        }
    }
}

/// The edit distance, if it is within `reach`. Shared ends are cut first, which settles most pairs.
fn distance(a: &str, b: &str, reach: usize) -> Option<usize> {
    let front = a.bytes().zip(b.bytes()).take_while(|(x, y)| x == y).count();
    let (a, b) = (&a[front..], &b[front..]);
    let back = a.bytes().rev().zip(b.bytes().rev()).take_while(|(x, y)| x == y).count();
    let (a, b) = (&a[..a.len() - back], &b[..b.len() - back]);
    let strays = |a: &str, b: &str| {
        let nearby =
            |at: usize| &b.as_bytes()[at.saturating_sub(reach).min(b.len())..(at + reach + 1).min(b.len())];
        a.bytes().enumerate().filter(|(at, byte)| !nearby(*at).contains(byte)).count()
    };
    if (reach == 1 && a.len().max(b.len()) > 2) || strays(a, b) > reach {
        return None;
    }
    Some(strsim::osa_distance(a, b)).filter(|&distance| distance <= reach)
}

fn letter_set(word: &str) -> u32 {
    word.bytes().fold(0, |set, byte| set | 1 << (byte & 31))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_finds_slips_and_nothing_further() {
        let mut speller = Speller::default();
        ["weather", "whether", "calendar", "screenshot", "patch"]
            .into_iter()
            .for_each(|word| speller.add(word));
        speller.sort();
        let near = |word| {
            let mut found = Vec::new();
            speller.near(word, |candidate, _| found.push(candidate));
            found
        };
        assert_eq!(near("waether"), ["weather", "whether"]);
        assert_eq!(near("aclendar"), ["calendar"]);
        assert_eq!(near("scrensoht"), ["screenshot"]);
        assert!(near("dispatch").is_empty());
    }
}
