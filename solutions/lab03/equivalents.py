"""Mutants of lab 03's reference that are right, and why."""

_SYMMETRIC = "Comparing the ids with `pad_id` is symmetric."
_NUMPY_INT = "A NumPy int will do."

EQUIVALENTS = {
    "token_padding_mask": {
        "np.not_equal(tokens, pad_id) -> np.not_equal(pad_id, tokens)": _SYMMETRIC
    },
    "decoder_mask": {
        "np.logical_and(token_padding_mask(tokens, pad_id), causal_mask(T)) -> "
        "np.logical_and(causal_mask(T), token_padding_mask(tokens, pad_id))": "AND is symmetric.",
        "token_padding_mask(tokens, pad_id) -> token_padding_mask(pad_id, tokens)": _SYMMETRIC,
    },
    "count_parameters": {"int(params.size) -> params.size": "`size` is an int already."},
    "transformer_forward": {
        "token_padding_mask(src, pad_id) -> token_padding_mask(pad_id, src)": _SYMMETRIC
    },
    "greedy_decode": {
        "int(logits[0, -1].argmax()) -> logits[0, -1].argmax()": _NUMPY_INT,
        "(0, -1) -> (-1, -1)": "The batch has one item.",
    },
}
