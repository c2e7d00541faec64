"""The npm package as a user gets it: packed, and installed outside the checkout."""

import json

import pytest
from harness.programs import ROOT, built, run

from tool_slimmer import binding

PROGRAM = """
import { type Explanation, load, Rewriter, Selector } from "tool-slimmer";

await load();
const tools = ["weather", "invoice", "calendar"].map((name) => ({ name, description: `Use the ${name}.` }));
const found: Explanation = new Selector(tools, { top_k: 1 }).explain("the weather");
const { request } = await new Rewriter({ fail_open: false }).rewrite({ tools, messages: [] }, "one");
console.log(found.names.join(), request.messages.length);
// @ts-expect-error The settings are typed.
export const refused = () => new Selector(tools, { top_k: "many" });
"""


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    built("host-js/dist/index.js")
    folder = tmp_path_factory.mktemp("project")
    (folder / "package.json").write_text('{"type": "module"}')
    # The prepack script would rebuild the package under the other tests' feet.
    run("npm", "pack", "--ignore-scripts", "--pack-destination", folder, cwd=ROOT / "host-js")
    run("npm", "install", "--offline", "--no-audit", *folder.glob("*.tgz"), cwd=folder)
    (folder / "main.ts").write_text(PROGRAM)
    return folder


def tool(name):
    return built(f"host-js/node_modules/.bin/{name}")


def test_it_stands_alone_and_holds_the_component_that_python_runs(project):
    installed = json.loads((project / "package-lock.json").read_text())["packages"]
    assert list(installed) == ["", "node_modules/tool-slimmer"]
    package = project / "node_modules/tool-slimmer"
    assert (package / "LICENSE").exists() and (package / "README.md").exists()
    component = ROOT.joinpath(binding.__file__).with_name("selector.wasm")
    is_same = (package / "generated/selector.wasm").read_bytes() == component.read_bytes()
    assert is_same, "the package is stale; run `make test-deps`"


def test_a_typed_program_compiles_and_runs_in_node(project):
    run(tool("tsc"), "--strict", "--module", "nodenext", "--target", "es2022", "main.ts", cwd=project)
    assert run("node", "main.js", cwd=project) == "weather 0\n"


def test_it_can_be_bundled_for_a_browser(project):
    (project / "page.ts").write_text(
        PROGRAM.replace("load();", 'load({ component: new URL("selector.wasm", location.href) });').replace(
            "console.log(", "document.body.append("
        )
    )
    run(tool("esbuild"), "page.ts", "--bundle", "--format=esm", "--outfile=site/page.js", cwd=project)
    (project / "site/index.html").write_text('<script type="module" src="page.js"></script>')
    (project / "site/selector.wasm").symlink_to(project / "node_modules/tool-slimmer/generated/selector.wasm")
    script = f"""
        import {{ onPage }} from "./tests/harness/browser.js";
        const site = new URL("{project.as_uri()}/site/");
        console.log(await onPage(site, "index.html", (page) => page.getByText("weather").textContent()));
    """
    assert run("node", "--input-type=module", stdin=script) == "weather0\n"
