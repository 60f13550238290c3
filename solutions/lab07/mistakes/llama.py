"""Known mistakes in the tasks that put the Llama model together."""

from grader.authoring import Mistake
from solutions.lab06.mistakes.shared import (
    IN_A_STEP,
    at_the_output,
    in_a_block,
    in_cached_attention,
    in_the_scale,
)

_Q = 'rope(split_heads(x @ params["Wq"], n_heads), positions, theta)'
_K = 'rope(split_heads(x @ params["Wk"], n_kv_heads), positions, theta)'
_V = 'split_heads(x @ params["Wv"], n_kv_heads)'
_PLAIN_Q, _PLAIN_K = (text[len("rope(") : -len(", positions, theta)")] for text in (_Q, _K))
_ATTEND = "    heads, _ = "
_ALL_POSITIONS = "np.arange(past + T), theta)"
_SETTINGS = "n_heads, n_kv_heads, theta, cache)"
_THETA_IGNORED = "`theta` is not passed on: the rotations use a fixed value instead."

_THETA_NOT_PASSED = Mistake(
    "theta-not-passed",
    _THETA_IGNORED,
    *({_SETTINGS: f"n_heads, n_kv_heads, {theta}, cache)"} for theta in (1e4, 1e5)),
)

_IN_A_NORM = [
    Mistake(
        "wrong-eps",
        "A norm's eps is not 1e-5.",
        *({'["gamma"])': f'["gamma"], {eps})'} for eps in (1e-6, 1e-8)),
    ),
    Mistake(
        "dict-passed-as-gamma",
        "`rmsnorm` gets a norm's whole dict. It needs the array inside.",
        {'["gamma"]': ""},
    ),
]

MISTAKES = {
    "llama_attention": [
        *in_cached_attention("cache_mask(T, past + T)", 'merge_heads(heads) @ params["Wo"]'),
        *in_the_scale(lambda factor: {"(Q, K, V, ": f"(Q * {factor}, K, V, "}, "Q.shape[3]"),
        Mistake(
            "rope-missing",
            "The queries or the keys are not rotated. Only with both turned does a score depend on "
            "their distance.",
            {_Q: _PLAIN_Q},
            {_K: _PLAIN_K},
            {_Q: _PLAIN_Q, _K: _PLAIN_K},
        ),
        Mistake(
            "values-rotated",
            "The values are rotated too. Positions should affect only the scores.",
            {_V: f"rope({_V}, positions, theta)"},
        ),
        Mistake(
            "positions-restart",
            "New queries or keys get positions from 0, even with a cache. They come after the "
            "cached tokens.",
            {"np.arange(past, past + T)": "np.arange(T)"},
            {"n_heads), positions": "n_heads), np.arange(T)"},
            {"n_kv_heads), positions": "n_kv_heads), np.arange(T)"},
        ),
        Mistake(
            "position-off-by-one",
            "Positions are off by one. After T_past tokens, counted from 0, the next is T_past.",
            *(
                {"np.arange(past, past + T)": f"np.arange(past, past + T) {shift}"}
                for shift in ("+ 1", "+ (past > 0)", "- (past > 0)")
            ),
        ),
        Mistake(
            "one-position-for-all",
            "All new tokens get the same position. Several may arrive at once.",
            {"np.arange(past, past + T)": "np.full(T, past)"},
            {"np.arange(past, past + T)": "np.full(T, past) if past else np.arange(T)"},
        ),
        Mistake(
            "cache-length-from-wrong-axis",
            "The number of earlier tokens is read from the wrong place. It is the time axis of the "
            "cached K, which is (B, n_kv_heads, T_past, Dh).",
            *(
                {"cache[0].shape[2]": length, "cache_mask(T, past + T)": mask}
                for length in (
                    "cache[0].shape[1]",
                    "len(cache[0])",
                    "len(cache)",
                    "cache[0].shape[3]",
                )
                for mask in ("cache_mask(T, K.shape[2])", "cache_mask(T, past + T)")
            ),
        ),
        Mistake(
            "cached-keys-rotated-again",
            "The keys are rotated after joining the cache, so the cached ones turn a second time.",
            {_K: _PLAIN_K, _ATTEND: f"    K = rope(K, {_ALL_POSITIONS}\n{_ATTEND}"},
        ),
        Mistake(
            "unrotated-keys-cached",
            "The new keys go into the cache without their rotation. It should hold rotated keys.",
            {_K: _PLAIN_K, "(Q, K, V, ": f"(Q, rope(K, {_ALL_POSITIONS}, V, "},
            {"(K, V)": "(rope(K, np.r_[np.zeros(past), -positions], theta), V)"},
        ),
        Mistake(
            "theta-not-passed",
            _THETA_IGNORED,
            {"positions, theta)": "positions)"},
            {"positions, theta)": "positions, 1e5)"},
            {"n_kv_heads), positions, theta)": "n_kv_heads), positions)"},
        ),
        Mistake(
            "rope-before-split",
            "The rotation is applied across the whole width. It works within each head, after the "
            "split.",
            {
                text: f'split_heads(rope(x[:, None] @ params["{W}"], positions, theta)[:, 0], {h})'
                for text, W, h in ((_Q, "Wq", "n_heads"), (_K, "Wk", "n_kv_heads"))
            },
        ),
        Mistake(
            "keys-split-like-queries",
            "The keys and values are split into n_heads heads. They have only n_kv_heads.",
            {"], n_kv_heads)": "], n_heads)"},
        ),
        Mistake(
            "repeated-heads-cached",
            "The cache holds a copy of the keys and values for every query head, which throws the "
            "saving away. It should have n_kv_heads heads.",
            {"(K, V)": "tuple(np.repeat(each, n_heads // n_kv_heads, 1) for each in (K, V))"},
            {
                _K: f"np.repeat({_K}, n_heads // n_kv_heads, 1)",
                _V: f"np.repeat({_V}, n_heads // n_kv_heads, 1)",
            },
        ),
        Mistake(
            "heads-not-shared",
            "It attends as if there were a key head for each query head, or just one for all.",
            {"grouped_query_attention(": "attention("},
        ),
        Mistake(
            "positions-end-too-early",
            "The positions run from T_past up to T. They should run up to T_past + T.",
            {"past, past + T)": "past, T)"},
        ),
    ],
    "llama_block": [
        *in_a_block("norm1", "norm2", 'rmsnorm(x1, params["norm2"]["gamma"])'),
        _THETA_NOT_PASSED,
        Mistake(
            "cache-not-passed",
            "The cache does not reach the attention, so the earlier tokens are forgotten.",
            {"theta, cache)": "theta)"},
        ),
        Mistake(
            "old-cache-returned",
            "It returns the cache that came in, not the one that the attention gave back.",
            {"), new_cache": "), cache"},
        ),
        Mistake(
            "layernorm-used",
            "The norms subtract the mean, as LayerNorm does. This block uses RMSNorm.",
            {"rmsnorm(": "layernorm(", '["gamma"])': '["gamma"], 0)'},
        ),
        Mistake(
            "gate-and-up-swapped",
            "`W_gate` and `W_up` reach `swiglu` in each other's place.",
            {'**params["ffn"]': '*(params["ffn"][k] for k in ("W_up", "W_gate", "W_down"))'},
        ),
        Mistake(
            "post-ln",
            "The norms come after the residual sums. Llama normalises before each sublayer.",
            {
                "normed = ": "normed = x; ",
                "x + attended": 'rmsnorm(x + attended, params["norm1"]["gamma"])',
                "x1 + swiglu(rmsnorm(x1,": 'rmsnorm(x1 + swiglu(x1, **params["ffn"]),',
                ', **params["ffn"]), new_cache': ", new_cache",
            },
        ),
        *_IN_A_NORM,
    ],
    "llama_step": [
        *at_the_output('rmsnorm(last, params["norm_f"]["gamma"])', "last", "norm_f"),
        *IN_A_STEP,
        _THETA_NOT_PASSED,
        Mistake(
            "positions-added",
            "A sinusoidal table is added to the token vectors. Here positions enter only through "
            "RoPE.",
            {'params["wte"][tokens]': 'embed_with_positions(tokens, params["wte"])'},
            {"[tokens]": '[tokens] + pos_enc(tokens.shape[1], params["wte"].shape[1])'},
        ),
        Mistake(
            "layernorm-used",
            "The last norm subtracts the mean, as LayerNorm does. It is an RMSNorm.",
            {"rmsnorm(": "layernorm(", '["gamma"])': '["gamma"], 0)'},
        ),
        Mistake(
            "only-last-token-fed",
            "With a cache, only the last of `tokens` is used. All of them are new.",
            {"[tokens]": "[tokens[:, -1:] if caches else tokens]"},
        ),
        *_IN_A_NORM,
    ],
}
