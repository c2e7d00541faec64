// Writes down what the preview shows in each mode. tests/e2e/test_preview.py compares that with real requests.
import { writeFileSync } from "node:fs";
import { test } from "node:test";

import { finders, newPage } from "./browser.js";

const { url, message, modes, shown } = JSON.parse(process.env.DASHBOARD);
const page = await newPage(url);
const { button, region, tab, field, settled } = finders(page);

test("every mode is previewed", async () => {
  await page.goto(url);
  await page.getByRole("link", { name: "Tool Slimmer" }).click();
  await tab("preview").click();
  await field("Message").fill(message);
  const found = {};
  for (const mode of modes) {
    await page.getByRole("combobox", { name: "Mode" }).selectOption(mode);
    await settled();
    while (await button(/^\d+ more$/).count())
      await button(/^\d+ more$/)
        .first()
        .click();
    const names = region("What the model gets").locator(
      ':is([aria-label="Sent for this message"], .ts-ruled) .ts-name',
    );
    const totals = (await field("Totals").innerText()).replaceAll(",", "").match(/\d+/g).map(Number);
    const [tools, , tokens, alone] = totals;
    found[mode] = { names: await names.allTextContents(), tools, tokens, alone };
  }
  writeFileSync(shown, JSON.stringify(found));
});
