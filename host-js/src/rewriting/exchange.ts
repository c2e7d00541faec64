/** One rewritten request, and what becomes of its response. */

import { noteFailure } from "../binding/catalog.js";
import { dumps } from "../binding/documents.js";
import { describe, InputError } from "../errors.js";
import { dig, type Json, object, string, without } from "../json.js";
import type { CallRouter } from "./call-router.js";
import type { Report } from "./report.js";

/** Send `request`, pass the response to `unwrap`, and offer each call to `answer` before running it. */
export class Exchange<Request> {
  /** What to send. It shares its unchanged parts with the request that was given, which is not modified. */
  readonly request: Request;
  /** HTTP headers to send with it. Only Anthropic's tool search may need one. */
  readonly headers: Record<string, string> = {};
  readonly #router: CallRouter | undefined;

  constructor(
    given: Json,
    edited: Json,
    /** `unwrap` adds usage, misses and recoveries to it. */
    readonly report: Report,
    /** What went wrong, if this is a fallback. */
    readonly error?: unknown,
    router?: CallRouter,
  ) {
    // The edits put headers in `extra_headers`, which JavaScript's SDKs would send as part of the body.
    const own = given.extra_headers;
    for (const [name, value] of Object.entries(object(edited.extra_headers))) {
      if (value !== dig(own, name)) this.headers[name] = string(value);
    }
    this.request = (
      own === undefined ? without(edited, "extra_headers") : { ...edited, extra_headers: own }
    ) as Request;
    this.#router = router;
  }

  /**
   * Renames the `use_tool` calls in a whole `response` to the real tools, in place, and returns it. Rejects
   * with an `InputError` for a stream.
   */
  async unwrap<Response>(response: Response): Promise<Response> {
    if (isStreamed(response)) {
      throw new InputError(
        "unwrap needs a whole response, not a stream; pass the one that your SDK assembles, " +
          "or use createFetch, which rewrites streams",
      );
    }
    try {
      await this.#router?.follow(response, this.report);
    } catch (error) {
      // The response is paid for, so it is returned whatever `fail_open` says.
      this.report.error = describe(error);
      this.#router?.warn(`could not finish with a response: ${describe(error)}`);
    }
    return response;
  }

  /** Whether `error` refuses something that we added. If so, rewrite and send again. */
  shouldRetry(error: unknown): boolean {
    if (!this.#router?.planned) return false;
    const { planner, ticket } = this.#router.planned;
    const statuses = [error, dig(error, "cause")].flatMap((each) => [
      dig(each, "status"),
      dig(each, "statusCode"),
    ]);
    try {
      const failure = dumps({ statuses, message: string(dig(error, "message")) });
      const { retry, endpoints } = noteFailure(ticket, planner.endpoints, failure);
      planner.endpoints = endpoints;
      if (retry)
        this.#router.warn(
          "the provider refused tool search, native additions or a long list; going on without",
        );
      return retry;
    } catch (further) {
      this.#router.warn(`could not judge the provider's error: ${describe(further)}`);
      return false;
    }
  }

  /** The result of a call that Tool Slimmer answers itself; `undefined` for one that the caller must run. */
  async answer(name: string, args: unknown): Promise<string | undefined> {
    return this.#router?.answer(name, args || {});
  }
}

/** A fetch response, and a result that has its events under `stream`, count too. */
function isStreamed(response: unknown): boolean {
  const given = Object(response) as Json;
  const iterates = (value: object) => Symbol.asyncIterator in value || "getReader" in value;
  return (
    Array.isArray(response) ||
    [given, given.body, given.stream].some((each) => iterates(Object(each) as object))
  );
}
