// The dashboard was started in default, and `hermes profile use work` was run since.
import assert from "node:assert/strict";
import { test } from "node:test";

import { finders } from "./browser.js";
import { configOf, notice, OWN, own, page, switcher, switchTo, url, work } from "./profiles.js";

const { field, shows, tab } = finders(page);

test("this dashboard's own profile is the one that it was started in", async () => {
  const before = configOf(work);
  await page.goto(`${url}/tool-slimmer`);
  await shows(switcher, "work");
  await switchTo(OWN);
  await tab("tools").click();
  await field("Include terminal").selectOption("Never");
  await shows(notice, "terminal is excluded");
  assert.equal(configOf(work), before);
  assert.match(configOf(own), /disabled_tools:\W+terminal/);
});
