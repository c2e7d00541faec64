/** Rewrites provider requests. This is the one place that fails open. */

import { ends } from "../binding/documents.js";
import { type Catalog, load, resolveSettings, type Settings } from "../binding/index.js";
import type { Embed } from "../embedder.js";
import { describe, InputError } from "../errors.js";
import { type Json, object, readObject, string } from "../json.js";
import { Recent } from "../recent.js";
import type { Call } from "./call.js";
import { Exchange } from "./exchange.js";
import { replay, routeByName, sendPermitted } from "./fallback.js";
import type { Actions, Item, Outcome, Report } from "./plan.js";
import { Planner, type Surroundings } from "./planner.js";
import { type Policy, recall } from "./policy.js";
import { isSearchTool } from "./search.js";
import type { Situation } from "./situation.js";
import { MemoryStore, NEW_RECORD, type Store } from "./store.js";
import { Trial, type Verdict } from "./trial.js";
import { View } from "./view.js";
import { nameIn, wireFor } from "./wire/index.js";

const FALLBACKS = [
  ["stored_plan", replay],
  ["original", sendPermitted],
] as const;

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
  readonly #verdicts = new Recent<Verdict>(64);
  #made: Planner | undefined;
  #bridgeless: Planner | undefined;

  constructor(settings: Partial<Settings> | null = null, options: RewriterOptions = {}) {
    const { platform = "", store = new MemoryStore(), toolsetOf, embed, warn = console.warn } = options;
    this.store = store;
    this.#given = settings;
    this.#platform = platform;
    this.#around = {
      store,
      policyKey: `policy ${platform}`.trim(),
      toolsetOf,
      embed,
      warn: (message) => {
        warn(`tool-slimmer: ${message}`);
      },
    };
  }

  /**
   * Plans `request`, which is in OpenAI chat, Responses, Anthropic or Bedrock Converse format.
   * `conversation` is any id that stays the same for its life. Rejects only if `fail_open` is false.
   */
  async rewrite<Request extends object>(
    request: Request,
    conversation: string,
    situation: Situation = {},
  ): Promise<Exchange<Request>> {
    const given = { ...request } as Json;
    const exchange = await this.#planned(given, conversation, situation).catch((error: unknown) =>
      this.#fallBack(given, conversation, situation, error),
    );
    return exchange as Exchange<Request>;
  }

  /** Lets `child` go on from where `parent` is, sharing its cached prefix but not its future. */
  async fork(parent: string, child: string): Promise<void> {
    await this.store.save(child, (await this.store.load(parent)) ?? NEW_RECORD);
  }

  async #planner({ canBridge = true }: Situation): Promise<Planner> {
    await load();
    this.#made ??= new Planner(resolveSettings(this.#given, this.#platform), this.#around);
    if (canBridge || this.#made.settings.delivery !== "stable") return this.#made;
    const settings: Settings = { ...this.#made.settings, delivery: "grow" };
    return (this.#bridgeless ??= new Planner({ settings, warnings: [] }, this.#around));
  }

  /** What is known of the settings even if they, the component or the store cannot be used. */
  async #policy(): Promise<Policy> {
    const known = await this.#attempt(() => this.store.get(this.#around.policyKey));
    return recall(known ?? "", object(this.#made?.settings ?? this.#given));
  }

  async #planned(request: Json, conversation: string, situation: Situation): Promise<Exchange<Json>> {
    const wire = wireFor(request, situation.format);
    if (!wire.tools(request).length) return new Exchange({ request }, {});
    const planner = await this.#planner(situation);
    const record = (await this.store.load(conversation)) ?? NEW_RECORD;
    if (!planner.settings.enabled && !record.state) return new Exchange({ request }, {});
    const view = new View(wire, request);
    const catalog = await planner.index(view);
    const transcript = view.transcript(catalog.summary.trustedResults);
    const [url, model] = [situation.baseUrl ?? "", string(request.model)];
    const trial = new Trial(this.#verdicts, `${url} ${model}`);
    const betas = Array.isArray(request.betas) ? request.betas : situation.betas;
    const event = {
      transcript,
      format: wire.name,
      message: situation.message && ends(situation.message),
      forced: view.forced,
      keep: [...(situation.keep ?? []), ...view.referenced()],
      needs: situation.needs,
      skills: situation.skills,
      no_recovery: situation.canRecover === false,
      unnamed_tools: view.names.filter((name) => !name).length,
      baseline_bytes: situation.baselineBytes,
      servers: situation.servers,
      model: model || string(request.modelId),
      endpoint: wire.name === "anthropic" ? { url, model, betas, refused: trial.isRefused } : undefined,
    };
    const [state, plan, parsed] = await planner
      .step(catalog, record.state, "request", event, situation.classifier)
      .catch((error: unknown) => {
        if (!(error instanceof InputError) || !record.state || readObject(record.state)) throw error;
        this.#around.warn("a conversation's stored state is damaged; starting it afresh");
        return planner.step(catalog, "", "request", event, situation.classifier);
      });
    const actions = parsed as Actions;
    const rewritten = actions.apply
      ? view.apply(actions, record.calls)
      : view.withoutThinking(actions.drop_thinking);
    if (state !== record.state || plan !== record.plan)
      await this.store.save(conversation, { ...record, state, plan });
    if (!planner.settings.enabled) return new Exchange(rewritten, {});

    const search = actions.apply ? actions.search : undefined;
    trial.engaged = Boolean(search);
    const turn = latestTurn(transcript, situation);
    return new Exchange(rewritten, actions.report, undefined, {
      ...this.#around,
      conversation,
      applies: actions.apply,
      earlier: view.calls(),
      anchor: search?.tool ? (search.anchors.at(-1) ?? "") : undefined,
      trial,
      route: (calls) => this.#route(catalog, state, view, situation, calls),
      learn: situation.learn === false ? undefined : () => planner.learn(catalog, turn),
    });
  }

  async #route(
    catalog: Catalog,
    state: string,
    view: View,
    situation: Situation,
    calls: Call[],
  ): Promise<Outcome[]> {
    const event = {
      calls: calls.map((call) => ({ name: call.name, arguments: call.text })),
      longest_result: situation.longestResult,
    };
    try {
      const [, , actions] = await (await this.#planner(situation)).step(catalog, state, "calls", event);
      return (actions as { calls: Outcome[] }).calls;
    } catch (error) {
      this.#around.warn(`routing calls by name alone: ${describe(error)}`);
      return routeByName(view, await this.#policy(), calls);
    }
  }

  /** What to send after `error`: the stored plan, else the original. */
  async #fallBack(
    request: Json,
    conversation: string,
    situation: Situation,
    error: unknown,
  ): Promise<Exchange<Json>> {
    const policy = await this.#policy();
    if (!policy.settings.fail_open) throw error;
    this.#around.warn(`failing open: ${describe(error)}`);
    const report: Report = {
      skipped: true,
      skip_reason: "error",
      error: describe(error),
      fallback: "original",
    };
    if (!policy.settings.enabled || policy.settings.dry_run) return new Exchange({ request }, report, error);

    const record = (await this.#attempt(() => this.store.load(conversation))) ?? NEW_RECORD;
    const view = await this.#attempt(() => new View(wireFor(request, situation.format), request));
    for (const [fallback, make] of FALLBACKS) {
      const rewritten = view && (await this.#attempt(() => make(view, record, policy)));
      if (!rewritten) continue;
      const route = (calls: Call[]) => routeByName(view, policy, calls);
      return new Exchange(rewritten, { ...report, fallback }, error, {
        ...this.#around,
        conversation,
        applies: true,
        earlier: view.calls(),
        // With no anchor for this request, only a response that calls a tool can be found again.
        anchor: view.wire.tools(rewritten.request).map(nameIn).some(isSearchTool) ? "unknown" : undefined,
        route,
      });
    }
    return new Exchange({ request }, report, error);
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

/** The latest user message and the tools called since. */
function latestTurn(transcript: Item[], situation: Situation): Json {
  const start = Math.max(
    transcript.findLastIndex((item) => item.role === "user"),
    0,
  );
  const turn = transcript.slice(start);
  const called = (items: Item[]) => items.filter((item) => item.role === "tool").map((item) => item.name);
  return {
    message: ends(situation.message || (turn[0]?.text ?? "")),
    tools: called(turn),
    earlier: start ? called(transcript.slice(0, start)) : null,
    time: Date.now() / 1000,
  };
}
