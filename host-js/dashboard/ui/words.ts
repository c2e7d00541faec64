/** Plain words for the component's codes. */

export const REASONS = {
  ranked: "Ranked by the message",
  eager: "Mode is eager, so Tool Slimmer hides nothing",
  disabled: "Tool Slimmer is switched off, so every tool is sent",
  pins_only: "The pins are enough",
  low_information_query: "Small talk needs only the pins",
  no_relevant_match: "No tool matches",
  below_min_score: "Every match is under min_score",
  unreadable_query: "The message is in a script that the ranker cannot read",
  below_min_total_tools: "There are fewer tools than min_total_tools, so all are sent",
  below_min_estimated_reduction_percent: "Slimming would save too little, so Tool Slimmer hides nothing more",
  no_recovery_tool: "The model could not call find_tools, so nothing is hidden",
  full_tools_requested: "The model asked for every tool",
  two_pass: "The model gets a catalog and asks for what it needs",
  routed: "Toolsets chosen by the router",
};

export const HEAD_CHANGES = {
  first_request: "Head made",
  settings_changed: "Head remade: the settings changed",
  tools_changed: "Head changed",
  new_turn: "Head remade for this turn",
};

/** Why a tool is sent or is not. */
export const WHY = {
  always_include: "pinned",
  recovery_tool: "lets the model ask for every tool",
  provider_tool: "the provider's own tool, which is never hidden",
  bridge: "reaches the hidden tools",
  nothing_hidden: "sent, as nothing is hidden",
  ambient: "always sent, since models use it unasked",
  core: "always sent, since the agent cannot work without it",
  required: "the request requires it",
  usual: "always sent, since most of your conversations use it",
  common: "always sent, since most people need it, until your conversations show that you do not",
  sent_earlier: "already sent",
  named: "named in the message",
  likely: "worth its size",
  routed: "chosen by the router",
  not_deferred: "not deferred",
  companion: "another tool that is sent needs it",
  asked_for: "a skill or the model asked for it",
  room_left: "the list has room for it",

  disabled_tools: "excluded by `disabled_tools`",
  disabled_toolsets: "its toolset is excluded by `disabled_toolsets`",
  disabled_servers: "its server is switched off",
  include_mcp_tools: "excluded, as `include_mcp_tools` is false",
  include_native_tools: "excluded, as `include_native_tools` is false",
  own_search: "left behind Hermes's own tool search",
  max_chat_tools: "the list is full at `max_chat_tools`",
  over_budget: "no room left in `budgets`",
  deferred: "left to Anthropic's search",
  two_pass: "in two-pass mode the model must ask for it",
  not_routed: "the router did not choose its toolset",
  unlikely: "too unlikely for its size",
  pin_fits_best: "a pinned or core tool fits best",
  twin_sent: "too unlikely, with a tool in the same role already sent",
  beyond_top_k: "ranks below `top_k` others",
  below_min_score: "scores under `min_score`",
  no_match: "nothing in the message points to it",
  small_talk: "the message asks for no tool",
  not_ranked: "Tool Slimmer's own, and never ranked",
};

/** Of those, the ones that a message is the cause of, and the ones that no pin overrules. */
export const FOR_MESSAGE = ["named", "likely", "routed", "companion", "asked_for"];
export const HIDDEN_DESPITE_PIN = [
  "disabled_tools",
  "disabled_toolsets",
  "disabled_servers",
  "include_mcp_tools",
  "include_native_tools",
  "own_search",
];

/** The headings of the tools that are sent whatever the message is. */
export const GROUPS: Partial<Record<string, string>> = {
  always_include: "Pinned",
  ambient: "Used unasked",
  core: "Core tools",
  usual: "Your usual",
  common: "Commonly needed",
  sent_earlier: "Sent earlier",
};

/** What each part of a score comes from. */
export const PARTS: Record<string, string> = {
  text: "Words of the message are in the tool's definition.",
  server: "The message names the tool's server or product.",
  fuzzy: "A misspelt word is close to one that fits the tool.",
  phrasing: "People ask for this tool in such words.",
  role: "People ask in such words for what the tool does, which is its role.",
  subject: "The message is about the tool's subject, such as mail or calendars.",
  alias: "A word stands for one that fits the tool, by your aliases or the built-in ones.",
  translation: "The English for a word of the message fits the tool.",
  meaning: "The embedding model finds the message and the tool alike.",
  context: "The last few messages or the last reply fit the tool.",
  used: "It or a related tool in its toolset was called earlier in the conversation.",
  prior: "How often such a tool is needed, in general and by you.",
  learned: "These words have led to the tool in your own conversations.",
  companion: "It is often needed with a tool that scores well, or after one that was just called.",
  toolset: "It or a related tool in its toolset scores well.",
};

/** The parts that share a colour. */
export const FAMILIES = {
  words: ["text", "server", "fuzzy"],
  sense: ["phrasing", "role", "subject", "alias", "translation", "meaning"],
  context: ["context", "used"],
  habit: ["prior", "learned", "companion", "toolset"],
};

export function familyOf(part: string): string {
  return Object.entries(FAMILIES).find(([, parts]) => parts.includes(part))?.[0] ?? "habit";
}
