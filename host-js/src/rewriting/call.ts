/** A tool call, and how it is put inside a call to a bridge tool and taken out again. */

import { dumps } from "../binding/documents.js";
import { type Json, readObject } from "../json.js";

export const FIND_TOOLS = "find_tools";
export const USE_TOOL = "use_tool";
export const FULL_TOOLS = "tool_slimmer_request_full_tools";
export const HYDRATE_TOOLS = "tool_slimmer_hydrate_tools";

/** The tools that a rewriter adds to requests, and whose calls `Exchange.answer` answers. */
export const BRIDGE_TOOLS: readonly string[] = [FIND_TOOLS, USE_TOOL, FULL_TOOLS, HYDRATE_TOOLS];

/** `args` is JSON text or an object, as the wire format has it. Every method keeps that form. */
export class Call {
  constructor(
    readonly id: string,
    readonly name: string,
    readonly args: unknown,
  ) {}

  /** The arguments as JSON text. */
  get text(): string {
    return typeof this.args === "string" ? this.args : dumps(this.args);
  }

  /** What a record files this call under, counting it among the `earlier` ones. Some ids repeat. */
  filed(earlier: Map<string, number>): string {
    const key = `${this.id} ${this.name}`;
    const count = (earlier.get(key) ?? 0) + 1;
    earlier.set(key, count);
    return count === 1 ? key : `${key} ${String(count)}`;
  }

  /** The arguments as an object; an empty one if they are not valid. */
  parsed(): Json {
    return readObject(this.args) ?? {};
  }

  /** This call with another name and the arguments in `text`. */
  changed(name: string, text: string): Call {
    return new Call(this.id, name, typeof this.args === "string" ? text : JSON.parse(text));
  }

  /** The call that this one carries as `{name, arguments}`, if it does. */
  inner(): Call | undefined {
    const outer = this.parsed();
    const args = readObject(outer.arguments || {});
    return typeof outer.name === "string" && args ? this.changed(outer.name, dumps(args)) : undefined;
  }

  /** This call from a host's history, in the form that the model `made` it. */
  asMade(made: unknown): Call {
    if (!made) return this;
    if (made === "direct") return this.inner() ?? this;
    const args = made === "bridged_text" ? dumps(this.text) : this.text.trim() || "{}";
    return this.changed(USE_TOOL, `{"name":${dumps(this.name)},"arguments":${args}}`);
  }
}
