"""Toy language models for a generation loop, and ways to watch one draw tokens."""

import copy
import random
from collections.abc import Callable
from typing import Any

import numpy as np

from grader.arrays import Array, Rng

VOCABULARY = 11
# Three likely tokens, with probabilities 0.37, 0.33 and 0.30, and one that only heat brings out.
_STEADY_LOGITS = np.array([0.0, -0.1, -0.2, -1e5])


def _history(tokens: Any, cache: Any) -> list[int]:
    if not isinstance(tokens, np.ndarray) or tokens.dtype.kind not in "iu":
        raise TypeError("`step` takes its tokens as an array of ints")
    if tokens.ndim != 2 or len(tokens) != 1 or not tokens.size:
        raise ValueError(f"`step` takes tokens of shape (1, T), not {tokens.shape}")
    return [*(cache or ()), *tokens[0].tolist()]


def toy_model(tokens: Array, cache: Any) -> tuple[Array, Any]:
    """Its logits, 0 to 10 in some order, depend on every token so far. So does its cache."""
    history = _history(tokens, cache)
    logits = random.Random(str(history)).sample(range(VOCABULARY), VOCABULARY)
    return np.array([logits], dtype=float), tuple(history)


def steady_model(tokens: Array, cache: Any) -> tuple[Array, Any]:
    """The same logits at every step, in an order set by the prompt's first token."""
    first = _history(tokens, cache)[0]
    return _STEADY_LOGITS[None, (np.arange(4) + first) % 4], (first,)


def counting_repeats(generate: Callable[..., Any], prompt: Array, max_new: int) -> dict[str, Any]:
    """With `toy_model`. A last token need not be fed, but may be."""
    fed = []

    def step(tokens: Array, cache: Any) -> tuple[Array, Any]:
        fed.append(np.size(tokens))
        return toy_model(tokens, cache)

    new_ids = generate(step, prompt, max_new)
    return {"new ids": new_ids, "feeds a token twice": sum(fed) > len(prompt) + max_new}


def repeatedly(function: Callable[..., Any], times: int, *args: Any) -> list[Any]:
    return [function(*args) for _ in range(times)]


def with_equal_generators(function: Callable[..., Any], times: int, *args: Any) -> dict[str, Any]:
    """The last argument is the rng."""
    first, second = (repeatedly(function, times, *copy.deepcopy(args)) for _ in range(2))
    return {"first run": first, "second run": second}


def repeatability(runs: dict[str, Any], *args: Any) -> dict[str, Any]:
    first, second = runs.values()
    return {"equal generators give equal draws": _ids(first) == _ids(second)}


def tokens_drawn(result: Any, *args: Any) -> dict[str, Any]:
    return {"the different ids drawn": sorted(set(_ids(result)))}


def shares_drawn(result: Any, times: int, probs: Array, rng: Rng) -> dict[str, Any]:
    ids = _ids(result)
    shares = np.array([ids.count(token) for token in range(len(probs))]) / times
    return {
        "share of each id": shares,
        "every draw is an int": all(isinstance(each, int) for each in ids),
        "ids that never come": np.flatnonzero(shares == 0).tolist(),
    }


def _ids(result: Any) -> list[Any]:
    """The numbers in a list, or in a list of lists."""
    return [n for part in result for n in (part if isinstance(part, list | tuple) else [part])]
