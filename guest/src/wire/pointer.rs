//! A JSON Pointer that is cheap to make, since one is made for every message and few are written out.

use std::fmt;

/// Deeper than any place that a format has. The deepest is within a call that a wrapper's batch carries.
const DEEPEST: usize = 12;

#[derive(Clone, Copy)]
enum Step<'a> {
    Key(&'a str),
    Index(usize),
}

/// A place in the document that the host edits.
#[derive(Clone, Copy)]
pub struct Pointer<'a> {
    steps: [Step<'a>; DEEPEST],
    length: usize,
}

impl<'a> Pointer<'a> {
    /// The place of one of the document's own keys.
    pub fn root(key: &'a str) -> Self {
        Self { steps: [Step::Key(key); DEEPEST], length: 1 }
    }

    pub fn key(self, key: &'a str) -> Self {
        self.with(Step::Key(key))
    }

    pub fn index(self, index: usize) -> Self {
        self.with(Step::Index(index))
    }

    /// The place after a list's last item.
    pub fn end(self) -> Self {
        self.key("-")
    }

    fn with(mut self, step: Step<'a>) -> Self {
        self.steps[self.length] = step;
        self.length += 1;
        self
    }
}

impl fmt::Display for Pointer<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.steps[..self.length].iter().try_for_each(|step| match step {
            Step::Key(key) if key.contains(['~', '/']) => {
                write!(f, "/{}", key.replace('~', "~0").replace('/', "~1"))
            }
            Step::Key(key) => write!(f, "/{key}"),
            Step::Index(index) => write!(f, "/{index}"),
        })
    }
}
