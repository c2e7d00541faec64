// What the tab's tests and the static page's share.
import assert from "node:assert/strict";
import { after, afterEach } from "node:test";

import { launch } from "../../scripts/chromium.js";

/** A page that can reach `origin` alone. An error in its scripts fails the test that is running. */
export async function newPage(origin) {
  const browser = await launch();
  const page = await browser.newPage({ viewport: { width: 1400, height: 900 } });
  const errors = [];
  page.setDefaultTimeout(60_000);
  page.on("pageerror", (error) => errors.push(error.message));
  await page.route(
    (url) => url.protocol.startsWith("http") && url.origin !== origin,
    (route) => route.abort(),
  );
  afterEach(() => assert.deepEqual(errors.splice(0), []));
  after(() => browser.close());
  return page;
}

/** Ways to find things as a user would, by their role and name. */
export function finders(page) {
  const role = (kind) => (name) => page.getByRole(kind, { name, exact: typeof name === "string" });
  return {
    button: role("button"),
    region: role("region"),
    tab: role("tab"),
    field: (label) => page.getByLabel(label, { exact: true }),
    /** Waits until `place` shows `text`. */
    shows: (place, text) => place.filter({ hasText: text }).waitFor(),
    focused: () => page.evaluate(() => document.activeElement.tagName),
    /** Waits until the preview has answered all that was typed. */
    settled: () => page.locator('.ts-preview[aria-busy="false"]').waitFor(),
  };
}
