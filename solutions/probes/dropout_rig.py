"""Weights with which a model's output shows what each of its dropouts did.

A *site* is a place that has a dropout. Here it outputs a tiny constant on features of its own, its
*band*, and the shortcuts carry whatever dropout leaves of that to the output. Two large features,
the *ballast*, hold the variance at 1, so that a norm only shifts all features alike.

One feature is enough to show a dropout's place and scale. Its mask takes many draws to judge, so
each site also writes one digit of a number on a wide *common* band: 1 if kept, 0 if dropped.
Hidden units lie behind another dropout, and get a wide band of their own instead.

It makes no difference how an answer draws its masks, or which functions it calls.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from grader.arrays import Array, Params, Rng

from .chance import copied

ITEMS, POSITIONS, WIDTH = 40, 2, 8  # enough, as tests/course/test_lab03_chance.py shows
LATER_ITEMS = 32  # for the rates at which shared masks are not sought
UNIT = 1e-3  # what a site outputs: too small to move a variance, yet far above float32's noise
# A band that passes through a second dropout is first raised by this many units. A 0 then means
# that the second one dropped it.
LIFT = 2
EMPTY = 2  # a feature that nothing writes to, and that so shows the norms' shift
# The encoder's number reaches the logits on a band of its own.
COMMON, COMMON_OF_SOURCE = slice(3, 3 + WIDTH), slice(3 + WIDTH, 3 + 2 * WIDTH)
DIGIT = 0.1  # in units

ENCODER, DECODER = ("attn", "ffn"), ("self_attn", "cross_attn", "ffn")
# From hidden units to their band. The first unit is shown twice, which tells a dropout of units
# from one of what they add up to.
_SPREAD = np.eye(WIDTH)[:, [*range(WIDTH), 0]]
_GELU_OF_ONE = 0.8413
_NORM_EPS = 1e-5
_FAINT = 0.1


class Site(NamedTuple):
    side: str  # "encoder" or "decoder"
    layer: int
    part: str  # a sublayer's key in `params`, "hidden" or "embedding"


class Rig:
    """The sites of one task at one depth, and the arguments that bring them out."""

    def __init__(self, task: str, depth: int) -> None:
        self.task, self.depth = task, depth
        self.sites = _sites(task, depth)
        self.D = (COMMON_OF_SOURCE if task == "transformer_forward" else COMMON).stop
        self.bands: dict[Site, slice] = {}
        for site in self.sites:
            width = _SPREAD.shape[1] if site.part == "hidden" else 1
            self.bands[site] = slice(self.D, self.D + width)
            self.D += width
        self.D += self.D % 2  # as the position table needs
        self.ballast = np.zeros(self.D)
        self.ballast[:2] = np.sqrt(self.D / 2), -np.sqrt(self.D / 2)

    def is_source(self, site: Site) -> bool:
        """Cross-attention brings such a site to the logits, as the mean of its two positions."""
        return self.task == "transformer_forward" and site.side == "encoder"

    def place_value(self, site: Site) -> int:
        """Of its digit: whether it kept an element or, in the source, how many of two."""
        writers = [each for each in self.sites if each.side == site.side and each.part != "hidden"]
        return int((3 if self.is_source(site) else 2) ** writers.index(site))

    def arguments(self, items: int, activation: str, positions: Array | None) -> list[Any]:
        """Those before `p`. Only the whole model comes with `positions`, its position table."""
        x = np.tile(self.ballast, (items, POSITIONS, 1))
        first = self.sites[0]
        if self.task == "positionwise_ffn":
            params = self._ffn(first, activation)
            return [x, params | {"b2": params["b2"] + self.ballast}, activation]
        if self.task == "add_norm":
            return [x, np.tile(self._output(first), (items, POSITIONS, 1)), self._norm()]
        if positions is not None:
            src, tgt = np.tile([1, 2], (2, items, 1))
            return [src, tgt, self._model(positions), 1, 0]
        layers = self._layers(first.side, activation)
        weights = layers[0] if self.task.endswith("_layer") else layers
        if first.side == "encoder":
            return [x, weights, 1, None, activation]
        return [x, x.copy(), weights, 1, None, None, activation]

    def _output(self, site: Site) -> Array:
        output = np.zeros(self.D)
        output[self.bands[site]] = UNIT
        output[COMMON] = UNIT * DIGIT * self.place_value(site)
        return output

    def _norm(self) -> Params:
        return {"gamma": np.ones(self.D), "beta": np.zeros(self.D)}

    def _attention(self, site: Site) -> Params:
        """The input, `bv` and `bo` each give a third, so a dropout before the end shows."""
        params: Params = {f"W{part}": np.zeros((self.D, self.D)) for part in "qkvo"}
        params |= {f"b{part}": np.zeros(self.D) for part in "qkvo"}
        params["Wv"][0, 0], params["bv"][0] = 1 / self.ballast[0], 1
        params["Wo"][0] = params["bo"][:] = self._output(site) / 3
        return params

    def _ffn(self, hidden: Site, activation: str) -> Params:
        """Each hidden unit gets an input of 1, half of it from the bias."""
        W1, W2, b2 = np.zeros((self.D, WIDTH)), np.zeros((WIDTH, self.D)), np.zeros(self.D)
        W1[0] = 0.5 / self.ballast[0]
        activated = _GELU_OF_ONE if activation == "gelu" else 1
        W2[:, self.bands[hidden]] = UNIT / activated * _SPREAD
        if (output := hidden._replace(part="ffn")) in self.sites:
            b2 = self._output(output)
            b2[self.bands[hidden]] = LIFT * UNIT
        return {"W1": W1, "b1": np.full(WIDTH, 0.5), "W2": W2, "b2": b2}

    def _layers(self, side: str, activation: str) -> list[Params]:
        layers: list[Params] = [{} for _ in range(self.depth)]
        for at, params in enumerate(layers):
            *attentions, _ = parts = ENCODER if side == "encoder" else DECODER
            params |= {part: self._attention(Site(side, at, part)) for part in attentions}
            params["ffn"] = self._ffn(Site(side, at, "hidden"), activation)
            params |= {f"ln{number + 1}": self._norm() for number in range(len(parts))}
        return layers

    def _model(self, positions: Array) -> Params:
        model: Params = {"out": {"W": np.eye(self.D), "b": np.zeros(self.D)}}
        for side, table, part in (("encoder", "src", "attn"), ("decoder", "tgt", "self_attn")):
            # Dropout would reach any ballast in an embedding, so the first norm adds it. What
            # comes before is so faint that the norm divides it by the root of eps alone.
            embedded = _FAINT * self._output(Site(side, 0, "embedding")) - positions
            model[f"{table}_embed"] = np.vstack([np.ones(self.D), embedded / np.sqrt(self.D)])
            first, *_ = model[side] = self._layers(side, "relu")
            first["ln1"]["gamma"] *= np.sqrt(_NORM_EPS) / _FAINT
            first["ln1"]["beta"] += self.ballast
            first[part]["bv"] *= 2  # in place of the input's third
            first[part]["Wo"] *= _FAINT
            first[part]["bo"] *= _FAINT
        cross = model["decoder"][0]["cross_attn"]
        bands = [self.bands[site] for site in self.sites if self.is_source(site)]
        for origin, to in [(COMMON, COMMON_OF_SOURCE), *zip(bands, bands, strict=True)]:
            cross["Wv"][origin, to] = cross["Wo"][to, to] = np.eye(to.stop - to.start)
            cross["Wv"][EMPTY, to] = -1
            cross["bo"][to] = LIFT * UNIT
        return model


def _sites(task: str, depth: int) -> list[Site]:
    """In the order of the computation."""

    def stack(side: str) -> list[Site]:
        *attentions, ffn = ENCODER if side == "encoder" else DECODER
        parts = [*attentions, "hidden", ffn]
        return [Site(side, at, part) for at in range(depth) for part in parts]

    if task in ("positionwise_ffn", "add_norm"):
        return [Site("encoder", 0, "hidden" if task == "positionwise_ffn" else "sublayer")]
    if task == "transformer_forward":
        source, target = (Site(side, 0, "embedding") for side in ("encoder", "decoder"))
        return [source, *stack("encoder"), target, *stack("decoder")]
    return stack(task.removesuffix("_layer"))


def rigs_for(task: str, depth: int, rates: list[float]) -> list[Rig]:
    """One for each rate. The later rates need only one layer."""
    return [Rig(task, depth), *[Rig(task, 1)] * (len(rates) - 1)]


def in_training(
    function: Callable[..., Any],
    task: str,
    activation: str,
    depth: int,
    rates: list[float],
    positions: list[Array] | None,
    rng: Rng,
) -> list[list[Any]]:
    """For each rate, the main output of each call. The first rate's items go in two calls."""
    outputs = []
    for at, rig in enumerate(rigs_for(task, depth, rates)):
        calls, items = (1, LATER_ITEMS) if at else (2, ITEMS // 2)
        args = rig.arguments(items, activation, positions[at] if positions else None)
        given = [*(copied(args) for _ in range(calls - 1)), args]
        outputs.append([_main_output(function(*each, rates[at], rng)) for each in given])
    return outputs


def _main_output(result: Any) -> Any:
    return copied(result[0] if isinstance(result, tuple | list) and result else result)
