"""Values, shapes and cases in few words."""

import inspect
from typing import Any

import numpy as np

from grader.course.key import KeyCase, Misshapen, arguments
from grader.course.model import FunctionInfo
from grader.judging.compare import Difference, Path
from grader.results import Comparison
from grader.wire import Opaque, unpack

LINE_WIDTH = 96
_MAX_INLINE = 12
_NUMBER_WINDOW, _MASK_WINDOW = (4, 4), (8, 12)


def listed(words: list[str], most: int = 6) -> str:
    if len(words) > most:
        words = [*words[: most - 1], f"{len(words) - most + 1} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))


def output_name(info: FunctionInfo, path: Path) -> str:
    """`grads["Wq"]` for the path (1, "Wq")."""
    names = list(info.returns)
    if len(names) > 1 and not path:
        return "the result"
    head, rest = (names[path[0]], path[1:]) if len(names) > 1 else (names[0], path)
    return head + "".join(f"[{key!r}]".replace("'", '"') for key in rest)


def name_in(info: FunctionInfo, case: KeyCase, path: Path) -> str:
    """A probe's result has a layout of its own, in which dict keys do the naming."""
    if case.measure or probe_of(case):
        return " ".join(map(str, path)) if path and isinstance(path[0], str) else "the result"
    return output_name(info, path)


def axes_of(info: FunctionInfo, case: KeyCase, difference: Difference) -> list[str] | None:
    if case.measure or probe_of(case):
        return None
    described = list(info.returns.values())
    at = difference.path[0] if len(described) > 1 and difference.path else 0
    axes = described[at].split()
    return axes if len(axes) == np.ndim(difference.want) and "..." not in axes else None


def probe_of(case: KeyCase) -> Any:
    return unpack(case.request)[0]


def kind_of(value: Any) -> str:
    if isinstance(value, Misshapen):
        return kind_of(value.value)
    if isinstance(value, Opaque):
        return value.what
    if isinstance(value, np.ndarray):
        return f"an array of shape {value.shape}"
    if isinstance(value, list | tuple):
        return f"a {type(value).__name__} of {len(value)}"
    if isinstance(value, dict):
        return f"a dict with the keys {_keys(value)}"
    return "None" if value is None else f"the {type(value).__name__} {value!r:.40}"


def _keys(mapping: dict[Any, Any]) -> str:
    return listed([str(key)[:30] for key in mapping], 10) if mapping else "(none)"


def brief(value: Any) -> str:
    if isinstance(value, np.ndarray) and value.ndim:
        if value.size > _MAX_INLINE:
            return f"{value.dtype} array {value.shape}"
        if value.dtype == bool:
            return f"{_numbers(value.astype(int))}, bool {value.shape}"
        return _numbers(value) + (f", shape {value.shape}" if value.ndim > 1 else "")
    if isinstance(value, np.random.Generator):
        return "a Generator"
    is_nested = isinstance(value, dict | list | tuple)
    if is_nested and _count(value) > _MAX_INLINE + 4:
        return f"dict of {_keys(value)}" if isinstance(value, dict) else f"list of {len(value)}"
    return f"the function {value.__name__}" if callable(value) else _numbers(value)


def _count(value: Any) -> int:
    if isinstance(value, dict | list | tuple):
        return sum(map(_count, value.values() if isinstance(value, dict) else value))
    return int(np.size(value))


def _numbers(value: Any) -> str:
    if isinstance(value, np.ndarray):
        return _numbers(value.tolist())
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key!r}: {_numbers(part)}" for key, part in value.items()) + "}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_numbers, value))}]"
    return f"{value:.5g}" if isinstance(value, float) else f"{value!r:.40}"


def describe_case(info: FunctionInfo, case: KeyCase) -> str:
    probe = probe_of(case)
    names = list(inspect.signature(probe).parameters)[1:] if probe else info.parameters
    values = arguments(case)
    if probe and len(names) < len(values):  # it passes them on as *args
        names = names[:-1] + info.parameters
    short: list[str] = []
    long = []
    for name, value in zip(names, values, strict=False):
        is_long = isinstance(value, np.ndarray | dict | list | tuple)
        by_keyword = not is_long or any("=" in each for each in short)
        short.append(f"{name}={name if is_long else brief(value)}" if by_keyword else name)
        if is_long:
            long.append(f"{name}: {brief(value)}")
    call = f"with {', '.join(short)}" if probe else f"{info.name}({', '.join(short)})"
    lines = [f"Smallest failing case: {call}", *([f"({case.note})"] if case.note else [])]
    rows: list[str] = []
    for text in long:  # short ones share a line, so that many arguments still fit one screen
        if rows and len(long) > 3 and len(rows[-1]) + len(text) < LINE_WIDTH - 4:
            rows[-1] += f"; {text}"
        else:
            rows.append(text)
    return "\n  ".join([*lines, *rows])


def compare_window(label: str, difference: Difference) -> Comparison | None:
    """A few rows and columns around the first wrong element."""
    got, want, wrong = difference.got, difference.want, difference.wrong
    if wrong is None:
        return None
    is_mask = want.dtype.kind == "b" and bool(np.isin(got, (0, 1)).all())
    size = _MASK_WINDOW if is_mask else _NUMBER_WINDOW
    visible = wrong & ~np.isfinite(got)
    first = np.unravel_index(np.argmax(visible if visible.any() else wrong), want.shape)
    # Draw the two last axes that have any extent: a (B, 1, 1, T) mask becomes B rows.
    drawn = [axis for axis, length in enumerate(want.shape) if length > 1][-2:]
    index: list[Any] = [int(at) for at in first]
    for axis, span in zip(drawn, size[2 - len(drawn) :], strict=True):
        start = max(0, min(index[axis] - span // 2, want.shape[axis] - span))
        index[axis] = slice(start, min(start + span, want.shape[axis]))
    where = ", ".join(f"{at.start}:{at.stop}" if isinstance(at, slice) else str(at) for at in index)
    yours, expected, marks = (np.atleast_2d(part[tuple(index)]) for part in (got, want, wrong))
    return Comparison(
        f"{label}[{where}]" if where else label,
        yours.astype(float).tolist(),
        expected.astype(float).tolist(),
        marks.tolist(),
        is_mask,
    )
