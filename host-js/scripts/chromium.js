// Finds and launches Chromium for the tests. Run as a program, it installs Debian's package if there is no
// Chromium, and prints the browser's path.
import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";

const NAMES = ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable"];
const MISSING = "The browser tests need Chromium. Install it, or set CHROMIUM to its or Chrome's full path.";
const QUIET = ["--disable-gpu", "--disable-quic", "--disable-component-update", "--disable-sync"];

function onPath(name) {
  return (process.env.PATH ?? "")
    .split(delimiter)
    .map((folder) => join(folder, name))
    .find(existsSync);
}

function find() {
  const chosen = process.env.CHROMIUM;
  if (chosen && !existsSync(chosen)) throw new Error(`CHROMIUM is ${chosen}, which does not exist.`);
  return chosen || NAMES.map(onPath).find(Boolean);
}

/** Installs Debian's package, where this user may. */
function install() {
  if (!onPath("apt-get") || process.getuid?.() !== 0) return;
  const options = {
    env: { ...process.env, DEBIAN_FRONTEND: "noninteractive" },
    stdio: ["ignore", "ignore", 2],
  };
  execFileSync("apt-get", ["update", "-qq"], options);
  execFileSync("apt-get", ["install", "-qqy", "--no-install-recommends", "chromium"], options);
}

/** A headless Playwright `Browser`. */
export async function launch() {
  const executablePath = find();
  if (!executablePath) throw new Error(MISSING);
  const { chromium } = await import("playwright-core");
  return chromium.launch({ executablePath, args: QUIET });
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  try {
    if (!find()) install();
    if (!find()) throw new Error(MISSING);
    console.log(find());
  } catch (error) {
    console.error(error.message);
    process.exitCode = 1;
  }
}
