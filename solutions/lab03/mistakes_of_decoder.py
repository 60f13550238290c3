"""Wrong answers to the masks, the decoder layer and the decoder."""

from grader.authoring import Mistake
from solutions.lab02.mistakes_of_layers import of_any_layer, of_any_post_ln_stack, of_any_stack

_REAL, _AXES = "np.not_equal(tokens, pad_id)", "[:, None, None, :]"

TOKEN_PADDING_MASK = [
    Mistake(
        "marks-the-padding",
        "It is 1 at the padding and 0 at the words. In this course 1 means keep.",
        {"not_equal": "equal"},
    ),
    Mistake("pad-id-ignored", "It hides the id 0, whatever `pad_id` is.", {_REAL: "(tokens != 0)"}),
    Mistake(
        "ids-compared-by-size",
        "It hides every id up to `pad_id`. Ids are only names, so just that one is padding.",
        {"not_equal": "greater"},
    ),
    Mistake(
        "padding-assumed-last",
        "It works out a length and hides everything past it. Padding may stand anywhere in a row.",
        f"return padding_mask({_REAL}.sum(axis=1), tokens.shape[1])",
        f"return np.cumprod({_REAL}, axis=1){_AXES}",
    ),
    Mistake(
        "hides-queries",
        "It hides queries. Padding hides only keys, which lie along the last axis.",
        {_AXES: "[:, None, :, None]"},
        {_AXES: f"{_AXES} & {_REAL}[:, None, :, None]"},
    ),
    Mistake(
        "axes-missing",
        "It lacks an axis of size 1 for the heads or the queries, so its batch axis would not "
        "line up with that of the scores.",
        {_AXES: ""},
        {_AXES: "[:, None, :]"},
    ),
    Mistake(
        "additive-padding-mask",
        "It holds amounts to add to the scores. A mask in this course holds 1 to keep, 0 to hide.",
        *({_REAL: f"np.where({_REAL}, 0, {fill})"} for fill in ("-1e9", "-np.inf")),
    ),
]

_PADDING, _CAUSAL = "token_padding_mask(tokens, pad_id)", "causal_mask(T)"
_BOTH = f"np.logical_and({_PADDING}, {_CAUSAL})"

DECODER_MASK = [
    Mistake(
        "masks-joined-by-or",
        "A key is hidden only if both masks hide it, as with `|` or `+`. One should be enough.",
        {"logical_and": "logical_or"},
        {_BOTH: f"1.0 * {_PADDING} + {_CAUSAL}"},
    ),
    Mistake(
        "causal-part-lost",
        "It hides only the padding, so a position can see the future.",
        {_CAUSAL: "np.ones((T, T))"},
        {_BOTH: _PADDING},
    ),
    Mistake(
        "padding-part-lost",
        "It hides only the future, so padding stays visible.",
        {_PADDING: f"np.ones_like({_PADDING})"},
        {_BOTH: _CAUSAL},
    ),
    Mistake(
        "pad-id-not-passed",
        "It hides the id 0, whatever `pad_id` is. Pass it on.",
        {_PADDING: "token_padding_mask(tokens)"},
    ),
    Mistake(
        "padded-queries-hidden",
        "The rows of padded positions are blanked. Padding hides keys, which are columns, and "
        "never queries.",
        {_PADDING: f"{_PADDING}.swapaxes(2, 3)"},
        {_PADDING: f"{_PADDING} & {_PADDING}.swapaxes(2, 3)"},
    ),
    Mistake(
        "padding-sees-itself",
        "The diagonal stays visible at padded positions. A padded key is hidden from every query.",
        {_BOTH: f"{_BOTH} | np.eye(T, dtype=bool)"},
    ),
    Mistake(
        "head-axis-missing",
        "It lacks the axis of size 1 for the heads, so its batch axis would line up with them.",
        {_BOTH: f"{_BOTH}[:, 0]"},
    ),
    Mistake(
        "sees-the-future",
        "The triangle is the wrong way up: a position sees what comes after it, not before.",
        {_CAUSAL: f"{_CAUSAL}.swapaxes(2, 3)"},
        {_CAUSAL: f"~{_CAUSAL}"},
    ),
    Mistake(
        "cannot-see-itself",
        "The diagonal is hidden. A position may see its own token.",
        {_CAUSAL: "np.tri(T, k=-1)"},
    ),
    Mistake(
        "sees-one-ahead",
        "Each position sees the next token, which is the very one that it has to predict.",
        {_CAUSAL: "np.tri(T, k=1)"},
    ),
    Mistake(
        "decoder-mask-inverted",
        "It is 1 where a key is hidden. In this course 1 means keep.",
        {_BOTH: f"~{_BOTH}"},
    ),
    Mistake(
        "padding-part-inverted",
        "It keeps the padding and hides the words.",
        {_PADDING: f"~{_PADDING}"},
    ),
    Mistake(
        "length-from-batch",
        "The causal mask is built for the batch size. `tokens` is `(B, T)`.",
        {"shape[1]": "shape[0]"},
    ),
    Mistake(
        "and-on-floats",
        "`&` works on bools and ints, and one of the two masks holds floats. Combine them in a "
        "way that takes any type.",
        {_BOTH: f"{_PADDING} & np.tri(T)"},
    ),
    Mistake(
        "python-and",
        "It asks Python whether a whole array is true, as `and` does. The masks have to be "
        "combined element by element.",
        {_BOTH: f"{_PADDING} and {_CAUSAL}"},
    ),
]

_CROSS = "x1, memory, memory"
_SELF_MASK, _MEMORY_MASK = "n_heads, self_mask)", "n_heads, memory_mask\n"


def _masks(for_self: str, for_cross: str) -> dict[str, str]:
    return {_SELF_MASK: f"n_heads, {for_self} )", _MEMORY_MASK: f"n_heads, {for_cross} \n"}


def _norms(*used: int) -> dict[str, str]:
    outputs = zip(("attended", "read", "fed"), (1, 2, 3), used, strict=True)
    return {f'{out}, params["ln{own}"]': f'{out}, params["ln{to}"]' for out, own, to in outputs}


DECODER_LAYER = [
    Mistake(
        "memory-as-query",
        "The encoder's output is used as the query. The decoder asks: it gives the queries, and "
        "`memory` gives the keys and the values.",
        {_CROSS: "memory, memory, x1"},
        {_CROSS: "memory, x1, x1"},
        {_CROSS: "memory, memory, memory"},
    ),
    Mistake(
        "memory-not-keys-and-values",
        "Cross-attention takes its keys or its values from the decoder. `memory` gives both.",
        {_CROSS: "x1, memory, x1"},
        {_CROSS: "x1, x1, memory"},
        {_CROSS: "x1, x1, x1"},
    ),
    Mistake(
        "stale-query",
        "Cross-attention's query is `x`, or self-attention's raw output. It should be the result "
        "of the first Add & Norm.",
        {_CROSS: "x, memory, memory"},
        {_CROSS: "attended, memory, memory"},
    ),
    Mistake(
        "masks-swapped",
        "The two masks have changed places. `self_mask` is about target keys, and `memory_mask` "
        "about source keys.",
        _masks("memory_mask", "self_mask"),
    ),
    Mistake(
        "one-mask-for-both",
        "Both attentions get the same mask. Their keys come from different sentences, so each has "
        "its own.",
        _masks("self_mask", "self_mask"),
        _masks("memory_mask", "memory_mask"),
    ),
    Mistake(
        "self-mask-as-fallback",
        "With no `memory_mask`, cross-attention gets `self_mask`. None should hide nothing.",
        _masks("self_mask", "self_mask if memory_mask is None else memory_mask"),
    ),
    Mistake(
        "self-mask-ignored",
        "`self_mask` has no effect, so a position can see the future.",
        _masks("None", "memory_mask"),
    ),
    Mistake(
        "memory-mask-ignored",
        "`memory_mask` has no effect, so the decoder reads the source's padding.",
        _masks("self_mask", "None"),
    ),
    Mistake(
        "both-masks-ignored",
        "Neither mask has any effect. Each has to reach its attention.",
        _masks("None", "None"),
    ),
    Mistake(
        "own-causal-mask",
        "It makes a causal mask of its own. The layer hides only what `self_mask` hides.",
        _masks("causal_mask(x.shape[1]) if self_mask is None else self_mask", "memory_mask"),
        _masks("causal_mask(x.shape[1])", "memory_mask"),
        _masks("causal_mask(x.shape[1]) * (1 if self_mask is None else self_mask)", "memory_mask"),
    ),
    Mistake(
        "attention-params-mixed-up",
        "An attention uses the other one's parameters. `self_attn` comes first, then `cross_attn`.",
        {'"cross_attn"': '"self_attn"'},
        {'"self_attn"': '"cross_attn"'},
        {
            'x, params["self_attn"]': 'x, params["cross_attn"]',
            'y, params["cross_': 'y, params["self_',
        },
    ),
    Mistake(
        "norm-params-mixed-up",
        "An Add & Norm uses another one's parameters. They are `ln1`, `ln2` and `ln3`, in order.",
        *(_norms(*used) for used in [(1, 2, 2), (1, 1, 1), (1, 1, 2), (1, 1, 3), (1, 2, 1)]),
        *(_norms(*used) for used in [(1, 3, 2), (2, 1, 3)]),
    ),
    Mistake(
        "stale-shortcut",
        "A shortcut adds an earlier array. Each should add what its own sublayer read: the result "
        "of the Add & Norm just before.",
        {"add_norm(x1,": "add_norm(x,"},
        {"add_norm(x2,": "add_norm(x1,"},
        {"add_norm(x2,": "add_norm(x,"},
        {"add_norm(x1,": "add_norm(x,", "add_norm(x2,": "add_norm(x,"},
    ),
    Mistake(
        "shortcut-from-memory",
        "The shortcut around cross-attention adds `memory`. It should carry the decoder's own "
        "vectors, which were the queries.",
        {"add_norm(x1,": "add_norm(memory,"},
    ),
    Mistake(
        "cross-attention-unused",
        "Cross-attention's result never reaches the output, so the decoder ignores the source.",
        {"ffn(x2": "ffn(x1", "add_norm(x2": "add_norm(x1"},
        {"x1, read,": "x1, attended,"},
    ),
    Mistake(
        "cross-attention-first",
        "Cross-attention runs before self-attention. The decoder reads its own words first.",
        """
        read, A_cross = multi_head_attention(
            x, memory, memory, params["cross_attn"], n_heads, memory_mask
        )
        x = add_norm(x, read, params["ln1"], p, rng)
        attended, A_self = multi_head_attention(x, x, x, params["self_attn"], n_heads, self_mask)
        x = add_norm(x, attended, params["ln2"], p, rng)
        fed = positionwise_ffn(x, params["ffn"], activation, p, rng)
        return add_norm(x, fed, params["ln3"], p, rng), A_self, A_cross
        """,
    ),
    Mistake(
        "pre-ln-decoder",
        "This is a Pre-LN layer, as in lab 01. Here each norm comes after its sum.",
        {
            "    attended, A_self = multi_head_attention(x, x, x": "    n = layernorm("
            'x, **params["ln1"])\n    attended, A_self = multi_head_attention(n, n, n',
            'add_norm(x, attended, params["ln1"],': "x + dropout(attended,",
            _CROSS: 'layernorm(x1, **params["ln2"]), memory, memory',
            'add_norm(x1, read, params["ln2"],': "x1 + dropout(read,",
            "ffn(x2,": 'ffn(layernorm(x2, **params["ln3"]),',
            'add_norm(x2, fed, params["ln3"],': "x2 + dropout(fed,",
        },
    ),
    Mistake(
        "one-map-twice",
        "The same attention weights are returned twice. Was one name used for both?",
        {"A_self, A_cross": "A_cross, A_cross"},
        {"A_self, A_cross": "A_self, A_self"},
    ),
    *of_any_layer(["ln1", "ln2", "ln3"], ["attended", "read"]),
]

_MASKS, _MAPS = "self_mask, memory_mask, activation", "return x, self_maps, cross_maps"

DECODER = [
    *of_any_stack("layers", "return x,"),
    *of_any_post_ln_stack(),
    Mistake(
        "masks-passed-swapped",
        "The layers get the two masks in the wrong order: `self_mask` comes first.",
        {_MASKS: "memory_mask, self_mask, activation"},
    ),
    Mistake(
        "mask-not-passed-on",
        "A mask does not reach the layers. Each layer needs both.",
        *(
            {_MASKS: f"{masks}, activation"}
            for masks in ("self_mask, None", "None, memory_mask", "None, None")
        ),
        {_MASKS: "self_mask, self_mask, activation"},
    ),
    Mistake(
        "masks-in-first-layer-only",
        "A mask reaches only the first layer. Every layer needs both.",
        *(
            {"append(A_cross)": f"append(A_cross)\n        {masks} = None"}
            for masks in ("self_mask", "memory_mask", "self_mask = memory_mask")
        ),
    ),
    Mistake(
        "stack-makes-causal-mask",
        "It makes a causal mask of its own. The stack hides only what `self_mask` hides.",
        {_MASKS: f"causal_mask(x.shape[1]) if self_mask is None else {_MASKS}"},
    ),
    Mistake(
        "memory-overwritten",
        "Later layers read the decoder's own output as their memory. Every layer reads the same "
        "`memory`.",
        {"append(A_cross)": "append(A_cross)\n        memory = x"},
    ),
    Mistake(
        "x-and-memory-swapped",
        "The layers get `memory` where they expect `x`, and the other way round.",
        {"    x, memory, params": "    memory, x, params"},
    ),
    Mistake(
        "last-maps-only",
        "Only the last layer's attention weights are returned. Collect every layer's.",
        {_MAPS: "return x, A_self, A_cross"},
        {_MAPS: "return x, [A_self], [A_cross]"},
    ),
    Mistake(
        "one-list-for-both",
        "Both kinds of attention weights land in one list. After `a = b = []`, the two names share "
        "a single list.",
        {"self_maps, cross_maps = [], []": "self_maps = cross_maps = []"},
        {"cross_maps.append": "self_maps.append"},
    ),
    Mistake(
        "same-maps-in-both-lists",
        "Both lists hold the same kind of attention weights.",
        {"append(A_cross)": "append(A_self)"},
        {"append(A_self)": "append(A_cross)"},
    ),
]
