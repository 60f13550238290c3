"""Other weights for the same model, which differ in effect only if queries or keys get dropout.

Such a dropout changes only the attention weights, which the whole model does not return.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from grader.arrays import Array, Params

from .chance import copied, dropout_switches


def switches_of_the_model(function: Callable[..., Any], *args: Any) -> dict[str, bool]:
    """`dropout_switches`, for a model of one layer a side."""
    src, tgt, params, n_heads, pad_id, *_ = args
    disguised = [src, tgt, _disguised(params, n_heads), n_heads, pad_id]
    return dropout_switches(function, *args, disguised=disguised)


def _disguised(params: Params, n_heads: int) -> Any:
    params = copied(params)
    [encoder], [decoder] = params["encoder"], params["decoder"]
    cross = decoder["cross_attn"]
    # For a dropout before the projection: add something that a norm's output makes 0.
    for part, norm in (("q", decoder["ln1"]), ("k", encoder["ln2"])):
        cross[f"W{part}"] += 1 / norm["gamma"][:, None]
        cross[f"b{part}"] -= np.sum(norm["beta"] / norm["gamma"])
    # For one after it: the order of a head's features does not matter to a dot product.
    for attention in (encoder["attn"], decoder["self_attn"], cross):
        for name in ("Wq", "bq", "Wk", "bk"):
            attention[name] = _heads_reversed(attention[name], n_heads)
    return params


def _heads_reversed(array: Array, n_heads: int) -> Array:
    return array.reshape(*array.shape[:-1], n_heads, -1)[..., ::-1].reshape(array.shape)
