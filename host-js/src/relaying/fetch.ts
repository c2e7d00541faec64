/** Slims any client's requests at its `fetch`, so that the client never sees the bridge. */

import { InputError } from "../errors.js";
import type { Json } from "../json.js";
import type { Report } from "../rewriting/exchange.js";
import { type Given, Planner, type RewriterOptions } from "../rewriting/planner.js";
import { drive } from "./driver.js";
import { type Parts, Upstream, withoutBodyHeaders } from "./upstream.js";

/** One request to the provider, as a line of the log that `tool-slimmer savings` reads. */
export interface Decision {
  timestamp: number;
  context: Json;
  metrics: Report & { selection_ms: number };
}

export interface FetchOptions extends Omit<RewriterOptions, "toolsetOf"> {
  /** Sends the requests on. The default is the global one. */
  fetch?: typeof fetch;
  /** Is given each decision. It holds no word of any message. */
  log?: (decision: Decision) => void;
}

const encoder = new TextEncoder();
const UPLOAD = /^(multipart|audio|image|video)\//;
/** Ends the work of a response that was dropped unread. */
const abandoned = new FinalizationRegistry<Parts>((parts) => void parts.return());

/** A `fetch` that slims each request to a model. `settings` has the keys of `tool_slimmer:`. */
export function createFetch(settings: Given = null, options: FetchOptions = {}): typeof fetch {
  // Ignoring it would lift the exclusions that rest on it.
  if ("toolsetOf" in options) throw new InputError("createFetch takes no toolsetOf; exclude tools by name");
  const planner = new Planner(settings, options);
  return async (input, given) => {
    const [inner, source] = [options.fetch ?? fetch, input instanceof Request ? input : undefined];
    const { method = source?.method ?? "GET", signal = source?.signal, body: own } = given ?? {};
    const headers = new Headers(given?.headers ?? source?.headers);
    const base = (globalThis as { location?: Location }).location?.href ?? "file:///";
    const url = new URL(source?.url ?? (input as string | URL), base);
    const isFile = own instanceof FormData || UPLOAD.test(headers.get("content-type") ?? "");
    const isRead = method.toUpperCase() === "POST" && !isFile && !url.pathname.includes("upload");
    if (!isRead && (own || source?.body || !/\/(responses|interactions)\//.test(url.pathname)))
      return inner(input, given);

    const content = own ?? source?.clone().body ?? undefined;
    const body = typeof content === "object" ? await new Response(content).arrayBuffer() : content;
    const leaving = new AbortController();
    const init = { method, headers, body, signal: AbortSignal.any([leaving.signal].concat(signal ?? [])) };
    const upstream = new Upstream(url, init, (sent) => inner(input, { ...given, ...sent }));
    const about = { provider: url.hostname, platform: options.platform || "library", relayed: true };
    const parts = drive(planner, upstream, ({ report, took, ...round }) => {
      const metrics = { ...(report as Report), selection_ms: took as number };
      options.log?.({ timestamp: Date.now() / 1000, context: { ...round, ...about }, metrics });
    });
    const head = (await parts.next()).value as Response | undefined;
    const isSpent = own instanceof ReadableStream || Symbol.asyncIterator in Object(own);
    if (!head) return inner(input, isSpent ? { ...given, body } : given);
    if ([204, 205, 304].includes(head.status)) return parts.return().then(() => head);

    const stream = new ReadableStream<Uint8Array>({
      async pull(controller) {
        const { done, value } = await parts.next();
        if (done) controller.close();
        else controller.enqueue(typeof value === "string" ? encoder.encode(value) : (value as Uint8Array));
      },
      async cancel(reason) {
        leaving.abort(reason);
        upstream.close();
        await parts.return();
      },
    });
    abandoned.register(stream, parts);
    const { status, statusText } = head;
    const response = new Response(stream, { status, statusText, headers: withoutBodyHeaders(head.headers) });
    return Object.defineProperty(response, "url", { value: head.url });
  };
}
