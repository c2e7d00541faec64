//! What the framework would have sent for a request without Tool Slimmer.

use std::collections::BTreeSet;

use crate::catalog::{Catalog, Tool};
use crate::plan::history::transcript::Transcript;

#[derive(Clone, Copy)]
pub struct Baseline {
    /// The place in the list from which on its own search hides the tools, if it hides any.
    pub hides_from: Option<usize>,
    /// Its own list, and the schemas that its own search would have described so far.
    pub bytes: usize,
    /// Whether it would have needed a look-up for the calls that this request answers.
    pub looked_up: bool,
    /// Whether its search stays at work, so that its list goes out and neither side spares a look-up.
    pub is_kept: bool,
}

impl Baseline {
    /// The framework's list has `listed_bytes`, and its search hides the tools from `deferred_from` on.
    /// It is given the benefit of the doubt: one look-up a turn, which finds exactly what is then called.
    pub fn new(
        catalog: &Catalog,
        transcript: &Transcript,
        listed_bytes: Option<usize>,
        deferred_from: Option<usize>,
    ) -> Self {
        let is_deferred = |tool: &Tool| deferred_from.is_some_and(|from| tool.place.entry >= from);
        let theirs = || catalog.tools.iter().filter(|tool| !tool.is_ours());
        // A search that hides only our tools would not be there without us.
        let has_search = deferred_from.is_none() || theirs().any(is_deferred);
        let mut bytes =
            listed_bytes.filter(|_| has_search).unwrap_or_else(|| theirs().map(|tool| tool.bytes).sum());

        let (mut described, mut first_of_turn) = (BTreeSet::new(), None);
        for (at, result) in transcript.results(0).filter(|_| deferred_from.is_some()) {
            let Some(tool) = catalog.find(&result.name).map(|id| &catalog.tools[id]) else { continue };
            if is_deferred(tool) && !tool.is_ours() && described.insert(tool.position) {
                bytes += tool.bytes;
                first_of_turn = first_of_turn.or(Some(at).filter(|&at| Some(at) > transcript.latest));
            }
        }
        let looked_up = first_of_turn.is_some_and(|at| at >= transcript.tail);
        Self { hides_from: deferred_from.filter(|_| has_search), bytes, looked_up, is_kept: false }
    }

    /// The same for a forecast in which our bridge does not take the place of the framework's search.
    pub fn kept(self) -> Self {
        Self { is_kept: self.hides_from.is_some(), looked_up: false, ..self }
    }

    /// What a request carries beyond the listed tools because that search stays: its tools, and its answers.
    pub fn kept_bytes(&self, catalog: &Catalog) -> usize {
        let listed = catalog.tools.iter().filter(|tool| self.lists(tool)).map(|tool| tool.bytes);
        if self.is_kept { self.bytes.saturating_sub(listed.sum()) } else { 0 }
    }

    /// Whether the framework would have had `tool` in its list.
    pub fn lists(&self, tool: &Tool) -> bool {
        !tool.is_ours() && self.hides_from.is_none_or(|from| tool.place.entry < from)
    }
}
