/** What is done without the component: the list is filtered, and excluded calls are refused. */

import { dumps } from "../binding/documents.js";
import { dig, type Json, list, object, string, without } from "../json.js";
import { apply } from "./patch.js";
import { applies, excluded, named, type Policy, type Toolsets } from "./policy.js";
import {
  BRIDGE_TOOLS,
  definitionOf,
  FULL_TOOLS,
  functionsIn,
  omit,
  toolsIn,
  withTools,
} from "./tool-lists.js";

const GEMINI = ["toolConfig/functionCallingConfig", "tool_config", "config/tool_config", "config/toolConfig"];
const CHOICES = [
  "tool_choice",
  "function_call",
  "toolConfig/toolChoice",
  "generation_config/tool_choice",
  ...GEMINI,
];
const TOOLSET_KEYS = ["toolset", "tool_set", "namespace", "server", "mcp_server"];
const OUT_OF_ORDER =
  "That tool is not working. Your tool list now has all that you can use, so call those directly.";

/** The tools of one request under the policy, known by their exact names alone. */
export class LastResort {
  constructor(
    readonly policy: Policy,
    private readonly request: Json,
    private readonly toolsetOf?: (name: string) => string | undefined,
  ) {}

  /** The request with its own tools, less the forbidden ones and within the cap. */
  filtered(wasSlimmed: boolean): Json {
    const { tools } = toolsIn(this.request);
    const { toolsets } = this.#survey();
    const forbidden = excluded(this.policy, toolsets);
    const permitted = [...toolsets.keys()].filter((name) => !forbidden.has(name));
    const chooses = (place: string, name: string) =>
      dumps(dig(this.request, ...place.split("/"))).includes(dumps(name));
    const pins = named(this.policy.always_include, toolsets);
    const first = permitted.filter((name) => pins.has(name) || CHOICES.some((place) => chooses(place, name)));
    const cap = tools.some((tool) => dig(tool, "function")) ? this.policy.max_chat_tools : 0;
    const wanted = new Set([...new Set([...first, ...permitted])].slice(0, cap || undefined));
    const gone = [...toolsets.keys()].filter((name) => !wanted.has(name));
    if (!gone.length && !wasSlimmed) return this.request;

    const left = omit(tools, new Set(gone));
    const places = CHOICES.filter((place) => gone.some((name) => chooses(place, name)));
    const stale = places.map((place) => ({ op: "remove" as const, path: `/${place}` }));
    // Providers refuse an empty list.
    const request = apply(withTools(this.request, left.length ? left : [filler(object(tools[0]))]), stale);
    if (wasSlimmed && Array.isArray(request.messages))
      request.messages = request.messages.map((message) => withoutTraces(message, gone));
    return request;
  }

  /** What the model is told of a call, if it is forbidden or is to the bridge. */
  answer(name: string): string | undefined {
    const { functions, toolsets } = this.#survey();
    if (applies(this.policy) && BRIDGE_TOOLS.includes(name) && !toolsets.has(name)) return OUT_OF_ORDER;
    if (!toolsets.has(name)) toolsets.set(name, { stated: this.#toolsetOf(name) });
    const forbidden = excluded(this.policy, toolsets);
    // A function in a namespace is called by its own name.
    const meant = functions.filter((each) => each.name === each.opening + name).map((each) => each.name);
    const isForbidden = forbidden.has(name) || (meant.length && meant.every((each) => forbidden.has(each)));
    return isForbidden ? `${name} is switched off by the user's settings.` : undefined;
  }

  /** The request's tools, and their toolsets. */
  #survey() {
    const functions = functionsIn(toolsIn(this.request).tools);
    const toolsets: Toolsets = new Map();
    for (const { name, tool, opening } of functions) {
      const keys = definitionOf(tool);
      const stated = TOOLSET_KEYS.map((key) => string(keys[key])).find(Boolean) ?? "";
      const own = keys.server || keys.mcp_server ? stated.replace(/^(mcp-)?/, "mcp-") : stated;
      const group = opening.startsWith("mcp__") ? "" : opening.slice(0, -2);
      if (!toolsets.has(name)) toolsets.set(name, { stated: own || this.#toolsetOf(name) || group, opening });
    }
    return { functions, toolsets };
  }

  #toolsetOf(name: string): string | undefined {
    try {
      return this.toolsetOf?.(name);
    } catch {
      // This is the failure that the rewriter has warned of. Exclusions by name must still hold.
    }
  }
}

/** A tool that does nothing, in the shape of `model`. */
function filler(model: Json): Json {
  const schema = { type: "object", properties: {}, required: [] };
  const tool = { name: FULL_TOOLS, description: "No tools are available." };
  if (model.function) return { type: "function", function: { ...tool, parameters: schema } };
  if (model.input_schema) return { ...tool, input_schema: schema };
  if (model.toolSpec) return { toolSpec: { ...tool, inputSchema: { json: schema } } };
  if (model.type) return { type: "function", ...tool, parameters: schema };
  return model.name ? { ...tool, parameters: schema } : { functionDeclarations: [tool] };
}

/** `message`, or a tool's result in one, without what holds only under an earlier tool list. */
function withoutTraces(message: unknown, gone: string[]): unknown {
  const blocks = list(dig(message, "content"));
  const left = blocks.flatMap((block) => (isTrace(object(block), gone) ? [] : [withoutTraces(block, gone)]));
  const isSigned = dumps(dig(message, "reasoning_details")).includes("anthropic");
  if (blocks.every((block, at) => block === left[at]) && !isSigned) return message;
  const kind = blocks.some((block) => dig(block, "type")) && { type: "text" };
  const content = left.length ? left : [{ ...kind, text: "(left out)" }];
  return { ...without(object(message), "reasoning_details"), ...(blocks.length > 0 && { content }) };
}

/** Whether it is signed thinking, a search by Anthropic's server or a reference to one of `gone`. */
function isTrace({ type, name, tool_name, reasoningContent }: Json, gone: string[]): boolean {
  const kind = string(type === "server_tool_use" ? name : type);
  return /thinking|^tool_search_tool/.test(kind) || !!reasoningContent || gone.includes(string(tool_name));
}
