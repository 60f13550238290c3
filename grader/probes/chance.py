"""What holds of any function that draws from `rng`, and how far a fair draw may stray.

Every margin lets a right answer through except with probability RISK. A lab rests on fewer than a
thousand such events, so by the union bound a right answer fails it less than once in a million.
"""

import inspect
import math
from collections.abc import Callable, Mapping
from copy import deepcopy
from functools import partial
from typing import Any

import numpy as np

RISK = 1e-9


def margin(draws: int) -> float:
    """How far a mean of independent values in [0, 1] may lie from its expectation.

    Hoeffding: P(distance > t) <= 2 exp(-2 n t^2). By the Dvoretzky-Kiefer-Wolfowitz inequality,
    the same t bounds a whole empirical distribution function at once.
    """
    return math.sqrt(math.log(2 / RISK) / (2 * draws))


def rarest_seen(draws: int) -> float:
    """Anything at least this likely turns up: n draws all miss it with probability (1 - q)^n."""
    return 1 - math.pow(RISK, 1 / draws)


def repeatedly(function: Callable[..., Any], calls: int, *args: Any) -> list[Any]:
    return [function(*map(_copied, args)) for _ in range(calls)]


def three_draws(function: Callable[..., Any], *args: Any) -> list[list[Any]]:
    """Two calls with one generator, then one with a new generator of the same seed."""
    *fixed, rng = args
    seed = rng.integers(2**63)
    first, twin = np.random.default_rng(seed), np.random.default_rng(seed)
    return [_numbers(function, *fixed, each) for each in (first, first, twin)]


def source_of_randomness(draws: list[list[float]], *args: Any) -> dict[str, bool]:
    first, second, twin = draws
    return {
        "the same seed gives the same result": _same(first, twin),
        "a second call gives another result": not _same(first, second),
    }


def dropout_switched_off(function: Callable[..., Any], *args: Any) -> list[list[Any]]:
    """With neither p nor rng, with p alone, with rng and a p of 0, and with rng alone."""
    *fixed, p, rng = args
    results = [_numbers(function, *fixed, *last) for last in ([], [p], [0.0, rng])]
    # Leaving p out takes a keyword, and the student may have renamed rng.
    parameters = inspect.signature(function).parameters.values()
    names = [each.name for each in parameters if each.kind == each.POSITIONAL_OR_KEYWORD]
    if len(names) < len(args):
        return [*results, results[0]]
    return [*results, _numbers(partial(function, **{names[len(args) - 1]: rng}), *fixed)]


def effect_of_half_a_switch(results: list[list[float]], *args: Any) -> dict[str, bool]:
    plain, with_p, with_zero, with_default = results
    return {
        "p changes nothing without an rng": _same(plain, with_p),
        "an rng changes nothing when p is 0": _same(plain, with_zero),
        "an rng changes nothing when p is left out": _same(plain, with_default),
    }


def evaluated_and_trained(function: Callable[..., Any], *args: Any) -> list[list[Any]]:
    return [_numbers(function, *args[:-2]), _numbers(function, *args)]


def effect_of_training(results: list[list[float]], *args: Any) -> dict[str, bool]:
    return {"training gives what evaluation gives": _same(*results)}


def _numbers(function: Callable[..., Any], *args: Any) -> list[Any]:
    """All the numbers of a result. Other cases judge its layout."""
    return _flat(function(*map(_copied, args)))


def _copied(argument: Any) -> Any:
    """A function that changes its arguments must not upset its own next call."""
    return argument if isinstance(argument, np.random.Generator) else deepcopy(argument)


def _flat(value: Any) -> list[Any]:
    if isinstance(value, Mapping):
        value = list(value.values())
    if isinstance(value, list | tuple):
        return [number for part in value for number in _flat(part)]
    return list(np.ravel(value).tolist())


def _same(first: list[float], second: list[float]) -> bool:
    return len(first) == len(second) and np.allclose(first, second, 1e-4, 1e-4, equal_nan=True)
