// node run.js node|chromium COMPONENT < scenarios > outputs
import { readFile } from "node:fs/promises";
import { text } from "node:stream/consumers";
import { pathToFileURL } from "node:url";

import { onPage } from "../harness/browser.js";
import { run } from "./host.js";

const [where, component] = process.argv.slice(2);
const scenarios = await text(process.stdin);

async function inChromium(page) {
  const body = await readFile(component);
  await page.route("**/component.wasm", (route) => route.fulfill({ body }));
  return page.evaluate(async (given) => {
    const host = await import("/tests/scenarios/host.js");
    return host.run(new URL("/component.wasm", location.href), given);
  }, scenarios);
}

console.log(
  await (where === "node"
    ? run(pathToFileURL(component), scenarios)
    : onPage(new URL("../../", import.meta.url), "README.md", inChromium)),
);
