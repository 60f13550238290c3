"""The reference functions, callable as they are or with some of them rewritten."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import lru_cache
from types import CodeType
from typing import Any

import numpy as np

from grader.names import global_names


@lru_cache(4096)
def _compiled(code: str) -> CodeType:
    return compile(code, "<reference>", "exec")


@lru_cache(4096)
def _names_in(code: str) -> list[str]:
    return sorted(global_names(_compiled(code)))


def _same_word(key: str, parameter: str) -> bool:
    return key.replace("_", "") == parameter.replace("_", "")


def _starts_alike(key: str, parameter: str) -> bool:
    """`g` and `gamma`, or `attn_mask` and `mask`."""
    return parameter.startswith(key) or key.startswith(parameter) or key.endswith(parameter)


class Reference:
    """A hand-out has none of the functions, or only those of earlier labs."""

    def __init__(self, names: Collection[str], text_of: Callable[[str], str]) -> None:
        self.names = names
        self.text_of = text_of
        self._functions: dict[str, Callable[..., Any]] = {}

    def function(self, name: str) -> Callable[..., Any]:
        if name not in self._functions:
            self._functions[name] = self.rewritten(name, {})
        return self._functions[name]

    def call(self, name: str, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
        """As a stand-in. Keywords may be a student's own names, from a notebook that we lack."""
        function = self.function(name)
        if not kwargs:
            return function(*args)
        code = function.__code__
        free = [
            each for each in code.co_varnames[len(args) : code.co_argcount] if each not in kwargs
        ]
        unknown = [key for key in kwargs if key not in code.co_varnames[: code.co_argcount]]
        renamed = {}
        for is_alike in (_same_word, _starts_alike, lambda key, parameter: True):
            for key in unknown:
                fitting = [each for each in free if is_alike(key.lower(), each.lower())]
                if fitting and key not in renamed:
                    renamed[key] = fitting[0]
                    free.remove(fitting[0])
        return function(*args, **{renamed.get(key, key): value for key, value in kwargs.items()})

    def rewritten(self, name: str, code: Mapping[str, str]) -> Callable[..., Any]:
        """`name`, in a world where the functions in `code` are written that way."""
        world: dict[str, Any] = {"__name__": "solutions", "math": math, "np": np}
        for each in self.closure(name, code):
            exec(_compiled(code.get(each) or self.text_of(each)), world)
        function: Callable[..., Any] = world[name]
        return function

    def calls(self, name: str, code: str | None = None) -> list[str]:
        used = _names_in(code or self.text_of(name))
        return [each for each in used if each in self.names and each != name]

    def closure(self, name: str, code: Mapping[str, str] | None = None) -> list[str]:
        """`name` and all that it calls, nearest first."""
        found = [name]
        for each in found:
            found += (new for new in self.calls(each, (code or {}).get(each)) if new not in found)
        return found
