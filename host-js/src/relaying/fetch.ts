/** Slims any client's requests at its `fetch`, so that the client never sees the bridge. */

import { dumps } from "../binding/documents.js";
import { load, type Settings } from "../binding/index.js";
import { Relay } from "../binding/relay.js";
import { describe } from "../errors.js";
import { type Json, list, readObject } from "../json.js";
import { LruCache } from "../lru-cache.js";
import type { Exchange } from "../rewriting/exchange.js";
import { readPolicy } from "../rewriting/policy.js";
import type { Report } from "../rewriting/report.js";
import type { RewriterOptions } from "../rewriting/rewriter.js";
import type { Format, Situation } from "../rewriting/situation.js";
import { MemoryStore, type Store } from "../rewriting/store.js";
import { Caller, identify } from "./callers.js";
import { type Part, Rounds } from "./rounds.js";

/** The responses, and the hidden exchanges, that memory keeps. */
const [KEPT_RESPONSES, KEPT_EXCHANGES] = [5_000, 2_000];

/** The callers whose catalogs stay indexed. One that comes back later keeps its conversations. */
const READY_CALLERS = 64;

/** Finds the global `fetch` at each call, since a framework may replace it later. */
const globalFetch: typeof fetch = (input, init) => fetch(input, init);

/** One request to the provider, as a line of the log that `tool-slimmer savings` reads. */
export interface Decision {
  timestamp: number;
  context: Json;
  metrics: Report & { selection_ms: number };
}

export interface FetchOptions extends RewriterOptions {
  /** Sends the requests on. The default is the global one. */
  fetch?: typeof fetch;
  /** Keeps the look-ups, which hold the model's words. The default keeps them in memory. */
  hiddenStore?: Store;
  /** Is given each decision. It holds no word of any message. */
  log?: (decision: Decision) => void;
}

/**
 * A `fetch` that slims every request to a model, and passes all others on.
 *
 *     const openai = createOpenAI({ fetch: createFetch() });
 *
 * `settings` has the keys of `tool_slimmer:`.
 */
export function createFetch(
  settings: Partial<Settings> | null = null,
  options: FetchOptions = {},
): typeof fetch {
  const { store = new MemoryStore(KEPT_RESPONSES), hiddenStore = new MemoryStore(KEPT_EXCHANGES) } = options;
  const { fetch: inner = globalFetch, platform = "" } = options;
  const warn = (message: string) => (options.warn ?? console.warn)(`tool-slimmer: ${message}`);
  const policy = readPolicy(settings ?? {}, platform);
  const callers = new LruCache<Caller>(READY_CALLERS);

  /** The parts of the response to `request`; none if it is not a model's. */
  async function* relayed(
    url: URL,
    init: RequestInit,
    body: string,
    request: Json,
  ): AsyncGenerator<Part, void> {
    const headers = new Headers(init.headers);
    const name = await identify(url, headers);
    const caller = callers.get(name) ?? new Caller(name, settings, options, store, hiddenStore);
    callers.put(name, caller);
    const betas = headers.get("anthropic-beta")?.match(/[^\s,]+/g) ?? [];
    const situation: Situation = { baseUrl: url.origin + url.pathname, betas };
    const context: Json = {
      provider: url.hostname,
      platform: platform || "library",
      dry_run: policy.dry_run,
      relayed: true,
    };
    const send = (exchange: Exchange<Json>) => {
      const sent = withoutBodyHeaders(headers);
      for (const [key, value] of Object.entries(exchange.headers)) sent.set(key, value);
      return inner(url.href, { ...init, headers: sent, body: dumps(exchange.request) });
    };
    const log = ({ report }: Exchange<Json>, selection_ms: number) =>
      options.log?.({ timestamp: Date.now() / 1000, context, metrics: { ...report, selection_ms } });

    const copy = crypto.randomUUID();
    let relay, edits;
    try {
      try {
        await load();
        const { format, model, canFollow } = (relay = new Relay(url.href, body)).opening;
        if (!format) return;
        situation.format = format as Format;
        Object.assign(context, { model, api_mode: format });
        if (canFollow) [context.session_id, edits] = await caller.resume(relay, copy);
      } catch (error) {
        if (!policy.fail_open) throw error;
        warn(`hiding no tool from this request: ${describe(error)}`);
      }
      if (relay && edits) {
        yield* new Rounds(relay, { caller, copy, situation, send, log, warn }).run(request, edits);
        return;
      }
      const started = performance.now();
      const exchange = await caller.rewriter.rewrite(request, null, { ...situation, canRecover: false });
      log(exchange, performance.now() - started);
      const response = await send(exchange);
      yield response;
      for (let chunk, reader = response.body?.getReader(); (chunk = (await reader?.read())?.value);)
        yield chunk;
    } finally {
      relay?.close();
      caller.copies.delete(copy);
    }
  }

  return async (input, given) => {
    const source = input instanceof Request ? input : undefined;
    const { method = source?.method, headers = source?.headers, signal = source?.signal } = given ?? {};
    const body = method?.toUpperCase() === "POST" ? await textOf(given?.body, source) : "";
    const request = readObject(body) ?? {};
    if (!list(request.tools).length) return inner(input, given);
    if (new Headers(headers).get("authorization")?.startsWith("AWS4-")) {
      warn(
        "a request that is signed with AWS Signature Version 4 goes out unchanged, with any excluded tools",
      );
      return inner(input, given);
    }
    const leaving = new AbortController();
    const either = signal ? AbortSignal.any([signal, leaving.signal]) : leaving.signal;
    const url = new URL(
      source?.url ?? (input as string | URL),
      (globalThis as { location?: Location }).location?.href,
    );
    const parts = relayed(url, { ...given, method, headers, signal: either }, body, request);
    const { value: head } = await parts.next();
    return head ? respond(head as Response, parts, leaving) : inner(input, given);
  };
}

/** The body as text; empty for a form, a file or a stream, none of which a model's client sends. */
async function textOf(body: RequestInit["body"], source: Request | undefined): Promise<string> {
  if (typeof body === "string") return body;
  if (body instanceof ArrayBuffer || ArrayBuffer.isView(body)) return new TextDecoder().decode(body);
  return !body && source?.headers.get("content-type")?.includes("json") ? source.clone().text() : "";
}

/** Ends the work of a response that was dropped unread. */
const abandoned = new FinalizationRegistry<AsyncGenerator<Part, void>>((parts) => void parts.return());

/** A response like `head`, whose body is `parts`. */
function respond(head: Response, parts: AsyncGenerator<Part, void>, leaving: AbortController): Response {
  const encoder = new TextEncoder();
  const body = new ReadableStream<Uint8Array>({
    async pull(controller) {
      const { done, value } = await parts.next();
      if (done) controller.close();
      else controller.enqueue(typeof value === "string" ? encoder.encode(value) : (value as Uint8Array));
    },
    async cancel(reason) {
      leaving.abort(reason);
      await parts.return();
    },
  });
  abandoned.register(body, parts);
  const { status, statusText } = head;
  const response = new Response(body, { status, statusText, headers: withoutBodyHeaders(head.headers) });
  return Object.defineProperty(response, "url", { value: head.url });
}

/** These describe a body's bytes, and so do not hold for a rewritten one. */
function withoutBodyHeaders(given: Headers): Headers {
  const headers = new Headers(given);
  for (const name of ["content-length", "content-encoding", "transfer-encoding"]) headers.delete(name);
  return headers;
}
