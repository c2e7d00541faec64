import { ends } from "../binding/documents.js";
import type { Classifier } from "../classifier.js";
import type { Json } from "../json.js";

export type Format = "chat" | "anthropic" | "responses" | "bedrock" | "gemini" | "interactions";

/** What a framework can tell the rewriter beyond the request itself. */
export interface Situation {
  /** The request's format, where it should not be told from the request. */
  format?: Format;
  /** What the user typed, where the framework has added to the message. */
  message?: string;
  /** Tools that must stay in the list. */
  keep?: readonly string[];
  /** Tools that the latest message is known to need. */
  needs?: readonly string[];
  /** The text of the skills that are loaded in the system prompt. The tools that it names are revealed. */
  skills?: string;
  /** False where the framework would not answer `find_tools`. Nothing is hidden then. */
  canRecover?: boolean;
  /** The size of the tools that the framework would have sent, if not that of the catalog. */
  baselineBytes?: number;
  /** The size past which the framework cuts a tool's result. */
  longestResult?: number;
  /** False for a turn that is not the user's, and so says nothing of their habits. */
  learn?: boolean;
  /** The MCP servers to show the model a map of, as the `servers` event of wit/api.wit has them. */
  servers?: Json;
  /** False where `use_tool` cannot be relied on. `delivery: stable` then becomes `grow`. */
  canBridge?: boolean;
  /** Where the request is going, which decides on Anthropic's tool search. The default is Anthropic's API. */
  baseUrl?: string;
  /** The betas that the client sends by default. While they are unknown, none is added. */
  betas?: readonly string[];
  /** The model for `mode: router` when `router.base_url` is not set. */
  classifier?: Classifier;
  /** The place in the list from which on the framework would have kept the tools behind its own search. */
  deferredFrom?: number;
  /** True where no skill exists. The tools for skills are then not ambient. */
  noSkills?: boolean;
  /** True where nobody can answer a question. The tool for asking one is then not ambient. */
  unattended?: boolean;
  /** What is known of each skill beyond the index, as `facts.json` describes `skill_details`. */
  skillDetails?: readonly Json[];
}

/** `situation` as the component takes it, with its keys in snake case. */
export function factsOf(situation: Situation): Json {
  const facts: Json = { time: Date.now() / 1000 };
  for (const [key, value] of Object.entries(situation))
    facts[key.replace(/[A-Z]/g, "_$&").toLowerCase()] = value ?? undefined;
  return { ...facts, message: situation.message && ends(situation.message), can_bridge: undefined };
}
