//! The format of the compiled lexicon, shared by the build script that writes it and the crate.

use phf_shared::ptrhash;

/// A phrasing entry is a document's number above this many bits of weight, counted in steps.
pub const WEIGHT_BITS: u32 = 6;
pub const WEIGHT_STEP: f32 = 0.16;

/// A dictionary entry is a language's number above this many bits of meaning.
pub const MEANING_BITS: u32 = 10;

/// The lists of a language that come before its concepts among the meanings.
pub const LISTS: [Class; 4] = [Class::ForeignStop, Class::SmallTalk, Class::Assent, Class::Clitic];

/// Paired with the hash of the beginning of a foreign word.
pub const PREFIX: u64 = 2;

/// Paired with a term that an alias leads to, to find the terms that it leads to as well.
pub const SIBLING: u64 = 3;

/// The lists of `data/words.toml` and of each language, as bits.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Class {
    Stop = 1,
    ForeignStop = 2,
    SmallTalk = 4,
    Playful = 8,
    Assent = 16,
    Generic = 32,
    Clitic = 64,
    LookUp = 128,
    Filler = 256,
    Asking = 512,
    Wishing = 1024,
    Refusing = 2048,
    Linking = 4096,
    Several = 8192,
}

/// A perfect hash table from a hash to a few numbers. Plain bytes take a third of the room of a `phf::Map`.
pub struct Table {
    pub seed: u64,
    pub pilots: &'static [u8],
    pub remap: &'static [u32],
    /// For each key, three bytes of its hash and three for where its numbers begin; then a row for the end.
    pub rows: &'static [u8],
    pub numbers: &'static [u8],
}

/// The hash that places a key. Keys are hashes already, so this only stirs the seed in.
pub fn place(key: &u64, seed: &u64) -> u64 {
    (key ^ seed).rotate_left(26).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

impl Table {
    #[inline(always)]
    pub fn get(&self, key: u64) -> impl ExactSizeIterator<Item = u16> + Clone + use<> {
        let rows: &[[u8; 6]] = self.rows.as_chunks().0;
        let hash = place(&key, &self.seed);
        let at = ptrhash::get_index(self.seed, hash, self.pilots, self.remap, rows.len() - 1) as usize;
        let start = |row: [u8; 6]| u32::from_le_bytes([row[3], row[4], row[5], 0]) as usize;
        let is_there = rows[at][..3] == key.to_le_bytes()[..3];
        let range = if is_there { start(rows[at])..start(rows[at + 1]) } else { 0..0 };
        self.numbers.as_chunks().0[range].iter().map(|&bytes| u16::from_le_bytes(bytes))
    }
}
