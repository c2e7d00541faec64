import { loadAll, YAMLException } from "js-yaml";

import { dumps } from "../../src/binding/documents.js";
import { dig, list, object } from "../../src/json.js";

const LARGEST_BYTES = 64 << 20;

/** Where a list of tools may be: in our index, an MCP reply, a provider's request or a Gemini tool. */
const PLACES = [
  [],
  ["schemas"],
  ["tools"],
  ["result", "tools"],
  ["toolConfig", "tools"],
  ["config", "tools"],
  ["functions"],
  ["functionDeclarations"],
  ["function_declarations"],
];

/** The tools document in a file of JSON, YAML or server-sent events. The component judges its entries. */
export async function readCatalog(file: File): Promise<string> {
  if (file.size > LARGEST_BYTES) throw new Error("it is over 64 MiB");
  const documents = parse(await file.text());
  const tools = documents.flatMap((each) =>
    list(PLACES.map((keys) => dig(each, ...keys)).find(Array.isArray)),
  );
  const refusal = documents
    .map((each) => dig(each, "error", "message"))
    .find((each) => typeof each === "string");
  if (!tools.length && refusal) throw new Error(`it holds a server's error instead of tools (${refusal})`);
  if (!tools.length) throw new Error("it holds no tools; give a list of tools, or {tools: [...]}");
  return dumps({ tools, toolsets: object(dig(documents[0], "toolsets")) });
}

function parse(text: string): unknown[] {
  const events = text.match(/(?<=^data:)\s*\{.*/gm);
  try {
    return (events ?? [text]).map((each): unknown => JSON.parse(each));
  } catch {
    try {
      return loadAll(text);
    } catch (error) {
      const place = error instanceof YAMLException ? ` (${error.message.split("\n")[0] ?? ""})` : "";
      throw new Error(`it is neither JSON nor YAML${place}`, { cause: error });
    }
  }
}
