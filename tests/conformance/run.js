// node run.js conformance|scenarios node|chromium COMPONENT < inputs > outputs
import { readFile } from "node:fs/promises";
import { text } from "node:stream/consumers";
import { pathToFileURL } from "node:url";

import { onPage } from "../harness/browser.js";

const [suite, where, component] = process.argv.slice(2);
const inputs = await text(process.stdin);

async function inChromium(page) {
  const body = await readFile(component);
  await page.route("**/component.wasm", (route) => route.fulfill({ body }));
  return page.evaluate(
    async ([path, given]) => (await import(path)).run(new URL("/component.wasm", location.href), given),
    [`/tests/${suite}/host.js`, inputs],
  );
}

console.log(
  await (where === "node"
    ? (await import(`../${suite}/host.js`)).run(pathToFileURL(component), inputs)
    : onPage(new URL("../../", import.meta.url), "README.md", inChromium)),
);
