# Installing into the user's own Hermes. The root Makefile includes this.

.PHONY: install uninstall

## install: install into Hermes's Python and run setup. Takes HERMES_BIN=path, PROFILE=name and ARGS=--yes.
## uninstall: undo that.
install uninstall:
	@PYTHONPATH=host-python $(PYTHON) -m tool_slimmer.install $@ $(if $(PROFILE),--profile "$(PROFILE)") $(ARGS)
