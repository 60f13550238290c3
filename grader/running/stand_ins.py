"""Putting a right function in the place of a student's wrong or missing one."""

import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from types import FunctionType
from typing import Any, TypeAlias

Serve: TypeAlias = Callable[[str, Sequence[Any], Mapping[str, Any]], Any]

_HOOK = "_attnlab_stand_in"


class StandIn:
    def __init__(self, name: str, serve: Serve) -> None:
        self.__name__ = name
        self.serve = serve
        self._renamed: dict[str, str] = {}  # the student's parameter names, to the contract's
        self._extras: dict[str, Any] = {}  # parameters that the contract lacks, with defaults

    def take_place_of(self, original: Any, contract: Sequence[str]) -> None:
        with suppress(TypeError, ValueError):
            own = list(inspect.signature(original).parameters.values())
            pairs = zip(own, contract, strict=False)
            self._renamed = {it.name: theirs for it, theirs in pairs if it.name not in contract}
            self._extras = {it.name: it.default for it in own[len(contract) :]}

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        passed = {
            self._renamed.get(key, key): value
            for key, value in kwargs.items()
            if key not in self._extras or (value == self._extras[key]) is not True
        }
        return self.serve(self.__name__, args, passed)


def _redirect(*args: Any, _attnlab_stand_in: Any, **kwargs: Any) -> Any:
    return _attnlab_stand_in(*args, **kwargs)


@contextmanager
def standing_in(
    namespace: dict[str, Any], parameters: Mapping[str, Sequence[str]], serve: Serve
) -> Iterator[None]:
    """Inside the block, the functions named in `parameters` are answered by `serve`."""
    originals = {name: namespace[name] for name in parameters if name in namespace}
    swapped = []
    try:
        for name, contract in parameters.items():
            stand_in = namespace[name] = StandIn(name, serve)
            original: Any = originals.get(name)
            stand_in.take_place_of(original, contract)
            # Swapping the code also reaches copies, as in ACTIVATIONS = {"gelu": gelu}.
            is_plain = isinstance(original, FunctionType) and not original.__closure__
            if is_plain and original.__name__ == name:
                swapped.append((original, original.__code__, original.__kwdefaults__))
                original.__code__ = _redirect.__code__.replace(co_filename="")
                original.__kwdefaults__ = {_HOOK: stand_in}
        yield
    finally:
        for function, code, defaults in swapped:
            function.__code__, function.__kwdefaults__ = code, defaults
        for name in parameters:
            namespace.pop(name, None)
        namespace.update(originals)
