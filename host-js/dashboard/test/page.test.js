// The static preview, opened as a file. `make preview` builds it.
import assert from "node:assert/strict";
import { test } from "node:test";

import { load } from "js-yaml";

import { finders, newPage } from "./browser.js";

const page = await newPage();
const { button, region, field, shows, settled, focused } = finders(page);
const sent = region("Sent for this message");
const totals = field("Totals");
await page.goto(new URL("../../../build/preview.html", import.meta.url).href);

async function drop(name, text) {
  const dataTransfer = await page.evaluateHandle(
    ([name, text]) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([text], name));
      return transfer;
    },
    [name, text],
  );
  await page.dispatchEvent("body", "drop", { dataTransfer });
}

const filler = (count) =>
  Array.from({ length: count }, (_, at) => ({
    name: `ledger_${at}`,
    description: `Reconcile account ${at}. ${"It balances the books. ".repeat(20)}`,
  }));

test("it starts on the example catalog, and a follow-up keeps its tool", async () => {
  await field("Message").fill("Remind me every Friday at 4pm to submit my timesheet");
  await shows(sent, "cronjob");
  const explanation = await sent.innerText();
  await field("Message").press("Enter");
  await settled();
  assert.equal(await sent.innerText(), explanation);
  await field("Called, turn 1").fill("CRON*, cronjobs");
  await shows(region("Conversation"), "No tool matches cronjobs.");
  await field("Message").fill("yes do it");
  await shows(sent, /cronjob.*already sent/);
  await button("Explain turn 1").click();
  await settled();
  assert.equal(await sent.innerText(), explanation);
  await button("Start again").click();
});

test("any tool can be looked up, and every part on screen is explained", async () => {
  await field("Message").fill("Remind me every Friday to serch the web for wether");
  await field("Look up a tool").fill("CRON");
  await shows(region("Any tool"), /cronjob.*\d+%.*rank \d/);
  const labels = await page.locator(".ts-parts .ts-key").allTextContents();
  const glossary = await region("How to read a score").getByRole("listitem").allTextContents();
  const firstWords = (texts) => new Set(texts.map((text) => text.split(" ")[0]));
  assert.deepEqual(firstWords(glossary), firstWords(labels));

  await field("Message").fill("thanks!");
  await shows(region("Any tool"), "the message asks for no tool");
  await button("Pin cronjob").press("Enter");
  await shows(region("Any tool"), "pinned");
  assert.notEqual(await focused(), "BODY");
  await button("Unpin cronjob").press("Enter");
  assert.notEqual(await focused(), "BODY");
  await field("Look up a tool").fill("e");
  await shows(region("Any tool"), /These are 5 of \d+ matches/);
  await field("Look up a tool").fill("");
});

test("a pin is read as the config reads it, and nobody is told of habits that they lack", async () => {
  const pins = field("Pins, always sent");
  await pins.fill("read_file");
  await shows(region("Settings"), "That is pinned already.");
  await pins.press("Enter");
  await settled();
  assert.ok(await button("Show as YAML").isDisabled());
  await pins.fill("*GITHUB*, post_message, cronj");
  await pins.press("Enter");
  await shows(region("Settings"), /\*GITHUB\*\d+ tools×post_message×cronjmatches no tool/);
  await shows(region("Difference"), "Add");
  await button("Reset").click();
  await field("Look up a tool").fill("web_search");
  await shows(region("Any tool"), "most people need it");
  await field("Look up a tool").fill("");
});

test("an alias line is understood or refused, and Copy gives the focus back", async () => {
  const aliases = page.getByLabel("Aliases");
  await aliases.fill("a = b\nc: [d, 'e']\nf g\n");
  await shows(region("Settings"), "Line 3 is not an alias");
  assert.ok(await button("Show as YAML").isDisabled());
  await aliases.fill("a:b, c:d");
  await shows(region("Settings"), "Line 1 is not an alias");
  await aliases.fill("a = b\nc: [d, 'e']\na: f\n");
  await button("Show as YAML").press("Enter");
  const written = load(await page.getByRole("dialog").locator("pre").innerText());
  assert.deepEqual(written, { tool_slimmer: { aliases: { a: ["b", "f"], c: ["d", "e"] } } });
  await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
  await button("Copy").press("Enter");
  await page.getByRole("dialog").waitFor({ state: "detached" });
  assert.equal(await page.locator(":focus").innerText(), "Show as YAML");
  await button("Reset").click();
});

test("every mode can be previewed", async () => {
  await field("Message").fill("search the web");
  const mode = page.getByRole("combobox", { name: "Mode" });
  for (const name of await mode.locator("option").allTextContents()) {
    await mode.selectOption(name);
    await settled();
    assert.equal(await page.getByRole("alert").count(), 0, name);
    assert.equal(/\b0%/.test(await totals.innerText()), ["eager", "router"].includes(name), name);
  }
  await button("Show as YAML").click();
  await shows(page.getByRole("dialog"), "mode: eager");
  await button("Cancel").click();
  await button("Reset").click();
});

test("a dropped catalog of 3,000 tools replaces it, and its markup stays text", async () => {
  const name = "<img src=x>feed_parrot";
  await drop(
    "zoo.json",
    JSON.stringify({ tools: [...filler(2_999), { name, description: "Feed the parrot" }] }),
  );
  await shows(totals, "of 3,000 tools");
  await field("Message").fill("feed the parrot");
  await shows(sent, name);
  assert.equal(await page.locator("img").count(), 0);
});

test("YAML is read too, and a file of something else is refused without losing the catalog", async () => {
  await drop("two.yaml", "- name: one\n- name: two\n");
  await shows(totals, "of 2 tools");
  await drop("torn.json", '{"tools": [');
  await shows(page.getByRole("alert"), "torn.json: it is neither JSON nor YAML");
  await page.setViewportSize({ width: 1400, height: 400 });
  await field("Look up a tool").scrollIntoViewIfNeeded();
  await drop(
    "error.json",
    '{"jsonrpc": "2.0", "id": 1, "error": {"code": -32001, "message": "Sign in first"}}',
  );
  await shows(page.getByRole("alert"), "Sign in first");
  assert.ok((await page.getByRole("alert").boundingBox()).y >= 0);
  await drop("notes.txt", "milk, eggs");
  await shows(page.getByRole("alert"), "notes.txt: it holds no tools");
  await drop("people.json", '[{"title": "one"}]');
  await shows(page.getByRole("alert"), "people.json: none of its entries is a tool");
  await shows(totals, "of 2 tools");
});

test("Gemini's lists and a reply saved as events are read, and dropped entries are reported", async () => {
  await drop("gemini.json", JSON.stringify({ tools: [{ functionDeclarations: [...filler(3), {}] }] }));
  await shows(totals, "of 3 tools");
  await page.getByText("Function number 4 of entry 1 has no name").waitFor();
  await drop("bare.json", JSON.stringify({ function_declarations: filler(4) }));
  await shows(totals, "of 4 tools");
  const reply = JSON.stringify({ jsonrpc: "2.0", id: 1, result: { tools: [...filler(5), ...filler(1)] } });
  await drop("reply.txt", `event: message\r\ndata: ${reply}\r\n\r\n`);
  await shows(totals, "of 5 tools");
  await page.getByText("ledger_0 is defined more than once").waitFor();
});
