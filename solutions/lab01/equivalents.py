"""Mechanical mutants of lab 01's reference that are right under the contract."""

_SAME_AXES = "It names the same two axes."
_SAME_WIDTH = "Q, K and V all have the width Dh."
_FILL = "Any hugely negative fill gives a weight of 0."

EQUIVALENTS = {
    "causal_mask": {"np.ones((T, T), dtype=bool) -> np.ones((T, T))": "A mask may hold floats."},
    "attention": {
        "K.swapaxes(-1, -2) -> K.swapaxes(-2, -1)": _SAME_AXES,
        "K.swapaxes(-1, -2) -> K.swapaxes(-1, 2)": _SAME_AXES,
        "Q.shape -> K.shape": _SAME_WIDTH,
        "Q.shape -> V.shape": _SAME_WIDTH,
        "-1000000000.0 -> -2000000000.0": _FILL,
        "-1000000000.0 -> -100000000.0": _FILL,
    },
}
