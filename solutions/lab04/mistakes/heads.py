"""Mistakes in the backward pass of attention, with one head and with several."""

from grader.authoring import Mistake

_SCALE = " / math.sqrt(Q.shape[-1])"
_DK = "dS.swapaxes(-1, -2) @ Q"
_ATTENTION = [
    Mistake("scale-omitted", "`dQ` and `dK` lack the forward pass's factor 1/√Dh.", {_SCALE: ""}),
    Mistake(
        "scale-on-one-side",
        "Only one of `dQ` and `dK` has the factor 1/√Dh. It scaled their product, so both get it.",
        {_SCALE: "", "dS @ K": "dS @ K" + _SCALE},
        {_SCALE: "", _DK: _DK + _SCALE},
    ),
    Mistake(
        "scale-multiplied",
        "It multiplies by √Dh. A backward pass does not undo the forward scale: it applies the "
        "same one.",
        {"/ math.sqrt": "* math.sqrt"},
    ),
    Mistake(
        "scale-without-root",
        "`dQ` and `dK` are divided by Dh: the root is missing, or the scale is applied twice.",
        {"math.sqrt(": "("},
    ),
    Mistake(
        "scale-from-wrong-size",
        "The scale is the root of another size than Dh, the width of one head.",
        *(
            {"Q.shape[-1]": size}
            for size in (
                "Q.shape[-2]",
                "K.shape[-2]",
                "Q.shape[1]",
                "Q.shape[1] * Q.shape[-1]",
                "Q.shape[0]",
            )
        ),
    ),
    Mistake(
        "values-scaled",
        "`dV` is divided by √Dh too. The scale lies on the way to the scores, which the values "
        "never take.",
        {"@ dO ": f"@ dO{_SCALE} "},
    ),
    Mistake(
        "softmax-skipped",
        "The gradient of the weights is used as the gradient of the scores. A softmax lies between "
        "them.",
        {"softmax_backward(dA, A)": "dA"},
    ),
    Mistake(
        "softmax-arguments-swapped",
        "The softmax's backward pass gets the weights and their gradient in each other's places.",
        {"(dA, A)": "(A, dA)"},
    ),
    Mistake(
        "scores-for-weights",
        "The softmax's backward pass gets the scores. It needs the softmax's output.",
        {"(dA, A)": f"(dA, Q @ K.swapaxes(-1, -2){_SCALE})"},
        {"(dA, A)": "(dA, Q @ K.swapaxes(-1, -2))"},
    ),
    Mistake(
        "forward-softmax-used",
        "It applies softmax itself to the gradient, not softmax's backward pass.",
        {"softmax_backward(dA, A)": "softmax(dA)"},
    ),
    Mistake(
        "softmax-over-queries",
        "The softmax's backward pass runs along the queries. Each query's weights sum to 1 over "
        "the keys.",
        {"(dA, A)": "(dA, A, -2)"},
    ),
    Mistake(
        "weights-recomputed",
        "It recomputes the weights from `Q` and `K`, which loses the mask. Use the `A` that is "
        "passed in.",
        {"    dV =": f"    A = softmax(Q @ K.swapaxes(-1, -2){_SCALE})\n    dV ="},
    ),
    Mistake(
        "dv-not-transposed",
        "`dV` uses `A` untransposed. A value's gradient is gathered from all the queries that read "
        "it.",
        {"A.swapaxes(-1, -2)": "A"},
    ),
    Mistake(
        "dk-not-transposed",
        "`dK` uses the scores' gradient untransposed. A key's gradient is gathered down its "
        "column, over the queries.",
        {_DK: "dS @ Q"},
    ),
    Mistake(
        "dq-transposed",
        "`dQ` uses the scores' gradient transposed. A query's gradient is gathered along its own "
        "row, over the keys.",
        {"dS @ K": "dS.swapaxes(-1, -2) @ K"},
        {"dS @ K": "dS.swapaxes(-1, -2) @ K", _DK: "dS @ Q"},
    ),
    Mistake(
        "da-transposed",
        "The weights' gradient is laid out as (Tk, Tq). Like `A`, it needs one row for each query.",
        {"dO @ V.swapaxes(-1, -2)": "V @ dO.swapaxes(-1, -2)"},
    ),
    Mistake(
        "dk-left-transposed",
        "`dK` is the gradient of the transposed keys. Turn it back into the shape of `K`.",
        {_DK: "Q.swapaxes(-1, -2) @ dS"},
    ),
    Mistake(
        "own-factor-used",
        "`dQ` is built from `Q`, or `dK` from `K`. In a product, each factor's slope is the other "
        "factor.",
        {"dS @ K": "dS @ Q", _DK: "dS.swapaxes(-1, -2) @ K"},
        {"dS @ K": "dS @ Q"},
        {_DK: "dS.swapaxes(-1, -2) @ K"},
    ),
    Mistake(
        "keys-and-values-mixed",
        "`K` and `V` are mixed up. The weights multiplied the values, and the queries met the "
        "keys.",
        {"dO @ V": "dO @ K"},
        {"dS @ K": "dS @ V"},
    ),
    Mistake(
        "all-axes-reversed",
        "`.T` reverses all four axes. Only the last two may change places.",
        {".swapaxes(-1, -2)": ".T"},
    ),
    Mistake(
        "transposed-by-reshape",
        "A reshape stands in for a transpose. It gives the right shape, with the numbers in the "
        "wrong places.",
        {
            _DK: "dS.reshape(*K.shape[:3], -1) @ Q",
            "A.swapaxes(-1, -2)": "A.reshape(*K.shape[:3], -1)",
            "V.swapaxes(-1, -2)": "V.reshape(*V.shape[:2], -1, V.shape[2])",
        },
    ),
    Mistake(
        "dv-without-weights",
        "`dV` is built from a gradient of the weights or scores. The values were multiplied by the "
        "weights `A` themselves.",
        {"return dQ, dK, dV": "return dQ, dK, dA.swapaxes(-1, -2) @ dO"},
        {"return dQ, dK, dV": "return dQ, dK, dS.swapaxes(-1, -2) @ dO"},
    ),
]

_SPLIT = 'split_heads(dmerged, saved["n_heads"])'
_RESHAPED = {
    f"merge_heads(d{x[0].upper()})": f'd{x[0].upper()}.reshape(saved["{x}"].shape)'
    for x in ("query", "key", "value")
}
_MULTI_HEAD = [
    Mistake(
        "output-projection-skipped",
        "`dy` goes into the heads without passing back through `Wo`.",
        {"split_heads(dmerged": "split_heads(dy"},
    ),
    Mistake(
        "dwo-from-query",
        "The gradient of `Wo` is built from the layer's query. The output projection's input was "
        "the merged heads.",
        {'saved["merged"]': 'saved["query"]'},
    ),
    Mistake(
        "split-by-reshape",
        "The gradient is split into heads, or merged again, by a bare reshape. The head and "
        "position axes must also change places.",
        {_SPLIT: 'dmerged.reshape(saved["Q"].shape)'},
        _RESHAPED,
        {_SPLIT: 'dmerged.reshape(saved["Q"].shape)'} | _RESHAPED,
    ),
    Mistake(
        "query-for-every-input",
        "The key's or the value's projection goes back with the query as its input. That holds "
        "only in self-attention.",
        {'saved["key"]': 'saved["query"]', 'saved["value"]': 'saved["query"]'},
        {'saved["key"]': 'saved["query"]'},
        {'saved["value"]': 'saved["query"]'},
    ),
    Mistake(
        "key-for-value",
        "The key and value inputs are mixed up in a weight's gradient. They may be different "
        "arrays.",
        {'saved["value"]': 'saved["key"]'},
        {'saved["key"]': 'saved["value"]'},
        {'dK), saved["key"]': 'dK), saved["value"]', 'dV), saved["value"]': 'dV), saved["key"]'},
    ),
    Mistake(
        "projected-for-input",
        "The projections' gradients are built from their outputs Q, K and V. A linear layer's "
        "backward pass needs its input.",
        {
            f'saved["{x}"]': f'merge_heads(saved["{x[0].upper()}"])'
            for x in ("query", "key", "value")
        },
    ),
    Mistake(
        "wrong-projection-weights",
        "An input's gradient goes back through the weights of another projection.",
        *({f'params["W{own}"]': f'params["W{other}"]'} for own, other in ("kq", "vq", "vk", "kv")),
        {'params["Wk"]': 'params["Wq"]', 'params["Wv"]': 'params["Wq"]'},
    ),
    Mistake(
        "wrong-projection-gradient",
        "A projection goes back with the gradient that belongs to another one. Attention returns "
        "them in the order Q, K, V.",
        {"dQ, dK, dV =": "dQ, dV, dK ="},
        {"dQ, dK, dV =": "dK, dQ, dV ="},
        {"dQ, dK, dV =": "dV, dK, dQ ="},
        {"merge_heads(dV)": "merge_heads(dK)"},
        {"merge_heads(dK)": "merge_heads(dQ)"},
    ),
    Mistake(
        "attention-arguments-swapped",
        "Attention's backward pass gets Q, K and V in the wrong order.",
        {'saved["K"], saved["V"]': 'saved["V"], saved["K"]'},
        {'saved["Q"], saved["K"]': 'saved["K"], saved["Q"]'},
    ),
    Mistake(
        "input-projections-skipped",
        "It returns the gradients of Q, K and V as those of the inputs. They must still go back "
        "through the projections.",
        {"return dquery, dkey, dvalue": "return merge_heads(dQ), merge_heads(dK), merge_heads(dV)"},
    ),
    Mistake(
        "inputs-summed",
        "It adds input gradients together. Return the three apart: only the caller knows which "
        "inputs were the same array.",
        {"return dquery, dkey, dvalue": "return dquery + dkey + dvalue"},
        {"dquery, dkey, dvalue, grads": "dquery, dkey + dvalue, grads"},
        {"dquery, dkey, dvalue, grads": "dquery, dkey + dvalue, dkey + dvalue, grads"},
    ),
    Mistake(
        "scaled-again",
        "The factor 1/√Dh is applied a second time. Attention's backward pass has done that "
        "already.",
        {f"merge_heads(d{x})": f"merge_heads(d{x}) / math.sqrt(dQ.shape[-1])" for x in "QK"},
    ),
    Mistake(
        "bias-gradients-missing",
        "`grads` lacks the biases. It needs every key of `params`.",
        {f', "b{x}": db{x}': "" for x in "qkvo"},
    ),
    Mistake(
        "gradients-misfiled",
        "A gradient is stored under the name of another projection's parameter.",
        {'"Wk": dWk': '"Wk": dWv', '"Wv": dWv': '"Wv": dWk'},
        {'"Wk": dWk': '"Wk": dWq'},
        {'"Wv": dWv': '"Wv": dWk'},
        {'"bv": dbv': '"bv": dbk'},
        {'"bk": dbk': '"bk": dbq'},
        {'"bo": dbo': '"bo": dbv'},
    ),
    Mistake(
        "keys-prefixed",
        "The keys of `grads` start with a d. They must be exactly those of `params`.",
        {f'"{kind}{x}": d': f'"d{kind}{x}": d' for kind in "Wb" for x in "qkvo"},
    ),
    Mistake(
        "weights-not-transposed",
        "A gradient goes back through a projection's matrix as it stands. The matrices are square, "
        "so no error is raised, but going back needs the transpose.",
        *(
            {f'params["W{x}"]': f'params["W{x}"].T' for x in parts}
            for parts in ("o", "qkv", "qkvo", "q", "k", "v")
        ),
    ),
    Mistake(
        "weight-gradients-transposed",
        "A weight's gradient is transposed: it comes out as (out, in). The matrices are square, so "
        "only the values show it.",
        *({f": dW{x}": f": dW{x}.T" for x in parts} for parts in ("o", "qkv", "qkvo")),
    ),
]

MISTAKES = {"attention_backward": _ATTENTION, "multi_head_attention_backward": _MULTI_HEAD}
