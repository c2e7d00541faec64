import assert from "node:assert/strict";
import { test } from "node:test";

import {
  Catalog,
  InputError,
  LimitError,
  load,
  resolveSettings,
  Selector,
  SettingsError,
} from "tool-slimmer";

import { embed, TOOLS } from "./fixtures.js";

await load();

test("it selects the pins, then what the message needs", () => {
  const selector = new Selector(TOOLS);
  assert.deepEqual(selector.select("weather in Oslo"), {
    names: ["terminal", "get_weather"],
    reason: "ranked",
  });
  assert.deepEqual(selector.select("hello"), { names: ["terminal"], reason: "low_information_query" });
  assert.deepEqual(
    selector.select([{ type: "text", text: "weather in Oslo" }]),
    selector.select("weather in Oslo"),
  );
});

test("history and forced names count", () => {
  const history = [
    { role: "user", content: "send the invoice" },
    { role: "assistant", content: "Shall I send the invoice now?", tools: ["send_invoice"] },
  ];
  const { names } = new Selector(TOOLS).select("yes do it", { history, forced: ["widget_7"] });
  assert.ok(names.includes("send_invoice") && names.includes("widget_7"));
});

test("an explanation agrees with the selection, and its parts add up", () => {
  const selector = new Selector(TOOLS);
  const { names, tools, tokensBefore, tokensAfter } = selector.explain("weather in Oslo", { limit: 1 });
  assert.deepEqual(names, selector.select("weather in Oslo").names);
  assert.deepEqual(
    tools.map((tool) => tool.verdict),
    ["pinned", "kept", "dropped"],
  );
  assert.ok(Math.abs(Object.values(tools[1].parts).reduce((a, b) => a + b) - tools[1].score) < 1e-4);
  assert.ok(tokensAfter < tokensBefore);
});

test("it describes its catalog and settings", () => {
  const selector = new Selector(new Set(TOOLS), { topk: 1, disabled_tools: ["terminal"] });
  assert.match(selector.warnings[0], /top_k/);
  assert.equal(selector.checksum, new Selector(TOOLS.toReversed(), selector.settings).checksum);
  assert.equal(selector.tools().find((tool) => tool.name === "terminal").excludedBy, "disabled_tools");
  assert.equal(resolveSettings({ profiles: { cli: { top_k: 2 } } }, "cli").settings.top_k, 2);
});

test("what is learned changes the ranking, and carries over to a new selector", () => {
  const settings = { top_k: 1, always_include: [] };
  const selector = new Selector(TOOLS, settings);
  assert.deepEqual(selector.select("the gleaming widget").names, ["widget_0"]);
  const learned = selector.learn(Array(20).fill({ tools: ["widget_9"] }));
  assert.deepEqual(selector.select("the gleaming widget").names, ["widget_9"]);
  assert.deepEqual(new Selector(TOOLS, settings, { learned }).select("the gleaming widget").names, [
    "widget_9",
  ]);
});

test("vectors find what words cannot, in semantic mode only", async () => {
  const steps = [];
  const selector = new Selector(TOOLS, { mode: "semantic" });
  const semantic = await selector.withVectors(embed, (done, total) => steps.push(done / total));
  assert.equal(steps.at(-1), 1);
  assert.ok((await semantic.select("the zzyzx paperwork")).names.includes("send_invoice"));
  assert.ok(!selector.select("the zzyzx paperwork").names.includes("send_invoice"));
  const hybrid = await new Selector(TOOLS).withVectors(() => assert.fail("nothing needs a vector"));
  assert.equal((await hybrid.explain("weather")).reason, "ranked");
  await assert.rejects(
    selector.withVectors((texts) => texts.map((_, at) => Array(at + 1).fill(1))),
    InputError,
  );
});

test("an embed function that takes few texts gets few, and a refused key is not tried again", async () => {
  const selector = new Selector(TOOLS, { mode: "semantic" });
  const few = (texts) => (texts.length > 2 ? Promise.reject(new Error("too many")) : embed(texts));
  const semantic = await selector.withVectors(few);
  assert.ok((await semantic.select("the zzyzx paperwork")).names.includes("send_invoice"));
  let calls = 0;
  const refuse = () => (calls++, Promise.reject(Object.assign(new Error("bad key"), { status: 401 })));
  await assert.rejects(selector.withVectors(refuse), /bad key/);
  assert.equal(calls, 1);
});

test("bad input gets the matching error, and the selector stays usable", () => {
  assert.throws(
    () => new Selector(TOOLS, { top_k: -1 }),
    (e) => e instanceof SettingsError && /top_k/.test(e.message),
  );
  assert.throws(
    () => new Selector(Array.from({ length: 50_001 }, (_, n) => ({ name: `t${n}` }))),
    LimitError,
  );
  for (const tools of ["[]", null, {}]) assert.throws(() => new Selector(tools), InputError);
  assert.throws(() => new Catalog([], ""), InputError);
  const selector = new Selector(TOOLS);
  for (const input of [[7], ["hi", []], ["hi", { history: ["hi"] }], ["hi", { forced: 3 }]]) {
    assert.throws(() => selector.select(...input), InputError);
  }
  assert.equal(selector.select("weather").reason, "ranked");
});

test("a cycle in one schema does not stop the rest", () => {
  const loop = { name: "loop", parameters: { maximum: 10n } };
  loop.parameters.items = loop;
  assert.equal(new Selector([...TOOLS, loop]).tools().length, TOOLS.length + 1);
});

test("schemas that all refer to each other are indexed", () => {
  const kinds = Array.from({ length: 30 }, () => ({ type: "object" }));
  for (const kind of kinds) kind.anyOf = [...kinds];
  assert.equal(new Selector([{ name: "tangle", parameters: kinds[0] }]).tools().length, 1);
});

test("both ends of a long message are read, counted in characters", () => {
  const filler = "𝄞".repeat(7_000);
  const { names } = new Selector(TOOLS).select(
    `${filler} weather ${filler} translate ${filler} invoice ${filler}`,
  );
  assert.deepEqual(names.toSorted(), ["get_weather", "send_invoice", "terminal"]);
});
