// An agent on the Vercel AI SDK. Needs OPENAI_API_KEY.
import { readFileSync } from "node:fs";

import { createOpenAI } from "@ai-sdk/openai";
import { generateText, jsonSchema, stepCountIs, streamText, tool } from "ai";
import { createFetch } from "tool-slimmer";
import { parse } from "yaml";

const openai = createOpenAI({ fetch: createFetch() });

/** Prints the call rather than act on it. @param {string} name @param {unknown} input */
function run(name, input) {
  console.log(`\nran ${name} ${JSON.stringify(input)}`);
  return "done";
}

/** @type {import("ai").ToolSet} */
const tools = {};
const catalog = parse(readFileSync(new URL("../tools.yaml", import.meta.url), "utf8")).tools;
for (const { name, description, parameters } of catalog) {
  tools[name] = tool({
    description,
    inputSchema: jsonSchema(parameters),
    execute: (input) => run(name, input),
  });
}

/** @type {import("ai").ModelMessage[]} */
const messages = [];
for (const content of process.argv.slice(2).filter((word) => !word.startsWith("--"))) {
  messages.push({ role: "user", content });
  const options = { model: openai("gpt-5-mini"), messages, tools, stopWhen: stepCountIs(20) };
  const result = process.argv.includes("--stream") ? streamText(options) : await generateText(options);
  for await (const text of "textStream" in result ? result.textStream : [result.text])
    process.stdout.write(text);
  messages.push(...(await result.response).messages);
  console.log();
}
