/** Rewrites provider requests. */

import { dumps } from "../binding/documents.js";
import type { Plan } from "../binding/generated-documents.js";
import { describe } from "../errors.js";
import type { Json } from "../json.js";
import { Exchange, type Origin, type Report } from "./exchange.js";
import { LastResort } from "./fallback.js";
import { apply, skeleton } from "./patch.js";
import { type Given, Planner, type RewriterOptions } from "./planner.js";
import { applies } from "./policy.js";
import { factsOf, type Situation } from "./situation.js";
import { keyOf, MemoryStore, NEW_RECORD, type Store } from "./store.js";
import { toolsIn, withTools } from "./tool-lists.js";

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
  readonly #planner: Planner;

  constructor(settings: Given = null, options: RewriterOptions = {}) {
    this.#planner = new Planner(settings, options);
    this.store = this.#planner.store;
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
    const store = conversation === null || conversation === undefined ? new MemoryStore() : this.store;
    const [given, key] = [{ ...request } as Json, keyOf(conversation)];
    const origin = { given, situation, planner: this.#planner, store, key };
    return plan<Request>(origin).catch((error: unknown) => fallBack<Request>(origin, error));
  }

  /** Lets `child` go on from where `parent` is, sharing its cached prefix but not its future. */
  async fork(parent: unknown, child: unknown): Promise<void> {
    await this.store.save(keyOf(child), (await this.store.load(keyOf(parent))) ?? NEW_RECORD);
  }
}

async function plan<Request>(origin: Origin): Promise<Exchange<Request>> {
  const { given, situation, planner, store, key } = origin;
  const { tools } = toolsIn(given);
  if (!tools.length) return new Exchange(origin, given);
  const [{ enabled }, record] = [await planner.settings(), (await store.load(key)) ?? NEW_RECORD];
  if (!enabled && !record.state) return new Exchange(origin, given);

  const [catalog, outline] = [await planner.index(tools, situation), dumps(skeleton(withTools(given, [])))];
  const step = (facts: string) => catalog.rewriteRequest(record.state, record.calls, outline, facts).val;
  const facts = { ...factsOf(situation), endpoints: planner.endpoints };
  const { state, calls, ticket, ...done } = await planner.finish(step, facts, origin);
  planner.warnOnce(done.warnings);
  const { request } = apply({ request: given, tools }, (JSON.parse(done.plan) as Plan).edits);
  if (state !== record.state || calls !== record.calls) await store.save(key, { state, plan: "", calls });
  if (!enabled) return new Exchange(origin, request);
  const report = JSON.parse(done.report) as Report;
  return new Exchange({ ...origin, planned: { catalog, state, ticket } }, request, report);
}

/** What to send after `error`: the original, less what is forbidden. */
async function fallBack<Request>(origin: Origin, error: unknown): Promise<Exchange<Request>> {
  const { given, planner, store, key } = origin;
  const policy = await planner.policy();
  if (!policy.fail_open) throw error;
  const cause = describe(error);
  planner.warn(`failing open: ${cause}`);
  const report: Report = { skipped: true, skip_reason: "error", error: cause, fallback: "original" };
  // A conversation whose record cannot be read may have been slimmed too.
  const wasSlimmed = (await planner.attempt(async () => (await store.load(key))?.state ?? "")) !== "";
  const filter = () => new LastResort(policy, given, planner.options.toolsetOf).filtered(wasSlimmed);
  return new Exchange(origin, (applies(policy) && (await planner.attempt(filter))) || given, report, error);
}
