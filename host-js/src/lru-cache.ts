import { LRUCache } from "../generated/lru-cache.js";

/** A cache whose entries' sizes add up to at most `room`, except that the latest always stays. */
export function newCache<V extends object | string>(
  room: number,
  sizeOf: (value: V, key: string) => number = () => 1,
): LRUCache<string, V> {
  const maxSize = Math.min(Math.max(Math.floor(room), 1), Number.MAX_SAFE_INTEGER);
  return new LRUCache({ maxSize, sizeCalculation: (value, key) => Math.min(sizeOf(value, key), maxSize) });
}
