//! Terms: the stems that texts are matched by, kept as hashes.

use rust_stemmers::{Algorithm, Stemmer};

/// The hash of a stem, or of two neighbouring stems.
pub type Term = u64;

/// Cyrillic words are cut to this many letters, which removes most of their endings.
const CYRILLIC_STEM: usize = 5;

const FNV_START: u64 = 0xcbf2_9ce4_8422_2325;

/// The hash of a word as it is written (FNV-1a, then mixed so that every bit is usable).
pub fn hash(word: &str) -> u64 {
    mix(word.bytes().fold(FNV_START, fnv_step))
}

/// The hashes of the first byte of `word`, of its first two, and so on.
pub fn opening_hashes(word: &str) -> impl Iterator<Item = u64> {
    word.bytes().scan(FNV_START, |state, byte| {
        *state = fnv_step(*state, byte);
        Some(mix(*state))
    })
}

fn fnv_step(state: u64, byte: u8) -> u64 {
    (state ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
}

/// The term of a folded word.
pub fn term(word: &str) -> Term {
    if word.len() > 3 && word.bytes().all(|byte| byte.is_ascii_lowercase()) {
        return hash(&Stemmer::create(Algorithm::English).stem(word));
    }
    if word.starts_with(|c| ('а'..='я').contains(&c)) {
        return hash(word.char_indices().nth(CYRILLIC_STEM).map_or(word, |(end, _)| &word[..end]));
    }
    hash(word)
}

/// The term of two words in a row.
pub fn pair(first: Term, second: Term) -> Term {
    mix(first.rotate_left(21) ^ second)
}

fn mix(value: u64) -> u64 {
    let value = (value ^ (value >> 32)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    value ^ (value >> 29)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn inflections_share_a_term() {
        assert_eq!(term("schedules"), term("scheduling"));
        assert_eq!(term("погода"), term("погоду"));
        assert_ne!(term("news"), term("new"));
        assert_ne!(term("dispatch"), term("patch"));
    }

    #[test]
    fn pairs_are_ordered() {
        assert_ne!(pair(term("turn"), term("off")), pair(term("off"), term("turn")));
    }
}
