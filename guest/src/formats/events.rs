//! Server-sent events: cuts a stream into them, wherever its chunks end, and writes them.

use crate::json::Node;

pub struct Event {
    /// As it came, with the blank line that ends it.
    pub text: String,
    pub data: Node,
    /// Whether it is the chat format's last event, whose data is not JSON.
    pub is_done: bool,
    /// Whether it holds anything that is neither that, JSON nor a part of the protocol.
    pub is_unreadable: bool,
}

#[derive(Default)]
pub struct Reader {
    text: String,
    /// Where the next event begins, and the first of its lines that has not been looked at.
    start: usize,
    line: usize,
    /// How far that line is known to have no end.
    searched: usize,
}

impl Reader {
    pub fn push(&mut self, text: &str) {
        self.text.drain(..self.start);
        (self.line, self.searched, self.start) = (self.line - self.start, self.searched - self.start, 0);
        self.text.push_str(text);
    }

    /// The next whole event.
    pub fn next(&mut self) -> Option<Event> {
        while let Some(found) = memchr::memchr(b'\n', &self.text.as_bytes()[self.searched..]) {
            self.searched += found + 1;
            let line = &self.text[std::mem::replace(&mut self.line, self.searched)..self.searched];
            if matches!(line, "\n" | "\r\n") {
                return Some(parse(&self.text[std::mem::replace(&mut self.start, self.line)..self.line]));
            }
        }
        self.searched = self.text.len();
        None
    }

    /// The bytes that have come since the last whole event.
    pub fn waiting(&self) -> usize {
        self.text.len() - self.start
    }

    /// What is left once the stream has ended. Some servers leave out the last blank line.
    pub fn rest(&mut self) -> Option<Event> {
        let rest = self.take();
        (!rest.trim().is_empty()).then(|| parse(&format!("{}\n\n", rest.trim_end())))
    }

    /// All that has not been read.
    pub fn take(&mut self) -> String {
        let Self { mut text, start, .. } = std::mem::take(self);
        text.drain(..start);
        text
    }
}

fn parse(text: &str) -> Event {
    let lines = text.trim_start_matches('\u{feff}').lines();
    let is_field = |line: &str| {
        line.is_empty() || ["data:", "event:", "id:", "retry:", ":"].iter().any(|name| line.starts_with(name))
    };
    let data = Node::parse(
        lines.clone().filter_map(|line| line.strip_prefix("data:")).collect::<Vec<_>>().join("\n"),
    );
    let is_done = data.raw() == "[DONE]";
    let is_unreadable = !lines.clone().all(is_field) || (data.raw().contains('{') && !data.is_object());
    Event { text: text.to_owned(), data, is_done, is_unreadable }
}

/// Writes an event, under the name of its type if the format `is_named`.
pub fn write(data: &Node, is_named: bool, output: &mut String) {
    if is_named {
        output.extend([
            "event: ",
            &data.either(["type", "event_type"]).str().replace(['\r', '\n'], ""),
            "\n",
        ]);
    }
    output.extend(["data: ", &data.json().replace(['\r', '\n'], ""), "\n\n"]);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn events_are_the_same_wherever_the_chunks_end() {
        let stream = "\u{feff}data: [1,\r\ndata:2]\r\n\r\n: ping\n\nevent: é\ndata: \"é\"\n\ndata: 3";
        for (cut, _) in stream.char_indices() {
            let (mut reader, mut found) = (Reader::default(), Vec::new());
            for chunk in [&stream[..cut], &stream[cut..]] {
                reader.push(chunk);
                found.extend(std::iter::from_fn(|| reader.next()).map(|event| event.data.json()));
            }
            found.extend(reader.rest().map(|event| event.data.json()));
            assert_eq!(found, ["[1,\n2]", "null", "\"é\"", "3"], "cut at {cut}");
        }
    }
}
