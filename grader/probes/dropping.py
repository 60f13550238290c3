"""Measures of dropout: by itself, and deep inside a model."""

from collections.abc import Callable
from typing import Any

import numpy as np

from grader.arrays import Array
from grader.probes.chance import Wrong, copied

SHARE_DROPPED = "share of elements dropped"
SHARE_ALIKE = "share of neighbours both kept or both dropped, by axis"

COPIES = 200  # few enough for an answer that loops over the batch in Python
MOST_IF_SHARED = 10
MOST_LISTED = 5
SAME_RESULT = 3e-3  # far above float32's noise, and far below the gaps that the cases leave
RESULT_COUNT = f"number of different results (counted up to {MOST_LISTED + 1})"
RESULTS = f"the results in order, if {MOST_LISTED} or fewer"
SHARE_HIGHEST = "share of items on the highest of them"

_DROPS = "something is dropped"
_SHARED_AXIS = "axis along which one mask is shared (-1 for none)"
_LOWEST, _HIGHEST = "lowest factor on a kept element", "highest factor on a kept element"
_COUNT_VARIES = "the number dropped varies from call to call"
_OWN_DRAWS = "each position and feature has a draw of its own"
_FRESH = "a second call drops other elements"
_ITEMS_DIFFER = "each item of a batch has draws of its own"


def on_shape(function: Callable[..., Any], x: Array, shape: list[int], p: float, *rng: Any) -> Any:
    """Calls with `x` repeated to fill `shape`, which keeps the stored case small."""
    return function(np.resize(x, shape), p, *rng)


def anything_dropped(y: Array, *args: Any) -> dict[str, bool]:
    return {_DROPS: bool((y == 0).any())}


def left_alone(y: Array, x: Array, *args: Any) -> dict[str, Any]:
    return anything_dropped(y) | _kept_factors(y, x)


def mask_statistics(y: Array, x: Array, shape: list[int], p: float, rng: Any) -> dict[str, Any]:
    dropped = y == 0
    turned = [np.moveaxis(dropped, axis, 0) for axis in range(y.ndim)]
    shared = next((axis for axis, each in enumerate(turned) if (each == each[0]).all()), -1)
    found = {_SHARED_AXIS: shared}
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
        _LOWEST: factors.min(),
        _HIGHEST: factors.max(),
    }


def number_dropped(results: list[Array], *args: Any) -> dict[str, bool]:
    counts = {np.count_nonzero(y) for y in results}
    return {_COUNT_VARIES: len(counts) > 1}


def on_copies(function: Callable[..., Any], *args: Any) -> Any:
    """The main output for a batch of copies of one item. Each copy is an independent trial."""
    return _in_batches(function, [COPIES], args)


def on_copies_in_two_calls(function: Callable[..., Any], *args: Any) -> Any:
    return _in_batches(function, [COPIES // 2] * 2, args)


def _in_batches(function: Callable[..., Any], sizes: list[int], args: tuple[Any, ...]) -> Any:
    outputs = []
    # A stray broadcast would turn hundreds of items into gigabytes, so try three first.
    for size, given in [(3, args[:-2]), *((size, args) for size in sizes)]:
        y = function(
            *(a.repeat(size, 0) if isinstance(a, np.ndarray) else copied(a) for a in given)
        )
        y = y[0] if isinstance(y, tuple | list) and y else y
        # The cases have one or two positions; more means that the batch has leaked into that axis.
        if not isinstance(y, np.ndarray) or y.ndim != 3 or y.shape[0] != size or y.shape[1] > 2:
            return y
        outputs.append(y)
    return np.concatenate(outputs[1:])


def few_results(y: Array, *args: Any) -> dict[str, Any]:
    """The values that an item's first output takes, where dropout has few things to drop.

    All of them turn up, so the list is the same for every way of drawing. A dropout that is
    missing, extra, misplaced, at another rate or shared by the batch changes the list.
    """
    groups = _groups(y)
    results, share = np.zeros(MOST_LISTED), 0.0
    if len(groups) <= MOST_LISTED:
        results[: len(groups)] = [group.mean() for group in groups]
        share = len(groups[-1]) / len(y)
    return {RESULT_COUNT: min(len(groups), MOST_LISTED + 1), RESULTS: results, SHARE_HIGHEST: share}


def few_fresh_results(y: Array, *args: Any) -> dict[str, Any]:
    """For two calls: most results also befall a copy that has the highest in the other call.

    A dropout with a fixed seed treats a copy alike in both calls, which rules that out for every
    result in which it drops. One whose mask is shared by the batch can show all the results only
    by dropping in one whole call, which then lacks the highest.
    """
    starts = [group[0] for group in _groups(y)[1:]]
    ranks, highest = np.digitize(y[:, 0, 0], starts).reshape(2, -1), len(starts)
    is_highest = ranks == highest
    partners = set(ranks[::-1][is_highest].tolist()) - {highest}
    # With any other results than these, `few_results` has more to say.
    can_tell = 0 < highest < MOST_LISTED and is_highest.mean() > 0.15
    differ = not can_tell or bool(is_highest.any(axis=1).all())
    fresh = not (can_tell and differ) or len(partners) > highest / 2
    return few_results(y) | {_ITEMS_DIFFER: differ, _FRESH: fresh}


def _groups(y: Array) -> list[Array]:
    ordered = np.sort(y[:, 0, 0]).astype(float)
    return np.split(ordered, np.flatnonzero(np.diff(ordered) > SAME_RESULT) + 1)


def many_results(y: Array, *args: Any) -> dict[str, bool]:
    """Two features at two positions give 16 results; a mask shared along either axis, far fewer."""
    different = {item.tobytes() for item in np.round(y, 3) + 0.0}  # + 0.0 turns -0.0 into 0.0
    return {_OWN_DRAWS: len(different) > MOST_IF_SHARED}


def explain(wrong: Wrong) -> tuple[str, str] | None:
    if _SHARED_AXIS in wrong:
        return "mask-shared", (
            f"Along axis {wrong[_SHARED_AXIS][0]}, the elements are all kept or all dropped "
            "together. Each element needs a draw of its own."
        )
    if _DROPS in wrong and wrong[_DROPS][0]:
        return "dropout-not-off", (
            "It drops elements when it should be off: in evaluation, or with a `p` of 0."
        )
    if SHARE_DROPPED in wrong:
        yours, p = wrong[SHARE_DROPPED]
        return "wrong-drop-rate", f"With `p` = {p:.2g} it drops {yours:.0%} of the elements."
    if SHARE_ALIKE in wrong:
        return "draws-not-independent", "Neighbouring elements are not dropped independently."
    if factor := wrong.get(_LOWEST) or wrong.get(_HIGHEST):
        message = f"An element that is kept is multiplied by {factor[0]:.5g}, not {factor[1]:.5g}."
        return "wrong-dropout-scale", message
    return _explain_results(wrong)


def _explain_results(wrong: Wrong) -> tuple[str, str] | None:
    """These measures see a model from outside, so they can only narrow the cause down."""
    if RESULT_COUNT in wrong and wrong[RESULT_COUNT][0] > wrong[RESULT_COUNT][1]:
        return "extra-dropout", (
            "Training gives more different results than the contract's dropouts can. One is "
            "extra, or in the wrong place."
        )
    if RESULT_COUNT in wrong or _ITEMS_DIFFER in wrong:
        return "dropout-missing-or-shared", (
            "Training gives too few different results. In the part named below, a dropout is "
            "missing or misplaced, or one mask serves several items or several places."
        )
    if RESULTS in wrong or SHARE_HIGHEST in wrong:
        return "dropout-misapplied", (
            "In the part named below, dropout has the wrong rate, scale or place."
        )
    if _FRESH in wrong:
        return "same-draws-every-call", (
            "In the part named below, a dropout drops the same elements on every call, as when a "
            "generator is seeded inside the function. Draw from `rng` itself, so that it moves on."
        )
    if _OWN_DRAWS in wrong:
        return "mask-shared", (
            "The elements are not dropped independently: one draw serves several items, positions "
            "or features."
        )
    return None
