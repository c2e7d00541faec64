// node replay.js COMPONENT < steps > results: repeats on the JavaScript rewriter what tape.py recorded.
import assert from "node:assert/strict";
import { json } from "node:stream/consumers";
import { pathToFileURL } from "node:url";

import { load, MemoryStore, Rewriter } from "../../host-js/dist/index.js";

await load({ component: pathToFileURL(process.argv[2]) });
const store = new MemoryStore();
let rewriter, exchange;

const STEPS = {
  start(settings, toolsets) {
    rewriter = new Rewriter(settings, { store, toolsetOf: (name) => toolsets[name], warn() {} });
  },
  async rewrite(request, conversation, { classifier, ...situation }) {
    const before = JSON.stringify(request);
    exchange = await rewriter.rewrite(request, conversation, { ...situation, classifier: () => classifier });
    assert.equal(JSON.stringify(request), before, "the caller's request was modified");
    return [exchange.request, exchange.headers, store.load(conversation) ?? null];
  },
  unwrap: async (response) => [await exchange.unwrap(response), exchange.report],
  answer: (name, args) => exchange.answer(name, args),
  retry: (error) => exchange.shouldRetry(error),
  fork: (parent, child) => rewriter.fork(parent, child),
  learned: () => JSON.parse(store.get("learned") || "{}").uses,
};

const results = [];
for (const [name, ...args] of await json(process.stdin)) {
  results.push(JSON.stringify((await STEPS[name](...args)) ?? null));
}
console.log(JSON.stringify(results));
