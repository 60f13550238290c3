"""Keeps answers to NumPy and the standard library, whatever else is installed."""

import builtins
import sys
import typing
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import ModuleType
from typing import Any, NoReturn

import numpy as np

_ALLOWED = sys.stdlib_module_names | {"numpy", "__main__"}
# Drawing or showing progress computes no part of an answer, so it is skipped, not refused.
_IGNORED = frozenset({"grader", "IPython", "ipywidgets", "matplotlib", "pylab", "seaborn", "tqdm"})
# These only check or describe types.
_TYPING = frozenset({"beartype", "jaxtyping", "typeguard"})
_IMPORT_ERRORS = frozenset({"ImportError", "ModuleNotFoundError"})


class ForeignLibrary(BaseException):
    """An answer used another library. Not an Exception, so that the answer does not swallow it."""


class Foreign:
    """Takes the place of a library, and of everything in it. Harmless until it is used."""

    __all__: tuple[str, ...] = ()

    def __init__(self, library: str) -> None:
        self._library = library

    def __getattr__(self, name: str) -> "Foreign":
        if name.startswith("__"):
            raise AttributeError(name)
        return self

    def __instancecheck__(self, instance: object) -> bool:
        return False

    def _refuse(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise ForeignLibrary(self._library)

    __call__ = __getitem__ = __mro_entries__ = __array__ = __float__ = __neg__ = _refuse
    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = _refuse
    __truediv__ = __rtruediv__ = __pow__ = __rpow__ = _refuse


class Ignored:
    """Accepts any use and does nothing. Wrapping a loop or a function leaves it as it was."""

    __all__: tuple[str, ...] = ()

    def __init__(self, items: Any = None) -> None:
        self._items = items

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return {"trange": _trange, "subplots": _subplots}.get(name, self)

    def __call__(self, first: Any = None, *args: Any, **kwargs: Any) -> Any:
        if callable(first):
            return first
        return Ignored(first if hasattr(first, "__iter__") else None)

    def __iter__(self) -> Iterator[Any]:
        return iter((self,) if self._items is None else self._items)

    def __getitem__(self, index: Any) -> "Ignored":
        return self

    def __enter__(self) -> "Ignored":
        return self

    def __exit__(self, *details: object) -> None:
        return None


def _trange(*bounds: int, **options: Any) -> Ignored:
    return Ignored(range(*bounds))


def _subplots(nrows: int = 1, ncols: int = 1, **options: Any) -> tuple[Ignored, Ignored]:
    rows = [Ignored([Ignored()] * ncols)] * nrows
    return Ignored(), rows[0] if nrows == 1 else Ignored(rows)


def substitute(module: str) -> Any:
    """What an answer gets in place of `module`; None if it may have the real one."""
    library = module.partition(".")[0]
    if library in _ALLOWED:
        return None
    if library == "typing_extensions":
        return typing
    return Ignored() if library in _IGNORED or library in _TYPING else Foreign(library)


def module_of(value: Any) -> str | None:
    if isinstance(value, ModuleType):
        return value.__name__
    if isinstance(value, np.ufunc):  # SciPy's carry no module name
        is_numpy = hasattr(np, value.__name__) or "vectorized" in value.__name__
        return "numpy" if is_numpy else "scipy"
    module = getattr(value, "__module__", None) if callable(value) else None
    return module if isinstance(module, str) else None


@contextmanager
def guarded_imports(
    owner: str, refuses: Callable[[str], bool] = lambda module: False
) -> Iterator[None]:
    """Import statements in the module named `owner` get substitutes for other libraries."""
    real_import = builtins.__import__

    def guarded(name: str, globals: Any = None, *args: Any, **kwargs: Any) -> Any:
        if globals and globals.get("__name__") == owner and (stand_in := substitute(name)):
            has_fallback = not _IMPORT_ERRORS.isdisjoint(sys._getframe(1).f_code.co_names)
            if isinstance(stand_in, Foreign) and (refuses(name) or has_fallback):
                raise ModuleNotFoundError(f"No module named {name!r}", name=name)
            return stand_in
        return real_import(name, globals, *args, **kwargs)

    builtins.__import__ = guarded
    try:
        yield
    finally:
        builtins.__import__ = real_import
