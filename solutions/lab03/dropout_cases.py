"""Cases that isolate each dropout of the whole model, as lab 02's do for a stack."""

from typing import Any

import numpy as np

from grader.arrays import Array, Params, Rng
from grader.authoring import Case
from solutions.block import pos_enc
from solutions.lab02.dropout_cases import (
    DECODER,
    ENCODER,
    VECTOR,
    D,
    independence_case,
    isolated_stacks,
    layer,
    site_case,
)

# Dropout would reach any embedding but 0, so a side's first norm sees one sublayer's output alone.
# LayerNorm hides the scale of that, unless it is as small as the root of eps.
_FAINT = 0.002


def model_site_cases(rng: Rng) -> list[Case]:
    def case(params: Params, where: str, draws: int) -> Case:
        return site_case(rng, *_arguments(params, 1), where=where, draws=draws)

    def reading(depth: int) -> list[Params]:
        """The encoder's dropout shows only through a cross-attention, which has one more."""
        return [layer(DECODER, {"cross_attn": 0.5 * (at == 0)}) for at in range(depth)]

    source = _model([layer(ENCODER)], reading(1))
    source["src_embed"][1, 0] += _FAINT / 2
    target = _model([layer(ENCODER)], [layer(DECODER)])
    target["tgt_embed"][1, 0] += _FAINT / 2
    two_features = _model([layer(ENCODER)], [layer(DECODER)])
    two_features["tgt_embed"][1:, [0, 3]] += _FAINT / 2, _FAINT / 3
    cases = [
        case(target, "the target's embedding", 1),
        case(source, "the source's embedding, and cross-attention", 2),
        independence_case(rng, *_arguments(two_features, 2)),
    ]
    for where, stack in isolated_stacks(ENCODER):
        where += " in the encoder, and one cross-attention"
        cases.append(case(_model(stack, reading(2)), where, 3))
    for where, stack in isolated_stacks(DECODER):
        silent = [layer(ENCODER), layer(ENCODER)]
        cases.append(case(_model(silent, stack), f"{where} in the decoder", 2))
    return cases


def _arguments(params: Params, T: int) -> list[Any]:
    tokens = np.arange(1, T + 1)[None]
    return [tokens, tokens, params, 1, 0]


def _model(encoder: list[Params], decoder: list[Params]) -> Params:
    for first, attention in ((encoder[0], "attn"), (decoder[0], "self_attn")):
        first[attention]["Wo"] *= _FAINT
        first[attention]["bo"] *= _FAINT
        first["ln1"]["beta"] += VECTOR
    return {
        "src_embed": _cancelling_table(),
        "tgt_embed": _cancelling_table(),
        "encoder": encoder,
        "decoder": decoder,
        "out": {"W": np.eye(D, 3), "b": np.full(3, 2.0)},
    }


def _cancelling_table() -> Array:
    """Token 1 at position 0, and token 2 at position 1, come out as vectors of zeros."""
    return np.vstack([np.ones(D), -pos_enc(2, D) / np.sqrt(D)])
