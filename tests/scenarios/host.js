// Runs the steps of scenarios on the JavaScript rewriter, in Node or a browser.
import { load, MemoryStore, Rewriter } from "../../host-js/dist/index.js";

const GAINS = ["usage", "called", "missed", "found", "recovery_calls"];
const camel = (name) => name.replace(/_(.)/g, (_, letter) => letter.toUpperCase());

/** A function for each action, on a new store. */
function newHost() {
  const store = new MemoryStore();
  let rewriter, exchange;
  return {
    start({ settings, platform, toolsets }) {
      rewriter = new Rewriter(settings, { platform, store, toolsetOf: (name) => toolsets[name], warn() {} });
    },
    store(values) {
      for (const [key, value] of Object.entries(values)) store.update(key, () => value);
    },
    async rewrite({ request, conversation, situation }) {
      const facts = Object.fromEntries(Object.entries(situation).map(([key, value]) => [camel(key), value]));
      const before = JSON.stringify(request);
      exchange = await rewriter.rewrite(request, conversation, {
        ...facts,
        classifier: () => facts.classifier,
      });
      if (JSON.stringify(request) !== before) throw new Error("the caller's request was modified");
      // The recordings have the headers where Python puts them.
      const headers = { ...exchange.request.extra_headers, ...exchange.headers };
      return Object.keys(headers).length ? { ...exchange.request, extra_headers: headers } : exchange.request;
    },
    unwrap: async (response) => [await exchange.unwrap(response), GAINS.map((key) => exchange.report[key])],
    answer: (call) => exchange.answer(...call),
    fail: ({ status, message }) => exchange.shouldRetry(Object.assign(new Error(message), { status })),
    fork: (ids) => rewriter.fork(...ids),
    learned: () => JSON.parse(store.get("learned") || "{}").turns ?? 0,
  };
}

/** The outputs of each of `scenarios` on the component at the URL `component`. Both are JSON text. */
export async function run(component, scenarios) {
  await load({ component });
  const outputs = {};
  for (const [name, steps] of Object.entries(JSON.parse(scenarios))) {
    const host = newHost();
    outputs[name] = [];
    for (const [action, given] of steps) outputs[name].push(structuredClone(await host[action](given)));
  }
  return JSON.stringify(outputs);
}
