/** Reads and renames the calls in a whole response, in any format. */

import { dig, type Json, list, object, string } from "../json.js";
import { Call } from "./call.js";
import type { Usage } from "./plan.js";

/** A call, and how to put another in its place. */
export interface Slot {
  call: Call;
  write(call: Call): void;
}

/** The function calls of `response`, in order. */
export function slots(response: unknown): Slot[] {
  const under = (value: unknown, ...path: string[]) => list(dig(value, ...path)).map(object);
  const chat = under(response, "choices").flatMap((choice) => under(choice, "message", "tool_calls"));
  const anthropic = under(response, "content").filter(({ type }) => type === "tool_use");
  const responses = under(response, "output").filter(({ type }) => type === "function_call");
  const bedrock = under(response, "output", "message", "content").map(({ toolUse }) => object(toolUse));
  return [
    ...chat.map((made) => slot(made.id, object(made.function), "arguments")),
    ...anthropic.map((block) => slot(block.id, block, "input")),
    ...responses.map((item) => slot(item.call_id, item, "arguments")),
    ...bedrock.map((use) => slot(use.toolUseId, use, "input")),
  ].filter(({ call }) => call.name);
}

function slot(id: unknown, holder: Json, key: "arguments" | "input"): Slot {
  return {
    call: new Call(string(id), string(holder.name), holder[key] ?? (key === "arguments" ? "" : {})),
    write: (call) => Object.assign(holder, { name: call.name, [key]: call.args }),
  };
}

export function usage(response: unknown): Usage | undefined {
  const count = (...paths: string[]) => {
    const values = paths.map((path) => dig(response, "usage", ...path.split(".")));
    return values.find((value): value is number => typeof value === "number" && value > 0) ?? 0;
  };
  const details = (key: string) => [`prompt_tokens_details.${key}`, `input_tokens_details.${key}`];
  const read = count(
    ...details("cached_tokens"),
    "cache_read_input_tokens",
    "cacheReadInputTokens",
    "prompt_cache_hit_tokens",
  );
  const written = count(
    ...details("cache_write_tokens"),
    "cache_creation_input_tokens",
    "cacheWriteInputTokens",
  );
  const given = count("prompt_tokens", "input_tokens", "inputTokens");
  const output = count("completion_tokens", "output_tokens", "outputTokens");
  if (!(given || read || written || output)) return undefined;
  // OpenAI's formats count cached tokens within the prompt; Anthropic's and Bedrock's count them beside it.
  const within = count("prompt_tokens") || dig(response, "usage", "input_tokens_details");
  return {
    input_tokens: within ? Math.max(given - read - written, 0) : given,
    cache_read_tokens: read,
    cache_write_tokens: written,
    output_tokens: output,
  };
}
