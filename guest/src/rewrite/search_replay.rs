//! Anthropic's tool search in a history: answers as references, searches put back, and nothing that the
//! provider would refuse, which is a reference to an absent tool or a search by one.

use rustc_hash::FxHashSet;
use serde_json::json;

use super::call_record::CallRecord;
use super::naming;
use super::search_layout::{self, Block};
use super::texts::Texts;
use super::transcript::RESULT_CHARACTERS;
use crate::catalog::Catalog;
use crate::formats::anthropic::{self, SEARCH_RESULT, is_search, is_search_tool};
use crate::formats::{Entry, Format, History, Patch, Placed, Pointer, Wrapping};
use crate::json::ordered;
use crate::plan::history::transcript::Role;
use crate::plan::listing::deferral::Referral;
use crate::plan::requests::actions::Actions;

/// Whether a request's `skeleton` may hold a search or a reference at all.
pub fn is_needed(skeleton: &str) -> bool {
    ["\"tool_reference\"", "\"tool_search_tool"]
        .iter()
        .any(|word| memchr::memmem::find(skeleton.as_bytes(), word.as_bytes()).is_some())
}

/// The tools that the framework's own tool search has loaded, which must stay declared.
pub fn referenced(catalog: &Catalog, history: &History) -> Vec<String> {
    let has_own = catalog.tools.iter().any(|tool| is_search_tool(&tool.name));
    let lists = history.entries.iter().flat_map(|entry| match entry.role {
        Role::Tool => vec![entry.content],
        _ => entry
            .content
            .items()
            .filter(|block| has_own && is_search(*block))
            .map(anthropic::references)
            .collect(),
    });
    lists
        .flat_map(Placed::items)
        .filter_map(anthropic::referent)
        .map(|name| naming::plain(catalog, &name).into())
        .collect()
}

/// Turns the result `entry` into references, which may not share a result with text. So what the framework
/// added to it, and then `attached`, follow in a block of their own.
pub fn refer<'a>(
    catalog: &Catalog,
    (entry, blocks): (&Entry<'a>, Pointer),
    referral: &Referral,
    attached: &str,
    texts: &mut Texts<'a>,
    patch: &mut Patch,
) {
    let Some(result) = entry.block.map(|at| blocks.index(at)) else { return };
    match entry.content.texts().pop().filter(|_| !referral.rest.is_empty()) {
        Some(last) => {
            // It may be a user's words, so it is cut from the host's own string.
            let end = texts.read(last, RESULT_CHARACTERS).trim_end().chars().count();
            let keep = Some(vec![[end.saturating_sub(referral.rest.chars().count()), end]]);
            let held = Pointer::root("held");
            patch.add(held, &Format::Anthropic.text_block(""));
            patch.copy(last.at, held.key("text"));
            patch.wrap(
                held.key("text"),
                Wrapping { keep, after: attached.trim_end().into(), ..Wrapping::default() },
            );
            patch.copy(held, blocks.end());
        }
        None if attached.is_empty() => {}
        None => patch.add(blocks.end(), &Format::Anthropic.text_block(attached.trim())),
    }
    if let Some(marker) =
        entry.content.items().map(|part| part.get("cache_control")).filter(Placed::is_present).last()
    {
        patch.copy(marker.at, result.key("cache_control"));
    }
    let reference = |name: &String| ordered!("type": "tool_reference", "tool_name": catalog.list.conventions.wire_name(name));
    patch.add(entry.content.at, &referral.tools.iter().map(reference).collect::<Vec<_>>());
}

/// Edits the searches and references of `history`. Returns the entries whose thinking it has seen to.
pub fn replay<'a>(
    catalog: &Catalog,
    history: &History<'a>,
    actions: &Actions,
    record: &'a CallRecord,
    texts: &mut Texts<'a>,
    patch: &mut Patch,
) -> Vec<usize> {
    let own_tool = actions.search.as_ref().and_then(|search| search.tool.as_ref()?["name"].as_str());
    let declared: FxHashSet<&str> = actions.send.iter().map(String::as_str).chain(own_tool).collect();
    let anchors = actions.search.as_ref().filter(|_| own_tool.is_some()).map(|search| &search.anchors);
    let mut messages = Vec::new();
    for (at, entry) in history.entries.iter().enumerate() {
        let searches: Vec<_> = entry.content.items().filter(|block| is_search(*block)).collect();
        let mut drop_absent =
            |list| drop_references(list, |name| declared.contains(&*naming::plain(catalog, name)), patch);
        searches.iter().for_each(|&block| _ = drop_absent(anthropic::references(block)));
        if entry.role == Role::Tool && drop_absent(entry.content) {
            patch.add(entry.content.at, "Those tools are no longer available.");
        }
        let first_call = entry.calls.first().map(|call| call.id.string());
        let key = |anchors: &Vec<String>| {
            Some(search_layout::key(first_call.as_deref(), anchors.get(at.checked_sub(1)?)?))
        };
        let layout =
            anchors.filter(|_| entry.role == Role::Assistant).and_then(key).and_then(|key| record.node(&key));
        match layout {
            _ if !searches.is_empty() => {
                let blocks = entry.content.items().enumerate().map(|(at, block)| Block::Kept(at, block));
                messages.push((at, blocks.collect(), false));
            }
            Some(layout) => messages.push((at, search_layout::restored(entry.content, layout, texts), true)),
            None => {}
        }
    }

    let searches = || messages.iter().flat_map(|(_, blocks, _)| blocks).filter_map(search_in);
    let is_asked = |block: &Placed| declared.contains(&*block.get("name").string());
    let asked: FxHashSet<_> = searches().filter(is_asked).map(|block| block.get("id").string()).collect();
    let results = searches().filter(|block| block.get("type").string() == SEARCH_RESULT);
    let answered: FxHashSet<_> = results.map(|block| block.get("tool_use_id").string()).collect();
    let last = history.entries.last().map_or(0, |entry| entry.message);
    let mut rebuilt = Vec::new();
    for (at, mut blocks, is_restored) in messages {
        let (entry, count) = (&history.entries[at], blocks.len());
        // A search made beside a client's call is answered only in the next response.
        let is_valid = |block: Placed| {
            let id = block.either(["id", "tool_use_id"]).string();
            asked.contains(&id) && (answered.contains(&id) || entry.message + 1 >= last)
        };
        blocks.retain(|block| search_in(block).is_none_or(is_valid));
        if is_restored || blocks.len() < count {
            let is_void = actions.drop_thinking.contains(&at);
            blocks.retain(|block| !(is_void && is_thinking(block)));
            let rename =
                |name: &str| declared.contains(name).then(|| catalog.list.conventions.wire_name(name));
            rebuild(entry.content, blocks, rename, patch);
            rebuilt.push(at);
        }
    }
    rebuilt
}

fn search_in<'a>(block: &Block<'a>) -> Option<Placed<'a>> {
    match *block {
        Block::Kept(_, block) | Block::Search(block) => Some(block).filter(|block| is_search(*block)),
        Block::Cut { .. } => None,
    }
}

fn is_thinking(block: &Block) -> bool {
    matches!(block, Block::Kept(_, block) if search_layout::kind(*block) == "thinking")
}

/// Removes the references of `list` to tools that are not declared. Returns whether that empties it.
fn drop_references(list: Placed, is_declared: impl Fn(&str) -> bool, patch: &mut Patch) -> bool {
    let is_absent = |part: &Placed| anthropic::referent(*part).is_some_and(|name| !is_declared(&name));
    let absent: Vec<_> = list.items().filter(is_absent).collect();
    absent.iter().rev().for_each(|part| patch.remove(part.at));
    !absent.is_empty() && absent.len() == list.items().count()
}

/// Replaces `content` with `blocks`, and moves its cache marker to the last one that may have it.
fn rebuild(content: Placed, blocks: Vec<Block>, rename: impl Fn(&str) -> Option<String>, patch: &mut Patch) {
    if blocks.is_empty() {
        return patch.add(content.at, "(search left out)");
    }
    let marked: Vec<_> =
        content.items().enumerate().filter(|(_, block)| block.get("cache_control").is_present()).collect();
    let (held, last) = (patch.hold(content.at), blocks.iter().rposition(|block| !is_thinking(block)));
    patch.add(content.at, &json!([]));
    for (index, block) in blocks.into_iter().enumerate() {
        let place = content.at.index(index);
        let mut copy = |at: usize| {
            patch.copy(held.index(at), place);
            marked
                .iter()
                .filter(|(other, _)| *other == at)
                .for_each(|_| patch.remove(place.key("cache_control")));
        };
        match block {
            Block::Kept(at, _) => copy(at),
            Block::Search(block) => patch.add(place, &search_layout::search_block(block, &rename)),
            Block::Cut { from, whole_block, wrapping } => {
                if let Some(at) = from.filter(|_| whole_block) {
                    copy(at);
                } else {
                    patch.add(place, &Format::Anthropic.text_block(""));
                    patch.copy(from.map_or(held, |at| held.index(at).key("text")), place.key("text"));
                }
                patch.wrap(place.key("text"), wrapping);
            }
        }
        if let Some((at, _)) = marked.last().filter(|_| Some(index) == last) {
            patch.copy(held.index(*at).key("cache_control"), place.key("cache_control"));
        }
    }
}
