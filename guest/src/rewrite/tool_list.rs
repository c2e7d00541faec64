//! Builds a request's list from the caller's own definitions and the bridge's.

use rustc_hash::FxHashSet;
use serde_json::json;
use serde_json::value::RawValue;

use crate::catalog::list::Kind;
use crate::catalog::{Catalog, Tool};
use crate::formats::{Choice, Format, Patch, Pointer};
use crate::plan::requests::actions::Actions;

/// One entry of the new list.
#[derive(Default)]
struct Slot<'a> {
    /// The entry of the given list that it is a copy of.
    entry: Option<usize>,
    /// What it holds: one tool, any number if it is a group, none if it is nameless.
    tools: Vec<Member<'a>>,
    is_deferred: bool,
}

enum Member<'a> {
    Given(&'a Tool),
    Defined(Box<RawValue>),
}

pub fn write(catalog: &Catalog, format: Format, actions: &Actions, list: Pointer, patch: &mut Patch) {
    let entries = &catalog.list.entries;
    let mut slots = named(catalog, format, actions);
    // A cache marker ends the list, whichever tool had it.
    let last = catalog.list.conventions.hidden_from.unwrap_or(entries.len()).checked_sub(1);
    let stays =
        |at: usize| Some(at) != last && slots.iter().any(|slot| slot.entry == Some(at) && !slot.is_deferred);
    let moves = |&at: &usize| entries[at].kind == Kind::Tool && entries[at].marker.is_some() && !stays(at);
    let moved: Vec<usize> = (0..entries.len()).filter(moves).collect();
    let is_deferred = |member: &Member| matches!(member, Member::Given(tool) if tool.deferred);
    let marked = slots.iter().rposition(|slot| !slot.is_deferred && !slot.tools.iter().any(is_deferred));
    let marked = add_nameless(catalog, &mut slots, marked);
    let search = actions.search.as_ref().and_then(|search| search.tool.as_ref());

    patch.add(list, &Vec::from_iter(search));
    let (visible, deferred): (Vec<_>, Vec<_>) =
        slots.iter().enumerate().partition(|(_, slot)| !slot.is_deferred);
    for (place, (at, slot)) in visible.into_iter().chain(deferred).enumerate() {
        let place = list.index(place + usize::from(search.is_some()));
        write_slot(catalog, format, slot, place, patch);
        if slot.is_deferred {
            patch.add(place.key("defer_loading"), &true);
        }
        if slot.entry.is_some_and(|entry| moved.contains(&entry)) {
            patch.remove(place.key("cache_control"));
        }
        if let Some(&from) = moved.last().filter(|_| Some(at) == marked) {
            patch.add(place.key("cache_control"), &entries[from].marker);
        }
    }
}

/// The tools to send in their order, each group at the place of its first member.
fn named<'a>(catalog: &'a Catalog, format: Format, actions: &Actions) -> Vec<Slot<'a>> {
    let deferred: FxHashSet<_> = actions.search.iter().flat_map(|search| &search.defer).collect();
    let first_group = catalog.list.entries.iter().position(|entry| matches!(entry.kind, Kind::Group { .. }));
    let mut slots: Vec<Slot> = Vec::new();
    for name in &actions.send {
        let defined = actions.define.iter().find(|definition| definition.name == name);
        let (member, entry, is_grouped) = match (defined, catalog.find(name).map(|id| &catalog.tools[id])) {
            (Some(definition), _) => {
                let tool = format.tool(&catalog.list.conventions.wire_name(name), definition);
                (
                    Member::Defined(tool),
                    first_group.filter(|_| format == Format::Gemini),
                    format == Format::Gemini,
                )
            }
            (None, Some(tool)) => (Member::Given(tool), Some(tool.place.entry), tool.place.member.is_some()),
            (None, None) => continue,
        };
        match slots.iter_mut().filter(|_| is_grouped).find(|slot| slot.entry == entry) {
            Some(group) => group.tools.push(member),
            None => slots.push(Slot { entry, tools: vec![member], is_deferred: deferred.contains(name) }),
        }
    }
    slots
}

/// Keeps each entry that is not ours to judge near where it was. Returns the new place of slot `followed`.
fn add_nameless(catalog: &Catalog, slots: &mut Vec<Slot>, mut followed: Option<usize>) -> Option<usize> {
    let (entries, count) = (&catalog.list.entries, slots.len());
    let last_named = entries.iter().rposition(|entry| matches!(entry.kind, Kind::Tool | Kind::Group { .. }));
    let mut added = Vec::new();
    for (at, entry) in entries.iter().enumerate() {
        let stays = match entry.kind {
            Kind::Tool => false,
            Kind::Group { has_more, .. } => has_more && slots.iter().all(|slot| slot.entry != Some(at)),
            Kind::Nameless | Kind::CachePoint => true,
        };
        if stays {
            let earlier = slots.iter().filter(|slot| slot.entry.is_some_and(|entry| entry < at)).count();
            added.push((if Some(at) > last_named { count } else { earlier }, at));
        }
    }
    for (place, at) in added.into_iter().rev() {
        slots.insert(place, Slot { entry: Some(at), ..Slot::default() });
        followed = followed.map(|followed| followed + usize::from(place <= followed));
    }
    followed
}

fn write_slot(catalog: &Catalog, format: Format, slot: &Slot, place: Pointer, patch: &mut Patch) {
    let given = Pointer::root("tools");
    let group = match slot.entry.map(|at| (at, catalog.list.entries[at].kind)) {
        Some((at, Kind::Group { key, .. })) => {
            patch.copy(given.index(at), place);
            if slot.tools.is_empty() {
                return patch.remove(place.key(key));
            }
            Some(key)
        }
        Some((at, Kind::Nameless | Kind::CachePoint)) => return patch.copy(given.index(at), place),
        None if format == Format::Gemini => {
            patch.add(place, &json!({}));
            Some("functionDeclarations")
        }
        _ => None,
    };
    group.inspect(|key| patch.add(place.key(key), &json!([])));
    for (index, member) in slot.tools.iter().enumerate() {
        let place = group.map_or(place, |key| place.key(key).index(index));
        let tool = match member {
            Member::Given(tool) => tool,
            Member::Defined(definition) => {
                patch.add(place, definition);
                continue;
            }
        };
        let entry = given.index(tool.place.entry);
        patch.copy(group.zip(tool.place.member).map_or(entry, |(key, at)| entry.key(key).index(at)), place);
        let conventions = &catalog.list.conventions;
        let name_at = tool.place.inner.map_or(place, |inner| place.key(inner)).key("name");
        let (own, is_hidden) = (
            &tool.name[tool.own_name..],
            conventions.hidden_from.is_some_and(|from| tool.place.entry >= from),
        );
        let wire = conventions.wire_name(own);
        // A stored patch must not be replayed on another list.
        patch.test(name_at, if is_hidden { own } else { &wire });
        if is_hidden && wire != own {
            patch.add(name_at, &wire);
        }
    }
}

/// Puts the caller's definition of `tool` at `place`, without the cache marker that belongs to the list.
pub fn copy(catalog: &Catalog, format: Format, tool: &Tool, place: Pointer, patch: &mut Patch) {
    let slot = Slot { entry: Some(tool.place.entry), tools: vec![Member::Given(tool)], is_deferred: false };
    write_slot(catalog, format, &slot, place, patch);
    if catalog.list.entries[tool.place.entry].marker.is_some() {
        patch.remove(place.key("cache_control"));
    }
}

/// Takes the tools that are not sent out of the request's `choice`.
pub fn narrow_choice(choice: &Choice, is_sent: impl Fn(&str) -> bool, patch: &mut Patch) {
    let gone: Vec<_> = choice.named.iter().filter(|(name, _)| !is_sent(name)).collect();
    match choice.at {
        Some(at) if !gone.is_empty() && gone.len() == choice.named.len() && !choice.has_nameless => {
            patch.remove(at)
        }
        _ => gone.iter().rev().filter_map(|(_, at)| *at).for_each(|at| patch.remove(at)),
    }
}
