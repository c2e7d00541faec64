# The JavaScript package, and what the conformance and example tests need. The root Makefile includes this.

NPM := npm --prefix host-js
JS_SOURCES := $(shell find host-js/src -type f) host-js/scripts/generate.js host-js/tsconfig.json
# All that the linters and tsc read. The folders are listed so that a deleted file counts too.
JS_LINTED := $(shell find host-js examples tests \( -name node_modules -o -name dist -o -name generated -o -name target \) -prune \
	-o \( -name '*.js' -o -name '*.ts' -o -name '*.tsx' -o -name 'tsconfig.json' -o -name package.json \) -print)
JS_LINTED += $(sort $(dir $(filter host-js/%,$(JS_LINTED))))
NODE_EXAMPLE := examples/node/node_modules/.package-lock.json
RUST_HOST := --manifest-path examples/rust/Cargo.toml

.PHONY: lint-js lint-examples test-js test-deps chromium redis-server rust-host

lint: lint-js

lint-js: build/linted-js

build/linted-js: $(JS_PACKAGE) $(JS_LINTED)
	@mkdir -p $(@D) && touch $@.begun
	$(NPM) run --silent lint
	host-js/node_modules/.bin/tsc --project host-js/dashboard
	@mv $@.begun $@

# Checking the examples needs the clients that they use, which make check does without.
lint-examples: rust $(JS_PACKAGE) $(NODE_EXAMPLE) .venv-examples/ready
	host-js/node_modules/.bin/tsc --project examples
	$(BIN)/mypy --python-executable .venv-examples/bin/python --cache-dir .venv-examples/mypy examples/python
	$(WITH_RUST) cargo fmt $(RUST_HOST) --check

test-js: $(JS_PACKAGE)
	$(NPM) test --silent

## test-deps: install and build what the tests run besides Python and Hermes.
test-deps: $(JS_PACKAGE) $(NODE_EXAMPLE) .venv-examples/ready chromium redis-server rust-host

chromium:
	@node host-js/scripts/chromium.js

redis-server:
	@$(PYTHON) -I tests/harness/redis_server.py

# Clippy runs as part of the build, which spares a second pass over wasmtime. Running no scenario
# leaves the component compiled for all four programs.
rust-host: rust
	$(WITH_RUST) RUSTC_WORKSPACE_WRAPPER=clippy-driver cargo build --locked $(RUST_HOST) --target-dir examples/rust/target
	echo [] | examples/rust/target/debug/scenarios $(COMPONENT) >/dev/null

# Building type-checks the source too.
$(JS_PACKAGE): host-js/node_modules/.package-lock.json $(JS_SOURCES) $(COMPONENT)
	$(NPM) run --silent build

%/node_modules/.package-lock.json: %/package-lock.json
	cd $* && npm ci --loglevel error --no-audit --no-fund --ignore-scripts
	@touch $@

# Without Hermes, so that the examples meet the libraries' own versions rather than its pins.
.venv-examples/ready: .venv/ready requirements/examples.txt
	test -d $(@D) || $(BIN)/uv venv --quiet --python $(BIN)/python $(@D)
	$(INSTALL) --python $(@D)/bin/python --editable . --requirements requirements/examples.txt
	@touch $@
