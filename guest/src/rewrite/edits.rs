//! The edits that carry out a plan's actions on a request.

use std::collections::BTreeMap;

use super::history_calls::{self, PastCall};
use super::naming::known_as;
use super::texts::Texts;
use super::{additions, betas, search_replay, tool_list};
use crate::catalog::Catalog;
use crate::plan::actions::Actions;
use crate::wire::{History, Patch, Request};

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
    let mut attached: BTreeMap<_, _> = actions
        .attach
        .iter()
        .filter(|each| !each.text.is_empty())
        .map(|each| (each.item, each.text.as_str()))
        .collect();
    let referrals = actions.search.iter().flat_map(|search| &search.refer);
    let referrals: Vec<_> =
        referrals.map(|referral| (referral, attached.remove(&referral.item).unwrap_or(""))).collect();
    attached
        .into_iter()
        .for_each(|(item, text)| request.format.append(history.entries[item].content, text, patch));
    for (referral, attached) in referrals {
        let entry = &history.entries[referral.item];
        let blocks = request.messages().at.index(entry.message).key("content");
        search_replay::refer(catalog, (entry, blocks), referral, attached, texts, patch);
    }
    history_calls::restore(catalog, past, patch);
}

/// The edits of all that declares tools or speaks of them. They come last, since they may move messages.
pub fn of_declarations(
    catalog: &Catalog,
    request: &Request,
    history: &History,
    actions: &Actions,
    patch: &mut Patch,
) {
    tool_list::write(catalog, request.format, actions, request.tools(), patch);
    tool_list::narrow_choice(
        &request.choice(),
        |name| actions.send.contains(&known_as(catalog, name)),
        patch,
    );
    additions::write(catalog, request, history, &actions.attach, patch);
    let of_native = actions.native.as_ref().and_then(|native| native.betas.as_ref());
    if let Some(betas) = actions.search.as_ref().and_then(|search| search.betas.as_ref()).or(of_native) {
        betas::write(request, betas, patch);
    }
    if !actions.system.is_empty() {
        request.extend_system(history, &format!("\n\n{}", actions.system), patch);
    }
}
