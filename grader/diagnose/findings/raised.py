"""Findings read off an exception whose wording a beginner would not understand."""

import re

from grader.diagnose.findings.common import Finding
from grader.judge.attempt import Attempt

# PyTorch's word, and what NumPy has in its place.
_TORCH_NAMES = {
    "masked_fill": "`np.where`",
    "masked_fill_": "`np.where`",
    "unsqueeze": "`np.expand_dims`, or an index such as `x[:, None]`",
    "permute": "`transpose`",
    "contiguous": "no need of it",
    "detach": "no need of it",
    "softmax": "none built in",
    "float": "`astype(float)`",
    "bool": "`astype(bool)`",
    "to": "`astype`",
    "cat": "`np.concatenate`",
    "clamp": "`np.clip`",
    "pow": "`**`",
    "numel": "`size`",
    "dim": "`ndim`",
    "clone": "`copy`",
    **{name: f"`np.{name}(x)`" for name in ("exp", "log", "sqrt", "tanh", "abs")},
}
_TORCH_KEYWORDS = {"dim": "axis", "keepdim": "keepdims", "unbiased": "ddof", "diagonal": "k"}
_REMOVED = {"float": "float", "int": "int", "bool": "bool", "bool8": "bool", "math": "math"}

_CAUSES = [
    (
        r"^view\(\) takes",
        "pytorch-habit",
        "PyTorch's `view` changes the shape. In NumPy that is `reshape`.",
    ),
    (
        r"^axes don't match array",
        "transpose-arguments",
        "NumPy's `transpose` wants the new order of all the axes, and got more or fewer than the "
        "array has. Check the array's shape. To exchange just two axes, use `swapaxes`.",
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
        "A whole array is passed to something that takes one number, such as `float`, `int` or a "
        "function of `math`.",
    ),
    (
        r"^Cannot interpret '\d+' as a data type",
        "shape-not-a-tuple",
        "A number stands where NumPy expects a dtype. `np.zeros`, `np.ones` and their kin take the "
        "whole shape as one tuple, in brackets of its own.",
    ),
    (
        r"^'(float|int|numpy\.(ndarray|float\d+|int\d+))' object is not callable",
        "missing-operator",
        "A number or an array is followed by brackets, so Python tries to call it. A product needs "
        "its `*`, and an index needs square brackets. A variable with a function's name does "
        "this too.",
    ),
    (
        r"^'(tuple|dict|list)' object is not callable",
        "called-not-indexed",
        "A tuple, a list or a dict is followed by round brackets, so Python tries to call it. "
        "`shape` takes none, and an index or a key takes square ones.",
    ),
    (
        r"^'(builtin_function_or_method|function|method)' object (is not subs|has no attr)"
        r"|unsupported operand .*'(builtin_function_or_method|function|method)'",
        "function-not-called",
        "A function is used as if it were its result. Calling it takes round brackets.",
    ),
    (
        r"^'(tuple|list)' object cannot be interpreted as an integer",
        "tuple-for-a-size",
        "A whole tuple or list stands where one whole number belongs. To spread a part of a shape "
        "among other sizes, put `*` before it.",
    ),
    (
        r"^'(numpy\.)?float\d*' object cannot be interpreted as an integer|^slice indices must be",
        "float-for-a-size",
        "A size or an index is not a whole number. `/` always gives a float; `//` keeps an int.",
    ),
    (
        r"^arrays used as indices must be of integer",
        "floats-as-indices",
        "An array of floats is used as an index. Ids must be ints, and a mask that selects must be "
        "bools.",
    ),
    (
        r"^index -?\d+ is out of bounds for axis",
        "index-out-of-range",
        "An index is too large for its axis. Indices are matched to axes from the left, so a "
        "single one, even an array of ids, picks along the first axis. To pick one entry from each "
        "row, give an index for every axis.",
    ),
    (
        r"^shape mismatch: indexing arrays",
        "indices-do-not-broadcast",
        "Arrays of indices are paired element by element, so their shapes must broadcast together. "
        "Give each one an axis of its own.",
    ),
    (
        r"^too many indices for array|^axis -?\d+ is out of bounds|^tuple index out of range",
        "axis-missing",
        "It asks for an axis or an item that is not there. A sum or a mean removes its axis, "
        "unless it has `keepdims=True`.",
    ),
    (
        r"^(too many|not enough) values to unpack",
        "unpacking",
        "The names left of `=` are more or fewer than the values. Check how many axes the shape "
        "has, or how many results the function returns.",
    ),
    (
        r"^'tuple' object has no attribute|unsupported operand .*'tuple'",
        "tuple-not-unpacked",
        "A tuple is used as if it were an array. A function that returns several results gives "
        "them as one tuple: take it apart first.",
    ),
    (
        r"^ufunc 'bitwise_xor' not supported|unsupported operand type\(s\) for \^",
        "caret-for-a-power",
        "In Python `^` is not a power. That is `**`.",
    ),
    (
        r"^ufunc '(bitwise_and|bitwise_or|invert)' not supported",
        "logic-on-floats",
        "`&`, `|` and `~` do not work on floats. Turn a mask into bools first.",
    ),
    (
        r"^only integer scalar arrays can be converted",
        "array-for-an-axis",
        "An array stands where NumPy expects an axis or a size. `np.concatenate` and `np.stack` "
        "take their arrays as one list, and `np.maximum`, not `np.max`, compares two arrays.",
    ),
    (
        r"^Cannot cast ufunc .* output from",
        "floats-into-ints",
        "An operator such as `+=` writes into the array on its left, which cannot hold this kind "
        "of number. Make that array with the dtype of the result.",
    ),
    (
        r"too large to convert to C long|^Python integer \S+ out of bounds for int(32|64)",
        "integer-too-large",
        "A whole number is too large for NumPy's integers. By default they have 32 bits in a "
        "browser, which ends near 2e9, and 64 on a computer. Write the number as a float, such as "
        "`1e10`, or give the array `dtype=np.int64`.",
    ),
    (
        r"^matmul: Input operand|could not be broadcast|^cannot reshape|^shapes .* not aligned",
        "shape-mismatch",
        "Two shapes do not fit together. Print the shapes that go into the step that raised, and "
        "compare them with the contract's; the slip may be on an earlier line.",
    ),
]


def known_exception(attempt: Attempt) -> Finding | None:
    for miss in attempt.direct_misses:
        if miss.outcome.failure and (cause := _cause(miss.outcome.failure.text)):
            return Finding(*cause, miss)
    return None


def _cause(text: str) -> tuple[str, str] | None:
    of_module = _word(r"^module 'numpy' has no attribute '(\w+)'", text)
    if of_module in _REMOVED:
        return "removed-from-numpy", (
            f"`np.{of_module}` was removed from NumPy. Write Python's own `{_REMOVED[of_module]}`."
        )
    name = of_module or _word(r"^'numpy.ndarray' object has no attribute '(\w+)'", text)
    if name in _TORCH_NAMES:
        return "pytorch-habit", f"PyTorch's tensors have `{name}`. NumPy has {_TORCH_NAMES[name]}."
    keyword = _word(r"unexpected keyword argument '(\w+)'", text)
    if keyword in _TORCH_KEYWORDS:
        return "pytorch-habit", (
            f"Where PyTorch has `{keyword}=`, NumPy has `{_TORCH_KEYWORDS[keyword]}=`."
        )
    return next(((id, words) for pattern, id, words in _CAUSES if re.search(pattern, text)), None)


def _word(pattern: str, text: str) -> str:
    found = re.search(pattern, text)
    return found[1] if found else ""
