/** Aliases as lines of text. */

import { commaList } from "../ui/format.js";

export type Aliases = Record<string, string[]>;

const LINE = /^(?:-\s+)?(.+?)\s*(?::|=>?|->|→)\s*(?:\[(.*)\]|(.*))$/;
const STRAY = /[[\]{}=:→]|->/;

const unquoted = (word: string) => word.replace(/^(["'])(.*)\1$/, "$2").trim();

export function aliasLines(aliases: Aliases): string {
  return Object.entries(aliases)
    .map(([word, others]) => `${word}: ${others.join(", ")}`)
    .join("\n");
}

/** Reads `a: b, c`, `a = b` and `a, b: [c]`. `fault` speaks of the first line that is none of those. */
export function parseAliases(text: string): { aliases: Map<string, string[]>; fault?: string } {
  const aliases = new Map<string, string[]>();
  let fault;
  for (const [at, line] of text.split("\n").entries()) {
    const [, key = "", bracketed, bare = ""] = LINE.exec(line.trim()) ?? [];
    const [word, others] = [unquoted(key), commaList(bracketed ?? bare).map(unquoted)];
    if (others.length && [word, ...others].every((each) => each && !STRAY.test(each))) {
      aliases.set(word, [...new Set([...(aliases.get(word) ?? []), ...others])]);
    } else if (line.trim()) {
      fault ??= `Line ${at + 1} is not an alias. Write it as \`word: other, words\`.`;
    }
  }
  return { aliases, fault };
}
