"""Lab 06's tasks: their cases, points and hints."""

import math

import numpy as np

from grader.arrays import Array, Rng
from grader.authoring import Case, Checks, Lab
from grader.probes import chance, decoding
from grader.probes.decoding import steady_model, toy_model
from solutions import bert, gpt2, sampling
from solutions.lab06.quiz import QUIZ
from solutions.lab06.samples import (
    POSITIONS,
    distilbert_tensors,
    distribution,
    gpt2_model,
    gpt2_tensors,
    kv_cache,
    quiet_block,
    shuffled,
    spread,
    token_ids,
)
from solutions.samples import attention_params, encoder_layer_params, matrix, norm_params

lab = Lab("06", "pretrained", "Pretrained models", reference=[gpt2, sampling, bert], quiz=QUIZ)

SMALL = "the vectors are small, so eps matters"
FIVE = [0.4, 0.3, 0.15, 0.1, 0.05]
EIGHT = [0.3, 0.22, 0.16, 0.12, 0.09, 0.06, 0.035, 0.015]


@lab.task(
    gpt2.gpt2_params,
    points=2,
    minutes=15,
    returns={"params": "..."},
    hints=[
        "There is no arithmetic here. Build one block's dict first, with the layer's number in an "
        "f-string, then loop over the layers.",
        "Two small helpers save typing: one turns a name into `{gamma, beta}`, the other into a "
        "matrix and its bias. A norm's `weight` is gamma.",
        "`np.split(array, 3, axis=-1)` cuts the last axis in three. It serves for the fused "
        "matrix and for its bias.",
    ],
)
def gpt2_params_checks(rng: Rng) -> Checks:
    return {
        "one block": [Case(gpt2_tensors(rng, 1, 2, 5), 1), Case(gpt2_tensors(rng, 1, 3, 3), 1)],
        "many blocks": [
            Case(gpt2_tensors(rng, 2, 4, 5), 2),
            Case(gpt2_tensors(rng, 11, 2, 3), 11, note="as text, h.10 sorts before h.2"),
        ],
    }


@lab.task(
    gpt2.gpt2_block,
    points=1,
    minutes=10,
    returns={"y": "B T D", "A": "B h T T"},
    hints=[
        "Start from your `transformer_block_forward`. Only the attention changes.",
        "`multi_head_attention` has the biases. Give it the normalised input three times, and the "
        "causal mask for the length of `x`.",
    ],
)
def gpt2_block_checks(rng: Rng) -> Checks:
    def case(B: int, T: int, D: int, F: int, h: int) -> Case:
        return Case(spread(rng, B, T, D), encoder_layer_params(rng, D, F), h)

    sharp = encoder_layer_params(rng, 6, 7)
    sharp["attn"]["bk"] += 400  # moves all scores of a row alike
    return {
        "one sentence": [case(1, 3, 4, 5, 2), case(1, 4, 4, 4, 1)],
        "a batch": [
            case(2, 5, 12, 7, 3),
            case(2, 2, 4, 4, 2),
            Case(0.002 * spread(rng, 2, 3, 6), quiet_block(rng, 6, 7), 2, note=SMALL, atol=1e-5),
            Case(spread(rng, 2, 3, 6), sharp, 2, note="the scores are large", atol=2e-3),
        ],
    }


@lab.task(
    gpt2.gpt2_forward,
    points=2,
    minutes=10,
    returns={"logits": "B T V", "maps": "..."},
    hints=[
        "Four steps: embed, the blocks, the last norm, the output. Nothing in it is sinusoidal.",
        "Index `wte` with the tokens. The first T rows of `wpe` broadcast over the batch.",
        "`wte` is (V, D), and the output layer needs (D, V).",
    ],
)
def gpt2_forward_checks(rng: Rng) -> Checks:
    def case(B: int, T: int, V: int, D: int, h: int, n_layers: int, quiet: bool = False) -> Case:
        params = gpt2_model(rng, n_layers, V, D, 5, quiet)
        return Case(token_ids(rng, B, T, V), params, h, note=SMALL if quiet else "")

    return {
        "one block": [case(1, 3, 7, 6, 2, 1), case(1, POSITIONS, 7, 6, 1, 1)],
        "several blocks and sentences": [
            case(2, 5, 7, 12, 3, 3),
            case(2, 2, 6, 6, 2, 2),
            case(2, 4, 7, 6, 2, 2, quiet=True),
        ],
    }


@lab.task(
    gpt2.cache_mask,
    points=1,
    minutes=5,
    returns={"mask": "1 1 Tq Tk"},
    hints=[
        "Draw the full causal mask for Tk tokens. Which of its rows belong to the new tokens?",
        "Compare a row of key positions with a column of query positions, or shift the diagonal "
        "of `np.tril` with its argument `k`.",
    ],
)
def cache_mask_checks(rng: Rng) -> Checks:
    n = int(rng.integers(4, 30))
    return {
        "no cache, or one new token": [Case(3, 3), Case(1, 4), Case(1, 1), Case(n, n)],
        "several new tokens on a cache": [Case(2, 5), Case(3, 4), Case(int(rng.integers(2, n)), n)],
    }


@lab.task(
    gpt2.cached_attention,
    points=3,
    minutes=15,
    returns={"Y": "B T D", "cache": "..."},
    hints=[
        "Start from `multi_head_attention`. The projections see only the new tokens. The one new "
        "step comes between splitting the heads and attending.",
        "Join the old keys and the new ones along the time axis, old first, and likewise the "
        "values. Queries are never cached.",
        "After joining there are T queries and T_past + T keys, which is what `cache_mask` is for. "
        "It is needed with and without a cache.",
    ],
)
def cached_attention_checks(rng: Rng) -> Checks:
    def case(B: int, h: int, past: int, T: int, Dh: int) -> Case:
        args = (rng.normal(size=(B, T, h * Dh)), attention_params(rng, h * Dh), h)
        return Case(*args, kv_cache(rng, B, h, past, Dh)) if past else Case(*args)

    x, params, _, (K, V) = case(2, 2, 3, 2, 3).args
    params["bk"] += 400  # with the line below, moves all scores of a row alike
    large = Case(x, params, 2, (K + 400, V), note="the scores are large", atol=2e-3)
    return {
        "no cache": [case(1, 2, 0, 3, 2), case(2, 3, 0, 5, 4)],
        "one new token": [case(1, 2, 3, 1, 2), case(2, 3, 5, 1, 4)],
        "several new tokens": [
            case(1, 2, 3, 2, 2),
            case(2, 3, 6, 5, 4),
            case(2, 2, 2, 2, 2),
            large,
        ],
    }


@lab.task(
    gpt2.gpt2_step,
    points=3,
    minutes=15,
    returns={"logits": "B V", "new_caches": "..."},
    hints=[
        "This is `gpt2_forward` with the block written out in the loop, and `cached_attention` as "
        "its attention. Each block has its own cache.",
        "The first new token is not at position 0. The shape of any cached K says how many tokens "
        "came before; read it before the loop.",
        "Collect the new caches in a new list. Pick the last position before the output layer.",
    ],
)
def gpt2_step_checks(rng: Rng) -> Checks:
    def case(B: int, past: int, T: int, h: int, Dh: int, blocks: int, quiet: bool = False) -> Case:
        args = [token_ids(rng, B, T, 7), gpt2_model(rng, blocks, 7, h * Dh, 5, quiet), h]
        caches = [[kv_cache(rng, B, h, past, Dh) for _ in range(blocks)]] if past else []
        return Case(*args, *caches, note=SMALL if quiet else "")

    return {
        "no cache": [case(1, 0, 3, 2, 3, 1), case(2, 0, 5, 3, 4, 2), case(2, 0, 3, 2, 3, 2, True)],
        "one new token": [case(1, 4, 1, 2, 3, 1), case(2, 5, 1, 3, 4, 3)],
        "several new tokens": [case(1, 4, 2, 2, 3, 1), case(2, 6, 3, 2, 4, 2)],
    }


@lab.task(
    sampling.top_k_filter,
    points=1,
    minutes=5,
    returns={"kept": "V"},
    hints=[
        "Find the k-th largest probability, or the ids of the k largest. NumPy sorts upwards.",
        "Put zeros in the other places of a new array, then divide by what is left. Try k > V.",
    ],
)
def top_k_checks(rng: Rng) -> Checks:
    five, eight = distribution(rng, FIVE), distribution(rng, EIGHT)
    return {
        "a few tokens": [Case(np.array([0.1, 0.4, 0.05, 0.3, 0.15]), 2), Case(eight, 3)],
        "one token, or all": [Case(five, 1), Case(five, 5), Case(five, 7, note="k exceeds V")],
    }


@lab.task(
    sampling.top_p_filter,
    points=2,
    minutes=15,
    returns={"kept": "V"},
    hints=[
        "Sort from likeliest down, and look at the running total (`np.cumsum`).",
        "A token is kept if the total of the tokens *before* it is still below p.",
        "The result must be in the original order. Either use the ids from `np.argsort` to put "
        "values back, or find the smallest kept probability and compare with that.",
    ],
)
def top_p_checks(rng: Rng) -> Checks:
    five, eight = distribution(rng, FIVE), distribution(rng, EIGHT)
    halves = shuffled(rng, [1 / 2, 1 / 4, 5 / 32, 1 / 16, 1 / 32])  # these add up without rounding
    return {
        "a few tokens": [
            Case(np.array([0.1, 0.4, 0.05, 0.3, 0.15]), 0.6),
            Case(eight, 0.75),
            Case(distribution(rng, [*FIVE, 0, 0]), 0.8, note="some probabilities are 0"),
        ],
        "one token, or all": [
            Case(five, 0.2, note="the likeliest token alone exceeds p"),
            Case(five, 0.99),
            Case(halves, 1.0),
        ],
    }


@lab.task(
    sampling.next_token_probs,
    points=1,
    minutes=5,
    returns={"probs": "V"},
    hints=[
        "Temperature acts on logits. The two filters act on probabilities.",
        "Each filter has its own `if`: either, both or neither may be asked for.",
    ],
)
def next_token_probs_checks(rng: Rng) -> Checks:
    def logits(temperature: float) -> Array:
        """At this temperature, their softmax is close to EIGHT."""
        return temperature * (np.log(distribution(rng, EIGHT)) + rng.uniform(2, 3))

    few = rng.permutation([2.0, 1.0, -1.0])
    return {
        "temperature": [
            Case(few),
            Case(few, 2.0),
            Case(logits(0.5), 0.5),
            Case(logits(1) + 800, note="the logits are large", atol=1e-3),
        ],
        "with filters": [
            Case(logits(1), 1.0, 3),
            Case(logits(2), 2.0, 1),
            Case(logits(1), 1.0, 10, note="top_k exceeds V"),
            Case(logits(1), 1.0, None, 0.6),
            Case(logits(3), 3.0, None, 0.75),
            Case(logits(0.5), 0.5, 4, 0.58),
            Case(logits(1), 1.0, 3, 0.72),
        ],
    }


@lab.task(
    sampling.draw_token,
    points=1,
    minutes=5,
    returns={"token": ""},
    hints=[
        "Lay the probabilities end to end along a ruler from 0 to 1, and pick a random point.",
        "`np.cumsum` gives the marks on the ruler, and `np.searchsorted` finds a point among them. "
        "Or read about the argument `p` of `rng.choice`.",
    ],
)
def draw_token_checks(rng: Rng) -> Checks:
    # A right answer misses one of these margins about once in 10^7 runs (the binomial's tails).
    probs = shuffled(rng, [0.5, 0.25, 0.12, 0.08, 0.05, 0])
    shares = Case(
        700,
        probs,
        rng,
        call=chance.repeatedly,
        measure=decoding.shares_drawn,
        within={"share of each id": 0.1},
        expect={"share of each id": probs},
    )
    certain = np.eye(7)
    return {
        "each id as often as its probability": [
            *(Case(certain[token], rng) for token in (0, int(rng.integers(2, 6)), 6)),
            shares,
        ],
        "randomness comes from rng": [
            _seen(60, rng.permutation([0.3, 0.33, 0.37, 0]), rng),
            Case(distribution(rng, EIGHT), rng, call=decoding.three_runs, measure=chance.source_of_randomness),
        ],
    }


def _seen(times: int, *args: object, note: str = "") -> Case:
    return Case(times, *args, call=chance.repeatedly, measure=decoding.tokens_drawn, note=note)


def _prompt(rng: Rng, length: int) -> tuple[Array, list[int]]:
    """A prompt for `toy_model` and its first four tokens, which all differ.

    The second of them is in the prompt too, and the third is 0.
    """
    while True:
        prompt = rng.permutation(decoding.VOCABULARY)[:length]
        ids = sampling.generate(toy_model, prompt, 4)
        if ids[2] == 0 and len(set(ids)) == 4 and ids[1] in prompt:
            return prompt, ids


@lab.task(
    sampling.generate,
    points=3,
    minutes=15,
    returns={"new_ids": "..."},
    hints=[
        "Each turn of the loop calls `step` once, chooses a token, records it, and perhaps stops.",
        "The first call gets the whole prompt, with a batch axis in front. Every later call gets "
        "an array of shape (1, 1) that holds the token just chosen, and the newest cache.",
        "The logits have a batch axis too, which `next_token_probs` does not want. And take care "
        "with `if eos_id`: 0 is a token id.",
    ],
)
def generate_checks(rng: Rng) -> Checks:
    prompt, ids = _prompt(rng, 4)
    first = rng.integers(0, 4, 1)

    def drawn(n: int, temperature: float, top_k: int | None, top_p: float | None) -> Case:
        # n draws miss one of the possible tokens less than once in 10^7 runs.
        args = (steady_model, first, n, None, temperature, top_k, top_p, rng)
        return Case(*args, measure=decoding.tokens_drawn)

    return {
        "greedy, with the cache": [
            Case(toy_model, prompt, 4),
            Case(toy_model, prompt[:1], 9),
            Case(toy_model, prompt, 0),
            Case(steady_model, first, 50, None, 5.0, 3, 0.9, measure=decoding.tokens_drawn, note="without an rng it is greedy"),
            Case(prompt, 5, call=decoding.counting_repeats),
        ],
        "stops at eos_id": [
            Case(toy_model, prompt, 6, ids[1], note="eos_id is in the prompt too"),
            Case(toy_model, prompt, 6, 0),
            Case(toy_model, prompt, 6, ids[0]),
            Case(toy_model, prompt, 2, ids[3]),
        ],
        "sampling": [
            Case(toy_model, prompt, 8, None, 1e5, 1, None, rng),
            Case(toy_model, prompt, 8, ids[3], 1e5, None, 0.01, rng),
            drawn(30, 0.001, None, None),
            drawn(50, 1000.0, None, None),
            drawn(30, 1.0, 2, None),
            drawn(30, 1.0, None, 0.6),
            _seen(30, steady_model, first, 1, None, 1.0, 2, None, rng, note="the first token"),
            Case(*(steady_model, first, 20, None, 1.0, None, None, rng), call=chance.three_draws, measure=chance.source_of_randomness),
        ],
    }


@lab.task(
    bert.distilbert_params,
    points=2,
    minutes=10,
    returns={"params": "..."},
    hints=[
        "The plan is that of `gpt2_params`, with nothing to split.",
        "Transpose in the helper that builds a matrix and its bias, so that you cannot miss one. "
        "A square matrix has the right shape either way.",
    ],
)
def distilbert_params_checks(rng: Rng) -> Checks:
    def case(n_layers: int, D: int, F: int, C: int) -> Case:
        return Case(distilbert_tensors(rng, n_layers, D, F, C), n_layers)

    return {
        "one layer": [case(1, 2, 5, 3), case(1, 3, 3, 3)],
        "many layers": [case(2, 4, 5, 2), case(11, 2, 3, 2)],
    }


@lab.task(
    bert.distilbert_embed,
    points=1,
    minutes=5,
    returns={"x": "B T D"},
    hints=[
        "The sum is the one that starts `gpt2_forward`.",
        "`layernorm` takes eps as its fourth argument. The default is not DistilBERT's.",
    ],
)
def distilbert_embed_checks(rng: Rng) -> Checks:
    def case(B: int, T: int, D: int, size: float = 1) -> Case:
        tables = {"wte": size * spread(rng, 7, D), "wpe": size / 2 * spread(rng, POSITIONS, D)}
        params = tables | {"ln_emb": norm_params(rng, D)}
        return Case(token_ids(rng, B, T, 7), params, note=SMALL if size < 1 else "")

    return {
        "ordinary vectors": [case(1, 2, 3), case(2, 5, 6), case(4, 4, 4), case(1, POSITIONS, 4)],
        "small vectors": [case(2, 3, 4, 1e-3), case(2, 3, 4, 2e-6)],
    }


@lab.task(
    bert.distilbert_head,
    points=1,
    minutes=5,
    returns={"logits": "B C"},
    hints=[
        "Position is the middle axis. Choosing one position leaves (B, D).",
        "You wrote `linear` and `relu` in lab 02. The activation is not GELU here.",
    ],
)
def distilbert_head_checks(rng: Rng) -> Checks:
    def case(B: int, T: int, D: int, C: int) -> Case:
        signs = (-1.0) ** np.arange(max(D, C))  # biases that put values on both sides of ReLU
        head = {
            "W1": matrix(rng, D, D),
            "b1": signs[:D] * rng.uniform(0.5, 1, D),
            "W2": matrix(rng, D, C) / math.sqrt(D),
            "b2": signs[:C] * rng.uniform(1, 2, C),
        }
        return Case(rng.normal(size=(B, T, D)), head)

    return {
        "one sentence": [case(1, 3, 4, 2), case(1, 2, 8, 3)],
        "a batch": [case(2, 5, 6, 3), case(4, 4, 4, 4)],
    }
