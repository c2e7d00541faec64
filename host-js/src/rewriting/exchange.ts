/** One rewritten request, and the unwrapping of its response. */

import { dumps } from "../binding/documents.js";
import { describe } from "../errors.js";
import { readObject } from "../json.js";
import { BRIDGE_TOOLS, Call } from "./call.js";
import type { Outcome, Report } from "./plan.js";
import { type Slot, slots, usage } from "./response.js";
import { NEW_RECORD, type Store } from "./store.js";

/** Far more renamed calls than fit a model's context. The oldest are forgotten beyond it. */
const KEPT_CALLS = 2_000;

/** What is left to do once the response is there. */
export interface Sequel {
  store: Store;
  conversation: string;
  /** False in a dry run, where the calls are only looked at. */
  applies: boolean;
  route: (calls: Call[]) => Outcome[] | Promise<Outcome[]>;
  /** Called when the turn is over. */
  learn?: () => Promise<void>;
  warn: (message: string) => void;
}

/** Send `request`, pass the response to `unwrap`, and offer each call to `answer` before running it. */
export class Exchange<Request> {
  readonly #sequel: Sequel | undefined;

  constructor(
    /** What to send. It shares its unchanged parts with the request that was given, which is not modified. */
    readonly request: Request,
    /** `unwrap` adds usage, misses and recoveries to it. */
    readonly report: Report,
    /** What went wrong, if this is a fallback. */
    readonly error?: unknown,
    sequel?: Sequel,
  ) {
    this.#sequel = sequel;
  }

  /** Renames the `use_tool` calls in a whole `response` to the real tools, in place, and returns it. */
  async unwrap<Response>(response: Response): Promise<Response> {
    const sequel = this.#sequel;
    try {
      const reported = usage(response);
      if (reported && Object.keys(this.report).length) this.report.usage = reported;
      const found = slots(response);
      await (sequel && found.length ? this.#follow(sequel, found) : sequel?.learn?.());
    } catch (error) {
      // The response is paid for, so it is returned whatever `fail_open` says.
      this.report.error = describe(error);
      sequel?.warn(`could not finish with a response: ${describe(error)}`);
    }
    return response;
  }

  /** The result of a call that Tool Slimmer answers itself; `undefined` for one that the caller must run. */
  async answer(name: string, args: unknown): Promise<string | undefined> {
    const outcomes = await this.#sequel?.route([new Call("", name, args || {})]);
    return outcomes?.[0]?.answer ?? undefined;
  }

  async #follow({ store, conversation, applies, route }: Sequel, found: Slot[]): Promise<void> {
    const outcomes = await route(found.map((slot) => slot.call));
    Object.assign(this.report, tally(outcomes));
    if (!applies) return;
    const made: Record<string, string> = {};
    for (const [at, slot] of found.entries()) {
      const outcome = outcomes[at];
      if (!outcome?.made) continue;
      const call = slot.call.changed(outcome.name, outcome.arguments);
      made[call.key] = outcome.made;
      slot.write(call);
    }
    if (!Object.keys(made).length) return;
    const record = (await store.load(conversation)) ?? NEW_RECORD;
    const kept = Object.entries({ ...readObject(record.calls), ...made }).slice(-KEPT_CALLS);
    await store.save(conversation, { ...record, calls: dumps(Object.fromEntries(kept)) });
  }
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
