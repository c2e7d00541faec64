import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { mock, test } from "node:test";
import { setTimeout as wait } from "node:timers/promises";
import { gzipSync } from "node:zlib";

import { createFetch, InputError, MemoryStore, Rewriter, SettingsError } from "../dist/index.js";
import { chat, embed } from "./fixtures.js";
import { call, FIND, post, provider, URL, USE } from "./provider.js";

const EXCLUDING = { disabled_tools: ["send_invoice"] };
/** Its system prompt is long enough to be cached, so no tool joins the list to make up the length. */
const briefed = (content) => ({
  ...chat(content),
  messages: [{ role: "system", content: "Mind the house rules. ".repeat(240) }, ...chat(content).messages],
});
const callsIn = ({ messages }) => messages.flatMap((m) => m.tool_calls ?? []).map((c) => c.function.name);
const busy = (headers) => Response.json({ error: { message: "busy" } }, { status: 503, headers });

test("a look-up becomes a reveal that later requests repeat, and none of its words is stored", async () => {
  const { fetch, sent } = provider(FIND, USE);
  const [decisions, store] = [[], new MemoryStore()];
  const save = mock.method(store, "save");
  const slim = createFetch(null, { fetch, store, log: (decision) => decisions.push(decision) });
  const request = briefed("hello");
  const { choices, usage } = await (
    await slim(new Request(URL, post(request, { "content-type": "application/json", "x-api-key": "k-1" })))
  ).json();
  assert.deepEqual(callsIn({ messages: [choices[0].message] }), ["send_invoice"]);
  assert.equal(usage.prompt_tokens, 10);
  assert.match(JSON.stringify(sent[1].messages), /Send an invoice/);

  request.messages.push(choices[0].message, { role: "tool", tool_call_id: "b", content: "done" });
  for (const key of ["k-1", "k-2"]) await (await slim(URL, post(request, { "x-api-key": key }))).text();
  assert.deepEqual(sent[2].messages.slice(0, sent[1].messages.length), sent[1].messages);
  assert.deepEqual(sent.slice(1).map(callsIn), [[], ["use_tool"], ["send_invoice"]]);
  assert.equal(decisions.length, 4);
  assert.equal(new Set(decisions.slice(0, 3).map(({ context }) => context.session_id)).size, 1);
  assert.ok(decisions.every(({ metrics }) => metrics.usage && metrics.selection_ms >= 0));
  assert.doesNotMatch(
    JSON.stringify([save.mock.calls.map((each) => each.arguments), decisions]),
    /zebra|k-1/,
  );
});

test("a caller has the name that release 1.1.0 gave it, whatever else it sends", async () => {
  const nameOf = async (headers, query = "") => {
    const store = new MemoryStore();
    const get = mock.method(store, "get");
    await (await createFetch(null, { ...provider(), store })(URL + query, post(chat("hi"), headers))).text();
    return get.mock.calls.map((each) => each.arguments[0]).find((key) => key.endsWith(" learned"));
  };
  const old = (...pairs) =>
    `${createHash("sha256")
      .update(JSON.stringify(["provider.invalid", pairs]))
      .digest("hex")
      .slice(0, 32)} learned`;
  const passing = { cookie: "lb=1", "Idempotency-Key": "7", "x-csrf-token": "8" };
  assert.equal(await nameOf({ Authorization: "Bearer a", ...passing }), old(["authorization", "Bearer a"]));
  assert.equal(await nameOf({ "x-api-key": "a" }, "?key=b"), old(["x-api-key", "a"], ["key", "b"]));
  assert.notEqual(await nameOf({ cookie: "user=1" }), await nameOf({ cookie: "user=2" }));
  assert.notEqual(await nameOf({ "x-gateway-token": "1" }), await nameOf({ "x-gateway-token": "2" }));
});

test("a stream's rounds come as one", async () => {
  const slim = createFetch(null, provider({ content: "Looking.", ...FIND }, USE));
  const text = await (await slim(URL, post({ ...chat("hello"), stream: true }))).text();
  assert.match(text, /Looking.*send_invoice.*Åse.*"prompt_tokens":10.*\[DONE\]\n\n$/s);
  assert.doesNotMatch(text, /find_tools|use_tool|DONE.*DONE/s);
});

test("a later round is retried, and a lasting error reaches the caller", async () => {
  const failures = () => Array.from({ length: 3 }, () => busy({ "retry-after-ms": "1" }));
  const slim = createFetch(
    null,
    provider(FIND, failures()[0], USE, FIND, ...failures(), FIND, ...failures()),
  );
  assert.match(await (await slim(URL, post(chat("hello")))).text(), /send_invoice/);
  const response = await slim(URL, post(chat("hi")));
  assert.deepEqual([response.status, response.headers.get("retry-after-ms")], [503, "1"]);
  assert.equal((await response.json()).error.message, "busy");
  assert.match(await (await slim(URL, post({ ...chat("hey"), stream: true }))).text(), /"error".*busy/);
});

test("a first round's failure is the client's to retry", async () => {
  const failure = new TypeError("fetch failed");
  const slim = createFetch(null, provider(failure, busy(), new Response(null, { status: 204 })));
  await assert.rejects(slim(URL, post(chat("hello"))), (error) => error === failure);
  const response = await slim(URL, post(chat("hello")));
  assert.deepEqual([response.status, (await response.json()).error.message], [503, "busy"]);
  assert.equal((await slim(URL, post(chat("hello")))).status, 204);
});

test("an abort ends the wait for a retry", { timeout: 20_000 }, async () => {
  const [{ fetch, sent }, stopping] = [provider(FIND, busy({ "retry-after": "50" })), new AbortController()];
  const response = createFetch(null, { fetch })(URL, { ...post(chat("hello")), signal: stopping.signal });
  while (sent.length < 2) await wait(20);
  await wait(20);
  stopping.abort();
  await assert.rejects(response, { name: "AbortError" });
  assert.equal(sent.length, 2);
});

test("cancelling a silent stream cancels the provider's body", async () => {
  const cancel = mock.fn();
  const silent = new Response(new ReadableStream({ cancel }), {
    headers: { "content-type": "text/event-stream" },
  });
  const response = await createFetch(null, provider(silent))(URL, post({ ...chat("hello"), stream: true }));
  await wait(1);
  await response.body.cancel();
  assert.equal(cancel.mock.callCount(), 1);
});

test("a caller that leaves, in either way, ends the provider's request", async () => {
  const { fetch, sent } = provider();
  const [slim, stopping] = [createFetch(null, { fetch }), new AbortController()];
  const request = post({ ...chat("hello"), stream: true });
  await (await slim(URL, request)).body.cancel();
  await slim(URL, { ...request, signal: stopping.signal });
  const aborted = () => sent.map(({ init }) => init.signal.aborted);
  assert.deepEqual(aborted(), [true, false]);
  stopping.abort();
  assert.deepEqual(aborted(), [true, true]);
});

test("other requests are untouched", async () => {
  const { fetch, sent } = provider();
  const slim = createFetch(null, { fetch });
  const inits = [post(chat("hello")), { method: "GET" }, { method: "POST", body: new FormData() }];
  for (const init of inits) await slim("https://provider.invalid/v1/assistants", init);
  assert.ok(inits.every((init, at) => sent[at].init === init));
  await slim("/v1/assistants", { method: "POST", body: new Blob(["{}"]).stream() });
  assert.equal(await new Response(sent[3].init.body).text(), "{}");
});

test("exclusions hold for several answers, and for a body in any form", async () => {
  const [{ fetch, sent }, text] = [provider(), JSON.stringify({ ...chat("hello"), n: 2 })];
  const slim = createFetch(EXCLUDING, { fetch });
  const packed = { body: gzipSync(text), headers: { "content-encoding": "gzip" } };
  for (const init of [
    { body: text },
    { body: new Blob([text]) },
    { body: new Blob([text]).stream() },
    packed,
  ]) {
    assert.match(await (await slim(URL, { method: "POST", ...init })).text(), /ok/);
    assert.equal(sent.at(-1).tools.length, chat("").tools.length - 1);
    assert.ok(!sent.at(-1).init.headers.has("content-encoding"));
  }
  assert.throws(
    () => createFetch({ disabled_toolsets: ["billing"] }, { toolsetOf: () => "billing" }),
    InputError,
  );
});

test("without the component, an excluded tool is neither sent nor called", async () => {
  const forbidden = call("a", "send_invoice", {});
  const { fetch, sent } = provider({ content: "Åse" }, { content: "Åse" }, forbidden, forbidden);
  const slim = createFetch({ ...EXCLUDING, top_k: "many" }, { fetch, warn() {} });
  const ask = (stream) => slim(URL, post({ ...chat("hello"), stream }));
  for (const stream of [false, true]) assert.match(await (await ask(stream)).text(), /Åse/);
  for (const [stream, status] of [
    [false, 400],
    [true, 200],
  ]) {
    const response = await ask(stream);
    assert.equal(response.status, status);
    assert.match(await response.text(), /^(?!.*send_invoice).*blocked a call/s);
  }
  assert.doesNotMatch(JSON.stringify(sent), /send_invoice/);

  const packed = { method: "POST", body: gzipSync("{}"), headers: { "content-encoding": "gzip" } };
  for (const init of [packed, post(chat("hello"), { authorization: "AWS4-HMAC-SHA256 x" })]) {
    const response = await slim(URL, init);
    assert.equal(response.status, 400);
    assert.match((await response.json()).error.message, /cannot read the request/);
  }
  assert.equal(sent.length, 4);
});

test("a store that cannot save costs no response", async () => {
  const [store, warnings] = [Object.assign(new MemoryStore(), { save: () => assert.fail() }), []];
  const slim = createFetch(null, { ...provider(USE), store, warn: (warning) => warnings.push(warning) });
  assert.match(await (await slim(URL, post(chat("hello")))).text(), /send_invoice/);
  assert.match(warnings.join(), /not stored/);
});

test("semantic mode ranks by meaning once the tools are embedded", async () => {
  const { fetch, sent } = provider();
  const slim = createFetch({ mode: "semantic", fail_open: false }, { fetch, embed });
  for (const message of ["hello", "the zzyzx paperwork"]) {
    await (await slim(URL, post(briefed(message)))).text();
    await wait(1);
  }
  assert.match(JSON.stringify(sent[1].messages), /Send an invoice/);
});

test("a bad setting fails open unless told otherwise", async () => {
  const [{ fetch, sent }, warnings] = [provider(), []];
  const options = { fetch, warn: (warning) => warnings.push(warning) };
  await (await createFetch({ top_k: "many" }, options)(URL, post(chat("hello")))).json();
  assert.deepEqual(sent[0].tools, chat("").tools);
  assert.match(warnings[0], /top_k/);
  await assert.rejects(
    createFetch({ top_k: "many", fail_open: false }, options)(URL, post(chat("hi"))),
    SettingsError,
  );
});

test("unwrap refuses a stream", async () => {
  const exchange = await new Rewriter().rewrite(chat("hello"), "one");
  for (const stream of [new Response("data: {}"), (async function* () {})(), [{ choices: [] }]])
    await assert.rejects(exchange.unwrap(stream), InputError);
});
