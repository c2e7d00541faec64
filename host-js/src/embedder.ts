/** Supplies a catalog and its messages with vectors. The caller's function makes them. */

import { pack } from "./binding/documents.js";
import type { Catalog } from "./binding/index.js";
import { InputError } from "./errors.js";

/** Gives one vector for each text, in order and all of one length. */
export type Embed = (texts: string[]) => Promise<readonly ArrayLike<number>[]> | readonly ArrayLike<number>[];

/** Is told how many of how many texts are done. */
export type Progress = (done: number, total: number) => void;

/** A list of tools that can be given vectors. */
export type Embeddable = Pick<Catalog, "passages" | "setVectors">;

const BATCH = 32;

/** Whether an error of `embed` may mean too many texts. SDKs put the HTTP status in `status`. */
function maySplit(error: unknown): boolean {
  const { status, name } = Object(error) as { status?: unknown; name?: unknown };
  if (typeof status === "number") return [400, 413, 422, 500].includes(status);
  return name !== "TimeoutError" && name !== "AbortError";
}

export class Embedder {
  readonly #embed: Embed;
  /** The most texts in a call. It is halved until `embed` takes them. */
  #most = BATCH;

  constructor(embed: Embed) {
    this.#embed = embed;
  }

  /** Gives `catalog` its vectors. */
  async prepare(catalog: Embeddable, progress?: Progress): Promise<void> {
    catalog.setVectors(pack(await this.#encode(catalog.passages(), progress)));
  }

  /** The vectors of a message's passages, as the component takes them. */
  async vectors(texts: string[]): Promise<Record<string, string>> {
    const vectors = await this.#encode(texts);
    return Object.fromEntries(texts.map((text, at) => [text, pack(vectors.slice(at, at + 1))]));
  }

  async #encode(texts: string[], progress?: Progress): Promise<ArrayLike<number>[]> {
    const vectors: ArrayLike<number>[] = [];
    let most = this.#most;
    while (vectors.length < texts.length) {
      const batch = texts.slice(vectors.length, vectors.length + most);
      let made;
      try {
        made = await this.#embed(batch);
      } catch (error) {
        most = batch.length >> 1;
        if (most && maySplit(error)) continue;
        throw error;
      }
      this.#most = most;
      vectors.push(...made);
      // The component sees the vectors end to end, so only the host can tell that they are ragged.
      if (
        made.length !== batch.length ||
        made.some(({ length }) => !length || length !== vectors[0]?.length)
      ) {
        throw new InputError("embed must return one vector for each text, all of the same length");
      }
      progress?.(vectors.length, texts.length);
    }
    return vectors;
  }
}
