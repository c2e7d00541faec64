//! The tool lists that exchanges have indexed. All callers share them, so one cap holds for the process.

use std::cell::{Cell, Ref, RefCell};
use std::rc::Rc;

use super::documents::Embed;
use crate::catalog::Catalog;
use crate::error::Error;
use crate::json::{self, Node};
use crate::settings::Mode;

/// The lists used longest ago are forgotten once all of them take about this much memory.
const MOST_BYTES: usize = 64 << 20;

/// What a catalog takes when it is empty, and for each byte of its tools.
const EMPTY_BYTES: usize = 100 << 10;
const BYTES_A_BYTE: usize = 10;

thread_local! {
    /// The latest first.
    static RECENT: RefCell<Vec<Rc<Indexed>>> = const { RefCell::new(Vec::new()) };
}

pub struct Indexed {
    settings: String,
    agent: String,
    pub tools: Node,
    catalog: RefCell<Catalog>,
    /// The learned record that the catalog now has.
    learned: RefCell<String>,
    /// How often it has been used without vectors.
    bare_uses: Cell<usize>,
}

/// The catalog of the list `tools`, which the `agent` with this id has sent, if that is known.
pub fn get(settings: &str, agent: &str, tools: &str) -> Result<Rc<Indexed>, Error> {
    RECENT.with_borrow_mut(|recent| {
        let indexed = match recent
            .iter()
            .position(|each| each.tools.raw() == tools && each.settings == settings && each.agent == agent)
        {
            Some(at) => recent.remove(at),
            None => Rc::new(Indexed {
                catalog: Catalog::new(
                    &format!(
                        r#"{{"conventions":{{"sets_aside":true,"agent":{}}},"tools":{tools}}}"#,
                        json::write(agent)
                    ),
                    settings,
                )?
                .into(),
                settings: settings.to_owned(),
                agent: agent.to_owned(),
                tools: Node::parse(tools),
                learned: RefCell::default(),
                bare_uses: Cell::default(),
            }),
        };
        let mut bytes = 0;
        recent.retain(|each| {
            bytes += EMPTY_BYTES + BYTES_A_BYTE * each.tools.raw().len();
            bytes <= MOST_BYTES
        });
        recent.insert(0, indexed.clone());
        Ok(indexed)
    })
}

/// Gives the `catalog` that an `embed` action named its `vectors`, if it is still indexed.
pub fn set_vectors(catalog: &str, vectors: &str) -> Result<(), Error> {
    let found = RECENT.with_borrow(|recent| recent.iter().find(|each| each.name() == catalog).cloned());
    found.map_or(Ok(()), |indexed| indexed.catalog.borrow_mut().set_vectors(vectors))
}

impl Indexed {
    pub fn catalog(&self) -> Ref<'_, Catalog> {
        self.catalog.borrow()
    }

    /// The catalog with one caller's `learned` record. One that cannot be read counts as empty.
    pub fn for_caller(&self, learned: &str) -> Ref<'_, Catalog> {
        if *self.learned.borrow() != learned {
            let mut catalog = self.catalog.borrow_mut();
            catalog.set_learned(learned).or_else(|_| catalog.set_learned("")).ok();
            self.learned.replace(learned.to_owned());
        }
        self.catalog()
    }

    /// What to embed, in semantic mode. It is asked for again now and then, since a host's encoder may fail.
    pub fn embed(&self) -> Option<Embed> {
        let catalog = self.catalog();
        let is_needed =
            catalog.settings.mode == Mode::Semantic && catalog.vectors.is_none() && !catalog.tools.is_empty();
        (is_needed && self.bare_uses.replace(self.bare_uses.get() + 1).is_multiple_of(50))
            .then(|| Embed { catalog: self.name(), passages: self.catalog().passages() })
    }

    fn name(&self) -> String {
        format!("{:016x}", json::chain(self.catalog().checksum, self.settings.as_bytes()))
    }
}
