"""Right answers to lab 05, written differently from the reference."""

from grader.authoring import Rewrite

VARIANTS: dict[str, list[Rewrite]] = {
    "pad_batch": [
        """
        T = max(map(len, sequences))
        return np.array([ids + [pad_id] * (T - len(ids)) for ids in sequences], dtype=np.int32)
        """,
        """
        T = len(max(sequences, key=len))
        return np.stack([np.pad(s, (0, T - len(s)), constant_values=pad_id) for s in sequences])
        """,
        """
        import itertools
        return np.array(list(itertools.zip_longest(*sequences, fillvalue=pad_id))).T
        """,
    ],
    "shift_targets": [
        "return np.delete(tgt, -1, axis=1), np.delete(tgt, 0, axis=1)",
        "return [tgt[..., :-1].copy(), np.roll(tgt, -1, axis=1)[..., :-1]]",
        "return np.array([row[:-1] for row in tgt]), np.array([row[1:] for row in tgt])",
    ],
    "smooth_labels": [
        "return np.eye(vocab_size)[labels] * (1 - smoothing) + smoothing / vocab_size",
        """
        wanted = np.full((*labels.shape, vocab_size), smoothing / vocab_size, dtype=np.float32)
        np.put_along_axis(wanted, labels[..., None], 1 - smoothing + smoothing / vocab_size, -1)
        return wanted
        """,
        """
        wanted = np.zeros(labels.shape + (vocab_size,)) + smoothing / vocab_size
        for (b, t), label in np.ndenumerate(labels):
            wanted[b, t, label] += 1 - smoothing
        return wanted
        """,
    ],
    "smoothed_cross_entropy": [
        """
        real = labels != pad_id
        surprise = np.logaddexp.reduce(logits, -1, keepdims=True) - logits
        loss = (1 - smoothing) * cross_entropy(logits, labels, pad_id)
        even = (softmax(logits) - 1 / logits.shape[-1]) * real[..., None] / real.sum()
        dlogits = (1 - smoothing) * cross_entropy_backward(logits, labels, pad_id)
        return loss + smoothing * surprise[real].mean(), dlogits + smoothing * even
        """,
        """
        q = smooth_labels(labels, logits.shape[2], smoothing)
        places = np.argwhere(labels != pad_id)
        loss, dlogits = 0, np.zeros_like(logits)
        for b, t in places:
            z = logits[b, t] - logits[b, t].max()
            loss += np.log(np.exp(z).sum()) - q[b, t] @ z
            dlogits[b, t] = softmax(z) - q[b, t]
        return loss / len(places), dlogits / len(places)
        """,
        {"np.exp(log_probs)": "softmax(logits)", ".astype(logits.dtype)": ""},
    ],
    "clip_gradients": [
        """
        norm = np.linalg.norm(np.concatenate([g.ravel() for g in grads.values()]))
        return {name: g * min(1.0, max_norm / (norm + 1e-6)) for name, g in grads.items()}
        """,
        """
        norm = np.linalg.norm([np.linalg.norm(g) for g in grads.values()])
        return {name: grads[name] / max(1, norm / max_norm) for name in sorted(grads)}
        """,
        {"return dict(grads)": "return grads", "np.vdot(g, g)": "(g**2).sum()"},
    ],
    "adam_step": [
        """
        import copy
        weights, state = copy.deepcopy((weights, state))
        state["t"] += 1
        for name, w in weights.items():
            m, v = state["m"][name], state["v"][name]
            m += (1 - beta1) * (grads[name] - m)
            v += (1 - beta2) * (grads[name] ** 2 - v)
            root = np.sqrt(v) / np.sqrt(1 - beta2 ** state["t"])
            w -= lr / (1 - beta1 ** state["t"]) * m / (root + eps)
        return weights, state
        """,
        """
        t = state["t"] + 1
        m = {k: beta1 * state["m"][k] + (1 - beta1) * grads[k] for k in weights}
        v = {k: beta2 * state["v"][k] + (1 - beta2) * np.square(grads[k]) for k in weights}
        rate = lr * (1 - beta2**t) ** 0.5 / (1 - beta1**t)
        new = {k: w - rate * m[k] / (v[k] ** 0.5 + eps) for k, w in weights.items()}
        return new, dict(v=v, m=m, t=t)
        """,
        {'state["t"] + 1': 'np.int64(state["t"]) + 1', "beta1**t": "np.power(beta1, t)"},
    ],
    "warmup_lr": [
        "return d_model**-0.5 * min(step**-0.5, step * warmup_steps**-1.5)",
        """
        peak = 1 / np.sqrt(np.float32(d_model * warmup_steps))
        if step < warmup_steps:
            return peak * step / warmup_steps
        return peak * np.sqrt(warmup_steps / step)
        """,
        "return np.minimum(step / warmup_steps, 1) / np.sqrt(d_model * max(step, warmup_steps))",
    ],
    "train_step": [
        {"shift_targets(tgt)": "tgt[:, :-1], tgt[:, 1:]"},
        {
            "clip_gradients(grads, max_norm)": "{k: g * min(1, max_norm / (1e-6 + np.sqrt("
            "sum(np.sum(d**2) for d in grads.values())))) for k, g in grads.items()}"
        },
        """
        import copy
        params = copy.deepcopy(params)
        logits, saved = record_transformer(src, tgt[:, :-1], params, n_heads, pad_id, p=p, rng=rng)
        loss, dlogits = smoothed_cross_entropy(logits, tgt[:, 1:], smoothing, pad_id=pad_id)
        grads = flatten_params(transformer_backward(dlogits, saved, params))
        views = flatten_params(params)
        stepped, state = adam_step(views, clip_gradients(grads, max_norm), state, lr=lr)
        for name, w in views.items():
            w[...] = stepped[name]
        return params, state, np.float32(loss)
        """,
    ],
    "beam_search": [
        """
        rows, scores, done = np.array([[bos_id]]), np.zeros(1), []
        while len(rows) and rows.shape[1] <= max_len:
            table = scores[:, None] + np.array([next_log_probs(list(row)) for row in rows])
            best = np.argsort(-table, axis=None)[:beam_size]
            parent, token = np.unravel_index(best, table.shape)
            rows, scores = np.column_stack([rows[parent], token]), table[parent, token]
            done += zip(scores[token == eos_id], rows[token == eos_id].tolist())
            rows, scores = rows[token != eos_id], scores[token != eos_id]
        score, ids = max(done + list(zip(scores, rows.tolist())))
        return ids[1:], score
        """,
        """
        import heapq
        live, best = [(0.0, [])], (-math.inf, [])
        for _ in range(max_len):
            pool = []
            for score, ids in live:
                log_probs = next_log_probs([bos_id] + ids)
                likeliest = log_probs.argsort()[-beam_size:]
                pool += [(score + log_probs[t], ids + [t]) for t in likeliest]
            top = heapq.nlargest(beam_size, pool)
            best = max([best] + [each for each in top if each[1][-1] == eos_id])
            live = [each for each in top if each[1][-1] != eos_id]
            if not live or live[0][0] < best[0]:
                break
        return max([best] + live)[::-1]
        """,
        {
            "0.0)]": "1.0)]",
            "+ float(log_prob)": "* np.exp(log_prob)",
            ":], score": ":], np.log(score)",
        },
    ],
}
