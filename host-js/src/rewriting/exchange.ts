/** One rewritten request, and what becomes of its response. */

import { noteFailure } from "../binding/catalog.js";
import { dumps } from "../binding/documents.js";
import type { Edit, RequestReport, ResponseReport } from "../binding/generated-documents.js";
import type { Catalog } from "../binding/index.js";
import { describe, InputError } from "../errors.js";
import { dig, type Json, list, object, readObject, string, without } from "../json.js";
import { LastResort } from "./fallback.js";
import { apply } from "./patch.js";
import type { Planner } from "./planner.js";
import type { Situation } from "./situation.js";
import { LEARNED, NEW_RECORD, type Store } from "./store.js";

const REFUSABLE = "tool search, native additions or a long list";
const ADVICE = "pass the one that your SDK assembles, or use createFetch, which rewrites streams";

/** What an exchange says of itself: sizes and names under the log's keys, with no word of any message. */
export interface Report extends Partial<RequestReport>, ResponseReport {
  error?: string;
  fallback?: "original";
  [key: string]: unknown;
}

/** A request as it was given, and where its conversation is kept. */
export interface Origin {
  given: Json;
  situation: Situation;
  planner: Planner;
  store: Store;
  key: string;
  /** What the component made of it, unless that failed. */
  planned?: { catalog: Catalog; state: string; ticket: string };
}

/** Send `request`, pass the response to `unwrap`, and offer each call to `answer` before running it. */
export class Exchange<Request> {
  /** What to send. It shares its unchanged parts with the request that was given, which is not modified. */
  readonly request: Request;
  /** HTTP headers to send with it. Only Anthropic's tool search may need one. */
  readonly headers: Record<string, string> = {};
  readonly #origin: Origin;

  constructor(
    origin: Origin,
    edited: Json,
    /** `unwrap` adds usage, misses and recoveries to it. */
    readonly report: Report = {},
    /** What went wrong, if this is a fallback. */
    readonly error?: unknown,
  ) {
    // The edits put headers in `extra_headers`, which JavaScript's SDKs would send as part of the body.
    const own = origin.given.extra_headers;
    for (const [name, value] of Object.entries(object(edited.extra_headers)))
      if (value !== dig(own, name)) this.headers[name] = string(value);
    const rest = without(edited, "extra_headers");
    this.request = (own === undefined ? rest : { ...edited, extra_headers: own }) as Request;
    this.#origin = origin;
  }

  /** Renames the `use_tool` calls in a whole `response` to the real tools, in place. Rejects for a stream. */
  async unwrap<Response>(response: Response): Promise<Response> {
    if (isStreamed(response)) throw new InputError(`unwrap needs a whole response, not a stream; ${ADVICE}`);
    const { planned, planner, store, key } = this.#origin;
    if (!planned) return response;
    try {
      const [{ catalog, state, ticket }, record] = [planned, (await store.load(key)) ?? NEW_RECORD];
      const texts = [state, record.calls, ticket, dumps(response)] as const;
      const step = (facts: string) => catalog.rewriteResponse(...texts, facts).val;
      const done = await planner.finish(step, { endpoints: planner.endpoints }, this.#origin);
      apply({ response }, JSON.parse(done.edits) as Edit[], true);
      Object.assign(this.report, JSON.parse(done.report));
      planner.endpoints = done.endpoints;
      if (done.calls !== record.calls) await store.save(key, { ...record, calls: done.calls });
      if (done.observations) await store.update(LEARNED, (known) => catalog.learn(known, done.observations));
    } catch (error) {
      // The response is paid for, so it is returned whatever `fail_open` says.
      planner.warn(`could not finish with a response: ${(this.report.error = describe(error))}`);
    }
    return response;
  }

  /** Whether `error` refuses something that we added. If so, rewrite and send again. */
  shouldRetry(error: unknown): boolean {
    const { planned, planner } = this.#origin;
    if (!planned) return false;
    const statuses = [error, dig(error, "cause")].flatMap((e) => [dig(e, "status"), dig(e, "statusCode")]);
    try {
      const failure = dumps({ statuses, message: string(dig(error, "message")) });
      const { retry, endpoints } = noteFailure(planned.ticket, planner.endpoints, failure);
      planner.endpoints = endpoints;
      if (retry) planner.warn(`the provider refused ${REFUSABLE}; going on without`);
      return retry;
    } catch (further) {
      planner.warn(`could not judge the provider's error: ${describe(further)}`);
      return false;
    }
  }

  /** The result of a call that Tool Slimmer answers itself; `undefined` for one that the caller must run. */
  async answer(name: string, args: unknown): Promise<string | undefined> {
    const { planned, planner, given, situation } = this.#origin;
    const call = { name, arguments: args && typeof args === "string" ? args : dumps(args || {}) };
    const step = (event: string) => {
      const actions = readObject(planned?.catalog.plan(planned.state, `{"calls":${event}}`).actions);
      return actions?.wants ? dumps(actions.wants) : list(actions?.calls);
    };
    const route = () => planner.finish(step, { calls: [call], longest_result: situation.longestResult }, {});
    const outcomes = planned && (await planner.attempt(route, "routing calls by name alone"));
    if (outcomes) return (dig(outcomes[0], "answer") as string | null) ?? undefined;
    const policy = await planner.policy();
    return planner.attempt(() => new LastResort(policy, given, planner.options.toolsetOf).answer(name));
  }
}

/** A fetch response, and a result that has its events under `stream`, count too. */
function isStreamed(response: unknown): boolean {
  const given = Object(response) as Json;
  const iterates = (value: unknown) => Symbol.asyncIterator in Object(value) || "getReader" in Object(value);
  return Array.isArray(response) || [given, given.body, given.stream].some(iterates);
}
