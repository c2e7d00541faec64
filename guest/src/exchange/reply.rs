//! One response of the provider as it comes in, and what the client is given of all of them.

use super::aside::Aside;
use super::said::{SPOKEN, Said};
use crate::formats::Format;
use crate::formats::anthropic;
use crate::formats::events::{self, Event, Reader};
use crate::formats::stream::{EventContext, Progress, SeenCall, Shown};
use crate::json::Node;

/// The most of a response that is held at once.
pub const MOST_BYTES: usize = 64 << 20;

/// The most of one event.
const MOST_EVENT_BYTES: usize = 32 << 20;

/// What the client has been given, over all rounds.
#[derive(Default)]
pub struct Outlet {
    pub output: String,
    pub shown: Shown,
    pub said: Said,
    /// Whether it has had any event.
    has_events: bool,
    /// The whole items of a Responses stream so far.
    items: Vec<Node>,
    /// What it has had of the rounds that were set aside.
    pub aside: Option<Aside>,
}

impl Outlet {
    /// Makes ready for another round.
    pub fn set_aside(&mut self) {
        self.aside = Aside::of(&self.said);
        let shown = &mut self.shown;
        (shown.is_later, shown.earlier_parts) = (self.has_events, shown.parts);
        (shown.needs_break, shown.earlier_items) = (self.said.words(SPOKEN).0 > 0, self.items.clone());
    }
}

/// How a body stands after more of it has come.
#[derive(PartialEq, Eq)]
pub enum Reading {
    GoesOn,
    HasEnded,
    Unreadable,
}

pub struct Reply {
    format: Format,
    /// Whether it is a stream of events. Its first character tells, since servers mislabel both kinds.
    pub is_stream: Option<bool>,
    reader: Reader,
    pub progress: Progress,
    /// The events that the client has not had, each with the calls that it is about.
    held: Vec<(Event, Vec<usize>)>,
    held_bytes: usize,
    pub is_holding: bool,
    /// Whether the body has ended.
    pub is_over: bool,
    /// Whether the client has had any of it.
    pub is_shown: bool,
    /// Its content blocks, where they are wanted.
    pub blocks: Option<Vec<Node>>,
    /// For a whole response, its text.
    pub whole: Node,
}

impl Reply {
    pub fn new(format: Format, holds_all: bool, keeps_blocks: bool) -> Self {
        let (reader, progress, whole) = Default::default();
        let blocks = keeps_blocks.then(Vec::new);
        Self {
            format,
            is_stream: None,
            reader,
            progress,
            held: Vec::new(),
            held_bytes: 0,
            is_holding: holds_all,
            is_over: false,
            is_shown: false,
            blocks,
            whole,
        }
    }

    /// Takes more of the body. An event goes to the `outlet` at once while every call so far `passes`.
    pub fn push(&mut self, chunk: &str, outlet: &mut Outlet, passes: impl Fn(&SeenCall) -> bool) -> Reading {
        let first = || chunk.chars().find(|&c| !c.is_whitespace() && c != '\u{feff}');
        self.is_stream = self.is_stream.or_else(|| Some(!matches!(first()?, '{' | '[')));
        self.reader.push(chunk);
        while let Some(event) = self.is_stream.filter(|&is_stream| is_stream).and_then(|_| self.reader.next())
        {
            match self.take(event, outlet, &passes) {
                Reading::GoesOn => {}
                other => return other,
            }
        }
        let most = if self.is_stream == Some(true) { MOST_EVENT_BYTES } else { MOST_BYTES };
        if self.reader.waiting() > most || self.held_bytes > MOST_BYTES {
            Reading::Unreadable
        } else {
            Reading::GoesOn
        }
    }

    /// Takes the end of the body.
    pub fn end(&mut self, outlet: &mut Outlet, passes: impl Fn(&SeenCall) -> bool) -> Reading {
        self.is_over = true;
        if self.is_stream == Some(true) {
            let last = self.reader.rest().map(|event| self.take(event, outlet, &passes));
            self.progress.is_cut |= !self.progress.is_closing && last != Some(Reading::HasEnded);
            return last.filter(|last| *last == Reading::Unreadable).unwrap_or(Reading::HasEnded);
        }
        self.whole = Node::parse(self.reader.take());
        let whole = self.whole.clone();
        // Gemini streams a list of responses unless it is asked for events.
        for data in if whole.is_list() { whole.items() } else { std::slice::from_ref(&whole) } {
            let touched = self.read(data);
            self.held.push((
                Event { text: String::new(), data: data.clone(), is_done: false, is_unreadable: false },
                touched,
            ));
        }
        if whole.is_object() || whole.is_list() || whole.is_null() {
            Reading::HasEnded
        } else {
            Reading::Unreadable
        }
    }

    fn read(&mut self, data: &Node) -> Vec<usize> {
        self.blocks.iter_mut().for_each(|blocks| anthropic::stream::assemble(blocks, data));
        if data.is_object() { self.format.stream().read(data, &mut self.progress) } else { Vec::new() }
    }

    fn take(&mut self, event: Event, outlet: &mut Outlet, passes: &impl Fn(&SeenCall) -> bool) -> Reading {
        let touched = self.read(&event.data);
        let reading = match event.is_done || self.progress.has_ended {
            _ if event.is_unreadable => Reading::Unreadable,
            true => Reading::HasEnded,
            false => Reading::GoesOn,
        };
        // Whatever follows a held event waits too, so the order stays the model's.
        self.is_holding |= reading != Reading::GoesOn
            || self.progress.is_closing
            || !touched.iter().all(|&at| passes(&self.progress.calls[at]));
        if self.is_holding {
            self.held_bytes += event.text.len();
            self.held.push((event, touched));
        } else {
            self.show(event, &touched, outlet);
        }
        reading
    }

    /// Gives the client an event, and returns the documents that it became.
    fn show(&mut self, event: Event, touched: &[usize], outlet: &mut Outlet) -> Vec<Node> {
        if !event.data.is_object() {
            outlet.output.push_str(&event.text);
            return vec![event.data];
        }
        let stream = self.format.stream();
        let shown = stream.show(
            event.data,
            &mut EventContext { progress: &mut self.progress, touched, shown: &mut outlet.shown },
        );
        touched.iter().for_each(|&at| self.progress.calls[at].is_shown = true);
        for part in shown.iter().flat_map(|data| stream.kept(data)) {
            outlet.said.add(part);
            outlet.items.extend((self.format == Format::Responses).then(|| part.clone()));
        }
        match &shown[..] {
            _ if self.is_stream != Some(true) => {}
            [same] if !same.is_edited() => outlet.output.push_str(&event.text),
            _ => shown.iter().for_each(|data| events::write(data, stream.names_events(), &mut outlet.output)),
        }
        if outlet.shown.id.is_empty() {
            outlet.shown.id.clone_from(&self.progress.id);
        }
        (self.is_shown, outlet.has_events) = (self.is_shown || !shown.is_empty(), true);
        shown
    }

    /// Gives the client all that was held, as the verdicts on the calls have it.
    pub fn release(&mut self, outlet: &mut Outlet) {
        let held = std::mem::take(&mut self.held);
        let shown: Vec<_> =
            held.into_iter().flat_map(|(event, touched)| self.show(event, &touched, outlet)).collect();
        match &shown[..] {
            _ if self.is_stream == Some(true) => outlet.output.push_str(&self.reader.take()),
            _ if self.whole.is_list() => outlet.output.push_str(&Node::from(shown).json()),
            [edited] if edited.is_edited() => outlet.output.push_str(&edited.json()),
            _ => outlet.output.push_str(self.whole.raw()),
        }
    }

    /// All that the client has not had, as it came.
    pub fn rest(&mut self) -> String {
        let held = self.held.drain(..).map(|(event, _)| event.text);
        held.chain([self.reader.take(), self.whole.raw().to_owned()]).collect()
    }
}
