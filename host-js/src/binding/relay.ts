/** The `relay` resource. All relays share one instance, since a request must not pay for making one. */

import type { Root } from "../../generated/glue.js";
import type * as wit from "../../generated/interfaces/tool-slimmer-selector-relaying.js";
import { ComponentError } from "../errors.js";
import { translate } from "./catalog.js";
import { newInstance } from "./engine.js";

export type { Ending, Opening, Passage } from "../../generated/interfaces/tool-slimmer-selector-relaying.js";

let shared: Root | undefined;

/** After a trap it is of no more use. */
export class Relay {
  readonly opening: wit.Opening;
  readonly #root = (shared ??= newInstance());
  readonly #relay: wit.Relay;

  constructor(url: string, body: string) {
    this.#relay = this.#guard(() => new this.#root.relaying.Relay(url, body));
    this.opening = this.call((relay) => relay.opening());
  }

  /** What `use` makes of the methods that `wit/relaying.wit` specifies. */
  call<T>(use: (relay: wit.Relay) => T): T {
    return this.#guard(() => use(this.#relay));
  }

  close(): void {
    // The glue's own name for the symbol, in a runtime that lacks it.
    const dispose = (Symbol as { dispose?: symbol }).dispose ?? Symbol.for("dispose");
    if (this.#root === shared) (this.#relay as unknown as Record<symbol, () => void>)[dispose]?.();
  }

  #guard<T>(step: () => T): T {
    try {
      return step();
    } catch (thrown) {
      const error = translate(thrown);
      if (error instanceof ComponentError && shared === this.#root) shared = undefined;
      throw error;
    }
  }
}
