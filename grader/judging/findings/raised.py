"""Findings read off an exception whose wording a beginner would not understand."""

import re

from grader.judging.attempt import Attempt
from grader.judging.findings.finding import Finding

_CAUSES = [
    (
        r"(numpy'|ndarray' object) has no attribute '(masked_fill_?|unsqueeze|permute|contiguous"
        r"|softmax|float|bool|to|cat|clamp|pow|numel|dim|detach|clone)'"
        r"|unexpected keyword argument '(dim|keepdim|unbiased|diagonal)'|^view\(\) takes",
        "pytorch-habit",
        "That is PyTorch's spelling. NumPy has `axis=`, `keepdims=`, `reshape`, `swapaxes`, "
        "`np.where` and `x[:, None]` where PyTorch has `dim=`, `keepdim=`, `view`, `transpose`, "
        "`masked_fill` and `unsqueeze`.",
    ),
    (
        r"^axes don't match array",
        "transpose-arguments",
        "NumPy's `transpose` wants the new order of all the axes. To exchange two, use `swapaxes`.",
    ),
    (
        r"^The truth value of an array",
        "array-as-condition",
        "An array is used where Python wants one True or False, as in `if`, `and`, `or`, `not` or "
        "the built-in `max`. Test for a missing argument with `is None`, and compare elements with "
        "NumPy's functions.",
    ),
    (
        r"^only .* arrays can be converted to Python scalars",
        "scalar-function",
        "A whole array is passed to something that takes one number, such as a function of `math`.",
    ),
    (
        r"^matmul: Input operand|could not be broadcast|^cannot reshape|^shapes .* not aligned",
        "shape-mismatch",
        "Two shapes do not fit together on the line below. Print them there and compare with the "
        "shapes in the lesson; the slip may be on an earlier line.",
    ),
]


def known_exception(attempt: Attempt) -> Finding | None:
    for miss in attempt.misses:
        if failure := miss.outcome.failure:
            for pattern, id, message in _CAUSES:
                if re.search(pattern, failure.text):
                    return Finding(id, message, miss)
    return None
