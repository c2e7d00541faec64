/** Plays a conversation through the component's planner, as a host would. Nothing here decides anything. */

import type { Catalog } from "../../src/binding/index.js";
import { commaList } from "../ui/format.js";
import type { Forecast, Question } from "./types.js";

const RUNNERS_UP = 12;

type Item = { role: "user" | "assistant"; text: string } | { role: "tool"; id: string; name: string };

/** The actions of a `request` event, as far as the preview reads them. */
interface Actions {
  wants?: { vectors: string[] };
  send: string[];
  define: { name: string }[];
  search?: { defer: string[] };
  report: {
    reason: string;
    skipped: boolean;
    revealed: string[];
    approx_tokens_before: number;
    approx_tokens_after: number;
  };
}

export type VectorsOf = (texts: string[]) => Record<string, string>;

export function forecast(
  catalog: Catalog,
  facts: object,
  question: Question,
  vectorsOf: VectorsOf,
): Forecast {
  const transcript: Item[] = [];
  const brought: string[][] = [];
  const revealed = new Set<string>();
  let sent = new Set<string>();
  let state = "";

  function request(vectors?: Record<string, string>): Actions {
    // The router's classifier is a model, which a keystroke must not call.
    const event = { request: { ...facts, transcript, vectors, route: { failure: "unavailable" } } };
    const step = catalog.plan(state, JSON.stringify(event));
    const actions = JSON.parse(step.actions) as Actions;
    if (actions.wants) return request(vectorsOf(actions.wants.vectors));
    state = step.state;
    for (const name of actions.report.revealed) revealed.add(name);
    const apart = new Set([...actions.define.map(({ name }) => name), ...(actions.search?.defer ?? [])]);
    sent = new Set([...actions.send.filter((name) => !apart.has(name)), ...revealed]);
    return actions;
  }

  function say(text: string): Actions {
    const before = sent;
    transcript.push({ role: "user", text });
    const actions = request();
    brought.push([...sent].filter((name) => !before.has(name)));
    return actions;
  }

  for (const { message, reply, called } of question.turns) {
    say(message);
    for (const name of commaList(called)) {
      transcript.push({ role: "assistant", text: "" }, { role: "tool", id: `${transcript.length}`, name });
      request();
    }
    transcript.push({ role: "assistant", text: reply });
  }

  const history = transcript.map((item) =>
    item.role === "tool"
      ? { role: "assistant", tools: [item.name] }
      : { role: item.role, content: item.text },
  );
  const { define, report } = say(question.message);
  const vectors = vectorsOf(catalog.messagePassages(question.message, JSON.stringify({ history })));
  const { tools } = catalog.explain(
    question.message,
    JSON.stringify({ history, vectors, limit: RUNNERS_UP }),
  );
  const scored = tools.filter(({ score, why }) => why === "named" || (score > 0 && why !== "not_ranked"));
  return {
    reason: report.reason,
    whole: report.skipped,
    sent: [...sent],
    brought,
    bridge: define.map(({ name }) => name),
    tokensBefore: report.approx_tokens_before,
    tokensAfter: report.approx_tokens_after,
    reports: scored.sort((a, b) => b.score - a.score).slice(0, 5 * RUNNERS_UP),
  };
}
