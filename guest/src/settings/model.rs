//! The ranking model. Its numbers are in `model.json`, which `examples/fit` writes; none is set by hand.

use std::sync::LazyLock;

use serde::Deserialize;

/// The shipped model.
pub const MODEL_JSON: &str = include_str!("model.json");
pub static MODEL: LazyLock<Model> =
    LazyLock::new(|| serde_json::from_str(MODEL_JSON).expect("the model is complete"));

/// The points that make a tool e times as likely to be the one needed. With this many a clear match scores 10
/// or more, which is what users' values of `min_score` count on.
pub const POINTS: f32 = 1.25;

/// Every number that a score depends on. A score is a log of odds, in units of `POINTS`.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Model {
    /// A word of a tool's name, against one of the first words of its description.
    pub field_name: f32,
    /// A word of its toolset or server.
    pub field_toolset: f32,
    /// A later word of its description, or one of its parameters.
    pub field_detail: f32,
    /// BM25's saturation: how much a repeated word goes on counting.
    pub saturation: f32,
    /// Two neighbouring words, matched in a tool's text, against one word.
    pub pair: f32,
    /// What a path, an address or a ticket key points to, against an alias of a word.
    pub signal: f32,
    /// A word in quotes or in a path.
    pub payload: f32,
    /// A word that most tools could be described by.
    pub generic: f32,
    /// A word that a built-in alias adds.
    pub alias: f32,
    /// A word that a built-in alias lists beside one that was typed.
    pub sibling: f32,
    /// What a further word that implies the same word adds to it.
    pub agreement: f32,
    /// The correction of a misspelt word.
    pub fuzzy: f32,
    /// The English for a foreign word.
    pub translation: f32,
    /// A pair of words in the phrasings.
    pub phrasing_pair: f32,
    /// A stop word in the phrasings.
    pub phrasing_stop: f32,
    /// The raw match at which the best tool gets half of `text`.
    pub half_text: f32,
    /// The raw match at which the best tool gets half of `phrasing`.
    pub half_phrasing: f32,
    /// The raw match at which the best subject gets half of `subject`.
    pub half_subject: f32,
    /// How much of the way to the best match the lesser ones are lifted.
    pub runner_up: f32,

    /// The best match with a tool's own text, where nothing else is known of it.
    pub text: f32,
    /// The same for a tool with a role.
    pub text_role: f32,
    /// The same for one of Hermes's tools.
    pub text_hinted: f32,
    /// The best match with the phrasings of one of Hermes's tools, or with a user's.
    pub phrasing: f32,
    /// The best match with the phrasings of a role.
    pub role: f32,
    /// The best match with a role's subject.
    pub subject: f32,
    /// The best match with the phrasings of all of one of Hermes's toolsets.
    pub subject_hinted: f32,
    /// Being from a server that the message names.
    pub named: f32,
    /// Being from a server that is called by a word of the message, such as `notes`.
    pub namesake: f32,
    /// How often a tool is needed at all.
    pub prior: f32,
    /// The share of messages below which that counts for little.
    pub prior_floor: f32,
    /// How often its subject comes up.
    pub popularity: f32,
    /// How often a tool is needed when its server is.
    pub standing: f32,
    /// The share below which that counts for little.
    pub standing_floor: f32,
    /// How many of a user's own requests to a server count as much as the shipped priors.
    pub standing_turns: f32,

    /// The previous message's match with a tool's text, against this message's.
    pub context_text: f32,
    /// Its match with the tool's phrasings and subject.
    pub context_phrasing: f32,
    /// The reply to that message, against the message.
    pub reply: f32,
    /// The messages before it.
    pub earlier: f32,
    /// An exchange in which no tool was called yet, against one in which some were.
    pub open_request: f32,
    /// How much more the conversation counts when the message says little.
    pub leaning: f32,
    /// Sharing a server and a subject with a tool that was called in the last turn.
    pub used_toolset: f32,
    /// Tending to follow a tool that was.
    pub used_before: f32,
    /// How fast those fade with each older turn.
    pub fading: f32,

    /// The points by which a tool is behind the best when it passes on 1/e of what that does.
    pub spread: f32,
    /// Being needed with the best tool or before it, by hints, roles, its definition or what was learned.
    pub companion: f32,
    /// Sharing its server and its subject.
    pub toolset: f32,
    /// The size of a toolset at which that and `used_toolset` halve.
    pub toolset_size: f32,
    /// What a tool loses to a better one in the same role.
    pub rival: f32,
    /// What a tool loses for not being what was asked: one that only writes for a question, one for many
    /// things for a request about one, or one of another server than the message points to.
    pub unasked: f32,

    /// One standard deviation of nearness in meaning.
    pub meaning: f32,
    /// Nearness to a tool's phrasings, against that to its definition.
    pub meaning_phrasing: f32,
    /// The factor on nearness in meaning for a tool that has no phrasings.
    pub meaning_plain: f32,
    /// Nearness in meaning to one sentence of a longer message.
    pub meaning_sentence: f32,
    /// Nearness in meaning to the previous exchange.
    pub meaning_context: f32,
    /// What is left of `text`, `phrasing` and the like where there is nearness in meaning too.
    pub meaning_words: f32,

    /// The log of the odds that a tool is needed is `chance_score` times its score, less `chance_field` times
    /// the soft maximum of all scores, less `chance_bias`.
    pub chance_score: f32,
    /// See `chance_score`.
    pub chance_field: f32,
    /// See `chance_score`.
    pub chance_bias: f32,
}
