//! Opens the conversations that release 1.1.0 stored, which kept a look-up as a hidden exchange.

use crate::catalog::{Catalog, qualified};
use crate::formats::Format;
use crate::json::{self, Node};
use crate::plan::lookup::answers::Answered;
use crate::plan::memory::state::State;
use crate::plan::texts::render;

/// The keys whose values its names for turns left out.
const SPELLING: [&str; 4] = [r#""type""#, r#""role""#, r#""ttl""#, r#""scope""#];

/// The key of the history that the provider keeps under `id`.
pub fn key_of_kept(id: &str, caller: &str) -> String {
    format!("{caller} {:016x}", json::digest(id.as_bytes()))
}

/// The key of the last of the model's turns in `request`.
pub fn key(format: Format, request: &Node, caller: &str) -> Option<String> {
    let (mut digest, mut last) = (json::digest(format.name().as_bytes()), None);
    for run in
        request[format.history_key()].items().chunk_by(|a, b| format.is_models(a) && format.is_models(b))
    {
        if format.is_models(&run[0]) {
            digest = json::chain(digest, marks(run).as_bytes());
            last = Some(digest);
        } else if !matches!(run[0]["role"].escaped(), "system" | "developer") {
            digest = chain_values(digest, run[0].raw());
        }
    }
    Some(format!("{caller} {:016x}", last?))
}

/// The key of the last hidden exchange that a record's `memo` names.
pub fn last_exchange(memo: &str, caller: &str) -> Option<String> {
    Some(format!("{caller} {}", Node::parse(memo)["hidden"].items().last()?.str()))
}

/// Makes a reveal of the tools that were looked up, as `state` and the last hidden `exchange` know them.
pub fn reveal(catalog: &Catalog, state: &mut State, exchange: &str) -> Option<Answered> {
    let is_revealed = |name: &&String| state.reveals.iter().any(|reveal| reveal.tools.contains(name));
    let mut ids: Vec<_> = state
        .shown
        .iter()
        .filter(|name| !is_revealed(name))
        .filter_map(|name| catalog.find_permitted(name))
        .collect();
    for result in Node::parse(exchange)["beside"].items().iter().map(|beside| &beside["result"]) {
        let answers = [&result["content"], &result["output"]]
            .into_iter()
            .chain(result["functionResponse"]["response"].members().map(|(_, text)| text));
        ids.extend(
            answers
                .flat_map(|answer| render::delivered_in(catalog, &answer.str()))
                .filter(|id| !ids.contains(id))
                .collect::<Vec<_>>(),
        );
    }
    // The hidden exchanges are gone from the history, so no earlier thinking fits it.
    state.sent.clear();
    let text = format!("\n\n{}", render::block(catalog, &ids, &[]));
    (!ids.is_empty()).then(|| Answered { text, tools: catalog.names_of(ids), asks_for_all: false })
}

/// What a turn was known by: its calls, or else its words.
fn marks(turn: &[Node]) -> String {
    if let Some(reference) = turn.last().filter(|last| last["type"].escaped() == "item_reference") {
        return reference["id"].json();
    }
    let parts = |keys: &'static [&str]| {
        turn.iter().flat_map(move |message| keys.iter().flat_map(|&key| message[key].items()))
    };
    let call = |part: &Node| {
        let gemini = part.either(["functionCall", "function_call"]);
        Some(match part["type"].escaped() {
            _ if part["function"].is_object() => {
                format!("{} {} ", part["id"].str(), part["function"]["name"].str())
            }
            _ if gemini.is_object() && part["role"].is_null() => format!(" {} ", gemini["name"].str()),
            "tool_use" => format!("{} {} ", part["id"].str(), part["name"].str()),
            "function_call" => format!(
                "{} {} ",
                part["call_id"].str(),
                qualified(&part["namespace"].str(), &part["name"].str())
            ),
            "custom" | "mcp_approval_request" => part["id"].json(),
            _ => Some(part["call_id"].json()).filter(|id| id != "null")?,
        })
    };
    let calls: String = parts(&["tool_calls", "content", "parts"]).chain(turn).filter_map(call).collect();
    let spoken = turn.iter().filter(|message| !message["role"].is_null()).flat_map(|message| {
        let blocks =
            message.either(["parts", "content"]).items().iter().filter(|block| !block["thought"].is_true());
        blocks.map(|block| &block["text"]).chain([&message["content"]])
    });
    if calls.is_empty() {
        spoken.map(|text| text.str().split_ascii_whitespace().collect::<String>()).collect()
    } else {
        calls
    }
}

fn chain_values(mut digest: u64, message: &str) -> u64 {
    let (bytes, mut at, mut key) = (message.as_bytes(), 0, "");
    while let Some(&byte) = bytes.get(at) {
        let end = if byte == b'"' { json::string_end(bytes, at) } else { at + 1 };
        match byte {
            b'"' if message[end..].trim_start().starts_with(':') => key = &message[at..end],
            b'"' | b'0'..=b'9' if !SPELLING.contains(&key) => digest = json::chain(digest, &bytes[at..end]),
            _ => {}
        }
        at = end;
    }
    digest
}
