/** The request formats of providers, one module each. They read and copy, and never edit in place. */

import { InputError } from "../../errors.js";
import { type Json, list, object } from "../../json.js";
import { Anthropic } from "./anthropic.js";
import type { Format, Wire } from "./base.js";
import { Bedrock } from "./bedrock.js";
import { Chat } from "./chat.js";
import { Responses } from "./responses.js";

export { type Entry, type Format, nameIn, type Wire } from "./base.js";
export { blocksOf } from "./blocks.js";

const WIRES = [new Chat(), new Anthropic(), new Responses(), new Bedrock()];

/** The format called `name`, or the one that `request` is in. */
export function wireFor(request: Json, name: Format = formatOf(request)): Wire {
  const found = WIRES.find((wire) => wire.name === name);
  if (found) return found;
  throw new InputError(`format must be one of ${WIRES.map((wire) => wire.name).join(", ")}, not '${name}'`);
}

function formatOf(request: Json): Format {
  if (request.toolConfig) return "bedrock";
  if (request.input !== undefined && request.messages === undefined) return "responses";
  return list(request.tools).some((tool) => object(tool).input_schema) ? "anthropic" : "chat";
}
