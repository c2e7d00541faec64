/** Keeps the entries used last, so that a long-running process has a flat memory. */
export class LruCache<V> {
  readonly #room: number;
  readonly #sizeOf: (key: string) => number;
  readonly #entries = new Map<string, V>();
  #taken = 0;

  /** The entries' sizes add up to at most `room`, except that the latest always stays. */
  constructor(room: number, sizeOf: (key: string) => number = () => 1) {
    this.#room = room;
    this.#sizeOf = sizeOf;
  }

  get(key: string): V | undefined {
    const value = this.#entries.get(key);
    return value === undefined ? value : this.put(key, value);
  }

  put(key: string, value: V): V {
    if (!this.#entries.delete(key)) this.#taken += this.#sizeOf(key);
    this.#entries.set(key, value);
    for (const oldest of this.#entries.keys()) {
      if (this.#taken <= this.#room || this.#entries.size === 1) break;
      this.#entries.delete(oldest);
      this.#taken -= this.#sizeOf(oldest);
    }
    return value;
  }
}
