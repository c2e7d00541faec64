/** A catalog in its own instance, which is rebuilt after a trap. */

import type { Root } from "../../generated/glue.js";
import type * as wit from "../../generated/interfaces/tool-slimmer-selector-api.js";
import type * as rewriting from "../../generated/interfaces/tool-slimmer-selector-rewriting.js";
import { ComponentError, InputError, LimitError, SettingsError, ToolSlimmerError } from "../errors.js";
import { dumps } from "./documents.js";
import { messageOf, newInstance } from "./engine.js";
import { toExplanation, toSelection } from "./results.js";
import type { Explanation, Selection, Step, Summary, ToolInfo } from "./results.js";
import type { ResolvedSettings, Settings } from "./settings.js";

const ERRORS: Record<wit.ErrorKind, typeof InputError> = {
  "invalid-tools": InputError,
  "invalid-settings": SettingsError,
  "invalid-input": InputError,
  "limit-exceeded": LimitError,
};

/** Validates `settings`, fills in the defaults and applies the profiles for `platform`. */
export function resolveSettings(settings: Partial<Settings> | null = null, platform = ""): ResolvedSettings {
  requireText(platform);
  const resolved = callOnce(({ api }) => api.resolveSettings(dumps(settings), platform));
  return { settings: JSON.parse(resolved.settings) as Settings, warnings: resolved.warnings };
}

/** Whether to send a request again after the provider's error, and what is now known of endpoints. */
export function noteFailure(ticket: string, endpoints: string, failure: string): rewriting.Failure {
  return callOnce((root) => root.rewriting.noteFailure(ticket, endpoints, failure));
}

/** What `use` makes of an instance that serves nothing else. */
function callOnce<T>(use: (root: Root) => T): T {
  try {
    return use(newInstance());
  } catch (error) {
    throw translate(error);
  }
}

/** The `catalog` resource. Its arguments are the JSON documents that `wit/` describes. */
export class Catalog {
  readonly summary: Summary;
  readonly #tools: string;
  readonly #settings: string;
  /** The `set-` calls so far, to repeat on a fresh instance. */
  readonly #supplied = new Map<"setVectors" | "setLearned", string>();
  #running: [wit.Catalog, Root] | undefined;

  constructor(tools: string, settings: string) {
    this.#tools = tools;
    this.#settings = settings;
    this.summary = this.#call([tools, settings], (catalog) => catalog.summary());
  }

  select(message: string, context = ""): Selection {
    return toSelection(this.#call([message, context], (catalog) => catalog.select(message, context)));
  }

  explain(message: string, context = ""): Explanation {
    return toExplanation(this.#call([message, context], (catalog) => catalog.explain(message, context)));
  }

  /** The next state, and the actions. */
  plan(state: string, event: string): Step {
    return this.#call([state, event], (catalog) => catalog.plan(state, event));
  }

  /** The rewritten request, or what the component wants first. */
  rewriteRequest(
    ...texts: [state: string, calls: string, skeleton: string, facts: string]
  ): rewriting.RequestStep {
    return this.#call(texts, (catalog, root) => root.rewriting.rewriteRequest(catalog, ...texts));
  }

  /** What came of the response, or what the component wants first. */
  rewriteResponse(
    ...texts: [state: string, calls: string, ticket: string, response: string, facts: string]
  ): rewriting.ResponseStep {
    return this.#call(texts, (catalog, root) => root.rewriting.rewriteResponse(catalog, ...texts));
  }

  tools(): ToolInfo[] {
    return this.#call([], (catalog) => catalog.tools());
  }

  passages(): string[] {
    return this.#call([], (catalog) => catalog.passages());
  }

  messagePassages(message: string, context = ""): string[] {
    return this.#call([message, context], (catalog) => catalog.messagePassages(message, context));
  }

  learn(learned: string, observations: string): string {
    return this.#call([learned, observations], (catalog) => catalog.learn(learned, observations));
  }

  setVectors(vectors: string): void {
    this.#supply("setVectors", vectors);
  }

  setLearned(learned: string): void {
    this.#supply("setLearned", learned);
  }

  #supply(name: "setVectors" | "setLearned", document: string): void {
    if ((this.#supplied.get(name) ?? "") === document) return;
    this.#call([document], (catalog) => {
      catalog[name](document);
    });
    this.#supplied.set(name, document);
  }

  #call<T>(texts: string[], use: (catalog: wit.Catalog, root: Root) => T): T {
    texts.forEach(requireText);
    try {
      return use(...(this.#running ??= this.#start()));
    } catch (thrown) {
      const error = translate(thrown);
      if (error instanceof ComponentError) this.#running = undefined;
      throw error;
    }
  }

  #start(): [wit.Catalog, Root] {
    const root = newInstance();
    const catalog = root.api.index(this.#tools, this.#settings);
    for (const [name, document] of this.#supplied) catalog[name](document);
    return [catalog, root];
  }
}

/** The glue would refuse anything else too, but from inside the call, where it looks like a trap. */
function requireText(value: unknown): void {
  if (typeof value !== "string") throw new InputError(`the component takes strings, not ${typeof value}`);
}

/** Our error for what the glue threw, which is either the interface's `error` or a trap. */
export function translate(thrown: unknown): ToolSlimmerError {
  if (thrown instanceof ToolSlimmerError) return thrown;
  const { payload } = thrown as { payload?: wit.Error };
  if (payload) return new ERRORS[payload.kind](payload.message);
  const cause = messageOf(thrown).replace("unreachable", "$&; it may have run out of memory");
  return new ComponentError(`the component stopped (${cause}); a fresh instance will be used`, {
    cause: thrown,
  });
}
