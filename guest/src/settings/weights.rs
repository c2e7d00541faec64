//! Every number that ranking depends on. `examples/tune.rs` fits them; docs/benchmarks.md says how.

macro_rules! weights {
    ($($(#[$doc:meta])+ $name:ident = $value:expr,)+) => {
        /// The weights of the ranking. A score of 10 stands for the best match that a message has.
        #[derive(Clone, Copy, Debug)]
        pub struct Weights {
            $($(#[$doc])+ pub $name: f32,)+
        }

        impl Weights {
            /// The shipped weights.
            pub const DEFAULT: Self = Self { $($name: $value,)+ };

            /// Each weight with its name, for tuning.
            pub fn each(&mut self) -> Vec<(&'static str, &mut f32)> {
                vec![$((stringify!($name), &mut self.$name),)+]
            }
        }
    };
}

weights! {
    /// A word of a tool's name, against a word late in its description.
    name = 2.6,
    /// A word of its toolset or server.
    toolset = 1.9,
    /// One of the first words of its description.
    lead = 0.49,
    /// A later word of its description.
    description = 0.24,
    /// A parameter's name or allowed value.
    labels = 0.27,
    /// A word that describes a parameter.
    prose = 0.3,
    /// BM25's saturation: how much a repeated word goes on counting.
    k1 = 1.6,
    /// BM25's length normalisation, from 0 to 1.
    b = 0.44,
    /// Imagined tools added to the catalog when judging rarity, which steadies small catalogs.
    background = 14.0,
    /// Two neighbouring words, matched in a tool's text.
    pair = 0.55,
    /// A name that the message covers entirely, as a share of the tool's match.
    whole_name = 0.3,
    /// How far a word that was only implied covers its part of a name, against its weight.
    name_by_alias = 3.4,
    /// What a path, an address or a time points to, against an alias of a word.
    signal = 1.7,
    /// A word in quotes or in a path.
    payload = 0.5,
    /// How much more the first word of a long message counts than its last. Below 2.
    early = 0.4,
    /// What a further word that implies the same word adds to it.
    agreement = 0.7,
    /// A word that most tools could be described by.
    generic = 0.6,
    /// A word that a built-in alias adds.
    alias = 0.35,
    /// The correction of a misspelt word.
    fuzzy = 0.6,
    /// The English for a foreign word.
    translation = 0.9,
    /// A match with the phrasings, against one with a tool's own text.
    phrasing = 0.94,
    /// A pair of words in the phrasings.
    phrasing_pair = 0.74,
    /// A pair of two common words, such as "tell me", against another pair.
    idle_pair = 0.65,
    /// A stop word in the phrasings.
    phrasing_stop = 0.25,
    /// The own text of a tool that has phrasings. Those descriptions are long manuals.
    hinted_text = 0.6,
    /// How much of the average match among the tools with phrasings is chance, and is taken off each.
    chance_discount = 1.4,
    /// A match of a tool with phrasings against that of a tool without, which has fewer words to match.
    hinted = 0.85,
    /// How far priors give way when a tool without phrasings matches best.
    prior_damping = 0.5,
    /// What stands in for a prior in a tool that has none, beside tools that do, as a share of its score.
    unhinted_boost = 0.36,
    /// The raw match at which a message counts as half clear, and so half independent of the conversation.
    clear_match = 1.2,
    /// A word that a built-in alias lists beside one that was typed, against an alias.
    sibling = 0.91,
    /// The raw match at which the best tool gets half of the full score.
    half_match = 2.5,
    /// Being the best match for one of several requests in a message.
    clause = 2.0,
    /// The previous user message.
    previous_message = 2.0,
    /// The reply to it.
    previous_reply = 1.6,
    /// The user messages before that.
    earlier_messages = 1.0,
    /// An exchange in which no tool was called yet, against one in which some were.
    open_request = 2.4,
    /// A reply that the message says yes to, against another.
    proposal = 2.4,
    /// How much more the conversation counts when the message says little.
    leaning = 2.0,
    /// Having been called in the last turn.
    used = 1.0,
    /// What is left of that with each older turn.
    used_decay = 0.9,
    /// Belonging to the toolset of a tool that was called.
    used_toolset = 2.0,
    /// How often a tool is needed.
    prior = 0.66,
    /// The share of messages below which a prior counts for little.
    prior_floor = 0.01,
    /// Being a companion of a leading tool, as a share of that tool's score.
    companion = 0.2,
    /// Seeming from the definitions to be called before a tool, against being a known companion.
    prerequisite = 0.8,
    /// Belonging to the toolset of a leading tool, as a share of that tool's score.
    affinity = 0.27,
    /// The toolset size at which that share halves.
    affinity_size = 20.0,
    /// One standard deviation of nearness in meaning.
    meaning = 1.4,
    /// The share of that nearness that comes from phrasings, for a tool that has them.
    meaning_phrasing = 0.7,
    /// What is taken off a phrasing's cosine, since messages resemble messages more than definitions.
    meaning_offset = 0.04,
    /// The cosine of the nearest tool from which nearness counts in full.
    meaning_sure = 0.25,
    /// Nearness in meaning to one sentence of a longer message.
    meaning_sentence = 0.27,
    /// Nearness in meaning to the previous exchange.
    meaning_context = 0.2,
}
