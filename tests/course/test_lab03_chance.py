"""The grading of random functions in labs 02 and 03: a fair draw stays within its bounds."""

import math

import numpy as np
import pytest

from grader.prove.trying import judge_wrapped
from solutions.probes import chance
from solutions.probes.dropout_rig import ITEMS, LATER_ITEMS, POSITIONS, WIDTH
from solutions.shared.dropout_cases import HIGH_RATE, LOW_RATE, RATES


def test_margins_keep_a_fair_coin_within_the_risk():
    heads = np.ones(1)
    for _ in range(400):
        heads = np.convolve(heads, [0.5, 0.5])
    astray = np.abs(np.arange(401) / 400 - 0.5) > chance.margin(400)
    assert chance.RISK / 100 < heads[astray].sum() < chance.RISK


@pytest.mark.parametrize("p", [LOW_RATE, *RATES, HIGH_RATE])
def test_a_fair_share_is_implausible_only_within_the_risk(p):
    chances = np.ones(1)
    for _ in range(400):
        chances = np.convolve(chances, [1 - p, p])
    astray = [not chance.is_plausible(count / 400, p, 400) for count in range(401)]
    assert chance.RISK / 1000 < chances[astray].sum() < chance.RISK


def seen_in_source(p):
    """The hardest site to read is an encoder's hidden unit in the whole model.

    It needs the feed-forward output kept at both source positions, and cross-attention's at one.
    """
    return (1 - p) ** 2 * (1 - p**2)


@pytest.mark.parametrize("p", RATES)
def test_fair_masks_differ_in_every_way_that_is_checked(p):
    seen, counts = seen_in_source(p), np.array([p**2, 2 * p * (1 - p), (1 - p) ** 2])

    def all_alike(cells):
        return (1 - seen + seen * counts) ** cells @ np.ones(3) - 2 * (1 - seen) ** cells

    assert all_alike(2) ** (ITEMS // 2 * WIDTH) < chance.RISK  # two calls, or two sites
    assert all_alike(WIDTH) ** ITEMS < chance.RISK
    assert all_alike(ITEMS // 2) ** (2 * WIDTH) < chance.RISK
    assert (1 - seen * counts[1]) ** (ITEMS * WIDTH) < chance.RISK  # the two positions


def test_fair_masks_drop_something_and_keep_something():
    cells = LATER_ITEMS * WIDTH
    # A band of one feature shows its factor wherever an element is kept, and then seen.
    assert HIGH_RATE ** (LATER_ITEMS * POSITIONS) < chance.RISK
    assert (1 - (1 - max(RATES) ** 2) ** 2) ** ITEMS < chance.RISK
    for p in (LOW_RATE, *RATES):
        both_kept = (1 - p) ** 2
        for event in (both_kept, 1 - both_kept):
            assert (1 - seen_in_source(p) * event) ** cells < chance.RISK
    # A hidden unit's factor shows where both it and the network's output are kept.
    assert math.pow(1 - (1 - HIGH_RATE) ** 2, cells * POSITIONS) < chance.RISK
    both_seen = (1 - HIGH_RATE) ** 2
    assert (1 - both_seen * (1 - both_seen)) ** cells < chance.RISK


def _matrices(params):
    """Each matrix, as the dict that holds it and its key."""
    for key, part in params.items() if isinstance(params, dict) else enumerate(params):
        if not isinstance(part, np.ndarray):
            yield from _matrices(part)
        elif part.ndim == 2:
            yield params, key


@pytest.mark.slow
@pytest.mark.parametrize("which", range(35))  # all the matrices of a two-layer model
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
