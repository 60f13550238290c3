"""Right answers to lab 02, written differently from the reference."""

from grader.authoring import Rewrite

_DRAW = "rng.random(x.shape) >= p"

# Dropout, LayerNorm and the exact GELU as someone might write them inside a later task.
INLINE_PARTS = """
        def drop(v):
            return v if rng is None else v * rng.binomial(1, 1 - p, v.shape) / (1 - p)

        def norm(v, ln):
            spread = np.sqrt(v.var(-1, keepdims=True) + 1e-5)
            return (v - v.mean(-1, keepdims=True)) / spread * ln["gamma"] + ln["beta"]

        def feed(v, f):
            z = v @ f["W1"] + f["b1"]
            if activation == "gelu":
                z = z * (1 + np.vectorize(math.erf)(z / math.sqrt(2))) / 2
            else:
                z = z.clip(0)
            return drop(z) @ f["W2"] + f["b2"]
"""

VARIANTS: dict[str, list[Rewrite]] = {
    "relu": [
        "return np.where(x > 0, x, 0.0)",
        "return x * (x > 0)",
        "return (x + np.abs(x)) / 2",
        """
        y = x.copy()
        y[y < 0] = 0
        return y
        """,
    ],
    "linear": [
        "return x @ W + b",
        'return np.einsum("...i,io->...o", x, W) + b',
        "return np.stack([(x * column).sum(-1) + bias for column, bias in zip(W.T, b)], axis=-1)",
    ],
    "dropout": [
        {_DRAW: "rng.binomial(1, 1 - p, x.shape)", " or p == 0": ""},
        {_DRAW: "rng.choice([0, 1], size=x.shape, p=[p, 1 - p])"},
        {_DRAW: "rng.uniform(size=x.shape[::-1]).T < 1 - p"},
        {_DRAW: "rng.random(x.size, dtype=np.float32).reshape(x.shape) > p"},
        {_DRAW: "np.random.default_rng(rng.integers(2**32)).random(x.shape) > p"},
        {_DRAW: "rng.spawn(1)[0].random(x.shape) > p"},
        """
        y = np.array(x, dtype=np.float32)
        if rng is not None:
            for index in np.ndindex(y.shape):
                y[index] = 0 if rng.random() < p else y[index] / (1 - p)
        return y
        """,
    ],
    "embed_with_positions": [
        "return E[tokens] * E.shape[1] ** 0.5 + pos_enc(5000, E.shape[1])[: tokens.shape[1]]",
        """
        one_hot = np.eye(len(E))[tokens]
        return one_hot @ (np.sqrt(E.shape[-1]) * E) + pos_enc(tokens.shape[-1], E.shape[-1])[None]
        """,
        """
        T, D = tokens.shape[1], E.shape[1]
        x = E[tokens].astype(np.float32) * np.float32(np.sqrt(D))
        rates = np.exp(np.arange(0, D, 2, dtype=np.float32) * np.float32(-math.log(1e4) / D))
        angles = np.arange(T, dtype=np.float32)[:, None] * rates
        x[..., 0::2] += np.sin(angles)
        x[..., 1::2] += np.cos(angles)
        return x
        """,
    ],
    "multi_head_attention": [
        # bk shifts a whole row of scores, which the softmax ignores.
        {'params["bk"]': '0 * params["bk"]'},
        """
        def project(x, part):
            y = x @ params["W" + part] + params["b" + part]
            return y.reshape(*x.shape[:2], n_heads, -1)

        Q, K, V = project(query, "q"), project(key, "k"), project(value, "v")
        scores = np.einsum("bqhd,bkhd->bhqk", Q, K) * Q.shape[-1] ** -0.5
        if mask is not None:
            scores = scores + (1.0 - mask) * -1e9
        A = np.exp(scores - scores.max(-1, keepdims=True))
        A /= A.sum(-1, keepdims=True) + 1e-9
        merged = np.einsum("bhqk,bkhd->bqhd", A, V).reshape(query.shape)
        return merged @ params["Wo"] + params["bo"], A
        """,
        """
        B, Tq, D = query.shape
        A, Y = np.zeros((B, n_heads, Tq, key.shape[1])), np.zeros(query.shape) + params["bo"]
        keep = np.broadcast_to(1 if mask is None else mask, A.shape)
        for head, own in enumerate(np.split(np.arange(D), n_heads)):
            Q, K, V = (
                x @ params["W" + part][:, own] + params["b" + part][own]
                for x, part in zip((query, key, value), "qkv")
            )
            scores = Q @ K.transpose(0, 2, 1) / np.sqrt(len(own))
            A[:, head] = softmax(np.where(keep[:, head] == 0, -np.inf, scores))
            Y += A[:, head] @ V @ params["Wo"][own]
        return [Y, A]
        """,
    ],
    "positionwise_ffn": [
        INLINE_PARTS + "        return feed(x, params)",
        """
        z = x @ params["W1"] + params["b1"]
        hidden = dropout(gelu(z), p, rng) if activation == "gelu" else relu(dropout(z, p, rng))
        return np.dot(hidden, params["W2"]) + params["b2"]
        """,
        """
        rows = []
        for vector in x.reshape(-1, x.shape[-1]):
            hidden = {"relu": relu, "gelu": gelu}[activation](vector @ params["W1"] + params["b1"])
            rows.append(dropout(hidden, p, rng) @ params["W2"] + params["b2"])
        return np.reshape(rows, x.shape)
        """,
    ],
    "add_norm": [
        INLINE_PARTS + "        return norm(drop(sublayer_out) + x, params)",
        """
        if rng is not None and p > 0:
            sublayer_out = np.where(rng.uniform(size=x.shape) < p, 0, sublayer_out / (1 - p))
        return layernorm(x + sublayer_out, **params)
        """,
        """
        items = [one + dropout(out, p, rng) for one, out in zip(x, sublayer_out)]
        return layernorm(np.float32(items), params["gamma"], params["beta"], 1e-5)
        """,
    ],
    "encoder_layer": [
        INLINE_PARTS
        + """
        attended, A = multi_head_attention(x, x, x, params["attn"], n_heads, mask)
        x = norm(x + drop(attended), params["ln1"])
        return norm(x + drop(feed(x, params["ffn"])), params["ln2"]), A
        """,
        """
        first, second = (1, 1) if rng is None else dropout(np.ones((2, *x.shape)), p, rng)
        out, A = multi_head_attention(x, x, x, params["attn"], n_heads, mask=mask)
        x = layernorm(x + first * out, **params["ln1"])
        out = positionwise_ffn(x, params["ffn"], activation=activation, p=p, rng=rng)
        return layernorm(x + second * out, **params["ln2"]), A
        """,
        {
            "add_norm(x, attended,": "add_norm(x, dropout(attended, p, rng),",
            '"ln1"], p, rng': '"ln1"]',
        },
    ],
    "encoder": [
        """
        if not layers:
            return x, []
        y, A = encoder_layer(x, layers[0], n_heads, mask, activation, p, rng)
        y, later = encoder(y, layers[1:], n_heads, mask, activation, p, rng)
        return y, [A, *later]
        """,
        INLINE_PARTS
        + """
        maps = [None] * len(layers)
        for i, each in enumerate(layers):
            attended, maps[i] = multi_head_attention(x, x, x, each["attn"], n_heads, mask)
            x = norm(x + drop(attended), each["ln1"])
            x = norm(x + drop(feed(x, each["ffn"])), each["ln2"])
        return x, tuple(maps)
        """,
        {"activation, p, rng": "activation, p, rng and np.random.default_rng(rng.integers(2**63))"},
    ],
    "block_stack": [
        """
        if not blocks:
            return x
        below = block_stack(x, blocks[:-1], n_heads, attn_mask)
        return transformer_block_forward(below, blocks[-1], n_heads, attn_mask)[0]
        """,
        """
        for each in blocks:
            normed = layernorm(x, **each["ln1"])
            x = x + mha_forward(normed, **each["attn"], n_heads=n_heads, mask=attn_mask)[0]
            x = x + ffn(layernorm(x, **each["ln2"]), **each["ffn"])
        return x
        """,
        """
        y = x.astype(np.float32)
        for i in range(len(blocks)):
            y[:] = transformer_block_forward(y, blocks[i], n_heads, attn_mask=attn_mask)[0]
        return y
        """,
    ],
}
