//! The edits that a host applies: JSON Patch, with one more operation for strings that stay in the host.

use std::borrow::Cow;

use serde::Serialize;
use serde_json::value::RawValue;

use super::Pointer;
use crate::json::{self, Node};

/// One edit. A pointer that is only read may go on into a string that holds JSON.
#[derive(Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(tag = "op", rename_all = "snake_case")]
pub enum Edit {
    /// Fails the whole patch unless the value at `path` is this one.
    Test {
        path: String,
        value: String,
    },
    /// Sets a key, or inserts into a list.
    Add {
        path: String,
        value: Box<RawValue>,
    },
    Remove {
        path: String,
    },
    /// As `add`, with the value at `from`.
    Copy {
        from: String,
        path: String,
    },
    /// Rewrites a string: cuts it to `keep`, quotes it, then puts it between `before` and `after`. Of a list
    /// of blocks it takes the last `text`, and of any other value its compact JSON.
    Wrap {
        path: String,
        #[serde(flatten)]
        wrapping: Wrapping,
    },
}

#[derive(Default, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct Wrapping {
    /// The starts and ends of the parts that stay, in Unicode code points.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub keep: Option<Vec<[usize; 2]>>,
    /// Whether it becomes a JSON string literal.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub quote: bool,
    pub before: String,
    pub after: String,
}

#[derive(Default, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct Patch(Vec<Edit>);

impl Patch {
    pub fn test(&mut self, at: Pointer, value: &str) {
        self.0.push(Edit::Test { path: at.text(), value: value.to_owned() });
    }

    pub fn add<T: Serialize + ?Sized>(&mut self, at: Pointer, value: &T) {
        self.0.push(Edit::Add { path: at.text(), value: json::raw(value) });
    }

    pub fn remove(&mut self, at: Pointer) {
        self.0.push(Edit::Remove { path: at.text() });
    }

    pub fn copy(&mut self, from: Pointer, to: Pointer) {
        self.0.push(Edit::Copy { from: from.text(), path: to.text() });
    }

    pub fn wrap(&mut self, at: Pointer, wrapping: Wrapping) {
        self.0.push(Edit::Wrap { path: at.text(), wrapping });
    }

    /// Sets the value at `at` aside while its place is rebuilt, and returns where it then is.
    pub fn hold(&mut self, at: Pointer) -> Pointer<'static> {
        let held = Pointer::root("held");
        self.copy(at, held);
        held
    }

    /// Makes the edits as a host would. `None` if one does not fit `document`.
    pub fn apply(&self, document: &mut Node) -> Option<()> {
        for edit in &self.0 {
            let (path, value) = match edit {
                Edit::Test { .. } => continue,
                Edit::Add { path, value } => (path, Some(Node::parse(value.get()))),
                Edit::Remove { path } => (path, None),
                Edit::Copy { from, path } => (path, Some(steps(from).fold(&*document, child).clone())),
                Edit::Wrap { path, wrapping } => {
                    wrapping.apply(steps(path).try_fold(&mut *document, child_mut)?);
                    continue;
                }
            };
            let (above, last) = path.split_at(path.rfind('/')?);
            let (parent, key) = (steps(above).try_fold(&mut *document, child_mut)?, steps(last).next()?);
            let length = parent.items().len();
            let place = if key == "-" { Some(length) } else { key.parse().ok() };
            match (value, parent.is_list()) {
                (Some(value), true) => parent.list().insert(place.filter(|&at| at <= length)?, value),
                (None, true) => drop(parent.list().remove(place.filter(|&at| at < length)?)),
                (Some(value), false) => parent.set(&key, value),
                (None, false) => parent.remove(&key),
            }
        }
        Some(())
    }
}

fn steps(pointer: &str) -> impl Iterator<Item = Cow<'_, str>> {
    let step = |step| {
        if str::contains(step, '~') {
            step.replace("~1", "/").replace("~0", "~").into()
        } else {
            Cow::from(step)
        }
    };
    pointer.split('/').skip(1).map(step)
}

fn child<'a>(node: &'a Node, step: Cow<str>) -> &'a Node {
    if node.is_list() { &node[step.parse().unwrap_or(usize::MAX)] } else { &node[&*step] }
}

fn child_mut<'a>(node: &'a mut Node, step: Cow<str>) -> Option<&'a mut Node> {
    if node.is_list() { node.list().get_mut(step.parse::<usize>().ok()?) } else { Some(node.entry(&step)) }
}

impl Wrapping {
    fn apply(&self, node: &mut Node) {
        if node.is_list() {
            let last = node.list().iter_mut().rfind(|block| !block["text"].is_null());
            return last.into_iter().for_each(|block| self.apply(block.entry("text")));
        }
        let mut text =
            if node.is_string() { node.str().into_owned() } else { json::compact(&node.json()).into_owned() };
        if let Some(keep) = &self.keep {
            let places: Vec<usize> = text.char_indices().map(|(at, _)| at).collect();
            let place = |characters: usize| places.get(characters).copied().unwrap_or(text.len());
            text = keep.iter().map(|&[start, end]| &text[place(start.min(end))..place(end)]).collect();
        }
        let text = if self.quote { json::write(&text) } else { text };
        *node = Node::from(&*[&*self.before, &text, &self.after].concat());
    }
}
