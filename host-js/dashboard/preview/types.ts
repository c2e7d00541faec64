/** What the preview and its worker say to each other. */

import type { Settings, ToolReport } from "../../src/binding/index.js";

/** The inputs that stay the same from one keystroke to the next. */
export interface Source {
  component: ArrayBuffer;
  /** The tools document of `wit/api.wit`. */
  catalog: string;
  settings: Partial<Settings>;
  learned: string;
  /** Keys for each `request` event of docs/planning.md, such as `format`. */
  request: object;
}

/** A message that was answered. */
export interface Turn {
  message: string;
  reply: string;
  /** The tools that the reply called, between commas. */
  called: string;
}

export type Tunable = Pick<Settings, "mode" | "top_k" | "always_include" | "aliases">;

export interface Question {
  turns: Turn[];
  message: string;
  /** The settings that differ from the saved ones. */
  changes: Partial<Tunable>;
}

/** What the request for a message would carry. */
export interface Forecast {
  reason: string;
  /** Whether nothing is hidden. */
  whole: boolean;
  /** The catalog's tools whose schemas the model can read, and those that each message brought. */
  sent: string[];
  brought: string[][];
  /** Tool Slimmer's own tools in the list. */
  bridge: string[];
  tokensBefore: number;
  tokensAfter: number;
  /** The grounds for the best tools, whether sent or not. */
  reports: ToolReport[];
}

export interface Answer {
  forecast: Forecast;
  /** Under the saved settings, if others were asked about. */
  saved?: Forecast;
}

export interface Opened {
  settings: Settings;
  names: string[];
}

/** Texts that must be embedded before a question can be answered. */
export interface Wanted {
  texts: string[];
  ofTools: boolean;
}

/** A catalog's vectors end to end, or a message's by text. */
export interface Vectors {
  packed?: string;
  vectors?: Record<string, string>;
}

export interface Calls {
  open(source: Source): Promise<Opened>;
  /** Without `embeds`, semantic mode ranks as hybrid. */
  ask(question: Question, embeds: boolean): Answer | Wanted;
  supply(wanted: Wanted, vectors: Vectors): void;
}

export type Reply = { result: unknown } | { error: string };
