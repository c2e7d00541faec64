name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  schedule:
    - cron: "23 3 * * 1,4"
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.event_name }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

env:
  # The release that guest/component.py names, so that lints and builds agree with a developer's.
  RUSTUP_TOOLCHAIN: 1.96.0

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - uses: actions/cache@v4
        with:
          path: |
            ~/.cache/huggingface
            ~/.cache/tool-slimmer/wasm-tools
            ~/.cargo/registry
            examples/rust/target
            target
          key: ${{ runner.os }}-${{ hashFiles('**/Cargo.lock', 'guest/component.py') }}
      - run: rustup toolchain install --profile minimal "$RUSTUP_TOOLCHAIN"
      - run: sudo apt-get update -qq && sudo apt-get install -qqy redis-server
      - run: make ${{ (github.event_name == 'push' || github.event_name == 'pull_request') && 'test' || 'test-all' }}
        env:
          CHROMIUM: /usr/bin/google-chrome

  packages:
    needs: test
    if: github.event_name == 'push'
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    permissions:
      attestations: write
      contents: read
      id-token: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: actions/setup-node@v5
        with:
          node-version: 20
      - run: rustup toolchain install --profile minimal "$RUSTUP_TOOLCHAIN"
      # The packages get a component built here, so that the attestation covers it from source.
      - run: make component packages
      - uses: actions/attest-build-provenance@v3
        with:
          subject-path: build/packages/*
      - uses: actions/upload-artifact@v4
        with:
          name: packages
          path: build/packages
          if-no-files-found: error
