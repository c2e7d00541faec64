"""The benchmarks: `make bench DATA=folder ARGS="recall bill speed chart --json out.json"`.

The folder holds one folder a set, each with `tools.json` and either `queries.jsonl` or `sessions.jsonl`.
`ARGS=--help` lists the options.
"""
