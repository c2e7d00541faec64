//! The tokens that a provider reports, in any format.

use serde::Serialize;

use crate::json::Node;

const READ: &[&str] = &[
    "prompt_tokens_details.cached_tokens",
    "input_tokens_details.cached_tokens",
    "cache_read_input_tokens",
    "cacheReadInputTokens",
    "prompt_cache_hit_tokens",
    "cachedContentTokenCount",
    "cached_content_token_count",
    "total_cached_tokens",
];
const WRITTEN: &[&str] = &[
    "prompt_tokens_details.cache_write_tokens",
    "input_tokens_details.cache_write_tokens",
    "cache_creation_input_tokens",
    "cacheWriteInputTokens",
];
/// The counts of a whole prompt, cached tokens included.
const WHOLE: &[&str] = &["prompt_tokens", "promptTokenCount", "prompt_token_count", "total_input_tokens"];
const INPUT: &[&str] = &["input_tokens", "inputTokens"];
const OUTPUT: &[&str] = &[
    "completion_tokens",
    "output_tokens",
    "outputTokens",
    "candidatesTokenCount",
    "candidates_token_count",
    "total_output_tokens",
];
/// Gemini counts these beside the output.
const THOUGHTS: &[&str] = &["thoughtsTokenCount", "thoughts_token_count", "total_thought_tokens"];

#[derive(Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct Usage {
    /// Those outside the provider's cache.
    input_tokens: u64,
    cache_read_tokens: u64,
    cache_write_tokens: u64,
    output_tokens: u64,
}

impl Usage {
    pub fn of(response: &Node) -> Option<Self> {
        Self::read(&response["usage"])
            .or_else(|| Self::read(response.either(["usageMetadata", "usage_metadata"])))
    }

    pub fn read(usage: &Node) -> Option<Self> {
        let count = |paths: &[&'static str]| {
            let counts = paths
                .iter()
                .filter_map(|path| path.split('.').fold(usage, |node, key| &node[key]).raw().parse().ok());
            counts.into_iter().find(|&count: &u64| count > 0).unwrap_or(0)
        };
        let (read, written, whole) = (count(READ), count(WRITTEN), count(WHOLE));
        let (given, output) = (whole.max(count(INPUT)), count(OUTPUT).saturating_add(count(THOUGHTS)));
        let is_whole = whole > 0 || !usage["input_tokens_details"].is_null();
        [given, read, written, output].iter().any(|&count| count > 0).then_some(Self {
            input_tokens: if is_whole { given.saturating_sub(read).saturating_sub(written) } else { given },
            cache_read_tokens: read,
            cache_write_tokens: written,
            output_tokens: output,
        })
    }
}
