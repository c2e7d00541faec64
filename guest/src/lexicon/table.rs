//! The format of the compiled lexicon, shared by the build script that writes it and the crate.

/// What a phrasing weight is counted in; eight bits of them are stored.
pub const WEIGHT_STEP: f32 = 0.04;

/// Paired with the hash of a foreign word, which is matched as written.
pub const VERBATIM: u64 = 1;

/// Paired with the hash of the beginning of a foreign word.
pub const PREFIX: u64 = 2;

/// Paired with a term that an alias leads to, to find the terms that it leads to as well.
pub const SIBLING: u64 = 3;

/// The lists of `data/words.toml`, as bits.
#[derive(Clone, Copy)]
pub enum Class {
    Stop = 1,
    ForeignStop = 2,
    SmallTalk = 4,
    Playful = 8,
    Assent = 16,
    Generic = 32,
    Joining = 64,
    LookUp = 128,
    MainVerb = 256,
    RareVerb = 512,
}

/// A hash as the tables are keyed by it.
pub fn key(hash: u64) -> u32 {
    (hash >> 32) as u32
}
