"""Watching how much memory attention takes. tracemalloc sees NumPy's buffers."""

import tracemalloc
from collections.abc import Callable
from typing import Any

from grader.arrays import Array

MAX_GROWTH_BYTES = 200_000


def with_peak(function: Callable[..., Any], *args: Any) -> tuple[Any, int]:
    """The result, and the most bytes that the call held at one time."""
    was_tracing = tracemalloc.is_tracing()
    tracemalloc.start()
    try:
        tracemalloc.reset_peak()
        before, _ = tracemalloc.get_traced_memory()
        result = function(*args)
        return result, tracemalloc.get_traced_memory()[1] - before
    finally:
        if not was_tracing:
            tracemalloc.stop()


def with_more_keys(
    function: Callable[..., Any], Q: Array, K: Array, V: Array, block_size: int, causal: bool
) -> dict[str, Any]:
    """Compares the peak with that for only 256 keys.

    Whatever one block costs, however it is written, is in both peaks and so cancels.
    """
    _, few = with_peak(function, Q, K[:, :, :256], V[:, :, :256], block_size, causal)
    output, many = with_peak(function, Q, K, V, block_size, causal)
    return {"O": output, "memory within the limit": many - few <= MAX_GROWTH_BYTES}
