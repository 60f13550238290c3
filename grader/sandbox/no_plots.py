"""Stands in for Matplotlib, which the WebAssembly runtime lacks. It draws nothing."""

import sys
from collections.abc import Iterator
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

import numpy as np

NAMES = ("matplotlib", "matplotlib_inline", "mpl_toolkits", "pylab")
OBSTACLE = "it plots, and WebAssembly has no Matplotlib"

_PYLAB = "import numpy as np; from numpy import *; from numpy.random import *"

uses = 0  # so that a failure after a use is not blamed on the student


class _Anything:
    """A figure, an axis or whatever else Matplotlib would have returned."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return _subplots if name == "subplots" else self

    def _itself(self, *args: object, **kwargs: object) -> "_Anything":
        global uses
        uses += 1
        return self

    def __iter__(self) -> Iterator["_Anything"]:
        return iter([self._itself()])  # as in `line, = plt.plot(x)`

    def __exit__(self, *details: object) -> None:
        return None

    __call__ = __getitem__ = __setitem__ = __enter__ = _itself


def _subplots(nrows: int = 1, ncols: int = 1, *, squeeze: bool = True, **options: Any) -> Any:
    axes = np.empty((nrows, ncols), object)
    axes.fill(figure := _Anything()())
    return figure, axes.squeeze()[()] if squeeze else axes


class _Importer:
    def find_spec(self, name: str, *details: object) -> ModuleSpec | None:
        loader: Any = self
        return ModuleSpec(name, loader, is_package=True) if name.split(".")[0] in NAMES else None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        def attribute(name: str) -> Any:
            return __import__(name) if name == "pylab" else getattr(_Anything(), name)

        vars(module).update(__getattr__=attribute)
        if module.__name__.endswith("pylab"):  # which passes NumPy's names on
            exec(_PYLAB, vars(module))


def install() -> None:
    sys.meta_path.insert(0, _Importer())
