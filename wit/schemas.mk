# The JSON Schemas of the documents, and the hosts' types for them. The root Makefile includes this.

FRESH := build/schemas
PYTHON_TYPES := host-python/tool_slimmer/binding/generated_documents.py
JS_TYPES := host-js/src/binding/generated-documents.ts

.PHONY: schemas lint-schemas fresh-schemas

lint: lint-schemas

## schemas: generate the schemas and the hosts' types again, after a change to the guest's documents.
schemas: fresh-schemas
	rm -rf wit/schemas
	cp -R $(FRESH)/schemas wit/schemas
	cp $(FRESH)/types.py $(PYTHON_TYPES)
	cp $(FRESH)/types.ts $(JS_TYPES)

lint-schemas: fresh-schemas
	@diff -ru wit/schemas $(FRESH)/schemas && diff -u $(PYTHON_TYPES) $(FRESH)/types.py \
		&& diff -u $(JS_TYPES) $(FRESH)/types.ts || { echo "Generated files are stale; run make schemas" >&2; exit 1; }

# The feature has its own target folder, or it and the guest's tests would each rebuild the other's library.
# It runs for an instant, so optimising it would be most of the work.
# Ruff moves `typing_extensions` under TYPE_CHECKING, so that Python 3.10 does not need it at run time.
fresh-schemas: rust host-js/node_modules/.package-lock.json
	rm -rf $(FRESH) && mkdir -p $(FRESH)/schemas
	$(WITH_RUST) cargo run --quiet --locked --target-dir target/schemas -p tool-slimmer-guest \
		--config profile.dev.opt-level=0 --features schemars --example schemas $(FRESH)/schemas > $(FRESH)/all.json
	PYTHONWARNINGS=ignore $(BIN)/datamodel-codegen --input $(FRESH)/all.json --input-file-type jsonschema \
		--output-model-type typing.TypedDict --target-python-version 3.10 --no-use-closed-typed-dict \
		--skip-root-model --enum-field-as-literal all --use-type-alias --use-title-as-name --no-formatters \
		--custom-file-header "# Generated from the component's Rust types by make schemas. Do not edit." \
		--output $(FRESH)/types.py
	$(BIN)/ruff check --quiet --fix --unsafe-fixes --select I,TC002 \
		--config 'lint.flake8-type-checking.exempt-modules=["typing"]' $(FRESH)/types.py
	$(BIN)/ruff format --quiet $(FRESH)/types.py
	$(NPM) run --silent schemas < $(FRESH)/all.json > $(FRESH)/types.ts
