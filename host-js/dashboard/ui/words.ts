/** Plain words for the component's codes. */

export const REASONS = {
  ranked: "Ranked by the message",
  eager: "Mode is eager, so every tool is sent",
  disabled: "Tool Slimmer is switched off, so every tool is sent",
  pins_only: "The pins are enough",
  low_information_query: "Small talk needs only the pins",
  no_relevant_match: "No tool matches",
  below_min_score: "Every match is under min_score",
  unreadable_query: "The message is in a script that the ranker cannot read",
  below_min_total_tools: "There are fewer tools than min_total_tools, so all are sent",
  below_min_estimated_reduction_percent: "Slimming would save too little, so every tool is sent",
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

/** Why a tool with a score is not sent. One that the ranking kept was left out by the planner. */
export const LEFT_OUT = {
  top_k: "not worth its size",
  required_companion: "its companion is not sent",
  all_kept: "over the budget",
  beyond_top_k: "beyond top_k",
  below_min_score: "under min_score",
  small_talk: "small talk",
};

/** The parts of a score, in the families that share a colour. */
export const FAMILIES = {
  words: { title: "the tool's words", parts: ["text", "server", "fuzzy"] },
  sense: {
    title: "how people ask",
    parts: ["phrasing", "role", "subject", "alias", "translation", "meaning"],
  },
  context: { title: "the conversation", parts: ["context", "used"] },
  habit: { title: "habit and related tools", parts: ["prior", "learned", "companion", "toolset"] },
};

export function familyOf(part: string): string {
  return Object.entries(FAMILIES).find(([, { parts }]) => parts.includes(part))?.[0] ?? "habit";
}
