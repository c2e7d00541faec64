//! Stands between a caller and a provider, so that the caller never sees the bridge.
//!
//! One request of the caller may take several rounds with the provider. The caller gets them as one response,
//! and what it did not get is put back in its later requests. `wit/relaying.wit` specifies the steps.

mod draft;
mod events;
mod formats;
mod hidden;
mod node;
mod reply;
mod request;
mod round;
mod turns;
mod usage;

use self::hidden::Exchange;
use self::node::{Node, object};
use self::reply::Reply;
use self::request::{Memo, Request};
use self::round::Round;
use crate::error::{Error, ErrorKind};
use crate::json;

/// What a request is. `wit/relaying.wit` describes the fields of this and the next two.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Opening {
    pub format: String,
    pub model: String,
    pub can_follow: bool,
    pub keys: Vec<String>,
}

/// What came of some of a response.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Passage {
    pub output: String,
    pub question: String,
    pub again: String,
}

/// What to store once the last round has ended.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Ending {
    pub keys: Vec<String>,
    pub memo: String,
    pub name: String,
    pub exchange: String,
    pub warning: String,
}

/// One request of a caller, from its body to the end of its response.
pub struct Relay {
    opening: Opening,
    /// `None` if it is no request to a model.
    reply: Option<Reply>,
}

impl Relay {
    /// Reads a request to `url`.
    pub fn new(url: &str, body: &str) -> Self {
        let Some((format, keys)) = formats::at(url).and_then(|format| Some((format, json::object(body)?)))
        else {
            return Self { opening: Opening::default(), reply: None };
        };
        let request = Request::read(format, &keys);
        let in_url = url.split_once("/models/").and_then(|(_, rest)| rest.split([':', '?', '/']).next());
        let named = json::text_at(&keys, "model");
        let opening = Opening {
            format: format.layout().name.into(),
            model: in_url.filter(|_| named.is_empty()).unwrap_or(&named).into(),
            can_follow: format.can_follow(url, &keys),
            keys: request.keys(),
        };
        let is_stream = formats::option(&keys, "stream").json() == "true" || url.contains(":streamGenerate");
        Self { opening, reply: Some(Reply::new(request, is_stream)) }
    }

    /// What the request is.
    pub fn opening(&self) -> Opening {
        self.opening.clone()
    }

    fn reply(&mut self) -> Result<&mut Reply, Error> {
        let message = "the request is not one to a model, so it has no rounds; send it as it is";
        self.reply.as_mut().ok_or_else(|| Error::new(ErrorKind::InvalidInput, message))
    }

    /// The edits that put back the `exchanges` that `memo` names; empty if they cannot be used.
    pub fn resume(&mut self, memo: &str, exchanges: &str) -> Result<String, Error> {
        let reply = self.reply()?;
        let exchanges: Vec<String> = json::parse(exchanges, "exchanges", "a list of strings")?;
        let Ok(memo) = serde_json::from_str::<Memo>(memo) else { return Ok(String::new()) };
        let patch =
            reply.request.restore(&memo, exchanges.iter().map(|text| Exchange::parse(text)).collect());
        reply.memo = memo;
        Ok(patch.map(|patch| json::write(&patch)).unwrap_or_default())
    }

    /// Starts on a successful response to a request that `listed` these tools. Says whether it is a stream.
    pub fn begin(&mut self, listed: &str, content_type: &str) -> Result<bool, Error> {
        let reply = self.reply()?;
        reply.round = Round::new(reply.request.format, json::parse(listed, "tools", "a list of names")?);
        reply.is_stream &= reply.rounds > 0 || !content_type.contains("json");
        reply.rounds += 1;
        Ok(reply.is_stream)
    }

    /// Takes more of the response's body.
    pub fn read(&mut self, text: &str) -> Result<Passage, Error> {
        let reply = self.reply()?;
        reply.round.reader.push(text);
        Ok(reply.advance())
    }

    /// Takes the end of the body.
    pub fn end(&mut self) -> Result<Passage, Error> {
        let Reply { round, is_stream, body, .. } = self.reply()?;
        if !*is_stream {
            *body = round.reader.take();
            round.absorb_whole(Node::parse(body));
        } else if let Some(event) = round.reader.rest() {
            round.absorb(event);
        }
        round.has_ended = true;
        Ok(Passage { question: round.question(), ..Passage::default() })
    }

    /// Takes the answer to a question.
    pub fn judge(&mut self, response: &str, answers: &str) -> Result<Passage, Error> {
        let reply = self.reply()?;
        reply.round.judge(&Node::parse(response), &Node::parse(answers));
        Ok(if reply.round.has_ended { reply.close_round() } else { reply.advance() })
    }

    /// The event that tells the caller of a stream that a later round failed with this `body`.
    pub fn fail(&mut self, status: &str, body: &str) -> Result<String, Error> {
        let reply = self.reply()?;
        let given = Node::parse(body);
        let mut error =
            object!("message": &*format!("the provider answered {status}"), "code": Node::parse(status));
        error.update(&given["error"]);
        let mut event = object!("type": "error", "error": &error);
        if reply.request.format.layout().name == "responses" {
            let code = Some(error["code"].str()).filter(|code| !code.is_empty()).unwrap_or(status.into());
            event.update(
                &object!("code": &*code, "message": &error["message"], "sequence_number": reply.sequence),
            );
        }
        let mut output = String::new();
        events::write(&event, reply.request.format.layout().names_events, &mut output);
        Ok(output)
    }

    /// What to store.
    pub fn ending(&mut self) -> Result<Ending, Error> {
        Ok(self.reply()?.ending.clone())
    }
}
