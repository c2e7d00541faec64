# For `hermes plugins install`, which takes a repository's root for the plugin.
name: tool-slimmer
version: 2.0.0
description: Send a model only the tool schemas that a conversation needs, and keep the prompt cache
provides_tools:
  - find_tools
  - use_tool
  - tool_slimmer_request_full_tools
  - tool_slimmer_hydrate_tools
  - tool_slimmer_status
  - tool_slimmer_select
  - mcp_catalog
provides_middleware: [llm_execution]
provides_hooks: [pre_llm_call, pre_tool_call, pre_gateway_dispatch]
python_dependencies: ["filelock>=3.12", "httpx>=0.27", "python-dotenv>=1", "rich>=13", "ruamel.yaml>=0.18.16,<0.19", "tomli>=2; python_version < '3.11'", "uvicorn>=0.30", "wasmtime>=42,<52"]
