"""Mistakes in splitting and merging heads, and in multi-head attention."""

from grader.authoring import Mistake

_SWAP = ".transpose(0, 2, 1, 3)"
SHORT_TRANSPOSE = (
    "`transpose` is given the wrong number of axes. Unlike PyTorch's, it needs the new order of "
    "all the array's axes; `swapaxes` exchanges two."
)
_VIEW = "In NumPy, `view` changes the type of the numbers, not the shape. Use `reshape`."
_PYTORCH_HABITS = [
    Mistake("transpose-of-two-axes", SHORT_TRANSPOSE, {"0, 2, 1, 3": "1, 2"}),
    Mistake("view-for-reshape", _VIEW, {".reshape": ".view"}),
]

SPLIT_HEADS = [
    *_PYTORCH_HABITS,
    Mistake(
        "split-without-transpose",
        "It reshapes straight to (B, h, T, Dh). The shape is right, but `reshape` keeps the "
        "numbers in order, so each head gets pieces of the wrong tokens.",
        "B, T, D = x.shape\nreturn x.reshape(B, n_heads, T, D // n_heads)",
    ),
    Mistake(
        "heads-not-moved",
        "The columns are cut correctly, but the head axis does not end up second: the result must "
        "be (B, h, T, Dh).",
        {_SWAP: ""},
        *({"0, 2, 1, 3": order} for order in ("2, 0, 1, 3", "0, 2, 3, 1", "0, 1, 3, 2")),
        {"0, 2, 1, 3": "1, 0, 2, 3"},
    ),
    Mistake(
        "heads-interleaved",
        "The columns are dealt out to the heads in turn. Each head should get one unbroken run of "
        "Dh columns.",
        {"n_heads, D // n_heads": "D // n_heads, n_heads", "0, 2, 1, 3": "0, 3, 1, 2"},
    ),
    Mistake(
        "head-count-and-width-swapped",
        "It makes Dh heads of width h, instead of h heads of width Dh.",
        {"n_heads, D // n_heads": "D // n_heads, n_heads"},
        {"0, 2, 1, 3": "0, 3, 1, 2"},
    ),
    Mistake(
        "reshaped-in-wrong-order",
        "The reshape or the transpose mixes up the tokens. First cut only the last axis in two, "
        "leaving B and T where they are; move axes after that.",
        {"B, T, n_heads,": "B, n_heads, T,"},
        "B, T, D = x.shape\nreturn x.transpose(0, 2, 1).reshape(B, n_heads, T, -1)",
    ),
    Mistake(
        "float-size",
        "A size is a float. `/` always gives one, even when it divides evenly; `//` gives an int.",
        {"//": "/"},
    ),
    Mistake(
        "tokens-split",
        "The tokens are shared out among the heads. Each head should get every token, and a slice "
        "of the columns.",
        "return np.stack(np.split(x, n_heads, axis=1), axis=1)",
    ),
    Mistake(
        "heads-in-batch",
        "The heads are folded into the batch axis. Here B and h stay two axes.",
        {_SWAP: f"{_SWAP}.reshape(B * n_heads, T, -1)"},
    ),
    Mistake(
        "heads-before-sentences",
        "The heads are laid out ahead of the sentences and then reshaped to put B first, which "
        "mixes up the sentences. `reshape` does not swap axes.",
        {_SWAP: ".transpose(2, 0, 1, 3).reshape(B, n_heads, T, -1)"},
    ),
    Mistake(
        "heads-overlap",
        "Head i starts at column i, so the heads overlap. It should start at column i times Dh.",
        """
        Dh = x.shape[-1] // n_heads
        return np.stack([x[..., i : i + Dh] for i in range(n_heads)], axis=1)
        """,
    ),
]

MERGE_HEADS = [
    *_PYTORCH_HABITS,
    Mistake(
        "merge-without-transpose",
        "It reshapes without first moving the heads behind the tokens. The shape is right, but "
        "each row is made of different tokens from one head.",
        {_SWAP: ""},
    ),
    Mistake(
        "heads-interleaved",
        "The heads' columns are shuffled together. Each head should fill one unbroken run of Dh "
        "columns.",
        {"0, 2, 1, 3": "0, 2, 3, 1"},
    ),
    Mistake(
        "wrong-axes-swapped",
        "The axes are in the wrong order before the reshape, which needs (B, T, h, Dh).",
        *(
            {"0, 2, 1, 3": order}
            for order in ("0, 1, 3, 2", "1, 0, 2, 3", "2, 0, 1, 3", "0, 3, 1, 2", "0, 3, 2, 1")
        ),
        {"0, 2, 1, 3": "1, 2, 0, 3"},
        {"0, 2, 1, 3": ""},
        "B, h, T, Dh = x.shape\nreturn x.reshape(B, h * Dh, T).transpose(0, 2, 1)",
        {"x.transpose": "x.reshape(B, T, h, Dh).transpose"},
    ),
    Mistake(
        "sizes-misread",
        "The sizes of h and T are mixed up. The input is (B, h, T, Dh).",
        {"B, h, T, Dh =": "B, T, h, Dh ="},
        {"B, h, T, Dh =": "B, T, h, Dh =", _SWAP: ""},
    ),
    Mistake(
        "heads-not-joined",
        "The axes are swapped correctly, but h and Dh are never joined into one.",
        {".reshape(B, T, h * Dh)": ""},
    ),
    Mistake(
        "heads-pooled",
        "The heads are summed or averaged. They should lie side by side, so that nothing is lost.",
        "return x.mean(axis=1)",
        "return x.sum(axis=1)",
    ),
    Mistake(
        "heads-joined-along-tokens",
        "The heads are joined one below another, as if they were more tokens. They belong side by "
        "side, along the last axis.",
        "return x.reshape(len(x), -1, x.shape[-1])",
    ),
    Mistake(
        "sentences-joined",
        "The sentences are laid side by side instead of the heads. Looping over `x`, as "
        "`np.concatenate` does, walks along its first axis, which is the batch.",
        "return np.concatenate(x, axis=-1)",
    ),
    Mistake(
        "heads-reversed",
        "The heads are joined last to first. Head 0 fills the first columns.",
        {"x.transpose": "x[:, ::-1].transpose"},
    ),
]

_ATTEND = "attention(Q, K, V, mask)"
_OUTPUT = "merge_heads(heads) @ Wo"

MHA_FORWARD = [
    Mistake(
        "mask-ignored",
        "`mask` has no effect, so hidden keys still get weight. Is it passed on?",
        {_ATTEND: "attention(Q, K, V)"},
    ),
    Mistake(
        "always-causal",
        "It applies a causal mask that nobody asked for. Only `mask` says what to hide.",
        {"V, mask)": "V, causal_mask(x.shape[1]))"},
        {"V, mask)": "V, causal_mask(x.shape[1]) if mask is None else mask)"},
        {"V, mask)": "V, causal_mask(x.shape[1]) * (1 if mask is None else mask))"},
    ),
    Mistake(
        "no-output-projection",
        "The merged heads are never multiplied by `Wo`, so the heads are not mixed.",
        {" @ Wo": ""},
    ),
    Mistake(
        "wrong-output-matrix",
        "The last projection uses another matrix than `Wo`.",
        {"@ Wo": "@ Wv"},
        {"@ Wo": "@ Wq"},
        {"@ Wo": "@ Wk"},
    ),
    Mistake(
        "weights-transposed",
        "A weight matrix is transposed, or stands on the wrong side. Weights are stored as "
        "(in, out), so they multiply from the right as they are.",
        {f"@ W{part}": f"@ W{part}.T" for part in "qkvo"},
        {f"@ W{part}": f"@ W{part}.T" for part in "qkv"},
        *({f"@ W{part}": f"@ W{part}.T"} for part in "ko"),
        {_OUTPUT: "Wo @ merge_heads(heads)"},
        {f"x @ W{part}": f"W{part} @ x" for part in "qkv"},
    ),
    Mistake(
        "projection-reused",
        "One projection is used for two of the three roles. Queries come from `Wq`, keys from `Wk` "
        "and values from `Wv`.",
        {"@ Wk": "@ Wq"},
        {"@ Wv": "@ Wk"},
        {"@ Wv": "@ Wq"},
        {"@ Wq": "@ Wk"},
        {"@ Wk": "@ Wv"},
        {"@ Wk": "@ Wq", "@ Wv": "@ Wq"},
        {"@ Wq": "@ Wv"},
    ),
    Mistake(
        "scores-transposed",
        "The queries and the keys have changed places, so the table of scores is transposed.",
        {"(Q, K, V,": "(K, Q, V,"},
    ),
    Mistake(
        "values-swapped",
        "The values have changed places with the keys or the queries.",
        {"(Q, K, V,": "(Q, V, K,"},
        {"(Q, K, V,": "(V, K, Q,"},
    ),
    Mistake(
        "projection-missing",
        "`x` goes into the attention step unprojected, as the queries, the keys or the values.",
        {f" @ W{part}": "" for part in "qkv"},
        *({f" @ W{part}": ""} for part in "qkv"),
    ),
    Mistake(
        "projections-chained",
        "The keys or the values are projected from an earlier projection. Each starts from `x`.",
        {"x @ Wv": "x @ Wk @ Wv"},
        {"x @ Wk": "x @ Wq @ Wk", "x @ Wv": "x @ Wq @ Wk @ Wv"},
    ),
    Mistake(
        "joint-projection-cut-by-head",
        "The three projections are joined and then cut into heads, so the queries, keys and values "
        "get each other's columns. Separate the three first, and split each into heads.",
        {"(Q, K, V,": "(*np.split(split_heads(x @ np.hstack([Wq, Wk, Wv]), n_heads), 3, -1),"},
    ),
    Mistake(
        "mask-given-axes",
        "The mask is given extra axes. It already broadcasts to the scores as it is.",
        {"V, mask)": "V, None if mask is None else mask[:, None])"},
        {"V, mask)": "V, None if mask is None else mask[:, None, None])"},
    ),
    Mistake("transpose-of-two-axes", SHORT_TRANSPOSE, {"(Q, K,": "(Q.transpose(1, 2), K,"}),
    Mistake(
        "mask-indexed-by-sentence",
        "It picks each sentence's own entry of the mask, but a causal mask has just one, which "
        "broadcasts over the batch.",
        {"V, mask)": "V, None if mask is None else mask[np.arange(len(x))])"},
    ),
    Mistake(
        "heads-never-split",
        "It attends once over the whole width, as one head, whatever `n_heads` says.",
        {", n_heads)": ", 1)"},
        {", n_heads)": ", 1)", "(Q, K,": "(Q * math.sqrt(n_heads), K,"},
        *(
            f"return (lambda O, A: (O @ Wo, A))(*attention({query}, x @ Wk, x @ Wv, mask))"
            for query in ("x @ Wq", "x @ Wq * math.sqrt(n_heads)")
        ),
    ),
    Mistake(
        "head-count-hard-coded",
        "It always makes the same number of heads, whatever `n_heads` says.",
        *({", n_heads)": f", {count})"} for count in (2, 4)),
    ),
    Mistake(
        "width-for-head-count",
        "The head width is used as the number of heads.",
        {", n_heads)": ", x.shape[-1] // n_heads)"},
    ),
    Mistake(
        "heads-reshaped-only",
        "The heads are split and merged by `reshape` alone, which mixes up the tokens. The head "
        "and token axes have to be swapped too, both times.",
        """
        B, T, D = x.shape
        heads, A = attention(*((x @ W).reshape(B, n_heads, T, -1) for W in (Wq, Wk, Wv)), mask)
        return heads.reshape(B, T, D) @ Wo, A
        """,
    ),
    Mistake(
        "scale-without-root",
        "The scores end up divided by Dh instead of its root: either the root is missing, or they "
        "are scaled here and again in `attention`.",
        {"(Q, K,": "(Q / math.sqrt(Q.shape[-1]), K,"},
    ),
    Mistake(
        "scaled-by-model-width",
        "The scores are divided by the root of the whole width D. Each head's dot product has only "
        "Dh terms, so that is the width to use.",
        {"(Q, K,": "(Q / math.sqrt(n_heads), K,"},
    ),
    Mistake(
        "mask-repeated-in-wrong-order",
        "The sentences get each other's masks, as when heads are folded into the batch in one "
        "order and the mask is repeated in the other.",
        {
            "V, mask)": "V, mask if mask is None else "
            "np.tile(mask, (n_heads, 1, 1, 1)).reshape(-1, n_heads, *mask.shape[2:]))"
        },
    ),
    Mistake(
        "residual-inside-attention",
        "`x` is added to the output. The shortcut belongs to the block, not to this function.",
        {_OUTPUT: f"x + {_OUTPUT}"},
    ),
    Mistake(
        "attention-unused",
        "`Y` is made from the values as they were before attention, so no token learns of another.",
        {"merge_heads(heads)": "merge_heads(V)"},
    ),
    Mistake(
        "heads-returned",
        "It returns the heads' outputs as they are. They still have to be merged and projected.",
        {_OUTPUT: "heads"},
    ),
    Mistake(
        "weights-of-one-head",
        "The weights are averaged over the heads, or come from just one. Return those of every "
        "head, as (B, h, T, T).",
        *({"Wo, A": f"Wo, A{part}"} for part in (".mean(axis=1)", "[:, 0]", "[:, -1]")),
    ),
    Mistake(
        "mask-inverted",
        "The keys marked 1 end up hidden. Here 1 keeps and 0 hides, and `attention` takes the "
        "mask just as it comes, not inverted or turned into numbers to add.",
        {"V, mask)": "V, None if mask is None else mask == 0)"},
    ),
    Mistake(
        "projected-while-split",
        "A (D, D) matrix meets an array that is split into heads of width Dh. Project before "
        "splitting, and apply `Wo` after merging.",
        {_OUTPUT: "merge_heads(heads @ Wo)"},
        {_OUTPUT: "heads @ Wo"},
    ),
    Mistake(
        "results-unpacked-backwards",
        "The weights are merged as if they were the heads' outputs. `attention` returns the "
        "outputs first and the weights second.",
        {"heads, A =": "A, heads ="},
    ),
    Mistake(
        "pair-not-unpacked",
        "A tuple is used as an array. `attention` returns two things, the outputs and the weights.",
        *({_OUTPUT: f"(heads, A).{name}"} for name in ("shape", "transpose", "swapaxes")),
    ),
    Mistake(
        "heads-for-weights",
        "`Y` is right, but the second result is the heads' outputs. It should be the weights.",
        {"Wo, A": "Wo, heads"},
    ),
    Mistake(
        "no-max-shift",
        "Large scores give NaN, as they do when `exp` is taken without a shift. Your `softmax` "
        "task deals with that; call it.",
        """
        Q, K, V = (split_heads(x @ W, n_heads) for W in (Wq, Wk, Wv))
        A = np.exp(Q @ K.swapaxes(-1, -2) / math.sqrt(Q.shape[-1])) * (1 if mask is None else mask)
        A /= A.sum(-1, keepdims=True)
        return merge_heads(A @ V) @ Wo, A
        """,
    ),
    Mistake(
        "weights-softmaxed-again",
        "`Y` is right, but the weights go through softmax a second time. Return them as they come.",
        {"Wo, A": "Wo, softmax(A)"},
    ),
    Mistake(
        "keys-transposed-early",
        "The keys' last two axes are not in the order that the product with the queries needs. "
        "`attention` swaps them itself, so hand it `K` as it is.",
        {"(Q, K,": "(Q, K.swapaxes(-1, -2),"},
    ),
    Mistake(
        "elementwise-product",
        "A weight matrix is multiplied element by element. A projection needs a matrix product.",
        {"@": "*"},
        {"@ Wo": "* Wo"},
    ),
    Mistake(
        "output-matrix-used-early",
        "`Wo` makes the queries, the keys or the values. It is only for the merged heads.",
        *({f"@ W{part}": "@ Wo"} for part in "qkv"),
    ),
]
