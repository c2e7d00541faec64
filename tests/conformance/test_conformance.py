import json
import re
from collections import Counter

import pytest
from harness.programs import ROOT, built, run

from conformance.cases import TWINS, Cases
from tool_slimmer.binding import component_path

LONE_SURROGATE = re.compile("[\ud800-\udfff]")


@pytest.fixture(scope="module")
def made():
    return Cases(seed=1)


def results_on(host, cases):
    if host == "rust":
        # A Rust string cannot hold a lone surrogate. Escaped ones reach the component as they are.
        valid = [[LONE_SURROGATE.sub("\ufffd", text) for text in case] for case in cases]
        program = built("examples/rust/target/debug/conformance")
        return run(program, component_path(), stdin=json.dumps(valid))
    built("host-js/dist/index.js")
    return run(
        "node",
        ROOT / "tests/conformance/run.js",
        "conformance",
        host,
        component_path(),
        stdin=json.dumps(cases),
    )


@pytest.mark.parametrize("host", ["node", "chromium", "rust"])
def test_a_host_gives_the_same_results_as_python(made, host):
    results = json.loads(results_on(host, made.cases))
    for at, (case, result, expected) in enumerate(zip(made.cases, results, made.results, strict=True)):
        assert result == expected, f"case {at}: {ascii(case)[:300]}"


def test_the_cases_cover_what_hosts_could_disagree_on(made):
    pairs = list(zip(made.cases, made.results, strict=True))
    answered = [(case, result) for case, result in pairs if not isinstance(result, dict)]
    counts = Counter(case[0] for case, _ in answered)
    assert counts["index"] >= 10 and min(counts["select"], counts["explain"], counts["plan"]) >= 170

    refusals = [(case[0], result["error"]) for case, result in pairs if isinstance(result, dict)]
    assert {function for function, _ in refusals} >= {"index", "select", "explain", "plan", "set-vectors"}
    assert {error for _, error in refusals} == {"InputError", "SettingsError", "LimitError"}

    for function in ("index", "select", "plan"):
        texts = "".join(text for case, _ in answered if case[0] == function for text in case)
        assert LONE_SURROGATE.search(texts) and "\\ud800" in texts and "天" in texts

    explained = [result[1] for case, result in answered if case[0] == "explain"]
    assert "meaning" in {label for tools in explained for tool in tools for label, _ in tool[5]}
    twins = {tool["name"] for tool in TWINS}
    scores = ([tool[4] for tool in tools if tool[0] in twins and tool[2] == "kept"] for tools in explained)
    assert any(len(set(each)) < len(each) for each in scores), "no tie"
