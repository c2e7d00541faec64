// A chat provider for the tests of createFetch.

export const URL = "https://provider.invalid/v1/chat/completions";

export const call = (id, name, args) => ({
  tool_calls: [{ index: 0, id, type: "function", function: { name, arguments: JSON.stringify(args) } }],
});
export const FIND = call("a", "find_tools", { query: "zebra invoice" });
export const USE = call("b", "use_tool", { name: "send_invoice", arguments: { customer: "Åse" } });

/** A provider that gives one of `replies` a request, streamed a byte at a time if it is asked to. */
export function provider(...replies) {
  const sent = [];
  async function fetch(_, init) {
    const [body, reply] = [readBody(init.body), replies.shift() ?? { content: "ok" }];
    sent.push({ ...body, init });
    if (reply instanceof Response) return reply;
    if (reply instanceof Error) throw reply;
    const choice = { index: 0, finish_reason: reply.tool_calls ? "tool_calls" : "stop" };
    const usage = { prompt_tokens: 10, completion_tokens: 1 };
    if (!body.stream)
      return Response.json({ choices: [{ ...choice, message: { role: "assistant", ...reply } }], usage });
    const events = [
      ...Object.entries(reply).map(([key, value]) => ({ choices: [{ index: 0, delta: { [key]: value } }] })),
      { choices: [{ ...choice, delta: {} }], usage },
    ];
    const text = events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join("") + "data: [DONE]\n\n";
    return new Response(ReadableStream.from(Array.from(Buffer.from(text), (byte) => Uint8Array.of(byte))), {
      headers: { "content-type": "text/event-stream" },
    });
  }
  return { fetch, sent };
}

export const post = (body, headers) => ({ method: "POST", body: JSON.stringify(body), headers });

const readBody = (body) => (typeof body === "string" ? JSON.parse(body) : {});
