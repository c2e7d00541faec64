//! Sentence vectors of the tools: which texts to embed, and how near a message is to each tool.

use std::ops::Range;

use base64::{Engine, prelude::BASE64_STANDARD};

use super::{Catalog, ToolId};
use crate::error::{Error, ErrorKind};
use crate::lexicon::HINTS;
use crate::text::{self, Piece};

/// Encoders read a few hundred tokens at most, and a description's start says the most.
const LONGEST_DESCRIPTION: usize = 400;

/// The SIMD width in bytes. Rows are padded to it.
const LANES: usize = 16;

/// Unit vectors as rows of bytes: one for each permitted tool's definition, then one a phrasing.
pub struct Vectors {
    dimensions: usize,
    rows: Vec<i8>,
    /// What a row's bytes are multiplied by.
    scales: Vec<f32>,
    /// Each tool's rows: its definition's first.
    spans: Vec<(ToolId, Range<usize>)>,
}

/// How near a text is to one tool, as cosines.
pub struct Nearness {
    pub tool: ToolId,
    pub definition: f32,
    /// The mean over its three nearest phrasings, if it has any.
    pub phrasing: Option<f32>,
}

impl Catalog {
    /// The texts whose vectors `set_vectors` takes, in order.
    pub fn passages(&self) -> Vec<String> {
        self.passages_by_tool().into_iter().flat_map(|(_, passages)| passages).collect()
    }

    /// Supplies one vector for each passage, end to end, as base64 of little-endian f32.
    pub fn set_vectors(&mut self, encoded: &str) -> Result<(), Error> {
        let mut count = 0;
        let mut spans = Vec::new();
        for (id, passages) in self.passages_by_tool() {
            spans.push((id, count..count + passages.len()));
            count += passages.len();
        }
        let bytes = decode(encoded)?;
        if count == 0 && bytes.is_empty() {
            return Ok(());
        }
        if count == 0 || bytes.is_empty() || !bytes.len().is_multiple_of(count * 4) {
            return Err(refuse(format!("{} bytes do not make {count} vectors of one length", bytes.len())));
        }
        let dimensions = bytes.len() / 4 / count;
        let (mut rows, mut scales) = (Vec::with_capacity(count * dimensions), Vec::with_capacity(count));
        for vector in bytes.chunks(dimensions * 4) {
            let (row, scale) = quantise(vector, i8::MAX.into())?;
            rows.extend(row.into_iter().map(|value| value as i8));
            scales.push(scale);
        }
        self.vectors = Some(Vectors { dimensions, rows, scales, spans });
        Ok(())
    }

    fn passages_by_tool(&self) -> Vec<(ToolId, Vec<String>)> {
        let passages = |id: ToolId| {
            let tool = &self.tools[id];
            let mut title: Vec<String> = Vec::new();
            text::scan(&format!("{} {}", tool.source(), tool.short_name()), |piece| match piece {
                Piece::Word("mcp") | Piece::Joined(_) => {}
                Piece::Word(word) | Piece::Unspaced(word) => title.push(word.to_owned()),
            });
            let description: String = tool.own_description().chars().take(LONGEST_DESCRIPTION).collect();
            let shipped = self.hints.shipped.iter().position(|&subject| subject == Some(id));
            let own = self.settings.hints.iter().filter(|(name, _)| self.names.get(name).contains(&id));
            let mut passages = vec![format!("{}: {description}", title.join(" "))];
            passages
                .extend(shipped.into_iter().flat_map(|hint| HINTS[hint].examples.lines().map(str::to_owned)));
            passages.extend(own.flat_map(|(_, hint)| hint.examples.iter().cloned()));
            (id, passages)
        };
        self.permitted().map(passages).collect()
    }
}

impl Vectors {
    /// How near the vector in `encoded` is to each permitted tool.
    pub fn nearness(&self, encoded: &str) -> Result<Vec<Nearness>, Error> {
        let bytes = decode(encoded)?;
        if bytes.len() != self.dimensions * 4 {
            let (given, expected) = (bytes.len() / 4, self.dimensions);
            return Err(refuse(format!(
                "a message's vector has {given} dimensions and the tools' have {expected}"
            )));
        }
        // Eleven bits keep the sum of a row's products inside 32 bits, up to 16,000 dimensions.
        let (query, scale) = quantise(&bytes, 1023.0)?;
        let cosine = |row: usize| {
            dot(&self.rows[row * query.len()..][..query.len()], &query) as f32 * scale * self.scales[row]
        };
        let near = |(tool, rows): &(ToolId, Range<usize>)| {
            let mut best = [f32::MIN; 3];
            for cosine in rows.clone().skip(1).map(cosine) {
                if cosine > best[0] {
                    best[0] = cosine;
                    best.sort_by(f32::total_cmp);
                }
            }
            let found = &best[3 - (rows.len() - 1).min(3)..];
            let phrasing = (!found.is_empty()).then(|| found.iter().sum::<f32>() / found.len() as f32);
            Nearness { tool: *tool, definition: cosine(rows.start), phrasing }
        };
        Ok(self.spans.iter().map(near).collect())
    }
}

fn decode(encoded: &str) -> Result<Vec<u8>, Error> {
    BASE64_STANDARD.decode(encoded).map_err(|_| refuse("a vector is not base64".to_owned()))
}

fn refuse(fault: String) -> Error {
    let message =
        format!("{fault}; embed every passage with one encoder and pass base64 of little-endian f32");
    Error::new(ErrorKind::InvalidInput, message)
}

/// Whole numbers up to `limit`, padded to the SIMD width, and the factor that makes them a unit vector.
fn quantise(bytes: &[u8], limit: f32) -> Result<(Vec<i16>, f32), Error> {
    let values = bytes.as_chunks().0.iter().map(|&chunk| f32::from_le_bytes(chunk));
    let length = values.clone().map(|value| value * value).sum::<f32>().sqrt();
    if !length.is_finite() {
        return Err(refuse("a vector holds a number that is not finite".to_owned()));
    }
    let step = values.clone().fold(0.0, |most, value| value.abs().max(most)) / limit;
    let mut row: Vec<i16> = values.map(|value| (value / step + 0.5).floor() as i16).collect();
    row.resize(row.len().next_multiple_of(LANES), 0);
    Ok((row, if length > 0.0 { step / length } else { 0.0 }))
}

#[cfg(target_feature = "simd128")]
fn dot(row: &[i8], query: &[i16]) -> i32 {
    use std::arch::wasm32 as simd;

    let mut sums = simd::i32x4_splat(0);
    for (row, query) in row.as_chunks::<LANES>().0.iter().zip(query.as_chunks::<LANES>().0) {
        // SAFETY: both chunks have 16 elements, and WebAssembly loads need no alignment.
        let (bytes, low, high) = unsafe {
            let query = query.as_ptr();
            (
                simd::v128_load(row.as_ptr().cast()),
                simd::v128_load(query.cast()),
                simd::v128_load(query.add(8).cast()),
            )
        };
        sums = simd::i32x4_add(sums, simd::i32x4_dot_i16x8(simd::i16x8_extend_low_i8x16(bytes), low));
        sums = simd::i32x4_add(sums, simd::i32x4_dot_i16x8(simd::i16x8_extend_high_i8x16(bytes), high));
    }
    let lanes = [
        simd::i32x4_extract_lane::<0>(sums),
        simd::i32x4_extract_lane::<1>(sums),
        simd::i32x4_extract_lane::<2>(sums),
        simd::i32x4_extract_lane::<3>(sums),
    ];
    lanes.into_iter().fold(0, i32::wrapping_add)
}

/// Whole numbers add up the same in any order, so this equals the SIMD version exactly.
#[cfg(not(target_feature = "simd128"))]
fn dot(row: &[i8], query: &[i16]) -> i32 {
    row.iter().zip(query).map(|(&a, &b)| i32::from(a) * i32::from(b)).fold(0, i32::wrapping_add)
}
