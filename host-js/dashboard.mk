# The dashboard's tab and the static preview page. The root Makefile includes this, after js.mk.

DASHBOARD_BUNDLE := host-python/tool_slimmer/dashboard/plugin/dist
BUILD_DASHBOARD := node host-js/dashboard/build.js

.PHONY: dashboard preview lint-dashboard test-preview

lint: lint-dashboard

## dashboard: rebuild the committed bundle of the dashboard's tab.
dashboard: $(JS_PACKAGE)
	$(BUILD_DASHBOARD) tab $(DASHBOARD_BUNDLE)

## preview: build the preview as one page that needs no Hermes and no server.
preview: $(JS_PACKAGE)
	$(BUILD_DASHBOARD) page build/preview.html
	@echo "Open build/preview.html in a browser."

lint-dashboard: $(JS_PACKAGE)
	$(BUILD_DASHBOARD) tab build/dashboard
	@diff -rq build/dashboard $(DASHBOARD_BUNDLE) || { echo "The bundle is stale: run make dashboard" >&2; exit 1; }

# The tab itself is tested with Hermes, by tests/e2e/test_dashboard.py.
test-preview: preview chromium
	node --test host-js/dashboard/test/page.test.js
