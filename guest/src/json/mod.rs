//! Reading and writing the JSON documents that cross the interface.

mod node;

use std::borrow::Cow;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::value::RawValue;

pub use self::node::Node;
pub(crate) use self::node::object;
use crate::error::{Error, ErrorKind};

/// Parses one input document; `shape` says what it should be. An empty string stands for `{}`.
pub fn parse<T: DeserializeOwned>(document: &str, what: &str, shape: &str) -> Result<T, Error> {
    let document = if document.trim().is_empty() { "{}" } else { document };
    let mended = |_| serde_json::from_str(&mend_surrogates(document));
    serde_json::from_str(document).or_else(mended).map_err(|error| {
        // Serde's own text quotes the offending value, which may be a user's message.
        let fault = if error.is_data() { "has a missing or wrongly typed value" } else { "is not JSON" };
        let (line, column) = (error.line(), error.column());
        let message = format!("the {what} {fault} at line {line}, column {column}; pass {shape}");
        Error::new(ErrorKind::InvalidInput, message)
    })
}

/// An object in its own order, with each value left as text. It may be of any depth.
pub type Object<'a> = IndexMap<Cow<'a, str>, &'a RawValue, FxBuildHasher>;

pub fn object(text: &str) -> Option<Object<'_>> {
    serde_json::from_str(text).ok()
}

/// The items of an array, each as text.
pub fn array(text: &str) -> Option<Vec<&str>> {
    Some(serde_json::from_str::<Vec<&RawValue>>(text).ok()?.into_iter().map(RawValue::get).collect())
}

/// Writes one of our own types, all of which have string keys and so cannot fail.
pub fn write<T: Serialize + ?Sized>(value: &T) -> String {
    serde_json::to_string(value).unwrap_or_default()
}

/// A short, stable digest, for noticing that something changed.
pub fn digest(bytes: &[u8]) -> u64 {
    xxhash_rust::xxh64::xxh64(bytes, 0)
}

/// For long documents, since in WebAssembly `==` compares one byte at a time.
pub fn is_same(a: &str, b: &str) -> bool {
    let ((a, a_rest), (b, b_rest)) = (a.as_bytes().as_chunks(), b.as_bytes().as_chunks());
    a.len() == b.len()
        && a_rest == b_rest
        && a.iter().zip(b).all(|(a, b)| u128::from_ne_bytes(*a) == u128::from_ne_bytes(*b))
}

/// Extends a digest with more bytes.
pub fn chain(digest: u64, bytes: &[u8]) -> u64 {
    xxhash_rust::xxh64::xxh64(bytes, digest)
}

/// Replaces each escaped lone surrogate, which JavaScript writes and `serde_json` refuses, with U+FFFD.
pub fn mend_surrogates(document: &str) -> Cow<'_, str> {
    let unit = |at: usize| {
        let digits = document.get(at..at + 6)?.strip_prefix("\\u")?;
        u16::from_str_radix(digits, 16).ok()
    };
    let (mut mended, mut copied, mut at) = (String::new(), 0, 0);
    while let Some(found) = document.get(at..).and_then(|rest| rest.find('\\')) {
        at += found;
        match unit(at) {
            Some(0xD800..=0xDBFF) if matches!(unit(at + 6), Some(0xDC00..=0xDFFF)) => at += 12,
            Some(0xD800..=0xDFFF) => {
                mended.push_str(&document[copied..at]);
                mended.push(char::REPLACEMENT_CHARACTER);
                at += 6;
                copied = at;
            }
            _ => at += 2,
        }
    }
    if copied == 0 { Cow::Borrowed(document) } else { Cow::Owned(mended + &document[copied..]) }
}

/// The position just past the string literal that opens at `start`.
pub fn string_end(bytes: &[u8], start: usize) -> usize {
    const ONES: u64 = u64::MAX / 255;
    let mut at = start + 1;
    // Most strings are short, and eight bytes at a time beats setting up a wider search.
    let find_quote = |from: usize| {
        let Some(word) = bytes.get(from..)?.first_chunk() else {
            return memchr::memchr(b'"', &bytes[from..]);
        };
        let others = u64::from_le_bytes(*word) ^ (ONES * u64::from(b'"'));
        match others.wrapping_sub(ONES) & !others & (ONES << 7) {
            0 => memchr::memchr(b'"', &bytes[from + 8..]).map(|found| found + 8),
            quotes => Some(quotes.trailing_zeros() as usize / 8),
        }
    };
    while let Some(found) = find_quote(at) {
        at += found + 1;
        if bytes[..at - 1].iter().rev().take_while(|&&byte| byte == b'\\').count() % 2 == 0 {
            return at;
        }
    }
    bytes.len()
}

/// The text of a string literal, or `None` for any other JSON value.
pub fn string(literal: &str) -> Option<Cow<'_, str>> {
    let inner = literal.strip_prefix('"')?.strip_suffix('"')?;
    let unescaped =
        || serde_json::from_str(literal).or_else(|_| serde_json::from_str(&mend_surrogates(literal)));
    if memchr::memchr(b'\\', inner.as_bytes()).is_some() {
        unescaped().ok().map(Cow::Owned)
    } else {
        Some(inner.into())
    }
}

/// Drops the white space between tokens, so that sizes and digests do not depend on layout.
pub fn compact(document: &str) -> Cow<'_, str> {
    let bytes = document.as_bytes();
    let (mut packed, mut copied, mut at) = (String::new(), 0, 0);
    while let Some(&byte) = bytes.get(at) {
        match byte {
            b'"' => at = string_end(bytes, at),
            b' ' | b'\n' | b'\r' | b'\t' => {
                packed.push_str(&document[copied..at]);
                at += 1;
                copied = at;
            }
            _ => at += 1,
        }
    }
    if copied == 0 { Cow::Borrowed(document) } else { Cow::Owned(packed + &document[copied..]) }
}

/// The text of the value under `key`, if `text` is an object that has it.
pub fn member<'a>(text: &'a str, key: &str) -> Option<&'a str> {
    Some(object(text)?.get(key)?.get())
}

/// The string under `key`; empty if there is none.
pub fn text_at<'a>(object: &Object<'a>, key: &str) -> Cow<'a, str> {
    object.get(key).and_then(|raw| string(raw.get())).unwrap_or_default()
}

/// One of our own types as a part of another document.
pub fn raw<T: Serialize + ?Sized>(value: &T) -> Box<RawValue> {
    serde_json::value::to_raw_value(value).unwrap_or_default()
}

/// An object with its keys in the order given, less those whose value is null. `json!` would sort them.
macro_rules! ordered {
    ($($key:literal: $value:expr),*) => {{
        let members = [$(($key, $crate::json::raw(&$value))),*].into_iter().filter(|(_, value)| value.get() != "null");
        $crate::json::raw(&members.collect::<indexmap::IndexMap<_, _, rustc_hash::FxBuildHasher>>())
    }};
}
pub(crate) use ordered;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_lone_surrogates_are_replaced() {
        assert_eq!(
            mend_surrogates(r#""\ud83d\ude00 \ud83d \\ud83d \ude00""#),
            r#""\ud83d\ude00 � \\ud83d �""#
        );
    }

    #[test]
    fn compacting_spares_strings() {
        assert_eq!(compact("{ \"a b\": [1, \"\\\" x\"]\n}"), r#"{"a b":[1,"\" x"]}"#);
    }

    #[test]
    fn a_parse_error_does_not_quote_the_input() {
        let error = parse::<Vec<u8>>(r#"["a secret"]"#, "list", "numbers").unwrap_err();
        assert!(!error.message.contains("secret"), "{error}");
    }
}
