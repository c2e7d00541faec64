//! How long a request's tool list may be.

use super::endpoint::Endpoint;
use crate::catalog::Catalog;

/// The most tools that OpenAI's chat API takes, and those that copied it.
pub const CHAT_TOOLS: usize = 128;
const GEMINI_TOOLS: usize = 512;

const CAPPED_HOSTS: [&str; 9] = [
    "api.openai.com",
    "*.openai.azure.com",
    "*.cognitiveservices.azure.com",
    "*.githubcopilot.com",
    "api.moonshot.*",
    "api.kimi.com",
    "api.groq.com",
    "api.deepseek.com",
    "api.x.ai",
];

/// How the ids begin of models that only OpenAI serves, so that its cap holds behind any gateway.
const CAPPED_MODELS: [&str; 8] = ["gpt-3", "gpt-4", "gpt-5", "gpt-6", "chatgpt", "o1", "o3", "o4"];

/// The tokens for all tools where the framework hides some and does not say how much room there is.
const UNKNOWN_ROOM: usize = 64_000;

#[derive(Clone, Copy)]
pub struct Limits {
    pub tools: usize,
    pub tokens: usize,
    /// Whether a description may have only 1,024 characters, as Azure documents.
    pub has_short_descriptions: bool,
}

pub fn is_azure(endpoint: &Endpoint) -> bool {
    endpoint.is_at(&["*.azure.com", "*.azure.us", "*.azure.cn", "*.azure-api.net"])
        || endpoint.url.contains("/openai/deployments/")
}

/// The most tools that a request in this `format` may list.
pub fn most_tools(catalog: &Catalog, format: &str, model: &str, endpoint: Option<&Endpoint>) -> usize {
    let model = model.rsplit('/').next().unwrap_or_default().to_lowercase();
    let is_capped = CAPPED_MODELS.iter().any(|opening| model.starts_with(opening))
        || endpoint.is_some_and(|at| at.capped || at.is_at(&CAPPED_HOSTS));
    match (format, catalog.settings.max_chat_tools) {
        ("chat", Some(0)) => usize::MAX,
        ("chat", Some(cap)) => cap,
        ("chat", None) if is_capped => CHAT_TOOLS,
        (format, _) if format == "gemini" || model.starts_with("gemini") => GEMINI_TOOLS,
        _ => usize::MAX,
    }
}

/// The most tokens that a request for all tools may bring. Unless a framework `hides_tools`, it would have sent
/// them all anyway.
pub fn most_tokens(catalog: &Catalog, hides_tools: bool, context_tokens: Option<usize>) -> usize {
    let room = context_tokens.map_or(UNKNOWN_ROOM, |tokens| tokens / 3 * 2);
    catalog.settings.budgets.full.unwrap_or(if hides_tools { room } else { usize::MAX })
}
