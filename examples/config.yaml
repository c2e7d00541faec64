# A section for Hermes's config.yaml. Every key is optional; docs/configuration.md lists them all.
tool_slimmer:
  mode: hybrid
  top_k: 8
  always_include: [terminal, read_file, write_file, patch, search_files, web_search]
  disabled_tools: [mcp__github__merge_pull_request]

  # Your words for things, and the words that the tools use.
  aliases:
    storefront: [github, repository]

  # How you ask for a tool that is often missed.
  hints:
    mcp__sentry__list_issues:
      examples: ["is anything on fire?", "how is production doing"]
      companions: [mcp__sentry__get_event]

  profiles:
    telegram:
      top_k: 4
      always_include: [memory, web_search]
      disabled_tools: [terminal]
