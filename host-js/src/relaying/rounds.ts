/** The rounds of one request with the provider. */

import { dumps } from "../binding/documents.js";
import type { Edit } from "../binding/generated-documents.js";
import type { Passage, Relay } from "../binding/relay.js";
import { describe } from "../errors.js";
import type { Json } from "../json.js";
import type { Exchange } from "../rewriting/exchange.js";
import { apply } from "../rewriting/patch.js";
import type { Situation } from "../rewriting/situation.js";
import { functionsIn, toolsIn } from "../rewriting/tool-lists.js";
import type { Caller } from "./callers.js";

/** What the rounds need from the wrapper. */
export interface Surroundings {
  caller: Caller;
  copy: string;
  situation: Situation;
  send: (exchange: Exchange<Json>) => Promise<Response>;
  /** Takes a finished exchange, and the milliseconds that rewriting it took. */
  log: (exchange: Exchange<Json>, milliseconds: number) => void;
  warn: (message: string) => void;
}

/** The response whose status and headers the caller gets, or more of its body. */
export type Part = Response | string | Uint8Array;

interface Question {
  response: Json;
  calls: { name: string; arguments: string }[];
}

export class Rounds {
  #isStreaming = false;

  constructor(
    private readonly relay: Relay,
    private readonly around: Surroundings,
  ) {}

  /** `edits` restore what was hidden of the `given` request's history. */
  async *run(given: Json, edits: string): AsyncGenerator<Part, void> {
    const { caller, copy, situation, send, log } = this.around;
    for (let request = given, again = edits; again;) {
      const started = performance.now();
      request = apply({ request }, JSON.parse(again) as Edit[]).request;
      const exchange = await caller.rewriter.rewrite(request, copy, situation);
      const milliseconds = performance.now() - started;
      let response, output;
      try {
        response = await send(exchange);
        ({ output, again } = response.ok
          ? yield* this.#follow(exchange, response)
          : await this.#fail(exchange, response));
      } finally {
        log(exchange, milliseconds);
      }
      if (!again && !this.#isStreaming) yield response;
      if (output) yield output;
    }
  }

  async #fail(exchange: Exchange<Json>, response: Response): Promise<Passage> {
    const [status, message] = [response.status, await response.text()];
    exchange.report.request_failed = true;
    if (exchange.shouldRetry({ status, message })) return { output: "", question: "", again: "[]" };
    const output = this.#isStreaming
      ? this.relay.call((relay) => relay.fail(String(status), message))
      : message;
    return { output, question: "", again: "" };
  }

  /** Reads a response, and returns the end of its round. */
  async *#follow(exchange: Exchange<Json>, response: Response): AsyncGenerator<Part, Passage> {
    const names = functionsIn(toolsIn(exchange.request).tools).map(({ name }) => name);
    const refusals = await Promise.all(names.map((name) => exchange.answer(name, {})));
    const listed = dumps(names.filter((_, at) => !refusals[at]));
    const isStream = this.relay.call((relay) =>
      relay.begin(listed, response.headers.get("content-type") ?? ""),
    );
    if (isStream && !this.#isStreaming) {
      this.#isStreaming = true;
      yield response;
    }
    const [reader, decoder] = [response.body?.getReader(), new TextDecoder()];
    for (let chunk; (chunk = (await reader?.read())?.value);) {
      const text = decoder.decode(chunk, { stream: true });
      const { output } = await this.#settle(
        exchange,
        this.relay.call((relay) => relay.read(text)),
      );
      if (output) yield output;
    }
    const passage = await this.#settle(
      exchange,
      this.relay.call((relay) => relay.end()),
    );
    if (!passage.again) await this.#keep();
    return passage;
  }

  /** `passage` with all that follows once its questions are answered. */
  async #settle(exchange: Exchange<Json>, passage: Passage): Promise<Passage> {
    if (!passage.question) return passage;
    const { response, calls } = JSON.parse(passage.question) as Question;
    const answers = await Promise.all(calls.map((call) => exchange.answer(call.name, call.arguments)));
    const runs = dumps(await exchange.unwrap(response));
    const rest = await this.#settle(
      exchange,
      this.relay.call((relay) => relay.judge(runs, dumps(answers))),
    );
    return { ...rest, output: passage.output + rest.output };
  }

  async #keep(): Promise<void> {
    const { caller, copy, warn } = this.around;
    try {
      const ending = this.relay.call((relay) => relay.ending());
      if (ending.warning) warn(ending.warning);
      await caller.keep(ending, copy);
    } catch (error) {
      // The response is paid for, so it is returned whatever `fail_open` says.
      warn(`the conversation was not stored: ${describe(error)}`);
    }
  }
}
