import assert from "node:assert/strict";
import { test } from "node:test";
import { setFlagsFromString } from "node:v8";

import { Catalog, ComponentError, createFetch, load, Rewriter } from "tool-slimmer";

import { chat, namesSent, TOOLS } from "./fixtures.js";
import { FIND, post, provider, URL, USE } from "./provider.js";

// With memories of at most 16 MiB, an input of that size makes the component really run out.
setFlagsFromString("--wasm-max-mem-pages=256");
const TOO_MUCH = "x".repeat(16 << 20);
await load();

test("after a trap a catalog answers as before, with what it had been supplied", () => {
  const catalog = new Catalog(JSON.stringify(TOOLS), '{"top_k": 1, "always_include": []}');
  catalog.setLearned(catalog.learn("", JSON.stringify(Array(20).fill({ tools: ["widget_9"] }))));
  const before = catalog.explain("the gleaming widget");
  assert.deepEqual(before.names, ["widget_9"]);
  for (let traps = 0; traps < 3; traps++) {
    assert.throws(
      () => catalog.select(TOO_MUCH),
      (e) => e instanceof ComponentError && /memory/.test(e.message),
    );
    assert.deepEqual(catalog.explain("the gleaming widget"), before);
  }
});

test("a trap costs a conversation neither its request nor its exclusions", async () => {
  const rewriter = new Rewriter({ disabled_tools: ["widget_1"] }, { warn() {} });
  const first = await rewriter.rewrite(chat("weather in Oslo"), "one");
  const trapped = await rewriter.rewrite(chat("weather in Oslo"), "one", { keep: [TOO_MUCH] });
  assert.ok(trapped.error instanceof ComponentError);
  assert.deepEqual(
    namesSent(trapped),
    TOOLS.map(({ name }) => name).filter((name) => name !== "widget_1"),
  );
  assert.match(await trapped.answer("widget_1", {}), /switched off/);
  assert.match(await trapped.answer("find_tools", { names: ["translate_text"] }), /call those directly/);
  assert.deepEqual((await rewriter.rewrite(chat("weather in Oslo"), "one")).request, first.request);
});

test("one request's trap leaves another's stream whole", async () => {
  const [{ fetch, sent }, warnings] = [
    provider({ content: "Looking.", ...FIND }, { content: "big" }, USE),
    [],
  ];
  let release;
  const gate = new Promise((resolve) => (release = resolve));
  const gated = async (url, init) => {
    const response = await fetch(url, init);
    if (sent.length > 1) return response;
    let count = 0;
    const transform = async (byte, controller) => controller.enqueue((++count === 100 && (await gate), byte));
    return new Response(response.body.pipeThrough(new TransformStream({ transform })), response);
  };
  const slim = createFetch(null, { fetch: gated, warn: (warning) => warnings.push(warning) });
  const text = (await slim(URL, post({ ...chat("hello"), stream: true }))).text();
  assert.match(await (await slim(URL, post(chat(TOO_MUCH)))).text(), /big/);
  assert.match(warnings.join(), /ComponentError/);
  release();
  assert.match(await text, /^(?!.*Looking.*Looking).*Looking.*send_invoice.*\[DONE\]/s);
});
