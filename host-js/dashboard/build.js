// `tab FOLDER` bundles the dashboard's tab there. `page FILE` writes the static preview as one HTML file.
import { mkdir, readFile, writeFile } from "node:fs/promises";
import { dirname, resolve } from "node:path";

import { build } from "esbuild";
import { load } from "js-yaml";

const here = import.meta.dirname;
const read = (path, encoding = "utf8") => readFile(resolve(here, path), encoding);

/** Hermes renders the tab, so the tab must use Hermes's own copy of React. */
const HERMES_REACT = {
  react: "module.exports = window.__HERMES_PLUGIN_SDK__.React",
  "react/jsx-runtime": `import React from "react";
    export const Fragment = React.Fragment;
    export const jsx = (type, props, key) => React.createElement(type, { ...props, key });
    export const jsxs = jsx;`,
};
const hermesReact = {
  name: "hermes-react",
  setup(bundler) {
    bundler.onResolve({ filter: /^react(\/jsx-runtime)?$/ }, ({ path }) => ({ path, namespace: "hermes" }));
    bundler.onLoad({ filter: /./, namespace: "hermes" }, ({ path }) => ({ contents: HERMES_REACT[path] }));
  },
};

/** The script and the style sheet of `entry`, with each of `constants` written in. */
async function bundle(entry, constants = {}, plugins = []) {
  // The component is always handed over as bytes, so the package never looks for it by its own URL.
  const values = Object.entries({ ...constants, "import.meta.url": "" });
  const { outputFiles } = await build({
    absWorkingDir: here,
    entryPoints: [entry],
    outdir: "out",
    define: Object.fromEntries(values.map(([name, value]) => [name, JSON.stringify(value)])),
    plugins,
    bundle: true,
    format: "iife",
    minify: true,
    target: ["chrome119", "firefox128", "safari18"],
    write: false,
  });
  const text = (ending) => outputFiles.find(({ path }) => path.endsWith(ending))?.text;
  return { script: text(".js"), style: text(".css") };
}

async function write(path, text) {
  await mkdir(dirname(path), { recursive: true });
  await writeFile(path, text);
}

const [kind, target] = process.argv.slice(2);
if (!["tab", "page"].includes(kind) || !target) throw new Error("usage: build.js tab FOLDER | page FILE");
const WORKER_SOURCE = (await bundle("preview/worker.ts")).script;

if (kind === "tab") {
  const { script, style } = await bundle("tab/main.ts", { WORKER_SOURCE }, [hermesReact]);
  const banner = "/* Built from host-js/dashboard by `make dashboard`. */\n";
  await write(resolve(target, "index.js"), banner + script);
  await write(resolve(target, "style.css"), banner + style);
} else {
  const { script, style } = await bundle("page/main.tsx", {
    WORKER_SOURCE,
    COMPONENT_BASE64: await read("../generated/selector.wasm", "base64"),
    EXAMPLE_CATALOG: JSON.stringify(load(await read("../../examples/tools.yaml"))),
  });
  const parts = { style: `<style>${style}</style>`, script: `<script>${script}</script>` };
  const page = await read("page/index.html");
  await write(
    resolve(target),
    page.replace(/<!-- (style|script) -->/g, (_, name) => parts[name]),
  );
}
