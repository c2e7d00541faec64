//! Tells from a URL what a request is.

use super::Format;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Route {
    /// A request for a model's answer, in a format that an exchange can follow.
    Model(Format),
    /// It fetches or cancels a response that the provider made earlier.
    StoredResponse,
    /// Its response is a binary stream of events.
    BinaryStream,
    /// It may declare tools too, as a token count or a batch does.
    Other,
}

impl Route {
    pub fn of(url: &str, is_post: bool) -> Self {
        let path = url.split('?').next().unwrap_or_default().trim_end_matches('/');
        let path = path.to_ascii_lowercase().replace("%3a", ":").replace("%2f", "/");
        let ends = |endings: &[&str]| endings.iter().any(|ending| path.ends_with(ending));
        let is_vertex = path.contains("/publishers/anthropic/") && !path.contains("count-tokens");
        let is_assistants = path.contains("/threads/");
        let is_stored = path.contains("/responses/") || path.contains("/interactions/");
        if is_stored && (!is_post || ends(&["/cancel"])) && !ends(&["/input_items"]) {
            Self::StoredResponse
        } else if !is_post {
            Self::Other
        } else if ends(&["/chat/completions"]) {
            Self::Model(Format::Chat)
        } else if ends(&["/responses"]) {
            Self::Model(Format::Responses)
        } else if (ends(&["/messages"]) && !is_assistants)
            || (is_vertex && ends(&[":rawpredict", ":streamrawpredict"]))
        {
            Self::Model(Format::Anthropic)
        } else if ends(&[":generatecontent", ":streamgeneratecontent"]) {
            Self::Model(Format::Gemini)
        } else if ends(&["/interactions"]) {
            Self::Model(Format::Interactions)
        } else if ends(&["/converse-stream", "/invoke-with-response-stream"]) {
            Self::BinaryStream
        } else {
            Self::Other
        }
    }
}

/// The model that a URL names, as Gemini's do.
pub fn model_in(url: &str) -> Option<&str> {
    url.split_once("/models/").and_then(|(_, rest)| rest.split([':', '?', '/', '%']).next())
}
