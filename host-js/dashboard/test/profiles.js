// What the tests of a dashboard with two Hermes profiles share. tests/e2e/test_dashboard.py starts that.
import { readFileSync } from "node:fs";
import { join } from "node:path";

import { finders, newPage } from "./browser.js";

export const { url, own, work } = JSON.parse(process.env.DASHBOARD);
export const page = await newPage(url);
export const notice = page.getByRole("status", { name: "Notice" });
export const switcher = page.locator("#hermes-profile-switcher");
export const OWN = "this dashboard (default)";

export const configOf = (home) => readFileSync(join(home, "config.yaml"), "utf8");

/** Opens the Tools view, and waits until it shows the index of `home`. */
export async function openTools(home) {
  const { tab, region, shows } = finders(page);
  await tab("tools").click();
  await shows(region("Tool index"), join(home, "tool-slimmer", "tool_index.json"));
}

/** Picks a profile in Hermes's own switcher. */
export async function switchTo(name) {
  await switcher.click();
  await page.getByRole("option", { name, exact: true }).click();
}
