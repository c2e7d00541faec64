import { type Json, string } from "../../json.js";
import { Call } from "../call.js";
import type { Definition } from "../plan.js";
import { BlockWire } from "./blocks.js";

/** Anthropic Messages. */
export class Anthropic extends BlockWire {
  readonly name = "anthropic";

  tool({ name, description, parameters }: Definition): Json {
    return { name, description, input_schema: parameters };
  }

  protected call(block: Json) {
    return block.type === "tool_use"
      ? new Call(string(block.id), string(block.name), block.input ?? {})
      : undefined;
  }

  protected withCall(block: Json, call: Call) {
    return { ...block, name: call.name, input: call.args };
  }

  protected result(block: Json) {
    return block.type === "tool_result"
      ? { id: string(block.tool_use_id), content: block.content }
      : undefined;
  }

  protected appendToResult(block: Json, text: string) {
    return this.extended(block, "content", text);
  }

  protected isSigned(block: Json) {
    return block.type === "redacted_thinking" || (block.type === "thinking" && Boolean(block.signature));
  }
}
