"""The real `hermes dashboard` on a loopback port."""

from __future__ import annotations

import json
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from .hermes import Hermes
from .install import find_install
from .programs import built, run
from .session import TIMEOUT, HermesError, kill_group


@contextmanager
def dashboard(hermes: Hermes) -> Iterator[str]:
    """Run the dashboard of `hermes`, and give its URL."""
    log = hermes.root / "dashboard.log"
    command = [hermes.install.python.with_name("hermes"), "dashboard", "--no-open", "--port", "0"]
    # A checkout has no built page, so its server gets that of the Hermes beside the tests.
    pages = (
        each.source / "hermes_cli" / "web_dist" for each in (hermes.install, find_install(sys.executable))
    )
    env = {**hermes.env, "HERMES_WEB_DIST": str(next(page for page in pages if page.is_dir()))}
    with log.open("wb") as output:
        process = subprocess.Popen(
            command,
            env=env,
            cwd=hermes.workdir,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    try:
        deadline = time.monotonic() + TIMEOUT
        while not (ready := re.search(rb"HERMES_DASHBOARD_READY port=(\d+)\s", log.read_bytes())):
            if process.poll() is not None or time.monotonic() > deadline:
                raise HermesError(f"the dashboard did not start:\n{log.read_text(errors='replace')}")
            time.sleep(0.1)
        yield f"http://127.0.0.1:{int(ready[1])}"
    finally:
        kill_group(process)


def browse(script: str, **given: object) -> None:
    """Run one of the tab's browser scripts, which reads `given`."""
    built("host-js/node_modules/playwright-core")
    path = f"host-js/dashboard/test/{script}"
    run("node", "--test-reporter=spec", path, env={"DASHBOARD": json.dumps(given)})
