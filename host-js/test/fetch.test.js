import assert from "node:assert/strict";
import { test } from "node:test";

import { createFetch, InputError, MemoryStore, Rewriter, SettingsError } from "../dist/index.js";
import { chat } from "./fixtures.js";

const URL = "https://provider.invalid/v1/chat/completions";

const call = (id, name, args) => ({
  tool_calls: [{ index: 0, id, type: "function", function: { name, arguments: JSON.stringify(args) } }],
});
const FIND = call("a", "find_tools", { query: "zebra invoice" });
const USE = call("b", "use_tool", { name: "send_invoice", arguments: { customer: "Åse" } });

/** A provider that gives one of `replies` a request, streamed a byte at a time if it is asked to. */
function provider(...replies) {
  const sent = [];
  async function fetch(_, init) {
    const [body, reply] = [JSON.parse(init.body), replies.shift() ?? { content: "ok" }];
    sent.push({ ...body, init });
    if (reply instanceof Response) return reply;
    const choice = { index: 0, finish_reason: reply.tool_calls ? "tool_calls" : "stop" };
    const usage = { prompt_tokens: 10, completion_tokens: 1 };
    if (!body.stream)
      return Response.json({ choices: [{ ...choice, message: { role: "assistant", ...reply } }], usage });
    const events = [
      { choices: [{ index: 0, delta: reply }] },
      { choices: [{ ...choice, delta: {} }], usage },
    ];
    const text = events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join("") + "data: [DONE]\n\n";
    return new Response(ReadableStream.from(Array.from(Buffer.from(text), (byte) => Uint8Array.of(byte))));
  }
  return { fetch, sent };
}

const post = (body, headers) => ({ method: "POST", body: JSON.stringify(body), headers });
const callsIn = ({ messages }) => messages.flatMap((m) => m.tool_calls ?? []).map((c) => c.function.name);

test("a look-up is answered unseen, put back for its caller alone, and stored only by choice", async () => {
  const { fetch, sent } = provider(FIND, USE);
  const [records, decisions, store] = [[], [], new MemoryStore()];
  store.save = (key, record) =>
    records.push(key, record) && MemoryStore.prototype.save.call(store, key, record);
  const slim = createFetch(null, { fetch, store, log: (decision) => decisions.push(decision) });
  const request = chat("hello");
  const { choices, usage } = await (
    await slim(new Request(URL, post(request, { "content-type": "application/json", "x-api-key": "k-1" })))
  ).json();
  assert.deepEqual(callsIn({ messages: [choices[0].message] }), ["send_invoice"]);
  assert.equal(usage.prompt_tokens, 20);

  request.messages.push(choices[0].message, { role: "tool", tool_call_id: "b", content: "done" });
  for (const key of ["k-1", "k-2"]) await (await slim(URL, post(request, { "x-api-key": key }))).text();
  assert.deepEqual(sent[2].messages.slice(0, 3), sent[1].messages);
  assert.deepEqual(sent.slice(2).map(callsIn), [["find_tools", "use_tool"], ["send_invoice"]]);
  assert.equal(new Set(decisions.slice(0, 3).map(({ context }) => context.session_id)).size, 1);
  assert.doesNotMatch(JSON.stringify([records, decisions]), /zebra|k-1/);
});

test("a stream's rounds come as one", async () => {
  const slim = createFetch(null, provider({ content: "Looking.", ...FIND }, USE));
  const text = await (await slim(URL, post({ ...chat("hello"), stream: true }))).text();
  assert.match(text, /Looking.*send_invoice.*Åse.*"prompt_tokens":20.*\[DONE\]\n\n$/s);
  assert.doesNotMatch(text, /find_tools|use_tool|DONE.*DONE/s);
});

test("an error reaches the caller from any round", async () => {
  const busy = () =>
    Response.json({ error: { message: "busy" } }, { status: 503, headers: { "retry-after": "7" } });
  const slim = createFetch(null, provider(FIND, busy(), FIND, busy()));
  const response = await slim(URL, post(chat("hello")));
  assert.deepEqual([response.status, response.headers.get("retry-after")], [503, "7"]);
  assert.equal((await response.json()).error.message, "busy");
  assert.match(await (await slim(URL, post({ ...chat("hello"), stream: true }))).text(), /"error".*busy/);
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

test("other requests are untouched, and one for several answers only loses what is excluded", async () => {
  const { fetch, sent } = provider();
  const [slim, init] = [createFetch({ disabled_tools: ["send_invoice"] }, { fetch }), post(chat("hello"))];
  await slim("https://provider.invalid/v1/assistants", init);
  assert.equal(sent[0].init, init);
  assert.match(await (await slim(URL, post({ ...chat("hello"), n: 2 }))).text(), /ok/);
  assert.equal(sent[1].tools.length, sent[0].tools.length - 1);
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
