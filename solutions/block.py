"""The parts of a Transformer, up to one Pre-LN block."""

import math

import numpy as np

from grader.arrays import Array, Params


def softmax(x: Array, axis: int = -1) -> Array:
    """Turn scores into probabilities along `axis`."""
    exps = np.exp(x - x.max(axis=axis, keepdims=True))  # the shift keeps exp from overflowing
    return exps / exps.sum(axis=axis, keepdims=True)


def layernorm(x: Array, gamma: Array, beta: Array, eps: float = 1e-5) -> Array:
    """Normalise each vector on the last axis, then scale and shift it."""
    centred = x - x.mean(axis=-1, keepdims=True)  # (..., D)
    var = (centred * centred).mean(axis=-1, keepdims=True)  # (..., 1)
    return gamma * centred / np.sqrt(var + eps) + beta


def gelu(x: Array) -> Array:
    """GELU, element by element."""
    inner = math.sqrt(2 / math.pi) * (x + 0.044715 * x * x * x)  # x**3 is far slower
    return 0.5 * x * (1 + np.tanh(inner))


def pos_enc(T: int, D: int) -> Array:
    """The sinusoidal position table."""
    column = np.arange(D)
    angles = np.arange(T)[:, None] / 10000 ** (2 * (column // 2) / D)  # (T, D)
    return np.where(column % 2 == 0, np.sin(angles), np.cos(angles))


def embed(tokens: Array, E: Array) -> Array:
    """Look up each token's vector."""
    return E[tokens]  # (B, T, D)


def causal_mask(T: int) -> Array:
    """Let each query see itself and the keys before it."""
    return np.tril(np.ones((T, T), dtype=bool))[None, None]  # (1, 1, T, T)


def padding_mask(lengths: Array, T: int) -> Array:
    """Hide the keys at or past each sentence's length."""
    keep = np.arange(T) < lengths[:, None]  # (B, T)
    return keep[:, None, None, :]


def split_heads(x: Array, n_heads: int) -> Array:
    """Give each head its own columns."""
    B, T, D = x.shape
    return x.reshape(B, T, n_heads, D // n_heads).transpose(0, 2, 1, 3)  # (B, h, T, Dh)


def merge_heads(x: Array) -> Array:
    """Undo `split_heads`."""
    B, h, T, Dh = x.shape
    return x.transpose(0, 2, 1, 3).reshape(B, T, h * Dh)  # (B, T, D)


def attention(Q: Array, K: Array, V: Array, mask: Array | None = None) -> tuple[Array, Array]:
    """Scaled dot-product attention."""
    scores = Q @ K.swapaxes(-1, -2) / math.sqrt(Q.shape[-1])  # (B, h, Tq, Tk)
    if mask is not None:
        scores = np.where(mask, scores, -1e9)
    A = softmax(scores)  # (B, h, Tq, Tk)
    return A @ V, A


def mha_forward(
    x: Array, Wq: Array, Wk: Array, Wv: Array, Wo: Array, n_heads: int, mask: Array | None = None
) -> tuple[Array, Array]:
    """Multi-head self-attention."""
    Q = split_heads(x @ Wq, n_heads)  # (B, h, T, Dh)
    K = split_heads(x @ Wk, n_heads)
    V = split_heads(x @ Wv, n_heads)
    heads, A = attention(Q, K, V, mask)  # (B, h, T, Dh), (B, h, T, T)
    return merge_heads(heads) @ Wo, A


def ffn(x: Array, W1: Array, b1: Array, W2: Array, b2: Array) -> Array:
    """The feed-forward network."""
    hidden = gelu(x @ W1 + b1)  # (B, T, F)
    return hidden @ W2 + b2  # (B, T, D)


def transformer_block_forward(
    x: Array, params: Params, n_heads: int, attn_mask: Array | None = None
) -> tuple[Array, Array]:
    """One Pre-LN block."""
    normed = layernorm(x, **params["ln1"])  # (B, T, D)
    attended, A = mha_forward(normed, **params["attn"], n_heads=n_heads, mask=attn_mask)
    x1 = x + attended  # (B, T, D)
    y = x1 + ffn(layernorm(x1, **params["ln2"]), **params["ffn"])  # (B, T, D)
    return y, A
