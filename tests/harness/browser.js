// Opens a folder's files in Chromium, as a static server on localhost would give them.
import { readFile } from "node:fs/promises";
import { extname } from "node:path";

import { launch } from "../../host-js/scripts/chromium.js";

const TYPES = { ".html": "text/html", ".js": "text/javascript" };

/** What `use` makes of the page at `path` under the folder at the URL `root`. An error in the page rejects. */
export async function onPage(root, path, use) {
  const browser = await launch();
  try {
    const page = await browser.newPage();
    const failure = new Promise((_, reject) => page.on("pageerror", reject));
    await page.route("**/*", async (route) => {
      const { pathname } = new URL(route.request().url());
      const body = await readFile(new URL(`.${pathname}`, root)).catch(() => undefined);
      await route.fulfill({
        status: body ? 200 : 404,
        contentType: TYPES[extname(pathname)] ?? "text/plain",
        body,
      });
    });
    return await Promise.race([page.goto(`http://localhost/${path}`).then(() => use(page)), failure]);
  } finally {
    await browser.close();
  }
}
