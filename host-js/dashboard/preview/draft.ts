/** The settings as the form holds them, and how they differ from the saved ones. */

import { commaList } from "../ui/format.js";
import type { Tunable } from "./types.js";

export interface Draft {
  mode: Tunable["mode"];
  topK: string;
  pins: string[];
  /** One a line, as `word: other, words`. */
  aliases: string;
}

export function draftOf({ mode, top_k, always_include, aliases }: Tunable): Draft {
  const lines = Object.entries(aliases).map(([word, others]) => `${word}: ${others.join(", ")}`);
  return { mode, topK: String(top_k), pins: always_include, aliases: lines.join("\n") };
}

const same = (a: unknown, b: unknown) => JSON.stringify(a) === JSON.stringify(b);

/** A line that is not yet an alias is passed over. */
function parseAliases(text: string): Tunable["aliases"] {
  const entries = text.split("\n").flatMap((line): [string, string[]][] => {
    const [, word = "", others = ""] = /^(.+?):(.*)$/.exec(line) ?? [];
    return word.trim() && commaList(others).length ? [[word.trim(), commaList(others)]] : [];
  });
  return Object.fromEntries(entries);
}

/** The words whose aliases differ. One that is gone has an empty list. */
export function aliasChanges(saved: Tunable["aliases"], wanted: Tunable["aliases"]): Tunable["aliases"] {
  const gone = Object.fromEntries(Object.keys(saved).map((word): [string, string[]] => [word, []]));
  return Object.fromEntries(
    Object.entries({ ...gone, ...wanted }).filter(([word, to]) => !same(saved[word], to)),
  );
}

export function changesIn({ mode, topK, pins, aliases }: Partial<Draft>, saved: Tunable): Partial<Tunable> {
  const changes: Partial<Tunable> = {};
  if (mode && mode !== saved.mode) changes.mode = mode;
  if (topK && Number(topK) !== saved.top_k) changes.top_k = Number(topK);
  if (pins && !same(pins.toSorted(), saved.always_include.toSorted())) changes.always_include = pins;
  if (aliases !== undefined && Object.keys(aliasChanges(saved.aliases, parseAliases(aliases))).length) {
    changes.aliases = parseAliases(aliases);
  }
  return changes;
}
