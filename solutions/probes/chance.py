"""What holds of any function that draws from `rng`, and how far a fair draw may stray.

Every margin lets a right answer through except with probability RISK. A lab rests on fewer than a
thousand such events, so by the union bound a right answer fails it less than once in a million.
"""

import inspect
import math
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from grader import arrays

RISK = 1e-9
_ROUGHLY = 0.01  # far above what float32 makes of two equivalent sets of weights

# A function that changes its arguments must not upset its own next call. Its `rng` moves on.
copied = partial(arrays.copied, with_generators=False)

# For each measure that is wrong: the answer's value, and the expected one.
Wrong: TypeAlias = Mapping[str, tuple[Any, Any]]

_SAME_SEED = "the same seed gives the same result"
_SECOND_CALL = "a second call gives another result"
_P_ALONE = "p changes nothing without an rng"
_P_ZERO = "an rng changes nothing when p is 0"
_P_DEFAULT = "an rng changes nothing when p is left out"
_NOTHING_TO_DROP = "training gives what evaluation gives"
_SCORES_SPARED = "queries and keys get no dropout"

_FAULTS = {
    _P_ALONE: (
        "dropout-in-evaluation",
        "Dropout acts although there is no `rng`. No `rng` means evaluation, in which nothing is "
        "dropped or scaled.",
    ),
    _P_ZERO: ("dropout-at-rate-zero", "Given an `rng`, the result changes even when `p` is 0."),
    _P_DEFAULT: ("default-rate", "It drops elements when `p` is left out. The default is 0."),
    _SAME_SEED: (
        "rng-not-used",
        "The same seed gives different results, so some draws come from `np.random` or from a new "
        "generator. Use only the `rng` that was passed in.",
    ),
    _SECOND_CALL: (
        "same-draws-every-call",
        "Two calls with one `rng` give the same result: either nothing is drawn, or a generator is "
        "seeded inside the function. Draw from `rng` itself, so that it moves on.",
    ),
    _NOTHING_TO_DROP: (
        "extra-dropout",
        "Training changes the result even when every sublayer outputs 0. So there is a dropout "
        "somewhere that the contract does not list.",
    ),
    _SCORES_SPARED: (
        "extra-dropout",
        "Dropout acts on the queries or the keys of an attention. The contract has none there.",
    ),
}


def explain(wrong: Wrong) -> tuple[str, str] | None:
    return next((fault for name, fault in _FAULTS.items() if name in wrong), None)


def margin(draws: int) -> float:
    """How far a mean of independent values in [0, 1] may lie from its expectation.

    Hoeffding: P(distance > t) <= 2 exp(-2 n t^2). By the Dvoretzky-Kiefer-Wolfowitz inequality,
    the same t bounds a whole empirical distribution function at once.
    """
    return math.sqrt(math.log(2 / RISK) / (2 * draws))


def is_plausible(share: float, p: float, draws: int) -> bool:
    """Whether an event of probability p may come up in that share of independent draws.

    Chernoff: P(so far off) <= 2 exp(-n KL(share, p)). This is tighter than `margin` for a small p.
    """
    sides = [(share, p), (1 - share, 1 - p)]
    divergence = sum(seen * math.log(seen / due) for seen, due in sides if seen > 0)
    return draws * divergence <= math.log(2 / RISK)


def rarest_seen(draws: int) -> float:
    """Anything at least this likely turns up: n draws all miss it with probability (1 - q)^n."""
    return 1 - math.pow(RISK, 1 / draws)


def repeatedly(function: Callable[..., Any], calls: int, *args: Any) -> list[Any]:
    return [function(*map(copied, args)) for _ in range(calls)]


def three_draws(function: Callable[..., Any], *args: Any) -> list[list[Any]]:
    """Two calls with one generator, then one with a new generator of the same seed."""
    *fixed, rng = args
    first, twin = _twins(rng)
    draws = [_numbers(function, *fixed, first) for _ in range(2)]
    return [*draws, _flat(function(*fixed, twin))]  # not on copies, so that a change to them shows


def source_of_randomness(draws: list[list[float]], *args: Any) -> dict[str, bool]:
    first, second, twin = draws
    return {_SAME_SEED: _same(first, twin), _SECOND_CALL: not _same(first, second)}


def dropout_switches(
    function: Callable[..., Any], *args: Any, disguised: list[Any] | None = None
) -> dict[str, bool]:
    """Whether dropout needs both p and rng, and draws from that rng alone.

    `disguised` holds arguments that must give the same result as those before p; see `disguise`.
    """
    *fixed, p, rng = args
    halves = {
        _P_ALONE: _numbers(function, *fixed, p),
        _P_ZERO: _numbers(function, *fixed, 0.0, rng),
    }
    # Leaving p out takes a keyword, and the student may have renamed rng.
    parameters = inspect.signature(function).parameters.values()
    names = [each.name for each in parameters if each.kind == each.POSITIONAL_OR_KEYWORD]
    if len(names) >= len(args):
        halves[_P_DEFAULT] = _numbers(partial(function, **{names[len(args) - 1]: rng}), *fixed)
    found = dict.fromkeys([_P_ALONE, _P_ZERO, _P_DEFAULT], True)
    if not all(_same(each, halves[_P_ALONE]) for each in halves.values()):
        plain = _numbers(function, *fixed)  # to tell which of them is wrong
        found |= {name: _same(each, plain) for name, each in halves.items()}
    first, again, twin = _twins(rng, 3)
    drawn = _numbers(function, *(disguised or fixed), p, first)
    is_spared = True
    # This call is not on copies, so that a change to the arguments shows.
    last = _flat(function(*fixed, p, twin))
    if disguised and not _same(drawn, last):
        is_equivalent = _same(_numbers(function, *disguised, p), halves[_P_ALONE], _ROUGHLY)
        is_spared = _same(drawn, last, _ROUGHLY) or not is_equivalent
        drawn = _numbers(function, *fixed, p, again)
    found[_SAME_SEED] = _same(drawn, last)
    return found | ({_SCORES_SPARED: is_spared or not found[_SAME_SEED]} if disguised else {})


def findings(found: dict[str, bool], *args: Any) -> dict[str, bool]:
    """The measure for a probe that names its own findings. It lets `explain` speak of them."""
    return found


def evaluated_and_trained(function: Callable[..., Any], *args: Any) -> dict[str, bool]:
    return {_NOTHING_TO_DROP: _same(_numbers(function, *args[:-2]), _numbers(function, *args))}


def _twins(rng: Any, count: int = 2) -> list[Any]:
    seed = rng.integers(2**63)
    return [np.random.default_rng(seed) for _ in range(count)]


def _numbers(function: Callable[..., Any], *args: Any) -> list[Any]:
    """All the numbers of a result. Other cases judge its layout."""
    return _flat(function(*map(copied, args)))


def _flat(value: Any) -> list[Any]:
    if isinstance(value, Mapping):
        value = list(value.values())
    if isinstance(value, list | tuple):
        return [number for part in value for number in _flat(part)]
    return list(np.ravel(value).tolist())


def _same(first: list[float], second: list[float], tolerance: float = 1e-4) -> bool:
    if len(first) != len(second):
        return False
    return first == second or np.allclose(first, second, tolerance, tolerance, equal_nan=True)
