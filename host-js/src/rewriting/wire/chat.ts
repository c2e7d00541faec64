import { dig, type Json, list, object, string, without } from "../../json.js";
import { Call } from "../call.js";
import type { Definition } from "../plan.js";
import { type Entry, type Rename, Wire } from "./base.js";

function callOf(made: unknown): Call {
  const { name, arguments: args } = object(dig(made, "function"));
  return new Call(string(dig(made, "id")), string(name), args ?? "");
}

/** Whether a reasoning detail, as gateways relay it, is Claude's signed thinking. */
function isSigned(detail: unknown): boolean {
  return string(dig(detail, "format")).startsWith("anthropic");
}

/** OpenAI Chat Completions, which most other providers and local servers speak too. */
export class Chat extends Wire {
  readonly name = "chat";

  tool({ name, description, parameters }: Definition): Json {
    return { type: "function", function: { name, description, parameters } };
  }

  override withSystem(request: Json, text: string): Json {
    const messages = this.messages(request);
    const system = ["system", "developer"].includes(string(messages[0]?.role)) ? messages.shift() : undefined;
    return this.withMessages(request, [
      this.extended(system ?? { role: "system" }, "content", text),
      ...messages,
    ]);
  }

  entries(messages: Json[]): Entry[] {
    return messages.flatMap((message, at): Entry[] => {
      const { role, content } = message;
      if (role === "user") return [{ role, message: at, content }];
      if (role === "tool") return [{ role, message: at, content, id: string(message.tool_call_id) }];
      if (role !== "assistant") return [];
      const calls = list(message.tool_calls).map(callOf);
      return [
        { role, message: at, content, calls, thinking: list(message.reasoning_details).some(isSigned) },
      ];
    });
  }

  renameCalls(messages: Json[], rename: Rename): Json[] {
    const names = new Map<unknown, string>();
    const renamed = (made: Json): Json => {
      const call = callOf(made);
      const changed = made.function ? rename(call) : call;
      if (changed === call) return made;
      names.set(call.id, changed.name);
      return { ...made, function: { ...object(made.function), name: changed.name, arguments: changed.args } };
    };
    return messages.map((message) => {
      if (list(message.tool_calls).length) {
        names.clear();
        return { ...message, tool_calls: (message.tool_calls as Json[]).map(renamed) };
      }
      // Some providers match a result to its call by name.
      const name = names.get(message.tool_call_id);
      return name && "name" in message ? { ...message, name } : message;
    });
  }

  override withoutThinking(message: Json): Json {
    return without(message, "reasoning_details");
  }
}
