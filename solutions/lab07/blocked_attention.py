"""The task `blocked_attention`: attention, a block of keys at a time."""

import numpy as np

from grader.arrays import Array, Rng
from grader.authoring import Case, Checks, Mistake, Rewrite, Task
from solutions import modern
from solutions.probes.memory import with_extreme_blocks, with_larger_blocks, with_more_keys
from solutions.shared.language_model_inputs import LARGE, kv_cache


def checks(rng: Rng) -> Checks:
    def args(B: int, h: int, Tq: int, Tk: int, Dh: int) -> tuple[Array, ...]:
        return rng.normal(size=(B, h, Tq, Dh)), *kv_cache(rng, B, h, Tk, Dh)

    def watched(Tq: int, causal: bool) -> Case:
        note = "the peak with 1,280 keys may exceed that with 256 keys by 200 kB"
        arrays = [each.astype(np.float32) for each in args(1, 1, Tq, 1280, 2)]  # to be quick
        return Case(*arrays, 64, causal, call=with_more_keys, note=note)

    def resized(causal: bool) -> Case:
        note = "the peak with blocks of 1,024 keys must exceed that with blocks of 256 by 2 kB"
        return Case(*args(1, 1, 4, 1024, 2), causal, call=with_larger_blocks, note=note)

    def large(signs: list[int], *causal: bool) -> Case:
        """Each score is near 1850, times its key's sign and its query's."""
        Q, K, V = args(1, 2, 4, 5, 3)
        Q[..., 0], K[..., 0] = [1, 1, -1, 1], 3200 * np.array(signs)
        return Case(Q, K, V, 2, *causal, note=LARGE, atol=2e-3)

    return {
        "any block size": [
            Case(*args(1, 1, 2, 4, 2), 2),
            Case(*args(2, 3, 5, 7, 4), 3),
            Case(*args(2, 2, 4, 3, 3), 1),
            Case(*args(2, 2, 2, 2, 2), 5),
            Case(*args(2, 3, 1, 1, 4), 1),
            large([1, 1, 1, 1, 1]),
            large([-1, -1, 1, 1, -1]),
        ],
        "causal": [
            Case(*args(1, 1, 4, 4, 2), 2, True),
            Case(*args(2, 3, 5, 7, 4), 3, True),
            Case(*args(1, 2, 1, 5, 3), 2, True),
            Case(*args(2, 2, 3, 3, 2), 5, True),
            large([-1, -1, -1, 1, 1], True),
        ],
        "memory": [
            *(watched(64, False), watched(256, True), resized(False), resized(True)),
            Case(
                *args(1, 1, 1, 2, 1),
                call=with_extreme_blocks,
                note="K and V are repeated, for blocks of 1, 2, 4,096 and 8,192 keys",
            ),
        ],
    }


BASE = """
    B, h, Tq, Dh = Q.shape
    Tk = K.shape[2]
    top = np.full((B, h, Tq, 1), -np.inf, Q.dtype)
    total, weighted = np.zeros_like(top), np.zeros_like(Q)
    positions = np.arange(Tk - Tq, Tk)[:, None]
    for start in range(0, Tk, block_size):
        stop = min(start + block_size, Tk)
        scores = Q @ K[:, :, start:stop].swapaxes(-1, -2) / math.sqrt(Dh)
        if causal:
            scores = np.where(np.arange(start, stop) <= positions, scores, -np.inf)
        top, total, weighted = online_softmax_step(
            top, total, weighted, scores, V[:, :, start:stop]
        )
    return weighted / total
"""

_PRODUCT = "Q @ K[:, :, start:stop].swapaxes(-1, -2)"

VARIANTS: list[Rewrite] = [
    {
        "-np.inf": "-1e9",
        "np.arange(start, stop) <= positions": "np.tri(Tq, stop - start, Tk - Tq - start)",
    },
    {
        "    Tk = ": "    Q, K, V = (M.astype(float) for M in (Q, K, V))\n    Tk = ",
        _PRODUCT: "(Q[:, :, :, None] * K[:, :, None, start:stop]).sum(-1)",
    },
    """
    Tq, Tk, rows = Q.shape[2], K.shape[2], []
    for i in range(0, Tq, block_size):
        q = Q[:, :, i : i + block_size] / np.sqrt(Q.shape[3])
        last = Tk - Tq + i + np.arange(q.shape[2])[:, None] + (0 if causal else Tq)
        state = np.full((*q.shape[:3], 1), -np.inf), np.zeros((*q.shape[:3], 1)), 0 * q
        for keys in np.array_split(np.arange(Tk), range(block_size, Tk, block_size)):
            if keys[0] <= last.max():
                scores = np.einsum("bhqd,bhkd->bhqk", q, K[:, :, keys])
                scores[..., keys > last] = -np.inf
                state = online_softmax_step(*state, scores, V[:, :, keys])
        rows.append(state[2] / state[1])
    return np.concatenate(rows, axis=2)
    """,
    """
    Tq, Tk = Q.shape[2], K.shape[2]
    blocks = [slice(j, j + block_size) for j in range(0, Tk, block_size)]

    def scores(keys):
        s = Q @ K[:, :, keys].swapaxes(2, 3) * Q.shape[3] ** -0.5
        ahead = np.arange(Tk)[keys] > np.arange(Tk - Tq, Tk)[:, None]
        return s - 1e9 * ahead * causal

    log_total = -np.inf
    for keys in blocks:
        log_sum = np.logaddexp.reduce(scores(keys), -1, keepdims=True)
        log_total = np.logaddexp(log_total, log_sum)
    return sum(np.exp(scores(keys) - log_total) @ V[:, :, keys] for keys in blocks)
    """,
]

_BLOCKS = "range(0, Tk, block_size)"
_VISIBLE = "np.arange(start, stop) <= positions"
_SCORES = "Q @ K[:, :, start:stop].swapaxes(-1, -2) / math.sqrt(Dh)"
_ON_ITS_OWN = "softmax(np.maximum(scores, -1e9)) @ V[:, :, start:stop]"

MISTAKES = [
    Mistake(
        "mask-ignores-block-start",
        "Every block is masked as if it stood at the start, or at the end, of the keys. Its "
        "mask depends on where it begins.",
        {"np.arange(start, stop)": "np.arange(stop - start)"},
        {_VISIBLE: "np.tri(Tq, stop - start)"},
        {_VISIBLE: "cache_mask(Tq, stop - start)"},
        {_VISIBLE: "cache_mask(Tq, stop - start)", "scores, -np.inf": "scores, -1e9"},
    ),
    Mistake(
        "mask-anchored-top-left",
        "The mask puts the first query at position 0. The queries are the last Tq positions.",
        {"np.arange(Tk - Tq, Tk)": "np.arange(Tq)"},
    ),
    Mistake(
        "scores-not-scaled",
        "The scores are not divided by the square root of Dh.",
        *({" / math.sqrt(Dh)": scale} for scale in ("", " / Dh")),
    ),
    Mistake(
        "never-divided",
        "The weighted sum is returned without dividing by the total.",
        {"weighted / total": "weighted"},
    ),
    Mistake(
        "top-starts-at-zero",
        "When all scores are very negative, every exp is 0. Does the running top start at 0? "
        "It should start below any score.",
        {"-np.inf, Q.dtype": "0, Q.dtype"},
    ),
    Mistake(
        "last-block-dropped",
        "The keys of the last, shorter block are left out.",
        {_BLOCKS: "range(0, Tk - block_size + 1, block_size)"},
    ),
    Mistake(
        "last-block-mask-too-wide",
        "The mask of the last block has block_size columns, though fewer keys are left.",
        {"min(start + block_size, Tk)": "start + block_size"},
    ),
    Mistake(
        "softmax-in-each-block",
        "Each block gets a softmax of its own, and the results are added or averaged. One "
        "softmax must cover all the keys.",
        *(
            {
                "    for start": "    blocks = []\n    for start",
                "top, total, weighted =": f"blocks.append({_ON_ITS_OWN}); _ =",
                "weighted / total": result,
            }
            for result in ("sum(blocks)", "sum(blocks) / len(blocks)")
        ),
    ),
    Mistake(
        "hidden-scores-zero",
        "Hidden keys get the score 0, which still earns them weight.",
        {"scores, -np.inf": "scores, 0"},
    ),
    Mistake(
        "divided-in-every-block",
        "The weighted sum is divided by the total after every block. Divide once, at the end.",
        {"    return weighted / total": "        weighted /= total\n    return weighted"},
    ),
    Mistake(
        "always-causal",
        "Later keys are hidden even when `causal` is False or left out.",
        {"if causal": "if True"},
    ),
    Mistake(
        "whole-table",
        "The values are right, but memory grows with the number of keys. Do the scores or the "
        "mask for all keys exist at one time?",
        "return attention(Q, K, V, cache_mask(Q.shape[2], K.shape[2]) if causal else None)[0]",
        {_SCORES: "(Q @ K.swapaxes(-1, -2))[..., start:stop] / math.sqrt(Dh)"},
    ),
    Mistake(
        "whole-mask",
        "The values are right, but with `causal` memory grows with the number of keys. Is each "
        "block's mask a slice of a whole one? Build it for that block alone.",
        {_VISIBLE: "cache_mask(Tq, Tk)[..., start:stop]"},
        {
            "    for start": "    mask = causal and cache_mask(Tq, Tk)\n    for start",
            _VISIBLE: "mask[..., start:stop]",
        },
    ),
    Mistake(
        "block-size-ignored",
        "The values are right, but larger blocks take no more memory, so `block_size` does not "
        "set how many keys are scored together. Cut K and V into blocks of that many keys.",
        {"    for start": "    block_size = 64\n    for start"},
    ),
    Mistake(
        "block-size-limited",
        "The values are right, but a very small or a very large `block_size` is replaced by "
        "another. Any size from 1 up must set how many keys are scored together.",
        {"    for start": "    block_size = min(block_size, 512)\n    for start"},
        {"    for start": "    block_size = max(block_size, 16)\n    for start"},
    ),
    Mistake(
        "stops-at-query-count",
        "With `causal`, the loop stops at the key with index Tq. The last query sees all Tk keys.",
        {_BLOCKS: "range(0, Tq if causal else Tk, block_size)"},
    ),
]

_SAME_SHAPE = "K and V have the same shape."
_ANY_START = "The first block multiplies the starting sums by exp(-inf), which is 0."
_SAME_AXES = "It names the same two axes."
_SYMMETRIC = "The order of the two makes no difference."
_TOTAL, _WEIGHTED = "np.zeros((B, h, Tq, 1))", "np.zeros((B, h, Tq, Dh))"
_BLOCK = "K[:, :, start:stop].swapaxes"

EQUIVALENTS = {
    "K.shape -> V.shape": _SAME_SHAPE,
    f"({_TOTAL}, {_WEIGHTED}) -> ({_WEIGHTED}, {_TOTAL})": "Both broadcast to the same result.",
    "np.zeros -> np.ones": _ANY_START,
    "np.zeros -> np.ones (2)": _ANY_START,
    "min(start + block_size, Tk) -> min(Tk, start + block_size)": _SYMMETRIC,
    f"{_BLOCK}(-1, -2) -> {_BLOCK}(-2, -1)": _SAME_AXES,
    f"{_BLOCK}(-1, -2) -> {_BLOCK}(-1, 2)": _SAME_AXES,
}

task = Task(
    modern.blocked_attention,
    points=3,
    minutes=30,
    returns={"O": "B h Tq Dh"},
    hints=[
        "`online_softmax_step` does the hard part. What is its state before any key, and how does "
        "the last state become the output?",
        "Get it right without the mask first. Try a block size that does not divide Tk: a slice "
        "may run past the end of an array.",
        "Look at step 2 in this section's first picture. Where in the whole text does its first "
        "key stand, and where its first query? `online_softmax_step` says how to mark a hidden "
        "key.",
    ],
    checks=checks,
    base=BASE,
    variants=VARIANTS,
    mistakes=MISTAKES,
    equivalents=EQUIVALENTS,
)
