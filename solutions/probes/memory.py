"""Watching how much memory attention takes. tracemalloc sees NumPy's buffers."""

import tracemalloc
from collections.abc import Callable
from typing import Any

import numpy as np

from grader.arrays import Array

from .lines_run import lines_run

MAX_GROWTH_BYTES = 200_000
MIN_GROWTH_BYTES = 2_000  # one query's scores for 768 more keys take 3 kB even in float32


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
    """Compares the peak for all the keys with that for only 256.

    Whatever one block costs, however it is written, is in both peaks and so cancels.
    """

    def run() -> tuple[Any, bool]:
        output, many = with_peak(function, Q, K, V, block_size, causal)
        if many <= MAX_GROWTH_BYTES:  # it cannot have grown by more than it is
            return output, True
        _, few = with_peak(function, Q, K[:, :, :256], V[:, :, :256], block_size, causal)
        return output, many - few <= MAX_GROWTH_BYTES

    if _depends_on_blocks(function, Q, K, V):
        return {"O": np.zeros_like(Q), "memory within the limit": True}
    output, is_within = run()
    # A one-off allocation of Python's own may fall into a run, so only a repeat can fail it.
    return {"O": output, "memory within the limit": is_within or run()[1]}


def with_larger_blocks(
    function: Callable[..., Any], Q: Array, K: Array, V: Array, causal: bool
) -> dict[str, Any]:
    """Compares the peak for blocks of 1,024 keys with that for blocks of 256.

    The gap only widens with more keys, so an answer that shows it on 384 is spared the rest.
    """

    def run(keys: int) -> tuple[Any, bool]:
        args = Q, K[:, :, :keys], V[:, :, :keys]
        output, small = with_peak(function, *args, 256, causal)
        _, large = with_peak(function, *args, 1024, causal)
        return output, large - small >= MIN_GROWTH_BYTES

    if _depends_on_blocks(function, Q, K, V):
        return {"O": np.zeros_like(Q), "memory follows block_size": True}
    output, follows = run(384)
    follows = follows or run(1024)[1] or run(1024)[1]  # as above, only a repeat can fail it
    return {"O": output, "memory follows block_size": follows}


def with_extreme_blocks(
    function: Callable[..., Any], Q: Array, K: Array, V: Array
) -> dict[str, bool]:
    """Whether the smallest and very large block sizes are obeyed, with and without `causal`.

    Peaks cannot tell, so this compares one block size with its double. Half as many blocks take
    another path through the code, however the loop over them is written.
    """

    def is_obeyed(keys: int, size: int, causal: bool) -> bool:
        args = Q, *(np.tile(M, (keys // M.shape[2], 1)) for M in (K, V))
        paths = [lines_run(function, *args, each, causal) for each in (size, 2 * size)]
        return paths[0] != paths[1]

    # The small blocks come first: an answer that always has them would be slow on many keys.
    trials = [(keys, size, it) for keys, size in ((2, 1), (8192, 4096)) for it in (False, True)]
    return {"the blocks have block_size keys": all(is_obeyed(*each) for each in trials)}


def _depends_on_blocks(function: Callable[..., Any], Q: Array, K: Array, V: Array) -> bool:
    """Whether the block size changes the result. Such an answer is wrong, and may be very slow."""
    one, two = (function(*(M[:, :, :8].copy() for M in (Q, K, V)), size) for size in (8, 4))
    comparable = all(isinstance(each, np.ndarray) for each in (one, two)) and one.shape == two.shape
    return comparable and bool((abs(one - two) > 0.01).any())
