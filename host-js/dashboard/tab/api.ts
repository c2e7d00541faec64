/** The plugin's routes, called with Hermes's auth. */

import { dig, readObject, string } from "../../src/json.js";

const ROOT = "/api/plugins/tool-slimmer";

const FAULTS: Partial<Record<number, string>> = {
  401: "Hermes no longer accepts this page's session. Reload the page.",
  404: "Hermes has not loaded the plugin's routes. Run `hermes tool-slimmer setup`, and restart `hermes dashboard`.",
};

function authedFetch(path: string, init: RequestInit): Promise<Response> {
  const provided = window.__HERMES_PLUGIN_SDK__?.authedFetch;
  if (provided) return provided(path, init);
  const headers = new Headers(init.headers);
  headers.set("X-Hermes-Session-Token", window.__HERMES_SESSION_TOKEN__ ?? "");
  return fetch((window.__HERMES_BASE_PATH__ ?? "").replace(/\/$/, "") + path, { ...init, headers });
}

async function call(profile: string, path: string, init: RequestInit = {}): Promise<Response> {
  const scope = profile ? `${path.includes("?") ? "&" : "?"}profile=${encodeURIComponent(profile)}` : "";
  const response = await authedFetch(ROOT + path + scope, init).catch((cause: unknown) => {
    throw new Error("The dashboard's server does not answer. Is `hermes dashboard` still running?", {
      cause,
    });
  });
  if (response.ok) return response;
  const message = string(dig(readObject(await response.text()), "detail", "message"));
  throw new Error(
    message || (FAULTS[response.status] ?? `The server answered ${response.status}; see its log.`),
  );
}

/** The routes of one Hermes profile. The empty name is the profile that the dashboard was started in. */
export class Api {
  readonly #profile: string;

  constructor(profile: string) {
    this.#profile = profile;
  }

  async get<T>(path: string): Promise<T> {
    return (await (await call(this.#profile, path)).json()) as T;
  }

  async post<T>(path: string, body: object): Promise<T> {
    const init = {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify(body),
    };
    return (await (await call(this.#profile, path, init)).json()) as T;
  }

  /** The very file that the agent loads. */
  async component(): Promise<ArrayBuffer> {
    return (await call(this.#profile, "/component.wasm")).arrayBuffer();
  }
}
