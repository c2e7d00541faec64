import type { RequestReport, ResponseReport } from "../binding/generated-documents.js";

/** What an exchange says of itself: sizes and names under the log's keys, with no word of any message. */
export interface Report extends Partial<RequestReport>, ResponseReport {
  error?: string;
  fallback?: "stored_plan" | "original";
  [key: string]: unknown;
}
