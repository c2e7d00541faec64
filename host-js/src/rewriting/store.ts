/** What a rewriter keeps between requests, and the simplest place to keep it. */

import { dumps } from "../binding/documents.js";
import { LruCache } from "../lru-cache.js";

/** The key of the record of what tools really get called. */
export const LEARNED = "learned";

/** One conversation, as three JSON texts. Its only words in them are server-side search queries. */
export interface ConversationRecord {
  /** The component's state. */
  state: string;
  /** The edits of its last request, replayed if it fails. */
  plan: string;
  /** How the model made each renamed call, and the layout of each response in which Anthropic searched. */
  calls: string;
}

export const NEW_RECORD: ConversationRecord = { state: "", plan: "", calls: "" };

/** The key of a conversation's id. Plain objects all print alike, so they go by their JSON. */
export function keyOf(id: unknown): string {
  return String(id).includes("[object Object]") ? dumps(id) : String(id);
}

type Awaitable<T> = T | Promise<T>;

/** Storage for a rewriter. */
export interface Store {
  /** The conversation's record, unless it is new. */
  load(conversation: string): Awaitable<ConversationRecord | undefined>;
  save(conversation: string, record: ConversationRecord): Awaitable<void>;
  /** A value that belongs to no conversation; empty if there is none. */
  get(key: string): Awaitable<string>;
  /** Replaces a value with `change` of it, with no other update in between. */
  update(key: string, change: (value: string) => string): Awaitable<void>;
}

/** Keeps the last `size` conversations for as long as the process lives. */
export class MemoryStore implements Store {
  readonly #records: LruCache<ConversationRecord>;
  readonly #values = new Map<string, string>();

  constructor(size = 1_000) {
    this.#records = new LruCache(size);
  }

  load(conversation: string): ConversationRecord | undefined {
    return this.#records.get(conversation);
  }

  save(conversation: string, record: ConversationRecord): void {
    this.#records.put(conversation, record);
  }

  get(key: string): string {
    return this.#values.get(key) ?? "";
  }

  update(key: string, change: (value: string) => string): void {
    this.#values.set(key, change(this.get(key)));
  }
}
