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
    in_both_layers,
    independence_case,
    layer,
    site_case,
    two_sites_case,
)

# Dropout would reach any embedding but 0, so a side's first norm sees one sublayer's output alone.
# LayerNorm hides the scale of that, unless it is as small as the root of eps.
_FAINT = 0.002


def model_site_cases(rng: Rng) -> list[Case]:
    """Few of them are two layers deep: each copy is a whole forward pass for a batch loop."""

    def case(params: Params, where: str, draws: int) -> Case:
        build = site_case if len(params["encoder"]) == 1 else two_sites_case
        return build(rng, *_arguments(params, 1), where=where, draws=draws)

    def reading(depth: int) -> list[Params]:
        """The encoder's dropout shows only through a cross-attention, which has one more."""
        return [layer(DECODER, {"cross_attn": 0.5 * (at == 0)}) for at in range(depth)]

    source = _model([layer(ENCODER)], reading(1))
    source["src_embed"][1, 0] += _FAINT / 2
    target = _model([layer(ENCODER)], [layer(DECODER)])
    target["tgt_embed"][1, 0] += _FAINT / 2
    two_features = _model([layer(ENCODER)], [layer(DECODER)])
    two_features["tgt_embed"][1:, [0, 3]] += _FAINT / 2, _FAINT / 3
    two_in_source = _model([layer(ENCODER)], reading(1))
    two_in_source["src_embed"][1:, [0, 3]] += _FAINT * np.array([[0.5, 0.3], [0.2, 0.7]])
    source_ids, _, *rest = _arguments(two_in_source, 2)
    encoder_ffn = _model([layer(ENCODER, {"ffn": 0.4})], reading(1))
    decoder_ffn = _model([layer(ENCODER)], [layer(DECODER, {"ffn": 0.4})])
    deep_encoder = _model(in_both_layers(ENCODER, "attn"), reading(2))
    deep_decoder = _model([layer(ENCODER), layer(ENCODER)], in_both_layers(DECODER, "self_attn"))
    return [
        case(target, "the target's embedding", 1),
        case(source, "the source's embedding, and cross-attention", 2),
        independence_case(rng, *_arguments(two_features, 2), where="the target's embedding"),
        independence_case(
            rng, source_ids, source_ids[:, :1], *rest, where="the source's embedding"
        ),
        case(encoder_ffn, "the encoder's feed-forward network, and cross-attention", 3),
        case(decoder_ffn, "the decoder's feed-forward network", 2),
        case(deep_encoder, "each encoder layer's attention, and one cross-attention", 3),
        case(deep_decoder, "each decoder layer's self-attention", 2),
    ]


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
