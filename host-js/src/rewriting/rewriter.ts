/** Rewrites provider requests. This is the one place that fails open. */

import { dumps } from "../binding/documents.js";
import type { Plan } from "../binding/generated-documents.js";
import { load, resolveSettings, type Settings } from "../binding/index.js";
import type { Embed } from "../embedder.js";
import { describe } from "../errors.js";
import { type Json, readObject } from "../json.js";
import { CallRouter } from "./call-router.js";
import { Exchange } from "./exchange.js";
import { LastResort } from "./fallback.js";
import { apply, skeleton } from "./patch.js";
import { Planner, type Surroundings } from "./planner.js";
import { type Policy, readPolicy, remember } from "./policy.js";
import type { Report } from "./report.js";
import { factsOf, type Situation } from "./situation.js";
import { keyOf, MemoryStore, NEW_RECORD, type Store } from "./store.js";
import { toolsIn, withTools } from "./tool-lists.js";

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

/**
 * Slims the requests of any number of conversations, and keeps each one's cached prefix.
 *
 *     const exchange = await rewriter.rewrite(request, "42");
 *     const response = await exchange.unwrap(await send(exchange.request));
 *     const result = (await exchange.answer(name, args)) ?? run(name, args); // for each call
 *
 * `settings` has the keys of `tool_slimmer:`. They are checked, and the component is loaded, at the first
 * request, so that either can fail open.
 */
export class Rewriter {
  readonly store: Store;
  readonly #given: Partial<Settings> | null;
  readonly #platform: string;
  readonly #around: Surroundings;
  readonly #policyKey: string;
  #made: Planner | undefined;

  constructor(settings: Partial<Settings> | null = null, options: RewriterOptions = {}) {
    const { platform = "", store = new MemoryStore(), toolsetOf, embed, warn = console.warn } = options;
    this.store = store;
    this.#given = settings;
    this.#platform = platform;
    this.#policyKey = `policy ${platform}`.trim();
    this.#around = { store, toolsetOf, embed, warn: (message) => warn(`tool-slimmer: ${message}`) };
  }

  /**
   * Plans `request`, which is in OpenAI chat, Responses, Anthropic, Bedrock Converse or Gemini format.
   * `conversation` is any id that stays the same for its life; with `null` or `undefined`, nothing is
   * remembered. Rejects only if `fail_open` is false.
   */
  async rewrite<Request extends object>(
    request: Request,
    conversation?: unknown,
    situation: Situation = {},
  ): Promise<Exchange<Request>> {
    const given = { ...request } as Json;
    const store = conversation === null || conversation === undefined ? new MemoryStore() : this.store;
    const lastResort = async () => new LastResort(await this.#policy(), given, this.#around.toolsetOf);
    const router = new CallRouter(store, keyOf(conversation), situation, lastResort, this.#around.warn);
    const exchange = await this.#planned(given, router).catch((error: unknown) =>
      this.#fallBack(given, router, error),
    );
    return exchange as Exchange<Request>;
  }

  /** Lets `child` go on from where `parent` is, sharing its cached prefix but not its future. */
  async fork(parent: unknown, child: unknown): Promise<void> {
    await this.store.save(keyOf(child), (await this.store.load(keyOf(parent))) ?? NEW_RECORD);
  }

  async #planner(): Promise<Planner> {
    if (this.#made) return this.#made;
    await load();
    const resolved = resolveSettings(this.#given, this.#platform);
    await this.store.update(this.#policyKey, () => remember(resolved.settings));
    return (this.#made ??= new Planner(resolved, this.#around));
  }

  /** What is known of the settings even if they, the component or the store cannot be used. */
  async #policy(): Promise<Policy> {
    const remembered = await this.#attempt(() => this.store.get(this.#policyKey));
    return readPolicy(this.#given ?? {}, this.#platform, remembered);
  }

  async #planned(given: Json, router: CallRouter): Promise<Exchange<Json>> {
    const { tools } = toolsIn(given);
    if (!tools.length) return new Exchange(given, given, {});
    const planner = await this.#planner();
    const record = await router.load();
    router.applies = planner.settings.enabled;
    if (!router.applies && !record.state) return new Exchange(given, given, {}, undefined, router);

    const { situation } = router;
    const catalog = await planner.index(tools, situation);
    const outline = dumps(skeleton(withTools(given, [])));
    const { state, plan, calls, ticket, applies, report, warnings } = await planner.finish(
      (facts) => catalog.rewriteRequest(record.state, record.calls, outline, facts),
      { ...factsOf(situation), endpoints: planner.endpoints },
      situation,
      given,
    );
    planner.warnOnce(warnings);
    const { request } = apply({ request: given, tools }, (JSON.parse(plan) as Plan).edits);
    if (state !== record.state || plan !== record.plan || calls !== record.calls)
      await router.save({ state, plan, calls });
    if (!planner.settings.enabled) return new Exchange(given, request, {}, undefined, router);
    router.planned = { planner, catalog, state, ticket };
    router.applies = applies;
    return new Exchange(given, request, JSON.parse(report) as Report, undefined, router);
  }

  /** What to send after `error`: the stored plan, else the original less what is forbidden. */
  async #fallBack(given: Json, router: CallRouter, error: unknown): Promise<Exchange<Json>> {
    const lastResort = await router.lastResort();
    const { fail_open, enabled, dry_run } = lastResort.policy;
    if (!fail_open) throw error;
    this.#around.warn(`failing open: ${describe(error)}`);
    const report: Report = {
      skipped: true,
      skip_reason: "error",
      error: describe(error),
      fallback: "original",
    };
    router.applies = enabled && !dry_run;
    if (!router.applies) return new Exchange(given, given, report, error, router);

    const record = (await this.#attempt(() => router.load())) ?? NEW_RECORD;
    const replayed = lastResort.replayed(record.plan);
    if (replayed) {
      // The component must know that the provider has seen the calls since as they ran.
      const calls = dumps({ ...readObject(record.calls), "fell back": true });
      await this.#attempt(() => router.save({ ...record, calls }));
      return new Exchange(given, replayed, { ...report, fallback: "stored_plan" }, error, router);
    }
    const filtered = await this.#attempt(() => lastResort.filtered(Boolean(record.state)));
    return new Exchange(given, filtered ?? given, report, error, filtered && router);
  }

  async #attempt<T>(step: () => T | Promise<T>): Promise<T | undefined> {
    try {
      return await step();
    } catch (further) {
      this.#around.warn(`a fallback failed too: ${describe(further)}`);
      return undefined;
    }
  }
}
