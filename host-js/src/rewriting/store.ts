/** What a rewriter keeps between requests, and the simplest place to keep it. */

import { dumps } from "../binding/documents.js";
import { newCache } from "../lru-cache.js";

/** The key of the record of what tools really get called. */
export const LEARNED = "learned";
/** Ends the key of one caller's such record. Callers come without number, so a store may evict these. */
export const OF_A_CALLER = ` ${LEARNED}`;

/** One conversation, as three JSON texts. Its only words in them are server-side search queries. */
export interface ConversationRecord {
  /** The component's state. */
  state: string;
  /** For `createFetch`, its memo of the conversation. */
  plan: string;
  /** How the model made each renamed call, and the layout of each response in which Anthropic searched. */
  calls: string;
}

export const NEW_RECORD: ConversationRecord = { state: "", plan: "", calls: "" };
export const isBlank = (of: ConversationRecord): boolean => !(of.state || of.plan || of.calls);

/** The key of a conversation's id. Plain objects all print alike, so they go by their JSON. */
export function keyOf(id: unknown): string {
  return String(id).includes("[object Object]") ? dumps(id) : String(id);
}

type Awaitable<T> = T | Promise<T>;

/** Storage for a rewriter. */
export interface Store {
  /** The conversation's record, unless it is new. */
  load(conversation: string): Awaitable<ConversationRecord | undefined>;
  /** An empty record deletes the one that is there. */
  save(conversation: string, record: ConversationRecord): Awaitable<void>;
  /** A value that belongs to no conversation; empty if there is none. */
  get(key: string): Awaitable<string>;
  /** Replaces a value with `change` of it, with no other update in between. */
  update(key: string, change: (value: string) => string): Awaitable<void>;
}

/** The most that texts take in memory, with their key and their place in a cache. */
const bytesOf = (...texts: string[]) => texts.reduce((sum, text) => sum + 2 * text.length, 400);

/** Keeps the last `size` conversations, or else `mostBytes` of them, and a quarter more for callers. */
export class MemoryStore implements Store {
  readonly #records;
  readonly #ofCallers;
  readonly #values = new Map<string, string>();

  constructor(size?: number, { mostBytes = 128 << 20 } = {}) {
    const weigh = ({ state, plan, calls }: ConversationRecord) => bytesOf(state, plan, calls);
    this.#records = size === undefined ? newCache(mostBytes, weigh) : newCache<ConversationRecord>(size);
    this.#ofCallers = newCache<string>(mostBytes / 4, bytesOf);
  }

  load(conversation: string): ConversationRecord | undefined {
    return this.#records.get(conversation);
  }

  save(conversation: string, record: ConversationRecord): void {
    this.#records.set(conversation, isBlank(record) ? undefined : record);
  }

  get(key: string): string {
    return (key.endsWith(OF_A_CALLER) ? this.#ofCallers : this.#values).get(key) ?? "";
  }

  update(key: string, change: (value: string) => string): void {
    (key.endsWith(OF_A_CALLER) ? this.#ofCallers : this.#values).set(key, change(this.get(key)));
  }
}
