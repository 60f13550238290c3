"""The original, Post-LN encoder."""

import math

import numpy as np

from grader.arrays import Array, Params, Rng
from solutions.block import (
    attention,
    embed,
    gelu,
    layernorm,
    merge_heads,
    pos_enc,
    split_heads,
    transformer_block_forward,
)


def relu(x: Array) -> Array:
    """ReLU, element by element."""
    return np.maximum(x, 0)


def linear(x: Array, W: Array, b: Array) -> Array:
    """An affine layer on the last axis."""
    rows = x.reshape(-1, x.shape[-1])  # one 2-D product is faster than a stack of small ones
    return (rows @ W + b).reshape(*x.shape[:-1], -1)  # (..., out)


def dropout(x: Array, p: float, rng: Rng | None = None) -> Array:
    """Drop elements at random while training."""
    if rng is None or p == 0:
        return x
    keep = rng.random(x.shape) >= p
    return x * keep / (1 - p)


def embed_with_positions(tokens: Array, E: Array) -> Array:
    """Scaled token vectors plus their positions."""
    T, D = tokens.shape[1], E.shape[1]
    positions = pos_enc(T, D).astype(E.dtype)  # (T, D); the cast keeps float32 models float32
    return embed(tokens, E) * math.sqrt(D) + positions  # (B, T, D)


def multi_head_attention(
    query: Array, key: Array, value: Array, params: Params, n_heads: int, mask: Array | None = None
) -> tuple[Array, Array]:
    """Multi-head attention with three inputs and biases."""
    Q = split_heads(linear(query, params["Wq"], params["bq"]), n_heads)  # (B, h, Tq, Dh)
    K = split_heads(linear(key, params["Wk"], params["bk"]), n_heads)  # (B, h, Tk, Dh)
    V = split_heads(linear(value, params["Wv"], params["bv"]), n_heads)  # (B, h, Tk, Dh)
    heads, A = attention(Q, K, V, mask)  # (B, h, Tq, Dh), (B, h, Tq, Tk)
    return linear(merge_heads(heads), params["Wo"], params["bo"]), A


def positionwise_ffn(
    x: Array, params: Params, activation: str = "relu", p: float = 0.0, rng: Rng | None = None
) -> Array:
    """The feed-forward network, with a choice of activation."""
    activate = relu if activation == "relu" else gelu
    hidden = activate(linear(x, params["W1"], params["b1"]))  # (B, T, F)
    return linear(dropout(hidden, p, rng), params["W2"], params["b2"])  # (B, T, D)


def add_norm(
    x: Array, sublayer_out: Array, params: Params, p: float = 0.0, rng: Rng | None = None
) -> Array:
    """The residual sum, normalised."""
    return layernorm(x + dropout(sublayer_out, p, rng), params["gamma"], params["beta"])


def encoder_layer(
    x: Array,
    params: Params,
    n_heads: int,
    mask: Array | None = None,
    activation: str = "relu",
    p: float = 0.0,
    rng: Rng | None = None,
) -> tuple[Array, Array]:
    """One Post-LN encoder layer."""
    attended, A = multi_head_attention(x, x, x, params["attn"], n_heads, mask)
    x1 = add_norm(x, attended, params["ln1"], p, rng)  # (B, T, D)
    fed = positionwise_ffn(x1, params["ffn"], activation, p, rng)  # (B, T, D)
    return add_norm(x1, fed, params["ln2"], p, rng), A


def encoder(
    x: Array,
    layers: list[Params],
    n_heads: int,
    mask: Array | None = None,
    activation: str = "relu",
    p: float = 0.0,
    rng: Rng | None = None,
) -> tuple[Array, list[Array]]:
    """A stack of encoder layers."""
    maps = []
    for params in layers:
        x, A = encoder_layer(x, params, n_heads, mask, activation, p, rng)
        maps.append(A)
    return x, maps


def block_stack(
    x: Array, blocks: list[Params], n_heads: int, attn_mask: Array | None = None
) -> Array:
    """A stack of Pre-LN blocks."""
    for params in blocks:
        x, _ = transformer_block_forward(x, params, n_heads, attn_mask)
    return x
