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

/** The component counts code points, and a string counts UTF-16 units. They differ only around these. */
const SURROGATE = /[\ud800-\udfff]/;

/** The first `count` code points of `text`, at a cost that does not grow with its length. */
export function first(text: string, count: number): string {
  const units = text.slice(0, count);
  return SURROGATE.test(units)
    ? Array.from(text.slice(0, 2 * count))
        .slice(0, count)
        .join("")
    : units;
}

/** As `first`, from the end. */
export function last(text: string, count: number): string {
  const units = text.slice(-count);
  return SURROGATE.test(units)
    ? Array.from(text.slice(-2 * count))
        .slice(-count)
        .join("")
    : units;
}

/** The parts of `text` between the starts and ends in `ranges`, which count code points. */
export function parts(text: string, ranges: [number, number][]): string {
  const points = SURROGATE.test(text) ? Array.from(text) : undefined;
  return ranges.map((range) => points?.slice(...range).join("") ?? text.slice(...range)).join("");
}

/** The first and last `limit` code points, which are all that the component reads of a long text. */
export function ends(text: string, limit = 8_000): string {
  if (text.length <= 2 * limit + 1) return text;
  const tail = last(text, limit);
  return first(text, limit + 1).length + tail.length >= text.length ? text : `${first(text, limit)}\n${tail}`;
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
