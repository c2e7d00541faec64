/** Runs the component off the page's thread, so that indexing thousands of tools never holds up a key. */

import { Catalog, load, resolveSettings, type Settings } from "../../src/binding/index.js";
import { newCache } from "../../src/lru-cache.js";
import { BRIDGE_TOOLS } from "../../src/rewriting/tool-lists.js";
import { messageOf } from "../ui/format.js";
import { forecast } from "./forecast.js";
import type { Calls, Forecast, Question, Reply, Source, Wanted } from "./types.js";

class Lacking extends Error {
  constructor(readonly wanted: Wanted) {
    super("vectors are needed");
  }
}

let source: Source;
const catalogs = newCache<Catalog>(3);
const embedded = new WeakSet<Catalog>();
const toolVectors = newCache<string>(2);
const messageVectors = newCache<string>(1_000);

function catalogUnder(changes: Partial<Settings>): Catalog {
  // Where Tool Slimmer is switched off, the page says so and shows what it would do.
  const settings = JSON.stringify({ ...source.settings, ...changes, enabled: true });
  const catalog = catalogs.get(settings) ?? new Catalog(source.catalog, settings);
  catalogs.set(settings, catalog);
  catalog.setLearned(source.learned);
  return catalog;
}

function vectorsOf(texts: string[]): Record<string, string> {
  const lacking = texts.filter((text) => !messageVectors.get(text));
  if (lacking.length) throw new Lacking({ texts: lacking, ofTools: false });
  return Object.fromEntries(texts.map((text) => [text, messageVectors.get(text) ?? ""]));
}

function forecastUnder(changes: Partial<Settings>, question: Question, embeds: boolean): Forecast {
  const catalog = catalogUnder(changes);
  const isSemantic = embeds && (changes.mode ?? source.settings.mode) === "semantic";
  if (isSemantic && !embedded.has(catalog)) {
    const texts = catalog.passages();
    const packed = toolVectors.get(JSON.stringify(texts));
    if (packed === undefined) throw new Lacking({ texts, ofTools: true });
    catalog.setVectors(packed);
    embedded.add(catalog);
  }
  return forecast(catalog, source.request, question, isSemantic ? vectorsOf : () => ({}));
}

const calls: Calls = {
  async open(given) {
    await load({ component: given.component });
    const { settings } = resolveSettings(given.settings);
    source = { ...given, settings };
    const catalog = catalogUnder({});
    const names = catalog.tools().map(({ name }) => name);
    return {
      settings,
      names: names.filter((name) => !BRIDGE_TOOLS.includes(name)),
      warnings: catalog.summary.warnings,
    };
  },

  ask(question, embeds) {
    try {
      const isChanged = Object.keys(question.settings).length > 0;
      const saved = isChanged ? forecastUnder({}, question, embeds) : undefined;
      return { forecast: forecastUnder(question.settings, question, embeds), saved };
    } catch (error) {
      if (error instanceof Lacking) return error.wanted;
      throw error;
    }
  },

  supply({ texts }, { packed, vectors = {} }) {
    if (packed !== undefined) toolVectors.set(JSON.stringify(texts), packed);
    for (const [text, vector] of Object.entries(vectors)) messageVectors.set(text, vector);
  },
};

async function answer(name: keyof Calls, values: unknown[]): Promise<Reply> {
  try {
    return { result: await (calls[name] as (...given: unknown[]) => unknown)(...values) };
  } catch (error) {
    return { error: messageOf(error) };
  }
}

onmessage = async ({ data }: MessageEvent<[keyof Calls, unknown[]]>) => {
  postMessage(await answer(...data));
};
