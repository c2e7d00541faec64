/** Puts the router's question to a small model, and never waits past the deadline or rejects. */

import { describe, SettingsError, ToolSlimmerError } from "./errors.js";
import { dig, type Json, list, string } from "./json.js";

/** A chat request, and a JSON Schema that its reply should fit. */
export interface Question {
  messages: { role: "system" | "user"; content: string }[];
  max_tokens: number;
  schema: Json;
}

/** The settings under `router` that say whom to ask. */
export interface RouterSettings {
  model: string;
  base_url: string;
  api_key_env: string;
  timeout_seconds: number;
}

/** Gives the text of a model's reply. `signal` aborts at the deadline. */
export type Classifier = (
  question: Question,
  settings: RouterSettings,
  signal: AbortSignal,
) => string | Promise<string>;

/** A timer set for longer fires at once. */
const LONGEST_WAIT_MILLISECONDS = 2 ** 31 - 1;

/** The `route` input of wit/rewriting.wit: from `router.base_url` if that is set, else from `otherwise`. */
export async function ask(
  question: Question,
  settings: RouterSettings,
  otherwise: Classifier | undefined,
  warn: (message: string) => void,
): Promise<Json> {
  const classifier = settings.base_url || !otherwise ? askEndpoint : otherwise;
  const deadline = new AbortController();
  const late = new Promise<never>((_, reject) => {
    deadline.signal.onabort = reject;
  });
  const wait = Math.min(settings.timeout_seconds * 1000, LONGEST_WAIT_MILLISECONDS);
  const timer = setTimeout(() => {
    deadline.abort();
  }, wait);
  try {
    return { answer: string(await Promise.race([classifier(question, settings, deadline.signal), late])) };
  } catch (error) {
    if (deadline.signal.aborted) return { failure: "timeout" };
    warn(`the router's classifier failed: ${describe(error)}`);
    return { failure: "unavailable" };
  } finally {
    clearTimeout(timer);
  }
}

async function askEndpoint(
  question: Question,
  settings: RouterSettings,
  signal: AbortSignal,
): Promise<string> {
  const base = settings.base_url.replace(/(\/chat\/completions)?\/*$/, "");
  if (!/^https?:\/\//.test(base)) {
    throw new SettingsError("set router.base_url to the http:// or https:// address of a chat endpoint");
  }
  const key = "process" in globalThis ? process.env[settings.api_key_env]?.trim() : undefined;
  const headers = { "Content-Type": "application/json", ...(key ? { Authorization: `Bearer ${key}` } : {}) };
  const post = (body: Json) =>
    fetch(`${base}/chat/completions`, { method: "POST", headers, body: JSON.stringify(body), signal });

  const { messages, max_tokens, schema } = question;
  const body = { model: settings.model, messages, max_tokens, temperature: 0 };
  const format = { type: "json_schema", json_schema: { name: "route", strict: true, schema } };
  let response = await post({ ...body, response_format: format });
  // Not every server takes a schema.
  if ([400, 422].includes(response.status)) response = await post(body);
  if (!response.ok) throw new ToolSlimmerError(`router.base_url answered ${response.status}`);
  return string(dig(list(dig(await response.json(), "choices"))[0], "message", "content"));
}
