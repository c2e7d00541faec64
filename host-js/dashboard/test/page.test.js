// The static preview, opened as a file. `make preview` builds it.
import assert from "node:assert/strict";
import { test } from "node:test";

import { finders, newPage } from "./browser.js";

const page = await newPage();
const { button, region, field, shows, settled } = finders(page);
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
  await field("Message").press("Enter");
  await field("Called, turn 1").fill("cronjob");
  await field("Message").fill("yes do it");
  await shows(sent, /cronjob.*already sent/);
  await button("Start again").click();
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
  await drop("notes.txt", "milk, eggs");
  await shows(page.getByRole("alert"), "notes.txt: it holds no tools");
  await shows(totals, "of 2 tools");
});
