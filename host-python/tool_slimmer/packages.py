"""Installs and removes packages in a Python that may have no pip. It needs the standard library alone."""

from __future__ import annotations

import os
import platform
import shlex
import shutil
import subprocess
import sys
import sysconfig
from functools import lru_cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

from .errors import InputError

WASMTIME = "wasmtime>=42,<52"
#: What Hermes does not bring itself, by module. Older Hermes does not install these with a plugin either.
_BEYOND_HERMES = {"filelock": "filelock>=3.12", "wasmtime": WASMTIME}


def pip_command(python: str, action: str, *arguments: str) -> list[str]:
    """The command that does pip's `action` in `python`: its own pip, else uv, else another Python's pip."""
    consent = ["--yes"] if action == "uninstall" else []
    if _has_pip(python):
        return [python, "-m", "pip", action, *consent, *arguments]
    # Hermes's installer leaves uv in one of these, which need not be on PATH.
    root = Path(os.environ.get("HERMES_HOME") or Path.home() / ".hermes")
    folders = (Path(python).parent, root / "bin", Path.home() / ".local/bin", Path.home() / ".cargo/bin")
    uv = shutil.which("uv") or shutil.which("uv", path=os.pathsep.join(map(str, folders)))
    others = (sys.executable, shutil.which("python3"), os.path.realpath(python))
    if not uv and (other := next((each for each in others if each and _has_pip(each)), None)):
        return [other, "-m", "pip", "--python", python, action, *consent, *arguments]
    # uv would keep a build of the same folder unless its pyproject.toml had changed.
    afresh = ["--reinstall-package", "tool-slimmer"] if any(map(os.path.isdir, arguments)) else []
    return [uv or "uv", "pip", action, "--python", python, *afresh, *arguments]


@lru_cache
def _has_pip(python: str) -> bool:
    if python == sys.executable:
        return find_spec("pip") is not None
    return subprocess.run([python, "-c", "import pip"], capture_output=True, check=False).returncode == 0


def own_command(root: Path, *arguments: str) -> str:
    """Our command line for the Hermes home at `root`. It works before the plugin is enabled there."""
    profile = ["--profile", root.name] if root.parent.name == "profiles" else []
    ours, on_path = (
        shutil.which("tool-slimmer", path=path) for path in (sysconfig.get_path("scripts"), None)
    )
    folder = Path(__file__).parents[1]
    if ours and on_path and os.path.samefile(ours, on_path):
        program = ["tool-slimmer"]
    elif ours or folder.name != "host-python":
        program = [sys.executable, "-m", "tool_slimmer"]
    else:  # A clone that Hermes installed, which is on no Python's path.
        program = ["env", f"PYTHONPATH={folder}", sys.executable, "-m", "tool_slimmer"]
    return shlex.join([*program, *profile, *arguments])


def missing() -> list[str]:
    """The modules that we need and this Python lacks."""
    return [module for module in _BEYOND_HERMES if find_spec(module) is None]


def install_command(*modules: str) -> list[str]:
    """The command that gives this Python `modules`, and whatever else is missing."""
    wanted = sorted({*modules, *missing()})
    return pip_command(sys.executable, "install", *(_BEYOND_HERMES[module] for module in wanted))


def wasmtime_fault() -> str | None:
    """Why wasmtime cannot be used in this Python, and what to do."""
    try:
        import_module("wasmtime")
    except ImportError:
        command = shlex.join(install_command("wasmtime"))
        return f"wasmtime cannot be imported, so every tool is sent; run `{command}`"
    except (OSError, RuntimeError) as error:
        # Where no wheel fits, an installer takes the generic one, whose library is for Windows.
        return (
            f"wasmtime has no working build for {platform.system()} on {platform.machine()} ({error}), "
            "so every tool is sent; it needs a 64-bit Python on x86-64 or ARM64, on Linux, macOS or Windows"
        )
    return None


def run(command: list[str]) -> None:
    """Run an installer, with its output on standard error."""
    try:
        subprocess.run(command, stdout=2, check=True)
    except OSError as error:
        raise InputError(f"{command[0]} cannot be run: {error.strerror}; install pip or uv") from error
    except subprocess.CalledProcessError as error:
        raise InputError(f"this failed, for the reason above: {shlex.join(command)}") from error
