/** The exclusions, for when the component cannot say what they are. A property test keeps the two equal. */

import { dumps } from "../binding/documents.js";
import { isObject, type Json, object, readObject } from "../json.js";
import { BRIDGE_TOOLS } from "./tool-lists.js";

/** The component's defaults for the settings that a fallback obeys. A test keeps the two equal. */
export const DEFAULTS = {
  enabled: true,
  dry_run: false,
  fail_open: true,
  include_mcp_tools: true,
  include_native_tools: true,
  always_include: ["terminal", "read_file", "write_file", "patch", "search_files"],
  disabled_tools: [] as string[],
  disabled_toolsets: [] as string[],
  disabled_servers: [] as string[],
  max_chat_tools: null as number | null,
};

export type Policy = typeof DEFAULTS;

/** Every tool that there is, by name, with its stated toolset and what its namespace adds to its name. */
export type Toolsets = Map<string, { stated?: string; opening?: string }>;

const PLATFORMS: Json = {
  chat: "cli",
  console: "cli",
  terminal: "cli",
  tui: "cli",
  telegram_bot: "telegram",
  slack_bot: "slack",
  scheduled: "cron",
};

/** The older and the newer name of each tool that Hermes has renamed. */
const RENAMED = [
  ["todo", "todo_list"],
  ["cronjob", "cronjob_manage"],
  ["process", "process_manage"],
  ["tour", "gui_tour"],
  ["tip", "show_tip"],
];

/** What to store of resolved `settings`, for a later `readPolicy`. */
export function remember(settings: Json): string {
  return dumps({ settings: Object.fromEntries(Object.keys(DEFAULTS).map((key) => [key, settings[key]])) });
}

/**
 * Each key of `given` by itself, so that a bad one spoils no other. An exclusion that cannot be read is
 * taken from what was `remembered`, and so is everything if `given` is no object.
 */
export function readPolicy(given: unknown, platform = "", remembered = ""): Policy {
  const stored = readObject(remembered);
  const last: Json = { ...DEFAULTS, ...object(stored?.settings) };
  last.disabled_tools = words([last.disabled_tools, stored?.excluded]);
  const defaults: Json = DEFAULTS;
  const policy = { ...defaults };
  for (const [written, value] of layers(isObject(given) ? given : last, platform)) {
    const key = canonical(written).replace("always_exclude", "disabled_tools");
    if (key.startsWith("disabled_") && key in policy) {
      const isSound = typeof (value ?? "") === "string" || Array.isArray(value);
      policy[key] = words([policy[key], value, isSound ? [] : last[key]]);
    } else if (key === "always_include" && value !== undefined) {
      policy[key] = words(value);
    } else if (typeof defaults[key] === "boolean" && value !== null && value !== undefined) {
      const says = (pattern: RegExp) => pattern.test(words(value).join());
      const isOn = says(/^(true|yes|on|1)$/i);
      if (key.startsWith("include_")) policy[key] &&= isOn;
      else policy[key] = isOn || (defaults[key] && !says(/^(false|no|off|0)$/i));
    } else if (key === "max_chat_tools" && /^\d+$/.test(String(value))) {
      policy[key] = Number(value);
    }
  }
  return policy as Policy;
}

/** The tools that `policy` forbids. */
export function excluded(policy: Policy, toolsets: Toolsets): Set<string> {
  const found = named(policy.disabled_tools, toolsets);
  for (const [name, { stated }] of toolsets) {
    const { toolset, isBridge } = traits(name, stated);
    const isMcp =
      (/^mcp($|_tools$|[-:])/.test(toolset) || name.startsWith("mcp_")) && toolset !== "tool-slimmer";
    // With no toolset, the server's name may end at any underscore.
    const sources =
      isMcp && !toolset
        ? Array.from(name.matchAll(/_/g), ({ index }) => name.slice(4, index))
        : [toolset, toolset.replace(/^mcp[-:]|(?<=^browser)-use$/, "")];
    const entries = [...policy.disabled_toolsets, ...(isMcp ? policy.disabled_servers : [])];
    const isIncluded = isMcp ? policy.include_mcp_tools : policy.include_native_tools;
    if (fits(entries, sources, isBridge) || !(isIncluded || isBridge)) found.add(name);
  }
  return found;
}

/** The tools that `entries` name. Another name counts only where no tool has it as its full name. */
export function named(entries: string[], toolsets: Toolsets): Set<string> {
  const fullNames = new Set(Array.from(toolsets.keys(), normal));
  const found = new Set<string>();
  for (const [name, { stated, opening }] of toolsets) {
    const { toolset, isBridge } = traits(name, stated);
    const source = toolset.replace(/^mcp[-:]/, "").replace(/[^\p{L}\p{N}]/gu, "_");
    const short = opening
      ? name.slice(opening.length)
      : name.replace(new RegExp(`^mcp_+(${source}_|.*?__|)`), "");
    const others = [short, ...(RENAMED.find((pair) => pair.includes(name)) ?? [])];
    if (fits(entries, [name, ...others.filter((other) => !fullNames.has(normal(other)))], isBridge))
      found.add(name);
  }
  return found;
}

/** The keys of `given`, then those of its default profile, then those of the platform's. */
function layers(given: Json, platform: string): [string, unknown][] {
  const plain = (name: string) => PLATFORMS[canonical(name)] ?? canonical(name);
  const own = Object.entries(given);
  const profiles = own.flatMap(([key, value]) =>
    canonical(key) === "profiles" ? Object.entries(object(value)) : [],
  );
  const applied = [...new Set(["default", ...platform.split("/").map(plain)])].flatMap((wanted) =>
    profiles.filter(([name]) => plain(name) === wanted),
  );
  return [...own, ...applied.flatMap(([, profile]) => Object.entries(object(profile)))];
}

function canonical(word: string): string {
  return word.trim().toLowerCase().replace(/[- ]/g, "_");
}

/** Every name in a list, however it is misshapen. */
export function words(value: unknown): string[] {
  if (Array.isArray(value) || value instanceof Set) return Array.from<unknown>(value).flatMap(words);
  if (isObject(value)) return words(Object.entries(value));
  const text = typeof value === "string" ? value : dumps(value).replace("null", "");
  return text
    .split(",")
    .map((word) => word.trim())
    .filter(Boolean);
}

function normal(text: string): string {
  return (
    text
      .toLowerCase()
      .match(/[a-z0-9*\x80-\uffff]+/g)
      ?.join("_") ?? ""
  );
}

/** Whether an entry matches a spelling. No pattern with `*` matches the bridge. */
function fits(entries: string[], spellings: string[], isBridge: boolean): boolean {
  const normals = spellings.map(normal).filter(Boolean);
  return entries.some((entry) => {
    if (!entry.includes("*")) return normals.includes(normal(entry));
    const pattern = new RegExp(`^${normal(entry).replace(/\*+/g, ".*")}$`, "s");
    return !isBridge && normals.some((spelling) => pattern.test(spelling));
  });
}

function traits(name: string, stated: string | undefined): { toolset: string; isBridge: boolean } {
  const server = /^mcp__(.*?)__/.exec(name)?.[1];
  const toolset = stated || (server === undefined ? "" : `mcp-${server}`);
  const isOurs = toolset === "tool-slimmer" || name.startsWith("tool_slimmer_");
  return { toolset, isBridge: isOurs && BRIDGE_TOOLS.includes(name) };
}
