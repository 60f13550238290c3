"""Mistakes in the two masks."""

from grader.authoring import Mistake

_ONES = "np.ones((T, T), dtype=bool)"
_TRIANGLE = f"np.tril({_ONES})"
_ADDITIVE = (
    "It holds numbers to add to the scores. Here a mask holds flags: 1 keeps and 0 hides, and "
    "`attention` does the rest."
)
_TILDE = "It holds -1 and -2, as `~` gives for the ints 0 and 1. `~` flips only bools."
_FILLS = ("-np.inf", "-1e9", "-1e4")

CAUSAL_MASK = [
    Mistake(
        "mask-inverted",
        "The mask is inside out: it marks the keys to hide. Here 1 keeps and 0 hides.",
        {_TRIANGLE: f"np.triu({_ONES}, 1)"},
        f"return np.triu({_ONES}, 1)",
    ),
    Mistake(
        "upper-triangle",
        "It keeps the upper triangle, so each query sees the future instead of the past. Rows are "
        "queries and columns are keys.",
        {"np.tril": "np.triu"},
    ),
    Mistake(
        "diagonal-hidden",
        "The diagonal is hidden, so no token sees itself and the first sees nothing at all.",
        {_TRIANGLE: f"np.tril({_ONES}, -1)"},
    ),
    Mistake(
        "sees-one-ahead",
        "One diagonal too many is kept, so each query sees the very token that it should predict.",
        {_TRIANGLE: f"np.tril({_ONES}, 1)"},
    ),
    Mistake(
        "diagonal-only",
        "Only the diagonal is kept. Each query should also see every earlier key.",
        {_TRIANGLE: "np.eye(T)"},
    ),
    Mistake(
        "additive-mask",
        _ADDITIVE,
        *({_TRIANGLE: f"np.where({_TRIANGLE}, 0, {fill})"} for fill in _FILLS),
        {_TRIANGLE: f"np.where({_TRIANGLE}, 1, -np.inf)"},
        *({_TRIANGLE: f"np.where({_TRIANGLE}, 0, np.finfo(np.float{n}).min)"} for n in (32, 64)),
        {_TRIANGLE: f"np.where({_TRIANGLE}, 1, -1e9)"},
    ),
    Mistake("tilde-on-ints", _TILDE, {_TRIANGLE: f"({_TRIANGLE} - 2)"}),
    Mistake(
        "no-leading-axes",
        "The triangle is right, but it needs exactly two axes of size 1 in front, for the batch "
        "and the heads: (1, 1, T, T).",
        {"[None, None]": ""},
        {"[None, None]": "[None]"},
        {"[None, None]": "[:, :, None, None]"},
    ),
    Mistake(
        "nothing-hidden",
        "The mask keeps every key, so each query can see the future.",
        {"np.tril": ""},
    ),
    Mistake(
        "triangle-flipped",
        "The triangle is in the wrong corner. Row 0 keeps only column 0, and each later row keeps "
        "one more.",
        {_TRIANGLE: f"{_TRIANGLE}[::-1]"},
        {_TRIANGLE: f"{_TRIANGLE}[:, ::-1]"},
    ),
    Mistake(
        "everything-hidden",
        "The mask hides every key. Each query should keep itself and the keys before it.",
        {"np.ones": "np.zeros"},
    ),
]

_KEEP = "np.arange(T) < lengths[:, None]"
_AXES = "[:, None, None, :]"

PADDING_MASK = [
    Mistake(
        "mask-inverted",
        "The mask is inside out: it marks the padding. Here 1 keeps and 0 hides.",
        {" < ": " >= "},
    ),
    Mistake(
        "inverted-and-shifted",
        "It keeps only the positions greater than the length. It should keep those less than it.",
        {" < ": " > "},
    ),
    Mistake(
        "keeps-one-pad",
        "It keeps one position too many. Positions count from 0, so a sentence of length 2 ends at "
        "position 1.",
        {" < ": " <= "},
    ),
    Mistake(
        "hides-last-token",
        "It hides each sentence's last real token. The number of kept positions equals the length.",
        {"np.arange(T)": "np.arange(1, T + 1)"},
    ),
    Mistake(
        "padded-on-the-left",
        "It keeps the last positions. The real tokens come first, and the padding follows them.",
        {"np.arange(T)": "np.arange(T)[::-1]"},
    ),
    Mistake(
        "length-counts-padding",
        "It hides as many positions as it should keep. A length counts the real tokens.",
        {"lengths[:, None]": "T - lengths[:, None]"},
    ),
    Mistake(
        "one-position-hidden",
        "Only the first padded position is hidden. All those after it are padding too.",
        {" < ": " != "},
    ),
    Mistake(
        "one-length-for-all",
        "Every sentence is cut at the same place. Each row needs its own length.",
        *(
            {"lengths[:, None]": f"np.full((len(lengths), 1), {length})"}
            for length in ("lengths[0]", "lengths[-1]", "lengths.max()", "lengths.min()")
        ),
    ),
    Mistake(
        "width-from-lengths",
        "The mask is as wide as the longest sentence. It must be `T` wide, which may be more.",
        {"np.arange(T)": "np.arange(lengths.max())"},
    ),
    Mistake(
        "lengths-not-a-column",
        "The positions and the lengths lie along the same axis, so they are compared in pairs. "
        "Every position has to meet every length.",
        {"lengths[:, None]": "lengths[None, :]"},
        {"lengths[:, None]": "lengths", f"keep{_AXES}": "keep.reshape(-1, 1, 1, T)"},
    ),
    Mistake(
        "hides-queries",
        "The flags lie along the queries' axis. Padding hides keys, which are the last axis.",
        {_AXES: "[:, None, :, None]"},
        {f"keep{_AXES}": f"keep{_AXES} & keep[:, None, :, None]"},
    ),
    Mistake(
        "wrong-mask-axes",
        "The flags are right, but their axes are not (B, 1, 1, T), so they would broadcast against "
        "the wrong axes of the scores.",
        *({_AXES: axes} for axes in ("", "[:, None]", "[None, None]", "[:, :, None, None]")),
        {f"keep{_AXES}": f"keep{_AXES}.repeat(T, axis=2)"},
    ),
    Mistake(
        "additive-mask",
        _ADDITIVE,
        *({_KEEP: f"np.where({_KEEP}, 0, {fill})"} for fill in _FILLS),
    ),
    Mistake(
        "nothing-hidden",
        "The mask keeps every key. If you assign to a slice, check that it is on the last of the "
        "four axes.",
        {_KEEP: "np.ones((len(lengths), T))"},
    ),
    Mistake("tilde-on-ints", _TILDE, {_KEEP: f"({_KEEP}) - 2"}),
    Mistake(
        "one-position-kept",
        "Only the position at the end of each sentence is kept. All those before it are real "
        "tokens too.",
        {" < ": " + 1 == "},
        {" < ": " == "},
    ),
    Mistake(
        "first-sentence-only",
        "Only the first sentence's row is filled in. Is `return` inside the loop?",
        *(
            {_KEEP: f"np.where(np.arange(len(lengths))[:, None], {rest}, {_KEEP})"}
            for rest in (0, 1)
        ),
    ),
    Mistake(
        "reshaped-not-transposed",
        "A (T, B) table of flags is reshaped to put B first, which mixes up the sentences. "
        "`reshape` does not swap axes.",
        {_KEEP: f"({_KEEP}).T.reshape(-1, T)"},
    ),
]
