PYTHON ?= python3
BIN := .venv/bin
COMPONENT := host-python/tool_slimmer/binding/selector.wasm
OLDER_HERMES := 0.14.0 0.17.0
INSTALL := $(BIN)/uv pip install --quiet --compile-bytecode
PYTEST := $(BIN)/pytest -q -n auto --dist worksteal
JS_PACKAGE := host-js/dist/index.js
OLDER_HERMES_READY := $(OLDER_HERMES:%=.venv-hermes-%/ready)
CLIENTS_READY := .venv-examples/ready .venv-node/ready $(JS_PACKAGE) $(addsuffix /node_modules/.package-lock.json,examples/node tests/clients/agent)
# pytest and cargo use every core, but not all of the time. What the outer make prepared is not done again.
TWO_AT_A_TIME := --no-print-directory --jobs 2 --old-file rust --old-file test-deps $(if $(filter output-sync,$(.FEATURES)),--output-sync)

# With this set, each process that a test starts would compile our modules again.
unexport PYTHONDONTWRITEBYTECODE

# Installs Rust for WebAssembly and wasm-tools where they are missing, and puts them on PATH.
# Cargo would try to join make's job server, which is closed to it.
WITH_RUST := unset MAKEFLAGS MFLAGS && folders="$$($(BIN)/python guest/component.py toolchain)" && PATH="$$folders:$$PATH"

.PHONY: demo check test test-all lint lint-python lint-rust rust scan test-rust test-guest test-host test-python test-clients test-hermes component scenarios packages bench bench-interfaces bench-proxy load fuzz clean

## demo: show what a short conversation sends. Needs only Python.
demo: .venv-demo/ready
	@.venv-demo/bin/python examples/demo.py

## test: install what is needed, lint, type-check, build the component and test each feature.
## test-all: the same, with every combination of format, choice and Hermes version.
# Installers take turns. Then the longest step starts first, and the others run beside it.
test: CASES := --sample
test test-all: test-deps $(OLDER_HERMES_READY) $(CLIENTS_READY) .venv-scan/ready
	@$(MAKE) $(TWO_AT_A_TIME) CASES=$(CASES) test-python lint lint-examples test-guest test-js test-preview scan test-clients

## check: lint and run the unit tests, without Hermes end to end.
check: rust $(JS_PACKAGE)
	@$(MAKE) $(TWO_AT_A_TIME) test-host lint test-rust test-js

lint: lint-python lint-rust

lint-python: .venv/ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

lint-rust: rust
	$(WITH_RUST) cargo fmt --all --check
	$(WITH_RUST) cargo fmt --manifest-path guest/fuzz/Cargo.toml --check
	$(WITH_RUST) cargo clippy --locked --all-targets --all-features -- -D warnings
	$(WITH_RUST) cargo clippy --locked -p tool-slimmer-guest --target wasm32-unknown-unknown -- -D warnings

rust: .venv/ready
	@$(WITH_RUST) true

## scan: fail unless the scan that Hermes makes before it installs a plugin finds this repository safe.
scan: .venv-scan/ready
	$(BIN)/python -I -S tests/install_scan.py .venv-scan

test-rust: rust
	$(WITH_RUST) cargo test --quiet --locked -p tool-slimmer-guest

# A build that equals the committed one is tested as that.
test-guest: test-rust
	$(BIN)/python guest/component.py check $(COMPONENT)
	$(WITH_RUST) $(BIN)/python guest/component.py build build/selector.wasm
	cmp -s build/selector.wasm $(COMPONENT) \
		|| TOOL_SLIMMER_COMPONENT=$(CURDIR)/build/selector.wasm $(BIN)/pytest -q host-python/tests/test_selector.py

test-host: .venv/ready
	$(PYTEST) --sample host-python/tests

test-python: test-deps $(OLDER_HERMES_READY)
	$(PYTEST) $(CASES) --ignore tests/clients

## test-hermes: run the end-to-end tests on another Hermes. HERMES is what pip would install, such as
## hermes-agent==0.18.2 or "--editable path". HERMES_PYTHON picks its Python, and TESTS the tests.
HERMES_PYTHON ?= $(BIN)/python
TESTS ?= -n auto --dist worksteal tests/e2e
# Where the system allows it, the tests get a network with nothing but loopback.
OFFLINE = $(if $(shell unshare -rn ip link set lo up 2>/dev/null && echo yes),unshare -rn sh -c 'ip link set lo up && exec "$$@"' sh)
test-hermes: .venv/ready host-js/node_modules/.package-lock.json chromium
	@test -n "$(HERMES)" || { echo "Name the Hermes to test: make test-hermes HERMES=hermes-agent==0.18.2" >&2; exit 2; }
	$(BIN)/uv venv --quiet --clear --python $(HERMES_PYTHON) .venv-hermes-other
	$(INSTALL) --python .venv-hermes-other/bin/python --editable . \
		$$(echo '$(HERMES)' | sed -E 's/ *([=<>~@].*)?$$/[anthropic,bedrock,mcp,web]&/')
	HARNESS_HERMES=$(CURDIR)/.venv-hermes-other $(OFFLINE) $(BIN)/pytest -q $(TESTS)

## test-clients: run the example agents and six coding agents against the stand-in provider.
test-clients: $(CLIENTS_READY)
	$(OFFLINE) $(PYTEST) $(CASES) tests/clients
	PYTHONPATH=$$(echo .venv-examples/lib/*/site-packages) $(OFFLINE) $(BIN)/pytest -q host-python/tests/test_interactions.py

## test-newest-agents: run the coding agents' tests on their newest releases, which go to build/agents.
AGENTS := opencode-ai @google/gemini-cli @qwen-code/qwen-code @earendil-works/pi-coding-agent @openai/codex @anthropic-ai/claude-code
test-newest-agents: .venv/ready .venv-node/ready
	rm -rf build/agents && mkdir -p build/agents && cp tests/clients/agent/package.json build/agents
	cd build/agents && npm install --loglevel error --no-audit --no-fund --ignore-scripts $(AGENTS:=@latest) && npm ls
	CODING_AGENTS=$(CURDIR)/build/agents $(OFFLINE) $(BIN)/pytest -q -n auto tests/clients/test_coding_agents.py

## component: rebuild the committed component from guest/.
component:
	$(PYTHON) guest/component.py build $(COMPONENT)

## scenarios: record the golden scenarios again, after a change that was meant to alter them.
scenarios: .venv/ready
	PYTHONPATH=tests $(BIN)/python -m scenarios.record

## packages: put the wheel, the source distribution, the npm package and the component in build/packages.
packages: .venv/ready host-js/node_modules/.package-lock.json
	rm -rf build/packages
	$(BIN)/uv build --quiet --no-create-gitignore --out-dir build/packages
	cd host-js && npm pack --silent --pack-destination ../build/packages
	cp $(COMPONENT) build/packages

## bench: run the benchmarks on the sets in the folder DATA.
bench: .venv/ready
	@test -d "$(DATA)" || { echo "Name the folder of benchmark sets: make bench DATA=path" >&2; exit 2; }
	$(INSTALL) --python $(BIN)/python --requirements requirements/bench.txt
	PYTHONPATH=tests $(BIN)/python -m bench "$(DATA)" $(ARGS)

## bench-interfaces: time each command, route and library call. ARGS names words of the rows to time.
bench-interfaces: .venv/ready host-js/dist/index.js
	PYTHONPATH=tests $(OFFLINE) $(BIN)/python -m bench.interfaces $(ARGS)

## bench-proxy: judge the proxy's first byte, and its memory over many streams and keys. LITELLM=1 adds LiteLLM's.
bench-proxy: .venv/ready $(if $(LITELLM),.venv-bench-proxy/ready)
	PYTHONPATH=tests $(OFFLINE) $(BIN)/python -m bench.proxy $(if $(LITELLM),--litellm .venv-bench-proxy/bin/litellm) $(ARGS)

## load: 100,000 requests over 5,000 conversations, from 32 threads in each of 4 processes.
load: .venv/ready
	PYTHONPATH=tests $(BIN)/python -m load $(ARGS)

## fuzz: run each fuzz target for FUZZ_SECONDS. Needs cargo-fuzz and a C++ compiler.
FUZZ_SECONDS ?= 200
fuzz:
	cd guest/fuzz && for target in catalog events conversation rewrite exchange; do \
		mkdir -p corpus/$$target seeds/$$target && cargo fuzz run --sanitizer none --debug-assertions \
			$$target corpus/$$target seeds/$$target -- -max_total_time=$(FUZZ_SECONDS) -timeout=20 || exit; \
	done

clean:
	rm -rf .venv .venv-* build target

.venv-demo/ready: pyproject.toml
	$(PYTHON) -m venv .venv-demo
	.venv-demo/bin/pip install --quiet --disable-pip-version-check --editable .
	@touch $@

.venv/ready: pyproject.toml requirements/dev.txt
	test -x $(BIN)/uv || { $(PYTHON) -m venv .venv && $(BIN)/pip install --quiet --disable-pip-version-check uv; }
	$(INSTALL) --python $(BIN)/python --editable '.[proxy,semantic]' --requirements requirements/dev.txt
	@touch $@

.venv-bench-proxy/ready: requirements/litellm.txt | .venv/ready
	test -d $(@D) || $(BIN)/uv venv --quiet --python $(BIN)/python $(@D)
	$(INSTALL) --python $(@D)/bin/python --requirements $<
	@touch $@

# Qwen Code and pi need Node 22. Where the one on PATH is older, it comes from conda-forge.
.venv-node/ready:
	node -e 'process.exit(+(parseInt(process.versions.node) < 22))' \
		|| micromamba create --quiet --yes --prefix $(CURDIR)/$(@D) --channel conda-forge nodejs=22 \
		|| { echo "The coding agents' tests need Node 22, or micromamba to install it." >&2; exit 2; }
	@mkdir -p $(@D) && touch $@

# The scanner needs only the standard library, so this is one unpacked wheel and no environment.
.venv-scan/ready: requirements/scan.txt | .venv/ready
	rm -rf $(@D)
	$(BIN)/uv pip install --quiet --python $(BIN)/python --target $(@D) --no-deps --no-build --require-hashes --requirements $<
	@touch $@

.venv-hermes-%/ready: .venv/ready
	test -d $(@D) || $(BIN)/uv venv --quiet --python $(BIN)/python $(@D)
	$(INSTALL) --python $(@D)/bin/python --editable . 'hermes-agent[anthropic,bedrock,mcp]==$*'
	@touch $@

include host-python/install.mk
include host-js/js.mk
include host-js/dashboard.mk
include wit/schemas.mk
