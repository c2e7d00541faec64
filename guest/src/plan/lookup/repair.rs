//! Takes the real call out of a `use_tool` call. A misshapen one is repaired if it can mean only one thing.

use serde_json::value::RawValue;

use super::calls::{Call, Made, is_ours};
use super::find;
use crate::catalog::{Catalog, Tool, ToolId, validation};
use crate::json::{self, Object};
use crate::plan::history::transcript::Transcript;
use crate::plan::memory::state::State;
use crate::plan::texts::bridge::USE_TOOL;
use crate::plan::texts::directory::plain;
use crate::plan::texts::render;

/// The keys that models use in place of `arguments`.
const SYNONYMS: [&str; 7] = ["arguments", "args", "parameters", "params", "input", "inputs", "kwargs"];

/// How the refusal of a known tool's arguments begins.
const REFUSED: &str = "Nothing was run: ";

/// The answer to a call in which no tool can be made out.
fn usage(cause: &str) -> String {
    format!(
        r#"Nothing was run, since {cause}. Call use_tool with {{"name": "the tool's name", "arguments": {{...}}}}."#
    )
}

/// The call inside a `use_tool` call, or the correction to answer it with. `room` is as for `refusal`.
pub fn unwrap(
    catalog: &Catalog,
    state: &State,
    arguments: &str,
    room: Option<usize>,
) -> Result<(Call, Made), String> {
    let text = object(arguments).ok_or_else(|| usage(&flaw(arguments)))?;
    let mut outer = json::object(&text).unwrap_or_default();
    let nameless = || usage("the call has no tool's name as text under \"name\"");
    let Some(name) = outer.shift_remove("name").and_then(|name| json::string(name.get())) else {
        // The whole call may stand one level too deep.
        let nested = outer.first().filter(|(key, _)| outer.len() == 1 && SYNONYMS.contains(&key.as_ref()));
        let nested = nested.ok_or_else(nameless)?.1.get();
        return match json::string(nested) {
            Some(text) if text.contains("\"name\"") => unwrap(catalog, state, &text, room),
            None if json::member(nested, "name").is_some() => unwrap(catalog, state, nested, room),
            _ => Err(nameless()),
        };
    };
    let name = name.trim();
    let id = match catalog.find_permitted(name).or(find::only_tool_called(catalog, name)) {
        _ if name == USE_TOOL => return Err(usage("use_tool cannot run itself")),
        _ if is_ours(catalog, name) => None,
        _ if catalog.list.conventions.passes_on(name) && !catalog.forbids(name) => None,
        Some(id) if !catalog.tools[id].opaque => Some(id),
        Some(_) => return Err("That tool is in your tool list, and can only be called directly.".to_owned()),
        None => return Err(format!("Nothing was run. {}", find::correction(catalog, state, name))),
    };

    let tool = id.map(|id| &catalog.tools[id]);
    let is_text = outer.get("arguments").is_some_and(|given| given.get().starts_with('"'));
    let checked = gather(outer, name, tool, !catalog.list.conventions.sets_aside).and_then(|arguments| {
        match tool.and_then(|tool| fault(tool, &arguments)) {
            Some(fault) => Err(fault),
            None => Ok(arguments),
        }
    });
    match checked {
        Ok(arguments) => {
            let name = tool.map_or(name, |tool| &tool.name).to_owned();
            Ok((Call { name, arguments }, if is_text { Made::BridgedText } else { Made::Bridged }))
        }
        Err(fault) => Err(refusal(catalog, id, &fault, room)),
    }
}

/// The answer to a call of tool `id` whose arguments have a `fault`, in about `room` bytes. With `None` it
/// has no card, since the tool is to be added natively.
pub fn refusal(catalog: &Catalog, id: Option<ToolId>, fault: &str, room: Option<usize>) -> String {
    let (again, room) = room.map_or(("it", 0), |room| (USE_TOOL, room.saturating_sub(fault.len() + 100)));
    let card = id.map(|id| render::block_or_announcement(catalog, &[id], room)).unwrap_or_default();
    format!("{REFUSED}{fault}. Call {again} again with arguments that fit this schema.\n{card}")
}

/// The tools that have just been refused, and not for the first time in `transcript`.
pub fn refused_twice(catalog: &Catalog, transcript: &Transcript) -> Vec<ToolId> {
    let refused = |from: usize| -> Vec<ToolId> {
        let results = transcript.results(from).map(|(_, result)| result);
        let refusals = results.filter(|result| result.name == USE_TOOL && result.text.starts_with(REFUSED));
        refusals.flat_map(|result| render::delivered_in(catalog, &result.text)).collect()
    };
    let mut latest = refused(transcript.tail);
    let all = if latest.is_empty() { Vec::new() } else { refused(0) };
    latest.retain(|id| all.iter().filter(|other| *other == id).count() > 1);
    latest
}

/// `text` as compact JSON if it is an object. Blank text is an empty one.
pub fn object(text: &str) -> Option<String> {
    let text = escape_controls(if text.trim().is_empty() { "{}" } else { text.trim() });
    let is_object = text.starts_with('{') && serde_json::from_str::<&RawValue>(&text).is_ok();
    is_object.then(|| json::compact(&text).into_owned())
}

/// JSON text with the bare line breaks, tabs and other control characters of its strings escaped.
fn escape_controls(text: &str) -> String {
    let (mut escaped, mut is_in_string, mut is_after_backslash) =
        (String::with_capacity(text.len()), false, false);
    for c in text.chars() {
        // After a backslash it could be meant in two ways, so it stays an error.
        match c < ' ' && is_in_string && !is_after_backslash {
            true => escaped += &format!("\\u{:04x}", c as u32),
            false => escaped.push(c),
        }
        is_in_string ^= c == '"' && !is_after_backslash;
        is_after_backslash = c == '\\' && !is_after_backslash;
    }
    escaped
}

/// Why `text` is no object, in words that quote none of it.
fn flaw(text: &str) -> String {
    match serde_json::from_str::<&RawValue>(&escape_controls(text)) {
        Ok(_) => "the arguments are not a JSON object".to_owned(),
        Err(error) if error.is_eof() => "the arguments end before their JSON is complete".to_owned(),
        Err(error) => format!("the arguments are not valid JSON ({error})"),
    }
}

/// The arguments of the tool `name`, from wherever the model put them in `outer`. None may be lost.
fn gather(outer: Object, name: &str, tool: Option<&Tool>, may_quote: bool) -> Result<String, String> {
    let quoted = |key: &str| if may_quote { plain(key) } else { "a key".to_owned() };
    let properties = tool.and_then(|tool| json::object(json::member(&tool.schema, "properties")?));
    let declares = |key: &str| properties.as_ref().is_some_and(|known| known.contains_key(key));
    let unquoted = |raw: &RawValue| json::string(raw.get()).unwrap_or(raw.get().into()).into_owned();
    let inner = |raw: &RawValue| object(&unquoted(raw));
    let is_wrapper = |key: &str| SYNONYMS.contains(&key) && !declares(key);

    let mut outer: Object = outer;
    outer.retain(|key, value| value.get() != "null" || declares(key));
    let mut parts = Vec::new();
    for key in SYNONYMS.into_iter().filter(|&key| key == "arguments" || is_wrapper(key)) {
        let Some(given) = outer.shift_remove(key) else { continue };
        let text = inner(given).ok_or_else(|| flaw(&unquoted(given)))?;
        // They may be wrapped once more, alone or with the tool's name.
        let mut members = json::object(&text).unwrap_or_default();
        members.retain(|key, value| key != "name" || json::string(value.get()).as_deref() != Some(name));
        let again =
            members.first().filter(|(key, _)| members.len() == 1 && is_wrapper(key) && properties.is_some());
        parts.push(again.and_then(|(_, raw)| inner(raw)).unwrap_or(text));
    }
    if let ([only], true) = (parts.as_slice(), outer.is_empty()) {
        return Ok(only.clone());
    }
    if let Some(stray) = outer.keys().find(|key| properties.is_some() && !declares(key)) {
        return Err(format!("{} is not one of its parameters", quoted(stray)));
    }
    for (key, value) in parts.iter().filter_map(|part| json::object(part)).flatten() {
        if outer.insert(key.clone(), value).is_some_and(|other| other.get() != value.get()) {
            return Err(format!("{} is given twice", quoted(&key)));
        }
    }
    Ok(json::write(&outer))
}

/// Why `arguments` must not reach `tool`, if so.
pub fn fault(tool: &Tool, arguments: &str) -> Option<String> {
    let required = json::member(&tool.schema, "required").unwrap_or("[]");
    let required: Vec<String> = serde_json::from_str(required).unwrap_or_default();
    let given = json::object(arguments)?;
    let missing: Vec<_> =
        required.iter().filter(|key| !given.contains_key(key.as_str())).map(|key| plain(key)).collect();
    match missing.is_empty() {
        true => tool.strict.then(|| validation::fault(&tool.schema, arguments))?,
        false => Some(format!("required arguments are missing ({})", missing.join(", "))),
    }
}
