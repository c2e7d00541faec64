/** Anthropic's tool search on the wire: deferred tools and references to them. */

import { isObject, type Json, list, object, string, without } from "../json.js";
import type { Search } from "./plan.js";
import { blocksOf, type Entry, nameIn } from "./wire/index.js";

const RESULT = "tool_search_tool_result";

export function isSearchTool(name: unknown): boolean {
  return string(name).startsWith("tool_search_tool");
}

/** Whether `block` is a search that the server ran, or its result. */
export function isSearchBlock({ type, name }: Json): boolean {
  return type === RESULT || (type === "server_tool_use" && isSearchTool(name));
}

/** `tools` after the search tool, with `defer_loading` set. A deferred tool gives up its cache marker. */
export function withDeferral(tools: unknown[], search: Search): unknown[] {
  const deferred = new Set(search.defer);
  const visible = tools.filter((tool) => !deferred.has(nameIn(tool)));
  const hidden = tools.filter((tool) => deferred.has(nameIn(tool))).map(object);
  const marker = hidden.findLast((tool) => tool.cache_control)?.cache_control;
  if (marker && visible.length) visible.push({ ...object(visible.pop()), cache_control: marker });
  return [
    ...(search.tool ? [search.tool] : []),
    ...visible,
    ...hidden.map((tool) => ({ ...without(tool, "cache_control"), defer_loading: true })),
  ];
}

/** `message` with the result `entry` turned into references, which may not share a result with text. */
export function withReferral(message: Json, entry: Entry, tools: string[], rest: string): Json {
  const referral = (result: Json) => {
    const marker = blocksOf(result).findLast((part) => part.cache_control)?.cache_control;
    const content = tools.map((name) => ({ type: "tool_reference", tool_name: name }));
    return { ...result, ...(marker ? { cache_control: marker } : {}), content };
  };
  const content = blocksOf(message).map((block, at) => (at === entry.block ? referral(block) : block));
  return { ...message, content: rest ? [...content, { type: "text", text: rest }] : content };
}

function partsOf({ content }: Json): Json[] {
  return list(isObject(content) ? content.tool_references : content) as Json[];
}

/** The tools that a result, or a search's result, refers to. */
export function referenced(block: Json): string[] {
  return partsOf(block).flatMap((part) => (part.type === "tool_reference" ? [string(part.tool_name)] : []));
}

function referringAmong(block: Json, names: Set<string>): Json {
  if (referenced(block).every((name) => names.has(name))) return block;
  const parts = partsOf(block).filter(
    (part) => part.type !== "tool_reference" || names.has(string(part.tool_name)),
  );
  if (block.type === RESULT)
    return { ...block, content: { ...object(block.content), tool_references: parts } };
  return { ...block, content: parts.length ? parts : "Those tools are no longer available." };
}

/** `messages` without what the provider refuses: references to absent tools, and searches by one. */
export function mended(messages: Json[], declared: string[]): Json[] {
  const names = new Set(declared);
  const searches = messages.flatMap(blocksOf).filter(isSearchBlock);
  const asked = searches
    .filter(({ type, name }) => type !== RESULT && names.has(string(name)))
    .map(({ id }) => id);
  const answered = searches.map((block) => block.tool_use_id).filter((id) => asked.includes(id));
  return messages.map((message, at) => {
    if (!blocksOf(message).length) return message;
    // A search made beside a client's call is answered only in the next response.
    const valid = at >= messages.length - 2 ? asked : answered;
    const content = blocksOf(message)
      .filter((block) => !isSearchBlock(block) || valid.includes(block.tool_use_id ?? block.id))
      .map((block) => referringAmong(block, names));
    return { ...message, content: content.length ? content : "(search left out)" };
  });
}
