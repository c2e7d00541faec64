/** What every wire format provides, with the parts that most of them share. */

import { isObject, type Json, list, object, string, without } from "../../json.js";
import type { Call } from "../call.js";
import type { Definition, Item } from "../plan.js";

export type Format = "chat" | "anthropic" | "responses" | "bedrock";
export type Rename = (call: Call) => Call;

/** A user message, an assistant message or a tool result, and where it stands. */
export interface Entry {
  role: Item["role"];
  message: number;
  /** A string or a list of content blocks. */
  content?: unknown;
  /** For a result that shares its message with others: its block. */
  block?: number;
  /** For a result: the id of its call. */
  id?: string;
  /** For an assistant message: the calls that it makes. */
  calls?: Call[];
  thinking?: boolean;
}

/**
 * `content` with `text` at the end of its last text block; `blank` is the shape of a new block.
 * Extending a block, rather than adding one, keeps a cache marker last.
 */
function withText(content: unknown, text: string, blank: Json): unknown {
  if (!Array.isArray(content)) return string(content) + text;
  const blocks = list(content);
  const at = blocks.findLastIndex((block) => typeof object(block).text === "string");
  if (at < 0) return [...blocks, { ...blank, text }];
  const last = object(blocks[at]);
  return blocks.with(at, { ...last, text: string(last.text) + text });
}

/** The name of a tool, or of a `tool_choice` target, in any format; empty where it has none. */
export function nameIn(tool: unknown): string {
  const outer = object(tool);
  const inner = outer.function ?? outer.toolSpec ?? outer.custom;
  return string((isObject(inner) ? inner : outer).name);
}

/** One request format. */
export abstract class Wire {
  abstract readonly name: Format;
  protected readonly historyKey: string = "messages";
  protected readonly systemKey: string = "system";
  protected readonly blank: Json = { type: "text" };

  tools(request: Json): unknown[] {
    return list(request.tools);
  }

  withTools(request: Json, tools: unknown[]): Json {
    return { ...request, tools };
  }

  /** A tool's definition in this format. */
  abstract tool(definition: Definition): Json;

  /** The tools that `tool_choice` names. */
  forced(request: Json): string[] {
    const choice = object(request.tool_choice);
    const targets = list(object(choice.allowed_tools ?? choice).tools);
    return (targets.length ? targets : [choice]).map(nameIn).filter(Boolean);
  }

  /** `request` with a `tool_choice` that names nothing but `names`. */
  withChoiceAmong(request: Json, names: string[]): Json {
    const choice = object(request.tool_choice);
    const given = object(choice.allowed_tools ?? choice);
    const tools = list(given.tools).filter((tool) => !nameIn(tool) || names.includes(nameIn(tool)));
    if (!tools.length) return without(request, "tool_choice");
    const allowed = { ...given, tools };
    return {
      ...request,
      tool_choice: choice.allowed_tools ? { ...choice, allowed_tools: allowed } : allowed,
    };
  }

  /** A new list of the request's messages. */
  messages(request: Json): Json[] {
    return [...list(request[this.historyKey])] as Json[];
  }

  withMessages(request: Json, messages: Json[]): Json {
    return { ...request, [this.historyKey]: messages };
  }

  /** `request` with `text` at the end of its system prompt. */
  withSystem(request: Json, text: string): Json {
    return this.extended(request, this.systemKey, text);
  }

  /** The conversation, without system messages. */
  abstract entries(messages: Json[]): Entry[];

  /** `message` with `text` at the end of `entry`. */
  append(message: Json, _entry: Entry, text: string): Json {
    return this.extended(message, "content", text);
  }

  /** `messages` with each call replaced by what `rename` returns for it. */
  abstract renameCalls(messages: Json[], rename: Rename): Json[];

  /** `message` without its signed thinking. */
  withoutThinking(message: Json): Json {
    return message;
  }

  /** `holder` with `text` at the end of the content under `key`. */
  protected extended(holder: Json, key: string, text: string): Json {
    return { ...holder, [key]: withText(holder[key], text, this.blank) };
  }
}
