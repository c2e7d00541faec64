//! Ties the lexicon's documents to a catalog's tools, by their hints and their roles.

use super::roles::Roles;
use super::{Hints, ToolId};
use crate::lexicon::{DOCUMENTS, HINTS, ROLES};
use crate::settings::Model;

pub struct Knowledge {
    /// A tool with the documents of its phrasings and of its subject, and how well each fits it.
    pub ties: Vec<(ToolId, [(u16, f32); 2])>,
    /// Whether each document has a tool.
    pub documents: Vec<bool>,
    /// The points that each tool gets for the best match by text, by phrasings and by subject. The less is
    /// known of a tool, the more its own text counts, so that known tools do not crowd out the others.
    pub worths: [Vec<f32>; 3],
}

impl Knowledge {
    pub fn new(hints: &Hints, roles: &Roles, w: &Model) -> Self {
        let hinted =
            HINTS.iter().zip(&hints.shipped).filter_map(|(hint, id)| Some(((*id)?, hint.documents, 1.0)));
        let cast =
            roles.castings.iter().map(|cast| (cast.tool, ROLES[usize::from(cast.role)].documents, cast.fit));
        let ties =
            hinted.chain(cast).map(|(id, [narrow, broad], fit)| (id, [(narrow, fit), (broad, fit.sqrt())]));
        let ties: Vec<_> = ties.collect();
        let mut documents = vec![false; DOCUMENTS];
        ties.iter().flat_map(|tie| tie.1).for_each(|(document, _)| documents[usize::from(document)] = true);
        let worths = |id: ToolId| match roles.main[id] {
            _ if hints.hinted.binary_search(&id).is_ok() => [w.text_hinted, w.phrasing, w.subject_hinted],
            Some(cast) => [w.text + cast.fit * (w.text_role - w.text), w.role, w.subject],
            None => [w.text, w.phrasing, 0.0],
        };
        let worths = [0, 1, 2].map(|kind| (0..roles.main.len()).map(|id| worths(id)[kind]).collect());
        Self { ties, documents, worths }
    }
}
