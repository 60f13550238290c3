"""Inputs that magnify the slips of someone who writes attention or LayerNorm inline."""

from typing import Any

import numpy as np

from grader.arrays import Array, Params, Rng

FAINT = 0.003  # its square is about LayerNorm's eps
FAINT_NOTE = "the values are so small that LayerNorm's eps matters"
LOUD_NOTE = "the attention scores are large enough to overflow `exp`"
LOUD_TOLERANCE = 0.03  # float32 rounds such scores by 1e-4 or more


def vectors(rng: Rng, *shape: int) -> Array:
    return rng.normal(size=shape).round(2)


def readable(rng: Rng, *shape: int) -> Array:
    """Numbers of one decimal and of both signs, from 0.5 to 2.9 in size, no two alike in size."""
    size = int(np.prod(shape))
    values = rng.choice(np.arange(5, 30), size, replace=False) / 10 * np.resize([1, -1], size)
    return np.reshape(values, shape)


def padding(rng: Rng, B: int, T: int) -> Array:
    """(B, 1, 1, T). Every item has another length, and at least two keys."""
    lengths = rng.permutation(np.arange(T - B + 1, T + 1))
    return np.less(np.arange(T), lengths[:, None])[:, None, None, :]


def scattered(rng: Rng, *shape: int) -> Array:
    """A mask in which every query has one key hidden, a different one from its neighbours'."""
    hidden = np.indices(shape[:-1]).sum(axis=0) + rng.integers(shape[-1])
    return np.not_equal(np.arange(shape[-1]), hidden[..., None] % shape[-1])


def faint(params: Any) -> Any:
    """Scales layers down so that every norm gets a faint input, if the first layer does."""
    if isinstance(params, list):
        return [faint(each) for each in params]
    return {
        key: faint(value)
        if isinstance(value, dict | list)
        else value * (FAINT if key in ("Wo", "bo", "W2", "b2", "gamma", "beta") else 1)
        for key, value in params.items()
    }


def loud(attention: Params) -> Params:
    """A large key bias shifts each row of scores, and leaves the right weights as they were."""
    return attention | {"bq": np.abs(attention["bq"]) + 1, "bk": attention["bk"] + 270}
