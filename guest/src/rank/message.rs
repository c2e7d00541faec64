//! Reads a message into words, and says whether it asks for anything.

use std::ops::Range;

use crate::catalog::Index;
use crate::lexicon::languages::Meaning;
use crate::lexicon::{self, Class, Classes};
use crate::text::{self, Piece, Segment, Term};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Word,
    /// A whole run of an unspaced script. Its character pairs follow as `Gram`s.
    Run,
    Gram,
    Signal,
}

pub struct Token {
    pub kind: Kind,
    /// Where it is in `Message::letters`.
    pub span: Range<usize>,
    /// The hash of the word as written.
    pub hash: u64,
    pub term: Term,
    pub classes: Classes,
    /// Counts up at the end of each sentence.
    pub sentence: u32,
    /// Whether it is in quotes or in a path.
    pub is_payload: bool,
    /// Whether the tools or the lexicon know it as it stands.
    pub is_known: bool,
    /// What it means, alone or with the word before it, if it is not English.
    pub meanings: Vec<Meaning>,
}

/// A message as folded words.
#[derive(Default)]
pub struct Message {
    pub letters: String,
    pub tokens: Vec<Token>,
}

impl Message {
    pub fn read(index: &Index, text: &str, characters: usize) -> Self {
        let (head, tail) = text::ends(text, characters);
        let mut message = Self {
            letters: String::with_capacity(head.len() * 2),
            tokens: Vec::with_capacity(head.len() / 4),
        };
        let mut sentence = 0;
        for part in [head, tail] {
            text::segments(part, |segment| match segment {
                Segment::Stop => sentence += 1,
                Segment::Signal(signal) => message.push(Kind::Signal, signal, sentence),
                Segment::Text(chunk) => message.scan(chunk, sentence),
                Segment::Payload(chunk) => {
                    let from = message.tokens.len();
                    message.scan(chunk, sentence);
                    message.tokens[from..].iter_mut().for_each(|token| token.is_payload = true);
                }
            });
        }
        for token in message.tokens.iter_mut().filter(|token| token.kind == Kind::Word) {
            token.term = index.term(&message.letters[token.span.clone()], token.hash);
            token.is_known = token.classes.is_listed()
                || index.written(token.hash).is_some()
                || lexicon::phrasings(token.term).len() > 0
                || lexicon::aliases(token.term).len() > 0
                || !index.find(token.term).text.is_empty();
        }
        super::language::translate(&mut message);
        message
    }

    fn scan(&mut self, chunk: &str, sentence: u32) {
        text::scan(chunk, |piece| match piece {
            Piece::Word(word) | Piece::Joined(word) => self.push(Kind::Word, word, sentence),
            Piece::Unspaced(run) => {
                self.push(Kind::Run, run, sentence);
                text::pairs_or_whole(run, |gram| self.push(Kind::Gram, gram, sentence));
            }
        });
    }

    fn push(&mut self, kind: Kind, word: &str, sentence: u32) {
        let span = self.letters.len()..self.letters.len() + word.len();
        self.letters.push_str(word);
        let hash = text::hash(word);
        self.tokens.push(Token {
            kind,
            span,
            hash,
            term: hash,
            classes: Classes::of(hash),
            sentence,
            is_payload: false,
            is_known: false,
            meanings: Vec::new(),
        });
    }

    pub fn word(&self, token: &Token) -> &str {
        &self.letters[token.span.clone()]
    }

    pub fn has(&self, class: Class) -> bool {
        self.tokens.iter().any(|token| token.kind != Kind::Gram && token.classes.has(class))
    }

    /// Whether there is nothing but pleasantries, assent, numbers and stop words. `names_a_tool` says
    /// whether a playful word such as "joke" is part of a tool's name.
    pub fn is_chat(&self, names_a_tool: impl Fn(Term) -> bool) -> bool {
        self.tokens.iter().filter(|token| token.kind != Kind::Gram).all(|token| {
            let idle = [Class::Stop, Class::ForeignStop, Class::SmallTalk, Class::Assent];
            let is_choice =
                || token.span.len() < 3 && self.word(token).bytes().all(|byte| byte.is_ascii_digit());
            (idle.into_iter().any(|class| token.classes.has(class)) || is_choice())
                && !(token.classes.has(Class::Playful) && names_a_tool(token.term))
        })
    }

    /// Whether it is one English sentence that only asks for facts.
    pub fn is_question(&self) -> bool {
        let is = |class: Class| move |token: &Token| token.classes.has(class);
        let is_greeting = |token: &Token| is(Class::SmallTalk)(token) || is(Class::Assent)(token);
        let mut rest = self.tokens.iter().skip_while(|token| is_greeting(token) && !is(Class::Asking)(token));
        rest.next().filter(|first| is(Class::Asking)(first)).is_some_and(|first| {
            rest.all(|token| token.sentence == first.sentence && !is(Class::Wishing)(token))
        })
    }

    /// Whether most of it is in a script other than Latin.
    pub fn is_foreign_script(&self) -> bool {
        self.letters.bytes().filter(|byte| !byte.is_ascii()).count() * 2 > self.letters.len()
    }
}
