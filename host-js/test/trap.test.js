import assert from "node:assert/strict";
import { test } from "node:test";
import { setFlagsFromString } from "node:v8";

import { Catalog, ComponentError, load } from "tool-slimmer";

import { TOOLS } from "./fixtures.js";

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
