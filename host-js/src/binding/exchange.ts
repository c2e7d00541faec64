/** The `exchange` resource. All exchanges share one instance, which keeps the indexed tool lists. */

import type { Root } from "../../generated/glue.js";
import type * as wit from "../../generated/interfaces/tool-slimmer-selector-exchange.js";
import { ComponentError } from "../errors.js";
import { translate } from "./catalog.js";
import { newInstance } from "./engine.js";

type Method = "open" | "loaded" | "fetched" | "responded" | "received" | "ended" | "broke";

/** An exchange that has taken more characters than this is not played again after a trap. */
const MOST_REPLAYED = 32 << 20;

let shared: Root | undefined;

function callShared<T>(use: (root: Root) => T): T {
  try {
    return use((shared ??= newInstance()));
  } catch (thrown) {
    const error = translate(thrown);
    if (error instanceof ComponentError) shared = undefined;
    throw error;
  }
}

/** Answers an `embed` action. */
export function setVectors(catalog: string, vectors: string): void {
  callShared(({ exchange }) => {
    exchange.setVectors(catalog, vectors);
  });
}

/** If any exchange traps, the others go on: each makes its calls so far again, on a fresh instance. */
export class HttpExchange {
  #calls: [Method, string, string][] = [];
  #size = 0;
  #running: { root: Root; handle: wit.Exchange } | undefined;

  constructor(private readonly settings: string) {}

  /** Calls one of the methods of `wit/exchange.wit` that give a step. */
  step(method: Method, text = "", body = ""): wit.Step {
    const step = this.#call((handle) => handle[method](text, body));
    this.#size += text.length + body.length;
    if (this.#size > MOST_REPLAYED) this.#calls = [];
    else this.#calls.push([method, text, body]);
    return step;
  }

  learn(learned: string): string {
    return this.#call((handle) => handle.learn(learned));
  }

  close(): void {
    // The glue's own name for the symbol, in a runtime that lacks it.
    const dispose = (Symbol as { dispose?: symbol }).dispose ?? Symbol.for("dispose");
    if (shared && this.#running?.root === shared)
      (this.#running.handle as unknown as Record<symbol, () => void>)[dispose]?.();
    this.#running = undefined;
  }

  #call<T>(use: (handle: wit.Exchange) => T): T {
    if (this.#size > MOST_REPLAYED && this.#running?.root !== shared)
      throw new ComponentError("the component stopped during a long response; send the request again");
    return callShared((root) => {
      if (this.#running?.root !== root) {
        this.#running = { root, handle: new root.exchange.Exchange(this.settings) };
        for (const [method, ...texts] of this.#calls) this.#running.handle[method](...texts);
      }
      return use(this.#running.handle);
    });
  }
}
