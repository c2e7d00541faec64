/** Skeleton in, patch out. Nothing here knows a provider's format. */

import { dumps, first, last, parts } from "../binding/documents.js";
import type { Edit, WrapEdit } from "../binding/generated-documents.js";
import { InputError } from "../errors.js";
import { type Json, list, object } from "../json.js";

/** A longer string is cut to its first and last code points, this many of each. */
const [HEAD, TAIL] = [208, 48];

/** `value` as plain JSON, with a stub for each long string and nothing for bytes or a cycle. */
export function skeleton(value: unknown, above: unknown[] = []): unknown {
  if (typeof value === "string" && value.length > HEAD + TAIL) {
    const stub = first(value, HEAD) + last(value, TAIL);
    return stub.length < value.length ? stub : value;
  }
  if (typeof value !== "object" || value === null) return value;
  if (ArrayBuffer.isView(value) || value instanceof ArrayBuffer) return "";
  if (above.includes(value)) return null;
  const path = [...above, value];
  if (Array.isArray(value)) return value.map((item) => skeleton(item, path));
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, skeleton(item, path)]));
}

/** The value at `pointer`, which may go on into a string that holds JSON. */
export function at(document: unknown, pointer: string): unknown {
  const opened = (value: unknown): unknown => (typeof value === "string" ? JSON.parse(value) : value);
  return stepsOf(pointer).reduce((value, step) => child(opened(value), step), document);
}

/** `given` after `edits`. Unless `inPlace`, what they touch is copied first and the rest is shared. */
export function apply<Document extends Json>(given: Document, edits: Edit[], inPlace = false): Document {
  const document = { ...given };
  const copies = new Set<unknown>();
  for (const edit of edits) {
    if (edit.op === "test") continue; // It guards a plan that is stored and replayed, and none is here.
    const value = valueOf(edit, document);
    // It will stand in two places, so neither may be edited as it is.
    if (copies.has(value)) copies.clear();
    const steps = stepsOf(edit.path);
    const key = steps.pop() ?? "";
    let parent: Json = document;
    for (const step of steps) {
      const inner = child(parent, step);
      if (!inPlace && !copies.has(inner)) {
        parent[step] = Array.isArray(inner) ? [...list(inner)] : { ...object(inner) };
        copies.add(parent[step]);
      }
      parent = parent[step] as Json;
    }
    const place = key === "-" ? Infinity : Number(key);
    if (Array.isArray(parent) && edit.op === "remove") parent.splice(place, 1);
    else if (Array.isArray(parent) && edit.op !== "wrap") parent.splice(place, 0, value);
    else if (edit.op === "remove") Reflect.deleteProperty(parent, key);
    else parent[key] = value;
  }
  return document;
}

/** What `edit` puts at its path, or takes from it. */
function valueOf(edit: Edit, document: Json): unknown {
  if ("value" in edit) return edit.value;
  const value = at(document, edit.op === "copy" ? edit.from : edit.path);
  return edit.op === "wrap" ? wrapped(value, edit) : value;
}

function wrapped(value: unknown, edit: WrapEdit): unknown {
  if (Array.isArray(value)) {
    const place = value.findLastIndex((block) => object(block).text !== undefined);
    const block = object(child(value, String(place)));
    return list(value).with(place, { ...block, text: wrapped(block.text, edit) });
  }
  const whole = typeof value === "string" ? value : dumps(value);
  const text = edit.keep ? parts(whole, edit.keep) : whole;
  return edit.before + (edit.quote ? dumps(text) : text) + edit.after;
}

function stepsOf(pointer: string): string[] {
  const [, ...steps] = pointer.split("/");
  return steps.map((step) => step.replaceAll("~1", "/").replaceAll("~0", "~"));
}

function child(value: unknown, step: string): unknown {
  const inner = (value as Json | null)?.[step];
  if (inner === undefined) throw new InputError(`the edits do not fit the request at ${step}`);
  return inner;
}
