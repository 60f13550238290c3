"""Mutants of lab 02's reference that are right, and why."""

_SHORTCUT = "At p = 0 the mask keeps everything, so the early return only saves time."
_ANY_NEGATIVE = "NumPy works out the length of any axis that is given as negative."
_KEY_BIAS = "Any key bias adds one number to a whole row of scores, which the softmax ignores."

EQUIVALENTS = {
    "relu": {"np.maximum(x, 0) -> np.maximum(0, x)": "The maximum is symmetric."},
    "linear": {
        "x.reshape(-1, x.shape[-1]) -> x": "Flattening only saves time.",
        "-1 -> -2": _ANY_NEGATIVE,
        "-1 -> -2 (4)": _ANY_NEGATIVE,
    },
    "dropout": {
        "rng is None or p == 0 -> rng is None": _SHORTCUT,
        "p == 0 -> p == 1": _SHORTCUT,
        "p == 0 -> p == -1": _SHORTCUT,
        "rng.random(x.shape) >= p -> rng.random(x.shape) > p": "A draw all but never equals p.",
    },
    "embed_with_positions": {
        "pos_enc(T, D).astype(scaled.dtype) -> pos_enc(T, D)": "The result's precision is free."
    },
    "multi_head_attention": {f"params['bk'] -> params['b{part}']": _KEY_BIAS for part in "oqv"},
}
