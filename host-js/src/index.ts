/**
 * Send a model only the tool schemas that a conversation needs.
 *
 * After `await load()`, `Selector` ranks a catalog for a message, and `Rewriter` slims provider requests
 * without losing the prompt cache. `createFetch` does that inside any client, and loads by itself.
 */

export * from "./binding/index.js";
export type { Classifier, Question, RouterSettings } from "./classifier.js";
export type { Embed, Progress } from "./embedder.js";
export { ComponentError, InputError, LimitError, SettingsError, ToolSlimmerError } from "./errors.js";
export { createFetch, type Decision, type FetchOptions } from "./relaying/fetch.js";
export * from "./selector.js";
export * from "./rewriting/index.js";
