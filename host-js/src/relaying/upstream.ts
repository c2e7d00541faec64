/** One request of a client, and the provider's latest response to it. */

import type { Actions } from "../binding/generated-documents.js";

/** The names of the headers and query parameters that say who is calling, and those that change each time. */
const CREDENTIAL = /(auth(orization|entication)?|key|token|secret|password|assertion)$/i;
const PASSING = /idempotency|[cx]srf|page|websocket/i;

/** The response whose status and headers the client gets, then the chunks of its body. */
export type Parts = AsyncGenerator<Response | string | Uint8Array, void>;

export class Upstream {
  response = new Response();
  isSent = false;
  #decoder = new TextDecoder();
  #reader: ReadableStreamDefaultReader<Uint8Array> | undefined;

  constructor(
    readonly url: URL,
    readonly init: { method: string; headers: Headers; signal: AbortSignal; body?: string | ArrayBuffer },
    private readonly inner: (init: RequestInit) => Promise<Response>,
  ) {}

  /** The request's body, as base64 if it is compressed. */
  text(): string {
    const { body = "", headers } = this.init;
    if (typeof body === "string") return body;
    if (!headers.has("content-encoding")) return new TextDecoder().decode(body);
    return btoa(Array.from(new Uint8Array(body), (byte) => String.fromCharCode(byte)).join(""));
  }

  /** The `opening` document, which has no more of a credential than its scheme. */
  opening(caller: string): string {
    const [{ url, init }, name, time] = [this, crypto.randomUUID(), Date.now() / 1000];
    const headers = Object.fromEntries(init.headers);
    for (const [key, value] of init.headers) if (CREDENTIAL.test(key)) headers[key] = value.slice(0, 5);
    return JSON.stringify({ method: init.method, url, headers, caller, name, time });
  }

  /** A digest of the caller's credentials. Load balancers change cookies, so those count only alone. */
  async caller(): Promise<string> {
    const given = [...this.init.headers, ...this.url.searchParams].filter(([name]) => !PASSING.test(name));
    const cookies = given.filter(([name]) => name === "cookie");
    const keys = given.filter(([name]) => CREDENTIAL.test(name));
    const text = JSON.stringify([this.url.host, keys.length ? keys : cookies]);
    const digest = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(text));
    return Array.from(new Uint8Array(digest, 0, 16), (byte) => byte.toString(16).padStart(2, "0")).join("");
  }

  /** Sends `body`, or the client's own if that is empty. Gives the `head` document of the response. */
  async send(body: string, { headers: more = {}, delay }: Actions = {}): Promise<string> {
    this.close();
    [this.isSent, this.#decoder] = [true, new TextDecoder()];
    const sent = body ? withoutBodyHeaders(this.init.headers) : new Headers(this.init.headers);
    for (const [name, value] of Object.entries(more)) sent.set(name, value);
    if (delay) await sleep(delay, this.init.signal);
    this.response = await this.inner({ ...this.init, headers: sent, body: body || this.init.body });
    const { status, headers } = this.response;
    this.#reader = this.response.body?.getReader();
    return JSON.stringify({ status, headers: Object.fromEntries(headers) });
  }

  /** More of the response's body, unless it has ended. */
  async readText(): Promise<string | undefined> {
    const chunk = (await this.#reader?.read())?.value;
    return chunk && this.#decoder.decode(chunk, { stream: true });
  }

  async *rest(): Parts {
    for (let chunk; (chunk = (await this.#reader?.read())?.value);) yield chunk;
  }

  close(): void {
    this.#reader?.cancel().catch(() => undefined);
  }
}

/** These describe a body's bytes, and so do not hold for a rewritten one. */
export function withoutBodyHeaders(given: Headers): Headers {
  return new Headers([...given].filter(([name]) => !/^(content|transfer)-(length|encoding)$/.test(name)));
}

function sleep(seconds: number, signal: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    signal.addEventListener("abort", clearTimeout.bind(null, setTimeout(resolve, 1000 * seconds)));
    signal.addEventListener("abort", reject);
  });
}
