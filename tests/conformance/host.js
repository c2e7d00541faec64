// Runs conformance cases on the JavaScript package, in Node or a browser.
import { Catalog, InputError, load, resolveSettings } from "../../host-js/dist/index.js";

const bits = (score) => new Uint32Array(Float32Array.of(score).buffer)[0];
const camel = (name) => name.replace(/-(.)/g, (_, letter) => letter.toUpperCase());

function report({ name, toolset, verdict, why, score, parts, matches, tokens }) {
  const addends = Object.entries(parts).map(([label, value]) => [label, bits(value)]);
  return [name, toolset, verdict, why, bits(score), addends, matches, tokens];
}

const FIELDS = {
  select: (s) => [s.names, s.reason],
  explain: (e) => [[e.names, e.reason], e.tools.map(report), e.tokensBefore, e.tokensAfter],
  plan: (step) => [step.state, step.actions],
  tools: (tools) => tools.map((t) => [t.name, t.toolset, t.description, t.tokens, t.mcp, t.excludedBy]),
};

/** The results of `cases` on the component at the URL `component`. Both are JSON text. */
export async function run(component, cases) {
  await load({ component });
  let catalog;

  function call(name, ...args) {
    if (name === "index") {
      catalog = new Catalog(...args);
      const s = catalog.summary;
      return [s.checksum, s.totalTools, s.excluded, s.trustedResults, s.warnings];
    }
    if (name === "resolve-settings") {
      const { settings, warnings } = resolveSettings(JSON.parse(args[0]), args[1]);
      return [settings, warnings];
    }
    const result = catalog[camel(name)](...args);
    return FIELDS[name]?.(result) ?? result;
  }

  const results = JSON.parse(cases).map((each) => {
    try {
      return call(...each);
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      return { error: error.name, message: error.message };
    }
  });
  return JSON.stringify(results);
}
