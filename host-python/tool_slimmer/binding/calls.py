"""One instance of the component, called through wasmtime's C types.

wasmtime-py's own `Func.__call__` inspects the function's type on every call, which costs several times
what a selection does, retakes the GIL for each value, and leaks on every `result`. Our functions take only
strings and one handle, and the C API tags what they return, so values are converted directly.
"""

from __future__ import annotations

import ctypes
import struct
from typing import Any
from weakref import WeakSet

from wasmtime import Store, WasmtimeError
from wasmtime import _ffi as ffi
from wasmtime.component import Linker

from ..errors import ComponentError, InputError, LimitError, SettingsError
from . import engine
from .documents import encode

API = "tool-slimmer:selector/api@1.0.0"
REWRITING = "tool-slimmer:selector/rewriting@1.0.0"
EXCHANGE = "tool-slimmer:selector/exchange@1.0.0"

#: The functions of the second interface. Those of the third have its name in theirs.
_REWRITING_FUNCTIONS = ("rewrite-request", "rewrite-response", "note-failure", "excluded", "profile-applies")

#: A handle and five strings.
_MOST_ARGUMENTS = 6

#: The largest catalog that the component accepts fits in this.
MEMORY_BYTES = 1 << 30

#: A unit of fuel is about one instruction. A call may use a few seconds' worth, and more for a large input.
FUEL = 5_000_000_000
FUEL_A_BYTE = 2_000

#: Beyond this many at once, instances are compact, so that a process's address space stays bounded.
FAST_INSTANCES = 32
_living: WeakSet[Instance] = WeakSet()

_ERRORS = {"invalid_settings": SettingsError, "limit_exceeded": LimitError}

_set_fuel, _call = ffi.dll.wasmtime_context_set_fuel, ffi.dll.wasmtime_component_func_call
_Value = ffi.wasmtime_component_val_t
_BOOL = ffi.WASMTIME_COMPONENT_BOOL.value
_U32 = ffi.WASMTIME_COMPONENT_U32.value
_F32 = ffi.WASMTIME_COMPONENT_F32.value
_STRING = ffi.WASMTIME_COMPONENT_STRING.value
_LIST = ffi.WASMTIME_COMPONENT_LIST.value
_RECORD = ffi.WASMTIME_COMPONENT_RECORD.value
_ENUM = ffi.WASMTIME_COMPONENT_ENUM.value
_VARIANT = ffi.WASMTIME_COMPONENT_VARIANT.value
_RESULT = ffi.WASMTIME_COMPONENT_RESULT.value
_RESOURCE = ffi.WASMTIME_COMPONENT_RESOURCE.value


#: A value in 64-bit memory: its kind, then the three words of its union. Reading those through ctypes's
#: layers of structures would take a sixth of a selection's time.
_LAYOUT = "B7xQQQ"
_VALUE = struct.Struct(_LAYOUT)
_FIELD = struct.Struct(f"{ffi.wasmtime_component_valrecord_entry_t.val.offset}x{_LAYOUT}")
_FLOAT = struct.Struct("f4x")

#: The process's memory from address 1 on, since ctypes refuses a null pointer.
_MEMORY: Any = ctypes.cast(1, ctypes.POINTER(ctypes.c_char))


class _Argument(ctypes.Structure):
    """A string that points into a Python bytes object. wasmtime copies arguments and does not free them."""

    _fields_ = (
        ("kind", ctypes.c_uint8),
        ("size", ctypes.c_size_t),
        ("data", ctypes.c_char_p),
        ("unused", ctypes.c_size_t),
    )


class Instance:
    """An instance with at most one catalog in it. It is not safe across threads, nor usable after a trap."""

    def __init__(self) -> None:
        self.build = engine.load(compact=len(_living) >= FAST_INSTANCES)
        _living.add(self)
        try:
            self._store = engine.left_at_exit(Store)(self.build.engine)
            self._store.set_limits(memory_size=MEMORY_BYTES)
            self._store.set_fuel(FUEL)
            self._instance = Linker(self.build.engine).instantiate(self._store, self.build.component)
        except WasmtimeError as error:
            cause = _cause(error)
            fix = "give the process more memory" if "allocate" in cause else "reinstall tool-slimmer"
            raise ComponentError(f"the component cannot start ({cause}); {fix}") from error
        self._context = self._store._context()
        self._functions: dict[str, Any] = {}
        self._values = (_Value * _MOST_ARGUMENTS)()
        self._arguments = list((_Argument * _MOST_ARGUMENTS).from_buffer(self._values))
        self._result = _Value()
        self._to_values, self._to_result = ctypes.pointer(self._values[0]), ctypes.pointer(self._result)
        self._catalog: _Value | None = None
        self._release = ffi.dll.wasmtime_component_val_delete

    def __del__(self) -> None:
        if getattr(self, "_catalog", None):
            self._release(self._catalog)

    def call(self, name: str, *texts: str) -> Any:
        """Call a function of the interface. Records come back as lists and variants as their payloads.

        An `error` is raised. After `index`, the instance keeps the catalog, and calls are to its methods.
        """
        result = self.call_on(self._catalog, name, *texts)
        if name == "index":
            self._catalog, result = result, None
        return result

    def drop(self, handle: Any) -> None:
        """Free a resource that a call returned."""
        _set_fuel(self._context, FUEL)
        trap = ffi.wasmtime_component_resource_any_drop(self._context, handle.of.resource)
        self._release(handle)
        if trap:
            raise ComponentError(f"the component stopped ({_cause(WasmtimeError._from_ptr(trap))})")

    def call_on(self, handle: Any, name: str, *texts: str) -> Any:
        """As `call`, with the resource `handle` as the first argument, unless that is `None`."""
        function = self._functions.get(name) or self._find(name)
        count, size = int(handle is not None), 0
        if handle is not None:
            self._values[0] = handle
        for text in texts:
            argument, data = self._arguments[count], encode(text)
            argument.kind, argument.size, argument.data = _STRING, len(data), data
            count += 1
            size += len(data)
        _set_fuel(self._context, FUEL + FUEL_A_BYTE * size)
        trap = _call(function, self._context, self._to_values, count, self._to_result, 1)
        if size > 1 << 16:
            for argument in self._arguments[count - len(texts) : count]:
                argument.data = b""
        if trap:
            cause = _cause(WasmtimeError._from_ptr(trap))
            raise ComponentError(f"the component stopped in {name} ({cause}); a fresh instance will be used")
        try:
            return _lift(*_VALUE.unpack(self._result))
        finally:
            self._release(self._to_result)
            self._result.kind = _BOOL

    def _find(self, name: str) -> Any:
        within = REWRITING if name in _REWRITING_FUNCTIONS else EXCHANGE if "exchange" in name else API
        export = (
            name.removeprefix("exchange.")
            if self._catalog is None or within != API
            else f"[method]catalog.{name}"
        )
        interface = self._instance.get_export_index(self._store, within)
        index = interface and self._instance.get_export_index(self._store, export, interface)
        function = index and self._instance.get_func(self._store, index)
        if not function:
            raise ComponentError(
                f"{engine.component_path()} does not export {export}; reinstall tool-slimmer"
            )
        self._functions[name] = ctypes.pointer(function._func)
        return self._functions[name]


def _lift(kind: int, first: int, second: int, third: int) -> Any:
    """A value as `_VALUE` unpacks it. Most kinds have a size `first`, and an address `second`."""
    if kind == _STRING:
        return _MEMORY[second - 1 : second - 1 + first].decode()
    if kind in (_LIST, _RECORD):
        item = _VALUE if kind == _LIST else _FIELD
        return [
            _MEMORY[at - 1 : at - 1 + size].decode() if inner == _STRING else _lift(inner, size, at, last)
            for inner, size, at, last in item.iter_unpack(
                _MEMORY[second - 1 : second - 1 + first * item.size]
            )
        ]
    if kind == _RESULT:
        payload = _lift(*_value_at(second)) if second else None
        if first & 1:
            return payload
        assert payload is not None
        raise _ERRORS.get(payload[0], InputError)(payload[1])
    if kind == _ENUM:
        return _lift(_STRING, first, second, third).replace("-", "_")
    if kind == _VARIANT:
        return _lift(*_value_at(third))
    if kind == _RESOURCE:
        handle = _Value(kind=_RESOURCE)
        resource = ctypes.cast(first, ctypes.POINTER(ffi.wasmtime_component_resource_any_t))
        handle.of.resource = ffi.wasmtime_component_resource_any_clone(resource)
        return handle
    if kind == _F32:
        return _FLOAT.unpack(first.to_bytes(8, "little"))[0]
    return {_U32: first & 0xFFFF_FFFF, _BOOL: bool(first & 1)}[kind]


def _value_at(address: int) -> tuple[int, ...]:
    return _VALUE.unpack(_MEMORY[address - 1 : address - 1 + _VALUE.size])


def _cause(error: WasmtimeError) -> str:
    """The last line of wasmtime's report, which follows the backtrace."""
    cause = str(error).strip().splitlines()[-1].strip()
    if "fuel" in cause:
        return "it ran out of time"
    return f"{cause}; it may have run out of memory" if "unreachable" in cause else cause
