//! One request of a client, from its body to the end of its response. `wit/exchange.wit` specifies the steps.
//!
//! When the model looks a tool up, or makes a call that we refuse, that round is set aside and the same
//! request is sent again with our answer attached. So no history holds a look-up, and nothing of the model's
//! is stored.

mod aside;
mod body;
mod catalogs;
mod conversation;
mod documents;
mod kept_history;
mod policy;
mod record;
mod refusals;
mod reply;
mod retries;
mod rounds;
mod said;
mod standing;
mod turns;
mod v1;
mod verdicts;
mod watch;

pub use self::catalogs::set_vectors;
#[cfg(feature = "schemars")]
pub use self::documents::{Actions, Head, Opening, Stored};
pub use self::documents::{ExchangeStep, Next};
use self::refusals::Refusal;
use self::rounds::Rounds;
use self::watch::Watch;
use crate::error::{Error, ErrorKind};
use crate::formats::routes::Route;
use crate::json;

type Stepped = Result<ExchangeStep, Error>;

/// One request and its response. Each method answers the step before it, and returns the next.
pub struct Exchange {
    settings: String,
    way: Way,
}

enum Way {
    Closed,
    Followed(Box<Rounds>),
    /// Its response is only checked against the exclusions.
    Watched(Watch),
}

impl Exchange {
    /// An exchange under resolved `settings`.
    pub fn new(settings: String) -> Self {
        Self { settings, way: Way::Closed }
    }

    /// Takes the client's request.
    pub fn open(&mut self, opening: &str, body: String) -> Stepped {
        let opening: documents::Opening =
            json::parse(opening, "opening", "an object as wit/exchange.wit describes it")?;
        let route = Route::of(&opening.url, opening.method.eq_ignore_ascii_case("post"));
        let bare = catalogs::get(&self.settings, "", "[]")?;
        let excludes = bare.catalog().settings.excludes();
        let agent = bare.catalog().settings.agent_sending(opening.header("user-agent")).to_owned();
        let refuse =
            |refusal: Refusal| Ok(if excludes { refusal.response() } else { ExchangeStep::new(Next::Pass) });

        let is_signed = opening.header("authorization").starts_with("AWS4-");
        if matches!(route, Route::Other | Route::StoredResponse) && !excludes {
            return Ok(ExchangeStep::new(Next::Pass));
        }
        let mut request = match (body::read(body, opening.header("content-encoding")), route) {
            (_, Route::BinaryStream) => return refuse(Refusal::BinaryStream),
            (Ok(request), _) => request,
            (Err(refusal), Route::Model(_)) => return refuse(refusal),
            (Err(_), _) => json::object!(),
        };
        let mut declares = false;
        if excludes {
            match policy::apply(&self.settings, &agent, &mut request, matches!(route, Route::Model(_)))? {
                Ok(found) => declares = found,
                Err(refusal) => return refuse(refusal),
            }
        }
        match route {
            Route::Other if !declares => Ok(ExchangeStep::new(Next::Pass)),
            _ if is_signed && route != Route::StoredResponse => refuse(Refusal::Signed),
            Route::Model(format) => {
                let Some(mut rounds) = Rounds::new(&self.settings, agent, opening, format, request)? else {
                    return Ok(ExchangeStep::new(Next::Pass));
                };
                let step = rounds.start();
                self.way = Way::Followed(Box::new(rounds));
                Ok(step)
            }
            _ => {
                self.way = Way::Watched(Watch::new(bare));
                Ok(ExchangeStep::send(
                    request.is_edited().then(|| request.json()),
                    documents::Actions::default(),
                ))
            }
        }
    }

    /// Answers `load`.
    pub fn loaded(&mut self, stored: &str) -> Stepped {
        self.rounds()?.loaded(json::parse(stored, "record", "an object as wit/exchange.wit describes it")?)
    }

    /// Answers `fetch`.
    pub fn fetched(&mut self, facts: &str) -> Stepped {
        self.rounds()?.fetched(json::parse(facts, "facts", "an object with each key that was wanted")?)
    }

    /// Answers `send` with the response's status and headers.
    pub fn responded(&mut self, head: &str) -> Stepped {
        let head = json::parse(head, "head", "{status, headers}")?;
        match &mut self.way {
            Way::Watched(watch) => Ok(watch.responded(&head)),
            _ => Ok(self.rounds()?.responded(head)),
        }
    }

    /// Answers `read` with more of the response's body.
    pub fn received(&mut self, chunk: &str) -> Stepped {
        match &mut self.way {
            Way::Watched(watch) => Ok(watch.received(chunk)),
            _ => self.rounds()?.received(chunk),
        }
    }

    /// Answers `read` at the end of the body.
    pub fn ended(&mut self) -> Stepped {
        match &mut self.way {
            Way::Watched(watch) => Ok(watch.ended()),
            _ => self.rounds()?.ended(false),
        }
    }

    /// Answers `send` or `read` when the connection has failed.
    pub fn broke(&mut self) -> Stepped {
        match &mut self.way {
            Way::Watched(_) => Ok(ExchangeStep::new(Next::Fail)),
            _ => self.rounds()?.ended(true),
        }
    }

    /// The caller's `learned` record, with the turn that this exchange has ended.
    pub fn learn(&mut self, learned: &str) -> Result<String, Error> {
        self.rounds()?.learn(learned)
    }

    fn rounds(&mut self) -> Result<&mut Rounds, Error> {
        match &mut self.way {
            Way::Followed(rounds) => Ok(rounds),
            _ => Err(out_of_turn()),
        }
    }
}

fn out_of_turn() -> Error {
    Error::new(
        ErrorKind::InvalidInput,
        "the exchange did not ask for that; answer the step that it last gave",
    )
}
