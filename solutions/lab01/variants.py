"""Right answers to lab 01, written differently from the reference."""

from grader.authoring import Rewrite

_FILL = "np.where(mask, scores, -1e9)"

VARIANTS: dict[str, list[Rewrite]] = {
    "softmax": [
        "return np.exp(x - np.logaddexp.reduce(x, axis=axis, keepdims=True))",
        """
        def one_row(row):
            top = max(row)
            exps = [math.exp(score - top) for score in row]
            return np.array(exps) / sum(exps)

        return np.apply_along_axis(one_row, axis, x)
        """,
        """
        z = np.moveaxis(np.array(x, dtype=np.float32), axis, 0)
        z -= z.max(0)
        return np.moveaxis(np.exp(z - np.log(np.exp(z).sum(0))), 0, axis)
        """,
        {"exps.sum(axis=axis, keepdims=True)": "(exps.sum(axis=axis, keepdims=True) + 1e-8)"},
    ],
    "layernorm": [
        """
        mean, std = np.mean(x, -1)[..., None], np.std(x, -1)[..., None]
        return (x - mean) * (std**2 + eps) ** -0.5 * gamma + beta
        """,
        """
        out = np.empty(x.shape)
        for index in np.ndindex(x.shape[:-1]):
            out[index] = (x[index] - x[index].mean()) / math.sqrt(x[index].var() + eps)
        return out * gamma + beta
        """,
        """
        x = x.astype(np.float32)
        mean = x.mean(-1, keepdims=True)
        var = (x * x).mean(-1, keepdims=True) - mean * mean
        return beta + gamma * ((x - mean) / np.sqrt(var + eps))
        """,
    ],
    "gelu": [
        "return x / 2 * (1 + np.tanh(0.7979 * (x + 0.04472 * x**3)))",
        "return x / (1 + np.exp(-2 * np.sqrt(2 / np.pi) * x * (1 + 0.044715 * x**2)))",
        "return np.reshape([v * math.erfc(-v / 1.414) / 2 for v in x.flat], x.shape)",
        {"math.sqrt(2 / math.pi)": "0.7978", "0.044715": "0.04471"},
        {"0.044715": "0.0447", "math.pi": "3.1416"},
    ],
    "pos_enc": [
        """
        table = np.zeros((T, D))
        for pos in range(T):
            for i in range(0, D, 2):
                table[pos, i] = math.sin(pos / 10000 ** (i / D))
                table[pos, i + 1] = math.cos(pos / 10000 ** (i / D))
        return table
        """,
        """
        rates = np.exp(np.arange(0, D, 2, dtype=np.float32) * np.float32(-math.log(10000) / D))
        angles = np.outer(np.arange(T, dtype=np.float32), rates)
        return np.stack([np.sin(angles), np.cos(angles)], axis=-1).reshape(T, D)
        """,
        """
        column = np.arange(D)
        rates = 1e-4 ** ((column - column % 2) / D)
        return np.sin(np.outer(range(T), rates) + column % 2 * np.pi / 2)
        """,
    ],
    "embed": [
        "return np.take(E, tokens, axis=0)",
        "return np.eye(len(E))[tokens] @ E",
        "return np.array([[E[token] for token in row] for row in tokens], dtype=np.float32)",
    ],
    "causal_mask": [
        "return np.tri(T).reshape(1, 1, T, T)",
        "return (np.arange(T)[:, None] >= np.arange(T))[np.newaxis, np.newaxis]",
        "return np.array([[[[int(k <= q) for k in range(T)] for q in range(T)]]])",
        "return 1 - np.triu(np.ones((1, 1, T, T), dtype=np.uint8), k=1)",
    ],
    "padding_mask": [
        """
        mask = np.zeros((len(lengths), 1, 1, T))
        for b, length in enumerate(lengths):
            mask[b, 0, 0, :length] = 1
        return mask
        """,
        "return (lengths.reshape(-1, 1, 1, 1) > np.arange(T)).astype(int)",
        "return np.tri(T, dtype=np.float32)[lengths - 1][:, None, None]",
    ],
    "split_heads": [
        "return np.stack(np.split(x, n_heads, axis=-1), axis=1)",
        "return x.reshape(*x.shape[:2], n_heads, -1).swapaxes(1, 2).copy()",
        """
        Dh = x.shape[2] // n_heads
        return np.array([[item[:, i * Dh : (i + 1) * Dh] for i in range(n_heads)] for item in x])
        """,
    ],
    "merge_heads": [
        "return np.concatenate([x[:, i] for i in range(x.shape[1])], axis=-1)",
        "return np.einsum('bhtd->bthd', x).reshape(len(x), x.shape[2], -1)",
        "return np.array([np.hstack(list(item)) for item in x])",
    ],
    "attention": [
        {_FILL: "np.where(mask == 0, -np.inf, scores)"},
        {_FILL: "scores + (1 - mask) * -1e4"},
        {_FILL: "scores * mask - 1e9 * (1 - mask)"},
        {_FILL: "scores + np.where(mask, 0, np.finfo(scores.dtype).min)"},
        """
        Q, K, V = (part.astype(np.float32) for part in (Q, K, V))
        scores = np.einsum("bhqd,bhkd->bhqk", Q * Q.shape[-1] ** -0.5, K)
        if mask is not None:
            scores[~np.broadcast_to(mask.astype(bool), scores.shape)] = -1e4
        A = np.exp(scores - scores.max(-1, keepdims=True))
        A /= A.sum(-1, keepdims=True) + 1e-9
        return np.einsum("bhqk,bhkd->bhqd", A, V), A
        """,
        """
        A = np.zeros(Q.shape[:3] + K.shape[2:3])
        keep = np.broadcast_to(True if mask is None else mask != 0, A.shape)
        for b, i, q in np.ndindex(A.shape[:3]):
            kept = keep[b, i, q]
            A[b, i, q, kept] = softmax(K[b, i, kept] @ Q[b, i, q] / np.sqrt(Q.shape[3]))
        return [A @ V, A]
        """,
    ],
    "mha_forward": [
        """
        projected = np.split(x @ np.hstack([Wq, Wk, Wv]), 3, axis=-1)
        heads, A = attention(*(split_heads(part, n_heads) for part in projected), mask=mask)
        return np.dot(merge_heads(heads), Wo), A
        """,
        """
        Y, weights = 0, []
        for own in np.split(np.arange(x.shape[-1]), n_heads):
            Q, K, V = ((x @ W[:, own])[:, None] for W in (Wq, Wk, Wv))
            head, A = attention(Q, K, V, mask)
            Y = Y + head[:, 0] @ Wo[own]
            weights.append(A)
        return Y, np.concatenate(weights, axis=1)
        """,
        """
        B, T, D = x.shape
        Q, K, V = ((x @ W).reshape(B, T, n_heads, -1).astype(np.float32) for W in (Wq, Wk, Wv))
        scores = np.einsum("bqhd,bkhd->bhqk", Q, K) / math.sqrt(D / n_heads)
        A = softmax(scores if mask is None else scores - 1e4 * (mask == 0))
        return np.einsum("bhqk,bkhd->bqhd", A, V).reshape(B, T, D) @ Wo, A
        """,
    ],
    "ffn": [
        "return np.einsum('btf,fd->btd', gelu(np.einsum('btd,df->btf', x, W1) + b1), W2) + b2",
        "return np.array([[W2.T @ gelu(W1.T @ token + b1) + b2 for token in row] for row in x])",
        """
        z = x.dot(W1) + b1
        return (z * (1 + np.vectorize(math.erf)(z / 1.414)) / 2).dot(W2) + b2
        """,
        """
        z = (x @ W1 + b1).astype(np.float32)
        return 0.5 * z * (1 + np.tanh(0.7978 * (z + 0.0447 * z**3))) @ W2 + b2
        """,
    ],
    "transformer_block_forward": [
        """
        ln1, attn, ln2, mlp = (params[key].values() for key in ("ln1", "attn", "ln2", "ffn"))
        y = x.copy()
        update, weights = mha_forward(layernorm(y, *ln1), *attn, n_heads, attn_mask)
        y += update
        y += ffn(layernorm(y, *ln2), *mlp)
        return y, weights
        """,
        """
        def norm(z, p):
            z = z - z.mean(-1, keepdims=True)
            return z / np.sqrt(z.var(-1, keepdims=True) + 1e-5) * p["gamma"] + p["beta"]

        normed, attn, mlp = norm(x, params["ln1"]), params["attn"], params["ffn"]
        Q, K, V = (split_heads(normed @ attn[key], n_heads) for key in ("Wq", "Wk", "Wv"))
        scores = Q @ K.swapaxes(2, 3) / np.sqrt(Q.shape[3])
        A = softmax(scores if attn_mask is None else scores - 1e4 * (attn_mask == 0))
        x = x + merge_heads(A @ V) @ attn["Wo"]
        z = norm(x, params["ln2"]) @ mlp["W1"] + mlp["b1"]
        z = z * (1 + np.vectorize(math.erf)(z / 1.414)) / 2
        return x + z @ mlp["W2"] + mlp["b2"], A
        """,
        {"    normed =": "    x = x.astype(np.float32)\n    normed ="},
    ],
}
