/** Plays a conversation through the component's planner, as a host would. Nothing here decides anything. */

import type { Catalog } from "../../src/binding/index.js";
import { commaList } from "../ui/format.js";
import { FOR_MESSAGE } from "../ui/words.js";
import type { Forecast, Grounds, Question } from "./types.js";

/** The tools with the best scores that are explained, whether sent or not. */
const LEADERS = 24;

type Item = { role: "user" | "assistant"; text: string } | { role: "tool"; id: string; name: string };

/** The actions of a `request` event, as far as the preview reads them. */
interface Actions {
  wants?: { vectors: string[] };
  define: { name: string }[];
  grounds: Grounds;
  report: { reason: string; skipped: boolean; approx_tokens_before: number; approx_tokens_after: number };
}

export type VectorsOf = (texts: string[]) => Record<string, string>;

const sentIn = ({ grounds }: Actions) => grounds.tools.filter(({ sent, why }) => sent && why !== "bridge");

export function forecast(
  catalog: Catalog,
  facts: object,
  { turns, message, shown, names }: Question,
  vectorsOf: VectorsOf,
): Forecast {
  const transcript: Item[] = [];
  const said: Actions[] = [];
  let state = "";

  function request(explain?: object, vectors?: Record<string, string>): Actions {
    // The router's classifier is a model, which a keystroke must not call.
    const event = { request: { ...facts, transcript, explain, vectors, route: { failure: "unavailable" } } };
    const step = catalog.plan(state, JSON.stringify(event));
    const actions = JSON.parse(step.actions) as Actions;
    if (actions.wants) return request(explain, vectorsOf(actions.wants.vectors));
    state = step.state;
    return actions;
  }

  function say(text: string) {
    transcript.push({ role: "user", text });
    said.push(request(said.length === shown ? { best: LEADERS, names } : {}));
  }

  // The component reads the names, in a request whose state is then dropped.
  const called = turns.map((turn) => commaList(turn.called));
  const meant = called.flat().length ? request({ names: called.flat() }).grounds.names : {};
  state = "";

  for (const [at, turn] of turns.entries()) {
    say(turn.message);
    for (const name of (called[at] ?? []).flatMap((written) => meant[written] ?? [])) {
      transcript.push({ role: "assistant", text: "" }, { role: "tool", id: `${transcript.length}`, name });
      request();
    }
    transcript.push({ role: "assistant", text: turn.reply });
  }
  if (shown === turns.length) say(message);

  const actions = said[shown] as Actions;
  const isForMessage = ({ why }: { why: string }) => FOR_MESSAGE.includes(why);
  return {
    ...actions.grounds,
    turn: shown,
    reason: actions.report.reason,
    whole: actions.report.skipped,
    sent: sentIn(actions).map(({ name }) => name),
    brought: said.map((each) =>
      sentIn(each)
        .filter(isForMessage)
        .map(({ name }) => name),
    ),
    unknown: called.map((written) => written.filter((name) => !meant[name]?.length)),
    bridge: [...actions.define.map(({ name }) => name), ...actions.grounds.own_search],
    tokensBefore: actions.report.approx_tokens_before,
    tokensAfter: actions.report.approx_tokens_after,
  };
}
