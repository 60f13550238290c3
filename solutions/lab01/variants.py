"""Right answers to lab 01, written differently from the reference."""

from grader.authoring import Rewrite

VARIANTS: dict[str, list[Rewrite]] = {
    "softmax": [
        """
        return np.exp(x - np.logaddexp.reduce(x, axis=axis, keepdims=True))
        """,
    ],
}
