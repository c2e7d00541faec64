import assert from "node:assert/strict";
import { test } from "node:test";
import { setFlagsFromString } from "node:v8";

import { Catalog, ComponentError, load, Rewriter } from "tool-slimmer";

import { chat, TOOLS } from "./fixtures.js";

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

test("a trap costs a conversation neither its request nor its prefix", async () => {
  const rewriter = new Rewriter({}, { warn() {} });
  const first = await rewriter.rewrite(chat("weather in Oslo"), "one");
  const trapped = await rewriter.rewrite(chat("weather in Oslo"), "one", { keep: [TOO_MUCH] });
  assert.ok(trapped.error instanceof ComponentError);
  assert.equal(trapped.report.fallback, "stored_plan");
  assert.deepEqual(trapped.request, first.request);
  const call = { name: "use_tool", arguments: '{"name": "send_invoice", "arguments": {"customer": "Ada"}}' };
  await trapped.unwrap({ choices: [{ message: { tool_calls: [{ id: "1", function: call }] } }] });
  assert.deepEqual(call, { name: "send_invoice", arguments: '{"customer":"Ada"}' });
  assert.match(await trapped.answer("find_tools", { names: ["translate_text"] }), /another language/);
  const next = await rewriter.rewrite(chat("send the invoice"), "two");
  assert.ok(!next.error && next.report.revealed.includes("send_invoice"));
});
