// Drives the tab in a real dashboard. tests/e2e/test_dashboard.py starts that, holds conversations before
// and after, and runs this.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { test } from "node:test";

import { finders, newPage } from "./browser.js";

const { url, config, markup, message, followUp, reply, forecast, todo } = JSON.parse(process.env.DASHBOARD);
const page = await newPage(url);
const { button, region, tab, field, shows, settled } = finders(page);
const notice = page.getByRole("status", { name: "Notice" });
const sent = region("Sent for this message");
const written = () => readFileSync(config, "utf8");
const calls = [];
page.on(
  "request",
  (request) => request.url().includes("/api/plugins/tool-slimmer/") && calls.push(request.url()),
);

/** The steps follow one another on one page, so the first to fail ends them. */
let hasFailed = false;
function step(name, body) {
  test(name, async (context) => {
    if (hasFailed) return context.skip();
    hasFailed = true;
    await body(context);
    hasFailed = false;
  });
}

async function save() {
  await button("Review and save").click();
  await button("Save").click();
  await shows(notice, "Saved");
  await page.getByText("not saved").waitFor({ state: "detached" });
}

step("the overview counts the conversations, and gives no advice while nothing is wrong", async () => {
  await page.goto(url);
  await page.getByRole("link", { name: "Tool Slimmer" }).click();
  await page.getByText("4 requests in 2 conversations").waitFor();
  await shows(page.getByRole("group", { name: "Misses" }).locator("strong"), /^1$/);
  await button("Refresh").waitFor();
  assert.equal(await region("Needs attention").count(), 0);

  const chart = region("Tool tokens per request");
  const latest = await chart.locator("figcaption").innerText();
  await chart.getByRole("group").press("Home");
  assert.notEqual(await chart.locator("figcaption").innerText(), latest);
});

step("the preview follows each keystroke without calling the server", async () => {
  await tab("overview").press("ArrowRight");
  await settled();
  calls.length = 0;
  await field("Message").pressSequentially("what is the weather forecast");
  await shows(sent.getByRole("listitem").first(), /get_forecast.*text \d/);
  await field("top_k").fill("0");
  await shows(region("Difference"), "Drop");
  await shows(region("Just missed"), "beyond top_k");
  await field("top_k").fill("-1");
  await shows(page.getByRole("alert"), "top_k");
  assert.ok(await button("Review and save").isDisabled());
  await button("Reset").click();
  await settled();
  assert.deepEqual(calls, []);
});

step("semantic mode takes its vectors from the server", async () => {
  await page.getByRole("combobox", { name: "Mode" }).selectOption("semantic");
  await shows(sent, /meaning \d/);
  await button("Reset").click();
});

step("a change is shown as a diff, saved and undone", async () => {
  const before = written();
  await field("Message").fill("zorblat");
  await page.getByLabel("Aliases").fill("zorblat: forecast");
  await shows(region("Difference"), /Add.*get_forecast/);
  await button("Review and save").click();
  await shows(page.getByRole("dialog"), /\+\s+zorblat:/);
  await page.keyboard.press("Escape");
  assert.equal(written(), before);

  await save();
  assert.match(written(), /zorblat/);
  await button("Undo").click();
  await shows(notice, "Undone");
  await sent.getByText("get_forecast").waitFor({ state: "detached" });
  assert.equal(written(), before);
});

step("a tool is pinned in the preview", async () => {
  await field("Pins, always sent").fill("session_se");
  await page.keyboard.press("Enter");
  await save();
});

step("a missed tool is pinned in one click", async () => {
  await tab("decisions").click();
  await field("Only with misses").check();
  await button(`Pin ${todo}`).click();
  await shows(region(/^Conversation \d/), /todo.*pinned/);
});

step("the index is searched, and a description's markup stays text", async () => {
  await tab("tools").click();
  await field("Search the tools").fill("decorated");
  await shows(region("Tool index"), "1 of 1 tool.");
  await region("Tool index").locator("summary").click();
  await page.getByText(markup, { exact: true }).last().waitFor();
  assert.equal(await page.locator(".ts img").count(), 0);
});

step("a server is switched off", async () => {
  await page.getByRole("switch", { name: "notes", checked: true }).press("Space");
  await page.getByRole("switch", { name: "notes", checked: false }).waitFor();
  await shows(region("Tool index"), "switched off");
});

step("a narrow window needs no sideways scrolling", async () => {
  await page.setViewportSize({ width: 360, height: 800 });
  for (const view of ["overview", "decisions", "tools", "preview"]) {
    await tab(view).click();
    await page.locator(".ts-panel-body:visible").first().waitFor();
    await button("Refresh").waitFor();
    const edge = await page
      .locator(".ts")
      .evaluate((root) => root.getBoundingClientRect().left + root.scrollWidth);
    assert.ok(edge <= 360, `${view} reaches ${edge}`);
  }
});

step("a conversation is previewed, for the next real one to be compared with", async () => {
  await page.reload();
  const turns = [];
  for (const text of [message, followUp]) {
    await field("Message").fill(text);
    await settled();
    const more = region("What the model gets").getByRole("button", { name: "more" });
    if (await more.count()) await more.click();
    const names = region("What the model gets").locator(
      ":is(.ts-scores:not(.ts-missed), .ts-ruled) .ts-name",
    );
    turns.push(await names.allTextContents());
    await field("Message").press("Enter");
    await field(`Reply, turn ${turns.length}`).fill(reply);
  }
  writeFileSync(forecast, JSON.stringify(turns));
});

step("broken settings are reported, and the page recovers once they are mended", async (context) => {
  const before = written();
  context.after(() => writeFileSync(config, before));
  writeFileSync(config, before.replace(/^tool_slimmer:\n/m, "$&  top_k: many\n"));
  await button("Refresh").click();
  await shows(page.getByRole("alert"), "top_k must be");
  await tab("overview").click();
  await shows(region("Needs attention"), "top_k must be");

  writeFileSync(config, before);
  await tab("preview").click();
  await button("Try again").click();
  await page.getByRole("alert").waitFor({ state: "detached" });
  assert.equal(await field("User, turn 1").inputValue(), message);
});

step("the tab follows Hermes's profile switcher, and an empty profile says what to do", async () => {
  await page.setViewportSize({ width: 1400, height: 900 });
  await page.goto(`${url}/plugins?profile=fresh`);
  await page.getByRole("link", { name: "Tool Slimmer" }).first().click();
  await page.getByText("Nothing slimmed yet").waitFor();
  await button("Try a message in the preview").click();
  await button("Rebuild From Hermes Tools").click();
  await field("Message").fill("remember that I prefer metric units");
  await shows(sent, "memory");
});
