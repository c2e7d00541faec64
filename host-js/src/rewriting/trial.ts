/** Learns from an endpoint's answers whether it takes Anthropic's tool search. */

import { dig, string } from "../json.js";
import type { Recent } from "../recent.js";

const FEATURE = /defer_loading|tool[_ -]?search|tool_reference|beta/i;

/** `suspect` follows a failure with the feature, and `refuses` once a request without it has gone through. */
export type Verdict = "untried" | "works" | "suspect" | "refuses";

/** One request to `endpoint`, which is a URL and a model. */
export class Trial {
  /** Whether the request uses the feature. */
  engaged = false;

  constructor(
    private readonly verdicts: Recent<Verdict>,
    private readonly endpoint: string,
  ) {}

  get isRefused(): boolean {
    return ["suspect", "refuses"].includes(this.verdicts.get(this.endpoint) ?? "");
  }

  succeeded(): void {
    if (this.engaged || this.isRefused) this.verdicts.put(this.endpoint, this.engaged ? "works" : "refuses");
  }

  /** Whether `error` counts as a refusal. Gateways word that in any way, so at first every 400 does. */
  failed(error: unknown): boolean {
    const statuses = [error, dig(error, "cause")].flatMap((each) => [
      dig(each, "status"),
      dig(each, "statusCode"),
    ]);
    if (!statuses.includes(400) && !statuses.includes(422)) return false;
    const verdict = this.verdicts.get(this.endpoint);
    if (this.engaged && (verdict !== "works" || FEATURE.test(string(dig(error, "message"))))) {
      this.verdicts.put(this.endpoint, "suspect");
      return true;
    }
    // It fails without the feature too, so other conversations may still try it.
    if (verdict === "suspect") this.verdicts.put(this.endpoint, "untried");
    return false;
  }
}
