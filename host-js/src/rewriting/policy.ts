/** The little that is known of the settings without the component. */

import { dumps } from "../binding/documents.js";
import { type Json, list, object, readObject } from "../json.js";

/** The component's defaults for the settings that a fallback obeys. A test keeps the two equal. */
export const DEFAULTS = {
  enabled: true,
  dry_run: false,
  fail_open: true,
  always_include: ["terminal", "read_file", "write_file", "patch", "search_files"],
  max_chat_tools: 128,
};

export interface Policy {
  settings: typeof DEFAULTS;
  excluded: Set<string>;
}

/** The policy that was last `known`, updated by what is plain to read in the `given` settings. */
export function recall(known: string, given: Json): Policy {
  const last = readObject(known);
  const settings = { ...DEFAULTS, ...object(last?.settings) };
  for (const key of ["enabled", "dry_run", "fail_open"] as const) {
    const value = given[key];
    if (typeof value === "boolean" || typeof value === "string" || typeof value === "number") {
      settings[key] = !["false", "no", "off", "0"].includes(String(value).trim().toLowerCase());
    }
  }
  if (given.always_include !== undefined) settings.always_include = namesIn(given.always_include);
  return {
    settings,
    excluded: new Set([last?.excluded, given.disabled_tools, given.always_exclude].flatMap(namesIn)),
  };
}

/** `known`, updated with what the component said of the `offered` tools. */
export function remember(known: string, settings: Json, offered: string[], excluded: string[]): string {
  const others = namesIn(readObject(known)?.excluded).filter((name) => !offered.includes(name));
  return dumps({
    settings: Object.fromEntries(Object.keys(DEFAULTS).map((key) => [key, settings[key]])),
    excluded: [...new Set([...others, ...excluded])].sort(),
  });
}

/** The names in a list, or in text with commas between them. */
export function namesIn(value: unknown): string[] {
  const listed = typeof value === "string" ? value.split(",") : list(value);
  return listed.filter((name) => typeof name === "string").map((name) => name.trim());
}
