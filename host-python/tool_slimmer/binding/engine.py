"""Compiles the component once a process, through a private cache on disk."""

from __future__ import annotations

import hashlib
import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import ComponentError
from ..files import cache_folder, write_atomically
from ..locks import ForkSafeLock

if TYPE_CHECKING:
    from wasmtime import Engine
    from wasmtime.component import Component

_KEPT_BUILDS = 4
_lock = ForkSafeLock()
_loaded: dict[Path, tuple[Engine, Component]] = {}


def component_path() -> Path:
    """The component that this process loads. `TOOL_SLIMMER_COMPONENT` names another build."""
    return Path(os.environ.get("TOOL_SLIMMER_COMPONENT") or Path(__file__).with_name("selector.wasm"))


def load() -> tuple[Engine, Component]:
    """The compiled component and its engine."""
    path = component_path()
    with _lock:
        if path not in _loaded:
            _loaded[path] = _compile(path)
        return _loaded[path]


def _compile(path: Path) -> tuple[Engine, Component]:
    try:
        from wasmtime import Config, Engine, WasmtimeError
        from wasmtime.component import Component
    except (ImportError, OSError, RuntimeError) as error:
        command = f"uv pip install --python {sys.executable} 'wasmtime>=42,<52'"
        raise ComponentError(f"wasmtime cannot be imported ({error}); install it with: {command}") from error

    config = Config()
    # Fuel caps time without a timer thread, and stops at the same point on every machine.
    config.consume_fuel = True
    # A forked child hangs on the thread pool that parallel compilation leaves behind.
    config.parallel_compilation = False
    if _address_space_is_capped():
        config.memory_reservation = 0
    engine = Engine(config)
    try:
        wasm = path.read_bytes()
        # The interpreter is part of the key because each has its own wasmtime, whose code others refuse.
        key = hashlib.sha256(wasm + f"{sys.prefix} {_address_space_is_capped()}".encode()).hexdigest()
        cached = cache_folder() / "compiled" / f"{key[:32]}.cwasm"
        with suppress(OSError, WasmtimeError):
            if code := _read_trusted(cached):
                return engine, Component.deserialize(engine, code)
        component = Component(engine, wasm)
    except (OSError, WasmtimeError) as error:
        cause = " ".join(str(error).split())[:200]
        raise ComponentError(
            f"the component {path} cannot be loaded ({cause}); reinstall tool-slimmer"
        ) from error
    with suppress(OSError):
        _save(cached, bytes(component.serialize()))
    return engine, component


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
