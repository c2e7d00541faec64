/** Keeps the exclusions for a request that the component could not take. */

import { dumps } from "../binding/documents.js";
import { readObject } from "../json.js";
import { LastResort } from "../rewriting/fallback.js";
import type { Planner } from "../rewriting/planner.js";
import { applies, excludes } from "../rewriting/policy.js";
import { BRIDGE_TOOLS, toolsIn } from "../rewriting/tool-lists.js";
import type { Parts, Upstream } from "./upstream.js";

const TO_A_MODEL =
  /(completions|messages|responses|interactions|generatecontent|rawpredict|converse|-stream)\/?$/i;
/** In every format a call has its tool under this key. In a model's text the quotes would be escaped. */
const NAME = /(?<="name"\s*:\s*")[^"\\]+(?=")/g;

export async function* lastResort(planner: Planner, upstream: Upstream): Parts {
  const [policy, { pathname }] = [await planner.policy(), upstream.url];
  // A compressed body does not parse, and a signed one cannot be changed.
  const isSigned = upstream.init.headers.get("authorization")?.startsWith("AWS4-");
  const body = isSigned ? undefined : readObject(upstream.text());
  const tools = body && (await planner.attempt(() => toolsIn(body).tools));
  if (!tools && excludes(policy) && TO_A_MODEL.test(pathname))
    return yield* refuse("cannot keep its exclusions, because it cannot read the request");
  if (!tools?.length && !(excludes(policy) && /\/(responses|interactions)/.test(pathname))) return;

  const resort = new LastResort(policy, (tools && body) ?? {});
  const left = applies(policy) && tools?.length ? resort.filtered(!!(await planner.remembered())) : body;
  await upstream.send(left === body ? "" : dumps(left));
  const isStream = upstream.response.headers.get("content-type")?.includes("event-stream");
  if (isStream || !excludes(policy)) yield upstream.response;
  if (!excludes(policy)) return yield* upstream.rest();
  // A stream is checked line by line, and any other body whole.
  for (let held = "", hasEnded = false; !hasEnded;) {
    const text = await upstream.readText();
    [held, hasEnded] = [held + (text ?? ""), text === undefined];
    const output = held.slice(0, hasEnded ? undefined : isStream ? held.lastIndexOf("\n") + 1 : 0);
    held = held.slice(output.length);
    if ([...new Set(output.match(NAME))].some((name) => !BRIDGE_TOOLS.includes(name) && resort.answer(name)))
      return yield* refuse("blocked a call to a tool that its settings exclude", isStream);
    if (hasEnded && !isStream) yield upstream.response;
    if (output) yield output;
  }
}

function refuse(cause: string, isStream = false): (Response | string)[] {
  const message = `Tool Slimmer ${cause}. Mend what its warning names, or remove the exclusions.`;
  const error = dumps({ error: { type: "invalid_request_error", code: 400, message }, type: "error" });
  return isStream ? [`\n\nevent: error\ndata: ${error}\n\n`] : [Response.json(null, { status: 400 }), error];
}
