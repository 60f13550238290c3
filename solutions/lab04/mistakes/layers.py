"""Mistakes in connecting backward functions into encoder and decoder layers."""

from grader.authoring import Mistake

_INPUT = "dx + dq + dk + dv"
_AT_THE_INPUT = [
    Mistake(
        "input-shortcut-missing",
        "`dx` lacks the gradient of the shortcut around self-attention.",
        {_INPUT: "dq + dk + dv"},
    ),
    Mistake(
        "not-all-three-roles",
        "`dx` lacks a gradient from self-attention. `x` was its query, its key and its value, so "
        "all three come back.",
        *(
            {_INPUT: f"dx{rest}"}
            for rest in (
                " + dq",
                " + dq + dk",
                " + dq + dv",
                " + dk + dv",
                " + dv",
                " + dk",
                "",
                " + 3 * dq",
            )
        ),
    ),
    Mistake(
        "query-gradient-only",
        "`dx` is only the gradient of self-attention's query. The key, the value and the shortcut "
        "used `x` too.",
        {_INPUT: "dq"},
    ),
    Mistake(
        "roles-averaged",
        "The gradients that come back to `x` are averaged. Each route carries its full effect, so "
        "they add.",
        {_INPUT: "dx + (dq + dk + dv) / 3"},
        {_INPUT: f"({_INPUT}) / 4"},
    ),
    Mistake(
        "dy-as-input-shortcut",
        "The shortcut around self-attention carries `dy`, as in a Pre-LN block. Here it must come "
        "out of the first Add & Norm.",
        {_INPUT: "dy + dq + dk + dv"},
        {_INPUT: "dy + " + _INPUT},
    ),
    Mistake(
        "later-gradient-as-shortcut",
        "`dx` takes its shortcut gradient from a later Add & Norm than the first.",
        {_INPUT: "dx1 + dq + dk + dv"},
        {_INPUT: "dx1 + " + _INPUT},
    ),
]


def _around_the_ffn(shortcut: str) -> list[Mistake]:
    """`shortcut` is the reference's name for the gradient that bypasses the FFN."""
    both = f"{shortcut} + {shortcut}_ffn"
    return [
        Mistake(
            "ffn-shortcut-missing",
            "The gradient of the shortcut around the FFN is lost. The FFN's input was used twice, "
            "so two gradients add there.",
            {both: f"{shortcut}_ffn"},
        ),
        Mistake(
            "ffn-gradient-lost",
            "The gradient that comes back through the FFN is never added to its shortcut's.",
            {both: shortcut},
        ),
        Mistake(
            "dy-as-ffn-shortcut",
            "The shortcut around the FFN carries `dy`, as in a Pre-LN block. Here it must first go "
            "back through the last LayerNorm.",
            {both: f"dy + {shortcut}_ffn"},
        ),
        Mistake(
            "shortcut-added-too-late",
            "The gradient of the shortcut around the FFN goes straight to `dx`. It must join the "
            "FFN's, and go back through the Add & Norm below.",
            {both: f"{shortcut}_ffn", _INPUT: f"{shortcut} + {_INPUT}"},
        ),
        Mistake(
            "norm-gets-dy",
            "`dy` itself goes into an earlier Add & Norm, so the sublayers after that one are "
            "skipped.",
            {both: "dy"},
        ),
        Mistake(
            "gradients-multiplied",
            "The gradients of the FFN and of its shortcut are multiplied. Slopes multiply along "
            "one route; separate routes add.",
            {both: both.replace("+", "*")},
        ),
        Mistake(
            "ffn-gets-dy",
            "The FFN gets `dy` itself, which has not gone back through the last Add & Norm.",
            {"backward(dfed,": "backward(dy,"},
        ),
    ]


def _branches_mixed_up(*pairs: tuple[str, str]) -> Mistake:
    """Each pair names the two gradients that one Add & Norm returns."""
    swapped = [{f"{short}, {sub}, ln": f"{sub}, {short}, ln"} for short, sub in pairs]
    short_twice = [
        {f"{short}, {sub}, ln": f"{short}, _, ln", f"{sub}, saved": f"{short}, saved"}
        for short, sub in pairs
    ]
    sub_twice = [{f"{short} + ": f"{sub} + "} for short, sub in pairs]
    everywhere = [
        {old: new for form in forms for old, new in form.items()}
        for forms in (swapped, short_twice, sub_twice)
    ]
    return Mistake(
        "branches-mixed-up",
        "The two gradients that Add & Norm returns are mixed up, which shows only with dropout. "
        "The first is the shortcut's, the second the sublayer's.",
        *swapped,
        *short_twice,
        *sub_twice,
        *everywhere,
    )


def _exchanged(table: str, first: str, second: str) -> dict[str, str]:
    one, other = f'{table}["{first}"]', f'{table}["{second}"]'
    return {one: "HELD", other: one, "HELD": other}


def _norms_mixed_up(*pairs: tuple[str, str]) -> list[Mistake]:
    def forms(*tables: str) -> list[dict[str, str]]:
        return [
            {f'{table}["{own}"]': f'{table}["{other}"]' for table in tables}
            for pair in pairs
            for own, other in (pair, pair[::-1])
        ]

    return [
        Mistake(
            "wrong-norm",
            "An Add & Norm goes back with the saved values or the parameters of another one. Going "
            "backwards, the highest number comes first.",
            *forms("saved"),
            *forms("params"),
            *forms("saved", "params"),
            {
                'saved["ln1"], params["ln1"]': "HELD",
                f'saved["{pairs[-1][1]}"], params["{pairs[-1][1]}"]': 'saved["ln1"], params["ln1"]',
                "HELD": f'saved["{pairs[-1][1]}"], params["{pairs[-1][1]}"]',
            },
        ),
        Mistake(
            "norm-grads-misfiled",
            "The gradients of two LayerNorms are stored under each other's names.",
            *({f'"{a}": {a}': f'"{a}": {b}', f'"{b}": {b}': f'"{b}": {a}'} for a, b in pairs),
        ),
    ]


_ENCODER = [
    *_AT_THE_INPUT,
    *_around_the_ffn("dx1"),
    *_norms_mixed_up(("ln1", "ln2")),
    _branches_mixed_up(("dx1", "dfed"), ("dx", "dattended")),
    Mistake(
        "no-shortcuts",
        "Both shortcuts' gradients are lost: it goes back as if the sublayers were a plain chain.",
        {"dx1 + dx1_ffn": "dx1_ffn", _INPUT: "dq + dk + dv"},
    ),
    Mistake(
        "attention-skips-norm",
        "Attention gets a gradient that has not gone back through its Add & Norm.",
        {"backward(dattended,": "backward(dx1 + dx1_ffn,"},
    ),
    Mistake(
        "shortcut-skips-norm",
        "The shortcut around self-attention carries a gradient that has not gone back through its "
        "LayerNorm. In Post-LN both branches pass through it.",
        {_INPUT: "dx1 + dx1_ffn + dq + dk + dv"},
    ),
]

_MEMORY, _MIDDLE = "dmemory_key + dmemory_value", "dx1 + dx1_cross"
_DECODER = [
    *_AT_THE_INPUT,
    *_around_the_ffn("dx2"),
    *_norms_mixed_up(("ln1", "ln2"), ("ln2", "ln3"), ("ln1", "ln3")),
    _branches_mixed_up(("dx2", "dfed"), ("dx1", "dread"), ("dx", "dself")),
    Mistake(
        "no-shortcuts",
        "All three shortcuts' gradients are lost: it goes back as if the sublayers were a plain "
        "chain.",
        {"dx2 + dx2_ffn": "dx2_ffn", _MIDDLE: "dx1_cross", _INPUT: "dq + dk + dv"},
    ),
    Mistake(
        "memory-one-role",
        "`dmemory` has only one of its two gradients. The encoder's output was both the key and "
        "the value.",
        {_MEMORY: "dmemory_key"},
        {_MEMORY: "dmemory_value"},
    ),
    Mistake(
        "memory-roles-averaged",
        "The key's and the value's gradients are averaged. Each carries its full effect, so they "
        "add.",
        {_MEMORY: f"({_MEMORY}) / 2"},
    ),
    Mistake(
        "memory-gets-query-gradient",
        "`dmemory` has the gradient of cross-attention's query. The query came from the decoder.",
        {_MEMORY: "dx1_cross + " + _MEMORY},
        {_MEMORY: "dx1_cross"},
        {_MEMORY: "dx1_cross + dmemory_key", _MIDDLE: "dx1 + dmemory_value"},
        {_MIDDLE: "dx1 + " + _MEMORY, _MEMORY + ", grads": "dx1_cross, grads"},
    ),
    Mistake(
        "memory-from-self-attention",
        "`dmemory` comes from self-attention's key and value. Were cross-attention's results "
        "overwritten by variables of the same names?",
        {_MEMORY: "dk + dv"},
    ),
    Mistake(
        "decoder-gets-memory-gradient",
        "The gradients of cross-attention's key and value go on down the decoder. They belong to "
        "`memory` alone.",
        {_MIDDLE: f"{_MIDDLE} + {_MEMORY}"},
    ),
    Mistake(
        "cross-shortcut-missing",
        "The gradient of the shortcut around cross-attention is lost.",
        {_MIDDLE: "dx1_cross"},
    ),
    Mistake(
        "cross-query-lost",
        "The gradient of cross-attention's query never goes on down the decoder.",
        {_MIDDLE: "dx1"},
    ),
    Mistake(
        "wrong-attention",
        "Self-attention and cross-attention are mixed up: one goes back with the other's "
        "parameters, or is stored under its name.",
        {'params["cross_attn"]': 'params["self_attn"]'},
        {'params["self_attn"]': 'params["cross_attn"]'},
        _exchanged("params", "self_attn", "cross_attn"),
        {'"self_attn": own': '"self_attn": cross', '"cross_attn": cross': '"cross_attn": own'},
    ),
    Mistake(
        "shortcut-skips-norm",
        "The shortcut around an attention carries a gradient that has not gone back through its "
        "LayerNorm. In Post-LN both branches pass through it.",
        {_INPUT: f"{_MIDDLE} + dq + dk + dv"},
        {_MIDDLE: "dx2 + dx2_ffn + dx1_cross"},
    ),
    Mistake(
        "attention-skips-norm",
        "An attention gets a gradient that has not gone back through its Add & Norm.",
        {"dread, saved": "dx2 + dx2_ffn, saved"},
        {"dself, saved": f"{_MIDDLE}, saved"},
    ),
]


MISTAKES = {"encoder_layer_backward": _ENCODER, "decoder_layer_backward": _DECODER}
