"""The task `dropout`: zeroing elements at random."""

import math
from typing import Any

import numpy as np

from grader.arrays import Rng
from grader.authoring import Case, Checks, Mistake, Rewrite, Task
from solutions import encoder
from solutions.lab02._inputs import readable
from solutions.probes import chance, dropping
from solutions.shared.dropout_cases import fresh_draws_case


def checks(rng: Rng) -> Checks:
    x = readable(rng, 7)
    # Each lies far from a whole tenth, so that a rounded rate shows.
    low, middle, high = (int(rng.integers(start, start + 3)) / 100 for start in (14, 34, 94))

    def off(*args: Any, note: str) -> Case:
        probe, measure = dropping.on_shape, dropping.left_alone
        return Case(x, [4, 5, 30], *args, note=note, call=probe, measure=measure)

    def on(shape: list[int], p: float) -> Case:
        size = math.prod(shape)  # every axis is even, so there are size / 2 pairs along each
        return Case(
            *(x, shape, p, rng),
            note="x is repeated to fill the shape",
            call=dropping.on_shape,
            measure=dropping.mask_statistics,
            within={
                dropping.SHARE_DROPPED: chance.margin(size),
                dropping.SHARE_ALIKE: chance.margin(size // 2),
            },
            expect=dropping.fair_mask(p, len(shape)),
        )

    return {
        "off in evaluation, on in training": [
            off(middle, note="evaluation: no rng is given"),
            off(high, None, note="evaluation: rng is None"),
            off(0.0, rng, note="training, but p is 0"),
            Case(np.resize(x, (2, 4, 8)), 0.4, rng, measure=dropping.anything_dropped),
            on([10_000], high),  # here a rate that is off by a factor shows most
        ],
        "rate and scale": [
            on([3000], low),
            on([40, 24, 26], middle),
            Case(
                *(x, [6000], 0.004, rng),  # all are kept with probability 4e-11
                note="x is repeated to fill the shape",
                call=dropping.on_shape,
                measure=dropping.anything_dropped,
            ),
        ],
        "independent elements": [on([40, 50], middle), on([40, 2, 4, 6], middle)],
        "fresh draws from rng": [
            fresh_draws_case(rng, np.resize(x, (2, 4, 8)), 0.4),
            Case(
                *(16, np.resize(x, (2, 4, 8)), 0.4, rng),
                call=chance.repeatedly,
                measure=dropping.number_dropped,  # 16 equal counts have probability 0.11^15
            ),
        ],
    }


BASE = """
    if rng is None or p == 0:
        return x
    keep = rng.random(x.shape) >= p
    return x * keep / (1 - p)
"""

_KEEP = "rng.random(x.shape) >= p"

VARIANTS: list[Rewrite] = [
    {_KEEP: "rng.binomial(1, 1 - p, x.shape)", " or p == 0": ""},
    {_KEEP: "rng.choice([0, 1], size=x.shape, p=[p, 1 - p])"},
    {_KEEP: "rng.uniform(size=x.shape[::-1]).T < 1 - p"},
    {_KEEP: "rng.random(x.size, dtype=np.float32).reshape(x.shape) > p"},
    {_KEEP: "np.random.default_rng(rng.integers(2**32)).random(x.shape) > p"},
    {_KEEP: "rng.spawn(1)[0].random(x.shape) > p"},
    """
    y = np.array(x, dtype=np.float32)
    if rng is not None:
        for index in np.ndindex(y.shape):
            y[index] = 0 if rng.random() < p else y[index] / (1 - p)
    return y
    """,
]

_DRAW, _SCALED = "rng.random(x.shape)", "x * keep / (1 - p)"


def _in_dropout(id: str, message: str, *changes: dict[str, str]) -> Mistake:
    """With and without an early return at p = 0, where a wrong formula may do anything."""
    unguarded = [{" or p == 0": ""} | change for change in changes]
    return Mistake(id, message, *changes, *unguarded)


MISTAKES = [
    Mistake(
        "not-rescaled",
        "The elements that are kept are not scaled up, so the signal is weaker in training than "
        "in evaluation.",
        {_SCALED: "x * keep"},
    ),
    _in_dropout(
        "keeps-with-probability-p",
        "It keeps each element with probability `p`. That is the probability of dropping it.",
        {">= p": "< p"},
    ),
    _in_dropout(
        "rescaled-by-drop-rate",
        "The elements that are kept are divided by the drop rate. To keep the expected value, "
        "divide by the chance of being kept.",
        {"/ (1 - p)": "/ p"},
    ),
    Mistake(
        "rng-not-used",
        "The same seed gives different masks, so they come from `np.random` or from a new "
        "generator. Draw from the `rng` that was passed in.",
        {_DRAW: "np.random.rand(*x.shape)"},
        {_DRAW: "np.random.default_rng().random(x.shape)"},
    ),
    Mistake(
        "scaled-down",
        "The elements that are kept are multiplied by `1 - p`, which weakens the signal a second "
        "time. They should grow.",
        {"/ (1 - p)": "* (1 - p)"},
    ),
    _in_dropout(
        "p-taken-as-keep-rate",
        "It treats `p` as the chance of being kept, in both the mask and the scale. Here `p` is "
        "the chance of being dropped.",
        {">= p": "< p", "/ (1 - p)": "/ p"},
    ),
    Mistake(
        "evaluation-not-handled",
        "It draws from `rng` even when that is None. No `rng` means evaluation, in which `x` "
        "passes through as it is.",
        {"rng is None or p == 0": "p == 0"},
        {"rng is None or": "rng is None and"},
    ),
    _in_dropout(
        "drops-in-evaluation",
        "It drops elements even when there is no `rng`. That means evaluation, in which `x` "
        "passes through as it is.",
        {"rng is None": "False", "keep = ": "rng = rng or np.random.default_rng()\n    keep = "},
    ),
    Mistake(
        "scaled-in-evaluation",
        "It scales `x` in evaluation. Here all the scaling is done in training, and evaluation "
        "changes nothing.",
        {"return x\n": "return x / (1 - p)\n"},
        {"return x\n": "return x * (1 - p)\n"},
        {"return x\n": "return x * (1 - p)\n", _SCALED: "x * keep"},
    ),
    Mistake(
        "mask-shared-by-batch",
        "All the items along the first axis lose the same elements, as when one mask is broadcast "
        "over them. Each element needs a draw of its own.",
        {_DRAW: "rng.random(x.shape[1:])"},
        {_DRAW: "rng.random(x.shape[-1])"},
        {_DRAW: "rng.random(x.shape[-2:])"},
    ),
    Mistake(
        "same-mask-every-call",
        "Every call drops the same elements, as when a generator is seeded inside the function. "
        "Draw from `rng` itself, so that it moves on.",
        {_DRAW: "np.random.default_rng(0).random(x.shape)"},
    ),
    Mistake(
        "whole-vectors-dropped",
        "Whole vectors are kept or dropped together. Each element needs a draw of its own.",
        {_DRAW: "rng.random((*x.shape[:-1], 1))"},
    ),
    _in_dropout(
        "normal-draws",
        "It compares `p` with normally distributed numbers. Only uniform ones fall below `p` with "
        "probability `p`.",
        {_DRAW: "rng.standard_normal(x.shape)"},
    ),
    _in_dropout(
        "rate-hard-coded",
        "It drops half of the elements, whatever `p` is.",
        {">= p": ">= 0.5"},
        {">= p": ">= 0.5", "/ (1 - p)": "/ 0.5"},
    ),
    Mistake(
        "scale-brackets",
        "In training the result is random, but no element becomes exactly 0. One cause is a scale "
        "that has lost its brackets: `/ 1 - p` divides by 1 and then subtracts `p`.",
        {"/ (1 - p)": "/ 1 - p"},
    ),
    Mistake(
        "rate-rounded",
        "A small `p` drops nothing, as when it is rounded for the mask. Compare the draws with `p` "
        "as it is.",
        {">= p": ">= round(p, 1)"},
        {">= p": ">= int(10 * p) / 10"},
        {">= p": ">= round(p, 2)"},
    ),
    Mistake(
        "exact-number-dropped",
        "It drops the same number of elements on every call. With an independent draw for each "
        "element, that number varies.",
        {_DRAW: "rng.permutation(x.size).reshape(x.shape) / x.size"},
    ),
    Mistake(
        "nothing-dropped",
        "Nothing is dropped in training: the mask is never applied, or the result is not returned.",
        {_SCALED: "x / (1 - p)"},
        {_SCALED: "x"},
    ),
    Mistake(
        "scaled-by-one-plus-p",
        "The elements that are kept are multiplied by `1 + p`, which is too little to make up for "
        "those that are dropped. The expected value must stay as it was.",
        {"/ (1 - p)": "* (1 + p)"},
    ),
    Mistake(
        "returns-the-mask",
        "It returns the scaled mask, which was never multiplied by `x`.",
        {_SCALED: "keep / (1 - p)"},
    ),
]

_SHORTCUT = "At p = 0 the mask keeps everything, so the early return only saves time."

EQUIVALENTS = {
    "rng is None or p == 0 -> rng is None": _SHORTCUT,
    "p == 0 -> p == 1": _SHORTCUT,
    "p == 0 -> p == -1": _SHORTCUT,
    "rng.random(x.shape) >= p -> rng.random(x.shape) > p": "A draw all but never equals p.",
}

task = Task(
    encoder.dropout,
    points=2,
    minutes=12,
    returns={"y": "..."},
    hints=[
        "Deal with evaluation first: with no generator there is nothing to do.",
        "`rng.random(shape)` gives independent numbers, uniform from 0 to 1. What share of them "
        "lies below `p`?",
        "A table of True and False acts as ones and zeros in arithmetic. To test your scale, run "
        "your function on 10,000 ones: the mean of the result should be close to 1 for any `p`.",
    ],
    checks=checks,
    base=BASE,
    variants=VARIANTS,
    mistakes=MISTAKES,
    equivalents=EQUIVALENTS,
)
