// Runs the steps of scenarios on the JavaScript rewriter and fetch, in Node or a browser.
import { createFetch, load, MemoryStore, Rewriter } from "../../host-js/dist/index.js";

const GAINS = ["usage", "called", "missed", "found", "recovery_calls"];
const camel = (name) => name.replace(/_(.)/g, (_, letter) => letter.toUpperCase());

/** The bytes of `text`, in chunks whose lengths are `cuts`, over and over. */
function inChunks(text, cuts) {
  const bytes = new TextEncoder().encode(text);
  return new ReadableStream({
    start(controller) {
      for (let at = 0, turn = 0; at < bytes.length;)
        controller.enqueue(bytes.slice(at, (at += cuts[turn++ % cuts.length])));
      controller.close();
    },
  });
}

/** A function for each action, on a new store. */
function newHost() {
  const store = new MemoryStore();
  let rewriter, exchange, relay, provider;
  return {
    start({ settings, platform, toolsets }) {
      rewriter = new Rewriter(settings, { platform, store, toolsetOf: (name) => toolsets[name], warn() {} });
      relay = createFetch(settings, { platform, store, fetch: (_, init) => provider(init), warn() {} });
    },
    async relay({ url, request, responses, cuts }) {
      const sent = [];
      provider = async ({ body }) => {
        const recorded = responses[sent.push(JSON.parse(body)) - 1];
        if (!recorded) throw new TypeError("the connection failed");
        return new Response(inChunks(recorded.body, cuts), recorded);
      };
      const response = await relay(url, { method: "POST", body: JSON.stringify(request) });
      return { body: await response.text(), status: response.status, sent };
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
