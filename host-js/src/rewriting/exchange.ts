/** One rewritten request, and the unwrapping of its response. */

import { dumps } from "../binding/documents.js";
import { describe } from "../errors.js";
import { type Json, readObject } from "../json.js";
import { BRIDGE_TOOLS, Call } from "./call.js";
import { keyOf, layoutOf } from "./layout.js";
import type { Outcome, Report } from "./plan.js";
import { type Slot, slots, usage } from "./response.js";
import { NEW_RECORD, type Store } from "./store.js";
import type { Trial } from "./trial.js";
import type { Outgoing } from "./view.js";

/** Far more renamed calls than fit a model's context. The oldest are forgotten beyond it. */
const KEPT_CALLS = 2_000;

/** What is left to do once the response is there. */
export interface Sequel {
  store: Store;
  conversation: string;
  /** False in a dry run, where the calls are only looked at. */
  applies: boolean;
  /** The calls of the request's history. */
  earlier: Map<string, number>;
  route: (calls: Call[]) => Outcome[] | Promise<Outcome[]>;
  /** Called when the turn is over. */
  learn?: () => Promise<void>;
  /** While Anthropic's server may search: the anchor of the item that the response answers. */
  anchor?: string;
  trial?: Trial;
  warn: (message: string) => void;
}

/** Send `request`, pass the response to `unwrap`, and offer each call to `answer` before running it. */
export class Exchange<Request> {
  /** What to send. It shares its unchanged parts with the request that was given, which is not modified. */
  readonly request: Request;
  /** HTTP headers to send with it. Only Anthropic's tool search may need one. */
  readonly headers: Record<string, string>;
  readonly #sequel: Sequel | undefined;

  constructor(
    { request, headers = {} }: Outgoing<Request>,
    /** `unwrap` adds usage, misses and recoveries to it. */
    readonly report: Report,
    /** What went wrong, if this is a fallback. */
    readonly error?: unknown,
    sequel?: Sequel,
  ) {
    this.request = request;
    this.headers = headers;
    this.#sequel = sequel;
  }

  /** Renames the `use_tool` calls in a whole `response` to the real tools, in place, and returns it. */
  async unwrap<Response>(response: Response): Promise<Response> {
    const sequel = this.#sequel;
    try {
      const reported = usage(response);
      if (reported && Object.keys(this.report).length) this.report.usage = reported;
      const found = slots(response);
      sequel?.trial?.succeeded();
      if (sequel?.anchor !== undefined) {
        // Without a search it clears what an answer that the user took back may have left.
        const key = keyOf(
          found.map((slot) => slot.call),
          sequel.anchor,
        );
        await keep(sequel, { [key]: layoutOf(response) });
      }
      await (sequel && found.length ? this.#follow(sequel, found) : sequel?.learn?.());
    } catch (error) {
      // The response is paid for, so it is returned whatever `fail_open` says.
      this.report.error = describe(error);
      sequel?.warn(`could not finish with a response: ${describe(error)}`);
    }
    return response;
  }

  /** Whether the provider's `error` refuses Anthropic's tool search. If so, rewrite and send again. */
  shouldRetry(error: unknown): boolean {
    const isRefused = this.#sequel?.trial?.failed(error) ?? false;
    if (isRefused) this.#sequel?.warn("the provider refused Anthropic's tool search; going on without it");
    return isRefused;
  }

  /** The result of a call that Tool Slimmer answers itself; `undefined` for one that the caller must run. */
  async answer(name: string, args: unknown): Promise<string | undefined> {
    if (!this.#sequel?.applies) return undefined;
    const outcomes = await this.#sequel.route([new Call("", name, args || {})]);
    return outcomes[0]?.answer ?? undefined;
  }

  async #follow(sequel: Sequel, found: Slot[]): Promise<void> {
    const outcomes = await sequel.route(found.map((slot) => slot.call));
    Object.assign(this.report, tally(outcomes));
    if (!sequel.applies) return;
    const made: Record<string, string> = {};
    const earlier = new Map(sequel.earlier);
    for (const [at, slot] of found.entries()) {
      const outcome = outcomes[at];
      const call = outcome?.made ? slot.call.changed(outcome.name, outcome.arguments) : slot.call;
      const key = call.filed(earlier);
      if (!outcome?.made) continue;
      made[key] = outcome.made;
      slot.write(call);
    }
    if (Object.keys(made).length) await keep(sequel, made);
  }
}

/** Adds `entries` to the conversation's `calls`. One without a value is taken out. */
async function keep({ store, conversation }: Sequel, entries: Json): Promise<void> {
  const record = (await store.load(conversation)) ?? NEW_RECORD;
  const kept = Object.entries({ ...readObject(record.calls), ...entries }).filter(([, value]) => value);
  const calls = dumps(Object.fromEntries(kept.slice(-KEPT_CALLS)));
  if (calls !== (record.calls || "{}")) await store.save(conversation, { ...record, calls });
}

/** The real tools `called`, the hidden ones `missed` or `found`, and the calls to the bridge itself. */
function tally(outcomes: Outcome[]): Report {
  const isBridge = ({ name }: Outcome) => BRIDGE_TOOLS.includes(name);
  const real = outcomes.filter((outcome) => !isBridge(outcome) && !outcome.answer);
  return {
    called: real.filter(({ known }) => known).map(({ name }) => name),
    missed: real.filter(({ missed }) => missed).map(({ name }) => name),
    found: outcomes.flatMap(({ found }) => found),
    recovery_calls: outcomes.filter(isBridge).length,
  };
}
