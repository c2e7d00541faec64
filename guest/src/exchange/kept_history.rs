//! Requests that continue a history which the provider keeps: Responses, Interactions, and Anthropic's threads.

use crate::formats::{Format, interactions};
use crate::json::{Node, object};

const NOT_RUN: &str = "This call was not run.";

/// Whether the provider keeps the response to `request`, so that the next may name it.
pub fn is_kept(format: Format, request: &Node) -> bool {
    match format {
        Format::Responses | Format::Interactions => {
            request["store"].raw() != "false" || continued(format, request).is_some()
        }
        _ => format == Format::Anthropic && request["thread"].is_object(),
    }
}

/// The id of the history that `request` continues.
pub fn continued(format: Format, request: &Node) -> Option<String> {
    let conversation = &request["conversation"];
    let ids = match format {
        Format::Responses => [&request["previous_response_id"], conversation, &conversation["id"]],
        Format::Anthropic => [&request["thread"]["previous_message_id"]; 3],
        Format::Interactions => [&request[interactions::PREVIOUS]; 3],
        _ => return None,
    };
    ids.iter().map(|id| id.str().into_owned()).find(|id| !id.is_empty())
}

/// Makes `request` continue the `response` with this id, where the client may have had an earlier round's.
pub fn point_at(format: Format, request: &mut Node, response: &str) {
    match format {
        _ if response.is_empty() || continued(format, request).is_some_and(|id| id == response) => {}
        Format::Anthropic => request.entry("thread").set("previous_message_id", response),
        Format::Interactions => request.set(interactions::PREVIOUS, response),
        _ if request["previous_response_id"].is_string() => request.set("previous_response_id", response),
        _ => {}
    }
}

/// Puts a result for each of `calls` before what `request` says, since the provider waits for them.
pub fn answer(format: Format, request: &mut Node, calls: &[String]) {
    if calls.is_empty() {
        return;
    } else if format == Format::Interactions {
        return interactions::answer(request.entry("input"), calls, NOT_RUN);
    }
    let result = |id: &String| match format {
        Format::Anthropic => object!("type": "tool_result", "tool_use_id": &**id, "content": NOT_RUN),
        _ => object!("type": "function_call_output", "call_id": &**id, "output": NOT_RUN),
    };
    let history = request.entry(format.history_key());
    if format == Format::Anthropic && history.is_blank() {
        history.list().push(object!("role": "user"));
    }
    let list = if format == Format::Anthropic { history.list()[0].entry("content") } else { history };
    if list.is_string() {
        let part = if format == Format::Anthropic {
            object!("type": "text", "text": &*list)
        } else {
            object!("role": "user", "content": &*list)
        };
        *list = vec![part].into();
    }
    list.list().splice(..0, calls.iter().map(result));
}

/// The request that goes on from `response` and its `calls`, for a thread that cannot be continued twice.
pub fn go_forward(request: &Node, response: &str, calls: &[String]) -> Node {
    let mut next = request.clone().with("messages", Vec::new());
    point_at(Format::Anthropic, &mut next, response);
    answer(Format::Anthropic, &mut next, calls);
    Node::parse(next.json())
}
