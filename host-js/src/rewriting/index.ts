/** Applies the component's plans to provider requests and responses, for any agent framework. */

export { BRIDGE_TOOLS } from "./call.js";
export type { Exchange } from "./exchange.js";
export type { Report, Usage } from "./plan.js";
export { Rewriter, type RewriterOptions } from "./rewriter.js";
export type { Situation } from "./situation.js";
export { type ConversationRecord, MemoryStore, type Store } from "./store.js";
export type { Format } from "./wire/index.js";
