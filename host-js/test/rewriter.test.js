// What only the JavaScript rewriter has. tests/scenarios compares the rest with Python's.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { mock, test } from "node:test";

import { MemoryStore, Rewriter, SettingsError } from "tool-slimmer";

import { newCache } from "../dist/lru-cache.js";
import { chat, embed, namesSent, TOOLS } from "./fixtures.js";

const ROUTE = '{"toolsets": ["billing"], "confidence": 0.9}';
const toolsetOf = (name) => (name === "send_invoice" ? "billing" : name.split("_")[0]);

function watched(settings, options) {
  const warnings = [];
  return [new Rewriter(settings, { ...options, warn: (message) => warnings.push(message) }), warnings];
}

test("it loads the component itself, and leaves the caller's tools as they are", async () => {
  const request = chat("weather in Oslo");
  const exchange = await new Rewriter({ fail_open: false, budgets: { head: 3000 } }).rewrite(request, "one");
  assert.deepEqual(namesSent(exchange).slice(0, 3), ["terminal", "get_weather", "find_tools"]);
  assert.equal(exchange.request.tools[1], request.tools[1]);
});

test("seven catalogs in rotation are each indexed once, and one edited in place again", async () => {
  let indexed = 0;
  const rewriter = new Rewriter(
    { fail_open: false },
    { toolsetOf: (name) => void (indexed += name === "terminal") },
  );
  const requests = Array.from({ length: 7 }, (_, n) => ({
    ...chat("hi"),
    tools: chat("").tools.slice(0, 20 + n),
  }));
  for (const request of [...requests, ...structuredClone(requests)]) await rewriter.rewrite(request, null);
  assert.equal(indexed, 7);
  requests[0].tools[1].function = { name: "renamed" };
  await rewriter.rewrite(requests[0], null);
  assert.equal(indexed, 8);
});

test("a cache forgets what was used longest ago, by size, and never the latest", () => {
  const cache = newCache(5, (_, key) => key.length);
  for (const key of ["aa", "bb", "aa", "cc"]) cache.set(key, key);
  assert.deepEqual(
    ["aa", "bb", "cc"].filter((key) => cache.get(key)),
    ["aa", "cc"],
  );
  cache.set("too long", "value");
  assert.deepEqual(
    ["aa", "cc", "too long"].filter((key) => cache.get(key)),
    ["too long"],
  );
});

test("a memory store is bounded by bytes or by count, and an empty record deletes", () => {
  const record = { state: "x".repeat(1_000), plan: "", calls: "" };
  for (const store of [new MemoryStore(undefined, { mostBytes: 10_000 }), new MemoryStore(4)]) {
    for (const key of "abcdef") store.save(key, record);
    store.save("e", { ...record, state: "" });
    assert.deepEqual(
      [..."abcdef"].filter((key) => store.load(key)),
      [..."cdf"],
    );
  }
  const store = new MemoryStore(undefined, { mostBytes: 10_000 });
  for (const key of ["learned", "a learned", "b learned"]) store.update(key, () => record.state);
  assert.deepEqual(
    ["learned", "a learned", "b learned"].map((key) => store.get(key).length),
    [1_000, 0, 1_000],
  );
});

test("any value is a conversation's id, and with none nothing is remembered", async () => {
  const rewriter = new Rewriter({ fail_open: false });
  const save = mock.method(rewriter.store, "save");
  for (const id of [0, 42n, { chat: 1 }, { chat: 2 }, null, undefined])
    await rewriter.rewrite(chat("hi"), id);
  assert.deepEqual(
    save.mock.calls.map((call) => call.arguments[0]),
    ["0", "42", '{"chat":1}', '{"chat":2}'],
  );
});

test("a beta goes in the headers, and never in the request", async () => {
  const tools = TOOLS.map(({ parameters, ...tool }) => ({ ...tool, input_schema: parameters }));
  const request = { ...chat("weather in Oslo"), model: "claude-sonnet-4-5", system: "", tools };
  const rewriter = new Rewriter({ mode: "anthropic_tool_search", fail_open: false });
  for (const given of [request, { ...request, extra_headers: { own: "1" } }]) {
    const exchange = await rewriter.rewrite(given, null, { betas: ["other"] });
    assert.deepEqual(Object.keys(exchange.headers), ["anthropic-beta"]);
    assert.deepEqual(Object.keys(exchange.request), Object.keys(given));
    assert.equal(exchange.request.extra_headers, given.extra_headers);
  }
});

test("a damaged record starts the conversation afresh, and half an emoji does no harm", async () => {
  const [rewriter, warnings] = watched({ fail_open: false });
  rewriter.store.save("one", { state: '{"torn', plan: "{", calls: "{" });
  const { report } = await rewriter.rewrite(chat("weather in Oslo \ud83d"), "one");
  assert.ok(report.revealed.includes("get_weather"));
  assert.match(warnings.join(), /damaged/);
});

test("exclusions hold when toolsetOf throws", async () => {
  const [rewriter] = watched({ disabled_tools: ["Widget*"] }, { toolsetOf: () => assert.fail() });
  const exchange = await rewriter.rewrite(chat("hi"), "one");
  assert.deepEqual(namesSent(exchange), ["terminal", "get_weather", "send_invoice", "translate_text"]);
  assert.match(await exchange.answer("widget_1", {}), /switched off/);
});

test("a fallback drops what held only under the slimmed list", async () => {
  const [rewriter] = watched({ disabled_tools: ["widget_1"], top_k: -1 });
  rewriter.store.save("one", { state: "{}", plan: "", calls: "" });
  const [text, reference] = [
    { type: "text", text: "hi" },
    (tool_name) => ({ type: "tool_reference", tool_name }),
  ];
  const search = { type: "server_tool_use", name: "tool_search_tool_bm25" };
  const result = (...names) => ({ type: "tool_result", content: names.map(reference) });
  const messages = [
    { content: [{ type: "thinking" }, search, text] },
    { content: [result("widget_1", "widget_2")] },
  ];
  const { request } = await rewriter.rewrite({ ...chat(""), messages }, "one");
  assert.deepEqual(request.messages, [{ content: [text] }, { content: [result("widget_2")] }]);
});

test("a bad setting rejects only where fail_open is false", async () => {
  const [rewriter, warnings] = watched({ top_k: -1 });
  assert.equal(namesSent(await rewriter.rewrite(chat("hi"), "one")).length, TOOLS.length);
  assert.match(warnings[0], /top_k/);
  await assert.rejects(
    new Rewriter({ top_k: -1, fail_open: false }).rewrite(chat("hi"), "one"),
    SettingsError,
  );
});

test("a store may be asynchronous, and one that fails costs no request", async () => {
  const memory = new MemoryStore();
  let isDown = false;
  const method =
    (name) =>
    async (...args) =>
      isDown ? Promise.reject(new Error("secret")) : memory[name](...args);
  const store = Object.fromEntries(["load", "save", "get", "update"].map((name) => [name, method(name)]));
  const first = await new Rewriter({}, { store }).rewrite(chat("weather in Oslo"), "one");
  const [restarted, warnings] = watched({ disabled_tools: ["widget_1"] }, { store });
  assert.ok(memory.load("one").state && namesSent(first).length < 10);
  isDown = true;
  const sent = namesSent(await restarted.rewrite(chat("weather in Oslo"), "one"));
  assert.ok(sent.length === TOOLS.length - 1 && !sent.includes("widget_1"));
  assert.doesNotMatch(warnings.join(), /secret/);
});

test("semantic mode embeds a catalog once, and ranks as hybrid while embed fails", async () => {
  const embedded = [];
  const rewriter = new Rewriter(
    { mode: "semantic", budgets: { head: 3000 } },
    { embed: (texts) => (embedded.push(...texts), embed(texts)) },
  );
  const both = await Promise.all(
    ["one", "two"].map((id) => rewriter.rewrite(chat("the zzyzx paperwork"), id)),
  );
  assert.ok(both.every((exchange) => namesSent(exchange).includes("send_invoice")));
  assert.equal(embedded.filter((text) => text.includes("Send an invoice")).length, 1);

  const [failing, warnings] = watched({ mode: "semantic" }, { embed: () => Promise.reject(new Error()) });
  const exchange = await failing.rewrite(chat("weather in Oslo"), "one");
  assert.ok(!exchange.error && exchange.report.revealed.includes("get_weather"));
  assert.match(warnings.join(), /as hybrid/);
});

test("the router asks its endpoint, and again without the schema if that is refused", async (t) => {
  const asked = [];
  const server = createServer(async (request, response) => {
    const { response_format: format, model } = await json(request);
    asked.push([request.url, request.headers.authorization, model, Boolean(format)]);
    response.writeHead(format ? 400 : 200, { connection: "close" });
    response.end(JSON.stringify({ choices: [{ message: { content: ROUTE } }] }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close());
  process.env.ROUTER_KEY = "key";
  const base_url = `http://127.0.0.1:${server.address().port}/v1/`;
  const settings = { mode: "router", router: { base_url, model: "small", api_key_env: "ROUTER_KEY" } };
  const exchange = await new Rewriter(settings, { toolsetOf }).rewrite(
    chat("chase the zzyzx payment"),
    "one",
  );
  assert.equal(exchange.report.reason, "routed");
  assert.ok(namesSent(exchange).includes("send_invoice"));
  assert.deepEqual(
    asked,
    [true, false].map((schema) => ["/v1/chat/completions", "Bearer key", "small", schema]),
  );
});

test("a classifier that hangs or throws does not stop the request", async () => {
  const [rewriter] = watched({ mode: "router", router: { timeout_seconds: 0.05 } }, { toolsetOf });
  const outcome = async (id, classifier) => {
    const { error, report } = await rewriter.rewrite(chat("chase the zzyzx payment"), id, { classifier });
    return error ?? report.reason;
  };
  assert.match(await outcome("hangs", () => new Promise(() => {})), /timeout/);
  assert.match(await outcome("throws", () => assert.fail()), /unavailable/);
  assert.equal(await outcome("answers", () => ROUTE), "routed");
});
