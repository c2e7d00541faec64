/** Calls the component under one set of settings, and fetches the inputs that it says it wants. */

import { dumps, ends } from "../binding/documents.js";
import type { Wanted, Wants } from "../binding/generated-documents.js";
import { Catalog, load, resolveSettings, type Settings } from "../binding/index.js";
import { ask, type Question, type RouterSettings } from "../classifier.js";
import { type Embed, Embedder, type Embeddable } from "../embedder.js";
import { describe, InputError } from "../errors.js";
import { dig, type Json, string } from "../json.js";
import { newCache } from "../lru-cache.js";
import { at } from "./patch.js";
import { DEFAULTS, type Policy, readPolicy } from "./policy.js";
import type { Situation } from "./situation.js";
import { LEARNED, MemoryStore, type Store } from "./store.js";
import { functionsIn } from "./tool-lists.js";

export interface RewriterOptions {
  /** Picks one of the settings' profiles. */
  platform?: string;
  /** Keeps the conversations. The default keeps them in memory. */
  store?: Store;
  /** Gives a tool's toolset by its name. */
  toolsetOf?: (name: string) => string | undefined;
  /** Makes the vectors of `semantic` mode. */
  embed?: Embed;
  /** Is told of each failure and each unknown setting. The default is `console.warn`. */
  warn?: (message: string) => void;
}

/** After a failure, `hybrid` serves for this long before `embed` is tried again. */
const REST_MILLISECONDS = 60_000;

/** Settings as the caller gives them. */
export type Given = Partial<Settings> | null;
type Source = { given?: Json; situation?: Situation };

export class Planner {
  readonly store: Store;
  /** What the component knows of endpoints, for every conversation. */
  endpoints = "";
  /** Weighed by what an instance of the component takes when empty, and for each character of its tools. */
  readonly #catalogs = newCache<Catalog>(256 << 20, (_, tools) => (3 << 20) + 16 * tools.length);
  readonly #prepared = new WeakMap<Embeddable, Promise<void>>();
  readonly #warned = newCache<string>(1_000);
  readonly #policyKey: string;
  #settings: Settings | undefined;
  #embedder: Embedder | undefined;
  #restingUntil = 0;

  constructor(
    private readonly given: Given,
    readonly options: RewriterOptions,
  ) {
    this.store = options.store ?? new MemoryStore();
    this.#policyKey = `policy ${options.platform ?? ""}`.trim();
  }

  readonly warn = (message: string): void => (this.options.warn ?? console.warn)(`tool-slimmer: ${message}`);

  warnOnce(warnings: string[]): void {
    for (const warning of warnings) if (!this.#warned.has(warning)) this.warn(warning);
    for (const warning of warnings) this.#warned.set(warning, "");
  }

  /** Every setting as it applies. Rejects if they are not valid, or the component does not work. */
  async settings(): Promise<Settings> {
    if (this.#settings) return this.#settings;
    await load();
    const { settings, warnings } = resolveSettings(this.given, this.options.platform);
    const kept = Object.fromEntries(Object.keys(DEFAULTS).map((key) => [key, settings[key]]));
    await this.store.update(this.#policyKey, () => dumps({ settings: kept }));
    const [isSemantic, { embed }] = [settings.mode === "semantic", this.options];
    if (isSemantic && embed) this.#embedder = new Embedder(embed);
    else if (isSemantic) warnings.push("ranking as hybrid, since semantic mode needs the option embed");
    this.warnOnce(warnings);
    return (this.#settings = settings);
  }

  /** What was stored of the settings when the component last worked. */
  readonly remembered = () => this.attempt(() => this.store.get(this.#policyKey));

  /** What is known of the settings even if they, the component or the store cannot be used. */
  async policy(): Promise<Policy> {
    return readPolicy(this.given ?? {}, this.options.platform, await this.remembered());
  }

  /** What `step` gives; nothing but a warning if it fails. */
  async attempt<T>(step: () => T | Promise<T>, outcome = "a fallback failed too"): Promise<T | undefined> {
    try {
      return await step();
    } catch (error) {
      this.warn(`${outcome}: ${describe(error)}`);
    }
  }

  /** The catalog of `tools`, with their vectors and what has been learned so far. */
  async index(tools: unknown[], { canBridge }: Situation): Promise<Catalog> {
    const [settings, { toolsetOf }] = [await this.settings(), this.options];
    const text = `"tools":${dumps(tools)},"conventions":${dumps({ no_bridge: canBridge === false })}`;
    let catalog = this.#catalogs.get(text);
    if (!catalog) {
      const toolsets = Object.fromEntries(functionsIn(tools).map(({ name }) => [name, toolsetOf?.(name)]));
      catalog = new Catalog(`{${text},"toolsets":${dumps(toolsets)}}`, dumps(settings));
      this.#catalogs.set(text, catalog);
    }
    await this.prepare(catalog);
    const learned = dig(settings, "learning", "enabled") ? await this.store.get(LEARNED) : "";
    try {
      catalog.setLearned(learned);
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      this.warnOnce([`ranking without what was learned: ${error.message}`]);
    }
    return catalog;
  }

  /** What `step` gives for `facts`, once they hold all that it wants. A string says what that is. */
  async finish<T>(step: (facts: string) => T | string, facts: Json, from: Source): Promise<T> {
    const outcome = step(dumps(facts));
    if (typeof outcome !== "string") return outcome;
    return this.finish(step, { ...facts, ...(await this.fetch(JSON.parse(outcome) as Wants, from)) }, from);
  }

  /** Each input that the component wants. */
  async fetch(wants: Wants, { given: request, situation }: Source = {}): Promise<Json> {
    const [{ texts, route, vectors }, router] = [wants, this.#settings?.router as RouterSettings];
    const read = ([key, text]: [string, Wanted]) => [key, ends(string(at({ request }, text.at)), text.ends)];
    const facts: Json = texts ? { texts: Object.fromEntries(Object.entries(texts).map(read)) as Json } : {};
    if (route) facts.route = await ask(route as Question, router, situation?.classifier, this.warn);
    if (vectors) facts.vectors = (await this.#embedding((embedder) => embedder.vectors(vectors))) ?? {};
    if (Object.keys(wants).every((name) => name in facts)) return facts;
    throw new InputError("the component wants an input that this host cannot supply; reinstall tool-slimmer");
  }

  /** Embeds a catalog once, however many requests are waiting for it. */
  async prepare(catalog: Embeddable): Promise<void> {
    await this.#embedding((embedder) => {
      const preparing = this.#prepared.get(catalog) ?? embedder.prepare(catalog);
      preparing.catch(() => this.#prepared.delete(catalog));
      this.#prepared.set(catalog, preparing);
      return preparing;
    });
  }

  /** What `use` makes with the embedder; nothing while it is failing. */
  async #embedding<T>(use: (embedder: Embedder) => Promise<T>): Promise<T | undefined> {
    try {
      return this.#embedder && Date.now() >= this.#restingUntil ? await use(this.#embedder) : undefined;
    } catch (error) {
      this.#restingUntil = Date.now() + REST_MILLISECONDS;
      this.warn(`ranking as hybrid for now: ${describe(error)}`);
    }
  }
}
