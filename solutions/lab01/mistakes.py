"""Wrong answers to lab 01 that the grader knows by name."""

from grader.authoring import Mistake

MISTAKES = {
    "softmax": [
        Mistake(
            "no-max-shift",
            "Large scores overflow in `exp`. Shift each row so that its largest score is 0 first.",
            {"x - x.max(axis=axis, keepdims=True)": "x"},
        ),
    ],
}
