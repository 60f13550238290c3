"""Wrong answers to drawing and counting parameters."""

from grader.authoring import Mistake

_FANS, _DRAW = "(fan_in + fan_out)", "rng.uniform(-limit, limit, size=(fan_in, fan_out))"

XAVIER_UNIFORM = [
    Mistake(
        "positive-half-only",
        "Every weight is positive. The range runs from `-limit` to `+limit`.",
        {"-limit, limit": "0, limit"},
    ),
    Mistake(
        "range-halved",
        "The range is half as wide as it should be. Each end lies a whole `limit` from 0.",
        {"-limit, limit": "-limit / 2, limit / 2"},
    ),
    Mistake(
        "range-not-centred",
        "The range starts or ends at 0. It should be centred there.",
        {"-limit, limit": "-limit, 0"},
        {"-limit, limit": "0, 2 * limit"},
    ),
    Mistake(
        "limit-without-root",
        "The limit lacks its square root, so the weights are far too small.",
        {"math.sqrt": ""},
    ),
    Mistake(
        "root-of-one-part",
        "The square root covers only the top or the bottom. It should cover the whole fraction.",
        {f"math.sqrt(6 / {_FANS})": f"6 / math.sqrt{_FANS}"},
        {f"math.sqrt(6 / {_FANS})": f"math.sqrt(6) / {_FANS}"},
    ),
    Mistake(
        "limit-brackets",
        "The sum of the two fans has lost its brackets, so the weights are huge.",
        {_FANS: "fan_in + fan_out"},
    ),
    Mistake(
        "wrong-numerator",
        "The fraction under the root is off by a constant factor. It is 6 over the sum of the "
        "two sizes.",
        *({"6 /": f"{number} /"} for number in (1, 2, 3, 12)),
    ),
    Mistake(
        "one-fan-only",
        "The limit depends on only one of the two sizes. Xavier's uses their sum.",
        {_FANS: "fan_in"},
        {_FANS: "fan_out"},
        {f"6 / {_FANS}": "1 / fan_in"},
    ),
    Mistake(
        "fans-multiplied",
        "The limit uses the product of the two sizes. It should use their sum.",
        {_FANS: "(fan_in * fan_out)"},
    ),
    Mistake(
        "normal-weights",
        "The weights are normally distributed, so some lie outside the range. They should be "
        "uniform.",
        {"uniform(-limit, limit": "normal(0, limit"},
        {"uniform(-limit, limit": "normal(0, limit / math.sqrt(3)"},
        {"uniform(-limit, limit": "normal(-limit, limit"},
    ),
    Mistake(
        "limit-unused",
        "The weights are uniform up to 1, whatever the sizes are. The limit is never applied.",
        {"-limit, limit": "-1, 1"},
        {"-limit, limit": "0, 1"},
    ),
    Mistake(
        "weights-transposed",
        "The shape is `(fan_out, fan_in)`, as in PyTorch. Here weights are (inputs, outputs).",
        {"size=(fan_in, fan_out)": "size=(fan_out, fan_in)"},
    ),
    Mistake(
        "weights-not-from-rng",
        "The same seed gives different weights, so they come from `np.random` or from a new "
        "generator. Draw from the `rng` that was passed in.",
        {"rng.uniform": "np.random.uniform"},
    ),
    Mistake(
        "same-weights-every-call",
        "Every call gives the same weights, as when a generator is seeded inside the function. "
        "Draw from `rng` itself, so that it moves on.",
        {"rng.uniform": "np.random.default_rng(0).uniform"},
    ),
    Mistake(
        "weights-repeat",
        "The same values are repeated within the matrix. Each entry needs a draw of its own.",
        {_DRAW: "np.ones((fan_in, 1)) * rng.uniform(-limit, limit, fan_out)"},
    ),
]

_WEIGHTS = "xavier_uniform(fan_in, fan_out, rng)"
_SOURCE, _TARGET = (f"xavier_uniform({side}_vocab, d_model, rng)" for side in ("src", "tgt"))
_ENCODER, _DECODER = (
    f"[{side}_params() for _ in range(n_layers)]" for side in ("encoder", "decoder")
)
_OUT = 'dense("", d_model, tgt_vocab)'
_NORMAL = {
    _SOURCE: "rng.normal(size=(src_vocab, d_model))",
    _TARGET: "rng.normal(size=(tgt_vocab, d_model))",
}


def _once(helper: str) -> dict[str, str]:
    """The helper is called once, and its result used everywhere."""
    return {"    return {\n": f"    {helper} = lambda made={helper}(): made\n    return {{\n"}


INIT_TRANSFORMER = [
    Mistake(
        "layers-are-copies",
        "The layers of a stack hold the same values, as with `[layer] * n_layers` or a copy. Each "
        "needs draws of its own.",
        _once("encoder_params"),
        _once("decoder_params"),
        {_ENCODER: "[encoder_params()] * n_layers", _DECODER: "[decoder_params()] * n_layers"},
    ),
    Mistake(
        "one-matrix-for-qkvo",
        "The four matrices of an attention hold the same values. Each needs a draw of its own.",
        {"return q | k | v | o": 'return q | k | v | o | {"W" + part: q["Wq"] for part in "kvo"}'},
    ),
    Mistake(
        "self-and-cross-alike",
        "A decoder layer's two attentions hold the same values. Each needs draws of its own.",
        {
            '"self_attn": attn()': '"self_attn": (a := attn())',
            '"cross_attn": attn()': '"cross_attn": a',
        },
    ),
    Mistake(
        "sublayer-reused",
        "One attention or feed-forward dict is built once and used in every layer. Each place "
        "needs draws of its own.",
        _once("attn"),
        _once("feed_forward"),
        {
            "    return {\n": "    attn = lambda made=attn(): made\n"
            "    feed_forward = lambda made=feed_forward(): made\n    return {\n"
        },
    ),
    Mistake(
        "output-tied",
        "The output matrix repeats the target embedding. Some models tie the two, but here each "
        "is a draw of its own.",
        {_TARGET: f"(E := {_TARGET})", _OUT: '{"W": E.T, "b": np.zeros(tgt_vocab)}'},
    ),
    Mistake(
        "embeddings-not-xavier",
        "The two embedding tables are not Xavier draws. In this lab every matrix is.",
        _NORMAL,
    ),
    Mistake(
        "weights-not-xavier",
        "The layers' matrices are not Xavier draws for their own shapes.",
        {_WEIGHTS: "rng.normal(0, 0.02, (fan_in, fan_out))"},
        {_WEIGHTS: "rng.normal(0, 0.02, (fan_in, fan_out))"} | _NORMAL,
    ),
    Mistake(
        "output-not-xavier",
        "The output matrix is not a Xavier draw for its own shape.",
        {_OUT: '{"W": np.zeros((d_model, tgt_vocab)), "b": np.zeros(tgt_vocab)}'},
    ),
    Mistake(
        "attention-range-wrong",
        "The attention matrices have the wrong range, as when one wide draw is cut up. Each is a "
        "Xavier draw for `(d_model, d_model)`.",
        *(
            {
                "return q | k | v | o": "return q | k | v | o | dict(zip("
                f"['W' + part for part in '{parts}'], "
                f"np.hsplit(xavier_uniform(d_model, {len(parts)} * d_model, rng), {len(parts)})))"
            }
            for parts in ("qkv", "qkvo")
        ),
    ),
    Mistake(
        "gamma-not-one",
        "`gamma` is not all 1. It multiplies the normalised vector, so it starts by changing "
        "nothing; at 0 it would erase the signal.",
        {"np.ones": "np.zeros"},
    ),
    Mistake(
        "beta-not-zero",
        "`beta` is not all 0. It is added, so 0 is the value that changes nothing.",
        {'"beta": np.zeros': '"beta": np.ones'},
    ),
    Mistake(
        "gamma-and-beta-wrong",
        "Neither `gamma` nor `beta` starts right. A new norm scales by 1 and shifts by 0.",
        {"np.ones": "np.zeros", '"beta": np.zeros': '"beta": np.ones'},
    ),
    Mistake(
        "biases-not-zero",
        "Some biases are not all 0. Only matrices are drawn at random.",
        {"np.zeros(fan_out)": "rng.normal(size=fan_out)"},
    ),
    Mistake(
        "model-not-from-rng",
        "The same seed gives different models, so some draws come from `np.random` or from a new "
        "generator. Use the `rng` that was passed in.",
        {"    def dense": "    rng = np.random.default_rng()\n    def dense"},
    ),
    Mistake(
        "same-model-every-call",
        "Every call gives the same model, as when a generator is seeded inside the function. Use "
        "the `rng` that was passed in.",
        {"    def dense": "    rng = np.random.default_rng(0)\n    def dense"},
    ),
]

_LEAF = "int(params.size)"
_VALUES = "for part in params.values())"


def _over_values(count: str) -> str:
    return f"return sum({count} for v in params.values())"


COUNT_PARAMETERS = [
    Mistake("counts-arrays", "It counts the arrays, not the numbers in them.", {_LEAF: "1"}),
    Mistake(
        "counts-rows",
        "It counts only the first axis of each array, as `len` does.",
        {_LEAF: "len(params)"},
    ),
    Mistake(
        "shape-summed",
        "It adds up the lengths of an array's axes. They should be multiplied.",
        {_LEAF: "sum(params.shape)"},
    ),
    Mistake(
        "two-axes-only",
        "It counts only two axes of each array. An array may have more.",
        {_LEAF: "math.prod(params.shape[:2])"},
    ),
    Mistake(
        "counts-bytes",
        "It counts bytes, eight for each number.",
        {_LEAF: "params.nbytes"},
    ),
    Mistake(
        "zeros-not-counted",
        "Elements that are 0 are left out. They are parameters like any other.",
        {_LEAF: "np.count_nonzero(params)"},
    ),
    Mistake(
        "values-summed",
        "It adds up the values themselves. The count is how many there are.",
        {_LEAF: "params.sum()"},
    ),
    Mistake(
        "vectors-not-counted",
        "Only matrices are counted. Biases, `gamma` and `beta` are parameters too.",
        {_LEAF: "params.size * (params.ndim > 1)"},
    ),
    Mistake(
        "lists-skipped",
        "Whatever is inside a list is left out, and that is where the layers are.",
        {"sum(count_parameters(part) for part in params)": "0"},
        _over_values("count_parameters(v) if isinstance(v, dict) else getattr(v, 'size', 0)"),
    ),
    Mistake(
        "lists-not-opened",
        "A list is treated as if it were an array. Look inside lists just as inside dicts.",
        {"isinstance(params, list)": "False"},
        {"isinstance(params, list)": "False", _LEAF: "np.size(params)"},
        _over_values("count_parameters(v) if isinstance(v, dict) else v.size"),
        _over_values("count_parameters(v) if isinstance(v, dict) else np.size(v)"),
    ),
    Mistake(
        "top-level-only",
        "It does not look inside nested dicts and lists. They may go to any depth.",
        *map(_over_values, ["v.size", "np.size(v)", "getattr(v, 'size', 0)"]),
    ),
    Mistake(
        "first-layer-only",
        "Only a list's first item is looked at. The items may differ in size, and all count.",
        {"for part in params)": "for part in params[:1])"},
        {"for part in params)": "for part in params[:1] * len(params))"},
    ),
    Mistake(
        "first-entry-only",
        "Only one entry of each dict counts. Is the `return` inside the loop, or the total "
        "overwritten?",
        *(
            {_VALUES: f"for part in list(params.values()){one})"} | in_lists
            for one in ("[:1]", "[-1:]")
            for in_lists in ({}, {"for part in params)": f"for part in params{one})"})
        ),
    ),
    Mistake(
        "keys-visited",
        "It loops over a dict's keys, which are strings. The arrays are its values.",
        {"params.values()": "params"},
        {"params.values()": "params", _LEAF: 'getattr(params, "size", 0)'},
    ),
    Mistake(
        "outermost-dict-assumed",
        "It takes the outermost container, or each item of a list, for a dict. Lists may stand "
        "at any level.",
        """
        total = 0
        for part in params.values():
            for item in part if isinstance(part, list) else [part]:
                total += count_parameters(item) if isinstance(item, dict) else item.size
        return total
        """,
    ),
]
