"""Mistakes in softmax, LayerNorm and GELU."""

from grader.authoring import Mistake

_MAX = "x.max(axis=axis, keepdims=True)"
_SUM = "exps.sum(axis=axis, keepdims=True)"
_NO_SHIFT = {f"x - {_MAX}": "x"}
_GLOBAL_SHIFT = {_MAX: "x.max()"}

SOFTMAX = [
    Mistake(
        "no-max-shift",
        "Large scores overflow in `exp`, and very negative ones all become 0. Shift each row so "
        "that its largest score is 0 before you exponentiate.",
        _NO_SHIFT,
        {"x - x": "x + x"},
        _NO_SHIFT | {_SUM: f"({_SUM} + 1e-9)"},
    ),
    Mistake(
        "global-max-shift",
        "It shifts by the maximum of the whole array, so a row far below that vanishes in `exp`. "
        "Each row needs its own maximum.",
        _GLOBAL_SHIFT,
        _GLOBAL_SHIFT | {_SUM: f"({_SUM} + 1e-9)"},
    ),
    Mistake(
        "shift-not-by-max",
        "It shifts by something below the row's maximum, such as the mean or the minimum, so `exp` "
        "still overflows when one row's scores lie far apart.",
        {"x.max(": "x.mean("},
        {"x.max(": "x.min("},
    ),
    Mistake(
        "scores-clipped",
        "It clips the scores to avoid overflow, which makes different large scores equal. Shift "
        "them instead: that keeps their differences.",
        {f"x - {_MAX}": "np.clip(x, -500, 500)"},
    ),
    Mistake(
        "whole-array-sum",
        "It divides by the sum of the whole array, so everything together sums to 1. Each row "
        "along `axis` must sum to 1 by itself.",
        {_SUM: "exps.sum()"},
        _GLOBAL_SHIFT | {_SUM: "exps.sum()"},
        _NO_SHIFT | {_SUM: "exps.sum()"},
    ),
    Mistake(
        "axis-ignored",
        "It always works along one fixed axis, whatever `axis` says.",
        {"axis=axis": "axis=-1"},
        {"axis=axis": "axis=1"},
        {"axis=axis": "axis=0"},
        _NO_SHIFT | {"axis=axis": "axis=-1"},
    ),
    Mistake(
        "max-along-other-axis",
        "The maximum is taken along a fixed axis, while the sum follows `axis`. A shift is "
        "harmless only if it is the same for all the scores that are summed together.",
        *({_MAX: f"x.max(axis={axis}, keepdims=True)"} for axis in (-1, 0, 1)),
    ),
    Mistake(
        "sum-along-other-axis",
        "The maximum follows `axis`, but the sum is taken along a fixed axis.",
        *({_SUM: f"exps.sum(axis={axis}, keepdims=True)"} for axis in (-1, 0, 1)),
    ),
    Mistake(
        "wrong-default-axis",
        "The default of `axis` has been changed. With no axis given, it must use the last one.",
        *({"axis=-1": f"axis={axis}"} for axis in (0, 1, None)),
    ),
    Mistake(
        "no-keepdims",
        "The maximum or the sum loses its axis, so it broadcasts back along the wrong one. The "
        "reduced axis has to stay in place, with size 1.",
        {", keepdims=True": ""},
        {_MAX: "x.max(axis=axis)"},
        {_SUM: "exps.sum(axis=axis)"},
        _GLOBAL_SHIFT | {_SUM: "exps.sum(axis=axis)"},
        _NO_SHIFT | {_SUM: "exps.sum(axis=axis)"},
    ),
    Mistake(
        "axis-restored-in-wrong-place",
        "The reduced axis is put back at a fixed place, which is right only for some ranks and "
        "axes. It has to come back where `axis` was.",
        {", keepdims=True)": ")[..., None]"},
        {", keepdims=True)": ")[:, None]"},
        {", keepdims=True)": ").reshape(-1, 1)"},
    ),
    Mistake(
        "shift-in-place",
        "The values are right, but it works in place, as `-=` does, and so overwrites the caller's "
        "scores. Compute into a new array.",
        {f"exps = np.exp(x - {_MAX})": f"x -= {_MAX}; exps = np.exp(x)"},
    ),
    Mistake(
        "shift-on-one-side",
        "Only one of the numerator and the denominator uses the shifted scores, so the shift does "
        "not cancel.",
        {"exps.sum(": "np.exp(x).sum("},
        {"return exps /": "return np.exp(x) /"},
    ),
    Mistake(
        "shift-after-exp",
        "The maximum is subtracted after `exp`, where it changes the ratios. Only a shift of the "
        "scores themselves cancels out.",
        {f"np.exp(x - {_MAX})": f"np.exp(x) - {_MAX}"},
        {f"np.exp(x - {_MAX})": f"np.exp(x) - np.exp({_MAX})"},
    ),
    Mistake(
        "scores-negated",
        "The exponent has the wrong sign, so the lowest score gets the highest probability.",
        {f"x - {_MAX}": f"{_MAX} - x"},
    ),
    Mistake(
        "divided-by-max",
        "The scores are divided by their maximum. That changes the probabilities; only "
        "subtracting a number leaves them as they are.",
        {"x - x": "x / x"},
    ),
    Mistake(
        "no-exp",
        "The scores are divided by their sum without being exponentiated.",
        {"np.exp": ""},
        _NO_SHIFT | {"np.exp": ""},
    ),
    Mistake(
        "not-normalised",
        "It returns the exponentials without dividing by their sum.",
        {f" / {_SUM}": ""},
    ),
    Mistake(
        "sum-of-scores",
        "The denominator sums the scores, where it should sum their exponentials.",
        {"exps.sum(": "x.sum("},
        {"exps.sum(": f"(x - {_MAX}).sum("},
    ),
    Mistake(
        "mean-for-sum",
        "It divides by the mean of the exponentials, so a row sums to its length instead of 1.",
        {"exps.sum(": "exps.mean("},
    ),
    Mistake(
        "log-softmax",
        "It returns the logarithms of the probabilities.",
        f"return x - {_MAX} - np.log(np.exp(x - {_MAX}).sum(axis=axis, keepdims=True))",
    ),
    Mistake(
        "large-guard",
        "Something is added to the denominator, so rows sum to less than 1. No guard is needed: "
        "after the shift, the sum is at least 1.",
        *({_SUM: f"({_SUM} + {guard})"} for guard in (1e-3, 1e-2, 1)),
    ),
]

_MEAN = "x.mean(axis=-1, keepdims=True)"
_VAR = "(centred * centred).mean(axis=-1, keepdims=True)"
_ROOT = "np.sqrt(var + eps)"
_UNBIASED = {_VAR: "x.var(axis=-1, keepdims=True, ddof=1)"}

LAYERNORM = [
    Mistake(
        "eps-outside-root",
        "`eps` is added to the standard deviation. It belongs with the variance, inside the root; "
        "the difference shows when the variance is small.",
        {_ROOT: "(np.sqrt(var) + eps)"},
    ),
    Mistake(
        "unbiased-variance",
        "The variance divides by D - 1. LayerNorm uses the biased variance, which divides by D.",
        _UNBIASED,
    ),
    Mistake(
        "unbiased-std-plus-eps",
        "Two things differ: the variance divides by D - 1 instead of D, and `eps` is added outside "
        "the root instead of inside.",
        _UNBIASED | {_ROOT: "(np.sqrt(var) + eps)"},
    ),
    Mistake(
        "no-root",
        "It divides by the variance. To get a spread of 1, divide by its square root.",
        {_ROOT: "(var + eps)"},
        {_ROOT: "(var + eps) ** 1 / 2"},
    ),
    Mistake(
        "variance-squared",
        "The variance is squared where its square root is needed.",
        {_ROOT: "(var + eps) ** 2"},
        {_ROOT: "(var**2 + eps)"},
        {_ROOT: "np.sqrt(var**2 + eps)"},
    ),
    Mistake(
        "root-of-std",
        "The root is taken twice: what stands under it is already the standard deviation.",
        {_ROOT: "np.sqrt(np.sqrt(var) + eps)"},
    ),
    Mistake(
        "multiplied-by-std",
        "It multiplies by the standard deviation instead of dividing by it.",
        {f"/ {_ROOT}": f"* {_ROOT}"},
    ),
    Mistake(
        "no-eps",
        "`eps` never reaches the root, so a vector with no variance is divided by 0.",
        {"var + eps": "var"},
        {_ROOT: "np.sqrt(var) + eps"},
    ),
    Mistake(
        "eps-hard-coded",
        "It uses a fixed number in place of the argument `eps`.",
        *({"var + eps": f"var + {eps}"} for eps in (1e-5, 1e-6, 1e-8, 1e-12)),
    ),
    Mistake(
        "wrong-default-eps",
        "The default of `eps` is not 1e-5, which shows when the variance is small.",
        *({"eps=1e-05": f"eps={eps}"} for eps in (1e-3, 1e-4, 1e-6, 1e-8, 1e-12)),
    ),
    Mistake(
        "eps-not-added",
        "`eps` is under the root, but not simply added to the variance: it is subtracted, squared "
        "or used as a floor.",
        {"var + eps": "var - eps"},
        {"var + eps": "var + eps**2"},
        {"var + eps": "np.maximum(var, eps)"},
    ),
    Mistake(
        "statistics-over-wrong-axis",
        "The mean or the variance is taken along another axis than the last, so it mixes tokens "
        "or sentences. Each vector is normalised by its own D numbers.",
        *({"axis=-1": f"axis={axis}"} for axis in (0, 1, -2)),
        {_VAR: "x.var(axis=0, keepdims=True)"},
        {_VAR: "x.var(axis=1, keepdims=True)"},
    ),
    Mistake(
        "statistics-over-many-axes",
        "The mean or the variance is taken over several axes at once, so tokens affect each other. "
        "Each vector is normalised by its own D numbers.",
        {"axis=-1": "axis=None"},
        {"axis=-1": "axis=tuple(range(1, x.ndim))"},
        {"axis=-1": "axis=tuple(range(x.ndim - 1))"},
        {"axis=-1": "axis=(-2, -1)"},
        {_VAR: "x.var()"},
        {_MEAN: "x.mean()", _VAR: "x.var(axis=-1, keepdims=True)"},
    ),
    Mistake(
        "only-three-axes",
        "It names the feature axis by counting from the front, which works only for (B, T, D). "
        "`x` may have any rank.",
        {"axis=-1": "axis=2"},
    ),
    Mistake(
        "no-keepdims",
        "The mean or the variance loses its axis, so it broadcasts back along the wrong one. The "
        "reduced axis has to stay in place, with size 1.",
        {_MEAN: "x.mean(axis=-1)", _VAR: "x.var(axis=-1)"},
        {", keepdims=True": ""},
        {_VAR: "x.var(axis=-1)"},
        {_MEAN: "x.mean(axis=-1)", _VAR: "x.var(axis=-1, keepdims=True)"},
    ),
    Mistake(
        "mean-not-subtracted",
        "The mean is never subtracted from the vector, so the result is not centred on 0.",
        {"gamma * centred": "gamma * x"},
        {f"x - {_MEAN}": "x"},
    ),
    Mistake(
        "variance-not-centred",
        "The variance is the mean square of `x` itself. It should measure the distance from the "
        "mean.",
        {"centred * centred": "x * x"},
    ),
    Mistake(
        "variance-summed",
        "The squared distances are summed but not divided by D.",
        {"centred).mean": "centred).sum"},
    ),
    Mistake(
        "variance-not-squared",
        "The distances from the mean are averaged without being squared first.",
        {"centred * centred": "centred"},
        {"centred * centred": "np.abs(centred)"},
    ),
    Mistake(
        "only-mean-divided",
        "A bracket is missing: only the mean is divided by the standard deviation, not the "
        "difference.",
        {f"centred / {_ROOT}": f"(x - {_MEAN} / {_ROOT})"},
    ),
    Mistake(
        "not-divided-by-std",
        "The vector is centred, but never divided by its standard deviation.",
        {f" / {_ROOT}": ""},
    ),
    Mistake(
        "input-not-normalised",
        "`gamma` and `beta` are applied to the original `x`, not to the normalised one.",
        "return gamma * x + beta",
    ),
    Mistake(
        "no-gamma-or-beta",
        "It normalises, but `gamma` and `beta` are never applied.",
        {"gamma * ": "", " + beta": ""},
    ),
    Mistake("no-gamma", "The result is never scaled by `gamma`.", {"gamma * ": ""}),
    Mistake("no-beta", "`beta` is never added.", {" + beta": ""}),
    Mistake("beta-subtracted", "`beta` is subtracted instead of added.", {"+ beta": "- beta"}),
    Mistake(
        "gamma-beta-swapped",
        "`gamma` and `beta` have changed places: `gamma` scales, and `beta` shifts.",
        {"gamma, beta": "beta, gamma"},
    ),
    Mistake(
        "beta-before-gamma",
        "`beta` is added before the scaling, so `gamma` scales it too.",
        {"gamma * centred": "gamma * (centred", "+ beta": "+ beta)"},
    ),
    Mistake(
        "centred-in-place",
        "The values are right, but it works in place, as `-=` does, and so overwrites the caller's "
        "`x`, which the block still needs for its shortcut.",
        {f"centred = x - {_MEAN}": f"x -= {_MEAN}; centred = x"},
    ),
]

_SCALE = "math.sqrt(2 / math.pi)"
_CUBIC = "(x + 0.044715 * x * x * x)"

GELU = [
    Mistake(
        "tanh-closed-early",
        "A bracket closes too early, so tanh covers only part of its argument.",
        f"return 0.5 * x * (1 + np.tanh({_SCALE}) * {_CUBIC})",
        f"return 0.5 * x * (1 + np.tanh({_SCALE})) * {_CUBIC}",
        f"return 0.5 * x * (1 + np.tanh({_SCALE} * x) + 0.044715 * x**3)",
    ),
    Mistake(
        "scale-misses-cubic",
        "The root of 2/π multiplies only the first term. It should multiply the cubic term too.",
        {_CUBIC: "x + 0.044715 * x**3"},
    ),
    Mistake(
        "constants-swapped",
        "The root of 2/π and 0.044715 have changed places.",
        {f"{_SCALE} * {_CUBIC}": f"0.044715 * (x + {_SCALE} * x**3)"},
    ),
    Mistake(
        "wrong-cubic-constant",
        "The constant of the cubic term is mistyped or rounded too far. It is 0.044715.",
        *({"0.044715": typo} for typo in ("0.44715", "0.0044715", "0.04715", "0.044", "0.04")),
        *({"0.044715": typo} for typo in ("0.044175", "0.047715", "0.04415", "0.05")),
    ),
    Mistake(
        "wrong-tanh-scale",
        "The factor inside tanh is not the square root of 2/π, which is about 0.7979.",
        *({_SCALE: typo} for typo in ("2 / math.pi", "math.sqrt(2) / math.pi", "1", "0.8")),
        *({"2 / math.pi": typo} for typo in ("math.pi / 2", "2 * math.pi", "1 / math.pi")),
        {_SCALE: "2 / math.sqrt(math.pi)"},
    ),
    Mistake(
        "root-covers-too-much",
        "The square root covers the terms in `x` too, so negative inputs give NaN. It covers 2/π "
        "alone.",
        {f"{_SCALE} * {_CUBIC}": f"np.sqrt(2 / math.pi * {_CUBIC})"},
    ),
    Mistake(
        "wrong-power",
        "The term with 0.044715 does not hold the cube of `x`.",
        *({"x * x * x": power} for power in ("x * x", "x * 3", "x", "x**4")),
    ),
    Mistake(
        "no-cubic-term",
        "The cubic term inside tanh is missing, or shrinks to nothing because its constant is "
        "cubed along with `x`.",
        {"0.044715 * x * x * x": "(0.044715 * x) ** 3"},
        {" + 0.044715 * x * x * x": ""},
    ),
    Mistake("cubic-subtracted", "The cubic term has the wrong sign.", {"x + 0.04": "x - 0.04"}),
    Mistake(
        "caret-for-power",
        "In Python `^` is exclusive or, which floats do not have. A power is written `**`.",
        {"x * x * x": "(x ^ 3)"},
    ),
    Mistake("no-half", "The result is twice too large: the half is missing.", {"0.5 * ": ""}),
    Mistake(
        "gate-only",
        "It returns only the gate, which runs from 0 to 1. GELU is `x` times that gate.",
        {"0.5 * x": "0.5"},
    ),
    Mistake(
        "one-not-added-to-tanh",
        "The 1 must be added to tanh first, and that sum multiplied by half of `x`. Here the 1 is "
        "missing or outside the bracket.",
        {"1 + np.tanh": "np.tanh"},
        {"(1 + np.tanh(inner))": "1 + np.tanh(inner)"},
        {"1 + np.tanh(inner)": "np.tanh(1 + inner)"},
    ),
    Mistake(
        "tanh-subtracted",
        "tanh has the wrong sign, so negative inputs pass and positive ones are shut out.",
        {"1 + np.tanh": "1 - np.tanh"},
    ),
    Mistake(
        "not-tanh",
        "tanh is missing, or another function, such as tan, stands in its place.",
        *({"np.tanh": other} for other in ("np.tan", "np.arctan", "")),
    ),
    Mistake(
        "sigmoid-form",
        "This is `x` times a sigmoid, which is only roughly GELU. Use the tanh form.",
        "return x / (1 + np.exp(-1.702 * x))",
        "return x / (1 + np.exp(-x))",
    ),
    Mistake(
        "relu-for-gelu",
        "This is ReLU. GELU bends smoothly, and lets a little of a negative input through.",
        "return np.maximum(x, 0)",
    ),
    Mistake(
        "erf-not-scaled",
        "In the exact form, erf takes `x` divided by the square root of 2.",
        *(
            f"return 0.5 * x * (1 + np.vectorize(math.erf)({argument}))"
            for argument in ("x", "x / 2", "x * math.sqrt(2)")
        ),
    ),
    Mistake(
        "scalar-function-on-array",
        "It hands a whole array to something that takes one number, such as `math.tanh` or "
        "`math.erf`. NumPy's own functions work element by element.",
        {"np.tanh": "math.tanh"},
    ),
]
