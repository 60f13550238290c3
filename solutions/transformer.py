"""The decoder, and the whole encoder-decoder Transformer."""

import math
from typing import Any

import numpy as np

from grader.arrays import Array, Params, Rng
from solutions.block import causal_mask
from solutions.encoder import (
    add_norm,
    dropout,
    embed_with_positions,
    encoder,
    linear,
    multi_head_attention,
    positionwise_ffn,
)


def token_padding_mask(tokens: Array, pad_id: int = 0) -> Array:
    """Hide the keys that are padding."""
    return np.not_equal(tokens, pad_id)[:, None, None, :]  # (B, 1, 1, T)


def decoder_mask(tokens: Array, pad_id: int = 0) -> Array:
    """Hide padding and the future."""
    T = tokens.shape[1]
    return np.logical_and(token_padding_mask(tokens, pad_id), causal_mask(T))  # (B, 1, T, T)


def xavier_uniform(fan_in: int, fan_out: int, rng: Rng) -> Array:
    """A weight matrix that keeps the signal's size."""
    limit = math.sqrt(6 / (fan_in + fan_out))
    return rng.uniform(-limit, limit, size=(fan_in, fan_out))


def decoder_layer(
    x: Array,
    memory: Array,
    params: Params,
    n_heads: int,
    self_mask: Array | None = None,
    memory_mask: Array | None = None,
    activation: str = "relu",
    p: float = 0.0,
    rng: Rng | None = None,
) -> tuple[Array, Array, Array]:
    """One Post-LN decoder layer."""
    attended, A_self = multi_head_attention(x, x, x, params["self_attn"], n_heads, self_mask)
    x1 = add_norm(x, attended, params["ln1"], p, rng)  # (B, Tq, D)
    cross = params["cross_attn"]
    read, A_cross = multi_head_attention(x1, memory, memory, cross, n_heads, memory_mask)
    x2 = add_norm(x1, read, params["ln2"], p, rng)  # (B, Tq, D)
    fed = positionwise_ffn(x2, params["ffn"], activation, p, rng)  # (B, Tq, D)
    return add_norm(x2, fed, params["ln3"], p, rng), A_self, A_cross


def decoder(
    x: Array,
    memory: Array,
    layers: list[Params],
    n_heads: int,
    self_mask: Array | None = None,
    memory_mask: Array | None = None,
    activation: str = "relu",
    p: float = 0.0,
    rng: Rng | None = None,
) -> tuple[Array, list[Array], list[Array]]:
    """A stack of decoder layers."""
    self_maps, cross_maps = [], []
    for params in layers:
        x, A_self, A_cross = decoder_layer(
            x, memory, params, n_heads, self_mask, memory_mask, activation, p, rng
        )
        self_maps.append(A_self)
        cross_maps.append(A_cross)
    return x, self_maps, cross_maps


def init_transformer(
    src_vocab: int, tgt_vocab: int, d_model: int, d_ff: int, n_layers: int, rng: Rng
) -> Params:
    """Fresh parameters for the whole model."""

    def dense(name: str, fan_in: int, fan_out: int) -> Params:
        return {"W" + name: xavier_uniform(fan_in, fan_out, rng), "b" + name: np.zeros(fan_out)}

    def attn() -> Params:
        q, k, v, o = (dense(name, d_model, d_model) for name in "qkvo")
        return q | k | v | o

    def norm() -> Params:
        return {"gamma": np.ones(d_model), "beta": np.zeros(d_model)}

    def feed_forward() -> Params:
        return dense("1", d_model, d_ff) | dense("2", d_ff, d_model)

    def encoder_params() -> Params:
        return {"attn": attn(), "ln1": norm(), "ffn": feed_forward(), "ln2": norm()}

    def decoder_params() -> Params:
        attends = {"self_attn": attn(), "ln1": norm(), "cross_attn": attn(), "ln2": norm()}
        return attends | {"ffn": feed_forward(), "ln3": norm()}

    return {
        "src_embed": xavier_uniform(src_vocab, d_model, rng),
        "tgt_embed": xavier_uniform(tgt_vocab, d_model, rng),
        "encoder": [encoder_params() for _ in range(n_layers)],
        "decoder": [decoder_params() for _ in range(n_layers)],
        "out": dense("", d_model, tgt_vocab),
    }


def count_parameters(params: Any) -> int:
    """How many numbers a model holds."""
    if isinstance(params, dict):
        return sum(count_parameters(part) for part in params.values())
    if isinstance(params, list):
        return sum(count_parameters(part) for part in params)
    return int(params.size)


def transformer_forward(
    src: Array,
    tgt: Array,
    params: Params,
    n_heads: int,
    pad_id: int = 0,
    p: float = 0.0,
    rng: Rng | None = None,
) -> Array:
    """From token ids to logits."""
    src_mask = token_padding_mask(src, pad_id)  # (B, 1, 1, T_src)
    tgt_mask = decoder_mask(tgt, pad_id)  # (B, 1, T_tgt, T_tgt)
    x = dropout(embed_with_positions(src, params["src_embed"]), p, rng)  # (B, T_src, D)
    memory, _ = encoder(x, params["encoder"], n_heads, src_mask, "relu", p, rng)
    y = dropout(embed_with_positions(tgt, params["tgt_embed"]), p, rng)  # (B, T_tgt, D)
    y, _, _ = decoder(y, memory, params["decoder"], n_heads, tgt_mask, src_mask, "relu", p, rng)
    return linear(y, params["out"]["W"], params["out"]["b"])  # (B, T_tgt, V)


def greedy_decode(
    src: Array,
    params: Params,
    n_heads: int,
    bos_id: int,
    eos_id: int,
    max_len: int,
    pad_id: int = 0,
) -> list[int]:
    """Translate one sentence, always taking the likeliest token."""
    ids = [bos_id]
    for _ in range(max_len):
        logits = transformer_forward(src[None], np.array([ids]), params, n_heads, pad_id)
        ids.append(int(logits[0, -1].argmax()))
        if ids[-1] == eos_id:
            break
    return ids[1:]
