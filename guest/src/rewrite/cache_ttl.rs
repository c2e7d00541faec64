//! Reads from a request's own cache markers how long it asks the provider to keep its prefix.

use memchr::memmem;
use serde::Deserialize;

use crate::settings::CacheTtl;

#[derive(Deserialize)]
struct Marker {
    ttl: Option<CacheTtl>,
}

/// The longest that a marker in `skeleton` asks for, if it has one. A text has its quotes escaped, and so
/// is never taken for a marker.
pub fn read(skeleton: &str) -> Option<CacheTtl> {
    let ttl_at = |at: usize| {
        let rest = &skeleton[at..];
        let key = ["\"cache_control\"", "\"cachePoint\""].iter().find_map(|key| rest.strip_prefix(key))?;
        let mut value = serde_json::Deserializer::from_str(key.trim_start().strip_prefix(':')?);
        Some(Marker::deserialize(&mut value).ok()?.ttl.unwrap_or(CacheTtl::FiveMinutes))
    };
    memmem::find_iter(skeleton.as_bytes(), "\"cache").filter_map(ttl_at).max()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_longest_marker_counts_and_no_text_does() {
        let (short, long) = (Some(CacheTtl::FiveMinutes), Some(CacheTtl::Hour));
        for (skeleton, expected) in [
            (r#"[{"cache_control":{"type":"ephemeral"}}]"#, short),
            (r#"[{"cache_control":{"ttl":"5m"}},{"cache_control" : {"ttl":"1h"}}]"#, long),
            (r#"[{"cachePoint":{"type":"default","ttl":"1h"}}]"#, long),
            (r#"[{"cache_control":null},{"cache":{"ttl":"1h"}},"cache_control"]"#, None),
            (r#"["{\"cache_control\":{\"ttl\":\"1h\"}}"]"#, None),
        ] {
            assert_eq!(read(skeleton), expected, "{skeleton}");
        }
    }
}
