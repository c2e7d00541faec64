/** The plugin's routes, called with Hermes's auth. */

import { dig, readObject, string } from "../../src/json.js";

const ROOT = "/api/plugins/tool-slimmer";

const FAULTS: Partial<Record<number, string>> = {
  401: "Hermes no longer accepts this page's session. Reload the page.",
  404: "Hermes has not loaded the plugin's routes. Run `tool-slimmer setup`, and restart `hermes dashboard`.",
};

function authedFetch(path: string, init: RequestInit): Promise<Response> {
  const provided = window.__HERMES_PLUGIN_SDK__?.authedFetch;
  if (provided) return provided(path, init);
  const headers = new Headers(init.headers);
  headers.set("X-Hermes-Session-Token", window.__HERMES_SESSION_TOKEN__ ?? "");
  return fetch((window.__HERMES_BASE_PATH__ ?? "").replace(/\/$/, "") + path, { ...init, headers });
}

/** The Hermes profile that the tab was opened in. */
let profile: string | null = null;

/**
 * Hermes mounts the tab anew for each profile, and names that in the address. A click on the tab's own link
 * takes the name out of the address and changes nothing, so it is remembered until the next mount.
 */
export function forgetProfile(): void {
  profile = null;
}

async function call(path: string, init: RequestInit = {}): Promise<Response> {
  // Hermes puts the profile that its switcher shows in the address, but only after our effects have run.
  await Promise.resolve();
  profile ??= new URLSearchParams(location.search).get("profile") ?? "";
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

export async function get<T>(path: string): Promise<T> {
  return (await (await call(path)).json()) as T;
}

export async function post<T>(path: string, body: object = {}): Promise<T> {
  const init = {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  };
  return (await (await call(path, init)).json()) as T;
}

/** The very file that the agent loads. */
export async function component(): Promise<ArrayBuffer> {
  return (await call("/component.wasm")).arrayBuffer();
}
