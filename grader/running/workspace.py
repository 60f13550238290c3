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
    catches_errors: bool


def run_notebook(
    steps: Iterable[Step],
    earlier: Mapping[str, Any],
    failures: dict[str, list[Any]],
    before_step: Callable[[], None] = lambda: None,
) -> dict[str, Any]:
    """Runs on past errors, and notes in `failures` which names each one left undefined."""
    namespace = {"__name__": "__main__", "display": Ignored(), "get_ipython": Ignored(), **earlier}

    def refuses(module: str) -> bool:
        """Inside a `try`, another library is simply not installed, so that a fallback runs."""
        if step.catches_errors:
            failures.update(dict.fromkeys(step.binds, ["ForeignLibrary", module, "", 0, "", ""]))
        return step.catches_errors

    with guarded_imports("__main__", refuses):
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
