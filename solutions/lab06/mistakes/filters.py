"""Known mistakes in shaping the distribution of the next token."""

from grader.authoring import Mistake

_CUTOFF_K = "np.sort(probs)[-min(k, len(probs))]"
_CUTOFF_P = "ranked[before < p][-1]"
_SOFTMAX = "softmax(logits / temperature)"
_TOP_K = "    if top_k is not None:\n        probs = top_k_filter(probs, top_k)\n"

_IN_A_FILTER = [
    Mistake(
        "not-renormalised",
        "The right tokens are kept, but their probabilities no longer sum to 1.",
        {"kept / kept.sum()": "kept"},
    ),
    Mistake(
        "softmax-to-renormalise",
        "The kept probabilities go through a softmax, which changes their ratios. They are not "
        "logits, and only need rescaling.",
        {"kept / kept.sum()": "softmax(kept)"},
        {"kept / kept.sum()": "softmax(np.where(probs >= cutoff, probs, -np.inf))"},
    ),
    Mistake(
        "left-sorted",
        "The result is in sorted order, so the probabilities belong to the wrong token ids.",
        {"kept / kept.sum()": "np.sort(kept)[::-1] / kept.sum()"},
        {"kept / kept.sum()": "np.sort(kept) / kept.sum()"},
    ),
    Mistake(
        "sorted-mask-on-unsorted",
        "The choice is made in sorted order, but applied to the array in its original order.",
        {"probs >= cutoff": "np.sort(probs)[::-1] >= cutoff"},
    ),
    Mistake(
        "sorted-twice",
        "The result of `argsort` is read as each token's rank, or applied again to undo the sort. "
        "It lists token ids in sorted order, so the wrong tokens are kept.",
        {"probs >= cutoff": "np.argsort(probs) >= (probs < cutoff).sum()"},
        {"kept / kept.sum()": "kept[(order := np.argsort(probs)[::-1])][order] / kept.sum()"},
        {"probs >= cutoff": "(probs >= cutoff)[(order := np.argsort(probs)[::-1])][order]"},
    ),
    Mistake(
        "tokens-removed",
        "The dropped tokens are removed from the array, which renumbers the rest. Set them to 0.",
        {"kept / kept.sum()": "kept[probs >= cutoff] / kept.sum()"},
        {"kept / kept.sum()": "np.sort(kept[probs >= cutoff])[::-1] / kept.sum()"},
        {"kept / kept.sum()": "np.sort(kept[probs >= cutoff]) / kept.sum()"},
    ),
    Mistake(
        "kept-tokens-equal",
        "The kept tokens all get the same probability. Their ratios should stay as they were.",
        {"cutoff, probs, 0": "cutoff, 1.0, 0"},
    ),
]

MISTAKES = {
    "top_k_filter": [
        *_IN_A_FILTER,
        Mistake(
            "one-too-many",
            "It keeps k + 1 tokens. In a list counted from 0, the k-th entry is not at index k.",
            {"min(k,": "min(k + 1,"},
            {_CUTOFF_K: "np.sort(probs)[::-1][k]"},
            {_CUTOFF_K: "np.sort(probs)[::-1][k] if k < len(probs) else 0"},
        ),
        Mistake(
            "one-too-few",
            "It keeps k - 1 tokens: the k-th likeliest is dropped too.",
            {">= cutoff": "> cutoff"},
            {">= cutoff": "> cutoff", "min(k, len(probs))": "k"},
            {">= cutoff": "> (cutoff if k < len(probs) else 0)"},
        ),
        Mistake(
            "least-likely-kept",
            "It keeps the k least likely tokens. NumPy sorts from small to large.",
            {_CUTOFF_K: "np.sort(probs)[:k][-1]", ">= cutoff": "<= cutoff"},
        ),
        Mistake(
            "cutoff-from-wrong-end",
            "The cutoff is counted from the least likely token. NumPy sorts from small to large.",
            {_CUTOFF_K: "np.sort(probs)[:k][-1]"},
            {_CUTOFF_K: "np.sort(probs)[k - 1]"},
            {_CUTOFF_K: "np.sort(probs)[k]"},
        ),
        Mistake(
            "k-beyond-vocabulary",
            "It fails when k exceeds the number of tokens. All of them should then be kept.",
            {"min(k, len(probs))": "k"},
            {_CUTOFF_K: "np.sort(probs)[::-1][k - 1]"},
            {_CUTOFF_K: "np.partition(probs, -k)[-k]"},
            {_CUTOFF_K: "np.sort(probs)[len(probs) - k :][0]"},
        ),
        Mistake(
            "k-dropped",
            "It drops k tokens, the least likely or the likeliest. k is the number to keep.",
            {"probs >= cutoff": "probs > np.sort(probs)[:k][-1]"},
            {">= cutoff": "< cutoff"},
        ),
    ],
    "top_p_filter": [
        *_IN_A_FILTER,
        Mistake(
            "crossing-token-dropped",
            "The token that takes the total past p is dropped, so the kept ones add up to less "
            "than p.",
            *(
                {_CUTOFF_P: f"ranked[np.cumsum(ranked) {test} p].min(initial={first})"}
                for test in ("<=", "<")
                for first in ("2", "ranked[0]")
            ),
            {_CUTOFF_P: "ranked[: np.argmax(np.cumsum(ranked) > p)].min(initial=2)"},
        ),
        Mistake(
            "one-too-many",
            "It keeps one more token after the total has reached p.",
            {_CUTOFF_P: "ranked[: (before < p).sum() + 1][-1]"},
        ),
        Mistake(
            "threshold-on-each-token",
            "Each token's own probability is compared with p. It is their running total that "
            "counts.",
            {_CUTOFF_P: "p"},
            {_CUTOFF_P: "min(p, ranked[0])"},
        ),
        Mistake(
            "not-sorted",
            "The running total goes through the tokens in id order. It must start from the "
            "likeliest.",
            {"probs >= cutoff": "np.cumsum(probs) - probs < p"},
        ),
        Mistake(
            "least-likely-first",
            "The running total starts from the least likely token. NumPy sorts upwards.",
            {"[::-1]": "", ">= cutoff": "<= cutoff"},
        ),
        Mistake(
            "tail-kept",
            "It keeps the tokens that should be dropped.",
            {">= cutoff": "< cutoff"},
        ),
        Mistake(
            "fails-at-p-one",
            "With p = 1 it looks for a running total that reaches or passes p, and there is none: "
            "rounding can leave the last just short of 1. All tokens should be kept.",
            {_CUTOFF_P: "ranked[np.argmax(np.cumsum(ranked) > p)]"},
            {_CUTOFF_P: "ranked[np.cumsum(ranked) > p][0]"},
            {_CUTOFF_P: "ranked[np.searchsorted(np.cumsum(ranked), p)]"},
            {_CUTOFF_P: "list(ranked)[np.searchsorted(np.cumsum(ranked), p)]"},
        ),
        Mistake(
            "divided-by-p",
            "The kept probabilities are divided by p. Their own total is usually more than that.",
            {"kept.sum()": "p"},
        ),
        Mistake(
            "p-as-share-of-tokens",
            "It keeps the share p of the tokens. p is a share of the probability.",
            *(
                {_CUTOFF_P: f"ranked[max(1, {whole}(p * len(probs))) - 1]"}
                for whole in ("int", "math.ceil")
            ),
        ),
        Mistake(
            "p-as-share-dropped",
            "It keeps tokens up to a total of 1 - p. p is the share to keep, not to drop.",
            {_CUTOFF_P: "ranked[(np.cumsum(ranked) < 1 - p).sum()]"},
        ),
    ],
    "next_token_probs": [
        Mistake(
            "temperature-multiplied",
            "The logits are multiplied by the temperature, so heat makes the choice sharper.",
            {"/ temperature": "* temperature"},
        ),
        Mistake(
            "temperature-ignored",
            "The temperature has no effect: it is unused, or applied where rescaling undoes it.",
            {" / temperature": ""},
        ),
        Mistake(
            "temperature-on-probabilities",
            "The temperature divides the probabilities. It belongs on the logits, before softmax.",
            {_SOFTMAX: "softmax(logits) / temperature"},
            {_SOFTMAX: "softmax(softmax(logits) / temperature)"},
        ),
        Mistake(
            "temperature-after-top-p",
            "The temperature is applied after the filters, so top-p cuts the wrong distribution.",
            {
                " / temperature": "",
                "return probs": "return softmax(np.log(probs) / temperature)",
            },
        ),
        Mistake(
            "top-p-before-top-k",
            "Top-p looks at the distribution from before top-k. It should get top-k's result.",
            {_TOP_K: "", "    return probs": f"{_TOP_K}    return probs"},
        ),
        Mistake(
            "only-one-filter",
            "When both filters are asked for, only one takes effect.",
            {"if top_p is": "elif top_p is"},
            {"top_p_filter(probs": f"top_p_filter({_SOFTMAX}"},
        ),
        Mistake(
            "filter-ignored",
            "A filter has no effect: it is never called, or its result is not kept.",
            {"probs = top_k": "top_k"},
            {"probs = top_p": "top_p"},
            {"probs = top_": "top_"},
        ),
        Mistake(
            "filters-on-logits",
            "The filters get logits. They expect probabilities, so the softmax comes first.",
            {_SOFTMAX: "logits / temperature", "return probs": "return softmax(probs)"},
        ),
        Mistake(
            "no-max-shift",
            "Large logits overflow in `exp`. Your `softmax` from lab 01 guards against that.",
            {_SOFTMAX: "np.exp(logits / temperature) / np.exp(logits / temperature).sum()"},
        ),
        Mistake(
            "softmax-twice",
            "Softmax is applied to what are already probabilities.",
            {"return probs": "return softmax(probs)"},
        ),
        Mistake(
            "filter-called-with-none",
            "A filter is called even when its setting is None.",
            {"top_k is not None": "True", "top_p is not None": "True"},
            {"top_p is not None": "True"},
        ),
    ],
}
