# Installing into the user's own Hermes. The root Makefile includes this.

# Shells set a PROFILE of their own, so only one on make's command line counts.
IN_PROFILE := $(if $(findstring command,$(origin PROFILE)),--profile "$(PROFILE)")

.PHONY: install uninstall

## install: add the plugin to Hermes and run setup. Takes HERMES_BIN=path, PROFILE=name and ARGS=--yes.
## uninstall: undo that.
install uninstall:
	@PYTHONPATH=host-python $(PYTHON) -m tool_slimmer.install $@ $(IN_PROFILE) $(ARGS)
