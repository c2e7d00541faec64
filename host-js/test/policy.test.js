import assert from "node:assert/strict";
import { test } from "node:test";

import { load, resolveSettings } from "tool-slimmer";

import { newInstance } from "../dist/binding/engine.js";
import { DEFAULTS, excluded, readPolicy } from "../dist/rewriting/policy.js";

await load();

const TOOLS = [
  ["read_file", "file"],
  ["terminal", "terminal"],
  ["todo", "todo"],
  ["todo_list", null],
  ["cronjob_manage", "cron jobs"],
  ["Web-Search", "web"],
  ["天气", "天"],
  ["mcp__github__create_issue", null],
  ["mcp__files__read_file", "mcp-files"],
  ["mcp_my_notes_search", null],
  ["mcp_my_notes_list", "mcp-my-notes"],
  ["mcp_slack_send", "mcp:slack"],
  ["lookup", "mcp"],
  ["crm__lookup", "crm"],
  ["find_tools", "tool-slimmer"],
  ["use_tool", null],
  ["tool_slimmer_hydrate_tools", null],
];
const ENTRIES = [
  ...TOOLS.flat().filter(Boolean),
  ..."* mcp* *_file READ-FILE cronjob create_issue search list send github git* my my_notes My-Notes slack mcp-github *tool*".split(
    " ",
  ),
];
const PLATFORMS = ["", "default", "cli", "TUI", "telegram", "telegram-bot", "cron"];

test("a fallback's defaults are the component's", () => {
  const { settings } = resolveSettings();
  for (const [key, value] of Object.entries(DEFAULTS)) assert.deepEqual(value, settings[key]);
});

test("a fallback excludes what the component does", () => {
  let seed = 1;
  const random = () => (seed = (seed * 48271) % 0x7fffffff) / 0x7fffffff;
  const one = (items) => items[Math.floor(random() * items.length)];
  const some = (items, share) => items.filter(() => random() < share);
  const entries = () => one([(all) => all, (all) => all.join(", ")])(some(ENTRIES, 0.04));
  const layer = () =>
    Object.fromEntries(
      some(
        [
          ...["disabled_tools", "always_exclude", "disabled_toolsets", "disabled_servers"].map((key) => [
            key,
            entries(),
          ]),
          ...["include_mcp_tools", "include_native_tools"].map((key) => [
            key,
            one([true, "yes", null, false, "Off"]),
          ]),
        ],
        0.3,
      ),
    );

  const { api, rewriting } = newInstance();
  const sizes = new Set();
  for (let round = 0; round < 1_000; round++) {
    const profiles = Object.fromEntries(some(PLATFORMS.slice(1), 0.25).map((name) => [name, layer()]));
    const [given, platform, tools] = [{ ...layer(), profiles }, one(PLATFORMS), some(TOOLS, 0.7)];
    const { settings } = api.resolveSettings(JSON.stringify(given), platform);
    const expected = rewriting.excluded(settings, JSON.stringify(Object.fromEntries(tools)));
    const found = [
      ...excluded(readPolicy(given, platform), new Map(tools.map(([name, stated]) => [name, { stated }]))),
    ].sort();
    assert.deepEqual(
      found,
      expected,
      `${found} is not ${expected}: ${JSON.stringify([given, platform, tools])}`,
    );
    sizes.add(found.length);
  }
  assert.ok(sizes.size > 10, "the settings are too much alike");
});
