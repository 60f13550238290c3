"""Cases that show where an answer applies dropout, and how it draws. For labs 02 and 03."""

from collections.abc import Callable
from typing import Any

from grader.arrays import Rng
from grader.authoring import Case
from solutions.block import pos_enc
from solutions.probes import chance, dropout_rig, dropout_sites

# No one would hard-code these. From 0.28 on, a dropout applied twice may read as a misplaced one.
RATES = (0.26, 0.27)
LOW_RATE, HIGH_RATE = 0.048, 0.7  # a mask that rounds the low one to tenths drops nothing


def sites_case(rng: Rng, task: str, activation: str = "gelu", depth: int = 1) -> Case:
    """Reads the mask of every dropout in `task`. GELU shows whether one comes before it."""
    rates, positions = [RATES[rng.integers(len(RATES))], LOW_RATE], None
    if task == "transformer_forward":  # at the high rate, too little would reach the logits
        rigs = dropout_rig.rigs_for(task, depth, rates)
        positions = [pos_enc(dropout_rig.POSITIONS, rig.D) for rig in rigs]
    else:
        rates.append(HIGH_RATE)
    return Case(
        *(task, activation, depth, rates, positions, rng),
        note="it is called with each rate as p, on weights that let every dropout's mask be read",
        atol=dropout_sites.TOLERANCE / 2,
        call=dropout_rig.in_training,
        measure=dropout_sites.every_site,
    )


def silenced(params: Any) -> Any:
    """The same layer, or list of layers, with sublayers that output 0."""
    if isinstance(params, list):
        return [silenced(each) for each in params]
    return {
        name: {key: value * (key not in ("Wo", "bo", "W2", "b2")) for key, value in part.items()}
        for name, part in params.items()
    }


def nothing_to_drop_case(rng: Rng, *args: Any) -> Case:
    """For `silenced` params. It also sees a dropout that reaches only the attention weights."""
    note = "every sublayer outputs 0, so dropout has nothing to drop"
    probe, measure = chance.evaluated_and_trained, chance.findings
    return Case(*args, 0.4, rng, note=note, call=probe, measure=measure)


def fresh_draws_case(rng: Rng, *args: Any) -> Case:
    """`args` end before rng. At p = 0.4, two masks of 32 elements agree with probability 8e-10."""
    return Case(*args, rng, call=chance.three_draws, measure=chance.source_of_randomness)


def switch_case(rng: Rng, *args: Any, call: Callable[..., Any] = chance.dropout_switches) -> Case:
    """For ordinary weights: dropout needs both p and rng, and draws from that rng alone."""
    return Case(*args, 0.4, rng, call=call, measure=chance.findings)
