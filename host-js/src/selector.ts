/** Ranks one catalog for any number of messages. */

import { dumps, ends } from "./binding/documents.js";
import { Catalog, resolveSettings } from "./binding/index.js";
import type { Explanation, Selection, Settings, ToolInfo } from "./binding/index.js";
import { type Embed, Embedder, type Progress } from "./embedder.js";
import { InputError } from "./errors.js";
import { isObject, type Json, textOf } from "./json.js";

/** Text, or a list of content blocks whose text is read. */
export type Content = string | readonly unknown[] | null;

/** A list of tools, or one with the toolsets of those that state none. */
export type Tools = Iterable<unknown> | { tools: readonly unknown[]; toolsets?: Record<string, string> };

export interface HistoryItem {
  role: string;
  content?: Content;
  /** The names of the tools that were called. */
  tools?: readonly string[];
}

export interface SelectorOptions {
  /** Picks one of the settings' profiles. */
  platform?: string;
  /** What `learn` returned earlier. */
  learned?: string;
}

export interface SelectOptions {
  /** Earlier messages, oldest first. */
  history?: readonly HistoryItem[];
  /** Names to pin, such as those of a `tool_choice`. */
  forced?: readonly string[];
}

export interface ExplainOptions extends SelectOptions {
  /** The most unselected tools to report on. */
  limit?: number;
}

/** One finished turn: the tools that were called, and the user's message. */
export interface Observation {
  tools: readonly string[];
  message?: string;
}

/** A selector's `select` and `explain`, waiting for each message's vectors. */
export interface SemanticSelector {
  select(message: Content, options?: SelectOptions): Promise<Selection>;
  explain(message: Content, options?: ExplainOptions): Promise<Explanation>;
}

/**
 * Chooses the tools that a message needs. Await `load()` before making one.
 *
 * `tools` may be in OpenAI chat, Responses, Anthropic, Bedrock Converse, MCP or flat shape. `settings` has
 * the keys of `tool_slimmer:`.
 */
export class Selector {
  /** Every setting, as it applies. */
  readonly settings: Settings;
  /** Unknown settings and suspect tools, one sentence each. */
  readonly warnings: string[];
  /** A digest of the tools that does not depend on their order. */
  readonly checksum: string;
  readonly #catalog: Catalog;
  #learned: string;

  constructor(tools: Tools, settings?: Partial<Settings> | null, options: SelectorOptions = {}) {
    const resolved = resolveSettings(settings, options.platform);
    this.settings = resolved.settings;
    this.#catalog = new Catalog(dumps(documentOf(tools)), dumps(this.settings));
    this.#learned = options.learned ?? "";
    this.#catalog.setLearned(this.#learned);
    this.warnings = [...resolved.warnings, ...this.#catalog.summary.warnings];
    this.checksum = this.#catalog.summary.checksum;
  }

  /** The tools for `message`. In `semantic` mode this ranks as `hybrid`; see `withVectors`. */
  select(message: Content, options: SelectOptions = {}): Selection {
    return this.#catalog.select(messageOf(message), dumps(contextOf(options)));
  }

  /** As `select`, with the grounds for each selected tool and up to `limit` others. */
  explain(message: Content, options: ExplainOptions = {}): Explanation {
    return this.#catalog.explain(messageOf(message), dumps(contextOf(options)));
  }

  /** Embeds the tools if the mode is `semantic`, and returns the selector that also embeds each message. */
  async withVectors(embed: Embed, progress?: Progress): Promise<SemanticSelector> {
    const catalog = this.#catalog;
    const embedder = this.settings.mode === "semantic" ? new Embedder(embed) : undefined;
    await embedder?.prepare(catalog, progress);
    const input = async (message: Content, options: ExplainOptions = {}): Promise<[string, string]> => {
      const [text, context] = [messageOf(message), contextOf(options)];
      const vectors = await embedder?.vectors(catalog.messagePassages(text, dumps(context)));
      return [text, dumps({ ...context, vectors })];
    };
    return {
      select: async (message, options) => catalog.select(...(await input(message, options))),
      explain: async (message, options) => catalog.explain(...(await input(message, options))),
    };
  }

  /** The indexed tools, by name. */
  tools(): ToolInfo[] {
    return this.#catalog.tools();
  }

  /** Learns from finished turns, and returns the record to keep. */
  learn(observations: Iterable<Observation>): string {
    this.#learned = this.#catalog.learn(this.#learned, dumps([...observations]));
    this.#catalog.setLearned(this.#learned);
    return this.#learned;
  }
}

function documentOf(tools: unknown): unknown {
  if (typeof tools !== "object" || tools === null) {
    throw new InputError(`tools must be a list of tool definitions, not ${typeof tools}`);
  }
  return Symbol.iterator in tools ? [...(tools as Iterable<unknown>)] : tools;
}

function messageOf(message: unknown): string {
  if (message !== null && typeof message !== "string" && !Array.isArray(message)) {
    throw new InputError(`the message must be text or a list of content blocks, not ${typeof message}`);
  }
  return ends(textOf(message));
}

function contextOf(options: ExplainOptions): Json {
  const { history = [], forced, limit } = options;
  // Python takes the history itself in this place, and it would be ignored here without a word.
  if (Array.isArray(options) || !Array.isArray(history)) {
    throw new InputError("give the history as { history: [{ role, content, tools }] }");
  }
  return { history: history.map(earlier), forced, limit };
}

function earlier(item: unknown): Json {
  if (!isObject(item)) {
    throw new InputError(`each history item must be {role, content, tools}, not ${typeof item}`);
  }
  return { role: item.role ?? "", content: ends(textOf(item.content)), tools: item.tools };
}
