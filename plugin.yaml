# For `hermes plugins install`, which takes a repository's root for the plugin.
name: tool-slimmer
version: 1.0.0
description: Send a model only the tool schemas that a conversation needs, and keep the prompt cache
provides_hooks: [pre_llm_call, pre_tool_call, pre_gateway_dispatch]
python_dependencies: ["wasmtime>=42,<52"]
