/** The component, as JavaScript objects. Nothing here decides anything; `wit/api.wit` specifies each call. */

export { Catalog, resolveSettings } from "./catalog.js";
export { load, type LoadOptions } from "./engine.js";
export type {
  Explanation,
  Reason,
  Selection,
  Step,
  Summary,
  ToolInfo,
  ToolReport,
  Verdict,
} from "./results.js";
export type { ResolvedSettings, Settings } from "./settings.js";
