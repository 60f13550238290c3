"""The functions that a notebook's cells have left behind, in a kernel or in the sandbox."""

import inspect
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from functools import cache, partial
from types import FunctionType
from typing import Any, Literal, TypeAlias

import numpy as np

from grader.base.bytecode import global_names, load_code
from grader.base.pace import work_done
from grader.run.calls import MAX_PRINTED_CHARACTERS, call_each, is_stub
from grader.run.libraries import Blank, guarded_imports, is_own, library_of
from grader.run.reach import Namespace, References, references
from grader.run.stand_ins import Contract, Serve, is_reference, own_parameters, standing_in
from grader.run.widening import wide_integers
from grader.trace.points import function_in
from grader.trace.recorder import FIRST_TURNS, Recorder

State: TypeAlias = Literal["missing", "reference", "stub", "written", "not-a-function"]


class Workspace:
    def __init__(
        self,
        namespace: Namespace,
        contracts: Mapping[str, Contract],
        serve: Serve,
        chosen: Mapping[str, Any] | None = None,
    ) -> None:
        """`chosen` holds functions that were passed in by hand, which win over the namespace's."""
        self.namespace, self._contracts, self._serve = namespace, contracts, serve
        self._chosen = chosen or {}
        self._references: dict[str, References] = {}
        self.own_functions = cache(self._own_functions)
        self.libraries_used: list[str] = []

    def function(self, name: str) -> Any:
        return self._chosen.get(name, self.namespace.get(name))

    def state(self, name: str) -> State:
        if name not in self._chosen and name not in self.namespace:
            return "missing"
        if is_reference(function := self.function(name)):
            return "reference"
        if not callable(function):
            return "not-a-function"
        return "stub" if is_stub(function) else "written"

    def signature(self, name: str) -> list[list[Any]]:
        """For each parameter: its name, whether it is required or keyword-only, its default."""
        return [
            [it.name, it.default is it.empty, it.kind == it.KEYWORD_ONLY, repr(it.default)]
            for it in own_parameters(self.function(name))
        ]

    def reach(self, name: str) -> list[str]:
        """The course's functions that this one may call, by their own names or by others."""
        found = self._found(name)
        names = {key for _, key in found.names}
        values = {id(each) for each in [*found.held, *(it.get(key) for it, key in found.names)]}
        values.discard(id(None))
        return [
            each
            for each in self._contracts
            if each != name and (each in names or id(self.namespace.get(each)) in values)
        ]

    def run(
        self,
        name: str,
        requests: Sequence[bytes],
        replaced: Collection[str],
        max_printed: int = MAX_PRINTED_CHARACTERS,
        widened: bool = False,
    ) -> tuple[list[bytes], list[str]]:
        """The packed outcomes, and the other libraries that the function tried to use."""
        parts = list(map(self.namespace.get, self._earlier(name)))
        self.libraries_used.clear()
        with (
            self.standing_in(name, replaced) as has_stand_ins,
            self._without_libraries(name, has_stand_ins) as function,
            wide_integers(function) if widened else nullcontext(),
        ):
            call = partial(call_each, function, requests, parts, max_printed)
            with guarded_imports(lambda library: None):  # so that a fallback to NumPy is taken
                outcomes = call()
            if any(b"ModuleNotFoundError" in each for each in outcomes):
                with guarded_imports(self.blank):  # an import that is never used costs nothing
                    outcomes = call()
        return outcomes, list(dict.fromkeys(self.libraries_used))

    @contextmanager
    def standing_in(self, name: str, replaced: Collection[str]) -> Iterator[bool]:
        """Inside the block, the reference answers for `replaced` and for parts that are missing."""
        found, earlier = self._found(name), self._earlier(name)
        places = [
            (space, key)
            for space, key in [*found.names, *((self.namespace, each) for each in replaced)]
            if key in earlier
            and (key not in space or (key in replaced and space[key] is self.namespace.get(key)))
        ]
        with standing_in(places, self._contracts, self._serve):
            yield bool(places)

    def _earlier(self, name: str) -> list[str]:
        names = list(self._contracts)
        return names[: names.index(name)]

    def definitions(self, name: str) -> list[list[Any]]:
        """The file, first line and name of the function, and of each own helper that it uses."""
        codes = [each.__code__ for each in self.own_functions(name)]
        return [[it.co_filename, it.co_firstlineno, it.co_name] for it in codes]

    def trace(
        self,
        name: str,
        given: Mapping[int, Sequence[Any]],
        requests: Sequence[bytes],
        replaced: Collection[str],
        codes: Sequence[bytes | None],
        seconds: float,
        with_summaries: bool,
        watch_arguments: bool,
        shown: int | None,
    ) -> list[Any]:
        """Runs it with other `codes` for its definitions. Returns the fields of a Trace."""
        started = work_done()
        self._found(name)  # while it still has its own code
        recorder = Recorder(given, seconds, watch_arguments)
        loaded = [function_in(load_code(each)) if each else None for each in codes]
        with recorder.installed(self.own_functions(name), loaded):
            outcomes, _ = self.run(name, requests, replaced)
        with np.errstate(all="ignore"):
            seen = recorder.summaries() if with_summaries else {}
        values = recorder.values.get(shown, [])[:FIRST_TURNS] if shown is not None else []
        places = [[*recorder.open_points[-1:], None][0], recorder.changed_at]
        return [outcomes, seen, *places, values, work_done() - started]

    def _own_functions(self, name: str) -> list[FunctionType]:
        """Not the course's other functions, which are checked by themselves, nor closures."""
        found = [inspect.unwrap(self.function(name))]
        others = [self.namespace.get(each) for each in self._contracts if each != name]
        for function in found:
            if type(function) is not FunctionType or function.__closure__:
                return []
            for value in map(function.__globals__.get, sorted(global_names(function.__code__))):
                is_plain = type(value) is FunctionType and not value.__closure__
                if is_plain and is_own(value.__module__) and value not in found:
                    found += [value] if all(value is not each for each in others) else []
        return found

    def blank(self, library: str) -> Blank:
        return Blank(partial(self.libraries_used.append, library))

    def _found(self, name: str) -> References:
        if name not in self._references:
            self._references[name] = references(self.function(name))
        return self._references[name]

    @contextmanager
    def _without_libraries(self, name: str, has_stand_ins: bool) -> Iterator[Any]:
        """A kernel may have imported any library. What came from one is blanked for a while."""
        function, hidden = self.function(name), []
        # What only a replaced function used does not count against this one.
        found = references(function) if has_stand_ins else self._found(name)
        try:
            for space, key in found.names:
                if library := library_of(space.get(key)):
                    hidden.append((space, key, space[key]))
                    space[key] = self.blank(library)
            library = next(filter(None, map(library_of, [function, *found.held])), None)
            yield self.blank(library) if library else function
        finally:
            for space, key, value in hidden:
                space[key] = value
