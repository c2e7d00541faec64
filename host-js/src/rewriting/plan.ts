/** The documents that `plan` exchanges, as docs/planning.md specifies them. Their keys are the log's. */

import type { Json } from "../json.js";

/** One item of a transcript. */
export interface Item {
  role: "user" | "assistant" | "tool";
  text?: string;
  id?: string;
  name?: string;
  thinking?: boolean;
}

export interface Definition {
  name: string;
  description: string;
  parameters: Json;
}

/** What Anthropic's tool search asks of one request. */
export interface Search {
  tool: Json | null;
  defer: string[];
  betas: string[] | null;
  refer: { item: number; tools: string[]; rest: string }[];
  anchors: string[];
}

/** The edits to one request. */
export interface Edits {
  send: string[];
  define: Definition[];
  system?: string;
  attach: { item: number; text: string }[];
  drop_thinking: number[];
  search?: Search;
}

/** The answer to a `request` event. */
export interface Actions extends Edits {
  apply: boolean;
  items: number;
  report: Report;
}

/** How the model made a call that was renamed. */
export type Made = "bridged" | "bridged_text" | "direct";

/** What becomes of one call. */
export interface Outcome {
  name: string;
  arguments: string;
  made: Made | null;
  answer: string | null;
  known: boolean;
  missed: boolean;
  found: string[];
}

/** The tokens that the provider reported. `input_tokens` are those outside its cache. */
export interface Usage {
  input_tokens: number;
  cache_read_tokens: number;
  cache_write_tokens: number;
  output_tokens: number;
}

/** Sizes and names for a log, with no word of any message. */
export interface Report {
  reason?: string;
  selected?: string[];
  revealed?: string[];
  approx_tokens_before?: number;
  approx_tokens_after?: number;
  error?: string;
  fallback?: "stored_plan" | "original";
  usage?: Usage;
  called?: string[];
  missed?: string[];
  [key: string]: unknown;
}
