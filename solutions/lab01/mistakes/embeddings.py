"""Mistakes in the position table and the embedding lookup."""

from grader.authoring import Mistake

_EXPONENT = "2 * (column // 2) / D"
_TABLE = "np.where(column % 2 == 0, np.sin(angles), np.cos(angles))"

POS_ENC = [
    Mistake(
        "index-doubled-twice",
        "The exponent is twice too large. An index that steps over the even columns is already 2i, "
        "and must not be doubled again.",
        {_EXPONENT: "4 * (column // 2) / D"},
        {_EXPONENT: "(2 * column - column % 2) / D"},
    ),
    Mistake(
        "index-not-doubled",
        "The exponent is half of what it should be (or the base is 100, which comes to the same). "
        "Pair number i uses 2i/D, not i/D.",
        {_EXPONENT: "(column // 2) / D"},
    ),
    Mistake(
        "cosine-own-index",
        "Each cosine has an exponent of its own, from a later column than its sine's. It should "
        "share the angle of the sine to its left.",
        {_EXPONENT: "column / D"},
        {_EXPONENT: "(column + column % 2) / D"},
    ),
    Mistake(
        "column-for-pair",
        "The column number is used as i. In the formula i counts pairs of columns, so columns 2 "
        "and 3 both have i = 1.",
        {_EXPONENT: "2 * column / D"},
    ),
    Mistake(
        "pairs-from-one",
        "The exponent does not start at 0. The first pair has i = 0, so its angle is the position "
        "itself.",
        {"(column // 2)": "(column // 2 + 1)"},
        {_EXPONENT: "(2 * (column // 2) + 1) / D"},
    ),
    Mistake(
        "wrong-base",
        "The base of the power is not 10000.",
        *({"10000": base} for base in ("10", "1000", "100000")),
    ),
    Mistake(
        "one-rate",
        "The exponent is 0 or rounded down to a whole number, so pairs of columns share one rate. "
        "A floor division (`//`) by D does that.",
        {_EXPONENT: "2 * (column // 2) // D"},
        {_EXPONENT: "4 * (column // 2) // D"},
        {_EXPONENT: "2 * column // D"},
    ),
    Mistake(
        "exponent-unbracketed",
        "After the first pair, the angles are far too small. The division by D may be missing from "
        "the exponent or outside its bracket, or `exp` may be given 10000 without its logarithm.",
        {f"10000 ** ({_EXPONENT})": "(10000.0 ** (2 * (column // 2)) / D)"},
        {f"10000 ** ({_EXPONENT})": "10000.0 ** (2 * (column // 2)) / D"},
        {f"10000 ** ({_EXPONENT})": "10000.0 ** (2 * (column // 2))"},
    ),
    Mistake(
        "exponent-over-length",
        "The exponent is divided by the length T. It should be divided by the width D.",
        {"2) / D": "2) / T"},
    ),
    Mistake(
        "exponent-ends-at-one",
        "The exponent's divisor is a little less than D, as with `linspace` or D - 1. It is D.",
        {"2) / D": "2) / (D - 1)"},
        {"2) / D": "2) / (D - 2)"},
    ),
    Mistake(
        "rates-inverted",
        "A position is multiplied by the power of 10000, so later columns turn faster instead of "
        "slower. Look for a lost minus sign, or `*` in place of `/`.",
        {"/ 10000": "* 10000"},
        {"np.cos(angles)": f"np.cos(angles * 1e8 ** ({_EXPONENT}))"},
    ),
    Mistake(
        "power-of-quotient",
        "The position is raised to the power too. Only 10000 is.",
        {"np.arange(T)[:, None] / 10000": "(np.arange(T)[:, None] / 10000)"},
    ),
    Mistake(
        "log-base-ten",
        "The rates use a base-10 logarithm inside `exp`, which undoes only the natural one.",
        {"10000": "math.exp(4)"},
    ),
    Mistake(
        "sines-then-cosines",
        "All the sines come first and then all the cosines. Here they alternate, column by column.",
        {_TABLE: "np.hstack([np.sin(angles[:, ::2]), np.cos(angles[:, ::2])])"},
    ),
    Mistake(
        "sine-cosine-swapped",
        "Sine and cosine have changed places: even columns, from 0, hold the sines.",
        {"% 2 == 0": "% 2 == 1"},
    ),
    Mistake(
        "one-wave-only",
        "The same function fills every column. Even columns hold sines, and odd ones cosines.",
        {"np.cos": "np.sin"},
        {"np.sin": "np.cos"},
    ),
    Mistake(
        "cosine-of-sine",
        "The odd columns hold the cosine of the sine, not of the angle. Were the angles "
        "overwritten before the cosines were taken?",
        {"np.cos(angles)": "np.cos(np.sin(angles))"},
    ),
    Mistake(
        "odd-columns-empty",
        "The odd columns are never filled.",
        {"np.cos(angles)": "0"},
        {"np.cos(angles)": "0", "np.sin": "np.cos"},
    ),
    Mistake(
        "last-pair-empty",
        "The last pair of columns is never filled: the loop stops one step early.",
        {_TABLE: f"{_TABLE} * (column < D - 2)"},
    ),
    Mistake(
        "alternates-by-row",
        "Sine and cosine alternate from one position to the next. They should alternate from one "
        "column to the next.",
        {"column % 2": "np.arange(T)[:, None] % 2"},
    ),
    Mistake(
        "positions-from-one",
        "Positions are counted from 1. The first row is position 0.",
        {"np.arange(T)": "np.arange(1, T + 1)"},
    ),
    Mistake(
        "first-row-empty",
        "Row 0 is left at zero. Position 0 has an encoding too: its cosines are 1.",
        {_TABLE: f"{_TABLE} * (np.arange(T) > 0)[:, None]"},
    ),
    Mistake(
        "angles-returned",
        "It returns the angles, without taking their sines and cosines.",
        {_TABLE: "angles"},
    ),
    Mistake(
        "only-first-row",
        "Only row 0 is filled, and the rest is 0. Either the table holds ints, which cut off the "
        "fractions, or `return` is inside the loop over positions.",
        {_TABLE: f"{_TABLE}.astype(int)"},
    ),
    Mistake(
        "batch-axis-added",
        "The values are right, but the table has an extra axis in front. It is plain (T, D), and "
        "broadcasts over the batch as it is.",
        {_TABLE: f"{_TABLE}[None]"},
    ),
    Mistake(
        "degrees",
        "The angles are converted as if they were degrees. They are radians already.",
        {"(angles)": "(np.radians(angles))"},
    ),
    Mistake(
        "first-pair-only",
        "Only the first pair of columns is filled. Is `return` inside a loop?",
        {_TABLE: f"{_TABLE} * (column < 2)"},
    ),
    Mistake(
        "no-exponent",
        "Every column divides the position by plain 10000. The power 2i/D gives each pair its own "
        "rate.",
        {f" ** ({_EXPONENT})": ""},
    ),
]

_LOOKUP = "E[tokens]"

EMBED = [
    Mistake(
        "embedding-scaled",
        "The vectors are scaled by the square root of a size. This task is the lookup alone.",
        {_LOOKUP: "E[tokens] * math.sqrt(E.shape[1])"},
        {_LOOKUP: "E[tokens] / math.sqrt(E.shape[1])"},
        {_LOOKUP: "E[tokens] * math.sqrt(E.shape[0])"},
    ),
    Mistake(
        "positions-added",
        "The position table is added. This task is the lookup alone; the caller adds positions.",
        {_LOOKUP: "E[tokens] + pos_enc(tokens.shape[1], E.shape[1])"},
        {_LOOKUP: "E[tokens] * math.sqrt(E.shape[1]) + pos_enc(tokens.shape[1], E.shape[1])"},
    ),
    Mistake(
        "ids-off-by-one",
        "Each token gets the row next to its own. Ids count from 0, like the rows.",
        {_LOOKUP: "E[tokens - 1]"},
        {_LOOKUP: "E[tokens + 1]"},
    ),
    Mistake(
        "row-by-position",
        "Rows are picked by where a token stands, not by its id.",
        {_LOOKUP: "E[np.indices(tokens.shape)[1]]"},
    ),
    Mistake(
        "columns-looked-up",
        "The ids pick columns of `E`. A token's vector is a row.",
        {_LOOKUP: "E[:, tokens]"},
        {_LOOKUP: "E.T[tokens]"},
    ),
    Mistake(
        "table-flattened",
        "Each id picks one number from the flattened table, as `np.take` does without an axis. It "
        "should pick a whole row.",
        {_LOOKUP: "np.take(E, tokens)"},
    ),
    Mistake(
        "ids-multiplied",
        "The ids are multiplied by `E`. An id is not a quantity; it names a row.",
        {_LOOKUP: "tokens @ E"},
    ),
    Mistake(
        "first-sentence-only",
        "Only the first sentence of the batch is looked up.",
        {_LOOKUP: "E[tokens[0]]"},
        {_LOOKUP: "E[tokens[:1]]"},
        {_LOOKUP: "E[np.broadcast_to(tokens[0], tokens.shape)]"},
        {_LOOKUP: "E[tokens] * (np.arange(len(tokens)) == 0)[:, None, None]"},
    ),
    Mistake(
        "vocabulary-from-ids",
        "It takes the size of the vocabulary from the largest id. `E` may have rows that no token "
        "uses.",
        {_LOOKUP: "np.eye(tokens.max() + 1)[tokens] @ E"},
    ),
    Mistake(
        "id-zero-blanked",
        "Id 0 gets a vector of zeros. No id is special here; a mask deals with padding.",
        {_LOOKUP: "E[tokens] * (tokens != 0)[..., None]"},
    ),
    Mistake(
        "integer-vectors",
        "The vectors are cut down to whole numbers, as when they are stored in an int array.",
        {_LOOKUP: "E[tokens].astype(int)"},
    ),
]
