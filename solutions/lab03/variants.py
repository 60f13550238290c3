"""Right answers to lab 03, written differently from the reference."""

from grader.authoring import Rewrite
from solutions.lab02.variants import INLINE_PARTS

_UNIFORM = "rng.uniform(-limit, limit, size=(fan_in, fan_out))"
_WEIGHTS = "xavier_uniform(fan_in, fan_out, rng)"

_INLINE_LAYER = (
    INLINE_PARTS
    + """
        def layer(x, w):
            out, A = multi_head_attention(x, x, x, w["self_attn"], n_heads, self_mask)
            x = norm(x + drop(out), w["ln1"])
            out, C = multi_head_attention(x, memory, memory, w["cross_attn"], n_heads, memory_mask)
            x = norm(x + drop(out), w["ln2"])
            return norm(x + drop(feed(x, w["ffn"])), w["ln3"]), A, C
"""
)

VARIANTS: dict[str, list[Rewrite]] = {
    "token_padding_mask": [
        "return (tokens != pad_id).astype(int).reshape(len(tokens), 1, 1, -1)",
        "return np.expand_dims(np.where(tokens == pad_id, 0.0, 1.0), (1, 2))",
        "return np.array([[[[token != pad_id for token in row]]] for row in tokens])",
    ],
    "decoder_mask": [
        "return token_padding_mask(tokens, pad_id) * np.tri(tokens.shape[1])",
        "return np.tril(np.repeat(token_padding_mask(tokens, pad_id), tokens.shape[1], axis=2))",
        """
        B, T = tokens.shape
        mask = np.zeros((B, 1, T, T), dtype=int)
        for b, q, k in np.ndindex(B, T, T):
            mask[b, 0, q, k] = k <= q and tokens[b, k] != pad_id
        return mask
        """,
    ],
    "xavier_uniform": [
        {_UNIFORM: "(2 * rng.random((fan_out, fan_in)).T - 1) * limit"},
        {_UNIFORM: "(rng.random((fan_in, fan_out), dtype=np.float32) - 0.5) * (2 * limit)"},
        {
            _UNIFORM: "rng.choice([-limit, limit], (fan_in, fan_out))"
            " * rng.random((fan_in, fan_out))"
        },
        """
        a = 6**0.5 / (fan_in + fan_out) ** 0.5
        return np.array([[rng.uniform(-a, a) for _ in range(fan_out)] for _ in range(fan_in)])
        """,
    ],
    "decoder_layer": [
        _INLINE_LAYER + "        return layer(x, params)",
        """
        maps = []
        for name, ln, mask in (("self_attn", "ln1", self_mask), ("cross_attn", "ln2", memory_mask)):
            source = x if name == "self_attn" else memory
            out, A = multi_head_attention(x, source, source, params[name], n_heads, mask=mask)
            x = layernorm(x + dropout(out, p, rng), **params[ln])
            maps.append(A)
        out = positionwise_ffn(x, params["ffn"], activation=activation, p=p, rng=rng)
        return [add_norm(x, out, params["ln3"], p=p, rng=rng), *maps]
        """,
        {"add_norm(x1, read,": "add_norm(dropout(read, p, rng), x1,", '"ln2"], p, rng': '"ln2"]'},
    ],
    "decoder": [
        _INLINE_LAYER
        + """
        results = [(x,)]
        for each in layers:
            results.append(layer(results[-1][0], each))
        outputs, self_maps, cross_maps = zip(*results[1:])
        return outputs[-1], self_maps, cross_maps
        """,
        """
        if not layers:
            return x, [], []
        shared = n_heads, self_mask, memory_mask, activation, p, rng
        x, self_maps, cross_maps = decoder(x, memory, layers[:-1], *shared)
        y, A, C = decoder_layer(x, memory, layers[-1], *shared)
        return y, self_maps + [A], cross_maps + [C]
        """,
        {"activation, p, rng": "activation, p, rng and rng.spawn(1)[0]"},
    ],
    "init_transformer": [
        {_WEIGHTS: "np.float32(xavier_uniform(fan_out, fan_in, rng).T)"},
        {_WEIGHTS: "xavier_uniform(fan_in, fan_out, rng.spawn(1)[0])"},
        """
        def fill(shapes):
            made = {}
            for key, shape in shapes.items():
                if len(shape) == 2:
                    made[key] = (rng.random(shape) * 2 - 1) * np.sqrt(6 / sum(shape))
                else:
                    made[key] = np.full(shape, int(key == "gamma"))
            return made

        D, F = d_model, d_ff
        attn = {k + part: (D, D) if k == "W" else (D,) for k in "bW" for part in "ovkq"}
        ln = {"beta": (D,), "gamma": (D,)}
        feed = {"W2": (F, D), "W1": (D, F), "b1": (F,), "b2": (D,)}
        both = {"ffn": feed, "ln1": ln, "ln2": ln}
        plans = {
            "decoder": both | {"ln3": ln, "cross_attn": attn, "self_attn": attn},
            "encoder": both | {"attn": attn},
        }
        params = {"out": fill({"W": (D, tgt_vocab), "b": (tgt_vocab,)})}
        for side, plan in plans.items():
            params[side] = [{key: fill(plan[key]) for key in plan} for _ in range(n_layers)]
        return params | fill({"tgt_embed": (tgt_vocab, D), "src_embed": (src_vocab, D)})
        """,
    ],
    "count_parameters": [
        """
        total, waiting = 0, [params]
        while waiting:
            item = waiting.pop()
            if isinstance(item, np.ndarray):
                total += np.prod(item.shape)
            else:
                waiting.extend(item.values() if isinstance(item, dict) else item)
        return total
        """,
        """
        if hasattr(params, "shape"):
            return len(params.ravel())
        return sum(map(count_parameters, params.values() if hasattr(params, "keys") else params))
        """,
        {"params.values()": "[params[key] for key in sorted(params)]", "list)": "(list, tuple))"},
    ],
    "transformer_forward": [
        {"token_padding_mask(src, pad_id)": "1.0 * (src != pad_id)[:, None, None]"},
        """
        def start(tokens, E):
            x = E[tokens] * np.sqrt(E.shape[1]) + np.float32(pos_enc(tokens.shape[1], E.shape[1]))
            return x if rng is None else x * rng.choice([0, 1 / (1 - p)], x.shape, p=[p, 1 - p])

        y, x = start(tgt, params["tgt_embed"]), start(src, params["src_embed"])
        seen = token_padding_mask(src, pad_id)
        for each in params["encoder"]:
            x = encoder_layer(x, each, n_heads, seen, p=p, rng=rng)[0]
        for each in params["decoder"]:
            y = decoder_layer(y, x, each, n_heads, decoder_mask(tgt, pad_id), seen, p=p, rng=rng)[0]
        return y @ params["out"]["W"] + params["out"]["b"]
        """,
        {'params["out"]["b"])': 'params["out"]["b"]) * (tgt != pad_id)[..., None]'},
    ],
    "greedy_decode": [
        {"ids[-1] == eos_id": "ids[-1] in (eos_id, pad_id)"},  # a generated pad is never graded
        """
        tgt = np.array([[bos_id]])
        while tgt.shape[1] <= max_len and tgt[0, -1] != eos_id:
            logits = transformer_forward(src.reshape(1, -1), tgt, params, n_heads, pad_id=pad_id)
            tgt = np.hstack([tgt, softmax(logits[:, -1:]).argmax(-1)])
        return list(tgt[0, 1:])
        """,
        """
        seen = token_padding_mask(src[None], pad_id)
        x = embed_with_positions(src[None], params["src_embed"])
        memory, out = encoder(x, params["encoder"], n_heads, seen)[0], []
        while len(out) < max_len and eos_id not in out:
            y = embed_with_positions(np.array([[bos_id, *out]]), params["tgt_embed"])
            y = decoder(y, memory, params["decoder"], n_heads, causal_mask(len(out) + 1), seen)[0]
            out.append(np.argmax(linear(y[0, -1], **params["out"])))
        return out
        """,
        """
        tgt = np.full((1, max_len + 1), pad_id)
        tgt[0, 0] = bos_id
        for t in range(max_len):
            logits = transformer_forward(src[None], tgt, params, n_heads, pad_id)
            tgt[0, t + 1] = logits[0, t].argmax()
            if tgt[0, t + 1] == eos_id:
                break
        return tgt[0, 1 : t + 2].tolist()
        """,
    ],
}
