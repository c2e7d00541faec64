// Actions wait behind a Rebuild in work, while the user goes on to default.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";

import { finders } from "./browser.js";
import { configOf, notice, openTools, OWN, own, page, switchTo, url, work } from "./profiles.js";

const { button, field, region, shows } = finders(page);
const EXCLUDED = /disabled_tools:\W+terminal/;

/** Clicks Rebuild, and gives the function that lets its request through. */
async function slowRebuild() {
  let release;
  const released = new Promise((resolve) => (release = resolve));
  await page.route("**/index/rebuild*", (route) => released.then(() => route.continue()), { times: 1 });
  await button("Rebuild From Hermes Tools").click();
  return release;
}

test("what was done in work goes to work, where its notice and Undo wait", async () => {
  const before = configOf(own);
  await page.goto(`${url}/tool-slimmer?profile=work`);
  await openTools(work);
  let release = await slowRebuild();
  await page.getByRole("switch", { name: "notes" }).click();
  await button("diagnostics").click();
  await field("Include terminal").selectOption("Never");
  await switchTo(OWN);
  await openTools(own);
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    page.waitForResponse(/tools\/standing/),
    release(),
  ]);
  assert.equal(configOf(own), before);
  assert.match(configOf(work), EXCLUDED);
  assert.match(configOf(work), /disabled_servers:\W+notes/);
  const { index } = JSON.parse(readFileSync(await download.path(), "utf8"));
  assert.match(index.path, /profiles.work/);
  assert.ok(index.total_tools > 1, "the Rebuild went to work");
  assert.equal(await notice.innerText(), "");

  // An Undo waits its turn too, and the view that is open when it ends is read again.
  await switchTo("work");
  await openTools(work);
  await shows(notice, "terminal is excluded");
  await shows(region("MCP servers"), /gone.*unreachable.*notes1 tool/);
  release = await slowRebuild();
  await button("Undo").click();
  await switchTo(OWN);
  await openTools(own);
  await switchTo("work");
  await openTools(work);
  assert.equal(await field("Include terminal").inputValue(), "excluded");
  release();
  await shows(notice, "Undone");
  await field("Include terminal").and(page.locator(':not([data-standing="excluded"])')).waitFor();
  assert.doesNotMatch(configOf(work), EXCLUDED);
  assert.equal(configOf(own), before);
});
