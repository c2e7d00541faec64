//! Works out which language a message is in, and what its words mean in that one.
//!
//! Among so many dictionaries nearly any word means something in one, so the message's other words decide.

use super::message::{Kind, Message, Token};
use crate::lexicon::Class;
use crate::lexicon::languages::{self, Languages, Meaning};
use crate::text;

/// Gives the foreign words of `message` their meanings and classes.
pub fn translate(message: &mut Message) {
    let Message { letters, tokens } = message;
    for token in tokens.iter_mut().filter(|token| token.kind == Kind::Run) {
        let mut meanings = Vec::new();
        let is_whole = languages::in_run(&letters[token.span.clone()], |meaning| meanings.push(meaning));
        // A run is a pleasantry only if all of it is.
        let is_idle = is_whole && meanings.iter().all(|meaning| meaning.class().is_some());
        let listed = languages::exact(token.hash).chain(meanings.clone().into_iter().filter(|_| is_idle));
        listed.filter_map(Meaning::class).for_each(|class| token.classes.add(class));
        token.meanings = meanings;
    }

    let mut words: Vec<&mut Token> = tokens.iter_mut().filter(|token| token.kind == Kind::Word).collect();
    let word = |token: &Token| &letters[token.span.clone()];
    let stops = words.iter().filter(|token| token.classes.has(Class::Stop)).count();
    let is_strange = |token: &Token| {
        !word(token).is_ascii() || !(token.is_known || word(token).starts_with(char::is_numeric))
    };
    let strange: Vec<bool> = words.iter().map(|token| is_strange(token)).collect();
    let is_greeting =
        || words.len() < 4 && words.iter().any(|token| languages::exact(token.hash).any(is_pleasantry));
    if letters.is_ascii()
        && strange.iter().filter(|&&strange| strange).count() < stops.max(1)
        && (stops > 0 || !is_greeting())
    {
        return;
    }

    let (mut votes, mut english) = ([0; Languages::BITS as usize], 0);
    for at in 0..words.len() {
        let mut meanings = languages::inflected(word(words[at]));
        meanings.extend(
            at.checked_sub(1)
                .into_iter()
                .flat_map(|before| languages::exact(text::pair(words[before].hash, words[at].hash))),
        );
        let known = languages::union(meanings.iter().copied());
        (0..).zip(&mut votes).for_each(|(language, votes)| {
            *votes += (known >> language & 1) * if strange[at] { 3 } else { 2 }
        });
        let is_ours =
            !strange[at] && (words[at].classes.is_listed() || !meanings.iter().copied().any(is_pleasantry));
        english += if words[at].classes.has(Class::Stop) { 3 } else { 2 * u64::from(is_ours) };
        words[at].meanings = meanings;
    }
    let most = votes.into_iter().max().unwrap_or_default();
    let chosen = (0..)
        .zip(votes)
        .filter(|&(_, votes)| votes == most)
        .fold(0, |set, (language, _)| set | 1 << language);
    for (token, is_strange) in words.into_iter().zip(strange) {
        let own = |meaning: &Meaning| meaning.language() & chosen != 0;
        if !is_strange && most <= english {
            token.meanings.clear();
        } else if token.meanings.iter().any(own) || !is_strange || most <= english {
            token.meanings.retain(own);
        } else {
            // It may be a word of a related language, or the message in one that has no dictionary.
            token.meanings.retain(|meaning| meaning.class().is_none() && token.span.len() > 4);
        }
        if is_strange && most > english {
            token.meanings.extend(languages::parts(word(token), chosen));
        }
        token
            .meanings
            .iter()
            .filter_map(|meaning| meaning.class())
            .for_each(|class| token.classes.add(class));
    }
}

fn is_pleasantry(meaning: Meaning) -> bool {
    matches!(meaning.class(), Some(Class::SmallTalk | Class::Assent))
}
