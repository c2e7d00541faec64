/** Decides what becomes of a conversation's calls until its next request. */

import { dumps } from "../binding/documents.js";
import type { Edit } from "../binding/generated-documents.js";
import type { Catalog } from "../binding/index.js";
import { describe } from "../errors.js";
import type { Json } from "../json.js";
import type { LastResort } from "./fallback.js";
import { apply } from "./patch.js";
import type { Planner } from "./planner.js";
import type { Report } from "./report.js";
import type { Situation } from "./situation.js";
import { type ConversationRecord, LEARNED, NEW_RECORD, type Store } from "./store.js";
import { FULL_TOOLS } from "./tool-lists.js";

/** What the component made of a request. */
interface Planned {
  planner: Planner;
  catalog: Catalog;
  state: string;
  ticket: string;
}

export class CallRouter {
  /** Unset if the component failed. */
  planned: Planned | undefined;
  /** False in a dry run or with `enabled: false`, where a call is only refused if it is forbidden. */
  applies = true;

  constructor(
    private readonly store: Store,
    private readonly conversation: string,
    readonly situation: Situation,
    readonly lastResort: () => Promise<LastResort>,
    readonly warn: (message: string) => void,
  ) {}

  async load(): Promise<ConversationRecord> {
    return (await this.store.load(this.conversation)) ?? NEW_RECORD;
  }

  async save(record: ConversationRecord): Promise<void> {
    await this.store.save(this.conversation, record);
  }

  /** Our result for a call, if it is ours to answer. */
  async answer(name: string, args: unknown): Promise<string | undefined> {
    try {
      if (this.planned) return await this.#answer(this.planned, name, args);
    } catch (error) {
      this.warn(`routing calls by name alone: ${describe(error)}`);
    }
    if (!this.applies) return (await this.lastResort()).refusal(name);
    try {
      // Without a stored plan, the next fallback sends every tool.
      if (name === FULL_TOOLS) await this.save({ ...(await this.load()), plan: "" });
    } catch (error) {
      this.warn(`could not forget the stored plan: ${describe(error)}`);
    }
    return (await this.lastResort()).answer(name, args);
  }

  /** Makes the calls in `response` run, and adds what came of it to `report`. */
  async follow(response: unknown, report: Report): Promise<void> {
    try {
      if (this.planned) {
        await this.#follow(this.planned, response, report);
        return;
      }
    } catch (error) {
      report.error = describe(error);
      this.warn(`renaming calls by name alone: ${describe(error)}`);
    }
    if (this.applies) (await this.lastResort()).unwrap(response);
  }

  async #answer({ planner, catalog, state }: Planned, name: string, args: unknown) {
    const step = (event: string) => {
      const { wants, calls } = JSON.parse(catalog.plan(state, `{"calls":${event}}`).actions) as {
        wants?: Json;
        calls: { answer: string | null }[];
      };
      return wants ? { tag: "wants" as const, val: dumps(wants) } : { tag: "done" as const, val: calls };
    };
    const calls = [{ name, arguments: typeof args === "string" ? args : dumps(args) }];
    const event = { calls, longest_result: this.situation.longestResult };
    const [outcome] = await planner.finish(step, event, this.situation);
    return outcome?.answer ?? undefined;
  }

  async #follow({ planner, catalog, state, ticket }: Planned, response: unknown, report: Report) {
    const record = await this.load();
    const { edits, calls, observations, ...done } = await planner.finish(
      (facts) => catalog.rewriteResponse(state, record.calls, ticket, dumps(response), facts),
      { endpoints: planner.endpoints },
      this.situation,
    );
    apply({ response }, JSON.parse(edits) as Edit[], true);
    Object.assign(report, JSON.parse(done.report));
    planner.endpoints = done.endpoints;
    if (calls !== record.calls) await this.save({ ...record, calls });
    if (observations) await this.store.update(LEARNED, (learned) => catalog.learn(learned, observations));
  }
}
