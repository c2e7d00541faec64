/** What an exchange says of itself. The keys are the log's. */

/** The tokens that the provider reported. `input_tokens` are those outside its cache. */
export interface Usage {
  input_tokens: number;
  cache_read_tokens: number;
  cache_write_tokens: number;
  output_tokens: number;
}

/** Sizes and names for a log, with no word of any message. */
export interface Report {
  reason?: string;
  selected?: string[];
  revealed?: string[];
  approx_tokens_before?: number;
  approx_tokens_after?: number;
  error?: string;
  fallback?: "stored_plan" | "original";
  usage?: Usage;
  called?: string[];
  missed?: string[];
  [key: string]: unknown;
}
