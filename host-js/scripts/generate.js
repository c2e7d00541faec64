// Fills generated/ with the committed component, jco's glue and types for it, and the one library in use.
import { mkdir, readFile, rm, writeFile } from "node:fs/promises";
import { fileURLToPath } from "node:url";

import { transpileBytes } from "@bytecodealliance/jco-transpile";
import { build, transform } from "esbuild";

const root = new URL("../", import.meta.url);
const read = (path) => readFile(new URL(path, root));

async function write(path, contents) {
  const url = new URL(path, root);
  await mkdir(new URL(".", url), { recursive: true });
  await writeFile(url, contents);
}

/** The package's own parser, which tsc cannot compile until this script has run. */
async function importSections() {
  const { code } = await transform(await read("src/binding/sections.ts"), { loader: "ts" });
  return import(`data:text/javascript,${encodeURIComponent(code)}`);
}

/** Minifies the glue, and takes out a file loader that is never called but that bundlers would refuse. */
function forBrowsers(glue) {
  return bundled({
    stdin: { contents: glue },
    alias: { "node:fs/promises": "data:text/javascript,export default null" },
  });
}

async function bundled(options) {
  const { outputFiles } = await build({
    ...options,
    bundle: true,
    format: "esm",
    minify: true,
    target: "es2022",
    write: false,
  });
  return outputFiles[0].contents;
}

/** lru-cache is bundled, so that the package needs no dependency, and a page no further import map. */
function cacheLibrary() {
  return bundled({
    stdin: { contents: 'export { LRUCache } from "lru-cache";', resolveDir: fileURLToPath(root) },
    banner: { js: "/*! lru-cache, by Isaac Z. Schlueter: https://blueoakcouncil.org/license/1.0.0 */" },
  });
}

const component = await read("../host-python/tool_slimmer/binding/selector.wasm");
const { modules, wiring } = (await importSections()).split(component);
const { files } = await transpileBytes(component, {
  name: "glue",
  instantiation: "async",
  nodejsCompat: false,
  noComponentErrorWrapping: false,
  emitTypescriptDeclarations: true,
});

// The package ships the component alone, so each core module that the glue asks for must be found in it.
const places = {};
for (const [name, contents] of Object.entries(files).filter(([name]) => name.endsWith(".wasm"))) {
  places[name] = modules.findIndex((module) => Buffer.compare(module, contents) === 0);
  if (places[name] < 0) throw new Error(`jco made ${name}, which is not a section of the component`);
}

for (const folder of ["dist", "generated"]) await rm(new URL(folder, root), { recursive: true, force: true });
for (const [name, contents] of Object.entries(files).filter(([name]) => name.endsWith(".d.ts"))) {
  await write(`generated/${name}`, `/// <reference lib="esnext.disposable" />\n${Buffer.from(contents)}`);
}
await write("generated/glue.js", await forBrowsers(files["glue.js"]));
await write("generated/layout.js", `export const layout = ${JSON.stringify({ places, wiring })};\n`);
await write(
  "generated/layout.d.ts",
  "export const layout: { places: Record<string, number>; wiring: number };\n",
);
await write("generated/lru-cache.js", await cacheLibrary());
await write("generated/lru-cache.d.ts", 'export { LRUCache } from "lru-cache";\n');
await write("generated/selector.wasm", component);
await write("LICENSE", await read("../LICENSE"));
