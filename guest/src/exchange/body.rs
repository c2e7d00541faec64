//! Reads a request's body, which may be compressed.

use std::io::Read;

use base64::{Engine, prelude::BASE64_STANDARD};
use flate2::read::{MultiGzDecoder, ZlibDecoder};

use super::refusals::Refusal;
use crate::json::Node;

/// Above what any provider takes.
const MOST_BYTES: usize = 128 << 20;

/// The request in `body`, which is base64 if it has an `encoding`.
pub fn read(body: String, encoding: &str) -> Result<Node, Refusal> {
    let text = if encoding.is_empty() { Some(body) } else { unpack(&body, &encoding.to_lowercase()) };
    let request = Node::parse(text.ok_or(Refusal::Compressed)?);
    if request.is_object() { Ok(request) } else { Err(Refusal::Unreadable) }
}

fn unpack(body: &str, encoding: &str) -> Option<String> {
    let packed = BASE64_STANDARD.decode(body).ok()?;
    let reader: Box<dyn Read> = match encoding {
        "identity" => Box::new(&packed[..]),
        "gzip" | "x-gzip" => Box::new(MultiGzDecoder::new(&packed[..])),
        "deflate" => Box::new(ZlibDecoder::new(&packed[..])),
        "zstd" => Box::new(ruzstd::decoding::StreamingDecoder::new(&packed[..]).ok()?),
        _ => return None,
    };
    let mut text = String::new();
    (reader.take(MOST_BYTES as u64).read_to_string(&mut text).ok()? < MOST_BYTES).then_some(text)
}
