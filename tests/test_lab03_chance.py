"""The grading of random functions in labs 02 and 03: its bounds hold, and no site escapes it."""

import itertools
import math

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


def cases_of(course, name, *measures):
    cases = [case for _, case in draw_cases(course.task(name), 1) if case.measure in measures]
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
    for case in cases_of(course, name, dropping.few_results, dropping.few_fresh_results):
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
        if case.measure is dropping.few_fresh_results:
            assert chances[-1] >= chance.rarest_seen(dropping.COPIES // 2)
            paired = np.sort(2 * chances[:-1] * chances[-1])[::-1]
            # Too few partners means that at least this many of the results are all absent.
            absent = (len(paired) + 1) // 2
            assert paired[-absent:].sum() >= chance.rarest_seen(dropping.COPIES // 2)


@pytest.mark.parametrize("name", WITH_DROPOUT)
def test_independent_draws_give_enough_results(course, monkeypatch, name):
    copies, most = dropping.COPIES, dropping.MOST_IF_SHARED
    monkeypatch.setattr(dropping, "COPIES", 5000)
    for case in cases_of(course, name, dropping.many_results):
        y = dropping.on_copies(course.reference.function(name), *case.args)
        shares = np.sort(np.unique(y.round(3), axis=0, return_counts=True)[1]) / len(y)
        assert len(shares) >= 16
        assert math.comb(len(shares), most) * shares[-most:].sum() ** copies < chance.RISK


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
    "fixed seed": lambda x, p, rng: x * (np.random.default_rng(0).random(x.shape) >= p) / (1 - p),
    "shared by positions": lambda x, p, rng: x * (rng.random(x[:, :1].shape) >= p) / (1 - p),
    "shared by features": lambda x, p, rng: x * (rng.random(x[..., :1].shape) >= p) / (1 - p),
}


def judged_with(course, name, faulty, fault):
    """The verdict on the reference with its dropouts at the `faulty` sites replaced."""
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
            chosen = fault if next(sites) in faulty and p else course.reference.function("dropout")
            return chosen(x, p, rng)

        return function(*fixed, drop)

    return judge_wrapped(course, 1, name, answer)


def faults_probed(name, site):
    """Stacks and the model, whose layers are checked by themselves, get fewer cases."""
    if name not in ("encoder", "decoder", "transformer_forward") or site in ("source", "target"):
        return list(FAULTS)
    kinds = ["missing", "shared by the batch", "at another rate", "twice"]
    return kinds if name == "transformer_forward" else [*kinds, "inverted", "fixed seed"]


@pytest.mark.slow
@pytest.mark.parametrize("name", WITH_DROPOUT)
def test_a_fault_at_any_one_site_is_caught(course, name):
    """A site is one line of an answer, so in a stack it is faulty at every depth."""
    assert judged_with(course, name, [], None).status == "passed"
    for site in sites_of(name, depth=1):
        faulty = [site, site.replace("0", "1")]
        for kind in faults_probed(name, site):
            verdict = judged_with(course, name, faulty, FAULTS[kind])
            failed = [check for check, passed in verdict.checks.items() if not passed]
            assert (verdict.status, failed) == ("failed", ["dropout"]), f"{site}: {kind}"


@pytest.mark.slow
@pytest.mark.parametrize("name", ["encoder", "decoder", "transformer_forward"])
def test_a_layer_without_dropout_is_caught_at_any_depth(course, name):
    for layer in {site.rpartition(" ")[0] for site in sites_of(name)} - {""}:
        faulty = [site for site in sites_of(name) if site.startswith(layer)]
        assert judged_with(course, name, faulty, FAULTS["missing"]).status == "failed", layer


@pytest.mark.parametrize("name", WITH_DROPOUT)
def test_few_enough_items_for_an_answer_that_loops_over_the_batch(course, name):
    batched = dropping.few_results, dropping.few_fresh_results, dropping.many_results
    assert len(cases_of(course, name, *batched)) * dropping.COPIES <= 2000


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
