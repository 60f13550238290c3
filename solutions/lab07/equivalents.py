"""Mutants of lab 07's reference that are right, and why."""

_SAME_SHAPE = "K and V have the same shape."
_ANY_PRECISION = "Either precision is right."
_ANY_NEGATIVE = "NumPy works out the length of any axis that is given as negative."
_ANY_START = "The first block multiplies the starting sums by exp(-inf), which is 0."
_SAME_AXES = "It names the same two axes."
_SYMMETRIC = "The order of the two makes no difference."
_BLOCK = "K[:, :, start:stop].swapaxes"
_BLOCK_TOP = "scores.max(axis=-1, keepdims=True)"

EQUIVALENTS = {
    "rope": {
        "np.cos(angles).astype(x.dtype) -> np.cos(angles)": _ANY_PRECISION,
        "np.sin(angles).astype(x.dtype) -> np.sin(angles)": _ANY_PRECISION,
    },
    "grouped_query_attention": {
        "K.shape -> V.shape": _SAME_SHAPE,
        "-1 -> -2": _ANY_NEGATIVE,
        "-1 -> -2 (2)": _ANY_NEGATIVE,
    },
    "online_softmax_step": {
        f"np.maximum(top, {_BLOCK_TOP}) -> np.maximum({_BLOCK_TOP}, top)": _SYMMETRIC,
    },
    "blocked_attention": {
        "K.shape -> V.shape": _SAME_SHAPE,
        "np.full((B, h, Tq, 1), -np.inf, Q.dtype) -> np.full((B, h, Tq, 1), -np.inf)": (
            _ANY_PRECISION
        ),
        "Q.dtype -> K.dtype": _ANY_PRECISION,
        "Q.dtype -> V.dtype": _ANY_PRECISION,
        "(np.zeros_like(top), np.zeros_like(Q)) -> (np.zeros_like(Q), np.zeros_like(top))": (
            "Both sums broadcast to the same result."
        ),
        "np.zeros_like -> np.ones_like": _ANY_START,
        "np.zeros_like -> np.ones_like (2)": _ANY_START,
        "np.zeros_like(Q) -> Q": _ANY_START,
        "np.zeros_like(Q) -> np.zeros_like(B)": _ANY_START,
        "min(start + block_size, Tk) -> min(Tk, start + block_size)": _SYMMETRIC,
        f"{_BLOCK}(-1, -2) -> {_BLOCK}(-2, -1)": _SAME_AXES,
        f"{_BLOCK}(-1, -2) -> {_BLOCK}(-1, 2)": _SAME_AXES,
    },
    "llama_attention": {"cache[0] -> cache[1]": _SAME_SHAPE, "cache[0] -> cache[-1]": _SAME_SHAPE},
}
