"""No dropout inside a layer, a stack or the model escapes, and any fair way of drawing passes."""

import re

import numpy as np
import pytest
from grader.probes.dropout_rig import Rig  # answers below use it, and may not use `solutions`

from grader.course.keygen import draw_cases
from grader.prove.trying import judge_code, judge_wrapped
from solutions.probes import dropout_sites

WITH_DROPOUT = [
    *("positionwise_ffn", "add_norm", "encoder_layer", "encoder"),
    *("decoder_layer", "decoder", "transformer_forward"),
]


def masked(draw):
    return lambda x, p, rng: x * (draw(x.shape, rng) >= p) / (1 - p)


def with_rate(rate):
    return lambda x, p, rng: x * (rng.random(x.shape) >= rate(p)) / (1 - p)


FAIR = masked(lambda shape, rng: rng.random(shape))
FAULTS = {
    "missing": (lambda x, p, rng: x, "dropout-missing"),
    "unscaled": (lambda x, p, rng: FAIR(x, p, rng) * (1 - p), "dropout-misapplied"),
    "twice": (lambda x, p, rng: FAIR(FAIR(x, p, rng), p, rng), "dropout-misapplied"),
    "at another rate": (lambda x, p, rng: FAIR(x, 0.8 * p, rng), "dropout-misapplied"),
    "noise": (lambda x, p, rng: x * rng.uniform(1 - p, 1 + p, x.shape), "dropout-misplaced"),
    "inverted": (with_rate(lambda p: 1 - p), "wrong-drop-rate"),
    "half dropped": (with_rate(lambda p: 0.5), "wrong-drop-rate"),
    "rate rounded": (with_rate(lambda p: round(p, 1)), "dropout-missing"),
    "shared by items": (masked(lambda shape, rng: rng.random(shape[1:])), "mask-shared"),
    "shared by positions": (masked(lambda shape, rng: rng.random(shape)[:, :1]), "mask-shared"),
    "shared by features": (masked(lambda shape, rng: rng.random(shape)[..., :1]), "mask-shared"),
    "fixed seed": (
        masked(lambda shape, rng: np.random.default_rng(0).random(shape)),
        "same-draws-every-call",
    ),
}


def sites_case(course, name, seed=1):
    drawn = [case for _, case in draw_cases(course.task(name), seed)]
    return [case for case in drawn if case.measure is dropout_sites.every_site][-1]


def sites_of(case):
    task, _, depth, *_ = case.args
    return Rig(task, depth).sites


def with_dropouts(course, name, drop):
    """The reference, as if written inline, with `drop(site, x, p, rng, seed)` at every site."""
    hook = course.answer("dropout", "return x if rng is None else rng(x, p)")
    function = course.reference.rewritten(name, {"dropout": hook})

    def answer(*args):
        *fixed, rng = args
        if not isinstance(rng, np.random.Generator):
            return function(*args)
        stacks = [arg.get("decoder", ()) if isinstance(arg, dict) else arg for arg in fixed]
        depth = max((len(each) for each in stacks if isinstance(each, list)), default=1)
        sites, seed = iter(Rig(name, depth).sites), rng.integers(2**63)
        return function(*fixed, lambda x, p: drop(next(sites), x, p, rng, seed) if p else x)

    return answer


def faults_found(case, answer):
    with np.errstate(all="ignore"):
        found = case.measure(case.call(answer, *case.args), *case.args)
    return {claim: (value, 1) for claim, value in found.items() if value != 1}


def faulty_at(faulty, fault):
    return lambda site, x, p, rng, seed: (fault if site == faulty else FAIR)(x, p, rng)


@pytest.mark.slow
@pytest.mark.parametrize("kind", FAULTS)
@pytest.mark.parametrize("name", WITH_DROPOUT)
def test_a_fault_at_any_one_site_is_named(course, name, kind):
    case, (fault, expected) = sites_case(course, name), FAULTS[kind]
    for site in sites_of(case):
        if kind == "rate rounded" and site.layer:  # the low rate is tried on one layer
            continue
        wrong = faults_found(case, with_dropouts(course, name, faulty_at(site, fault)))
        assert wrong, site
        id, message = dropout_sites.explain(wrong)
        assert id == expected, site
        assert re.findall(r"layer (\d)", message) in ([], [str(site.layer + 1)])


@pytest.mark.slow
@pytest.mark.parametrize("name", WITH_DROPOUT[2:])
def test_any_two_sites_that_share_a_mask_are_caught(course, name):
    case = sites_case(course, name)
    sites = sites_of(case)
    pairs = [(a, b) for at, a in enumerate(sites) for b in sites[:at]]
    for pair in [(a, b) for a, b in pairs if (a.part == "hidden") == (b.part == "hidden")]:

        def drop(site, x, p, rng, seed, pair=pair):
            return FAIR(x, p, np.random.default_rng(seed) if site in pair else rng)

        wrong = faults_found(case, with_dropouts(course, name, drop))
        assert wrong and dropout_sites.explain(wrong)[0] == "mask-reused", pair


@pytest.mark.slow
def test_the_student_is_told_which_inner_site_is_wrong(course):
    site = Rig("transformer_forward", 2).sites[5]
    drop = faulty_at(site, FAULTS["shared by positions"][0])
    answer = with_dropouts(course, "transformer_forward", drop)
    verdict = judge_wrapped(course, 1, "transformer_forward", lambda _, *args: answer(*args))
    assert [check for check, passed in verdict.checks.items() if not passed] == ["dropout"]
    assert "all the positions in the hidden units in encoder layer 2" in verdict.summary


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(1, 4))
@pytest.mark.parametrize(
    ("attention", "part"),
    [*((at, part) for at in range(3) for part in "QK"), (2, "x_q"), (2, "x_k")],
)
def test_a_dropout_on_only_queries_or_keys_is_named(course, seed, attention, part):
    """In the encoder's, the decoder's or cross-attention, after the projection or before it."""
    code = f"""
def transformer_forward(src, tgt, params, n_heads, pad_id=0, p=0.0, rng=None):
    def attend(x, x_kv, w, mask, at):
        def extra(name, value):
            return dropout(value, p, rng) if (at, name) == {(attention, part)} else value
        Q = extra("Q", extra("x_q", x) @ w["Wq"] + w["bq"])
        K = extra("K", extra("x_k", x_kv) @ w["Wk"] + w["bk"])
        heads = [split_heads(it, n_heads) for it in (Q, K, x_kv @ w["Wv"] + w["bv"])]
        return merge_heads(attention(*heads, mask)[0]) @ w["Wo"] + w["bo"]

    seen, earlier = token_padding_mask(src, pad_id), decoder_mask(tgt, pad_id)
    x = dropout(embed_with_positions(src, params["src_embed"]), p, rng)
    y = dropout(embed_with_positions(tgt, params["tgt_embed"]), p, rng)
    for w in params["encoder"]:
        x = add_norm(x, attend(x, x, w["attn"], seen, 0), w["ln1"], p, rng)
        x = add_norm(x, positionwise_ffn(x, w["ffn"], "relu", p, rng), w["ln2"], p, rng)
    for w in params["decoder"]:
        y = add_norm(y, attend(y, y, w["self_attn"], earlier, 1), w["ln1"], p, rng)
        y = add_norm(y, attend(y, x, w["cross_attn"], seen, 2), w["ln2"], p, rng)
        y = add_norm(y, positionwise_ffn(y, w["ffn"], "relu", p, rng), w["ln3"], p, rng)
    return linear(y, params["out"]["W"], params["out"]["b"])
"""
    verdict = judge_code(course, seed, "transformer_forward", code)
    assert [check for check, passed in verdict.checks.items() if not passed] == ["dropout"]
    assert "the queries or the keys" in verdict.summary


@pytest.mark.parametrize("rate", ["round(p, 1)", "0.95 * p"])
def test_a_dropout_whose_rate_is_slightly_off_fails(course, rate):
    code = course.answer("dropout", {">= p": f">= {rate}"})
    assert judge_code(course, 2, "dropout", code).status == "failed"


DRAWS = {
    "binomial": "rng.binomial(1, 1 - p, x.shape)",
    "choice": "rng.choice(2, x.shape, p=[p, 1 - p])",
    "integers": "rng.integers(10**6, size=x.shape) >= 10**6 * p",
    "item by item": "np.array([rng.uniform(size=item.shape) > p for item in x])",
    "a child generator": "rng.spawn(1)[0].random(x.shape[::-1], np.float32).T > p",
}


def drawing_with(course, draw):
    return course.answer("dropout", {"rng.random(x.shape) >= p": draw})


@pytest.mark.parametrize("style", DRAWS)
def test_any_way_of_drawing_passes(course, style):
    name = "transformer_forward"
    answer = course.reference.rewritten(name, {"dropout": drawing_with(course, DRAWS[style])})
    assert not faults_found(sites_case(course, name), answer)


@pytest.mark.parametrize("name", ["encoder", "transformer_forward"])
def test_a_loop_over_the_batch_passes(course, name):
    def answer(*args):
        items = [
            course.reference.function(name)(
                *(arg[[b]] if isinstance(arg, np.ndarray) else arg for arg in args)
            )
            for b in range(len(args[0]))
        ]
        return np.concatenate([each[0] if name == "encoder" else each for each in items])

    assert not faults_found(sites_case(course, name), answer)


@pytest.mark.slow
@pytest.mark.parametrize("name", WITH_DROPOUT)
def test_known_mistakes_are_named_whatever_is_drawn(course, name):
    own_dropout = drawing_with(course, DRAWS["binomial"])
    for mistake in course.task(name).mistakes:
        parts = {"dropout": own_dropout, name: course.answer(name, mistake.rewrites[0])}
        called = course.reference.closure(name, parts)
        code = "\n".join(parts.get(each) or course.source(each).code for each in called)
        assert judge_code(course, 1, name, code).mistake == mistake.id
