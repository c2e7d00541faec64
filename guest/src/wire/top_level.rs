//! Reads a request's own keys. `messages` is most of it, and so is read in the same scan.

use std::borrow::Cow;
use std::fmt;

use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::chat::Message;
use super::history::List;
use crate::json;

pub type Messages<'a> = List<Message<'a>>;

/// The keys of `skeleton`, if it is an object, and its `messages`, if those are a list of messages.
pub fn read(skeleton: &str) -> Option<(json::Object<'_>, Messages<'_>)> {
    let mut reader = serde_json::Deserializer::from_str(skeleton);
    match reader.deserialize_map(TopLevel) {
        Ok(read) if reader.end().is_ok() => Some(read),
        _ => Some((json::object(skeleton)?, None)),
    }
}

struct TopLevel;

impl<'a> Visitor<'a> for TopLevel {
    type Value = (json::Object<'a>, Messages<'a>);

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a request")
    }

    fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let (mut keys, mut messages) = Self::Value::default();
        while let Some(key) = map.next_key::<Cow<str>>()? {
            if key == "messages" {
                messages = map.next_value()?;
                // The keys only tell whether it is there.
                keys.insert(key, if messages.is_some() { RawValue::TRUE } else { RawValue::NULL });
            } else {
                keys.insert(key, map.next_value()?);
            }
        }
        Ok((keys, messages))
    }
}
