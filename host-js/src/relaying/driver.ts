/** Serves what an exchange asks for. It yields nothing if the request is none of our business. */

import { dumps } from "../binding/documents.js";
import { HttpExchange, setVectors } from "../binding/exchange.js";
import type { Actions } from "../binding/generated-documents.js";
import { describe } from "../errors.js";
import { dig, type Json, object } from "../json.js";
import type { Planner } from "../rewriting/planner.js";
import { isBlank, OF_A_CALLER } from "../rewriting/store.js";
import { lastResort } from "./last-resort.js";
import type { Parts, Upstream } from "./upstream.js";

/** `log` is given each round once it has ended. */
export async function* drive(planner: Planner, upstream: Upstream, log: (round: Json) => void): Parts {
  let exchange, failure, round;
  let begun = performance.now();
  try {
    const [settings, caller] = [await planner.settings(), await upstream.caller()];
    const learned = dig(settings, "learning", "enabled") ? await planner.store.get(caller + OF_A_CALLER) : "";
    exchange = new HttpExchange(dumps(settings));
    for (let step = exchange.step("open", upstream.opening(caller), upstream.text()); ;) {
      const [{ next }, actions] = [step, JSON.parse(step.actions || "{}") as Actions];
      Object.assign(object(round?.report), actions.outcome);
      if (round && actions.log) log(round);
      if (actions.log) round = { ...actions.log, dry_run: settings.dry_run, took: performance.now() - begun };
      if (step.actions) await act(planner, actions, exchange, caller);
      if (actions.status) yield Response.json(null, { status: actions.status });
      else if (actions.respond) yield upstream.response;
      if (step.output) yield step.output;

      if (next === "fail") throw failure;
      if (next === "pass" && upstream.isSent) yield* upstream.rest();
      if (next === "pass" || next === "done") return;
      if (next === "load") {
        step = exchange.step("loaded", dumps({ ...(await firstUnder(planner, actions.keys)), learned }));
      } else if (next === "fetch") {
        step = exchange.step("fetched", dumps(await planner.fetch(actions.wants ?? {})));
      } else {
        const reading = next === "send" ? upstream.send(step.body, actions) : upstream.readText();
        const text = await reading.catch((error: unknown) => ({ error }));
        upstream.init.signal.throwIfAborted();
        begun = performance.now();
        if (typeof text === "object") [step, failure] = [exchange.step("broke"), text.error];
        else if (next === "send") step = exchange.step("responded", text);
        else step = exchange.step(text === undefined ? "ended" : "received", text);
      }
    }
  } catch (error) {
    if (upstream.isSent || !(await planner.policy()).fail_open) throw error;
    planner.warn(`failing open: ${describe(error)}`);
    yield* lastResort(planner, upstream);
  } finally {
    upstream.close();
    exchange?.close();
    if (round) log(round);
  }
}

async function firstUnder({ store }: Planner, keys: string[] = []): Promise<object | undefined> {
  for (const key of keys) {
    const record = await store.load(key);
    if (record && !isBlank(record)) return { ...record, key };
  }
}

async function act(planner: Planner, actions: Actions, exchange: HttpExchange, caller: string) {
  const { warnings = [], save = [], learn, embed } = actions;
  planner.warnOnce(warnings);
  // The response is paid for, so it is returned whatever `fail_open` says.
  await planner.attempt(async () => {
    for (const { key, if_absent, ...record } of save)
      if (!(if_absent && (await firstUnder(planner, [key])))) await planner.store.save(key, record);
    if (learn) await planner.store.update(caller + OF_A_CALLER, (learned) => exchange.learn(learned));
  }, "the conversation was not stored");
  const supply = setVectors.bind(null, embed?.catalog ?? "");
  if (embed) void planner.prepare({ passages: () => embed.passages, setVectors: supply });
}
