// Generated from the component's Rust types by make schemas. Do not edit.

export type AnyDocument =
  | ToolsDocument
  | Facts
  | Opening
  | Stored
  | Head
  | Actions
  | Wants
  | Plan
  | Patch
  | RequestReport
  | ResponseReport;
/**
 * One edit. A pointer that is only read may go on into a string that holds JSON.
 */
export type Edit = TestEdit | AddEdit | RemoveEdit | CopyEdit | WrapEdit;
export type Patch = Edit[];

/**
 * What `index` takes as its tools, unless it is given the bare list.
 */
export interface ToolsDocument {
  conventions?: Conventions;
  tools: unknown[];
  /**
   * The toolset of each tool that states none, by its plain name.
   */
  toolsets?: {
    [k: string]: string | null;
  };
}
/**
 * A framework's habits with tools. The default is a framework that has none.
 */
export interface Conventions {
  /**
   * The id of the agent, where the host has recognised it. Otherwise it is told from its tools.
   */
  agent?: string;
  /**
   * Whether the framework refuses a Responses item of a type that it does not know.
   */
  checks_items?: boolean;
  /**
   * The place in `tools` from which on they are not in the request, and run only through `wrapper`.
   */
  hidden_from?: number | null;
  /**
   * From the name that the provider knows a tool by, to its plain name.
   */
  names?: {
    [k: string]: string;
  };
  /**
   * True where `use_tool` cannot be relied on. `delivery: stable` then becomes `grow`.
   */
  no_bridge?: boolean;
  /**
   * What stands before every name that the provider gets.
   */
  prefix?: string;
  /**
   * The tags between which the framework puts notes of its own in a user's message, besides `system-reminder`.
   */
  reminders?: string[];
  remote?: Remote | null;
  /**
   * Whether the framework itself corrects a call to a name that it does not know.
   */
  repairs_names?: boolean;
  /**
   * The tools of the request that are left out, because the bridge does their job.
   */
  replaced?: string[];
  /**
   * Whether the framework expects calls under the provider's names, rather than plain ones.
   */
  runs_prefixed?: boolean;
  wrapper?: Wrapper | null;
}
/**
 * Tools that no list has. Only the `replaced` tools find them, and they run through the wrapper.
 */
export interface Remote {
  /**
   * What ends each answer of `find_tools`, to say how they are found.
   */
  note: string;
  /**
   * How their names begin.
   */
  prefix: string;
}
/**
 * A tool of the framework that runs another, given as `{name, arguments}`.
 */
export interface Wrapper {
  /**
   * Whether it takes a list of those under `calls`.
   */
  batches?: boolean;
  /**
   * The names that run only through it, besides those from `hidden_from` on.
   */
  behind?: string[];
  name?: string;
  /**
   * Whether it stays in the list, so that the model makes calls to it too.
   */
  stays?: boolean;
}
/**
 * Facts about one request. All are optional.
 */
export interface Facts {
  /**
   * Where the request is going. Empty is Anthropic's API.
   */
  base_url?: string;
  /**
   * The size of the tools that the framework would have sent.
   */
  baseline_bytes?: number | null;
  /**
   * The betas that the client sends by default.
   */
  betas?: string[] | null;
  /**
   * False where the framework would not answer `find_tools`.
   */
  can_recover?: boolean | null;
  /**
   * The size of a prompt at which the framework compacts the conversation.
   */
  context_tokens?: number | null;
  /**
   * The place in the list from which on the framework would have kept the tools behind its own search.
   */
  deferred_from?: number | null;
  /**
   * What the last response or failure gave as its `endpoints`.
   */
  endpoints?: string;
  /**
   * The framework's own tools whose results list other tools. Forbidden ones are taken out of them.
   */
  filtered?: string[];
  /**
   * `chat`, `anthropic`, `responses`, `bedrock`, `gemini` or `interactions`, where it should not be told from the request.
   */
  format?: string | null;
  /**
   * Tools that must stay in the list.
   */
  keep?: string[];
  /**
   * Whether the host can supply `skill_details`. They are asked for only where a large index is ranked.
   */
  knows_skills?: boolean;
  /**
   * False for a turn that says nothing of the user's habits.
   */
  learn?: boolean | null;
  /**
   * The size past which the framework cuts a tool's result.
   */
  longest_result?: number | null;
  /**
   * What the user typed, where the framework has added to the message.
   */
  message?: string | null;
  /**
   * Tools that the latest message is known to need.
   */
  needs?: string[];
  /**
   * Whether no skill exists.
   */
  no_skills?: boolean;
  /**
   * For a forecast alone: the tools of that search, the one that runs others last. Where our bridge would not
   * take their place, as in `eager` mode, the tools behind the search are left out.
   */
  own_search?: string[];
  refusals?: {
    [k: string]: string | null;
  } | null;
  route?: Reply | null;
  /**
   * The MCP servers to show the model a map of.
   */
  servers?: Servers | null;
  skill_details?: SkillDetails[] | null;
  /**
   * The text of the skills that are loaded in the system prompt.
   */
  skills?: string;
  /**
   * The answers to `wants`.
   */
  texts?: {
    [k: string]: string;
  };
  /**
   * Seconds since 1970.
   */
  time?: number | null;
  /**
   * Whether nobody can answer a question.
   */
  unattended?: boolean;
  vectors?: {
    [k: string]: string;
  } | null;
}
/**
 * What came of asking the classifier.
 */
export interface Reply {
  answer?: string;
  failure?: string | null;
}
/**
 * The servers that the host knows of. wit/api.wit describes each key.
 */
export interface Servers {
  /**
   * The most characters that the map may take.
   */
  room?: number | null;
  servers: Server[];
}
export interface Server {
  description?: string;
  name: string;
  state: string;
}
/**
 * What a host knows of a skill beyond its entry in the index.
 */
export interface SkillDetails {
  /**
   * Uncut.
   */
  description?: string;
  is_new?: boolean;
  is_used?: boolean;
  /**
   * Its tags and headings.
   */
  keywords?: string;
  name?: string;
}
/**
 * What the host knows of a request besides its body.
 */
export interface Opening {
  /**
   * A digest of the caller's credentials.
   */
  caller?: string;
  /**
   * Of `authorization` only the scheme is needed, and no other credential is.
   */
  headers?: {
    [k: string]: string;
  };
  method?: string;
  /**
   * A new random name, which the conversation takes if it is new.
   */
  name?: string;
  /**
   * Seconds since 1970.
   */
  time?: number | null;
  url?: string;
}
/**
 * The first record that the store has under the keys that were asked for. Without one, `key` is empty.
 */
export interface Stored {
  calls?: string;
  key?: string;
  /**
   * The caller's learned record.
   */
  learned?: string;
  plan?: string;
  state?: string;
}
/**
 * The start of a response.
 */
export interface Head {
  headers?: {
    [k: string]: string;
  };
  status: number;
}
/**
 * What the host must do at a step, in this order. Each key is left out when there is nothing to do.
 */
export interface Actions {
  /**
   * For `send`: the seconds to wait first, and the headers to set.
   */
  delay?: number | null;
  /**
   * Passages to embed in the background, for `set-vectors`.
   */
  embed?: Embed | null;
  headers?: {
    [k: string]: string;
  };
  /**
   * For `load`: the keys to try, in order.
   */
  keys?: string[];
  /**
   * Whether to pass the caller's learned record through `learn`.
   */
  learn?: boolean;
  /**
   * The round that begins.
   */
  log?: Log | null;
  /**
   * What is done for a new conversation and why, to say once.
   */
  notices?: string[];
  /**
   * Keys to add to the report of the round that has ended.
   */
  outcome?: {
    [k: string]: unknown;
  };
  /**
   * Whether to give the client the status and headers of the latest response.
   */
  respond?: boolean;
  save?: Save[];
  /**
   * The status of a JSON response of our own, to give the client in their place.
   */
  status?: number | null;
  /**
   * For `fetch`.
   */
  wants?: Wants | null;
  /**
   * What the user should be told, one sentence each.
   */
  warnings?: string[];
}
/**
 * The tools of a catalog that has no vectors yet.
 */
export interface Embed {
  catalog: string;
  passages: string[];
}
/**
 * What a round is logged with.
 */
export interface Log {
  api_mode: string;
  model: string;
  report: unknown;
  session_id: string;
}
/**
 * A record to store. An empty one deletes what the key has.
 */
export interface Save {
  calls: string;
  /**
   * Whether a record that is there already must stay.
   */
  if_absent: boolean;
  key: string;
  plan: string;
  state: string;
}
/**
 * Inputs that only the host has. It adds each to the facts, under the same key.
 */
export interface Wants {
  /**
   * Tools of the framework. For each the answer is why it is forbidden, or null.
   */
  refusals?: string[];
  /**
   * What to ask the classifier.
   */
  route?: Question | null;
  /**
   * What the host knows of each skill.
   */
  skill_details?: boolean;
  /**
   * Strings that the skeleton has cut.
   */
  texts?: {
    [k: string]: Wanted;
  };
  /**
   * The texts to embed.
   */
  vectors?: string[];
}
/**
 * The `route` want. wit/rewriting.wit describes each key.
 */
export interface Question {
  max_tokens: number;
  messages: unknown;
  schema: unknown;
}
/**
 * A string that the host must fetch.
 */
export interface Wanted {
  at: string;
  /**
   * If it has over twice this many characters and one, this many of each end will do, joined by a newline.
   */
  ends: number;
}
/**
 * The edits of one request. It holds no word of any message.
 */
export interface Plan {
  /**
   * Whether the edits slim the request, and so are worth replaying.
   */
  applies: boolean;
  edits: Patch;
  /**
   * The tools that were forbidden. A host may replay the edits only while no other is.
   */
  excluded: string[];
  /**
   * While Anthropic's server may search: the number of messages. Later ones may have lost their
   * searches, so a replay must drop their thinking.
   */
  whole_messages?: number | null;
}
/**
 * Fails the whole patch unless the value at `path` is this one.
 */
export interface TestEdit {
  op: "test";
  path: string;
  value: string;
}
/**
 * Sets a key, or inserts into a list.
 */
export interface AddEdit {
  op: "add";
  path: string;
  value: unknown;
}
export interface RemoveEdit {
  op: "remove";
  path: string;
}
/**
 * As `add`, with the value at `from`.
 */
export interface CopyEdit {
  from: string;
  op: "copy";
  path: string;
}
/**
 * Rewrites a string: cuts it to `keep`, quotes it, then puts it between `before` and `after`. Of a list
 * of blocks it takes the last `text`, and of any other value its compact JSON.
 */
export interface WrapEdit {
  after: string;
  before: string;
  /**
   * The starts and ends of the parts that stay, in Unicode code points.
   */
  keep?: [number, number][] | null;
  op: "wrap";
  path: string;
  /**
   * Whether it becomes a JSON string literal.
   */
  quote?: boolean;
}
/**
 * Sizes and names for a log, with no word of any message. Some modes add keys of their own.
 */
export interface RequestReport {
  /**
   * The agent, if it is a known one.
   */
  agent?: string | null;
  always_included: string[];
  approx_tokens_after: number;
  approx_tokens_before: number;
  approx_tokens_saved: number;
  baseline_looked_up?: boolean;
  /**
   * `5m` or `1h`, where the request has a cache marker.
   */
  cache_ttl?: string | null;
  delivery: string;
  estimated_reduction_percent: number;
  expanded_query_token_count?: number;
  /**
   * Why the tool list was made or changed, if it was.
   */
  head_change?: string | null;
  min_estimated_reduction_percent?: number;
  min_total_tools?: number;
  mode: string;
  /**
   * Under `delivery: native`: `engaged`, or why it is carried out as `stable`.
   */
  native?: string | null;
  pre_skip_selected?: string[] | null;
  reason: string;
  /**
   * The tools delivered by this request beyond the head, and the size of each.
   */
  revealed: string[];
  revealed_tokens?: number[];
  schema_bytes_after: number;
  schema_bytes_before: number;
  schema_bytes_saved: number;
  selected: string[];
  selected_scores?: {
    [k: string]: {
      [k: string]: number;
    };
  };
  selected_tools: number;
  /**
   * Where the index of skills is slimmed. It then counts in the sizes below.
   */
  skills?: SkillsReport | null;
  skip_reason?: string | null;
  skipped: boolean;
  token_estimate_note: string;
  top_candidates?: Candidate[];
  total_tools: number;
  [k: string]: unknown;
}
/**
 * What becomes of the index.
 */
export interface SkillsReport {
  bytes_after: number;
  /**
   * The size of the index as the agent wrote it, and as it is sent.
   */
  bytes_before: number;
  described: number;
  /**
   * The skills whose descriptions this request attaches.
   */
  hinted: string[];
  total: number;
}
export interface Candidate {
  details: {
    [k: string]: number;
  };
  name: string;
  score: number;
}
/**
 * What a response adds to its request's report.
 */
export interface ResponseReport {
  /**
   * The real tools that were called.
   */
  called?: string[];
  /**
   * The tools whose schemas the bridge's answers show.
   */
  found?: string[];
  /**
   * Those of them whose schemas the model was never shown.
   */
  missed?: string[];
  /**
   * The calls to the bridge itself.
   */
  recovery_calls?: number;
  usage?: Usage;
}
export interface Usage {
  cache_read_tokens: number;
  cache_write_tokens: number;
  /**
   * Those outside the provider's cache.
   */
  input_tokens: number;
  output_tokens: number;
}
