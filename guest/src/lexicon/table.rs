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

/// A read-only map from a hash to a few numbers.
pub struct Table {
    /// A key's bucket is the key shifted right by this.
    pub shift: u32,
    /// Where each bucket begins in `keys`, and where the last ends.
    pub buckets: &'static [u32],
    /// Sorted.
    pub keys: &'static [u32],
    /// Where each key's numbers begin in `values`, and where the last end.
    pub starts: &'static [u32],
    pub values: &'static [u16],
}

pub fn key(hash: u64) -> u32 {
    (hash >> 32) as u32
}

impl Table {
    pub fn get(&self, hash: u64) -> &'static [u16] {
        let key = key(hash);
        let bucket = (key >> self.shift) as usize;
        (self.buckets[bucket] as usize..self.buckets[bucket + 1] as usize)
            .find(|&at| self.keys[at] == key)
            .map_or(&[], |at| &self.values[self.starts[at] as usize..self.starts[at + 1] as usize])
    }
}
