/**
 * Keeps the searches that Anthropic's server ran, for frameworks that drop them from the history.
 *
 * Signed thinking is bound to the blocks before it, so they must go back exactly where they stood. A layout
 * has one slot for each block of a response: a search block itself, `thinking`, `tool_use`, or a text's
 * length in characters and its outer white space.
 */

import { type Json, object, string, without } from "../json.js";
import { isSearchBlock } from "./search.js";
import { blocksOf } from "./wire/index.js";

/** SDKs add further keys to a response's blocks, which the API refuses in a request. */
const KEYS = ["type", "id", "name", "input", "tool_use_id", "content"];

const kindOf = (block: Json) => string(block.type).replace(/^redacted_/, "");
const isText = (block: Json) => block.type === "text";

/** What a response is filed under: its first call, or else the item that it answers. */
export function keyOf(calls: { id: string }[], anchor: string): string {
  return `layout ${calls[0]?.id ?? anchor}`;
}

/** The layout of `response`, if it holds a search. */
export function layoutOf(response: unknown): Json[] | undefined {
  const blocks = blocksOf(object(response));
  return blocks.some(isSearchBlock) ? blocks.map(slotOf) : undefined;
}

function slotOf(block: Json): Json {
  if (isSearchBlock(block)) {
    return Object.fromEntries(KEYS.filter((key) => key in block).map((key) => [key, block[key]]));
  }
  if (!isText(block)) return { type: kindOf(block) };
  const text = string(block.text);
  const [start, words] = [text.length - text.trimStart().length, text.trim()];
  const [before, after] = [text.slice(0, start), text.slice(start + words.length)];
  return { type: "text", before, length: Array.from(words).length, after };
}

/** The assistant's `message` with its blocks as in `layout`. */
export function restored(message: Json, layout: Json[]): Json {
  const given: Json[] =
    typeof message.content === "string" ? [{ type: "text", text: message.content }] : blocksOf(message);
  if (given.some(isSearchBlock)) return message;
  const pools = new Map<string, Json[]>();
  for (const block of given) {
    pools.set(kindOf(block), [...(pools.get(kindOf(block)) ?? []), without(block, "cache_control")]);
  }
  const texts = cut(pools.get("text") ?? [], layout.filter(isText));
  // Where the framework has reworded the text, thinking that followed it would be refused.
  if (texts) pools.set("text", texts);
  else pools.delete("thinking");

  const placed = layout.flatMap<Json>((slot) =>
    isSearchBlock(slot) ? slot : (pools.get(kindOf(slot))?.shift() ?? []),
  );
  // Providers refuse a blank text.
  const blocks = placed
    .concat(...pools.values())
    .filter((block) => !isText(block) || string(block.text).trim());
  const marker = given.findLast((block) => block.cache_control)?.cache_control;
  const last = marker ? blocks.findLastIndex((block) => kindOf(block) !== "thinking") : -1;
  return {
    ...message,
    content: blocks.map((block, at) => (at === last ? { ...block, cache_control: marker } : block)),
  };
}

/** The text of `blocks` cut into one block a slot, unless it no longer fits them. */
function cut(blocks: Json[], slots: Json[]): Json[] | undefined {
  let rest = blocks.map((block) => string(block.text)).join("\n");
  const pieces: Json[] = [];
  for (const [at, { before, length, after }] of slots.entries()) {
    const characters = Array.from(rest.trimStart());
    if (characters.length < Number(length)) return undefined;
    const words = characters.splice(0, Number(length)).join("");
    rest = characters.join("");
    const block = blocks.length === slots.length ? blocks[at] : { type: "text" };
    pieces.push({ ...block, text: string(before) + words + string(after) });
  }
  return rest.trim() ? undefined : pieces;
}
