/** The settings' types. The keys are those of `tool_slimmer:`, so one file can configure every host. */

/** Every setting, as it applies. docs/configuration.md describes each. */
export interface Settings {
  enabled: boolean;
  mode: "eager" | "keyword" | "hybrid" | "semantic" | "anthropic_tool_search" | "router" | "two_pass";
  delivery: "stable" | "native" | "grow" | "per_turn";
  native_hosts: string[];
  keep_core_tools: boolean;
  agents: Record<string, Record<string, unknown>>;
  top_k: number;
  always_include: string[];
  disabled_tools: string[];
  disabled_toolsets: string[];
  disabled_servers: string[];
  include_mcp_tools: boolean;
  include_native_tools: boolean;
  min_total_tools: number;
  min_estimated_reduction_percent: number;
  min_score: number;
  aliases: Record<string, string[]>;
  max_chat_tools: number | null;
  fail_open: boolean;
  dry_run: boolean;
  [key: string]: unknown;
}

export interface ResolvedSettings {
  settings: Settings;
  /** One sentence for each unknown key. */
  warnings: string[];
}
