"""A namespace filled by running a notebook's statements."""

import marshal
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from grader.running.calls import describe_failure, quietly
from grader.running.numpy_only import Ignored, guarded_imports


class Step(NamedTuple):
    """What running a statement takes."""

    code: bytes
    binds: list[str]
    has_import_fallback: bool


def run_notebook(
    steps: Iterable[Step],
    earlier: Mapping[str, Any],
    failures: dict[str, list[Any]],
    before_step: Callable[[], None] = lambda: None,
) -> dict[str, Any]:
    """Runs on past errors, and notes in `failures` which names each one left undefined."""
    namespace = {"__name__": "__main__", "display": Ignored(), **earlier}
    with guarded_imports("__main__", refuse=lambda: step.has_import_fallback):
        for step in steps:
            before_step()
            try:
                with quietly():
                    exec(marshal.loads(step.code), namespace)
            except KeyboardInterrupt:
                raise
            except BaseException as error:
                failure = describe_failure(error, "__main__")
                failures.update(dict.fromkeys(step.binds, failures.get(failure[-1], failure)))
    return namespace
