// An agent on the Vercel AI SDK. Each argument is one user message. Needs OPENAI_API_KEY.
import { readFileSync } from "node:fs";

import { createOpenAI } from "@ai-sdk/openai";
import { generateText, jsonSchema, stepCountIs, tool } from "ai";
import { BRIDGE_TOOLS, Rewriter } from "tool-slimmer";
import { parse } from "yaml";

// The SDK runs only the tools that it was given, so the bridge is declared too, in Tool Slimmer's toolset.
const catalog = parse(readFileSync(new URL("../tools.yaml", import.meta.url), "utf8")).tools;
const bridge = BRIDGE_TOOLS.map((name) => ({ name, parameters: { type: "object" } }));
const rewriter = new Rewriter(
  { top_k: 4 },
  { toolsetOf: (name) => (BRIDGE_TOOLS.includes(name) ? "tool-slimmer" : undefined) },
);
/** @type {import("tool-slimmer").Exchange<object>} */
let exchange;

// The rewriter sits at the provider's fetch, where it sees each request and response whole.
const openai = createOpenAI({
  async fetch(url, init) {
    exchange = await rewriter.rewrite(JSON.parse(String(init?.body)), "chat-1");
    const response = await fetch(url, { ...init, body: JSON.stringify(exchange.request) });
    return response.ok ? Response.json(await exchange.unwrap(await response.json())) : response;
  },
});

/** Prints the call rather than act on it. @param {string} name @param {unknown} input */
function run(name, input) {
  console.log(`ran ${name} ${JSON.stringify(input)}`);
  return "done";
}

/** @type {import("ai").ToolSet} */
const tools = {};
for (const { name, description, parameters } of [...catalog, ...bridge]) {
  tools[name] = tool({
    description,
    inputSchema: jsonSchema(parameters),
    execute: async (input) => (await exchange.answer(name, input)) ?? run(name, input),
  });
}

/** @type {import("ai").ModelMessage[]} */
const messages = [];
for (const content of process.argv.slice(2)) {
  messages.push({ role: "user", content });
  const model = openai.chat("gpt-5-mini");
  const { text, response } = await generateText({ model, messages, tools, stopWhen: stepCountIs(20) });
  messages.push(...response.messages);
  console.log(text);
}
