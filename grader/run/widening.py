"""Running an answer as if NumPy's default integer had 64 bits. In WebAssembly it has 32.

The imitation reaches what the answer names: NumPy's functions, `int`, and large whole numbers.
It does not reach an array's methods. The judge uses it only for a second try.
"""

import builtins
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from types import BuiltinMethodType, CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from grader.run.libraries import is_own
from grader.run.reach import references

HAS_NARROW_INTEGERS = np.dtype(int).itemsize < 8

_DEFAULT_INTEGERS = ("int_", "intp", "long")


class _LikeInt(type):
    def __call__(cls, *args: Any, **kwargs: Any) -> Any:
        return _wide(int(*args, **kwargs))

    def __instancecheck__(cls, value: object) -> bool:
        return isinstance(value, int)


class _Int(int, metaclass=_LikeInt):
    """`int`, except that as a dtype it means int64."""

    dtype = np.dtype(np.int64)


class _Wide:
    """One of NumPy's modules or functions."""

    def __init__(self, real: Any) -> None:
        self._real = real

    def __getattr__(self, name: str) -> Any:
        return np.int64 if name in _DEFAULT_INTEGERS else _wide(getattr(self._real, name))

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if isinstance(self._real, np.ufunc) and all(type(each) is int for each in args):
            args = tuple(map(np.int64, args))
        try:
            result = self._real(*args, **kwargs)
        except TypeError as error:  # a few, such as `reduceat`, refuse indices of 64 bits
            if "dtype('int64') to dtype('int32')" not in str(error):
                raise
            result = self._real(*_cast(args, np.int64, np.int32), **kwargs)
        is_meant = any(map(_is_int32, [*args, *kwargs.values()]))
        return result if is_meant else _cast(result, np.int32, np.int64)


def _is_int32(argument: Any) -> bool:
    if isinstance(argument, np.ndarray | np.generic):
        argument = argument.dtype
    return argument is np.int32 or (isinstance(argument, str | np.dtype) and argument == "int32")


def _cast(value: Any, old: type, new: type) -> Any:
    if type(value) is tuple:
        return tuple(_cast(part, old, new) for part in value)
    is_old = isinstance(value, np.ndarray | np.generic) and value.dtype == old
    return value.astype(new) if is_old else value


def _wide(value: Any) -> Any:
    """What takes its place, which for most things is the thing itself."""
    if value is int:
        return _Int
    if type(value) is int:
        return np.int64(value) if 2**31 <= abs(value) < 2**63 else value
    if type(value) is CodeType:
        return value.replace(co_consts=tuple(map(_wide, value.co_consts)))
    return _Wide(value) if _is_numpys(value) else value


def _is_numpys(value: Any) -> bool:
    """Whether it is a module or a function of NumPy, or a method such as `np.add.at`."""
    if isinstance(value, ModuleType):
        return value.__name__.partition(".")[0] == "numpy"
    if isinstance(value, BuiltinMethodType) and isinstance(value.__self__, np.ufunc):
        return True
    is_function = callable(value) and not isinstance(value, type)
    return is_function and str(getattr(value, "__module__", "")).partition(".")[0] == "numpy"


@contextmanager
def wide_integers(function: Any) -> Iterator[None]:
    """Inside the block, this holds for the function and for the student's code that it uses."""
    found, real_import = references(function), builtins.__import__

    def wide_import(name: str, globals: Any = None, *args: Any, **kwargs: Any) -> Any:
        module = real_import(name, globals, *args, **kwargs)
        return _wide(module) if globals and is_own(globals.get("__name__")) else module

    def swap(owner: Any, attribute: str, value: Any) -> None:
        undo.callback(setattr, owner, attribute, getattr(owner, attribute))
        setattr(owner, attribute, value)

    with ExitStack() as undo:
        swap(builtins, "__import__", wide_import)
        for each in [function, *found.held, *(space.get(name) for space, name in found.names)]:
            if type(each) is FunctionType and is_own(each.__globals__.get("__name__")):
                swap(each, "__code__", _wide(each.__code__))
                swap(each, "__defaults__", tuple(map(_wide, each.__defaults__ or ())))
        for space, name in found.names:
            if name == "int" and name not in space:
                undo.callback(space.pop, name)
                space[name] = _Int
            elif name in space and (wide := _wide(space[name])) is not space[name]:
                undo.callback(space.__setitem__, name, space[name])
                space[name] = wide
        yield
