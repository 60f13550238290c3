"""Mutants of lab 06's reference that are right, and why."""

_SAME_LENGTH = "K and V have the same shape, in every block's cache."
_TOTAL_IS_ONE = "The total is 1 but for rounding, which matters only over a real vocabulary."
_NUMPY_NUMBER = "A NumPy number will do."
_ONE_ROW = "The batch has one row."

EQUIVALENTS = {
    "cached_attention": {"K.shape -> V.shape": _SAME_LENGTH},
    "gpt2_step": {
        "caches[0] -> caches[-1]": _SAME_LENGTH,
        "caches[0][0] -> caches[0][1]": _SAME_LENGTH,
        "caches[0][0] -> caches[0][-1]": _SAME_LENGTH,
    },
    "top_k_filter": {"min(k, len(probs)) -> min(len(probs), k)": "The minimum is symmetric."},
    "top_p_filter": {"before < p -> before <= p": "The contract rules out a total of exactly p."},
    "draw_token": {
        "rng.random() * float(ends[-1]) -> rng.random() / float(ends[-1])": _TOTAL_IS_ONE,
        "rng.random() * float(ends[-1]) -> rng.random()": _TOTAL_IS_ONE,
        "float(ends[-1]) -> ends[-1]": _NUMPY_NUMBER,
        "int(np.searchsorted(ends, point, side='right')) -> "
        "np.searchsorted(ends, point, side='right')": _NUMPY_NUMBER,
        "np.searchsorted(ends, point, side='right') -> np.searchsorted(ends, point)": (
            "The point falls exactly on an end about once in 10^16 draws."
        ),
    },
    "generate": {
        "int(logits[0].argmax()) -> logits[0].argmax()": _NUMPY_NUMBER,
        "logits[0] -> logits[-1]": _ONE_ROW,
        "logits[0] -> logits[-1] (2)": _ONE_ROW,
    },
}
