import { type Json, string } from "../../json.js";
import { Call } from "../call.js";
import type { Definition } from "../plan.js";
import { type Entry, type Rename, Wire } from "./base.js";

function callOf(item: Json): Call {
  return new Call(string(item.call_id), string(item.name), item.arguments ?? "");
}

/** OpenAI Responses. */
export class Responses extends Wire {
  readonly name = "responses";
  protected override readonly historyKey = "input";
  protected override readonly systemKey = "instructions";
  protected override readonly blank = { type: "input_text" };

  tool({ name, description, parameters }: Definition): Json {
    return { type: "function", name, description, strict: false, parameters };
  }

  override messages(request: Json): Json[] {
    return typeof request.input === "string"
      ? [{ role: "user", content: request.input }]
      : super.messages(request);
  }

  entries(messages: Json[]): Entry[] {
    return messages.flatMap((item, at): Entry[] => {
      const { type, role, content } = item;
      if (type === "function_call") return [{ role: "assistant", message: at, calls: [callOf(item)] }];
      if (type === "function_call_output") {
        return [{ role: "tool", message: at, content: item.output, id: string(item.call_id) }];
      }
      return role === "user" || role === "assistant" ? [{ role, message: at, content }] : [];
    });
  }

  override append(message: Json, entry: Entry, text: string): Json {
    return this.extended(message, entry.role === "tool" ? "output" : "content", text);
  }

  renameCalls(messages: Json[], rename: Rename): Json[] {
    return messages.map((item) => {
      if (item.type !== "function_call") return item;
      const call = callOf(item);
      const changed = rename(call);
      return changed === call ? item : { ...item, name: changed.name, arguments: changed.args };
    });
  }
}
