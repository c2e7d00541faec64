import { load, YAMLException } from "js-yaml";

import { dumps } from "../../src/binding/documents.js";
import { dig, isObject, list, object } from "../../src/json.js";

const LARGEST_BYTES = 64 << 20;

/** The tools document in a file of JSON or YAML: a list, `{tools}`, an MCP `tools/list` reply or our index. */
export async function readCatalog(file: File): Promise<string> {
  if (file.size > LARGEST_BYTES) throw new Error("it is over 64 MiB");
  const parsed = parse(await file.text());
  const found = [parsed, dig(parsed, "schemas"), dig(parsed, "tools"), dig(parsed, "result", "tools")];
  const tools = list(found.find(Array.isArray));
  if (!tools.some(isObject)) throw new Error("it holds no tools; give a list of tools, or {tools: [...]}");
  return dumps({ tools, toolsets: object(dig(parsed, "toolsets")) });
}

function parse(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    try {
      return load(text);
    } catch (error) {
      const place = error instanceof YAMLException ? ` (${error.message.split("\n")[0] ?? ""})` : "";
      throw new Error(`it is neither JSON nor YAML${place}`, { cause: error });
    }
  }
}
