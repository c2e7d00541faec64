/** The `names` that hold every word of `typed`, the shortest first, which puts an exact one on top. */
export function namesWith(typed: string, names: string[]): string[] {
  const words = typed.toLowerCase().match(/\S+/g);
  if (!words) return [];
  return names
    .filter((name) => words.every((word) => name.toLowerCase().includes(word)))
    .sort((a, b) => a.length - b.length);
}
