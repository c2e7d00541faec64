//! A skeleton as it was read. It is kept while the host fetches what is wanted, so that it is read only once.

use std::cell::Cell;

use crate::error::Error;
use crate::formats::{History, Request};
use crate::json::{Node, is_same};

/// All that the reading depends on.
pub struct Source {
    body: Node,
    format: Option<String>,
    has_anthropic_tools: bool,
}

type Parts<'a> = (Request<'a>, History<'a>);

self_cell::self_cell!(
    pub struct Skeleton {
        owner: Source,
        #[covariant]
        dependent: Parts,
    }
);

thread_local!(static KEPT: Cell<Option<Skeleton>> = const { Cell::new(None) });

impl Skeleton {
    /// As `Request::read`. Whatever was kept is used or dropped.
    pub fn read(text: &str, format: Option<String>, has_anthropic_tools: bool) -> Result<Self, Error> {
        let fits = |kept: &Self| {
            let source = kept.borrow_owner();
            (&source.format, source.has_anthropic_tools) == (&format, has_anthropic_tools)
                && is_same(source.body.raw(), text)
        };
        KEPT.take().filter(fits).map(Ok).unwrap_or_else(|| {
            Self::try_new(Source { body: Node::parse(text), format, has_anthropic_tools }, |source| {
                Request::read(&source.body, source.format.as_deref(), has_anthropic_tools)
            })
        })
    }

    #[cfg(test)]
    fn text(&self) -> &str {
        self.borrow_owner().body.raw()
    }

    pub fn keep(self) {
        KEPT.set(Some(self));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::formats::Format;

    const HELLO: &str = r#"{"messages":[{"role":"user","content":"Hello there"}]}"#;

    fn after_hello(text: &str, format: Option<&str>, has_anthropic_tools: bool) -> Skeleton {
        Skeleton::read(HELLO, None, false).unwrap().keep();
        Skeleton::read(text, format.map(str::to_owned), has_anthropic_tools).unwrap()
    }

    #[test]
    fn what_was_kept_serves_only_the_same_request() {
        for other in [HELLO.replace("Hello", "Hallo"), HELLO.replace("there", "therE")] {
            assert_eq!(after_hello(&other, None, false).text(), other);
        }
        assert_eq!(after_hello(HELLO, Some("bedrock"), false).borrow_dependent().0.format, Format::Bedrock);
        assert_eq!(after_hello(HELLO, None, true).borrow_dependent().0.format, Format::Anthropic);
    }

    #[test]
    fn the_same_request_is_not_read_again() {
        let first = Skeleton::read(HELLO, None, false).unwrap();
        let place = first.text().as_ptr();
        first.keep();
        assert_eq!(Skeleton::read(HELLO, None, false).unwrap().text().as_ptr(), place);
        assert!(KEPT.take().is_none());
    }
}
