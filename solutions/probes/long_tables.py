"""Tables with a row for each position of a very long sentence. Only a summary is sent back."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .chance import Wrong
from .lines_run import lines_run

_LONG_FOR_A_DOUBLE_LOOP = 70


def explain(wrong: Wrong) -> tuple[str, str]:
    return "length-limited", (
        "It is right for the short sentences, and wrong for a very long one. The contract sets no "
        "limit on `T`: look for a table of fixed size, or a number type that is too small."
    )


def end_of_table(function: Callable[..., Any], *args: Any) -> dict[str, Any]:
    """The number of rows, and a summary of the last."""
    rows, last = _rows_and_last(function(*args))
    return {
        "number of rows": rows,
        "start of the last row": last[:1].sum(),
        "sum of the last row": last.sum(),
    }


def end_of_square(function: Callable[..., Any], T: int) -> dict[str, Any]:
    """Whether a causal mask has all its rows, and its last query sees every key.

    An answer that visits each entry in Python gets a shorter T, since the long one would take it
    as long as the rest of the lab. A table of fixed size takes the same steps for any T.
    """
    if len(lines_run(function, 16)) > 4 * len(lines_run(function, 4)):  # faster than T
        T = _LONG_FOR_A_DOUBLE_LOOP
    rows, last = _rows_and_last(function(T))
    return {"it has T rows": rows == T, "its last row is T ones": last.tolist() == [1] * T}


def summary(found: dict[str, Any], *args: Any) -> dict[str, Any]:
    """The measure for both probes. It lets `explain` name what they find."""
    return found


def _rows_and_last(table: Any) -> tuple[int, Any]:
    table = np.atleast_2d(table)
    return table.shape[-2], table[..., -1:, :].ravel().astype(float)
