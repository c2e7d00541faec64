/** The names of tools: our own, and those in a list of any shape. */

import { InputError } from "../errors.js";
import { dig, type Json, list, object, string, without } from "../json.js";
import { apply } from "./patch.js";

export const FULL_TOOLS = "tool_slimmer_request_full_tools";
const HYDRATE_TOOLS = "tool_slimmer_hydrate_tools";

/** The tools that a rewriter adds to requests, and whose calls `Exchange.answer` answers. */
export const BRIDGE_TOOLS: readonly string[] = ["find_tools", "use_tool", FULL_TOOLS, HYDRATE_TOOLS];

const LISTS = ["tools", "toolConfig/tools", "config/tools", "functions"];
const GROUPS = ["functionDeclarations", "function_declarations", "tools"];

type Named = { name: string; tool: unknown; opening: string };

/** Where the request has its tools, and those. */
export function toolsIn(request: Json): { path: string; tools: unknown[] } {
  for (const place of LISTS) {
    const tools = dig(request, ...place.split("/"));
    if (list(tools).length) return { path: `/${place}`, tools: list(tools) };
    if (tools && !Array.isArray(tools))
      throw new InputError(`/${place} is not a list, so it cannot be slimmed or checked; pass a list`);
  }
  return { path: "/tools", tools: [] };
}

/** A copy of `request` with other `tools`. */
export const withTools = (request: Json, tools: unknown[]): Json =>
  apply(request, [{ op: "add", path: toolsIn(request).path, value: tools }]);

/** The keys of a tool, with those of the definition that it may wrap. */
export function definitionOf(tool: unknown): Json {
  const outer = object(tool);
  return { ...outer, ...object(outer.function ?? outer.toolSpec ?? outer.custom) };
}

/** The key that holds a group's functions, and what opens their names. */
function groupIn(entry: Json): { key: string; opening: string } | undefined {
  const key = GROUPS.find((each) => Array.isArray(entry[each]));
  if (key !== "tools") return key ? { key, opening: "" } : undefined;
  return entry.type === "namespace" ? { key, opening: string(entry.name).replace(/_*$/, "__") } : undefined;
}

/** Each named tool, in a group or not, with its full name and what its namespace adds to that. */
export function functionsIn(tools: unknown[], opening = ""): Named[] {
  return tools.flatMap((tool) => {
    const group = groupIn(object(tool));
    if (group) return functionsIn(list(dig(tool, group.key)), group.opening);
    const name = string(definitionOf(tool).name);
    return name ? [{ name: opening + name, tool, opening }] : [];
  });
}

/** `tools` without those whose full names are `gone`. */
export function omit(tools: unknown[], gone: Set<string>, opening = ""): unknown[] {
  return tools.flatMap((tool) => {
    const group = groupIn(object(tool));
    if (!group) return gone.has(opening + string(definitionOf(tool).name)) ? [] : [tool];
    const members = omit(list(dig(tool, group.key)), gone, group.opening);
    const rest = without(object(tool), group.key);
    if (members.length) return [{ ...rest, [group.key]: members }];
    return Object.keys(rest).length && !group.opening ? [rest] : [];
  });
}
