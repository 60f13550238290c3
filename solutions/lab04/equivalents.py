"""Mechanical mutants of lab 04's reference that are right under the contract."""

_ANY_NEGATIVE = "`reshape` works out the length of any axis that is given as negative."
_PLAIN_NUMBER = "A NumPy number is a number too."

EQUIVALENTS = {
    "numerical_gradient": {"np.zeros -> np.ones": "Every element of the result is overwritten."},
    "linear_backward": {
        "-1 -> -2": _ANY_NEGATIVE,
        "-1 -> -2 (2)": _ANY_NEGATIVE,
        "dy_rows @ W.T -> dy @ W.T": "Flattening only saves time here.",
    },
    "layernorm_backward": {"-1 -> -2 (6)": _ANY_NEGATIVE, "-1 -> -2 (7)": _ANY_NEGATIVE},
    "embed_backward": {"-1 -> -2": _ANY_NEGATIVE, "-1 -> -2 (2)": _ANY_NEGATIVE},
    "attention_backward": {
        f"{array}.swapaxes(-1, -2) -> {array}.swapaxes({axes})": "It names the same two axes."
        for array in ("A", "V", "dS")
        for axes in ("-2, -1", "-1, 2")
    }
    | {f"Q.shape -> {array}.shape": "Q, K and V all have the width Dh." for array in "KV"},
    "cross_entropy": {
        "float(losses[real].mean()) -> losses[real].mean()": _PLAIN_NUMBER,
    },
    "cross_entropy_backward": {"int(real.sum()) -> real.sum()": _PLAIN_NUMBER},
}
