import { dig, isObject, type Json, object, string, without } from "../../json.js";
import { Call } from "../call.js";
import type { Definition } from "../plan.js";
import { nameIn } from "./base.js";
import { BlockWire } from "./blocks.js";

/** Amazon Bedrock Converse. */
export class Bedrock extends BlockWire {
  readonly name = "bedrock";
  protected override readonly blank = {};

  override tools(request: Json): unknown[] {
    return super.tools(object(request.toolConfig));
  }

  override withTools(request: Json, tools: unknown[]): Json {
    return { ...request, toolConfig: { ...object(request.toolConfig), tools } };
  }

  tool({ name, description, parameters }: Definition): Json {
    return { toolSpec: { name, description, inputSchema: { json: parameters } } };
  }

  override forced(request: Json): string[] {
    return [nameIn(dig(request, "toolConfig", "toolChoice", "tool"))].filter(Boolean);
  }

  override withChoiceAmong(request: Json): Json {
    return { ...request, toolConfig: without(object(request.toolConfig), "toolChoice") };
  }

  /** Bedrock has no content that is a plain string. */
  protected override extended(holder: Json, key: string, text: string): Json {
    return super.extended({ ...holder, [key]: holder[key] ?? [] }, key, text);
  }

  protected call({ toolUse: use }: Json) {
    return isObject(use) ? new Call(string(use.toolUseId), string(use.name), use.input ?? {}) : undefined;
  }

  protected withCall(block: Json, call: Call) {
    return { ...block, toolUse: { ...object(block.toolUse), name: call.name, input: call.args } };
  }

  protected result({ toolResult: result }: Json) {
    return isObject(result) ? { id: string(result.toolUseId), content: result.content } : undefined;
  }

  protected appendToResult(block: Json, text: string) {
    return { ...block, toolResult: this.extended(object(block.toolResult), "content", text) };
  }

  protected isSigned(block: Json) {
    const reasoning = object(block.reasoningContent);
    return "redactedContent" in reasoning || Boolean(dig(reasoning, "reasoningText", "signature"));
  }
}
