/** Compiles the component once, and makes instances of it. */

import { instantiate, type Root } from "../../generated/glue.js";
import { layout } from "../../generated/layout.js";
import { ComponentError } from "../errors.js";
import { split } from "./sections.js";

export interface LoadOptions {
  /** The component's bytes, or where to get them. The default is the file in this package. */
  component?: ArrayBuffer | Uint8Array | Response | URL;
}

/**
 * The glue tries `WebAssembly.promising` on each export and discards the result. Where that is missing, V8
 * parses the glue again to word each error, which takes ten times as long as making the instance.
 */
const engine = () =>
  Object.create(WebAssembly, { promising: { value: () => undefined } }) as typeof WebAssembly;

let modules: WebAssembly.Module[] | undefined;

/**
 * Compiles the component. Await it once before anything else; all that follows is synchronous.
 * A later call does nothing, unless it gives a component, which then serves every new instance.
 */
export async function load({ component }: LoadOptions = {}): Promise<void> {
  if (modules && !component) return;
  try {
    const parts = split(await read(component ?? new URL("../../generated/selector.wasm", import.meta.url)));
    if (parts.wiring !== layout.wiring)
      throw new Error("its interface is not the one this package was built for");
    modules = await Promise.all(parts.modules.map((module) => WebAssembly.compile(module)));
  } catch (cause) {
    const fix = "give load() the selector.wasm of this version of tool-slimmer";
    throw new ComponentError(`the component cannot be loaded (${messageOf(cause)}); ${fix}`, { cause });
  }
}

/** A new instance, with a memory of its own that is freed when the instance is collected. */
export function newInstance(): Root {
  const compiled = modules;
  if (!compiled) throw new ComponentError("the component is not loaded; await load() first");
  return instantiate(
    (name) => compiled[layout.places[name] as number] as WebAssembly.Module,
    {},
    (module, imports) => new WebAssembly.Instance(module, imports),
    { shim: { globals: { WebAssembly: engine() } } },
  );
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

async function read(source: NonNullable<LoadOptions["component"]>): Promise<Uint8Array> {
  if (source instanceof URL) {
    // An import of node:fs would stop bundlers that build for browsers.
    if (source.protocol === "file:" && "process" in globalThis) {
      return process.getBuiltinModule("node:fs/promises").readFile(source);
    }
    return read(await fetch(source));
  }
  if (source instanceof Response) {
    if (!source.ok) throw new Error(`the server answered ${source.status}`);
    return read(await source.arrayBuffer());
  }
  return new Uint8Array(source);
}
