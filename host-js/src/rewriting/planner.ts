/** Calls the component under one set of valid settings, and fetches the inputs that it says it wants. */

import { dumps, ends } from "../binding/documents.js";
import type { Wanted } from "../binding/generated-documents.js";
import { Catalog, type ResolvedSettings, type Settings } from "../binding/index.js";
import { ask, type Question, type RouterSettings } from "../classifier.js";
import { type Embed, Embedder } from "../embedder.js";
import { describe, InputError } from "../errors.js";
import { dig, type Json, string } from "../json.js";
import { LruCache } from "../lru-cache.js";
import { at } from "./patch.js";
import type { Situation } from "./situation.js";
import { LEARNED, type Store } from "./store.js";
import { functionsIn } from "./tool-lists.js";

/** The lists used longest ago are forgotten once all of them take about this much memory. */
const MOST_BYTES = 256 << 20;

/** What an instance of the component takes when empty, and for each character of its tools. */
const bytesOf = (tools: string) => (3 << 20) + 16 * tools.length;

/** After a failure, `hybrid` serves for this long before `embed` is tried again. */
const REST_MILLISECONDS = 60_000;

/** What a planner needs from its rewriter. */
export interface Surroundings {
  store: Store;
  warn: (message: string) => void;
  toolsetOf?: (name: string) => string | undefined;
  embed?: Embed;
}

type Step<T> = { tag: "wants"; val: string } | { tag: "done"; val: T };

/** Anything here may throw. */
export class Planner {
  readonly settings: Settings;
  /** What the component knows of endpoints, for every conversation. */
  endpoints = "";
  readonly #around: Surroundings;
  readonly #catalogs = new LruCache<Catalog>(MOST_BYTES, bytesOf);
  readonly #embedder: Embedder | undefined;
  readonly #prepared = new WeakMap<Catalog, Promise<void>>();
  readonly #warned = new Set<string>();
  #restingUntil = 0;
  #unreadableRecord = "";

  constructor({ settings, warnings }: ResolvedSettings, around: Surroundings) {
    this.settings = settings;
    this.#around = around;
    this.warnOnce(warnings);
    if (settings.mode !== "semantic") return;
    if (around.embed) this.#embedder = new Embedder(around.embed);
    else around.warn("ranking as hybrid, since semantic mode needs the option embed");
  }

  warnOnce(warnings: string[]): void {
    for (const warning of warnings) {
      if (!this.#warned.has(warning)) this.#around.warn(warning);
      this.#warned.add(warning);
    }
  }

  /** The catalog of `tools`, with their vectors and what has been learned so far. */
  async index(tools: unknown[], { canBridge }: Situation): Promise<Catalog> {
    const { store, toolsetOf } = this.#around;
    const text = `"tools":${dumps(tools)},"conventions":${dumps({ no_bridge: canBridge === false })}`;
    let catalog = this.#catalogs.get(text);
    if (!catalog) {
      const toolsets = Object.fromEntries(functionsIn(tools).map(({ name }) => [name, toolsetOf?.(name)]));
      catalog = new Catalog(`{${text},"toolsets":${dumps(toolsets)}}`, dumps(this.settings));
      this.#catalogs.put(text, catalog);
    }
    await this.#prepare(catalog);
    if (dig(this.settings, "learning", "enabled")) this.#supply(catalog, await store.get(LEARNED));
    return catalog;
  }

  /** What `step` gives for `facts`, once they hold all that it wants. */
  async finish<T>(
    step: (facts: string) => Step<T>,
    facts: Json,
    situation: Situation,
    request?: Json,
  ): Promise<T> {
    for (const known = { ...facts }; ;) {
      const outcome = step(dumps(known));
      if (outcome.tag === "done") return outcome.val;
      for (const [name, wanted] of Object.entries(JSON.parse(outcome.val) as Json)) {
        known[name] = await this.#fetch(name, wanted, situation, request);
      }
    }
  }

  async #fetch(name: string, wanted: unknown, { classifier }: Situation, request?: Json): Promise<unknown> {
    switch (name) {
      case "texts":
        return Object.fromEntries(
          Object.entries(wanted as Record<string, Wanted>).map(([key, each]) => [
            key,
            ends(string(at({ request }, each.at)), each.ends),
          ]),
        );
      case "route":
        return ask(wanted as Question, this.settings.router as RouterSettings, classifier, this.#around.warn);
      case "vectors":
        return (await this.#embedding((embedder) => embedder.vectors(wanted as string[]))) ?? {};
    }
    throw new InputError(
      `the component wants ${name}, which this host cannot supply; reinstall tool-slimmer`,
    );
  }

  /** Embeds a catalog once, however many requests are waiting for it. */
  async #prepare(catalog: Catalog): Promise<void> {
    await this.#embedding(async (embedder) => {
      const preparing = this.#prepared.get(catalog) ?? embedder.prepare(catalog);
      this.#prepared.set(catalog, preparing);
      await preparing.catch((error: unknown) => {
        this.#prepared.delete(catalog);
        throw error;
      });
    });
  }

  /** What `use` makes with the embedder; nothing while it is failing. */
  async #embedding<T>(use: (embedder: Embedder) => Promise<T>): Promise<T | undefined> {
    try {
      return this.#embedder && Date.now() >= this.#restingUntil ? await use(this.#embedder) : undefined;
    } catch (error) {
      this.#restingUntil = Date.now() + REST_MILLISECONDS;
      this.#around.warn(`ranking as hybrid for now: ${describe(error)}`);
      return undefined;
    }
  }

  #supply(catalog: Catalog, learned: string): void {
    try {
      if (learned !== this.#unreadableRecord || !learned) catalog.setLearned(learned);
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      this.#unreadableRecord = learned;
      this.#around.warn(`ranking without what was learned: ${error.message}`);
    }
  }
}
