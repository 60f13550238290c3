"""Mistakes in the backward pass of softmax and of LayerNorm."""

from grader.authoring import Mistake

_SUM = ".sum(axis=axis, keepdims=True)"
_SOFTMAX = [
    Mistake(
        "diagonal-only",
        "It uses the slope P(1 − P), as for a sigmoid. That is each score's effect on its own "
        "probability; it also moves all the others in its row.",
        "return dP * P * (1 - P)",
    ),
    Mistake(
        "average-missing",
        "It only multiplies `dP` by `P`. The term that comes through the shared denominator is "
        "missing.",
        {"(dP - average)": "dP"},
    ),
    Mistake(
        "average-unweighted",
        "The row's `dP` is summed or averaged without weights. Each element counts as much as its "
        "probability.",
        {"(dP * P).sum": "dP.sum"},
        {"(dP * P).sum": "dP.mean"},
        {"(dP * P).sum": "P * dP.sum"},
    ),
    Mistake(
        "mean-for-sum",
        "It takes a mean of the weighted `dP`. The weights already add up to 1, so a sum is the "
        "average.",
        {").sum(": ").mean("},
    ),
    Mistake(
        "outer-p-missing",
        "The last factor, `P`, is missing from all or part of the result. It multiplies the whole "
        "difference.",
        {"P * (dP - average)": "dP - average"},
        {"P * (dP - average)": "P * dP - average"},
        {"P * (dP - average)": "dP - P * average"},
    ),
    Mistake(
        "average-added",
        "The row's average is added. Raising one score lowers the other probabilities, so it "
        "counts against.",
        {"dP - average": "dP + average"},
    ),
    Mistake(
        "softmax-sign-reversed",
        "The sign is reversed: `dP` is subtracted from its average.",
        {"dP - average": "average - dP"},
    ),
    Mistake(
        "axis-ignored",
        "It always sums along the last axis, whatever `axis` says.",
        {"axis=axis": "axis=-1"},
    ),
    Mistake(
        "fixed-other-axis",
        "It sums along a fixed axis near the front, whatever `axis` says.",
        {"axis=axis": "axis=0"},
        {"axis=axis": "axis=1"},
    ),
    Mistake(
        "summed-over-everything",
        "It sums over the whole array. Each row is a softmax of its own.",
        {_SUM: ".sum()"},
    ),
    Mistake(
        "axis-not-kept",
        "The sum loses its axis, so it is broadcast along the wrong one, or cannot be at all.",
        {", keepdims=True": ""},
    ),
    Mistake(
        "axis-not-put-back",
        "The sum is taken along `axis`, but the code then treats that axis as the last one. It "
        "must end up where it was.",
        {_SUM: ".sum(axis)[..., None]"},
        {"P * (dP - average)": "np.moveaxis(P * (dP - average), axis, -1)"},
        {"P * (dP - average)": "np.swapaxes(P * (dP - average), axis, -1)"},
    ),
    Mistake(
        "softmax-applied-again",
        "It applies softmax to `P`, which is the softmax's output already.",
        {"    average =": "    P = softmax(P, axis)\n    average ="},
    ),
    Mistake(
        "p-and-dp-swapped",
        "`P` and `dP` have changed places, in all or part of the formula.",
        {"P * (dP - average)": "dP * (P - average)"},
        {"P * (dP - average)": "dP * (dP - average)"},
    ),
    Mistake(
        "one-row-only",
        "It builds the table of slopes for a single vector. The input may have many rows, each a "
        "softmax of its own.",
        "return (np.diag(P) - np.outer(P, P)) @ dP",
    ),
]

_DX = "(g - through_mean - through_variance) / sigma"
_DGAMMA, _DBETA = "(dy * x_hat).reshape(-1, D).sum(axis=0)", "dy.reshape(-1, D).sum(axis=0)"
_VARIANCE = "(centred * centred).mean(axis=-1, keepdims=True)"
_LAYERNORM = [
    Mistake(
        "statistics-as-constants",
        "`dx` treats the mean and σ as constants. Both are computed from `x`, and each adds a "
        "term.",
        {_DX: "g / sigma"},
    ),
    Mistake(
        "mean-route-missing",
        "`dx` lacks the term for the route through the mean.",
        {" - through_mean": ""},
    ),
    Mistake(
        "variance-route-missing",
        "`dx` lacks the term for the route through σ.",
        {" - through_variance": ""},
    ),
    Mistake(
        "route-added",
        "A correction term in `dx` has the wrong sign. The mean and σ both work against a change "
        "in `x`.",
        {"- through_mean": "+ through_mean"},
        {"- through_variance": "+ through_variance"},
        {"- through_": "+ through_"},
    ),
    Mistake(
        "gamma-missing",
        "`dx` leaves out `gamma`, wholly or in some terms. The gradient passes through that scale "
        "before it reaches x̂.",
        {"g = dy * gamma": "g = dy"},
        {"= g.mean": "= dy.mean"},
        {"(g * x_hat)": "(dy * x_hat)"},
        {"(g - through": "(dy - through"},
        {"= g.mean": "= dy.mean", "(g * x_hat)": "(dy * x_hat)"},
    ),
    Mistake(
        "gamma-applied-last",
        "`gamma` is applied after the two means are taken. It differs from column to column, so it "
        "belongs inside them.",
        {"g = dy * gamma": "g = dy", "dx = (": "dx = gamma * ("},
    ),
    Mistake(
        "divided-by-gamma",
        "`dy` is divided by `gamma`. A backward pass does not undo a scale: it multiplies by the "
        "same one.",
        {"dy * gamma": "dy / gamma"},
    ),
    Mistake(
        "sigma-missing",
        "`dx` is not divided by σ, or only some of its terms are.",
        {"variance) / sigma": "variance)"},
        {_DX: "g - through_mean - through_variance / sigma"},
        {_DX: "g / sigma - through_mean - through_variance"},
    ),
    Mistake(
        "wrong-power-of-sigma",
        "`dx` has the wrong power of σ: it is multiplied by σ, or divided by the variance.",
        {"variance) / sigma": "variance) * sigma"},
        {"variance) / sigma": "variance) / sigma**2"},
    ),
    Mistake(
        "sums-for-means",
        "A correction term in `dx` is a sum over the vector where it should be a mean: a factor "
        "1/D is missing.",
        {"g.mean": "g.sum", "x_hat).mean": "x_hat).sum"},
        {"g.mean": "g.sum"},
        {"x_hat).mean": "x_hat).sum"},
    ),
    Mistake(
        "extra-one-over-d",
        "`dx`, or its first term, is divided by D once too often. Only the two sums over the "
        "vector carry 1/D.",
        {"variance) / sigma": "variance) / sigma / D"},
        {"(g - through": "(g / D - through"},
    ),
    Mistake(
        "variance-route-factor",
        "The route through σ is off by a factor 2. The 2 from the square and the ½ from the root "
        "cancel.",
        {"- through_variance": "- through_variance / 2"},
        {"- through_variance": "- through_variance * 2"},
    ),
    Mistake(
        "x-hat-factor-missing",
        "The route through σ has x̂ only once. It appears both inside the mean and in front of it.",
        {"= x_hat * (g": "= (g"},
        {"(g * x_hat).mean": "g.mean"},
    ),
    Mistake(
        "centred-for-x-hat",
        "Where x̂ belongs, the division by σ is missing: it uses `x`, raw or only centred, or too "
        "low a power of σ.",
        {"centred / sigma": "centred"},
        {"centred / sigma": "x"},
        {"x_hat * (g * x_hat)": "centred * (g * centred)"},
        {"(g * x_hat)": "(g * x)"},
        {"(g * x_hat)": "(g * centred)"},
    ),
    Mistake(
        "x-hat-not-centred",
        "x̂ is computed without subtracting the mean.",
        {"centred / sigma": "x / sigma"},
    ),
    Mistake(
        "means-over-positions",
        "The means in `dx` run over positions, or over the whole array. Each vector was normalised "
        "alone, along the last axis.",
        {"g.mean(axis=-1": "g.mean(axis=0", "x_hat).mean(axis=-1": "x_hat).mean(axis=0"},
        {"g.mean(axis=-1": "g.mean(axis=None", "x_hat).mean(axis=-1": "x_hat).mean(axis=None"},
        {"axis=-1": "axis=0"},
    ),
    Mistake(
        "axis-one-assumed",
        "It normalises along axis 1, which is the last axis only for a matrix.",
        {"axis=-1": "axis=1"},
    ),
    Mistake(
        "means-lose-axis",
        "A mean loses its axis, so it is broadcast along the wrong one, or cannot be at all.",
        {", keepdims=True": ""},
        {
            "g.mean(axis=-1, keepdims=True)": "g.mean(axis=-1)",
            "x_hat).mean(axis=-1, keepdims=True)": "x_hat).mean(axis=-1)",
        },
    ),
    Mistake(
        "backward-eps-outside",
        "σ is computed with `eps` outside the root. The forward pass has it inside.",
        {" + eps)": ") + eps"},
    ),
    Mistake(
        "backward-eps-missing",
        "`eps` is missing from σ, in one place or in all. It must be the σ of the forward pass.",
        {" + eps": ""},
        {"variance) / sigma": "variance) / x.std(-1, keepdims=True)"},
        {"centred / sigma": "centred / x.std(-1, keepdims=True)"},
    ),
    Mistake(
        "backward-eps-fixed",
        "σ uses 1e-5, whatever `eps` is passed in.",
        {"+ eps": "+ 1e-5"},
        {"centred / sigma": "layernorm(x, 1, 0)"},
    ),
    Mistake(
        "backward-unbiased-variance",
        "σ comes from the variance over D − 1. The forward pass divides by D.",
        {_VARIANCE: "x.var(-1, ddof=1, keepdims=True)"},
    ),
    Mistake(
        "backward-root-missing",
        "The variance stands where σ, its root, belongs.",
        {"np.sqrt(": "("},
    ),
    Mistake(
        "dgamma-from-x",
        "`dgamma` weights `dy` by `x`, raw or only centred. What `gamma` multiplied was the "
        "normalised x̂.",
        {"(dy * x_hat)": "(dy * x)"},
        {"(dy * x_hat)": "(dy * centred)"},
    ),
    Mistake(
        "dgamma-includes-gamma",
        "`dgamma` or `dbeta` has a factor `gamma` in it. They come from `dy` itself, before it "
        "passes through the scale.",
        {"(dy * x_hat)": "(g * x_hat)"},
        {"= dy.reshape": "= g.reshape"},
        {"(dy * x_hat)": "(g * x_hat)", "= dy.reshape": "= g.reshape"},
        {"(dy * x_hat)": "g"},
    ),
    Mistake(
        "norm-grads-averaged",
        "`dgamma` or `dbeta` is a mean over the positions. Each position that uses a parameter "
        "adds its gradient.",
        {".sum(axis=0)": ".mean(axis=0)"},
        {_DGAMMA: _DGAMMA.replace("sum", "mean")},
        {_DBETA: _DBETA.replace("sum", "mean")},
    ),
    Mistake(
        "norm-grads-last-position",
        "`dgamma` or `dbeta` holds only the last position's gradient. Is the total overwritten in "
        "a loop?",
        {".sum(axis=0)": "[-1]"},
        {_DGAMMA: "(dy * x_hat).reshape(-1, D)[-1]"},
        {_DBETA: "dy.reshape(-1, D)[-1]"},
    ),
    Mistake(
        "norm-grads-fixed-axes",
        "`dgamma` and `dbeta` are summed over a fixed number of axes. They are shared along every "
        "leading axis, however many there are.",
        {".reshape(-1, D)": ""},
        {".reshape(-1, D).sum(axis=0)": ".sum(axis=(0, 1))"},
    ),
    Mistake(
        "norm-grads-over-columns",
        "`dgamma` and `dbeta` are summed over the last axis. Each column has its own; it is the "
        "positions that share them.",
        {".reshape(-1, D).sum(axis=0)": ".sum(axis=-1)"},
        {".reshape(-1, D).sum(axis=0)": ".sum()"},
    ),
    Mistake(
        "norm-grads-not-summed",
        "`dgamma` and `dbeta` still have a value for every position. Add those up.",
        {".reshape(-1, D).sum(axis=0)": ""},
    ),
    Mistake(
        "divided-by-rows",
        "The sums in `dx` are divided by the length of the first axis, as in BatchNorm. A vector "
        "has D elements.",
        {
            "g.mean(axis=-1, keepdims=True)": "g.sum(-1, keepdims=True) / len(x)",
            "x_hat).mean(axis=-1, keepdims=True)": "x_hat).sum(-1, keepdims=True) / len(x)",
        },
    ),
    Mistake(
        "dgamma-without-x-hat",
        "`dgamma` is only the sum of `dy`, like `dbeta`. Its slope is what `gamma` multiplied.",
        {"(dy * x_hat)": "dy"},
    ),
]

MISTAKES = {"softmax_backward": _SOFTMAX, "layernorm_backward": _LAYERNORM}
