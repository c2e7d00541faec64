//! Scores the tools by how near their sentence vectors are to the message's.

use super::context::{CONTEXT_CHARACTERS, Context, Exchange};
use super::scores::{Part, Scores};
use crate::catalog::Catalog;
use crate::error::Error;
use crate::text;

/// Of a long message, this many characters at each end are embedded.
const EMBEDDED_CHARACTERS: usize = 600;

const MOST_SENTENCES: usize = 4;
const SHORTEST_SENTENCE: usize = 20;

/// The least standard deviation of cosines. In a tiny catalog the measured one is mostly chance.
const LEAST_DEVIATION: f32 = 0.04;

/// Taken off a phrasing's cosine, since messages resemble messages more than they do definitions.
const PHRASING_OFFSET: f32 = 0.04;

/// The cosine of the nearest tool from which nearness counts in full.
const SURE_COSINE: f32 = 0.25;

#[derive(Clone, Copy)]
pub enum Role {
    Message,
    Sentence,
    Context,
}

/// The texts to embed for a message.
pub fn passages(message: &str, exchanges: &[Exchange<'_>]) -> Vec<(Role, String)> {
    let clip = |text, characters| {
        let (head, tail) = text::ends(text, characters);
        format!("{head} {tail}").trim().to_owned()
    };
    let whole = clip(message, EMBEDDED_CHARACTERS);
    let sentences: Vec<_> = text::clauses(&whole).filter(|part| part.len() >= SHORTEST_SENTENCE).collect();
    let mut passages = vec![(Role::Message, whole.clone())];
    if sentences.len() > 1 {
        passages
            .extend(sentences.into_iter().take(MOST_SENTENCES).map(|part| (Role::Sentence, part.to_owned())));
    }
    if let Some(last) = exchanges.first() {
        let half = CONTEXT_CHARACTERS / 2;
        passages.push((Role::Context, format!("{} {}", clip(last.message, half), clip(last.reply, half))));
    }
    passages.retain(|(_, passage)| !passage.trim().is_empty());
    passages
}

/// Adds nearness in meaning, if there are vectors to judge it by.
pub fn score(
    catalog: &Catalog,
    message: &str,
    (context, exchanges): (&Context, &[Exchange<'_>]),
    lean: f32,
    scores: &mut Scores,
) -> Result<(), Error> {
    let Some(vectors) = catalog.vectors.as_ref().filter(|_| !context.vectors.is_empty()) else {
        return Ok(());
    };
    let w = &catalog.model;
    let mut in_a_sentence = vec![0.0f32; catalog.tools.len()];
    for (role, passage) in passages(message, exchanges) {
        let Some(encoded) = context.vectors.get(&passage) else { continue };
        let nearness = vectors.nearness(encoded)?;
        let cosines = nearness.iter().map(|near| {
            let blend = |phrasing: f32| {
                (near.definition + w.meaning_phrasing * (phrasing - PHRASING_OFFSET))
                    / (1.0 + w.meaning_phrasing)
            };
            near.phrasing.map_or(near.definition, blend)
        });
        let count = nearness.len() as f32;
        let mean = cosines.clone().sum::<f32>() / count;
        let deviation =
            (cosines.clone().map(|cosine| (cosine - mean) * (cosine - mean)).sum::<f32>() / count).sqrt();
        // An encoder that cannot read the text is near to nothing, and its order of the tools is noise.
        let sureness = (cosines.clone().fold(0.0, f32::max) / SURE_COSINE).min(1.0).powi(2);
        for (near, cosine) in nearness.iter().zip(cosines) {
            let weight = sureness * if near.phrasing.is_some() { 1.0 } else { w.meaning_plain };
            let above = weight * ((cosine - mean) / deviation.max(LEAST_DEVIATION)).max(0.0);
            match role {
                Role::Message => scores.add(near.tool, Part::Meaning, w.meaning * above),
                Role::Sentence => in_a_sentence[near.tool] = in_a_sentence[near.tool].max(above),
                Role::Context => scores.add(near.tool, Part::Context, w.meaning_context * lean * above),
            }
        }
    }
    scores.add_all(Part::Meaning, &in_a_sentence, |_| w.meaning_sentence);
    Ok(())
}
