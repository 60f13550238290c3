"""Right answers to lab 07, written differently from the reference."""

from grader.authoring import Rewrite

_MEAN_SQUARE = "(x * x).mean(axis=-1, keepdims=True)"
_TURNED = "np.concatenate([a * cos - b * sin, a * sin + b * cos], axis=-1)"
_PRODUCT = "Q @ K[:, :, start:stop].swapaxes(-1, -2)"
_SIGMOID = "0.5 * (1 + np.tanh(gate / 2))"
_MASK = "cache_mask(T, past + T)"

VARIANTS: dict[str, list[Rewrite]] = {
    "rmsnorm": [
        "return x * (np.mean(x**2, axis=-1, keepdims=True) + eps) ** -0.5 * gamma",
        {_MEAN_SQUARE: "np.linalg.norm(x, axis=-1)[..., None] ** 2 / len(gamma)"},
        "return np.apply_along_axis(lambda v: gamma * v / math.sqrt(v @ v / len(v) + eps), -1, x)",
    ],
    "rope": [
        """
        a, b = np.split(x, 2, axis=-1)
        rates = 1 / theta ** (np.arange(0, x.shape[-1], 2) / x.shape[-1])
        z = (a + 1j * b) * np.exp(1j * np.outer(positions, rates))
        return np.concatenate([z.real, z.imag], axis=-1)
        """,
        {
            _TURNED: "x * np.tile(cos, 2) + np.concatenate([-b, a], -1) * np.tile(sin, 2)",
            "np.cos(angles)": "np.cos(angles.astype(np.float32))",
        },
        """
        out, Dh = np.empty_like(x), x.shape[3]
        for t, m in enumerate(positions):
            for i in range(Dh // 2):
                angle = m * math.exp(-2 * i / Dh * math.log(theta))
                c, s = math.cos(angle), math.sin(angle)
                out[:, :, t, i :: Dh // 2] = x[:, :, t, i :: Dh // 2] @ [[c, s], [-s, c]]
        return out
        """,
    ],
    "swiglu": [
        {_SIGMOID: "1 / (1 + np.exp(-gate))"},
        {_SIGMOID: "1 / (1 + np.exp(-np.clip(gate, -20, 20)))"},
        {_SIGMOID: "np.where(gate > 0, 1, np.exp(gate)) / (1 + np.exp(-abs(gate)))"},
        """
        g, u = np.split(x @ np.hstack([W_gate, W_up]), 2, axis=-1)
        return np.einsum("btf,btf,fd->btd", g * np.exp(-np.logaddexp(0, -g)), u, W_down)
        """,
    ],
    "grouped_query_attention": [
        """
        group = Q.shape[1] // K.shape[1]
        return attention(Q, np.repeat(K, group, axis=1), np.repeat(V, group, axis=1), mask)
        """,
        """
        B, h, Tq, Dh = Q.shape
        grouped = Q.reshape(B, K.shape[1], -1, Tq, Dh)
        scores = np.einsum("bgnqd,bgkd->bgnqk", grouped, K).reshape(B, h, Tq, -1) / np.sqrt(Dh)
        A = softmax(scores if mask is None else scores + (1.0 - mask) * -1e9)
        return (A.reshape(*grouped.shape[:4], -1) @ V[:, :, None]).reshape(Q.shape), A
        """,
        """
        h, n = Q.shape[1], Q.shape[1] // K.shape[1]
        keep = np.broadcast_to(1 if mask is None else mask, (*Q.shape[:3], K.shape[2]))
        each = np.arange(h)[:, None]
        heads = [attention(Q[:, i], K[:, i // n], V[:, i // n], keep[:, i]) for i in each]
        return [np.concatenate(part, axis=1) for part in zip(*heads)]
        """,
    ],
    "online_softmax_step": [
        {"np.exp(top - new_top)": "np.where(np.isinf(top), 0, 1 / np.exp(new_top - top))"},
        """
        for j in range(scores.shape[-1]):
            s = scores[..., j : j + 1]
            higher = np.maximum(top, s)
            old, new = np.exp(top - higher), np.exp(s - higher)
            top, total, weighted = higher, old * total + new, old * weighted + new * V[:, :, [j]]
        return top, total, weighted
        """,
        """
        both = np.concatenate([top, scores], axis=-1)
        top = both.max(-1)[..., None]
        old, new = np.split(np.exp(both - top), [1], axis=-1)
        added = np.einsum("bhqk,bhkd->bhqd", new, V)
        return [top, old * total + new.sum(-1)[..., None], old * weighted + added]
        """,
    ],
    "blocked_attention": [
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
    ],
    "llama_attention": [
        {_MASK: f"{_MASK} if T > 1 else None", "(K, V)": "[K, V]"},
        {
            "grouped_query_attention(": "attention(",
            "Q, K, V,": "Q, *(M.repeat(n_heads // n_kv_heads, 1) for M in (K, V)),",
            _MASK: "np.tri(T, past + T, past)",
        },
        """
        B, T, D = x.shape
        Dh, rows = D // n_heads, []
        Ks, Vs = cache or [np.zeros((B, n_kv_heads, 0, Dh))] * 2
        for t in range(T):
            q, k, v = ((x[:, t] @ params["W" + c]).reshape(B, -1, 1, Dh) for c in "qkv")
            at = np.array([Ks.shape[2]])
            Ks, Vs = np.append(Ks, rope(k, at, theta), 2), np.append(Vs, v, 2)
            rows.append(grouped_query_attention(rope(q, at, theta), Ks, Vs)[0].reshape(B, D))
        return np.stack(rows, 1) @ params["Wo"], (Ks, Vs)
        """,
    ],
    "llama_block": [
        {'params["norm1"]["gamma"]': '**params["norm1"]', "theta, cache)": "theta, cache=cache)"},
        {'**params["ffn"]': '*(params["ffn"]["W_" + name] for name in ("gate", "up", "down"))'},
        """
        norm = lambda v, gamma: v / np.sqrt((v**2).mean(-1, keepdims=True) + 1e-5) * gamma
        n = norm(x, **params["norm1"])
        y, cache = llama_attention(n, params["attn"], n_heads, n_kv_heads, theta, cache)
        y += x
        n, f = norm(y, **params["norm2"]), params["ffn"]
        gate = n @ f["W_gate"]
        return y + (gate / (1 + np.exp(-gate)) * (n @ f["W_up"])) @ f["W_down"], cache
        """,
    ],
    "llama_step": [
        {
            'params["wte"][tokens]': 'embed(tokens, params["wte"])',
            ".T, new_caches": ".T, tuple(new_caches)",
        },
        {
            "last = x[:, -1]": "last = x",
            ".T, new_caches": ".T)[:, -1], new_caches",
            "return ": "return (",
        },
        """
        caches = list(caches or [None] * len(params["blocks"]))
        for column in tokens.T:
            x = params["wte"][column][:, None]
            for i, block in enumerate(params["blocks"]):
                x, caches[i] = llama_block(x, block, n_heads, n_kv_heads, theta, caches[i])
        return np.einsum("btd,vd->bv", rmsnorm(x, **params["norm_f"]), params["wte"]), caches
        """,
    ],
}
