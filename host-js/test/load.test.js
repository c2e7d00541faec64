import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { test } from "node:test";

import { ComponentError, load, Selector } from "tool-slimmer";

import { TOOLS } from "./fixtures.js";

const bytes = await readFile(new URL(import.meta.resolve("tool-slimmer/selector.wasm")));

/** The component with every `before` overwritten by `after`, which is as long. */
const patched = (before, after) => Buffer.from(bytes.toString("latin1").replaceAll(before, after), "latin1");

test("nothing works before load, and the error says so", () => {
  assert.throws(() => new Selector(TOOLS), { name: "ComponentError", message: /await load\(\)/ });
});

test("the very bytes that are given are the ones that run", async () => {
  await load({ component: new Response(patched('"top_k": 8', '"top_k": 3')) });
  await load();
  assert.equal(new Selector(TOOLS).settings.top_k, 3);
  await load({ component: bytes });
  assert.equal(new Selector(TOOLS).settings.top_k, 8);
});

test("what is not our component is refused, and the loaded one stays", async () => {
  for (const [component, cause] of [
    [Buffer.from("<!doctype html>"), /not a WebAssembly component/],
    [bytes.subarray(0, 100_000), /cut short/],
    [patched("tokens-after", "tokens-later"), /interface/],
    [new Response("", { status: 401 }), /401/],
    [new URL("missing.wasm", import.meta.url), /ENOENT/],
  ]) {
    await assert.rejects(load({ component }), (e) => e instanceof ComponentError && cause.test(e.message));
  }
  assert.equal(new Selector(TOOLS).select("weather").reason, "ranked");
});
