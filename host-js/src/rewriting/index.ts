/** Applies the component's plans to provider requests and responses, for any agent framework. */

export type { Usage } from "../binding/generated-documents.js";
export { BRIDGE_TOOLS } from "./tool-lists.js";
export type { Exchange, Report } from "./exchange.js";
export type { RewriterOptions } from "./planner.js";
export { Rewriter } from "./rewriter.js";
export type { Format, Situation } from "./situation.js";
export { type ConversationRecord, MemoryStore, type Store } from "./store.js";
