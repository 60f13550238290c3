"""Mechanical mutants of lab 05's reference that are right under the contract."""

_PLAIN_NUMBER = "A NumPy number is a number too."
_HARMLESS = (
    "A finished sentence stays in the beam too. Its extensions score less than it does, and so do "
    "the sentences that they push out, so the winner is the same."
)
_RATE = "min(rising, falling) / math.sqrt(d_model)"
_ARGUMENTS = "params, state, src, tgt, n_heads, lr, smoothing=0.1, max_norm=1.0, pad_id=0"

EQUIVALENTS = {
    "smoothed_cross_entropy": {
        "float(loss) -> loss": _PLAIN_NUMBER,
        "dlogits.astype(logits.dtype) -> dlogits": "The result's precision is free.",
    },
    "clip_gradients": {
        "norm <= max_norm -> norm < max_norm": "At equality the factor is 1.",
        "dict(grads) -> grads": "The contract does not ask for a copy.",
    },
    "warmup_lr": {
        f"float({_RATE}) -> {_RATE}": _PLAIN_NUMBER,
        "min(rising, falling) -> min(falling, rising)": "The minimum is symmetric.",
    },
    "train_step": {
        f"{_ARGUMENTS}, p=0.0, rng=None -> {_ARGUMENTS}, p=0.5, rng=None": (
            "A call by position that leaves out p has no rng either, so dropout is off."
        )
    },
    "beam_search": {
        "float(log_prob) -> log_prob": _PLAIN_NUMBER,
        "ids[-1] -> ids[1] (2)": _HARMLESS,
        "-1 -> -2 (2)": _HARMLESS,
        "-1 -> -0 (2)": _HARMLESS,
    },
}
