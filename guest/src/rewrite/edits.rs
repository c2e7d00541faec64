//! The edits that carry out a plan's actions on a request.

use std::collections::BTreeMap;

use super::history_calls::{self, PastCall};
use super::naming::known_as;
use super::texts::Texts;
use super::{additions, betas, search_replay, tool_list};
use crate::catalog::Catalog;
use crate::catalog::own_tools::FULL_TOOLS;
use crate::formats::{Format, History, Patch, Request};
use crate::json::ordered;
use crate::plan::requests::actions::Actions;
use crate::plan::requests::attachments::Attachment;

/// The edits that leave every message and block where it is.
pub fn of_messages<'a>(
    catalog: &Catalog,
    request: &Request,
    history: &History<'a>,
    past: &[PastCall],
    actions: &Actions,
    texts: &mut Texts<'a>,
    patch: &mut Patch,
) {
    if let Some(id) = past.last().map(|past| past.call.id).filter(|id| (1..200).contains(&id.string().len()))
    {
        // A stored patch must not be replayed on a history that has shifted.
        patch.test(id.at, &id.string());
    }
    let mut attached = joined(actions.attach.iter().chain(&actions.answers));
    let referrals = actions.search.iter().flat_map(|search| &search.refer);
    let referrals: Vec<_> =
        referrals.map(|referral| (referral, attached.remove(&referral.item).unwrap_or_default())).collect();
    attach(request, history, attached, actions, patch);
    for (referral, attached) in referrals {
        let entry = &history.entries[referral.item];
        let blocks = request.messages().at.index(entry.message).key("content");
        search_replay::refer(catalog, (entry, blocks), referral, &attached, texts, patch);
    }
    history_calls::restore(catalog, past, patch);
}

/// The only edits of a request that is not slimmed: our answers to the calls that were refused.
pub fn of_answers(request: &Request, history: &History, actions: &Actions, patch: &mut Patch) {
    attach(request, history, joined(actions.answers.iter()), actions, patch);
}

/// The text that extends each item.
fn joined<'a>(attachments: impl Iterator<Item = &'a Attachment>) -> BTreeMap<usize, String> {
    let mut texts: BTreeMap<usize, String> = BTreeMap::new();
    for each in attachments.filter(|each| !each.text.is_empty() && !each.is_block) {
        texts.entry(each.item).or_default().push_str(&each.text);
    }
    texts
}

fn attach(
    request: &Request,
    history: &History,
    texts: BTreeMap<usize, String>,
    actions: &Actions,
    patch: &mut Patch,
) {
    texts.iter().for_each(|(&item, text)| request.format.append(history.entries[item].content, text, patch));
    let blocks: Vec<_> = actions.answers.iter().filter(|each| each.is_block).collect();
    for at_one_item in blocks.chunk_by(|a, b| a.item == b.item) {
        let texts: Vec<_> = at_one_item.iter().map(|each| each.text.trim_start()).collect();
        request.append_blocks(&history.entries[at_one_item[0].item], &texts, patch);
    }
}

/// The edits of all that declares tools or speaks of them. They come last, since they may move messages.
pub fn of_declarations(
    catalog: &Catalog,
    request: &Request,
    history: &History,
    actions: &Actions,
    patch: &mut Patch,
) {
    let is_as_given =
        actions.define.is_empty() && actions.search.is_none() && actions.send.len() == catalog.tools.len();
    if !(request.is_in_thread() || (is_as_given && catalog.list.conventions.sets_aside)) {
        tool_list::write(catalog, request.format, actions, request.tools(), patch);
        let is_sent = |name: &str| {
            let name = known_as(catalog, name);
            actions.send.contains(&name)
                || (catalog.find(&name).is_none()
                    && catalog.list.conventions.sets_aside
                    && !catalog.forbids(&name))
        };
        let hides = |name: &str| !is_sent(name) && catalog.find_permitted(&known_as(catalog, name)).is_some();
        let mut choice = request.choice();
        if let Some(list) = choice.allowed.filter(|_| choice.named.iter().any(|(name, _)| hides(name))) {
            // The list must not change, so the hidden ones are allowed through the bridge.
            for definition in actions.define.iter().filter(|definition| definition.name != FULL_TOOLS) {
                let name = ordered!("name": definition.name);
                let entry = if request.format == Format::Chat {
                    ordered!("type": "function", "function": name)
                } else {
                    ordered!("type": "function", "name": definition.name)
                };
                patch.add(list.end(), &entry);
                choice.has_nameless = true;
            }
        }
        tool_list::narrow_choice(&choice, is_sent, patch);
    }
    additions::write(catalog, request, history, &actions.attach, patch);
    // An exchange sets the header itself.
    if let Some(betas) = actions.betas().filter(|_| !catalog.list.conventions.sets_aside) {
        betas::write(request, betas, patch);
    }
    if !actions.system.is_empty() && !request.is_in_thread() {
        request.extend_system(history, &format!("\n\n{}", actions.system), patch);
    }
}
