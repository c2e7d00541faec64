//! The edits that a host applies: JSON Patch, with one more operation for strings that stay in the host.

use serde::Serialize;
use serde_json::value::RawValue;

use super::Pointer;
use crate::json;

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
}
