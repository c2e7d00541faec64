# Every setting of 2.0.0, each with a value other than its default.
tool_slimmer:
  enabled: false
  mode: two_pass
  delivery: grow
  top_k: 5
  always_include: [terminal]
  ambient_tools: [memory]
  keep_core_tools: false
  native_hosts: [gateway.example]
  disabled_tools: [cronjob]
  disabled_toolsets: [browser]
  disabled_servers: [staging]
  include_mcp_tools: false
  include_native_tools: false
  min_total_tools: 12
  min_estimated_reduction_percent: 10.0
  min_score: 0.5
  aliases:
    wonga: [invoice, refund]
  hints:
    refund_invoice: {examples: [give them their money back], companions: [get_invoice], prior: 0.25}
  agents:
    acme:
      name: Acme Coder
      user_agents: ["acme-coder/*"]
      known_by: [[acme_read, acme_run]]
      server_tools: "{server}_{tool}"
      own_tools: [read_file]
      search_tools: [acme_search]
      code_tools: [acme_code]
      run_tools: {acme_call: name}
      server_setting: acme.json
      skill_tools: [acme_skill]
      reminders: [acme-note]
  skill_tools: [load_skill]
  max_chat_tools: 64
  fail_open: false
  dry_run: true
  log_decisions: false
  budgets: {head: 2001, directory: 801, reveal: 1501, find: 3001, full: 32001, unused: 3001, skills: 4001}
  lookup_cost: 2001
  prices:
    my-model: {cache_read: 0.25, usd_per_million: 3.0}
  learning: {enabled: false, words: true}
  semantic: {model: embedder, base_url: "http://localhost:1/v1", api_key_env: EMBEDDER_KEY, timeout_seconds: 2.0}
  never_defer: [patch]
  anthropic:
    variant: regex
    defer_mcp_tools: false
    defer_native_tools: false
    defer_loading: {staging: true, staging/get_issue: false}
    never_defer: [write_file]
    tool_search_supported: true
    beta: "off"
  router:
    floor_toolsets: [file]
    confidence_threshold: 0.5
    long_message_decline_chars: 900
    short_message_bypass_chars: 9
    model: classifier
    base_url: "http://localhost:2/v1"
    api_key_env: CLASSIFIER_KEY
    timeout_seconds: 3.0
  two_pass:
    max_catalog_tools: 60
    hydrate_limit: 4
    cache_hydrated_tools: false
    fallback_to_keyword: false
    include_toolsets: false
  profiles:
    slack: {top_k: 2, always_exclude: [memory]}
