//! Reads a message into words, and says whether it asks for anything.

use std::ops::Range;

use crate::catalog::Index;
use crate::lexicon::languages::Meaning;
use crate::lexicon::roles::Clue;
use crate::lexicon::{self, Class, Classes};
use crate::text::{self, Piece, Segment, Term};

/// The marks that part the clauses of a sentence.
const BREAKS: [char; 7] = [',', ':', '(', '—', '–', '，', '（'];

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
    /// Whether it is the first of its sentence, or follows a comma or a dash.
    pub opens_clause: bool,
    /// Whether it is in quotes or in a path.
    pub is_payload: bool,
    /// Whether the tools or the lexicon know it as it stands.
    pub is_known: bool,
    /// What it means, alone or with the word before it, if it is not English.
    pub meanings: Vec<Meaning>,
}

/// A word of a message in English, whether it was typed or translated.
pub struct Gloss {
    pub term: Term,
    pub classes: Classes,
    pub opens_clause: bool,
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
        let (mut sentence, mut openings) = (0, vec![0]);
        for part in [head, tail] {
            text::segments(part, |segment| match segment {
                Segment::Stop => {
                    sentence += 1;
                    openings.push(message.tokens.len());
                }
                Segment::Signal(signal) => message.push(index, Kind::Signal, signal, sentence),
                Segment::Text(chunk) => {
                    for part in chunk.split_inclusive(BREAKS) {
                        message.scan(index, part, sentence);
                        openings
                            .extend((part.ends_with(BREAKS) || part == "-").then_some(message.tokens.len()));
                    }
                }
                Segment::Payload(chunk) => {
                    let from = message.tokens.len();
                    message.scan(index, chunk, sentence);
                    message.tokens[from..].iter_mut().for_each(|token| token.is_payload = true);
                }
            });
        }
        for at in openings {
            message.tokens.get_mut(at).into_iter().for_each(|token| token.opens_clause = true);
        }
        for at in 1..message.tokens.len() {
            let [first, second] = &mut message.tokens[at - 1..=at] else { continue };
            if !second.opens_clause {
                let together = Classes::of(text::pair(first.hash, second.hash));
                [first, second].into_iter().for_each(|token| token.classes.merge(together));
            }
        }
        for token in message.tokens.iter_mut().filter(|token| token.kind == Kind::Word) {
            token.is_known = token.classes.is_listed()
                || index.written(token.hash).is_some()
                || lexicon::phrasings(token.term).len() > 0
                || lexicon::aliases(token.term).len() > 0
                || !index.find(token.term).text.is_empty();
        }
        super::language::translate(&mut message);
        message
    }

    fn scan(&mut self, index: &Index, chunk: &str, sentence: u32) {
        text::scan(chunk, |piece| match piece {
            Piece::Word(word) | Piece::Joined(word) => self.push(index, Kind::Word, word, sentence),
            Piece::Unspaced(run) => {
                self.push(index, Kind::Run, run, sentence);
                text::pairs_or_whole(run, |gram| self.push(index, Kind::Gram, gram, sentence));
            }
        });
    }

    fn push(&mut self, index: &Index, kind: Kind, word: &str, sentence: u32) {
        let span = self.letters.len()..self.letters.len() + word.len();
        self.letters.push_str(word);
        let hash = text::hash(word);
        let (classes, listed) = Classes::with_term(hash);
        let term = if kind == Kind::Word { listed.unwrap_or_else(|| index.term(word, hash)) } else { hash };
        self.tokens.push(Token {
            kind,
            span,
            hash,
            term,
            classes,
            sentence,
            opens_clause: false,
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

    /// Its words outside quotes and paths, with the first English word in place of each foreign one.
    pub fn glosses(&self) -> impl Iterator<Item = Gloss> {
        let spoken = |token: &&Token| !token.is_payload && matches!(token.kind, Kind::Word | Kind::Run);
        self.tokens.iter().filter(spoken).flat_map(|token| {
            let own = (token.kind == Kind::Word && token.meanings.is_empty())
                .then_some((token.term, token.classes));
            let english = token.meanings.iter().filter_map(|meaning| meaning.english().first());
            let words =
                own.into_iter().chain(english.map(|&(term, word)| (term, Classes::of(text::hash(word)))));
            let gloss =
                |(at, (term, classes))| Gloss { term, classes, opens_clause: token.opens_clause && at == 0 };
            words.enumerate().map(gloss)
        })
    }

    /// Whether it has a word such as "all", or the plural of something that tools handle.
    pub fn speaks_of_several(&self) -> bool {
        let is_handled = |clue: Clue| clue.nouns | clue.cues != 0;
        let is_plural = |token: &Token| text::is_plural(self.word(token)) && is_handled(Clue::of(token.term));
        self.tokens.iter().any(is_plural) || self.glosses().any(|gloss| gloss.classes.has(Class::Several))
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
