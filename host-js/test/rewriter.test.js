// What only the JavaScript rewriter has. tests/embedding compares the rest with Python's.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { test } from "node:test";

import { MemoryStore, resolveSettings, Rewriter, SettingsError } from "tool-slimmer";

import { DEFAULTS } from "../dist/rewriting/policy.js";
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

test("a fallback's defaults are the component's", () => {
  const { settings } = resolveSettings();
  for (const [key, value] of Object.entries(DEFAULTS)) assert.deepEqual(value, settings[key]);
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
