"""Gives this process the compiled component.

Optimising it takes seconds. So until the cache has that build, a process of its own makes it, and this one
runs the slower code of wasmtime's baseline compiler, which takes a tenth of the time to make.
"""

from __future__ import annotations

import logging
import os
import platform
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..errors import ComponentError
from ..files import locked, private_folder
from ..locks import ForkSafeLock
from ..packages import wasmtime_fault
from . import builds

if TYPE_CHECKING:
    from wasmtime import Engine
    from wasmtime.component import Component

#: Winch's number in wasmtime's C API.
_BASELINE = 2
_OPTIMIZER = f"""
import sys
_, wasm, compact, *sys.path = sys.argv
from {__name__} import fill_cache
fill_cache(wasm, bool(compact))
"""


@dataclass(frozen=True)
class Build:
    engine: Engine
    component: Component
    #: The process that is making a faster one.
    optimizer: subprocess.Popen[bytes] | None = None

    def is_outdated(self) -> bool:
        """Whether `load` would now give another."""
        return self.optimizer is not None and self.optimizer.poll() is not None


_lock = ForkSafeLock()
_loaded: dict[tuple[Path, bool], Build] = {}


def component_path() -> Path:
    """The component that this process loads. `TOOL_SLIMMER_COMPONENT` names another build."""
    return Path(os.environ.get("TOOL_SLIMMER_COMPONENT") or Path(__file__).with_name("selector.wasm"))


def load(*, compact: bool = False) -> Build:
    """The fastest build that is at hand.

    An instance reserves 4 GiB of address space. One that is `compact` takes only what it uses, but checks
    every access and so is slower.
    """
    key = (component_path(), compact or _address_space_is_capped())
    with _lock:
        if key not in _loaded:
            _loaded[key] = _first_build(*key)
        elif _loaded[key].is_outdated():
            _loaded[key] = _cached(*key) or replace(_loaded[key], optimizer=None)
        return _loaded[key]


def optimize() -> None:
    """Wait until the cache has the optimised build, if it can have one."""
    if optimizer := load().optimizer:
        optimizer.wait()


def is_compiled() -> bool:
    """Whether a new process would find the optimised build."""
    with suppress(OSError):
        return (
            builds.read(builds.path_of(component_path().read_bytes(), _address_space_is_capped())) is not None
        )
    return False


def fill_cache(wasm: str, compact: bool) -> None:
    """All that the optimiser's process does. Of several, one compiles and the others wait for it."""
    if builds.folder().is_dir():
        with locked(builds.folder(), 600):
            if not _cached(Path(wasm), compact):
                _optimized(Path(wasm), compact, in_parallel=True)


def _first_build(path: Path, compact: bool) -> Build:
    if fault := wasmtime_fault():
        raise ComponentError(fault)
    from wasmtime import WasmtimeError

    try:
        if build := _cached(path, compact):
            return build
        if _has_baseline():
            # It refuses a processor without AVX.
            with suppress(WasmtimeError):
                build = _compiled(path.read_bytes(), _engine(compact, is_baseline=True))
                return replace(build, optimizer=_start_optimizer(path, compact))
        logging.getLogger("tool_slimmer").warning(
            "tool-slimmer: compiling the selector for this machine, which takes a few seconds, once"
        )
        if optimizer := _start_optimizer(path, compact):
            optimizer.wait()
        return _cached(path, compact) or _optimized(path, compact)
    except (OSError, WasmtimeError) as error:
        cause = " ".join(str(error).split())[:200]
        raise ComponentError(
            f"the component {path} cannot be loaded ({cause}); reinstall tool-slimmer"
        ) from error


def _has_baseline() -> bool:
    """wasmtime offers it from release 45, and it knows SIMD only on x86-64."""
    from wasmtime import _ffi

    is_offered = hasattr(getattr(_ffi, "wasmtime_strategy_enum", None), "WASMTIME_STRATEGY_WINCH")
    return is_offered and platform.machine().lower() in ("x86_64", "amd64")


def _start_optimizer(path: Path, compact: bool) -> subprocess.Popen[bytes] | None:
    """It outlives a short command. A thread would not, and such commands would never get the faster build."""
    # In a frozen program or under some servers, this is no Python.
    is_python = Path(sys.executable or "").name.lower().startswith("python")
    places = [str(Path(__file__).parents[2]), *map(str, sys.path)]
    command = [sys.executable, "-c", _OPTIMIZER, str(path), "yes" * compact, *places]
    null = subprocess.DEVNULL
    with suppress(OSError):
        # The folder is made in any case, since `_optimized` saves only into one that exists.
        if os.access(private_folder(builds.folder()), os.W_OK) and is_python:
            return subprocess.Popen(command, stdin=null, stdout=null, stderr=null, start_new_session=True)
    return None


def _engine(compact: bool, *, is_baseline: bool = False, in_parallel: bool = False) -> Engine:
    from wasmtime import Config, Engine, _ffi

    config = Config()
    # Fuel caps time without a timer thread, and stops at the same point on every machine.
    config.consume_fuel = True
    # A forked child hangs on the thread pool that this leaves behind.
    config.parallel_compilation = in_parallel
    # `Config` has no properties for these, or not in every release.
    if is_baseline:
        _ffi.wasmtime_config_strategy_set(config.ptr(), _BASELINE)
    if compact:
        _ffi.wasmtime_config_memory_reservation_set(config.ptr(), 0)
        _ffi.wasmtime_config_memory_reservation_for_growth_set(config.ptr(), 32 << 20)
    engine: Engine = left_at_exit(Engine)(config)
    return engine


def _cached(path: Path, compact: bool) -> Build | None:
    from wasmtime import WasmtimeError
    from wasmtime.component import Component

    with suppress(OSError, WasmtimeError):
        if code := builds.read(builds.path_of(path.read_bytes(), compact)):
            return Build(engine := _engine(compact), left_at_exit(Component).deserialize(engine, code))
    return None


def _compiled(wasm: bytes, engine: Engine) -> Build:
    from wasmtime.component import Component

    return Build(engine, left_at_exit(Component)(engine, wasm))


def _optimized(path: Path, compact: bool, *, in_parallel: bool = False) -> Build:
    build = _compiled(wasm := path.read_bytes(), _engine(compact, in_parallel=in_parallel))
    with suppress(OSError):
        # A folder that was deleted meanwhile, with a temporary home for instance, stays deleted.
        if builds.folder().is_dir():
            builds.save(builds.path_of(wasm, compact), bytes(build.component.serialize()))
    return build


@cache
def left_at_exit(kind: Any) -> Any:
    """One of wasmtime's classes, not freed once Python is ending: that can fail, with a traceback."""

    def release(self: Any, is_ending: Callable[[], bool] = sys.is_finalizing) -> None:
        if not is_ending():
            self.close()

    return type(kind.__name__, (kind,), {"__del__": release})


def _address_space_is_capped() -> bool:
    """Whether wasmtime's usual reservation of 4 GiB an instance could be refused."""
    if sys.platform == "win32":
        return False
    import resource

    return resource.getrlimit(resource.RLIMIT_AS)[0] != resource.RLIM_INFINITY
