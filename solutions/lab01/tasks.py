"""Lab 01's tasks: their cases, points and hints."""

from functools import partial

import numpy as np

from grader.arrays import Rng
from grader.authoring import Case, Checks, Lab
from solutions import block, samples
from solutions.lab01 import inputs
from solutions.lab01.inputs import normal, numbered, readable
from solutions.lab01.quiz import QUIZ

lab = Lab("01", "block", "The Pre-LN block", reference=[block], quiz=QUIZ)

# float32 rounds a score near 1000 by about 1e-4, and later steps enlarge that.
_large_scores = partial(Case, rtol=5e-3, atol=5e-3)
# A second layer adds up the errors of a GELU whose constants are rounded to four digits.
_after_gelu = partial(Case, atol=6e-4)
_SAME_SIZES = "the axes have equal sizes, so a mix-up raises no error"
_ZERO_SCORES = "one causal mask serves the whole batch, and head 0 scores every key 0"
_HIDDEN_LEADS = "the scores are near ±1200, and the hidden key has the highest"


@lab.task(
    block.softmax,
    points=1,
    minutes=10,
    returns={"P": "..."},
    hints=[
        "Get the plain formula right first. Then try it on scores near 1000, and near -1000.",
        "Subtracting one number from a whole row changes nothing. Which choice of that number "
        "makes every exponent at most 0, and one of them exactly 0?",
        "Subtract the maximum along `axis`, exponentiate, and divide by the sum along `axis`. "
        "Give both reductions `keepdims=True`, so that they broadcast back over the row.",
    ],
)
def softmax_checks(rng: Rng) -> Checks:
    exact = partial(Case, rtol=2e-5, atol=1e-6)
    return {
        "ordinary scores": [
            exact(readable(rng, 2, 3)),
            exact(readable(rng, 4)),
            exact(normal(rng, 2, 1, 3, 4) * 3),
        ],
        "other axes": [
            Case(readable(rng, 3, 3), 0, note=_SAME_SIZES),
            Case(normal(rng, 2, 3, 4), -2),
            Case(normal(rng, 2, 4, 3), 1),
        ],
        "large scores": [
            _large_scores(inputs.far_apart_rows(rng), note="the scores lie far apart")
        ],
    }


@lab.task(
    block.layernorm,
    points=1,
    minutes=10,
    returns={"y": "..."},
    hints=[
        "Each vector has its own mean and its own variance. Which axis runs along one vector?",
        "`mean` and `var` take `axis=-1` and `keepdims=True`. NumPy's `var` is already biased.",
        "Subtract the mean, divide by the square root of (variance plus `eps`), then multiply by "
        "`gamma` and last add `beta`.",
    ],
)
def layernorm_checks(rng: Rng) -> Checks:
    def case(*shape: int, scale: float = 1, eps: tuple[float, ...] = (), note: str = "") -> Case:
        x = readable(rng, *shape, limit=4) * scale
        if scale < 1:
            x[1], x[2] = 0.3 * x[1], 0
        gamma = rng.choice([-1.5, 0.4, 0.7, 1.3, 1.8, 2.5], shape[-1], replace=False)
        return Case(x, gamma, readable(rng, shape[-1]), *eps, note=note)

    return {
        "ordinary vectors": [
            case(2, 4),
            case(5),
            case(3, 3, 3, note=_SAME_SIZES),
            case(2, 1, 3, 5),
        ],
        "eps": [
            case(3, 4, scale=0.002, note="the variance is close to eps, and 0 in the last row"),
            case(2, 3, 4, eps=(0.5,), note="eps is not the default"),
        ],
    }


@lab.task(
    block.gelu,
    points=1,
    minutes=5,
    returns={"y": "..."},
    hints=[
        "`np.tanh`, `np.sqrt` and `np.pi` are all you need; there is no loop and no `if`.",
        "Work out the argument of tanh on a line of its own. The root of 2/π multiplies both of "
        "its terms, and a power is `**` in Python, not `^`.",
    ],
    also_right=["return 0.5 * x * (1 + np.vectorize(math.erf)(x / math.sqrt(2)))"],
)
def gelu_checks(rng: Rng) -> Checks:
    wide = np.linspace(-7.5, 7.5, 24) + rng.uniform(-0.3, 0.3, 24)
    wide[12] = 0
    return {
        "values near 0": [Case(inputs.gelu_bend(rng))],
        "a wide range, in any shape": [Case(rng.permutation(wide).round(2).reshape(2, 3, 1, 4))],
    }


@lab.task(
    block.pos_enc,
    points=1,
    minutes=15,
    returns={"PE": "T D"},
    hints=[
        "Columns come in pairs, and both columns of a pair use the same angle.",
        "A column of positions, `(T, 1)`, divided by a row of divisors, `(D/2,)`, broadcasts to "
        "all the angles at once.",
        "`np.arange(0, D, 2)` already gives the values of 2i. Start from a table of zeros; the "
        "slice `0::2` picks its even columns for the sines, and `1::2` the odd ones.",
    ],
)
def pos_enc_checks(rng: Rng) -> Checks:
    side = 2 * int(rng.integers(3, 6))
    return {
        "small tables": [Case(3, 4), Case(side, side, note=_SAME_SIZES)],
        # These repeat a length and a width, so that a table kept from an earlier call shows.
        "other sizes": [
            Case(1, 4),
            Case(3, 14),
            Case(int(rng.integers(30, 60)), 2 * int(rng.integers(6, 9))),
        ],
    }


@lab.task(
    block.embed,
    points=1,
    minutes=5,
    returns={"x": "B T D"},
    hints=[
        "The vector of the token with id 7 is row 7 of `E`.",
        "An array can be indexed by a whole array of ints. Each int is replaced by the row that "
        "it names, so no loop is needed.",
    ],
)
def embed_checks(rng: Rng) -> Checks:
    repeated = rng.permutation([0, 0, 1, 2, 3, 3, 5, 5]).reshape(2, 4)
    return {
        "one sentence": [Case(np.array([[2, 0, 3]]), readable(rng, 5, 2))],
        "a batch with repeated ids": [
            Case(repeated, readable(rng, 6, 3)),
            Case(np.array([[2, 2, 0], [1, 0, 1], [0, 1, 2]]), readable(rng, 3, 3)),
        ],
    }


@lab.task(
    block.causal_mask,
    points=1,
    minutes=5,
    returns={"mask": "1 1 T T"},
    hints=[
        "Write out the table for T = 3 by hand. Row `q` keeps column `k` when `k <= q`.",
        "`np.tril` keeps a matrix's lower triangle, diagonal included. Indexing with `None`, or "
        "`reshape`, adds the two axes in front.",
    ],
)
def causal_mask_checks(rng: Rng) -> Checks:
    return {
        "short sentences": [Case(int(rng.integers(3, 6)))],
        "long sentences, and one token": [Case(int(rng.integers(9, 40))), Case(1)],
    }


@lab.task(
    block.padding_mask,
    points=1,
    minutes=10,
    returns={"mask": "B 1 1 T"},
    hints=[
        "A sentence of length 2 keeps positions 0 and 1. Which comparison says that?",
        "Compare a row of positions, `(T,)`, with a column of lengths, `(B, 1)`. They broadcast "
        "to `(B, T)`; then put two axes of size 1 in the middle.",
    ],
)
def padding_mask_checks(rng: Rng) -> Checks:
    T = int(rng.integers(6, 12))
    return {
        "the longest sentence fills T": [
            Case(np.array([rng.integers(2, 4), 5, 1]), 5),
            Case(np.roll([2, 4, 1, 3], rng.integers(4)), 4, note=_SAME_SIZES),
        ],
        "every sentence is padded": [
            Case(np.array([rng.integers(4, T), rng.integers(1, 3)]), T),
            Case(rng.integers(2, 5, 1), T + 1),
        ],
    }


@lab.task(
    block.split_heads,
    points=1,
    minutes=10,
    returns={"heads": "B h T Dh"},
    hints=[
        "`reshape` never reorders numbers; it only regroups them. So it can cut the last axis in "
        "two, but it cannot move the heads in front of the tokens.",
        "Two steps: reshape so that `D` becomes `(h, Dh)`, then swap the `T` and `h` axes. Sizes "
        "must be ints, so divide with `//`.",
    ],
)
def split_heads_checks(rng: Rng) -> Checks:
    return {
        "one sentence": [Case(numbered(rng, 1, 3, 4), 2), Case(numbered(rng, 1, 2, 5), 1)],
        "a batch": [
            Case(numbered(rng, 2, 5, 12), 3),
            Case(numbered(rng, 3, 3, 9), 3, note=_SAME_SIZES),
        ],
    }


@lab.task(
    block.merge_heads,
    points=1,
    minutes=5,
    returns={"merged": "B T D"},
    hints=[
        "Undo the steps of `split_heads`, last step first.",
        "Swap the `h` and `T` axes, so that a token's heads lie next to each other. Only then "
        "reshape `(h, Dh)` into one axis.",
    ],
)
def merge_heads_checks(rng: Rng) -> Checks:
    return {
        "one sentence": [Case(numbered(rng, 1, 2, 3, 2)), Case(numbered(rng, 1, 1, 3, 5))],
        "a batch": [
            Case(numbered(rng, 2, 3, 5, 4)),
            Case(numbered(rng, 3, 3, 3, 3), note=_SAME_SIZES),
        ],
    }


@lab.task(
    block.attention,
    points=3,
    minutes=25,
    returns={"O": "B h Tq Dh", "A": "B h Tq Tk"},
    hints=[
        "Four steps: score, mask, softmax, mix. Get it right without a mask first.",
        "One matrix product scores every query against every key. `K.T` would reverse all four "
        "axes; `swapaxes` can exchange just the last two.",
        "Test `mask is not None`. `np.where` broadcasts and takes any kind of mask: use it to "
        "put -1e9 in place of each hidden score. Then take softmax over the keys, and multiply "
        "those weights by `V`.",
    ],
)
def attention_checks(rng: Rng) -> Checks:
    qkv = partial(inputs.qkv, rng)
    hidden = np.array([False, True, False, False])
    Q, K, V = qkv(2, 3, 3, 3, 2)
    K[:, 0] = 0
    return {
        "without a mask": [
            Case(*(readable(rng, 1, 1, 3, 2, limit=1.2) for _ in "QKV")),
            Case(*qkv(2, 3, 4, 5, 6), note="there are more keys than queries"),
            Case(*qkv(3, 3, 3, 3, 3), None, note=_SAME_SIZES),
        ],
        "with a mask": [
            Case(*qkv(1, 1, 3, 3, 2), block.causal_mask(3), note="a causal mask of bools"),
            Case(Q, K, V, block.causal_mask(3), note=_ZERO_SCORES),
            Case(*qkv(2, 3, 1, 5, 4), inputs.padding(rng, 2, 5).astype(int), note="a mask of ints"),
            Case(
                *qkv(3, 3, 4, 4, 2),
                inputs.causal_and_padding(rng, 3, 4).astype(float),
                note="a causal and padding mask of floats",
            ),
            Case(*qkv(2, 3, 5, 4, 2), inputs.scattered_mask(rng, 5, 4), note="a mask with 2 axes"),
            Case(
                *qkv(2, 3, 2, 5, 3),
                inputs.scattered_mask(rng, 2, 3, 2, 5),
                note="each head has its own mask",
            ),
        ],
        "large scores": [
            _large_scores(*inputs.extreme_qkv(rng, np.zeros(4)), note="the scores are near ±1200"),
            _large_scores(
                *inputs.extreme_qkv(rng, hidden), ~hidden[None, None, None], note=_HIDDEN_LEADS
            ),
        ],
    }


@lab.task(
    block.mha_forward,
    points=2,
    minutes=15,
    returns={"Y": "B T D", "A": "B h T T"},
    hints=[
        "You have written every part: `split_heads`, `attention` and `merge_heads`.",
        "Project first and split afterwards, once each for the queries, keys and values.",
        "Hand `attention` the three split arrays and the mask. It returns two things: merge the "
        "first and multiply it by `Wo`; pass the second on as it is.",
    ],
)
def mha_forward_checks(rng: Rng) -> Checks:
    def case(B: int, T: int, D: int, *rest: object, note: str = "") -> Case:
        return Case(normal(rng, B, T, D), *inputs.mha_weights(rng, D), *rest, note=note)

    x, params, mask = inputs.extreme_block(rng)
    normed = block.layernorm(x, **params["ln1"])
    Wq, Wk, Wv, Wo = inputs.mha_weights(rng, 4)
    Wk[:, :2] = 0
    return {
        "without a mask": [case(1, 3, 4, 2), case(2, 5, 12, 3), case(2, 4, 4, 1, note="one head")],
        "with a mask": [
            case(1, 3, 6, 2, block.causal_mask(3), note="a causal mask of bools"),
            Case(normal(rng, 2, 3, 4), Wq, Wk, Wv, Wo, 2, block.causal_mask(3), note=_ZERO_SCORES),
            case(2, 5, 6, 3, inputs.padding(rng, 2, 5).astype(int), note="a padding mask of ints"),
            case(
                *(3, 4, 12, 3),
                inputs.causal_and_padding(rng, 3, 4).astype(float),
                note="a causal and padding mask of floats",
            ),
            _large_scores(normed, *params["attn"].values(), 2, mask, note=_HIDDEN_LEADS),
        ],
    }


@lab.task(
    block.ffn,
    points=1,
    minutes=5,
    returns={"y": "B T D"},
    hints=[
        "`@` works on the last axis of `x`, so all tokens go through at once.",
        "Multiply by `W1` and add `b1`; apply your `gelu` to all of that; then multiply by `W2` "
        "and add `b2`. Nothing follows the second layer.",
    ],
)
def ffn_checks(rng: Rng) -> Checks:
    def case(B: int, T: int, D: int, F: int, note: str = "") -> Case:
        weights = [part.round(2) for part in samples.ffn_params(rng, D, F).values()]
        return _after_gelu(2 * normal(rng, B, T, D), *weights, note=note)

    identity = np.eye(5), np.zeros(5)
    small = [readable(rng, *shape) for shape in [(1, 2, 3), (3, 4), (4,), (4, 3), (3,)]]
    return {
        "one sentence": [
            _after_gelu(*small),
            Case(inputs.gelu_bend(rng)[None, None], *identity, *identity, note="only GELU acts"),
        ],
        "a batch": [case(2, 3, 4, 9), case(4, 4, 4, 4, note=_SAME_SIZES)],
    }


@lab.task(
    block.transformer_block_forward,
    points=3,
    minutes=20,
    returns={"y": "B T D", "attn_weights": "B h T T"},
    hints=[
        "There are two halves with one pattern: normalise, run a sublayer, add the result to what "
        "you had before normalising.",
        'The keys of `params` match the argument names, so `**params["ln1"]` passes `gamma` and '
        "`beta` at once. Give each stage a new name, so that `x` is still there for the shortcut.",
        "`mha_forward` gets the normalised `x`, its four matrices, `n_heads` and the mask, and "
        "returns two things. Add the first to `x` to make `x1`. The second half starts from `x1` "
        "and uses `ln2`.",
    ],
)
def transformer_block_forward_checks(rng: Rng) -> Checks:
    def case(B: int, T: int, D: int, F: int, *rest: object, note: str = "") -> Case:
        return _after_gelu(normal(rng, B, T, D), samples.block_params(rng, D, F), *rest, note=note)

    x, params, mask = inputs.extreme_block(rng)
    flat = samples.block_params(rng, 4, 5)
    flat["attn"]["Wk"][:, :2] = 0
    return {
        "without a mask": [case(1, 3, 4, 5, 2), case(2, 5, 12, 7, 3)],
        "with a mask": [
            case(1, 4, 4, 4, 1, block.causal_mask(4), note="a causal mask of bools"),
            _after_gelu(normal(rng, 2, 3, 4), flat, 2, block.causal_mask(3), note=_ZERO_SCORES),
            case(2, 5, 6, 4, 3, inputs.padding(rng, 2, 5).astype(int), note="a mask of ints"),
            case(
                *(3, 4, 6, 5, 3),
                inputs.causal_and_padding(rng, 3, 4).astype(float),
                note="a causal and padding mask of floats",
            ),
        ],
        "very small and very large numbers": [
            _after_gelu(*inputs.faint_block(rng), 2, note="the variances are close to eps"),
            _large_scores(x, params, 2, mask, note=_HIDDEN_LEADS),
        ],
    }
