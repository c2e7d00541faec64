//! Shows the model its earlier calls as it made them, where the framework has kept them as they ran.

use std::borrow::Cow;

use serde_json::json;

use super::call_record::{CallCounts, CallRecord, FELL_BACK};
use super::naming;
use super::texts::{Texts, WHOLE};
use crate::catalog::Catalog;
use crate::catalog::own_tools::{USE_TOOL, is_bridge_name};
use crate::formats::{Call, History, Patch, Placed, Pointer, Wrapping};
use crate::json::{self, ordered};
use crate::plan::lookup::calls::Made;

/// A call of the history.
pub struct PastCall<'a> {
    pub call: &'a Call<'a>,
    /// The entry that it stands in, and its whole id.
    entry: usize,
    id: Cow<'a, str>,
    /// The plain name of the tool that ran.
    pub name: String,
    /// The `{name, arguments}` within the arguments, if the framework's wrapper was put around it.
    wrapped: Option<Inner<'a>>,
    made: Option<Made>,
    /// The result's own `name`.
    pub label: Option<Pointer<'a>>,
}

struct Inner<'a> {
    at: Pointer<'a>,
    name: String,
    has_arguments: bool,
}

/// Every call of `history`.
pub fn read<'a>(catalog: &Catalog, history: &'a History<'a>, texts: &mut Texts<'a>) -> Vec<PastCall<'a>> {
    let wrapper = catalog.list.conventions.wrapper.as_ref();
    let mut past = Vec::with_capacity(history.entries.iter().map(|entry| entry.calls.len()).sum());
    for (entry, each) in history.entries.iter().enumerate() {
        for call in &each.calls {
            let name = naming::of_call(catalog, call);
            // The framework may have switched its search off since, but the model never saw the wrapping.
            let wrapped = wrapper.filter(|wrapper| wrapper.name == name).and_then(|wrapper| {
                inner(call, texts).filter(|inner| !wrapper.stays || naming::is_wrapped(catalog, &inner.name))
            });
            let name = wrapped.as_ref().map_or(name, |inner| inner.name.clone());
            // Some gateways carry a long signature in the id.
            let id = texts.read(call.id, WHOLE);
            past.push(PastCall { call, entry, id, name, wrapped, made: None, label: None });
        }
    }
    past
}

/// Looks up how each call was made. The `record` covers the first `planned` entries, or all if no request
/// fell back. Gemini's clients `may_invent_ids` for calls that had none.
pub fn recall(
    past: &mut [PastCall],
    record: &mut CallRecord,
    planned: usize,
    may_invent_ids: bool,
) -> CallCounts {
    let mut counts = CallCounts::default();
    let covered = if record.get::<bool>(FELL_BACK).is_some() { planned } else { usize::MAX };
    record.set::<bool>(FELL_BACK, None);
    for each in past {
        let key = counts.record_key(&each.id, &each.name);
        each.made = if record.is_empty() { None } else { record.get(&key) };
        if may_invent_ids && !each.id.is_empty() {
            each.made = each.made.or(record.get(&counts.record_key("", &each.name)));
        }
        if each.entry >= covered && each.made.take().is_some() {
            // The provider has since seen this call as it ran.
            record.set::<bool>(&key, None);
        }
    }
    counts
}

/// The one call that `call` carries, alone or as a batch of one.
fn inner<'a>(call: &Call<'a>, texts: &mut Texts<'a>) -> Option<Inner<'a>> {
    let text = if call.is_text { texts.read(call.arguments, WHOLE) } else { call.arguments.json.into() };
    let (mut at, mut carried) = (call.arguments.at, json::object(&text)?);
    if let Some(batch) = carried.get("calls").and_then(|calls| json::array(calls.get())) {
        (at, carried) = (at.key("calls").index(0), json::object(<[&str; 1]>::try_from(batch).ok()?[0])?);
    }
    let arguments = carried.get("arguments").map(|raw| raw.get()).filter(|text| *text != "null");
    let name = json::string(carried.get("name")?.get())?.into_owned();
    arguments.is_none_or(|text| text.starts_with('{')).then_some(Inner {
        at,
        name,
        has_arguments: arguments.is_some(),
    })
}

pub fn restore(catalog: &Catalog, past: &[PastCall], patch: &mut Patch) {
    for each in past.iter().filter(|each| each.wrapped.is_some() || each.made.is_some()) {
        let (call, arguments) = (each.call, each.call.arguments.at);
        match (&each.wrapped, each.made) {
            (wrapped, Some(Made::Direct)) => {
                let at = wrapped.as_ref().map_or(arguments, |inner| inner.at.key("arguments"));
                // The name is the model's own text, which a patch must not hold.
                patch.copy(at.key("name"), call.holder.key("name"));
                patch.copy(at.key("arguments"), arguments);
                if !catalog.list.conventions.prefix.is_empty() {
                    restore_prefix(catalog, call, patch);
                }
            }
            (Some(inner), made) => {
                if made.is_none() && catalog.find(&inner.name).is_none() && !is_bridge_name(&inner.name) {
                    patch.copy(inner.at.key("name"), call.holder.key("name"));
                } else if made.is_none() {
                    naming::rename(catalog, call, &inner.name, true, patch);
                }
                match inner.has_arguments {
                    true => patch.copy(inner.at.key("arguments"), arguments),
                    false => patch.add(arguments, &json!({})),
                }
            }
            (None, _) if is_blank(call.arguments) => patch.add(arguments, &json!({})),
            (None, _) => {}
        }
        match each.made {
            Some(made @ (Made::Bridged | Made::BridgedText)) => {
                bridge(catalog, each, made == Made::BridgedText, patch)
            }
            _ if call.is_text => patch.wrap(arguments, Wrapping::default()),
            _ => {}
        }
        if let Some(label) = each.label {
            patch.copy(call.holder.key("name"), label);
        }
    }
}

/// Names each result as the model made its call, where only the provider's own history has that call.
pub fn restore_labels(catalog: &Catalog, history: &History, record: &CallRecord, patch: &mut Patch) {
    for (entry, label) in history.entries.iter().filter_map(|entry| Some((entry, entry.label?))) {
        let key = CallCounts::default().record_key(&entry.id, &label.string());
        if matches!(record.get(&key), Some(Made::Bridged | Made::BridgedText)) {
            patch.add(label.at, &catalog.list.conventions.wire_name(USE_TOOL));
        }
    }
}

fn is_blank(arguments: Placed) -> bool {
    !arguments.json.starts_with('{') && arguments.string().trim().is_empty()
}

/// Puts the framework's prefix back on a name that was refused. Nearly all such names are MCP tools',
/// which have it already.
fn restore_prefix(catalog: &Catalog, call: &Call, patch: &mut Patch) {
    let carried = Some(call.arguments.get("arguments")).filter(|inner| inner.get("arguments").is_present());
    let name = carried.unwrap_or(call.arguments).get("name").string();
    if catalog.find(&name).is_some() {
        patch.add(call.holder.key("name"), &catalog.list.conventions.wire_name(&name));
    }
}

/// Puts a call back inside `use_tool`.
fn bridge(catalog: &Catalog, past: &PastCall, quote: bool, patch: &mut Patch) {
    let arguments = past.call.arguments.at;
    naming::rename(catalog, past.call, USE_TOOL, true, patch);
    if past.call.is_text {
        let before = format!(r#"{{"name":{},"arguments":"#, json::write(&past.name));
        return patch.wrap(arguments, Wrapping { before, after: "}".to_owned(), quote, keep: None });
    }
    let held = patch.hold(arguments);
    patch.add(arguments, &ordered!("name": past.name));
    patch.copy(held, arguments.key("arguments"));
    if quote {
        patch.wrap(arguments.key("arguments"), Wrapping::default());
    }
}
