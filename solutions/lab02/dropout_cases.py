"""Cases that find each dropout in a model from the outside, however its masks are drawn.

The weights here make every sublayer output 0, so that dropout has nothing to drop, except for the
chosen ones. Those add a positive amount to feature 0. One item then has at most five possible
results, the highest being the one with nothing dropped. The weights do not vary with the seed, so
tests/test_lab03_chance.py can show for every rate that the results are far apart and likely enough.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from grader.arrays import Array, Params, Rng
from grader.authoring import Case
from grader.probes import chance, dropping

RATES = (0.22, 0.23, 0.24)  # none is a rate that someone would hard-code
EVEN_RATE = 0.45  # makes even the rarest result of several dropouts likely enough to turn up
ENCODER, DECODER = ("attn", "ffn"), ("self_attn", "cross_attn", "ffn")
SUBLAYER_NAMES = {
    "attn": "attention",
    "self_attn": "self-attention",
    "cross_attn": "cross-attention",
    "ffn": "feed-forward network",
}
VECTOR = (-1.2, 1.3, 0.5, -0.6)
D = len(VECTOR)


def item(T: int = 1) -> Array:
    return np.tile(VECTOR, (1, T, 1))


def plain_norm() -> Params:
    return {"gamma": np.ones(D), "beta": np.zeros(D)}


def pushing_attention(push: float) -> Params:
    params: Params = {f"W{part}": np.eye(D) for part in "qkv"} | {"Wo": np.zeros((D, D))}
    params |= {f"b{part}": np.zeros(D) for part in "qkvo"}
    params["bv"][0], params["bo"][0] = 2, 0.5 * push
    params["Wo"][:, 0] = push * np.array([0.5, 0.1, 0.1, 0.1])
    return params


def pushing_ffn(push: float) -> Params:
    """One hidden unit counts. Its input is about 0.8, where the GELU is well bent."""
    params = {"W1": np.full((D, 2), 0.1), "b1": np.full(2, 0.9)}
    params |= {"W2": np.zeros((2, D)), "b2": np.zeros(D)}
    params["W1"][0], params["W2"][0, 0], params["b2"][0] = 0.2, 1.5 * push, push
    return params


def layer(sublayers: Sequence[str], pushes: Mapping[str, float] | None = None) -> Params:
    params = {}
    for number, name in enumerate(sublayers, 1):
        build = pushing_ffn if name == "ffn" else pushing_attention
        params[name], params[f"ln{number}"] = build((pushes or {}).get(name, 0)), plain_norm()
    return params


def site_case(rng: Rng, *args: Any, where: str, draws: int, p: float | None = None) -> Case:
    """`args` end before p. `draws` is how many elements must be kept for the highest result."""
    p = p or RATES[rng.integers(len(RATES))]
    return Case(
        *args,
        p,
        rng,
        note=f"{dropping.COPIES} copies of this item, whose result is its first output; the "
        f"weights leave nothing to drop except in {where}",
        atol=1e-3,
        call=dropping.on_copies_in_two_calls,
        measure=dropping.few_fresh_results,
        within={dropping.SHARE_HIGHEST: chance.margin(dropping.COPIES)},
        expect={dropping.SHARE_HIGHEST: (1 - p) ** draws},
    )


def two_sites_case(rng: Rng, *args: Any, where: str, draws: int = 2) -> Case:
    """For two sublayers, whose masks must differ. Its results are too many to pair across calls."""
    case = site_case(rng, *args, where=where, draws=draws, p=EVEN_RATE)
    case.call, case.measure = dropping.on_copies, dropping.few_results
    return case


def in_both_layers(sublayers: Sequence[str], name: str) -> list[Params]:
    return [layer(sublayers, {name: 0.3}), layer(sublayers, {name: 0.6})]


def stack_site_cases(rng: Rng, sublayers: Sequence[str], arguments: Any) -> list[Case]:
    """Short stacks that between them isolate every dropout, one or two at a time."""
    cases = [
        two_sites_case(
            rng,
            *arguments(item(), in_both_layers(sublayers, name)),
            where=f"each layer's {SUBLAYER_NAMES[name]}",
        )
        for name in sublayers[:-1]
    ]
    for name in sublayers[:-1]:
        args = arguments(item(), [layer(sublayers, {name: 0.4})])
        cases.append(site_case(rng, *args, where=f"the {SUBLAYER_NAMES[name]}", draws=1))
    for live, word in enumerate(["first", "second"]):
        layers = [layer(sublayers, {"ffn": 0.4 * (at == live)}) for at in range(2)]
        where = f"the {word} layer's feed-forward network"
        cases.append(site_case(rng, *arguments(item(), layers), where=where, draws=2))
    return cases


def layer_site_cases(rng: Rng, sublayers: Sequence[str], arguments: Any) -> list[Case]:
    """`arguments(x, params)` lists the arguments that come before p."""
    cases = [
        site_case(
            rng,
            *arguments(item(), layer(sublayers, {name: 0.4})),
            where=f"the {SUBLAYER_NAMES[name]}",
            draws=2 if name == "ffn" else 1,
            p=p,
        )
        for name, p in [*((name, None) for name in sublayers), (sublayers[0], 0.8)]
    ]
    both_ends = layer(sublayers, {sublayers[0]: 0.3, "ffn": 0.9})
    both_ends["ffn"]["W2"][:] = 0
    where = "the first and the last Add & Norm, whose masks must be independent"
    return [*cases, two_sites_case(rng, *arguments(item(), both_ends), where=where)]


def two_feature_layer(sublayers: Sequence[str], name: str) -> Params:
    params = layer(sublayers)
    params[name]["b2" if name == "ffn" else "bo"][[0, 3]] = 0.6, 0.9
    return params


def independence_case(rng: Rng, *args: Any, where: str, p: float = EVEN_RATE) -> Case:
    """For a model in which one dropout reaches two features at each of two positions."""
    note = (
        f"{dropping.COPIES} copies of this item; dropout reaches two features at two "
        f"positions of {where}"
    )
    probe, measure = dropping.on_copies, dropping.many_results
    return Case(*args, p, rng, note=note, call=probe, measure=measure)


def layer_independence_cases(rng: Rng, sublayers: Sequence[str], arguments: Any) -> list[Case]:
    """One for each dropout of a layer. `arguments` is as in `layer_site_cases`."""
    cases = [
        independence_case(
            rng,
            *arguments(item(2), two_feature_layer(sublayers, name)),
            where=f"the {SUBLAYER_NAMES[name]}'s output",
        )
        for name in sublayers
    ]
    # Both units feed one feature, so the Add & Norm's own mask cannot stand in for theirs.
    two_units = layer(sublayers)
    two_units["ffn"]["W2"][:, 0] = 0.4, 0.9
    args = arguments(item(2), two_units)
    return [*cases, independence_case(rng, *args, where="the hidden layer", p=0.3)]


def stack_independence_case(rng: Rng, sublayers: Sequence[str], arguments: Any) -> Case:
    args = arguments(item(2), [two_feature_layer(sublayers, sublayers[0])])
    return independence_case(rng, *args, where=f"the {SUBLAYER_NAMES[sublayers[0]]}'s output")


def nothing_to_drop_case(rng: Rng, *args: Any) -> Case:
    note = "every sublayer outputs 0, so dropout has nothing to drop"
    probe, measure = chance.evaluated_and_trained, chance.effect_of_training
    return Case(*args, 0.4, rng, note=note, call=probe, measure=measure)


def fresh_draws_case(rng: Rng, *args: Any) -> Case:
    """`args` end before rng. At p = 0.4, two masks of 32 elements agree with probability 8e-10."""
    return Case(*args, rng, call=chance.three_draws, measure=chance.source_of_randomness)


def switch_cases(rng: Rng, *args: Any) -> list[Case]:
    """For ordinary weights: dropout needs both p and rng, and draws from that rng alone."""
    probe, measure = chance.dropout_switched_off, chance.effect_of_half_a_switch
    return [Case(*args, 0.4, rng, call=probe, measure=measure), fresh_draws_case(rng, *args, 0.4)]
