"""Compiles the component once a process, through a private cache on disk."""

from __future__ import annotations

import hashlib
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..errors import ComponentError
from ..files import cache_folder, write_atomically
from ..locks import ForkSafeLock
from ..packages import wasmtime_fault

if TYPE_CHECKING:
    from wasmtime import Engine
    from wasmtime.component import Component

_KEPT_BUILDS = 4
_lock = ForkSafeLock()
_loaded: dict[tuple[Path, bool], tuple[Engine, Component]] = {}


def component_path() -> Path:
    """The component that this process loads. `TOOL_SLIMMER_COMPONENT` names another build."""
    return Path(os.environ.get("TOOL_SLIMMER_COMPONENT") or Path(__file__).with_name("selector.wasm"))


def load(*, compact: bool = False) -> tuple[Engine, Component]:
    """The compiled component and its engine.

    An instance reserves 4 GiB of address space. One that is `compact` takes only what it uses, but checks
    every access and so is slower.
    """
    key = (component_path(), compact or _address_space_is_capped())
    with _lock:
        if key not in _loaded:
            _loaded[key] = _compile(*key)
        return _loaded[key]


def is_compiled() -> bool:
    """Whether a new process would find the component compiled."""
    with suppress(OSError):
        return _read_trusted(_build_of(component_path().read_bytes(), _address_space_is_capped())) is not None
    return False


def damaged_builds() -> list[Path]:
    """The cached builds that will not be run, and are replaced when next needed."""
    damaged = []
    for path in sorted(_builds().glob("*.cwasm")):
        with suppress(OSError):
            if _read_trusted(path) is None:
                damaged.append(path)
    return damaged


def _builds() -> Path:
    return cache_folder() / "compiled"


def _build_of(wasm: bytes, compact: bool) -> Path:
    # The interpreter is part of the key because each has its own wasmtime, whose code others refuse.
    key = hashlib.sha256(wasm + f"{sys.prefix} {compact}".encode()).hexdigest()
    return _builds() / f"{key[:32]}.cwasm"


def _compile(path: Path, compact: bool) -> tuple[Engine, Component]:
    if fault := wasmtime_fault():
        raise ComponentError(fault)
    from wasmtime import Config, Engine, WasmtimeError, _ffi
    from wasmtime.component import Component

    config = Config()
    # Fuel caps time without a timer thread, and stops at the same point on every machine.
    config.consume_fuel = True
    # A forked child hangs on the thread pool that parallel compilation leaves behind.
    config.parallel_compilation = False
    if compact:
        # Older releases of `Config` have no properties for these.
        _ffi.wasmtime_config_memory_reservation_set(config.ptr(), 0)
        _ffi.wasmtime_config_memory_reservation_for_growth_set(config.ptr(), 32 << 20)
    engine = left_at_exit(Engine)(config)
    try:
        wasm = path.read_bytes()
        cached = _build_of(wasm, compact)
        with suppress(OSError, WasmtimeError):
            if code := _read_trusted(cached):
                return engine, left_at_exit(Component).deserialize(engine, code)
        component = left_at_exit(Component)(engine, wasm)
    except (OSError, WasmtimeError) as error:
        cause = " ".join(str(error).split())[:200]
        raise ComponentError(
            f"the component {path} cannot be loaded ({cause}); reinstall tool-slimmer"
        ) from error
    with suppress(OSError):
        _save(cached, bytes(component.serialize()))
    return engine, component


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


def _read_trusted(path: Path) -> bytes | None:
    """The cached code, if it is whole and nobody else could have written it. It runs unchecked."""
    with path.open("rb") as file:
        status = os.fstat(file.fileno())
        if sys.platform != "win32" and (status.st_uid != os.getuid() or status.st_mode & 0o022):
            return None
        checksum, code = file.read(32), file.read()
    return code if hashlib.sha256(code).digest() == checksum else None


def _save(path: Path, code: bytes) -> None:
    write_atomically(path, hashlib.sha256(code).digest() + code)
    for old in sorted(path.parent.glob("*.cwasm"), key=lambda build: build.stat().st_mtime)[:-_KEPT_BUILDS]:
        old.unlink()
