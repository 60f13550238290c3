"""Right answers to lab 06, written differently from the reference."""

from grader.authoring import Rewrite

_FIRST = "    def norm"
_MASK = "cache_mask(Q.shape[2], K.shape[2])"
_DRAW = "draw_token(next_token_probs(logits[0], temperature, top_k, top_p), rng)"

VARIANTS: dict[str, list[Rewrite]] = {
    "gpt2_params": [
        {"np.split": "np.array_split", "axis=1": "axis=-1"},
        {_FIRST: "    tensors = {k: np.float32(v) for k, v in tensors.items()}\n" + _FIRST},
        """
        left = dict(tensors)
        out = {"wte": left.pop("wte.weight"), "wpe": left.pop("wpe.weight"), "blocks": []}
        take = lambda name: (left.pop(name + ".weight"), left.pop(name + ".bias"))
        out["ln_f"] = dict(zip(["gamma", "beta"], take("ln_f")))
        D = out["wte"].shape[1]
        for n in range(n_layers):
            W, b = take(f"h.{n}.attn.c_attn")
            attn = dict(zip(["Wo", "bo"], take(f"h.{n}.attn.c_proj")))
            for j, c in enumerate("qkv"):
                attn["W" + c], attn["b" + c] = W[:, j * D : (j + 1) * D], b[j * D : (j + 1) * D]
            mlp = take(f"h.{n}.mlp.c_fc") + take(f"h.{n}.mlp.c_proj")
            block = {f"ln{j}": dict(zip(["gamma", "beta"], take(f"h.{n}.ln_{j}"))) for j in (1, 2)}
            block.update(attn=attn, ffn=dict(zip(["W1", "b1", "W2", "b2"], mlp)))
            out["blocks"].append(block)
        return out
        """,
    ],
    "gpt2_block": [
        {"causal_mask(x.shape[1])": "np.tri(x.shape[1])"},
        {"ffn(": "positionwise_ffn(", '**params["ffn"]': 'params["ffn"], "gelu"'},
        """
        B, T, D = x.shape
        a, f = params["attn"], params["ffn"]
        n = layernorm(x, **params["ln1"])
        q, k, v = ((n @ a["W" + c] + a["b" + c]).reshape(B, T, n_heads, -1) for c in "qkv")
        scores = np.einsum("bqhd,bkhd->bhqk", q, k) / np.sqrt(D // n_heads)
        A = softmax(scores + np.triu(np.full((T, T), -np.inf), 1))
        x = x + np.einsum("bhqk,bkhd->bqhd", A, v).reshape(B, T, D) @ a["Wo"] + a["bo"]
        z = layernorm(x, **params["ln2"]) @ f["W1"] + f["b1"]
        z = z * (1 + np.vectorize(math.erf)(z / np.sqrt(2))) / 2
        return x + z @ f["W2"] + f["b2"], A
        """,
    ],
    "gpt2_forward": [
        {'params["wte"][tokens]': 'embed(tokens, params["wte"])', "[:T]": "[np.arange(T)]"},
        {"return ": 'return np.einsum("btd,vd->btv", ', ' @ params["wte"].T': ', params["wte"])'},
        """
        rows, maps = [], [[] for _ in params["blocks"]]
        for sentence in tokens:
            x = np.array([[params["wte"][t] + params["wpe"][i] for i, t in enumerate(sentence)]])
            for found, block in zip(maps, params["blocks"]):
                x, A = gpt2_block(x, block, n_heads)
                found.append(A[0])
            rows.append(layernorm(x[0], **params["ln_f"]).dot(params["wte"].T))
        return np.stack(rows), tuple(np.stack(found) for found in maps)
        """,
    ],
    "cache_mask": [
        "return np.tril(np.ones((1, 1, Tq, Tk)), k=Tk - Tq)",
        "return causal_mask(Tk)[:, :, -Tq:]",
        "return np.array([[[[int(j <= Tk - Tq + i) for j in range(Tk)] for i in range(Tq)]]])",
    ],
    "cached_attention": [
        {_MASK: f"{_MASK} if x.shape[1] > 1 else None", "(K, V)": "[K, V]"},
        {_MASK: "np.tri(K.shape[2])[-Q.shape[2] :]", "axis=2": "axis=-2"},
        """
        B, T, D = x.shape
        Ks, Vs = cache or [np.zeros((B, n_heads, 0, D // n_heads))] * 2
        rows = []
        for t in range(T):
            q, k, v = (
                (x[:, t] @ params["W" + c] + params["b" + c]).reshape(B, n_heads, 1, -1)
                for c in "qkv"
            )
            Ks, Vs = np.append(Ks, k, 2), np.append(Vs, v, 2)
            rows.append(attention(q, Ks, Vs)[0].reshape(B, D))
        return np.stack(rows, 1) @ params["Wo"] + params["bo"], (Ks, Vs)
        """,
    ],
    "gpt2_step": [
        {
            "last = x[:, -1]": "last = x",
            ".T, new_caches": ".T)[:, -1], tuple(new_caches)",
            "return ": "return (",
        },
        {"ffn(": "positionwise_ffn(", '**block["ffn"]': 'block["ffn"], "gelu"'},
        """
        caches = list(caches or [None] * len(params["blocks"]))
        for column in tokens.T:
            position = caches[0][1].shape[-2] if caches[0] else 0
            x = embed(column[:, None], params["wte"]) + params["wpe"][position]
            for i, p in enumerate(params["blocks"]):
                normed = layernorm(x, **p["ln1"])
                y, caches[i] = cached_attention(normed, p["attn"], n_heads, caches[i])
                x += y
                x += ffn(layernorm(x, **p["ln2"]), **p["ffn"])
        return layernorm(x[:, 0], **params["ln_f"]) @ params["wte"].T, caches
        """,
    ],
    "top_k_filter": [
        """
        kept = probs.copy()
        kept[np.argsort(-probs)[k:]] = 0
        return kept / kept.sum()
        """,
        "return softmax(np.where((probs > probs[:, None]).sum(axis=1) < k, np.log(probs), -1e9))",
        """
        best = sorted(range(len(probs)), key=lambda i: probs[i])[-k:]
        total = sum(probs[i] for i in best)
        return np.array([probs[i] / total if i in best else 0 for i in range(len(probs))])
        """,
    ],
    "top_p_filter": [
        "return top_k_filter(probs, int(np.searchsorted(np.cumsum(-np.sort(-probs)), p)) + 1)",
        """
        kept, total = np.zeros(len(probs)), 0.0
        for i in np.argsort(probs)[::-1]:
            kept[i] = probs[i]
            total += probs[i]
            if total >= p:
                break
        return kept / total
        """,
        """
        order = np.argsort(probs)
        kept = probs.copy()
        kept[order[np.cumsum(probs[order]) <= 1 - p]] = 0
        return kept / kept.sum()
        """,
    ],
    "next_token_probs": [
        {"top_k is not None": "top_k", "top_p is not None": "top_p and top_p < 1"},
        {"softmax(logits / temperature)": "softmax((logits - logits.max()) * (1 / temperature))"},
        """
        z = logits / temperature
        if top_k is not None:
            z[np.argsort(z)[:-top_k]] = -np.inf
        return softmax(z) if top_p is None else top_p_filter(softmax(z), top_p)
        """,
    ],
    "draw_token": [
        "return rng.choice(len(probs), p=probs)",
        "return rng.multinomial(1, probs).argmax()",
        "return np.argmax(np.log(probs) + rng.gumbel(size=len(probs)))",
        """
        while True:
            token = rng.integers(len(probs))
            if rng.random() < probs[token]:
                return token
        """,
    ],
    "generate": [
        {"draw_token(": "rng.choice(logits.size, p=", "top_p), rng)": "top_p))"},
        {"logits[0].argmax()": "next_token_probs(logits[0], temperature, top_k, top_p).argmax()"},
        f"""
        cache, out = None, []
        for token in prompt:
            logits, cache = step(np.full((1, 1), token), cache)
        while len(out) < max_new and eos_id not in out:
            out.append(np.argmax(logits) if rng is None else {_DRAW})
            logits, cache = step(np.array(out[-1:]).reshape(1, 1), cache)
        return out
        """,
    ],
    "distilbert_params": [
        {'tensors[f"{name}.weight"].T': 'np.ascontiguousarray(tensors[f"{name}.weight"].T)'},
        {'tensors[f"{name}.weight"].T': 'np.einsum("oi->io", tensors[f"{name}.weight"])'},
        {
            '.weight"].T': '.weight"]',
            _FIRST: "    tensors = {k: v if 'embed' in k else v.T for k, v in tensors.items()}\n"
            + _FIRST,
        },
    ],
    "distilbert_embed": [
        {'params["wte"][tokens]': 'embed(tokens, params["wte"])'},
        """
        x = np.take(params["wte"], tokens, axis=0)
        x += params["wpe"][None, np.arange(x.shape[1])]
        return layernorm(x, eps=1e-12, **params["ln_emb"])
        """,
        """
        x = params["wte"][tokens] + params["wpe"][: len(tokens[0])]
        x = (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-12)
        return x * params["ln_emb"]["gamma"] + params["ln_emb"]["beta"]
        """,
    ],
    "distilbert_head": [
        """
        hidden = relu(linear(encoded, head["W1"], head["b1"]))
        return linear(hidden, head["W2"], head["b2"])[:, 0]
        """,
        'return np.maximum(encoded[:, 0] @ head["W1"] + head["b1"], 0) @ head["W2"] + head["b2"]',
        """
        hidden = [(each[0].dot(head["W1"]) + head["b1"]).clip(0) for each in encoded]
        return np.einsum("bd,dc->bc", np.array(hidden), head["W2"]) + head["b2"]
        """,
    ],
}
