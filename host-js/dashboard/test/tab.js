// Drives the tab in a real dashboard. tests/e2e/test_dashboard.py starts that, holds conversations before
// and after, and runs this.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { finders, newPage } from "./browser.js";

const { url, config, fresh, markup, message, followUp, reply, forecast, todo } = JSON.parse(
  process.env.DASHBOARD,
);
const page = await newPage(url);
const { button, region, tab, field, shows, settled, focused } = finders(page);
const notice = page.getByRole("status", { name: "Notice" });
const sent = region("Sent for this message");
const notes = (checked) => page.getByRole("switch", { name: "notes", checked });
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
  await button("Review and save").press("Enter");
  await button("Save").press("Enter");
  await shows(notice, "The change applies to");
  await page.getByText("not saved").waitFor({ state: "detached" });
}

/** Does `act` while the server cannot be reached, and waits until the page has said so. */
async function whileDown(act) {
  await page.route("**/api/plugins/**", (route) => route.abort());
  await act();
  await shows(notice, "does not answer");
  await page.getByRole("alert").first().waitFor();
  await button("Refresh").waitFor();
  await page.unroute("**/api/plugins/**");
}

step("the overview counts the conversations, and gives no advice while nothing is wrong", async () => {
  await page.goto(url);
  await page.getByRole("link", { name: "Tool Slimmer" }).click();
  await page.getByText("4 requests in 2 conversations").waitFor();
  await page.getByText("the provider refused or did not answer: 1 request").waitFor();
  await shows(page.getByRole("group", { name: "Misses" }).locator("strong"), /^1$/);
  await button("Refresh").waitFor();
  assert.equal(await region("Needs attention").count(), 0);

  const chart = region("Tool tokens per request");
  const latest = await chart.locator("figcaption").innerText();
  await chart.getByRole("group").press("Home");
  assert.notEqual(await chart.locator("figcaption").innerText(), latest);
  await field("Period").selectOption("7");
});

step("the preview follows each keystroke without calling the server", async () => {
  await tab("overview").press("ArrowRight");
  await settled();
  calls.length = 0;
  await field("Message").pressSequentially("what is the weather forecast");
  await shows(sent.getByRole("listitem").first(), /get_forecast.*text \d/);
  await field("top_k").fill("0");
  await shows(region("Difference"), "Drop");
  await shows(region("Just missed"), "ranks below top_k");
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
});

step("two-pass mode is forecast as itself", async () => {
  await page.getByRole("combobox", { name: "Mode" }).selectOption("two_pass");
  await shows(region("Just missed"), "the model must ask for it");
  await shows(region("What the model gets"), "tool_slimmer_hydrate_tools");
  await button("Reset").click();
});

step("a change is shown as a diff, saved and undone, with Undo one Tab away", async () => {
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
  await notice.locator(":focus").waitFor();
  await page.keyboard.press("Tab");
  await page.keyboard.press("Enter");
  await shows(notice, "Undone");
  await sent.getByText("get_forecast").waitFor({ state: "detached" });
  assert.equal(written(), before);
});

step("a missed tool is pinned where it was missed, and a double click keeps Undo and the focus", async () => {
  await field("Pins, always sent").fill("session_search");
  await page.keyboard.press("Enter");
  const before = written();
  await tab("decisions").click();
  await shows(region(/^Conversation \d/), "request failed");
  await field("Only with misses").check();
  await button(`Pin ${todo}`).dblclick();
  await shows(region(/^Conversation \d/), /todo.*pinned/);
  await button("Refresh").waitFor();
  await shows(notice, "applies to cli only");
  assert.notEqual(await focused(), "BODY");
  await button("Undo").dblclick();
  await shows(notice, "Undone");
  assert.equal(written(), before);
  await button(`Pin ${todo}`).click();
  await shows(notice, "is pinned on cli");
});

step("a pin from the preview keeps the one made meanwhile, and each platform has its own edits", async () => {
  await tab("preview").click();
  await field("Platform").selectOption("telegram");
  await button("Unpin terminal").waitFor({ state: "detached" });
  await settled();
  assert.ok(await button("Review and save").isDisabled());
  await field("Pins, always sent").fill("get_forecast");
  await page.keyboard.press("Enter");
  await button("Review and save").click();
  await shows(page.getByRole("dialog"), /applies to telegram only.*get_forecast/s);
  assert.doesNotMatch(await page.getByRole("dialog").innerText(), /terminal|session_search/);
  await page.keyboard.press("Escape");
  await field("Platform").selectOption("cli");
  await button(`Unpin ${todo}`).waitFor();
  await save();
  await field("Platform").selectOption("telegram");
  await button("Unpin get_forecast").click();
  await field("Platform").selectOption("cli");
});

step("a walk through the Include menu is one edit, whose Undo outlasts a failure", async () => {
  const [before, menu] = [written(), field("Include terminal")];
  await tab("tools").click();
  await field("Search the tools").fill("terminal");
  await menu.press("ArrowDown");
  await menu.press("ArrowDown");
  await shows(notice, "terminal is excluded on cli");
  await whileDown(() => button("Undo").click());
  await button("Undo the last edit").click();
  await shows(notice, "Undone");
  assert.equal(written(), before);

  await button("Refresh").waitFor();
  await whileDown(() => menu.selectOption("Never"));
  assert.equal(await menu.inputValue(), "pinned");
});

step("a dry run claims no exclusion and no saving", async (context) => {
  const before = written();
  context.after(() => writeFileSync(config, before));
  writeFileSync(config, before.replace(/^tool_slimmer:\n/m, "$&  dry_run: true\n"));
  await field("Include terminal").selectOption("Never");
  await shows(notice, "the model still gets every tool");
  await tab("preview").click();
  await shows(field("Totals"), /\D0% 0 saved/);
});

step("a server's switch has an Undo, which outlasts a rebuild of the same tools and a download", async () => {
  const before = written();
  await tab("tools").click();
  await notes(true).click();
  await notes(false).waitFor();
  await button("Rebuild From Hermes Tools").click();
  await shows(notice, /^The index already has today's \d+ tools.Undo the last edit/);
  await button("diagnostics").click();
  await shows(notice, "The diagnostics are downloaded");
  await button("Undo the last edit").click();
  await notes(true).waitFor();
  assert.equal(written(), before);
  assert.equal(await button(/^Undo/).count(), 0);
});

step("each view is as it was left, and Tools counts only the chosen platform", async () => {
  await tab("overview").click();
  assert.equal(await field("Period").inputValue(), "7");
  await tab("decisions").click();
  assert.ok(await field("Only with misses").isChecked());
  await tab("tools").click();
  assert.equal(await field("Search the tools").inputValue(), "terminal");
  await field("Platform").selectOption("telegram");
  await shows(region("Tool index"), "No recent request is from telegram");
  await shows(region("MCP servers"), /github\d+ tools[\d,]+ tokens · 1 call · 0 misses/);
  await field("Platform").selectOption("cli");
  await shows(region("Tool index"), "5 requests on cli");
});

step("the index is searched, and a description's markup stays text", async () => {
  await field("Search the tools").fill("decorated");
  await shows(region("Tool index"), "1 of 1 tool.");
  await region("Tool index").locator("summary").click();
  await page.getByText(markup, { exact: true }).last().waitFor();
  assert.equal(await page.locator(".ts img").count(), 0);
});

step("a server is switched off, and Ctrl+Z undoes that anywhere but in a field", async () => {
  await notes(true).press("Space");
  await notes(false).press("Control+z");
  await notes(true).press("Space");
  await shows(region("Tool index"), "switched off");
  await field("Search the tools").press("Control+z");
  await field("Search the tools").fill("");
  await button("Dismiss").press("Enter");
  assert.equal(await focused(), "INPUT");
  await tab("preview").click();
  await field("Look up a tool").fill("ornament");
  await shows(region("Any tool"), "its server is switched off");
});

step("a narrow window needs no sideways scrolling, and has targets that a finger can hit", async () => {
  await page.setViewportSize({ width: 360, height: 800 });
  for (const view of ["overview", "decisions", "tools", "preview"]) {
    await tab(view).click();
    await page.locator(".ts-panel-body:visible").first().waitFor();
    await button("Refresh").waitFor();
    const edge = await page
      .locator(".ts")
      .evaluate((root) => root.getBoundingClientRect().left + root.scrollWidth);
    assert.ok(edge <= 360, `${view} reaches ${edge}`);
    const small = await page
      .locator(".ts :is(button, select, summary):visible")
      .evaluateAll((targets) =>
        targets
          .filter(({ offsetWidth, offsetHeight }) => Math.min(offsetWidth, offsetHeight) < 44)
          .map(({ outerHTML }) => outerHTML),
      );
    assert.deepEqual(small, []);
  }
});

step("a conversation is previewed, for the next real one to be compared with", async () => {
  await page.reload();
  const turns = [];
  for (const text of [message, followUp]) {
    await field("Message").fill(text);
    await settled();
    const names = region("What the model gets").locator(
      ':is([aria-label="Sent for this message"], .ts-facts) .ts-name',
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
  await page.getByText("No requests yet").waitFor();
  // The second click takes the profile out of the address.
  await page.getByRole("link", { name: "Tool Slimmer" }).first().click();
  await page.waitForURL((address) => !address.search);
  await button("Try a message in the preview").click();
  await button("Rebuild From Hermes Tools").click();
  await field("Message").fill("remember that I prefer metric units");
  await shows(sent, "memory");

  const before = written();
  await field("Pins, always sent").fill("ornament");
  await page.keyboard.press("Enter");
  await save();
  await shows(notice, "its server is switched off");
  assert.match(readFileSync(join(fresh, "config.yaml"), "utf8"), /ornament/);
  assert.equal(written(), before);
});

step("the overview says why it is empty, and explains a loss", async () => {
  async function logged(days, metrics) {
    const event = { timestamp: Date.now() / 1000 - 86_400 * days, context: { session_id: "one" }, metrics };
    writeFileSync(join(fresh, "tool-slimmer", "decisions.jsonl"), `${JSON.stringify(event)}\n`);
    await button("Refresh").click();
  }
  writeFileSync(
    join(fresh, "config.yaml"),
    written().replace(/^tool_slimmer:\n/m, "$&  log_decisions: false\n"),
  );
  await tab("overview").click();
  await button("Refresh").click();
  await page.getByText("Logging is off").waitFor();
  await logged(40, {});
  await page.getByText("Nothing logged in the last 30 days").waitFor();

  const wasted = { revealed: ["cronjob"], revealed_tokens: [900], approx_tokens_saved: -900 };
  await logged(0, { ...wasted, usage: { input_tokens: 5_000 } });
  await shows(region("Why it cost more"), "revealed and never used, above all cronjob");
  await shows(region("Revealed and never used"), /cronjob.*900 tokens/);
  await region("Why it cost more").getByRole("button").click();
  await shows(page.getByRole("dialog"), "unused: 500");
});
