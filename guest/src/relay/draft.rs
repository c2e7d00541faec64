//! A response as far as it has come, and what becomes of each of its parts.
//!
//! A part is a block, an output item or, in the chat format, a call.

use super::node::Node;

#[derive(Default, PartialEq)]
pub enum Fate {
    #[default]
    New,
    /// It goes to the caller as it comes.
    Passes,
    /// A call that waits to be whole and judged.
    Held,
    /// It has been judged, and goes to the caller in one piece.
    Released,
    /// A call that is ours, with its answer.
    Hidden(String),
}

#[derive(Default)]
pub struct Part {
    pub node: Node,
    /// Its number in the provider's events.
    pub index: Option<usize>,
    pub is_whole: bool,
    pub fate: Fate,
    /// As it runs, once it has been judged.
    pub judged: Option<Node>,
    /// Its number in the caller's events.
    pub place: Option<usize>,
}

impl Part {
    pub fn is_shown(&self) -> bool {
        matches!(self.fate, Fate::Passes | Fate::Released)
    }

    pub fn latest(&self) -> &Node {
        self.judged.as_ref().unwrap_or(&self.node)
    }

    /// Its place, if its events go to the caller.
    pub fn passing(&self) -> Option<usize> {
        self.place.filter(|_| self.fate == Fate::Passes)
    }
}

#[derive(Default)]
pub struct Draft {
    /// All but the parts.
    pub envelope: Node,
    pub parts: Vec<Part>,
    /// Whether the events that end it have begun.
    pub is_closing: bool,
}

impl Draft {
    /// Adds a part, and returns where it is.
    pub fn push(&mut self, node: Node, index: Option<usize>, is_whole: bool) -> usize {
        self.parts.push(Part { node, index, is_whole, ..Part::default() });
        self.parts.len() - 1
    }

    /// Where the latest part with this number is.
    pub fn find(&self, index: Option<usize>) -> Option<usize> {
        self.parts.iter().rposition(|part| part.index == index)
    }

    /// The response with `parts` at `path`.
    pub fn assemble(&self, path: &[&str], parts: Vec<Node>) -> Node {
        let mut response = self.envelope.clone();
        if !parts.is_empty() {
            *response.reach(path) = parts.into();
        }
        response
    }
}

/// What a format must know to show the caller one event.
pub struct View<'a> {
    /// The parts that the event is about, in its order.
    pub touched: Vec<&'a Part>,
    /// The calls to show now, with their places.
    pub released: Vec<(usize, &'a Node)>,
    /// What the caller has been shown of earlier rounds; null in the first.
    pub earlier: &'a Node,
    /// For the events that end a round: the whole response for the caller, or `None` if a round follows.
    pub ending: Option<Option<&'a Node>>,
    /// Whether text of an earlier round is the last that the caller got.
    pub needs_break: &'a mut bool,
}

impl View<'_> {
    pub fn is_later(&self) -> bool {
        !self.earlier.is_null()
    }

    pub fn goes_on(&self) -> bool {
        matches!(self.ending, Some(None))
    }

    /// Sets this round's first `text` apart from an earlier round's.
    pub fn break_before(&mut self, text: &mut Node) {
        if text.is_string() && !text.is_blank() && std::mem::take(self.needs_break) {
            *text = paragraph(text);
        }
    }
}

/// `text` after a blank line.
pub fn paragraph(text: &Node) -> Node {
    let mut opened = Node::from("\n\n");
    opened.append(text);
    opened
}
