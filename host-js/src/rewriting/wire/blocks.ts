/** What Anthropic and Bedrock share: calls, results and thinking are blocks of a message's content. */

import { type Json, list } from "../../json.js";
import type { Call } from "../call.js";
import { type Entry, type Rename, Wire } from "./base.js";

/** The blocks of a message or a result; none if its content is a string. */
export const blocksOf = (message: Json) => list(message.content) as Json[];

export abstract class BlockWire extends Wire {
  /** The call that `block` is, if it is one. */
  protected abstract call(block: Json): Call | undefined;

  /** `block`, which is a call, changed to `call`. */
  protected abstract withCall(block: Json, call: Call): Json;

  /** The call id and the content of `block`, if it is a result. */
  protected abstract result(block: Json): Pick<Entry, "id" | "content"> | undefined;

  /** `block`, which is a result, with `text` at its end. */
  protected abstract appendToResult(block: Json, text: string): Json;

  /** Whether `block` is signed thinking. */
  protected abstract isSigned(block: Json): boolean;

  entries(messages: Json[]): Entry[] {
    return messages.flatMap((message, at): Entry[] => {
      const { role, content } = message;
      const blocks = blocksOf(message);
      if (role === "assistant") {
        const calls = blocks.flatMap((block) => this.call(block) ?? []);
        return [
          { role, message: at, content, calls, thinking: blocks.some((block) => this.isSigned(block)) },
        ];
      }
      if (role !== "user") return [];
      const results = blocks.flatMap((block, place): Entry[] => {
        const result = this.result(block);
        return result ? [{ role: "tool", message: at, block: place, ...result }] : [];
      });
      const speaks = !results.length || blocks.some((block) => "text" in block);
      return speaks ? [...results, { role, message: at, content }] : results;
    });
  }

  override append(message: Json, entry: Entry, text: string): Json {
    if (entry.block === undefined) return super.append(message, entry, text);
    const content = blocksOf(message).map((block, at) =>
      at === entry.block ? this.appendToResult(block, text) : block,
    );
    return { ...message, content };
  }

  renameCalls(messages: Json[], rename: Rename): Json[] {
    const renamed = (block: Json) => {
      const call = this.call(block);
      const made = call && rename(call);
      return made && made !== call ? this.withCall(block, made) : block;
    };
    return messages.map((message) =>
      message.role === "assistant" && Array.isArray(message.content)
        ? { ...message, content: blocksOf(message).map(renamed) }
        : message,
    );
  }

  override withoutThinking(message: Json): Json {
    const content = blocksOf(message).filter((block) => !this.isSigned(block));
    // Providers refuse a message without content.
    return {
      ...message,
      content: content.length ? content : [{ ...this.blank, text: "(thinking left out)" }],
    };
  }
}
