//! A JSON Pointer that is cheap to make, since one is made for every message and few are written out.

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

    /// Its usual spelling. `Display` would take several times as long, for each edit.
    pub fn text(&self) -> String {
        let mut text = String::with_capacity(64);
        for step in &self.steps[..self.length] {
            text.push('/');
            match *step {
                Step::Key(key) if key.bytes().any(|byte| matches!(byte, b'~' | b'/')) => {
                    text.push_str(&key.replace('~', "~0").replace('/', "~1"));
                }
                Step::Key(key) => text.push_str(key),
                Step::Index(index) => text.push_str(itoa::Buffer::new().format(index)),
            }
        }
        text
    }

    fn with(mut self, step: Step<'a>) -> Self {
        self.steps[self.length] = step;
        self.length += 1;
        self
    }
}
