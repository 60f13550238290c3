"""Plain values as bytes. Unlike a pickle, reading them never runs the sender's code."""

import importlib
import math
import struct
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from types import FunctionType
from typing import IO, Any

import msgpack
import numpy as np

MAX_MESSAGE_BYTES = 32 * 2**20

_ARRAY, _RNG, _PROBE, _OPAQUE, _ARGUMENT = range(5)
_MAX_ITEMS = 500_000  # in all lists and dicts together
_TUPLE = "\0tuple"
_PROBES = "grader.probes."
_LENGTH = struct.Struct("<I")


@dataclass(frozen=True)
class Opaque:
    """Stands for a value that is not made of numbers."""

    what: str


class CallRefused(BaseException):
    """A stand-in cannot take a call as written. No Exception, so that no answer swallows it."""


def pack(value: Any, encode: Callable[[Any], Any] | None = None) -> bytes:
    packed: bytes = msgpack.packb(
        value, default=encode or _encode, strict_types=True, unicode_errors="replace"
    )
    return packed


def unpack(data: bytes, decode: Callable[[int, bytes], Any] | None = None) -> Any:
    hooks: dict[str, Any] = {"ext_hook": decode or _decode, "object_hook": _restore_tuple}
    if len(data) > _MAX_ITEMS:  # one byte can become an empty list, which takes sixty
        hooks |= _counting_hooks()
    return msgpack.unpackb(data, strict_map_key=False, **hooks)


def _counting_hooks() -> dict[str, Any]:
    items = 0

    def counted(container: Any) -> Any:
        nonlocal items
        if (items := items + len(container) + 1) > _MAX_ITEMS:
            raise ValueError("too many items")
        return _restore_tuple(container) if isinstance(container, dict) else container

    return {
        "list_hook": counted,
        "object_hook": counted,
        "max_array_len": _MAX_ITEMS,
        "max_map_len": _MAX_ITEMS,
    }


class Call:
    """One call of a stand-in, on either side of the pipe.

    An array in the result that is one of the arguments goes back as a reference, not as a copy.
    """

    def __init__(self) -> None:
        self._arrays: list[Any] = []  # those among the arguments, in the order of sending

    def pack_arguments(self, arguments: Any) -> bytes:
        def encode(part: Any) -> Any:
            encoded = _encode(part)
            if type(encoded) is msgpack.ExtType and encoded.code == _ARRAY:
                self._arrays.append(part)
            return encoded

        return pack(arguments, encode)

    def unpack_arguments(self, data: bytes) -> Any:
        def decode(kind: int, data: bytes) -> Any:
            part = _decode(kind, data)
            if kind == _ARRAY:
                self._arrays.append(part)
            elif type(part) is Opaque:
                raise CallRefused(f"one of its arguments is {part.what}")
            return part

        return unpack(data, decode)

    def pack_result(self, value: Any) -> bytes:
        own = {id(array): position for position, array in enumerate(self._arrays)}

        def encode(part: Any) -> Any:
            if id(part) in own:
                return msgpack.ExtType(_ARGUMENT, _LENGTH.pack(own[id(part)]))
            return _encode(part)

        return pack(value, encode)

    def unpack_result(self, data: bytes) -> Any:
        def decode(kind: int, data: bytes) -> Any:
            return (
                self._arrays[_LENGTH.unpack(data)[0]] if kind == _ARGUMENT else _decode(kind, data)
            )

        return unpack(data, decode)


def send(pipe: IO[bytes], message: bytes) -> None:
    pipe.write(_LENGTH.pack(len(message)) + message)
    pipe.flush()


def receive(pipe: IO[bytes]) -> bytes:
    header = pipe.read(_LENGTH.size)
    if len(header) < _LENGTH.size:
        raise EOFError
    (size,) = _LENGTH.unpack(header)
    if size > MAX_MESSAGE_BYTES or len(message := pipe.read(size)) < size:
        raise EOFError
    return message


def _encode(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return _encode_array(value)
    if isinstance(value, np.generic) and value.dtype.kind in "biufU":
        return float(value.item()) if value.dtype.kind == "f" else value.item()
    if isinstance(value, tuple):
        return {_TUPLE: list(value)}
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, list | range):
        return list(value)
    if isinstance(value, np.random.Generator):
        # A seed drawn from it advances the sender's stream, as passing the object itself would.
        return msgpack.ExtType(_RNG, value.bytes(16))
    if is_probe(value):
        module = value.__module__.rpartition(".")[2]
        return msgpack.ExtType(_PROBE, f"{_PROBES}{module}:{value.__name__}".encode())
    what = value.what if isinstance(value, Opaque) else f"a {type(value).__name__}"
    return msgpack.ExtType(_OPAQUE, what.encode())


def is_probe(value: Any) -> bool:
    """Whether it is a top-level function of a module in a course's probes folder."""
    is_function = isinstance(value, FunctionType) and value.__qualname__.isidentifier()
    return is_function and str(value.__module__).split(".")[-2:-1] == ["probes"]


def _encode_array(array: Any) -> Any:
    if type(array) is not np.ndarray and hasattr(array, "filled"):
        array = array.filled(0)  # np.ma
    if array.dtype.kind == "O":  # np.frompyfunc leaves ordinary numbers in such an array
        array = np.array(array.tolist())
    if array.dtype.kind not in "biuf":
        return msgpack.ExtType(_OPAQUE, f"an array of {array.dtype}".encode())
    if array.itemsize > 8:  # `np.longdouble` has another layout on each kind of machine
        array = array.astype(float)
    if array.nbytes > MAX_MESSAGE_BYTES // 4:
        return msgpack.ExtType(_OPAQUE, f"a huge array of shape {array.shape}".encode())
    return msgpack.ExtType._make((_ARRAY, _header(array.dtype, array.shape) + array.tobytes()))


@lru_cache(4096)
def _header(dtype: Any, shape: tuple[int, ...]) -> bytes:
    return " ".join([dtype.str, *map(str, shape)]).encode() + b";"


@lru_cache(4096)
def _layout(header: bytes) -> tuple[Any, tuple[int, ...]]:
    code, *shape = header.decode().split()
    if len(code) > 4 or code[1:2] not in ("b", "i", "u", "f"):
        raise ValueError("not an array of numbers")
    lengths = tuple(map(int, shape))
    if math.prod(length or 1 for length in lengths) > MAX_MESSAGE_BYTES:  # empty, yet vast
        raise ValueError("too many elements")
    return np.dtype(code), lengths


def _decode(kind: int, data: bytes) -> Any:
    if kind == _ARRAY:
        end = data.index(b";", 0, 256)
        dtype, shape = _layout(data[:end])
        return np.ndarray(shape, dtype, data, end + 1).copy()
    if kind == _RNG:
        return np.random.default_rng(int.from_bytes(data[:16], "little"))
    if kind == _PROBE:
        module, name = data.decode().split(":")
        probe = getattr(importlib.import_module(_PROBES + module.removeprefix(_PROBES)), name)
        if is_probe(probe):
            return probe
    return Opaque(data[:200].decode(errors="replace"))


def _restore_tuple(mapping: dict[Any, Any]) -> Any:
    return tuple(mapping[_TUPLE]) if _TUPLE in mapping else mapping
