# The JavaScript package, and what the conformance and example tests need. The root Makefile includes this.

NPM := npm --prefix host-js
JS_SOURCES := $(shell find host-js/src host-js/scripts -type f) host-js/tsconfig.json
JS_PACKAGE := host-js/dist/index.js

.PHONY: lint-js test-js test-deps

lint-js: $(JS_PACKAGE)
	$(NPM) run --silent lint

test-js: $(JS_PACKAGE)
	$(NPM) test --silent

test-deps: $(JS_PACKAGE)

# Building type-checks the source too.
$(JS_PACKAGE): host-js/node_modules/.package-lock.json $(JS_SOURCES) $(COMPONENT)
	$(NPM) run --silent build

%/node_modules/.package-lock.json: %/package-lock.json
	npm --prefix $* ci --silent --ignore-scripts
	@touch $@
