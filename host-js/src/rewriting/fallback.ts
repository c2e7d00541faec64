/** What is sent when the component fails: the stored plan, else the request less what is forbidden. */

import { dumps } from "../binding/documents.js";
import { type Call, FIND_TOOLS, FULL_TOOLS, HYDRATE_TOOLS, USE_TOOL } from "./call.js";
import type { Actions, Outcome } from "./plan.js";
import { namesIn, type Policy } from "./policy.js";
import type { ConversationRecord } from "./store.js";
import type { Outgoing, View } from "./view.js";

/** Providers refuse an empty list. */
const FILLER = { name: FULL_TOOLS, description: "No tools are available.", parameters: { type: "object" } };

/** The request under the stored plan, cut to what still fits; nothing once the model asks for all tools. */
export function replay(view: View, record: ConversationRecord, policy: Policy): Outgoing | undefined {
  if (!record.plan) return undefined;
  const plan = JSON.parse(record.plan) as Actions;
  const since = view.entries.slice(plan.items).flatMap((entry) => entry.calls ?? []);
  if (!plan.apply || since.some((call) => call.name === FULL_TOOLS)) return undefined;
  if (plan.search && view.wire.name !== "anthropic") return undefined;
  const send = [...new Set([...plan.send, ...view.forced])].filter((name) => !policy.excluded.has(name));
  const changed = dumps(send) !== dumps(plan.send);
  const edits = {
    ...plan,
    send,
    search: plan.search && {
      ...plan.search,
      defer: plan.search.defer.filter((name) => !view.forced.includes(name)),
      refer: plan.search.refer.filter(({ item }) => view.entries[item]?.role === "tool"),
    },
    attach: plan.attach.filter(({ item }) => (view.entries[item]?.role ?? "assistant") !== "assistant"),
    drop_thinking: thinking(view).filter((at) => changed || plan.drop_thinking.includes(at)),
  };
  const outgoing = view.apply(edits, record.calls);
  return view.wire.tools(outgoing.request).length ? outgoing : undefined;
}

/** The request with its own tools, less the forbidden ones and within the cap. */
export function sendPermitted(view: View, record: ConversationRecord, policy: Policy): Outgoing | undefined {
  if (!view.names.some(Boolean)) return undefined;
  const { always_include: pins, max_chat_tools: cap } = policy.settings;
  const permitted = [...new Set(view.names)].filter((name) => name && !policy.excluded.has(name));
  const first = permitted.filter((name) => pins.includes(name) || view.forced.includes(name));
  const wanted = [...new Set([...first, ...permitted])];
  const kept = new Set(view.wire.name === "chat" && cap ? wanted.slice(0, cap) : wanted);
  const send = permitted.filter((name) => kept.has(name));
  const listed = send.length ? { send, define: [] } : { send: [FULL_TOOLS], define: [FILLER] };
  return view.apply({ ...listed, attach: [], drop_thinking: record.plan ? thinking(view) : [] }, "");
}

function thinking(view: View): number[] {
  return view.entries.flatMap((entry, at) => (entry.thinking ? [at] : []));
}

/** What becomes of calls, by exact names alone, so that a replayed plan's bridge still works. */
export function routeByName(
  { tools, names }: Pick<View, "tools" | "names">,
  policy: Policy,
  calls: Call[],
): Outcome[] {
  const permitted = new Map(names.map((name, at) => [name, tools[at]]));
  for (const name of ["", ...policy.excluded]) permitted.delete(name);

  const answer = (call: Call): string | null => {
    if (call.name === FULL_TOOLS) {
      return dumps({ ok: true, tool_slimmer_full_tools_requested: true, message: "All tools are loaded." });
    }
    if ([FIND_TOOLS, USE_TOOL, HYDRATE_TOOLS].includes(call.name)) {
      const asked = namesIn(call.parsed()[call.name === HYDRATE_TOOLS ? "tools" : "names"]).filter((name) =>
        permitted.has(name),
      );
      const schemas = asked.map((name) => dumps(permitted.get(name))).join("\n");
      const advice = `Only exact names work at the moment. Ask for some by name, or call ${FULL_TOOLS}.`;
      return schemas.replaceAll("<", "\\u003c") || advice;
    }
    return policy.excluded.has(call.name) ? `${call.name} is switched off by the user's settings.` : null;
  };

  return calls.map((given) => {
    const inner = given.name === USE_TOOL ? given.inner() : undefined;
    const call = inner && permitted.has(inner.name) && inner.name !== USE_TOOL ? inner : given;
    const made = call === given ? null : "bridged";
    const known = permitted.has(call.name);
    return {
      name: call.name,
      arguments: call.text,
      made,
      answer: answer(call),
      known,
      missed: false,
      found: [],
    };
  });
}
