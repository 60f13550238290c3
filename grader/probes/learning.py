"""Ways to call the functions that train a model and search with it."""

from collections.abc import Callable
from typing import Any

import numpy as np

ANY_OTHER = "anything else"


def the_array(result: Any, *args: Any) -> dict[str, Any]:
    """A measured result must have the reference's form, so lists do not pass for an array."""
    return {"batch": result}


def search_toy_model(
    function: Callable[..., Any],
    model: dict[str, Any],
    bos_id: int,
    eos_id: int,
    max_len: int,
    beam_size: int,
) -> Any:
    """`model` maps the ids so far, as in "0 3", to the next token's probabilities."""

    def next_log_probs(ids: Any) -> Any:
        return np.log(model.get(" ".join(str(int(token)) for token in ids), model[ANY_OTHER]))

    result = function(next_log_probs, bos_id, eos_id, max_len, beam_size)
    is_pair = isinstance(result, tuple | list) and len(result) == 2
    return {"ids": result[0], "score": result[1]} if is_pair else result


def step_with_dropout(
    function: Callable[..., Any], arguments: list[Any], p: float, seed: int
) -> dict[str, bool]:
    """Any way of drawing is right, so only what the draws depend on is looked at."""

    def loss(rate: float, start: int | None) -> float:
        rng = None if start is None else np.random.default_rng(start)
        return float(function(*arguments, rate, rng)[2])

    def differ(first: float, second: float) -> bool:
        return abs(first - second) > 1e-6

    plain, dropped, another = loss(p, None), loss(p, seed), loss(p, seed + 1)
    return {
        "an rng turns dropout on": differ(dropped, plain) or differ(another, plain),
        "the same rng gives another loss": differ(dropped, loss(p, seed)),
        "another rng gives another loss": differ(dropped, another)
        or differ(dropped, loss(p, seed + 2)),
    }
