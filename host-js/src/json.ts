/** Reading JSON whose shape is not known. */

export type Json = Record<string, unknown>;

export function isObject(value: unknown): value is Json {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** `value` if it is an object, else an empty one. `list` and `string` do likewise. */
export function object(value: unknown): Json {
  return isObject(value) ? value : {};
}

export function list(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

export function string(value: unknown): string {
  return typeof value === "string" ? value : "";
}

/** What stands under the keys of `path`, if anything. */
export function dig(value: unknown, ...path: string[]): unknown {
  return path.reduce((inner, key) => object(inner)[key], value);
}

/** The object that `value` is, or that it spells as JSON text. */
export function readObject(value: unknown): Json | undefined {
  try {
    const parsed: unknown = typeof value === "string" ? JSON.parse(value) : value;
    return isObject(parsed) ? parsed : undefined;
  } catch {
    return undefined;
  }
}

export function without(value: Json, key: string): Json {
  return Object.fromEntries(Object.entries(value).filter(([other]) => other !== key));
}

/** The text of a string or a list of content blocks. */
export function textOf(content: unknown): string {
  if (!Array.isArray(content)) return string(content);
  const texts = list(content).map((block) => (isObject(block) ? block.text : block));
  return texts.filter((text) => typeof text === "string").join("\n");
}
