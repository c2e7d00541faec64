/** What is kept for each caller. Callers are told apart by a digest of their key, and share nothing. */

import { dumps } from "../binding/documents.js";
import type { Settings } from "../binding/index.js";
import type { Ending, Relay } from "../binding/relay.js";
import { list, readObject, string } from "../json.js";
import { Rewriter, type RewriterOptions } from "../rewriting/rewriter.js";
import { type ConversationRecord, LEARNED, NEW_RECORD, type Store } from "../rewriting/store.js";

/** The names of the headers and query parameters that say who is calling. */
const CREDENTIAL = /(authorization|(api|subscription)[-_]?key|(access|auth)[-_]token|^key)$/i;

/** The name of whoever sends `headers` to `url`. It cannot be turned back. */
export async function identify(url: URL, headers: Headers): Promise<string> {
  const credentials = [...headers, ...url.searchParams].filter(([name]) => CREDENTIAL.test(name));
  const digest = await crypto.subtle.digest(
    "SHA-256",
    new TextEncoder().encode(dumps([url.host, credentials])),
  );
  return Array.from(new Uint8Array(digest, 0, 16), (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/**
 * One caller's rewriter, and the store that it works on.
 *
 * A request works on a copy of its conversation's record. Only its end is stored, under a key made of all
 * that has been said, so that requests which continue the same history cannot disturb each other.
 */
export class Caller implements Store {
  readonly rewriter: Rewriter;
  readonly copies = new Map<string, ConversationRecord>();

  constructor(
    private readonly name: string,
    settings: Partial<Settings> | null,
    options: RewriterOptions,
    private readonly store: Store,
    private readonly hiddenStore: Store,
  ) {
    this.rewriter = new Rewriter(settings, { ...options, store: this });
  }

  /** Finds the conversation of `relay`. Returns its name, and the edits that restore what was hidden. */
  async resume(relay: Relay, copy: string): Promise<[conversation: string, edits: string]> {
    for (const key of relay.opening.keys) {
      // No plan is replayed here, since without the component there is no key. The memo has its place.
      const { state, plan: memo, calls } = (await this.store.load(this.#key(key))) ?? NEW_RECORD;
      if (!state) continue;
      const known = readObject(memo) ?? {};
      const load = async (name: unknown) =>
        (await this.hiddenStore.load(this.#key(string(name))))?.calls ?? "";
      const exchanges = await Promise.all(list(known.hidden).map(load));
      const edits = relay.call((each) => each.resume(memo, dumps(exchanges)));
      if (!edits) continue;
      this.save(copy, { state, plan: "", calls });
      return [string(known.conversation), edits];
    }
    return [copy, relay.call((each) => each.resume(dumps({ conversation: copy }), "[]"))];
  }

  async keep({ keys, memo, name, exchange }: Ending, copy: string): Promise<void> {
    if (exchange) await this.hiddenStore.save(this.#key(name), { ...NEW_RECORD, calls: exchange });
    for (const key of keys) await this.store.save(this.#key(key), { ...this.load(copy), plan: memo });
  }

  load(conversation: string): ConversationRecord {
    return this.copies.get(conversation) ?? NEW_RECORD;
  }

  save(conversation: string, record: ConversationRecord): void {
    this.copies.set(conversation, record);
  }

  async get(key: string): Promise<string> {
    return this.store.get(key === LEARNED ? this.#key(key) : key);
  }

  async update(key: string, change: (value: string) => string): Promise<void> {
    await this.store.update(key === LEARNED ? this.#key(key) : key, change);
  }

  #key(key: string): string {
    return `${this.name} ${key}`;
  }
}
