"""Known mistakes in the GPT-2 tasks."""

from grader.authoring import Mistake
from solutions.lab06.mistakes.shared import (
    IN_A_MAPPING,
    IN_A_STEP,
    at_the_output,
    in_a_block,
    in_cached_attention,
    in_the_scale,
)

_SPLIT_W = 'np.split(tensors[f"{at}.attn.c_attn.weight"], 3, axis=1)'
_SPLIT_B = 'np.split(tensors[f"{at}.attn.c_attn.bias"], 3)'
_KEEP = "np.arange(Tk) <= positions[:, None]"
_NEW_ROWS = 'params["wpe"][past : past + tokens.shape[1]]'


def _relu_in_ffn(owner: str) -> Mistake:
    normed = f'layernorm(x1, **{owner}["ln2"])'
    return Mistake(
        "relu-in-ffn",
        "The FFN uses ReLU, which is the default of `positionwise_ffn`. GPT-2 uses GELU.",
        {f'ffn({normed}, **{owner}["ffn"])': f'positionwise_ffn({normed}, {owner}["ffn"])'},
    )


def _queries_times(factor: str) -> dict[str, str]:
    scaled = f'v * {factor} if k[1] == "q" else v'
    return {'params["attn"]': f'{{k: {scaled} for k, v in params["attn"].items()}}'}


def _positions(rows: str) -> list[Mistake]:
    return [
        Mistake(
            "no-positions",
            "No position vectors are added, so the model cannot tell where a token stands.",
            {f" + {rows}": ""},
        ),
        Mistake(
            "sinusoidal-positions",
            "It adds the sinusoidal table. GPT-2 learned its own, `wpe`.",
            {'params["wpe"]': 'pos_enc(*params["wpe"].shape)'},
            {
                'params["wpe"]': 'pos_enc(*params["wpe"].shape)',
                "[tokens]": '[tokens] * math.sqrt(params["wte"].shape[1])',
            },
            {'params["wte"][tokens]': 'embed_with_positions(tokens, params["wte"])'},
        ),
        Mistake(
            "positions-by-token-id",
            "`wpe` is indexed with the token ids. Its rows stand for positions.",
            {rows: 'params["wpe"][tokens]'},
        ),
    ]


MISTAKES = {
    "gpt2_params": [
        *IN_A_MAPPING,
        Mistake(
            "matrices-transposed",
            "Matrices are transposed. GPT-2 already stores them as (in, out).",
            {'key: tensors[f"{name}.weight"]': 'key: tensors[f"{name}.weight"].T'},
            {_SPLIT_W: f"[W.T for W in {_SPLIT_W}]"},
            {
                'key: tensors[f"{name}.weight"]': 'key: tensors[f"{name}.weight"].T',
                _SPLIT_W: f"[W.T for W in {_SPLIT_W}]",
            },
        ),
        Mistake(
            "qkv-split-by-rows",
            "The fused matrix is cut along its rows. Wq, Wk and Wv lie side by side in it.",
            {", 3, axis=1)": ", 3)"},
            {"np.split": "np.array_split", ", 3, axis=1)": ", 3)"},
        ),
        Mistake(
            "qkv-reshaped",
            "`c_attn` is taken apart by a reshape or a stride that mixes its columns. Each "
            "of the three is D neighbouring columns.",
            {_SPLIT_W: '(W := tensors[f"{at}.attn.c_attn.weight"]).reshape(3, len(W), -1)'},
            {_SPLIT_B: 'tensors[f"{at}.attn.c_attn.bias"].reshape(-1, 3).T'},
            {
                _SPLIT_W: '[tensors[f"{at}.attn.c_attn.weight"][:, i::3] for i in range(3)]',
                _SPLIT_B: '[tensors[f"{at}.attn.c_attn.bias"][i::3] for i in range(3)]',
            },
        ),
        Mistake(
            "qkv-order",
            "The thirds of `c_attn` go to the wrong keys. Their order is query, key, value, in the "
            "matrix and in the bias.",
            {"Wq, Wk, Wv =": "Wk, Wq, Wv =", "bq, bk, bv =": "bk, bq, bv ="},
            {"Wq, Wk, Wv =": "Wq, Wv, Wk =", "bq, bk, bv =": "bq, bv, bk ="},
            {"Wq, Wk, Wv =": "Wq, Wv, Wk ="},
            {"bq, bk, bv =": "bq, bv, bk ="},
            {'"bv": bv': '"bv": bk'},
        ),
        Mistake(
            "qkv-bias-not-split",
            "The fused bias is not cut up. It holds bq, bk and bv, one after another.",
            {_SPLIT_B: '[tensors[f"{at}.attn.c_attn.bias"]] * 3'},
        ),
        Mistake(
            "mask-taken-for-bias",
            "`h.N.attn.bias` is used as a bias. Despite its name, it is a stored causal mask.",
            {'c_proj", "o")': 'c_proj", "o") | {"bo": tensors[f"{at}.attn.bias"]}'},
            {"attn.c_attn.bias": "attn.bias"},
        ),
        Mistake(
            "wrong-c-proj",
            "The two layers named `c_proj` are mixed up. One is in `attn`, the other in `mlp`.",
            {"attn.c_proj": "mlp.c_proj"},
            {"mlp.c_proj": "attn.c_proj"},
            {'c_proj", "o")': 'c_proj", "o") | {"bo": tensors[f"{at}.mlp.c_proj.bias"]}'},
            {'c_proj", "2")': 'c_proj", "2") | {"b2": tensors[f"{at}.attn.c_proj.bias"]}'},
        ),
        Mistake(
            "one-norm-for-both",
            "`ln1` and `ln2` are filled from the same norm of the checkpoint.",
            {"ln_2": "ln_1"},
            {"ln_1": "ln_2"},
        ),
    ],
    "gpt2_block": [
        *in_a_block("ln1", "ln2", 'layernorm(x1, **params["ln2"])'),
        *in_the_scale(_queries_times, "x.shape[2] / n_heads"),
        _relu_in_ffn("params"),
        Mistake(
            "no-causal-mask",
            "Later tokens are visible to earlier ones. This block must make its own causal mask.",
            {"n_heads, mask)": "n_heads)"},
        ),
        Mistake(
            "mask-for-batch-size",
            "The causal mask is built for the batch size. The length is the middle axis of `x`.",
            {"x.shape[1]": "len(x)"},
        ),
        Mistake(
            "attention-biases-dropped",
            "The attention leaves out its biases, as lab 01's did. GPT-2 has them.",
            {'params["attn"]': '{k: v * (k[0] == "W") for k, v in params["attn"].items()}'},
        ),
        Mistake(
            "only-query-normalised",
            "Only the queries come from the normalised input. The keys and values must too.",
            {"(normed, normed, normed": "(normed, x, x"},
        ),
        Mistake(
            "post-ln",
            "The norms come after the residual sums, as in lab 02. GPT-2 normalises before each "
            "sublayer.",
            'return encoder_layer(x, params, n_heads, causal_mask(x.shape[1]), "gelu")',
            "return encoder_layer(x, params, n_heads, causal_mask(x.shape[1]))",
        ),
        Mistake(
            "lab01-attention",
            "`mha_forward` from lab 01 takes no biases. GPT-2 needs the attention of lab 02.",
            "return transformer_block_forward(x, params, n_heads, causal_mask(x.shape[1]))",
        ),
        Mistake(
            "pair-not-unpacked",
            "The attention returns two things, and both are added to `x`. Unpack them first.",
            {"attended, A =": "attended = A ="},
        ),
    ],
    "gpt2_forward": [
        *_positions('params["wpe"][:T]'),
        *at_the_output('layernorm(x, **params["ln_f"])', "x", "ln_f"),
        Mistake(
            "one-position-for-all",
            "Every token gets the same row of `wpe`. Each of the first T rows is needed.",
            {"[:T]": "[T]"},
            {"[:T]": "[T - 1]"},
            {"[:T]": "[0]"},
        ),
        Mistake(
            "positions-from-one",
            "Positions are counted from 1. The first token takes row 0 of `wpe`.",
            {"[:T]": "[np.arange(1, T + 1)]"},
            {"[:T]": "[1 : T + 1]"},
        ),
        Mistake(
            "positions-along-batch",
            "The number of positions is read from the batch axis. `tokens` is (B, T).",
            {"tokens.shape[1]": "len(tokens)"},
        ),
        Mistake(
            "norm-after-every-block",
            "`ln_f` is applied after every block. It comes once, after the last.",
            {
                'return layernorm(x, **params["ln_f"])': "return x",
                "maps.append(A)": 'maps.append(A); x = layernorm(x, **params["ln_f"])',
            },
        ),
        Mistake(
            "last-position-only",
            "It returns the last position's logits. This function returns those of all positions.",
            {"layernorm(x,": "layernorm(x[:, -1],"},
        ),
        Mistake(
            "only-last-map",
            "Only the last block's attention weights are returned. List those of every block.",
            {".T, maps": ".T, A"},
            {".T, maps": ".T, [A]"},
        ),
        Mistake(
            "only-first-block",
            "Only the first block runs. Is the `return` inside the loop?",
            {'params["blocks"]': 'params["blocks"][:1]'},
        ),
        Mistake(
            "whole-position-table",
            "All P rows of `wpe` are added. Only the first T are needed.",
            {"[:T]": ""},
        ),
        Mistake(
            "residual-added-again",
            "A block's input is added to its output. The block has done that already.",
            {"x, A =": "y, A =", "maps.append(A)": "maps.append(A); x = x + y"},
        ),
        Mistake(
            "final-norm-first",
            "`ln_f` is applied before the blocks. It comes after the last.",
            {
                'return layernorm(x, **params["ln_f"])': "return x",
                "maps = []": 'maps = []; x = layernorm(x, **params["ln_f"])',
            },
        ),
        Mistake(
            "wrong-eps",
            "The last norm's eps is not 1e-5.",
            *({'["ln_f"])': f'["ln_f"], eps={eps})'} for eps in (1e-6, 1e-12)),
        ),
    ],
    "cache_mask": [
        Mistake(
            "mask-anchored-top-left",
            "The triangle starts in the top left corner, as if the first query stood at position "
            "0. The queries are the last Tq positions.",
            {"np.arange(Tk - Tq, Tk)": "np.arange(Tq)"},
        ),
        Mistake(
            "own-key-hidden",
            "Each query sees one key too few: its own is hidden.",
            {"<=": "<"},
        ),
        Mistake(
            "one-key-ahead",
            "Each query sees one key too many: that of the next token.",
            {"positions[:, None]": "positions[:, None] + 1"},
        ),
        Mistake(
            "mask-inverted",
            "The mask is inverted. 1 or True marks the keys that a query may see.",
            {"<=": ">"},
        ),
        Mistake(
            "future-kept",
            "Each query sees itself and the keys after it. It should see those before it.",
            {"<=": ">="},
        ),
        Mistake(
            "offset-sign",
            "The diagonal is shifted the wrong way: by Tq - Tk instead of by the cache's length.",
            {"np.arange(Tk - Tq, Tk)": "np.arange(Tq) + Tq - Tk"},
        ),
        Mistake(
            "all-visible-with-cache",
            "With a cache, nothing is hidden. New tokens must not see the new tokens after them.",
            {_KEEP: f"({_KEEP}) | (Tq < Tk)"},
        ),
        Mistake(
            "cache-hidden",
            "The cached keys are hidden. Every new token may see all of them.",
            {_KEEP: f"({_KEEP}) & (np.arange(Tk) >= Tk - Tq)"},
        ),
        Mistake(
            "additive-mask",
            "It holds 0 and a large negative number, for adding to scores. Our masks hold 1 to "
            "keep and 0 to hide.",
            *({f"({_KEEP})": f"np.where({_KEEP}, 0, {fill})"} for fill in ("-1e9", "-np.inf")),
        ),
        Mistake(
            "offset-not-cache-length",
            "The diagonal is shifted by the wrong amount. It should be the cache's length.",
            *(
                {"np.arange(Tk - Tq, Tk)": f"np.arange(Tq) + {shift}"}
                for shift in ("Tq", "Tk", "1")
            ),
            "return np.tri(Tq, Tk + Tq, Tk)[None, None]",
        ),
    ],
    "cached_attention": [
        *in_cached_attention(
            "cache_mask(Q.shape[2], K.shape[2])",
            'linear(merge_heads(heads), params["Wo"], params["bo"])',
        ),
        Mistake(
            "attention-biases-dropped",
            "One or more of the four biases is left out.",
            *({f'params["b{part}"]': "0" for part in parts} for parts in ("qkvo", "qkv", *"qkvo")),
        ),
        Mistake(
            "values-from-key-weights",
            "The values are projected with the keys' matrix or bias.",
            {'"Wv"': '"Wk"', '"bv"': '"bk"'},
            {'"Wv"': '"Wk"'},
            {'"bv"': '"bk"'},
        ),
    ],
    "gpt2_step": [
        *_positions(_NEW_ROWS),
        *at_the_output('layernorm(last, **params["ln_f"])', "last", "ln_f"),
        *in_a_block("ln1", "ln2", 'layernorm(x1, **block["ln2"])'),
        *IN_A_STEP,
        _relu_in_ffn("block"),
        Mistake(
            "positions-restart",
            "The new tokens get positions from 0, even with a cache. They come after the cached "
            "tokens.",
            {"caches[0][0].shape[2]": "0"},
        ),
        Mistake(
            "cache-length-from-wrong-axis",
            "The number of earlier tokens is read from the wrong place. It is the time axis of a "
            "cached K, which is (B, h, T_past, Dh).",
            *({"shape[2]": f"shape[{axis}]"} for axis in (0, 1, 3)),
            {"caches[0][0].shape[2]": "len(caches)"},
            {"caches[0][0].shape[2]": "len(caches[0])"},
        ),
        Mistake(
            "position-off-by-one",
            "With a cache, positions are off by one. After T_past tokens, counted from 0, the next "
            "position is T_past.",
            {"shape[2]": "shape[2] + 1"},
            {"shape[2]": "shape[2] - 1"},
        ),
        Mistake(
            "one-position-for-all",
            "All new tokens get the same position. Several may arrive at once.",
            {_NEW_ROWS: 'params["wpe"][past]'},
            {_NEW_ROWS: f'(params["wpe"][past] if past else {_NEW_ROWS})'},
        ),
        Mistake(
            "only-last-token-fed",
            "With a cache, only the last of `tokens` is used. All of them are new.",
            {"    x = params": "    tokens = tokens[:, -1:] if past else tokens\n    x = params"},
        ),
        Mistake(
            "positions-end-too-early",
            "The slice of `wpe` runs from T_past up to T. It should run up to T_past + T.",
            {"past : past + ": "past : "},
        ),
        Mistake(
            "attends-to-new-tokens-only",
            "The caches grow, but the new tokens attend only to each other. `gpt2_block` and "
            "`multi_head_attention` know nothing of a cache.",
            {"x1 = x + attended": 'x1 = x + cached_attention(normed, block["attn"], n_heads)[0]'},
        ),
    ],
}
