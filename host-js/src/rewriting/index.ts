/** Applies the component's plans to provider requests and responses, for any agent framework. */

export { BRIDGE_TOOLS } from "./tool-lists.js";
export type { Exchange } from "./exchange.js";
export type { Report, Usage } from "./report.js";
export { Rewriter, type RewriterOptions } from "./rewriter.js";
export type { Format, Situation } from "./situation.js";
export { type ConversationRecord, MemoryStore, type Store } from "./store.js";
