/** What is done without the component: the stored edits are replayed, or else the list is filtered. */

import { dumps } from "../binding/documents.js";
import type { Plan } from "../binding/generated-documents.js";
import { dig, type Json, list, object, readObject, string, without } from "../json.js";
import { apply } from "./patch.js";
import { excluded, named, type Policy, type Toolsets, words } from "./policy.js";
import {
  BRIDGE_TOOLS,
  definitionOf,
  FULL_TOOLS,
  functionsIn,
  HYDRATE_TOOLS,
  omit,
  toolsIn,
  USE_TOOL,
  withTools,
} from "./tool-lists.js";

const CHOICES = [
  "tool_choice",
  "function_call",
  "toolConfig/toolChoice",
  "toolConfig/functionCallingConfig",
  "tool_config",
  "config/tool_config",
  "config/toolConfig",
];
const TOOLSET_KEYS = ["toolset", "tool_set", "namespace", "server", "mcp_server"];

/** The tools of one request under the policy, known by their exact names alone. */
export class LastResort {
  constructor(
    readonly policy: Policy,
    private readonly request: Json,
    private readonly toolsetOf?: (name: string) => string | undefined,
  ) {}

  /** The request after the `stored` plan's edits, if they fit it and show nothing now forbidden. */
  replayed(stored: string): Json | undefined {
    const plan = readObject(stored) as Plan | undefined;
    try {
      const { forbidden, functions } = this.#survey();
      if (!plan?.applies || [...forbidden].some((name) => !plan.excluded.includes(name))) return undefined;
      const request = { ...this.request };
      const count = plan.whole_messages;
      if (typeof count === "number")
        request.messages = list(request.messages).map((each, at) =>
          at < count ? each : withoutThinking(each),
        );
      const { tools } = toolsIn(request);
      const edited = apply({ request, tools }, plan.edits).request;
      const choices = dumps(CHOICES.map((place) => dig(edited, ...place.split("/"))));
      const listed = new Set(functionsIn(toolsIn(edited).tools).map(({ name }) => name));
      const lacks = functions.some(({ name }) => !listed.has(name) && choices.includes(dumps(name)));
      return lacks ? undefined : edited;
    } catch {
      // Edits that do not fit are expected, since they were made for an earlier request.
      return undefined;
    }
  }

  /** The request with its own tools, less the forbidden ones and within the cap. */
  filtered(wasSlimmed: boolean): Json {
    const { tools } = toolsIn(this.request);
    const { toolsets, permitted } = this.#survey();
    const chooses = (place: string, name: string) =>
      dumps(dig(this.request, ...place.split("/"))).includes(dumps(name));
    const pins = named(this.policy.always_include, toolsets);
    const first = [...permitted.keys()].filter(
      (name) => pins.has(name) || CHOICES.some((place) => chooses(place, name)),
    );
    const cap = tools.some((tool) => dig(tool, "function")) ? this.policy.max_chat_tools : 0;
    const wanted = new Set([...new Set([...first, ...permitted.keys()])].slice(0, cap || undefined));
    const gone = [...toolsets.keys()].filter((name) => !wanted.has(name));
    if (!gone.length && !wasSlimmed) return this.request;

    const left = omit(tools, new Set(gone));
    const stale = CHOICES.filter((place) => gone.some((name) => chooses(place, name)));
    // Providers refuse an empty list.
    const listed = withTools(this.request, left.length ? left : [filler(object(tools[0]))]);
    const request = apply(
      listed,
      stale.map((place) => ({ op: "remove", path: `/${place}` })),
    );
    if (wasSlimmed && Array.isArray(request.messages))
      request.messages = request.messages.map(withoutThinking);
    return request;
  }

  /** Renames the `use_tool` calls in `value`, in place. In every format a call is a name beside arguments. */
  unwrap(value: unknown, permitted = this.#survey().permitted): void {
    if (typeof value !== "object" || value === null || ArrayBuffer.isView(value)) return;
    const call = value as Json;
    const key = ["arguments", "input", "args"].find((each) => call[each]);
    if (!key || typeof call.name !== "string") {
      for (const inner of Object.values(call)) this.unwrap(inner, permitted);
    } else if (call.name === USE_TOOL) {
      const { name, arguments: given, ...stray } = readObject(call[key]) ?? {};
      const args = readObject(given || {});
      if (!args || !permitted.has(string(name)) || Object.keys(stray).length) return;
      Object.assign(call, { name, [key]: typeof call[key] === "string" ? dumps(args) : args });
    }
  }

  /** Our result for a call, if it is ours to answer or is forbidden. */
  answer(name: string, args: unknown): string | undefined {
    if (name === FULL_TOOLS) {
      return dumps({ ok: true, tool_slimmer_full_tools_requested: true, message: "All tools are loaded." });
    }
    const { permitted } = this.#survey();
    if (BRIDGE_TOOLS.includes(name)) {
      const asked = words(readObject(args)?.[name === HYDRATE_TOOLS ? "tools" : "names"]);
      const schemas = [...permitted].filter(([each]) => asked.includes(each)).map(([, tool]) => dumps(tool));
      const advice = `Only exact names work at the moment. Ask for some by name, or call ${FULL_TOOLS}.`;
      return schemas.join("\n").replaceAll("<", "\\u003c") || advice;
    }
    return this.refusal(name);
  }

  /** What the model is told of a call, if it is forbidden. */
  refusal(name: string): string | undefined {
    const { functions, toolsets, forbidden } = this.#survey();
    if (!toolsets.has(name)) toolsets.set(name, { stated: this.#toolsetOf(name) });
    // A function in a namespace is called by its own name.
    const meant = functions.filter((each) => each.name === each.opening + name);
    const isForbidden =
      excluded(this.policy, toolsets).has(name) ||
      (meant.length && meant.every((each) => forbidden.has(each.name)));
    return isForbidden ? `${name} is switched off by the user's settings.` : undefined;
  }

  /** The request's tools, their toolsets, and which of them the policy forbids and permits. */
  #survey() {
    const functions = functionsIn(toolsIn(this.request).tools);
    const toolsets: Toolsets = new Map();
    for (const { name, tool, opening } of functions) {
      const keys = definitionOf(tool);
      const stated = TOOLSET_KEYS.map((key) => string(keys[key])).find(Boolean) ?? "";
      const own = keys.server || keys.mcp_server ? stated.replace(/^(mcp-)?/, "mcp-") : stated;
      const namespace = opening.startsWith("mcp__") ? "" : opening.slice(0, -2);
      if (!toolsets.has(name))
        toolsets.set(name, { stated: own || this.#toolsetOf(name) || namespace, opening });
    }
    const forbidden = excluded(this.policy, toolsets);
    const permitted = new Map(
      functions.filter(({ name }) => !forbidden.has(name)).map(({ name, tool }) => [name, tool]),
    );
    return { functions, toolsets, forbidden, permitted };
  }

  #toolsetOf(name: string): string | undefined {
    try {
      return this.toolsetOf?.(name);
    } catch {
      // This is the failure that the rewriter has warned of. Exclusions by name must still hold.
      return undefined;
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

/** Signed thinking is bound to the tools that it was made under. */
function withoutThinking(message: unknown): unknown {
  const blocks = list(dig(message, "content"));
  const left = blocks.filter(
    (block) => !string(dig(block, "type")).includes("thinking") && !dig(block, "reasoningContent"),
  );
  if (left.length === blocks.length && !dumps(dig(message, "reasoning_details")).includes("anthropic"))
    return message;
  const kind = blocks.some((block) => dig(block, "type")) && { type: "text" };
  const content = left.length ? left : [{ ...kind, text: "(thinking left out)" }];
  return { ...without(object(message), "reasoning_details"), ...(blocks.length > 0 && { content }) };
}
