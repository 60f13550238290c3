"""Known mistakes in the sampling tasks."""

from grader.authoring import Mistake

_CUTOFF_K = "np.sort(probs)[-min(k, len(probs))]"
_CUTOFF_P = "ranked[before < p][-1]"
_SOFTMAX = "softmax(logits / temperature)"
_TOP_K = "    if top_k is not None:\n        probs = top_k_filter(probs, top_k)\n"
_FIND = 'int(np.searchsorted(ends, point, side="right"))'
_STOP = "        if token == eos_id:\n            break\n"
_RECORD = "        new_ids.append(token)\n"
_FEED = "np.array([[token]])"
_SETTINGS = "temperature, top_k, top_p)"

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
        "The sorting order is applied a second time instead of being undone, so the wrong tokens "
        "are kept.",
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
Mistake("k-dropped","It drops k tokens, the least likely or the likeliest. k is the number to keep.",
 {"probs >= cutoff": "probs > np.sort(probs)[:k][-1]"},{">= cutoff": "< cutoff"}),
Mistake("ids-taken-for-ranks","The result of `argsort` is read as each token's rank. It lists token ids.",
 {"probs >= cutoff": "np.argsort(probs) >= len(probs) - k"},{"probs >= cutoff": "np.argsort(-probs) < k"}),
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
            "With p = 1 it looks for a total above p, and there is none. All should be kept.",
            {_CUTOFF_P: "ranked[np.argmax(np.cumsum(ranked) > p)]"},
            {_CUTOFF_P: "ranked[np.cumsum(ranked) > p][0]"},
        ),
Mistake("divided-by-p","The kept probabilities are divided by p. Their own total is usually more than that.",{"kept.sum()": "p"}),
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
            "softmax-twice",
            "Softmax is applied to what are already probabilities.",
            {"return probs": "return softmax(probs)"},
        ),
Mistake("filter-called-with-none","A filter is called even when its setting is None.",{"top_k is not None": "True", "top_p is not None": "True"},{"top_p is not None": "True"}),
    ],
    "draw_token": [
        Mistake(
            "always-likeliest",
            "It always returns the likeliest token. Nothing is drawn.",
            "return int(probs.argmax())",
        ),
        Mistake(
            "probabilities-ignored",
            "The ids that it draws come equally often, whatever their probabilities.",
            "return rng.choice(len(probs))",
"return rng.choice(np.flatnonzero(probs))",
        ),
        Mistake(
            "global-randomness",
            "The draws do not come from `rng`, so a seed cannot repeat them.",
            {"rng.random()": "np.random.random()"},
        ),
        Mistake(
            "reseeded-every-call",
            "It makes a generator with a fixed seed in every call, so each draw is the same.",
            *({"rng.": f"np.random.default_rng({seed})."} for seed in (0, 1, 42, 123, 1234)),
        ),
        Mistake(
            "probability-returned",
            "It returns the drawn token's probability, not its id.",
            {_FIND: f"probs[{_FIND}]"},
        ),
        Mistake(
            "id-off-by-one",
            "The id is off by one from the token whose stretch holds the random point.",
            {_FIND: f"{_FIND} - 1"},
            {_FIND: f"{_FIND} + 1"},
        ),
Mistake("softmax-twice","The probabilities go through a softmax, so even those of 0 get drawn.",{"cumsum(probs)": "cumsum(softmax(probs))"}),
Mistake("array-returned","It returns an array that holds the id. Return the id itself.",{_FIND: f"np.array([{_FIND}])"}),
    ],
    "generate": [
        Mistake(
            "prompt-returned",
            "The result starts with the prompt. Only the new ids are wanted.",
            {"return new_ids": "return [*prompt.tolist(), *new_ids]"},
        ),
        Mistake(
            "eos-left-out",
            "It stops at eos_id, but leaves it out of the result.",
            {_RECORD + _STOP: _STOP + _RECORD},
        ),
        Mistake("eos-ignored", "It goes on after generating eos_id.", {_STOP: ""}),
        Mistake(
            "eos-zero-ignored",
            "It does not stop when eos_id is 0. Python treats 0 as false, but 0 is a token id.",
            {"if token ==": "if eos_id and token =="},
        ),
        Mistake(
            "eos-in-prompt-stops",
            "It stops early when the prompt contains eos_id. Only a generated one counts.",
            {"token == eos_id": "eos_id in [*prompt, token]"},
            {"range(max_new)": "range(0 if eos_id in list(prompt) else max_new)"},
        ),
        Mistake(
            "first-token-unchecked",
            "The first token is generated outside the loop's tests, so it comes even with "
            "max_new = 0, or cannot end the text.",
            {"range(max_new)": "range(max(1, max_new))"},
            {"token == eos_id": "token == eos_id and len(new_ids) > 1"},
            {
                "range(max_new)": "range(max(1, max_new))",
                "token == eos_id": "token == eos_id and len(new_ids) > 1",
            },
        ),
        Mistake(
            "count-off-by-one",
            "It generates one token more or fewer than max_new.",
            {"range(max_new)": "range(max_new + 1)"},
            {"range(max_new)": "range(max_new - 1)"},
        ),
        Mistake(
            "prompt-counts-toward-limit",
            "The prompt's tokens count toward max_new, which limits only the new ones.",
            {"range(max_new)": "range(max_new - len(prompt))"},
        ),
        Mistake(
            "cache-not-used",
            "The tokens are right, but the whole text is fed again at every step. With the cache, "
            "`step` needs only the newest token.",
            {"step(tokens, cache)": "step(tokens, None)", _FEED: "np.array([[*prompt, *new_ids]])"},
        ),
        Mistake(
            "cache-dropped",
            "`step` gets the newest token without the newest cache, so it forgets earlier tokens.",
            {"step(tokens, cache)": "step(tokens, None)"},
            {"logits, cache =": "logits, new =", "  # (1, V)": "; cache = cache or new"},
        ),
        Mistake(
            "tokens-fed-twice",
            "`step` gets tokens that are already in its cache, so it reads them twice. Feed it "
            "only the token just chosen.",
            {_FEED: "np.array([[*prompt, *new_ids]])"},
            {_FEED: "np.array([new_ids])"},
            {_FEED: "tokens"},
            {"prompt[None], None": "prompt[None, -1:], step(prompt[None], None)[1]"},
        ),
        Mistake(
            "only-end-of-prompt",
            "Only the last token of the prompt is fed. The first call needs all of it.",
            {"prompt[None]": "prompt[None, -1:]"},
        ),
        Mistake(
            "no-batch-axis",
            "The tokens for `step` lack the batch axis.",
            {"prompt[None]": "prompt"},
            {_FEED: "np.array([token])"},
        ),
        Mistake(
            "never-samples",
            "It takes the likeliest token even when there is an rng.",
            {"if rng is None": "if True"},
        ),
        Mistake(
            "first-token-greedy",
            "The first token is always the likeliest. With an rng, it is drawn like the others.",
            {"if rng is None": "if rng is None or not new_ids"},
        ),
        Mistake(
            "setting-not-passed",
            "temperature, top_k or top_p does not reach `next_token_probs`.",
            *(
                {f"logits[0], {_SETTINGS}": f"logits[0], {settings})"}
                for settings in (
                    "1.0, top_k, top_p",
                    "temperature, None, top_p",
                    "temperature, top_k",
                    "temperature",
                    "1.0",
                )
            ),
        ),
        Mistake(
            "temperature-twice",
            "The logits are divided by the temperature twice: `next_token_probs` does it too.",
            {"probs(logits[0],": "probs(logits[0] / temperature,"},
        ),
Mistake("samples-without-rng","It draws tokens even when rng is None. Without an rng it should take the likeliest.",
 {"if rng is None": "if False"},{"if rng is None": "if not (rng := rng or np.random.default_rng())"}),
Mistake("logits-keep-batch-axis","`next_token_probs` gets logits of shape (1, V). It takes a plain vector.",{"probs(logits[0]": "probs(logits"}),
Mistake("zero-tokens-mishandled","With max_new = 0 it returns the prompt. The slice `[-0:]` is the whole list.",{"return new_ids": "return new_ids or prompt.tolist()"}),
    ],
}
