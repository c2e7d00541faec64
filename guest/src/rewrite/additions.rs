//! The messages that add tools mid-conversation: the caller's, less what is forbidden, and our own.

use serde_json::json;

use super::naming::known_as;
use super::tool_list;
use crate::catalog::{Catalog, Tool};
use crate::formats::{Entry, Format, History, Patch, Request};
use crate::json::ordered;
use crate::plan::history::transcript::Role;
use crate::plan::requests::attachments::Attachment;

/// Inserts the tools of `attachments`, as copies of the caller's definitions.
pub fn write(
    catalog: &Catalog,
    request: &Request,
    history: &History,
    attachments: &[Attachment],
    patch: &mut Patch,
) {
    let (format, messages) = (request.format, request.messages());
    let is_text = messages.json.starts_with('"');
    // Nothing may part a call from its results, and Anthropic wants the assistant's message next.
    let comes_first = |entry: &&Entry| {
        entry.role == Role::Tool || (entry.role == Role::User && format == Format::Anthropic)
    };
    let mut additions: Vec<(usize, Vec<&Tool>)> = Vec::new();
    for attachment in attachments.iter().filter(|attachment| !attachment.tools.is_empty()) {
        let following = history.entries[attachment.item + 1..].iter().take_while(comes_first);
        let last = following.last().unwrap_or(&history.entries[attachment.item]);
        if last.role == Role::User && !is_text {
            // A stored patch must not be replayed on a history that has shifted.
            patch.test(messages.at.index(last.message).key("role"), "user");
        }
        match additions.last_mut().filter(|(after, _)| *after == last.message) {
            Some((_, tools)) => tools.extend(attachment.added(catalog)),
            None => additions.push((last.message, attachment.added(catalog).collect())),
        }
    }
    let removed = remove_forbidden(catalog, request, history, patch);
    if !additions.is_empty() && is_text {
        let text = patch.hold(messages.at);
        patch.add(messages.at, &json!([{"role": "user"}]));
        patch.copy(text, messages.at.index(0).key("content"));
    }
    for (after, tools) in additions.into_iter().rev() {
        let at = messages.at.index(after + 1 - removed.iter().filter(|&&gone| gone <= after).count());
        let (message, list) = match format {
            Format::Anthropic => (ordered!("role": "system", "content": [(); 0]), at.key("content")),
            Format::Responses => {
                (ordered!("type": "additional_tools", "role": "developer", "tools": [(); 0]), at.key("tools"))
            }
            _ => (ordered!("role": "system", "tools": [(); 0]), at.key("tools")),
        };
        patch.add(at, &message);
        for (index, tool) in tools.into_iter().enumerate() {
            let mut place = list.index(index);
            if format == Format::Anthropic {
                let carrier = ordered!("type": "tool_addition", "tool": json!({"type": "tool_definition"}));
                patch.add(place, &carrier);
                place = place.key("tool").key("definition");
            }
            tool_list::copy(catalog, format, tool, place, patch);
        }
    }
}

/// Takes forbidden tools out of the caller's additions. Returns the messages that went with them.
fn remove_forbidden(
    catalog: &Catalog,
    request: &Request,
    history: &History,
    patch: &mut Patch,
) -> Vec<usize> {
    let is_forbidden = |name: &str| !name.is_empty() && catalog.forbids(&known_as(catalog, name));
    let mut removed = Vec::new();
    for additions in history.additions.iter().rev() {
        let gone: Vec<_> =
            (0..additions.names.len()).rev().filter(|&at| is_forbidden(&additions.names[at])).collect();
        match additions.message.filter(|_| !gone.is_empty() && gone.len() == additions.names.len()) {
            Some(message) => {
                patch.remove(request.messages().at.index(message));
                removed.push(message);
            }
            None => gone.into_iter().for_each(|at| patch.remove(additions.list.at.index(at))),
        }
    }
    removed
}
