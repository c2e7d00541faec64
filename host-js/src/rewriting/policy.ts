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
export type Toolsets = Map<string, Toolset>;
type Toolset = { stated?: string; opening?: string };

/** The older and the newer name of each tool that Hermes has renamed. */
const RENAMED = "todo todo_list,cronjob cronjob_manage,process process_manage,tour gui_tour,tip show_tip";
const PAIRS = RENAMED.split(",").map((pair) => pair.split(" "));

/**
 * Each key of `given` by itself, so that a bad one spoils no other. An exclusion that cannot be read is
 * taken from what was `remembered`, and so is everything if `given` is no object.
 */
export function readPolicy(given: unknown, platform = "", remembered = ""): Policy {
  const last: Json = { ...DEFAULTS, ...object(readObject(remembered)?.settings) };
  const [defaults, policy]: [Json, Json] = [DEFAULTS, { ...DEFAULTS }];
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

/** Whether requests are changed at all. */
export const applies = (policy: Policy): boolean => policy.enabled && !policy.dry_run;

/** Whether any tool could be forbidden. */
export function excludes(policy: Policy): boolean {
  const entries = [...policy.disabled_tools, ...policy.disabled_toolsets, ...policy.disabled_servers];
  return entries.length > 0 || !policy.include_mcp_tools || !policy.include_native_tools;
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
    // Some agents show a tool's server only as the beginning of its name.
    const openings = stated || name.startsWith("mcp_") ? [] : policy.disabled_servers;
    const isOpened = openings.some((server) => normal(name).startsWith(`${normal(server)}_`));
    if (isOpened || fits(entries, sources, isBridge) || !(isIncluded || isBridge)) found.add(name);
  }
  return found;
}

/** The tools that `entries` name. Another name counts only where no tool has it as its full name. */
export function named(entries: string[], toolsets: Toolsets): Set<string> {
  const fullNames = new Set(Array.from(toolsets.keys(), normal));
  const isNamed = ([name, { stated, opening }]: [string, Toolset]) => {
    const { toolset, isBridge } = traits(name, stated);
    const source = toolset.replace(/^mcp[-:]/, "").replace(/[^\p{L}\p{N}]/gu, "_");
    const prefix = new RegExp(`^mcp_+(${source}_|.*?__|)`);
    const short = opening ? name.slice(opening.length) : name.replace(prefix, "");
    const others = [short, ...(PAIRS.find((pair) => pair.includes(name)) ?? [])];
    return fits(entries, [name, ...others.filter((other) => !fullNames.has(normal(other)))], isBridge);
  };
  return new Set([...toolsets].filter(isNamed).map(([name]) => name));
}

/** The keys of `given`, then those of its default profile, then those of the platform's. */
function layers(given: Json, platform: string): [string, unknown][] {
  const plain = (name: string) =>
    canonical(name)
      .replace(/^(chat|console|terminal|tui)$/, "cli")
      .replace(/^(telegram|slack)_bot$/, "$1")
      .replace(/^scheduled$/, "cron");
  const own = Object.entries(given);
  const sections = own.filter(([key]) => canonical(key) === "profiles");
  const profiles = sections.flatMap(([, section]) => Object.entries(object(section)));
  const wanted = [...new Set(["default", ...platform.split("/").map(plain)])];
  const applied = wanted.flatMap((each) => profiles.filter(([name]) => plain(name) === each));
  return [...own, ...applied.flatMap(([, profile]) => Object.entries(object(profile)))];
}

const canonical = (word: string) => word.trim().toLowerCase().replace(/[- ]/g, "_");
const normal = (text: string) => (text.toLowerCase().match(/[a-z0-9*\x80-\uffff]+/g) ?? []).join("_");

/** Every name in a list, however it is misshapen. */
function words(value: unknown): string[] {
  if (Array.isArray(value) || value instanceof Set) return Array.from<unknown>(value).flatMap(words);
  if (isObject(value)) return words(Object.entries(value));
  const text = typeof value === "string" ? value : dumps(value).replace("null", "");
  return text.split(",").flatMap((word) => word.trim() || []);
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
