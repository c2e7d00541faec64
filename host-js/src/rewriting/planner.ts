/** Asks the component for plans, and fetches the inputs that it says it wants. */

import { dumps } from "../binding/documents.js";
import { Catalog, type ResolvedSettings, type Settings } from "../binding/index.js";
import { ask, type Classifier, type Question, type RouterSettings } from "../classifier.js";
import { type Embed, Embedder } from "../embedder.js";
import { describe, InputError } from "../errors.js";
import { dig, type Json, object } from "../json.js";
import { Recent } from "../recent.js";
import { remember } from "./policy.js";
import { LEARNED, type Store } from "./store.js";
import type { View } from "./view.js";

/** A process sees a few lists at a time: the main agent's, its subagents', a scheduled job's. */
const KEPT_CATALOGS = 6;

/** After a failure, `hybrid` serves for this long before `embed` is tried again. */
const REST_MILLISECONDS = 60_000;

/** What a planner needs from its rewriter. */
export interface Surroundings {
  store: Store;
  policyKey: string;
  warn: (message: string) => void;
  toolsetOf?: (name: string) => string | undefined;
  embed?: Embed;
}

/** The component under one set of valid settings. Anything here may throw. */
export class Planner {
  readonly settings: Settings;
  readonly #around: Surroundings;
  readonly #catalogs = new Recent<Catalog>(KEPT_CATALOGS);
  readonly #embedder: Embedder | undefined;
  readonly #prepared = new WeakMap<Catalog, Promise<void>>();
  readonly #learns: boolean;
  #restingUntil = 0;
  #unreadableRecord = "";

  constructor({ settings, warnings }: ResolvedSettings, around: Surroundings) {
    this.settings = settings;
    this.#around = around;
    this.#learns = Boolean(dig(settings, "learning", "enabled"));
    for (const warning of warnings) around.warn(warning);
    if (settings.mode !== "semantic") return;
    if (around.embed) this.#embedder = new Embedder(around.embed);
    else around.warn("ranking as hybrid, since semantic mode needs the option embed");
  }

  /** The catalog of a request's tools, with their vectors and what has been learned so far. */
  async index({ tools, names }: View): Promise<Catalog> {
    const { store, policyKey, toolsetOf } = this.#around;
    const text = dumps(tools);
    let catalog = this.#catalogs.get(text);
    if (!catalog) {
      const toolsets = Object.fromEntries(names.filter(Boolean).map((name) => [name, toolsetOf?.(name)]));
      catalog = new Catalog(`{"tools":${text},"toolsets":${dumps(toolsets)}}`, dumps(this.settings));
      const { excluded } = this.#catalogs.put(text, catalog).summary;
      await store.update(policyKey, (known) => remember(known, this.settings, names, excluded));
    }
    await this.#prepare(catalog);
    if (this.#learns) this.#supply(catalog, await store.get(LEARNED));
    return catalog;
  }

  /** The next state and the actions for one event, the latter both as text and parsed. */
  async step(
    catalog: Catalog,
    state: string,
    kind: string,
    event: Json,
    model?: Classifier,
  ): Promise<[string, string, unknown]> {
    const step = catalog.plan(state, dumps({ [kind]: event }));
    const actions = JSON.parse(step.actions) as Json;
    if (!actions.wants) return [step.state, step.actions, actions];
    const fetched: Json = {};
    for (const [name, wanted] of Object.entries(object(actions.wants)))
      fetched[name] = await this.#fetch(name, wanted, model);
    return this.step(catalog, state, kind, { ...event, ...fetched }, model);
  }

  /** Adds one finished turn to what has been learned. */
  async learn(catalog: Catalog, observation: Json): Promise<void> {
    if (!this.#learns) return;
    await this.#around.store.update(LEARNED, (learned) => catalog.learn(learned, dumps([observation])));
  }

  async #fetch(name: string, wanted: unknown, model?: Classifier): Promise<unknown> {
    if (name === "route") {
      return ask(wanted as Question, this.settings.router as RouterSettings, model, this.#around.warn);
    }
    if (name === "vectors")
      return (await this.#embedding((embedder) => embedder.vectors(wanted as string[]))) ?? {};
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
