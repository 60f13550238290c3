"""Lab 01's tasks: their cases, points and hints."""

from grader.arrays import Rng
from grader.authoring import Case, Checks, Lab
from solutions import block

lab = Lab("01", "block", "The Pre-LN block", reference=[block])


@lab.task(
    block.softmax,
    points=1,
    minutes=10,
    returns={"P": "..."},
    hints=["Adding one number to every score of a row changes nothing.", "Use `keepdims=True`."],
)
def softmax_checks(rng: Rng) -> Checks:
    x = rng.normal(size=(2, 3))
    return {
        "ordinary scores": [Case(x), Case(rng.normal(size=(2, 3, 4)), 1)],
        "large scores": [Case(x + [[1000], [-1000]], note="the rows lie far apart")],
    }


@lab.task(block.causal_mask, points=1, minutes=5, returns={"mask": "1 1 T T"}, hints=["a", "b"])
def causal_checks(rng: Rng) -> Checks:
    return {"values": [Case(int(rng.integers(3, 6))), Case(int(rng.integers(7, 30)))]}


@lab.task(
    block.attention,
    points=3,
    minutes=5,
    returns={"O": "B h Tq Dh", "A": "B h Tq Tk"},
    hints=["a", "b"],
)
def attention_checks(rng: Rng) -> Checks:
    Q, K, V = (
        rng.normal(size=(2, 3, 4, 6)),
        rng.normal(size=(2, 3, 5, 6)),
        rng.normal(size=(2, 3, 5, 6)),
    )
    return {
        "no mask": [Case(Q, K, V)],
        "mask": [Case(Q, K, V, block.padding_mask(rng.integers(1, 5, 2), 5))],
    }
