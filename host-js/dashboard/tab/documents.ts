/** The routes' answers, as far as the tab reads them. `tool_slimmer.reports` makes them. */

import type { Settings } from "../../src/binding/index.js";

export interface Check {
  status: "pass" | "warn" | "fail";
  message: string;
}

export interface Status {
  /** `null` while the settings cannot be used. */
  config: Settings | null;
  doctor: { checks: Record<string, Check> };
}

export interface Platform {
  name: string;
  /** Why its requests go out unchanged, if they do. */
  idle: string;
  is_loaded: boolean;
  enabled: boolean;
  dry_run: boolean;
  log_decisions: boolean;
  mode: string;
  delivery: string;
}

export interface Remedy {
  message: string;
  /** The change that follows it, if there is one. Where that is more pins, they are also in `pin`. */
  settings: object;
  pin?: string[];
  platform?: string;
}

export interface Advice extends Remedy {
  id: string;
  severity: "info" | "warn";
}

export type Standing = "pinned" | "ranked" | "excluded";

export interface Miss {
  tool: string;
  misses: number;
  looked_up: number;
  called_unseen: number;
  conversations: number;
  platform: string;
  standing: Standing | "absent" | "unknown";
}

export interface Request {
  timestamp: number;
  failed: boolean;
  mode: string;
  reason: string;
  skip_reason: string;
  head_change: string;
  error: string;
  selected_tools: number;
  total_tools: number;
  approx_tokens_before: number;
  approx_tokens_after: number;
  selection_ms: number;
  revealed: string[];
  found: string[];
  called: string[];
  missed: string[];
  best: { name: string; score: number }[];
}

export interface Totals {
  requests: number;
  conversations: number;
  reported: { cost: number; cache_hit_percent: number; cache_read_tokens: number };
  estimated: Record<
    | "schemas_saved"
    | "hermes_lookups_spared"
    | "recovery_cost"
    | "cache_loss"
    | "net_saved"
    | "net_saved_percent"
    | "cost_with_hermes_alone",
    number
  >;
}

export interface ServerUse {
  server: string;
  tools: number;
  tokens: number;
  calls: number;
  misses: number;
  /** The days for which it has been watched, if it was never called in them. */
  unused_days: number | null;
}

export interface Savings extends Totals {
  days: number;
  today: string;
  last_request_at: number | null;
  summary: string;
  caveats: string[];
  forecast: { summary: string } | null;
  /** In dollars. Where some model has no price, a caveat gives the figure. */
  money: { net_saved: number; unpriced_models: string[] } | null;
  loss: Remedy | null;
  unused_reveals: { tool: string; conversations: number; cost: number }[];
  daily: (Totals & { date: string })[];
  recent: Request[];
  misses: Miss[];
  servers: ServerUse[];
  overhead_ms: { median: number | null; p95: number | null };
  left_out: Record<
    "dry_run" | "no_usage_reported" | "failed",
    { requests: number; estimated_schema_tokens_removed: number }
  >;
  notes: string[];
}

export interface Conversation {
  id: string;
  platform: string;
  model: string;
  dry_run: boolean;
  head: string[];
  revealed: string[];
  misses: Miss[];
  total_requests: number;
  requests: Request[];
}

export interface Tool {
  name: string;
  toolset: string;
  description: string;
  tokens: number;
  standing: Standing;
  /** Why it is in every conversation or in none, if it is. */
  why: string;
  bridge: boolean;
  sent: number;
  called: number;
  missed: number;
}

export interface Index {
  path: string;
  exists: boolean;
  total_tools: number;
  checksum: string | null;
  updated_at: number | null;
}

export interface ToolUse {
  platform: string;
  idle: string;
  index: Index;
  requests: number;
  tools: Tool[];
}

export interface Server {
  name: string;
  state: "active" | "off" | "disabled" | "unreachable";
  tools: number | null;
  description: string;
  note: string;
  switchable: boolean;
}

export interface Privacy {
  notes: string[];
  disclosures: { message: string }[];
  files: { path: string; holds: string; exists: boolean }[];
}

export interface PreviewInputs {
  has_skills: boolean;
  platform: string;
  idle: string;
  catalog: { tools: unknown[] };
  settings: Settings;
  learned: string;
  request: object;
}

export interface Edit {
  path: string;
  changed: boolean;
  backup_path: string | null;
  diff: string;
  revision: string;
  earlier_revision: string;
  /** What has come of it, and whether that is what was wanted. */
  message: string;
  as_asked?: boolean;
}
