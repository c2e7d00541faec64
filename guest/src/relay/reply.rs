//! Makes one response for the caller out of the provider's rounds.

use super::draft::{Fate, Part, View};
use super::hidden::{Beside, Exchange};
use super::node::{Node, object};
use super::request::{Kept, Memo, Request, key, key_of_id};
use super::round::{Absorbed, Round};
use super::{Ending, Passage, events, turns, usage};
use crate::json;
use crate::wire::{Patch, Pointer};

/// The most requests that the provider gets for one of the caller's. In the last, no tool may be called.
const MOST_ROUNDS: usize = 6;

/// The rounds of one request.
pub struct Reply {
    pub request: Request,
    pub memo: Memo,
    pub is_stream: bool,
    pub round: Round,
    pub rounds: usize,
    /// The earlier rounds as the caller has them, with the first one's id and the usage of all.
    earlier: Node,
    exchange: Exchange,
    /// A whole response as it came.
    pub body: String,
    /// How many parts and numbered events the caller has had.
    places: usize,
    pub sequence: usize,
    needs_break: bool,
    pub ending: Ending,
}

impl Reply {
    pub fn new(request: Request, is_stream: bool) -> Self {
        Self {
            round: Round::new(request.format, Vec::new()),
            request,
            memo: Memo::default(),
            is_stream,
            rounds: 0,
            earlier: Node::Null,
            exchange: Exchange::default(),
            body: String::new(),
            places: 0,
            sequence: 0,
            needs_break: false,
            ending: Ending::default(),
        }
    }

    /// Shows the events that have come, as far as the first call that must be judged.
    pub fn advance(&mut self) -> Passage {
        let (mut passage, mut has_read) = (Passage::default(), false);
        while self.is_stream {
            if !self.round.draft.is_closing {
                if self.round.has_due() {
                    return Passage { question: self.round.question(), ..passage };
                }
                self.show_waiting(None, &mut passage.output);
            }
            let Some(event) = self.round.reader.next() else { break };
            self.round.absorb(event);
            has_read = true;
        }
        let is_holding =
            self.round.draft.parts.last().is_some_and(|part| !part.is_whole && part.fate == Fate::Held);
        if has_read && is_holding && !self.round.draft.is_closing && passage.output.is_empty() {
            // A comment, so that the caller does not time out while long arguments are written.
            passage.output.push_str(":\n\n");
        }
        passage
    }

    fn show_waiting(&mut self, ending: Option<Option<&Node>>, output: &mut String) {
        let format = self.request.format;
        while let Some(Absorbed { event, touched, known }) = self.round.waiting.pop_front() {
            if event.data.members().is_empty() && !self.has_unplaced(known) {
                output.push_str(if event.is_done && ending == Some(None) { "" } else { &event.text });
                continue;
            }
            let parts = &mut self.round.draft.parts;
            let mut released = Vec::new();
            for (at, part) in parts[..known].iter_mut().enumerate().filter(|(_, part)| is_unplaced(part)) {
                released.extend((part.fate == Fate::Released).then_some((self.places, at)));
                part.place = Some(self.places);
                self.places += 1;
            }
            let mut view = View {
                touched: touched.iter().map(|&at| &parts[at]).collect(),
                released: released.into_iter().map(|(place, at)| (place, parts[at].latest())).collect(),
                earlier: &self.earlier,
                ending,
                needs_break: &mut self.needs_break,
            };
            for mut shown in format.show(event.data.clone(), &mut view) {
                if let Some(number) = shown.get_mut("sequence_number") {
                    *number = self.sequence.into();
                    self.sequence += 1;
                }
                match shown == event.data {
                    true => output.push_str(&event.text),
                    false => events::write(&shown, format.layout().names_events, output),
                }
            }
        }
    }

    fn has_unplaced(&self, known: usize) -> bool {
        self.round.draft.parts[..known].iter().any(is_unplaced)
    }

    /// Ends a round: with the edits for the next if the model made only calls of ours, else with the response.
    pub fn close_round(&mut self) -> Passage {
        let (format, layout) = (self.request.format, self.request.format.layout());
        let parts = &self.round.draft.parts;
        let is_hidden = |part: &Part| matches!(part.fate, Fate::Hidden(_));
        let awaits_caller = parts.iter().any(|part| part.is_shown() && format.awaits_caller(part.latest()));
        let awaits_us = self.round.is_finished() && parts.iter().any(is_hidden) && !awaits_caller;

        let mut response = self.round.response(Part::is_shown);
        format.present(&self.earlier, &mut response);
        if self.rounds > 1 {
            let total = usage::sum(&self.earlier[layout.usage], &response[layout.usage]);
            response.update(&Node::Null.with(layout.usage, total));
        }
        let mut passage = Passage::default();
        if awaits_us && self.rounds < MOST_ROUNDS {
            passage.again = json::write(&self.next_round());
            self.show_waiting(Some(None), &mut passage.output);
            let mut said = format.said(&response, true);
            self.needs_break = said.iter_mut().flat_map(turns::texts).any(|text| !text.is_blank());
            response.update(&object!("id": &self.earlier["id"]));
            self.earlier = response;
            return passage;
        }
        self.exchange.beside = self.answered();
        self.ending = self.ending_of(&response);
        if awaits_us {
            self.ending.warning = format!(
                "the model was still looking for tools after {MOST_ROUNDS} rounds, so its turn was ended"
            );
        }
        if self.is_stream {
            self.show_waiting(Some(Some(&response)), &mut passage.output);
        } else {
            let is_same = response == Node::parse(&self.body);
            passage.output = if is_same { std::mem::take(&mut self.body) } else { response.json() };
        }
        passage
    }

    /// This round's calls that we answer.
    fn answered(&self) -> Vec<Beside> {
        let format = self.request.format;
        let calls = self.round.draft.parts.iter().filter(|part| format.awaits_caller(part.latest()));
        let beside = |(at, part): (usize, &Part)| {
            let Fate::Hidden(answer) = &part.fate else { return None };
            // An id would bind it to reasoning that the caller may drop.
            let alone = self.round.draft.assemble(format.layout().parts, vec![part.latest().clone()]);
            let said = format.said(&alone, false).pop()?;
            let call = format.layout().calls.map_or(&said, |key| &said[key][0]).clone();
            Some(Beside { at, result: format.result(&call, answer), call })
        };
        calls.enumerate().filter_map(beside).collect()
    }

    fn next_round(&mut self) -> Patch {
        let (format, mut patch) = (self.request.format, Patch::default());
        let response = self.round.response(|part| part.fate != Fate::Held);
        let said = format.said(&response, self.request.is_stored);
        let results: Vec<_> = self.answered().into_iter().map(|each| each.result).collect();
        let answers = match format.layout().results {
            Some(key) => vec![object!("role": "user", key: results)],
            None => results,
        };
        self.request.go_on(&response["id"], &said, &answers, &mut patch);
        if self.rounds + 1 == MOST_ROUNDS {
            format.forbid_calls(Pointer::root("request"), &mut patch);
        }
        self.exchange.rounds.extend(said.into_iter().chain(answers));
        patch
    }

    fn ending_of(&mut self, response: &Node) -> Ending {
        let (request, mut memo) = (&self.request, self.memo.clone());
        let (format, mut keys) = (request.format, Vec::new());
        match &request.kept {
            None => keys.push(key(turns::after(format, request.digest, format.said(response, true)))),
            Some(Kept::Conversation(id)) => keys.push(key_of_id(id)),
            Some(Kept::Response(_)) => {}
        }
        if request.kept.is_some() {
            (memo.hidden, self.exchange.rounds) = Default::default();
        }
        if format.layout().name == "responses" {
            memo.response = response["id"].str().into();
            memo.unanswered =
                self.exchange.beside.iter().map(|each| each.call["call_id"].str().into()).collect();
            let ids = [&response["id"], &self.earlier["id"]].into_iter().filter(|id| !id.is_blank());
            let last = response["output"].items().last().filter(|_| request.kept.is_none());
            let by_reference = last.map(|last| key(turns::after_item(request.digest, last)));
            keys.extend(ids.map(|id| key_of_id(&id.str())).chain(by_reference).filter(|_| request.is_stored));
        }
        let mut ending = Ending { keys, ..Ending::default() };
        if !self.exchange.is_empty() {
            self.exchange.turn = request.turns.len();
            ending.exchange = self.exchange.write();
            ending.name = key(json::chain(request.digest, ending.exchange.as_bytes()));
            memo.hidden.push(ending.name.clone());
        }
        Ending { memo: json::write(&memo), ..ending }
    }
}

fn is_unplaced(part: &Part) -> bool {
    part.is_shown() && part.place.is_none()
}
