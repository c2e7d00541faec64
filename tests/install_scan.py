"""Runs the install scan of the Hermes in the folder given on what a clone of this working tree would hold."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def main(hermes: str) -> int:
    sys.path.insert(0, hermes)
    from tools.plugin_guard import scan_plugin

    listing = ["git", "-C", ROOT, "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    with tempfile.TemporaryDirectory() as folder:
        for name in map(os.fsdecode, subprocess.check_output(listing).split(b"\0")[:-1]):
            if os.path.lexists(ROOT / name):
                Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(ROOT / name, Path(folder, name), follow_symlinks=False)
        scan = scan_plugin(Path(folder))
    grave = [finding for finding in scan.findings if finding.severity in ("high", "critical")]
    print(f"Hermes's install scan: {scan.verdict}", *grave, sep="\n")
    return int(scan.verdict != "safe")


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
