"""The preview in the real dashboard, against the requests that Hermes then makes behind its own search."""

import json

from harness import HttpError, Provider
from harness.dashboard import browse, dashboard
from harness.slimmer import decisions, readable
from pytest import approx

MESSAGE = "file a github issue about the login page"
MODES = ["eager", "hybrid", "keyword", "semantic", "router", "anthropic_tool_search", "two_pass"]


def test_the_preview_shows_the_real_request_in_every_mode(make_hermes, provider):
    with Provider() as classifier:
        classifier.script(HttpError(400))
        settings = {
            "learning": {"enabled": False},
            "semantic": {"base_url": f"{provider.url}/v1", "model": "stand-in", "timeout_seconds": 60},
            "router": {"base_url": f"{classifier.url}/v1"},
        }
        hermes = make_hermes(config={"model.default": "gpt-5", "tool_slimmer": settings})
        # Enough for Hermes to switch its search on by itself.
        hermes.add_catalog(200)
        hermes.run("setup", "--yes", program="tool-slimmer")
        hermes.run("index", "rebuild", "--connect", program="tool-slimmer")
        sent, shown = {}, hermes.root / "shown.json"

        def preview(url, modes=MODES):
            browse("modes.js", url=url, message=MESSAGE, modes=modes, shown=str(shown))
            return json.loads(shown.read_text())

        def chat(session, mode, **more):
            hermes.configure({"tool_slimmer": {"mode": mode, **more}})
            request = session.another().say(MESSAGE, "Done.").requests[0]
            return readable(request), decisions(hermes)[-1]["metrics"]

        with dashboard(hermes) as url:
            previews, session = {"before any chat": preview(url)}, hermes.session()
            sent["eager"] = chat(session, "eager")
            previews["after an eager chat"] = preview(url)
            sent.update({mode: chat(session, mode) for mode in MODES[1:-1]})
            hermes.run("index", "rebuild", program="tool-slimmer")
            previews["after a rebuild"] = preview(url)
            alone, _ = chat(session, "hybrid", dry_run=True)
            [dry] = preview(url, ["hybrid"]).values()
        hermes.configure({"tool_slimmer": {"mode": "two_pass", "dry_run": False}})
        sent["two_pass"] = chat(hermes.session(), "two_pass")

    assert (dry["tools"], dry["tokens"]) == (len(alone) - 3, dry["alone"]), (
        "less the three of Hermes's search"
    )
    assert hermes.mcp_name("github", "create_issue") in sent["hybrid"][0] - sent["eager"][0]
    for when, modes in previews.items():
        for mode, (names, metrics) in sent.items():
            assert set(modes[mode]["names"]) == names, (when, mode)
            assert modes[mode]["tokens"] == approx(metrics["approx_tokens_after"], rel=0.02), (when, mode)
            assert modes[mode]["alone"] == approx(metrics["approx_tokens_before"], rel=0.02), (when, mode)
