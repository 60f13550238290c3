"""The grading of random functions in labs 02 and 03: its bounds hold, and no site escapes it."""

import itertools

import numpy as np
import pytest

from grader.author.answers import judge_wrapped
from grader.course.drawing import draw_cases
from grader.probes import chance, dropping
from solutions.lab02 import dropout_cases

ENCODER_SITES = ["attention", "hidden", "ffn"]
DECODER_SITES = ["self", "cross", "hidden", "ffn"]
WITH_DROPOUT = [
    *("positionwise_ffn", "add_norm", "encoder_layer", "encoder"),
    *("decoder_layer", "decoder", "transformer_forward"),
]


def sites_of(name, depth=2):
    """In the order in which the reference reaches them."""
    encoder = [f"encoder {n} {site}" for n in range(depth) for site in ENCODER_SITES]
    decoder = [f"decoder {n} {site}" for n in range(depth) for site in DECODER_SITES]
    return {
        "encoder_layer": ENCODER_SITES,
        "decoder_layer": DECODER_SITES,
        "encoder": encoder,
        "decoder": decoder,
        "transformer_forward": ["source", *encoder, "target", *decoder],
    }.get(name, ["only"])


def cases_of(course, name, measure):
    cases = [case for _, case in draw_cases(course.task(name), 1) if case.measure is measure]
    assert cases
    return cases


class Script:
    """Stands in for a generator. Item b loses everything at call n if `drops[b, n]`."""

    def __init__(self, drops):
        self.calls = iter(drops.T)

    def random(self, shape):
        return np.broadcast_to(1.0 - next(self.calls)[:, None, None], shape)


def first_outputs(function, case, drops):
    args = [np.repeat(a, len(drops), 0) if isinstance(a, np.ndarray) else a for a in case.args]
    result = function(*args[:-1], Script(drops))
    return (result[0] if isinstance(result, tuple) else result)[:, 0, 0]


@pytest.mark.parametrize("rate", dropout_cases.RATES)
@pytest.mark.parametrize("name", WITH_DROPOUT)
def test_every_result_is_likely_enough_and_stands_apart(course, monkeypatch, name, rate):
    monkeypatch.setattr(dropout_cases, "RATES", (rate,))
    function, calls = course.reference.function(name), len(sites_of(name))
    for case in cases_of(course, name, dropping.few_results):
        p = case.args[-2]
        singly = first_outputs(function, case, np.eye(calls + 1, calls))
        live = np.flatnonzero(singly[:-1] != singly[-1])
        drops = np.zeros((2 ** len(live), calls))
        drops[:, live] = list(itertools.product([0, 1], repeat=len(live)))
        values, which = np.unique(first_outputs(function, case, drops), return_inverse=True)
        chances = np.bincount(which, np.where(drops[:, live], p, 1 - p).prod(axis=1))

        assert chances.min() >= chance.rarest_seen(dropping.COPIES)
        assert np.diff(values).min() > 3 * dropping.SAME_RESULT
        assert chances[-1] == pytest.approx(case.expect[dropping.SHARE_HIGHEST])
        drawn = dropping.few_results(dropping.on_copies(function, *case.args))
        assert drawn[dropping.RESULT_COUNT] == len(values) <= dropping.MOST_LISTED


@pytest.mark.parametrize("name", WITH_DROPOUT)
def test_two_features_at_two_positions_give_16_results(course, name):
    [case] = cases_of(course, name, dropping.many_results)
    y = dropping.on_copies(course.reference.function(name), *case.args)
    assert len(np.unique(y.round(3), axis=0)) == 16


def test_margins_keep_a_fair_coin_within_the_risk():
    heads = np.ones(1)
    for _ in range(400):
        heads = np.convolve(heads, [0.5, 0.5])
    astray = np.abs(np.arange(401) / 400 - 0.5) > chance.margin(400)
    assert chance.RISK / 100 < heads[astray].sum() < chance.RISK


FAULTS = {
    "missing": lambda x, p, rng: x,
    "shared by the batch": lambda x, p, rng: x * (rng.random(x.shape[1:]) >= p) / (1 - p),
    "at another rate": lambda x, p, rng: x * (rng.random(x.shape) >= 0.8 * p) / (1 - 0.8 * p),
    "twice": lambda x, p, rng: x * (rng.random((2, *x.shape)) >= p).all(0) / (1 - p) ** 2,
    "inverted": lambda x, p, rng: x * (rng.random(x.shape) < p) / (1 - p),
}


def judged_with(course, name, site, fault):
    """The verdict on the reference with one of its dropouts replaced."""
    body = "return x if rng is None else rng(x, p)"
    function = course.reference.rewritten(
        name, {"dropout": course.source("dropout").rewritten(body)}
    )

    def answer(_, *args):
        *fixed, rng = args
        if not isinstance(rng, np.random.Generator):
            return function(*args)
        stacks = [arg.get("decoder", ()) if isinstance(arg, dict) else arg for arg in fixed]
        depth = max((len(each) for each in stacks if isinstance(each, list)), default=1)
        sites = iter(sites_of(name, depth))

        def drop(x, p):
            chosen = fault if next(sites) == site and p else course.reference.function("dropout")
            return chosen(x, p, rng)

        return function(*fixed, drop)

    return judge_wrapped(course, 1, name, answer)


@pytest.mark.slow
@pytest.mark.parametrize("name", WITH_DROPOUT)
def test_a_fault_at_any_one_site_is_caught(course, name):
    assert judged_with(course, name, None, None).status == "passed"
    for site, kind in itertools.product(sites_of(name), FAULTS):
        verdict = judged_with(course, name, site, FAULTS[kind])
        failed = [check for check, passed in verdict.checks.items() if not passed]
        assert (verdict.status, failed) == ("failed", ["dropout"]), f"{site}: {kind}"


def _matrices(params):
    """Each matrix, as the dict that holds it and its key."""
    for key, part in params.items() if isinstance(params, dict) else enumerate(params):
        if not isinstance(part, np.ndarray):
            yield from _matrices(part)
        elif part.ndim == 2:
            yield params, key


@pytest.mark.slow
@pytest.mark.parametrize("which", range(51))  # all the matrices of a three-layer model
@pytest.mark.parametrize("fault", ["narrow", "wide", "copied"])
def test_a_fault_in_any_one_matrix_is_caught(course, which, fault):
    def answer(function, *args):
        params = function(*args)
        found = list(_matrices(params))
        (holder, key), (other, other_key) = (found[at % len(found)] for at in (which, which + 4))
        W, source = holder[key], other[other_key]
        copied = np.resize(source, W.shape) * np.sqrt(sum(source.shape) / sum(W.shape))
        holder[key] = {"narrow": 0.9 * W, "wide": 1.1 * W, "copied": copied}[fault]
        return params

    assert judge_wrapped(course, 1, "init_transformer", answer).status == "failed"
