/** Turns JavaScript values into the text that the component takes. */

/** Deeper levels are cut from a value that cannot be serialised. The component reads fewer. */
const DEEPEST = 100;

/** Compact JSON. A cycle, a bigint or extreme nesting in one place does not stop the rest. */
export function dumps(value: unknown): string {
  try {
    return JSON.stringify(value ?? null);
  } catch {
    return JSON.stringify(tame(value, [], new Set()));
  }
}

/** A part that contains itself is written only once, since mutual recursion would otherwise never end. */
function tame(value: unknown, above: unknown[], recursive: Set<unknown>): unknown {
  if (typeof value === "bigint") return Number(value);
  if (typeof value !== "object" || value === null) return value;
  if (above.includes(value)) recursive.add(value);
  if (above.length >= DEEPEST || recursive.has(value)) return null;
  const path = [...above, value];
  if (Array.isArray(value)) return value.map((item) => tame(item, path, recursive));
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, tame(item, path, recursive)]));
}

/** The first and last `limit` characters, which are all that the component reads of a long text. */
export function ends(text: string, limit = 8_000): string {
  if (text.length <= 2 * limit + 1) return text;
  // A character is one or two UTF-16 units, and the component counts characters.
  const first = Array.from(text.slice(0, 2 * limit))
    .slice(0, limit)
    .join("");
  const last = Array.from(text.slice(-2 * limit))
    .slice(-limit)
    .join("");
  return first.length + last.length + 1 >= text.length ? text : `${first}\n${last}`;
}

/** Vectors end to end, as base64 of little-endian f32. */
export function pack(vectors: readonly ArrayLike<number>[]): string {
  const chunks = vectors.map((vector) => {
    const view = new DataView(new ArrayBuffer(4 * vector.length));
    for (let at = 0; at < vector.length; at++) view.setFloat32(4 * at, vector[at] as number, true);
    return String.fromCharCode(...new Uint8Array(view.buffer));
  });
  return btoa(chunks.join(""));
}
