/** What the user has changed in the form. It is kept as changes, so it fits whichever settings are saved. */

import { type Aliases, aliasLines, parseAliases } from "./aliases.js";
import type { Changes, Tunable } from "./types.js";

export interface Edits {
  mode?: Tunable["mode"];
  topK?: string;
  /** True for a tool to pin, and false for one to unpin. */
  pins?: Record<string, boolean>;
  /** The text as it is, and as it was before any typing. */
  aliases?: { text: string; original: string };
}

/** The settings as the form shows them. */
export interface Draft {
  mode: Tunable["mode"];
  topK: string;
  pins: string[];
  aliases: string;
}

const same = (a: unknown, b: unknown) => JSON.stringify(a) === JSON.stringify(b);

/** The words whose aliases differ. One that is gone has an empty list. */
function aliasChanges({ text, original }: Required<Edits>["aliases"], saved: Aliases): Aliases {
  const [was, now] = [parseAliases(original).aliases, parseAliases(text).aliases];
  const words = [...new Set([...was.keys(), ...now.keys()])];
  const changed = words.filter((word) => !same(was.get(word), now.get(word)));
  const entries = changed.map((word): [string, string[]] => [word, now.get(word) ?? []]);
  return Object.fromEntries(entries.filter(([word, others]) => !same(saved[word] ?? [], others)));
}

export function changesIn({ mode, topK, pins = {}, aliases }: Edits, saved: Tunable): Changes {
  const turned = (on: boolean) =>
    Object.keys(pins).filter((name) => pins[name] === on && saved.always_include.includes(name) !== on);
  const changes: Changes = {};
  if (mode && mode !== saved.mode) changes.mode = mode;
  if (topK && Number(topK) !== saved.top_k) changes.top_k = Number(topK);
  if (turned(true).length) changes.pin = turned(true);
  if (turned(false).length) changes.unpin = turned(false);
  const words = aliases ? aliasChanges(aliases, saved.aliases) : {};
  if (Object.keys(words).length) changes.aliases = words;
  return changes;
}

/** The settings that `changes` touch, as they would then be. */
export function changed(saved: Tunable, { pin, unpin, aliases, ...plain }: Changes): Partial<Tunable> {
  const settings: Partial<Tunable> = plain;
  if (pin ?? unpin) {
    settings.always_include = [
      ...saved.always_include.filter((name) => !unpin?.includes(name)),
      ...(pin ?? []),
    ];
  }
  if (aliases) {
    const all = Object.entries({ ...saved.aliases, ...aliases });
    settings.aliases = Object.fromEntries(all.filter(([, others]) => others.length));
  }
  return settings;
}

export function draftOf(saved: Tunable, edits: Edits): Draft {
  const { mode, top_k, always_include } = { ...saved, ...changed(saved, changesIn(edits, saved)) };
  const aliases = edits.aliases?.text ?? aliasLines(saved.aliases);
  return { mode, topK: edits.topK ?? String(top_k), pins: always_include, aliases };
}

/** `edits` over settings that were read anew. What is saved is no longer an edit, so an undo cannot revive it. */
export function rebased(edits: Edits, saved: Tunable): Edits {
  const { mode, top_k, pin = [], unpin = [], aliases } = changesIn(edits, saved);
  const left: Edits = {};
  if (mode) left.mode = mode;
  if (top_k !== undefined) left.topK = edits.topK;
  const turned = [...pin, ...unpin];
  if (turned.length) left.pins = Object.fromEntries(turned.map((name) => [name, pin.includes(name)]));
  if (edits.aliases && parseAliases(edits.aliases.text).fault) {
    left.aliases = edits.aliases;
  } else if (aliases) {
    const text = aliasLines(changed(saved, { aliases }).aliases ?? {});
    left.aliases = { text, original: aliasLines(saved.aliases) };
  }
  return left;
}
