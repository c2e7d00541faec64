/** What the preview and its worker say to each other. */

import type { Settings } from "../../src/binding/index.js";

/** The inputs that stay the same from one keystroke to the next. */
export interface Source {
  component: ArrayBuffer;
  /** The tools document of `wit/api.wit`. */
  catalog: string;
  settings: Partial<Settings>;
  learned: string;
  /** Keys for each `request` event of wit/api.wit, such as `format`. */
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

/** A change of the settings, as `POST /settings` takes it. An alias with no words is removed. */
export interface Changes extends Partial<Omit<Tunable, "always_include">> {
  pin?: string[];
  unpin?: string[];
}

export interface Question {
  turns: Turn[];
  message: string;
  /** The turn to explain. That of `message` comes after the last of `turns`. */
  shown: number;
  /** The settings that differ from the saved ones. */
  settings: Partial<Tunable>;
  /** Tools to explain, whatever their scores. */
  names: string[];
}

/** The component's account of one tool. wit/api.wit describes each key. */
export interface ToolGrounds {
  name: string;
  sent: boolean;
  why: string;
  tokens: number;
  roles: string[];
  ranking: {
    place: number;
    score: number;
    chance: number;
    parts: Record<string, number>;
    matches: string[];
  } | null;
}

export interface Grounds {
  /** The best score first. */
  tools: ToolGrounds[];
  /** The tools that each of the question's `names` means. */
  names: Partial<Record<string, string[]>>;
  /** How many tools the agent would list without Tool Slimmer. */
  listed_alone: number;
  /** The tools of the agent's own search, where they stay in the list. */
  own_search: string[];
}

/** What the request for a message would carry. */
export interface Forecast extends Grounds {
  turn: number;
  reason: string;
  /** Whether nothing is hidden. */
  whole: boolean;
  /** The catalog's tools whose schemas the model can read, and those that each message brought. */
  sent: string[];
  brought: string[][];
  /** For each turn, the names under Called that mean no tool. */
  unknown: string[][];
  /** The tools in the list that reach the hidden ones. */
  bridge: string[];
  tokensBefore: number;
  tokensAfter: number;
}

export interface Answer {
  forecast: Forecast;
  /** Under the saved settings, if others were asked about. */
  saved?: Forecast;
}

export interface Opened {
  settings: Settings;
  /** The tools, without those that only reach hidden ones. */
  names: string[];
  /** What the component found wrong with them, one sentence each. */
  warnings: string[];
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
