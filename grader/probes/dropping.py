"""Measures of dropout: by itself, and deep inside a model."""

from collections.abc import Callable
from typing import Any

import numpy as np

from grader.arrays import Array

SHARE_DROPPED = "share of elements dropped"
SHARE_ALIKE = "share of neighbours both kept or both dropped, by axis"

COPIES = 400
MOST_LISTED = 5
SAME_RESULT = 3e-3  # far above float32's noise, and far below the gaps that the cases leave
RESULT_COUNT = f"number of different results (counted up to {MOST_LISTED + 1})"
RESULTS = f"the results in order, if {MOST_LISTED} or fewer"
SHARE_HIGHEST = "share of items on the highest of them"


def on_shape(function: Callable[..., Any], x: Array, shape: list[int], *args: Any) -> Any:
    """Calls with `x` repeated to fill `shape`, which keeps the stored case small."""
    return function(np.resize(x, shape), *args)


def anything_dropped(y: Array, *args: Any) -> dict[str, bool]:
    return {"something is dropped": bool((y == 0).any())}


def left_alone(y: Array, x: Array, *args: Any) -> dict[str, Any]:
    return anything_dropped(y) | _kept_factors(y, x)


def mask_statistics(y: Array, x: Array, shape: list[int], p: float, rng: Any) -> dict[str, Any]:
    dropped = y == 0
    turned = [np.moveaxis(dropped, axis, 0) for axis in range(y.ndim)]
    shared = next((axis for axis, each in enumerate(turned) if (each == each[0]).all()), -1)
    found = {"axis along which one mask is shared (-1 for none)": shared}
    if shared >= 0:  # so few draws say nothing of the rate or the scale
        return found | fair_mask(p, y.ndim) | _kept_factors(x / (1 - p), x)
    # Pairs that do not overlap are independent of each other, as Hoeffding's bound needs.
    alike = np.array([np.mean(each[:-1:2] == each[1::2]) for each in turned])
    return found | {SHARE_DROPPED: dropped.mean(), SHARE_ALIKE: alike} | _kept_factors(y, x)


def fair_mask(p: float, axes: int) -> dict[str, Any]:
    return {SHARE_DROPPED: p, SHARE_ALIKE: np.full(axes, p**2 + (1 - p) ** 2)}


def _kept_factors(y: Array, x: Array) -> dict[str, Any]:
    factors = (y / np.resize(x, y.shape))[y != 0] if y.any() else np.zeros(1)
    return {
        "lowest factor on a kept element": factors.min(),
        "highest factor on a kept element": factors.max(),
    }


def number_dropped(results: list[Array], *args: Any) -> dict[str, bool]:
    counts = {np.count_nonzero(y) for y in results}
    return {"the number dropped varies from call to call": len(counts) > 1}


def on_copies(function: Callable[..., Any], *args: Any) -> Any:
    """The main output for a batch of copies of one item. Each copy is an independent trial."""
    # A stray broadcast would turn hundreds of items into gigabytes, so try three first.
    trial = _main_output(function, 3, args[:-2])
    if not isinstance(trial, np.ndarray) or trial.shape[:-1] != (3, args[0].shape[1]):
        return trial
    return _main_output(function, COPIES, args)


def _main_output(function: Callable[..., Any], copies: int, args: tuple[Any, ...]) -> Any:
    result = function(*(np.repeat(a, copies, 0) if isinstance(a, np.ndarray) else a for a in args))
    return result[0] if isinstance(result, tuple | list) and result else result


def few_results(y: Array, *args: Any) -> dict[str, Any]:
    """The values that an item's first output takes, where dropout has few things to drop.

    All of them turn up, so the list is the same for every way of drawing. A dropout that is
    missing, extra, misplaced, at another rate or shared by the batch changes the list.
    """
    ordered = np.sort(y[:, 0, 0]).astype(float)
    groups = np.split(ordered, np.flatnonzero(np.diff(ordered) > SAME_RESULT) + 1)
    results, share = np.zeros(MOST_LISTED), 0.0
    if len(groups) <= MOST_LISTED:
        results[: len(groups)] = [group.mean() for group in groups]
        share = len(groups[-1]) / len(ordered)
    return {RESULT_COUNT: min(len(groups), MOST_LISTED + 1), RESULTS: results, SHARE_HIGHEST: share}


def many_results(y: Array, *args: Any) -> dict[str, bool]:
    """Two features at two positions give 16 results; a mask shared along either axis leaves 4."""
    different = {item.tobytes() for item in np.round(y, 3) + 0.0}  # + 0.0 turns -0.0 into 0.0
    return {"each position and feature has a draw of its own": len(different) > 8}
