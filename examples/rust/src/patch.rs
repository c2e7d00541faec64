//! Skeleton in, patch out. `wit/schemas/edits.json` describes the edits.

use serde_json::{Value, from_str, from_value, json};

/// `value` with each long string cut to its first 208 and last 48 characters.
pub fn skeleton(value: &Value) -> Value {
    match value {
        Value::Object(members) => members.iter().map(|(key, value)| (key, skeleton(value))).collect(),
        Value::Array(items) => items.iter().map(skeleton).collect(),
        Value::String(text) if let length @ 257.. = text.chars().count() => {
            json!(cut(text, &[[0, 208], [length - 48, length]]))
        }
        other => other.clone(),
    }
}

/// The value at `pointer`, which may go on into a string that holds JSON.
pub fn at(document: &Value, pointer: &str) -> Option<Value> {
    let inside = |end| at(&from_str(document.pointer(&pointer[..end])?.as_str()?).ok()?, &pointer[end..]);
    document.pointer(pointer).cloned().or_else(|| pointer.match_indices('/').find_map(|(end, _)| inside(end)))
}

/// `document` after `edit`, if that fits it.
pub fn apply(mut document: Value, edit: &Value) -> Option<Value> {
    let (parent, key) = edit["path"].as_str()?.rsplit_once('/')?;
    let (path, key) = (edit["path"].as_str()?, key.replace("~1", "/").replace("~0", "~"));
    let value = match edit["op"].as_str()? {
        "test" => return (at(&document, path)? == edit["value"]).then_some(document),
        "wrap" => return wrap(document.pointer_mut(path)?, edit).and(Some(document)),
        "copy" => Some(at(&document, edit["from"].as_str()?)?),
        _ => edit.get("value").cloned(),
    };
    match (document.pointer_mut(parent)?, value) {
        (Value::Array(items), Some(value)) => items.insert(key.parse().unwrap_or(items.len()), value),
        (Value::Array(items), None) => drop(items.remove(key.parse().ok()?)),
        (object, Some(value)) => object[key] = value,
        (object, None) => drop(object.as_object_mut()?.shift_remove(&key)),
    }
    Some(document)
}

fn wrap(value: &mut Value, edit: &Value) -> Option<()> {
    if let Value::Array(blocks) = value {
        return wrap(blocks.iter_mut().rev().find_map(|block| block.get_mut("text"))?, edit);
    }
    let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let text = from_value::<Vec<_>>(edit["keep"].clone()).map(|keep| cut(&text, &keep)).unwrap_or(text);
    let text = if edit["quote"] == true { json!(text).to_string() } else { text };
    *value = json!([edit["before"].as_str()?, &text, edit["after"].as_str()?].concat());
    Some(())
}

fn cut(text: &str, keep: &[[usize; 2]]) -> String {
    keep.iter().flat_map(|&[start, end]| text.chars().take(end).skip(start)).collect()
}
