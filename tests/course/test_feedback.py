"""Scores and feedback that rest on the cases and probes of particular tasks."""

import re

import pytest

from grader.course.key import arguments
from grader.prove.trying import judge_code


@pytest.fixture
def live(course):
    return lambda name, *cells: judge_code(course, 7, name, "\n".join(cells))


@pytest.mark.parametrize(
    ("name", "lines", "said", "unsaid"),
    [
        ("adam_step", "next(iter(weights.values()))[...] += 1\nreturn r", "`weights`", "`state`"),
        ("cross_entropy", "return r * 1.7", "1.7 times", "unknown"),
        (
            "cross_entropy",
            "return r + 0.3 if r < 50 else np.inf",
            "Wrong values in `loss`.",
            "overflow",
        ),
        ("xavier_uniform", "return r, r, r", "a tuple of 3 items", "list"),
        ("greedy_decode", "return [r, None]", "it holds a list of", "but it is a list"),
        ("beam_search", "return 'text'", "(ids, score)", "dict"),
        ("cross_entropy", "return np.full(7, r)", "should be one number", "()."),
        ("transformer_block_forward", "params['A'] = r[1]\nreturn r", "`params`", "`x`"),
    ],
)
def test_a_summary_says_only_what_is_proved(name, lines, said, unsaid, live, altered):
    summary = live(name, altered(name, lines)).summary
    assert said in summary
    assert unsaid not in summary


@pytest.mark.parametrize("name", ["causal_mask", "cache_mask", "decoder_mask", "pos_enc"])
def test_the_case_shown_has_room_for_the_fault(name, live, altered):
    table = live(name, altered(name, "return 1 - r")).comparison
    assert len(table.yours) >= 3
    assert len(table.yours[0]) >= 3


def test_wrong_with_the_defaults_in_a_probe_is_not_right_with_the_defaults(live, reference):
    deaf = re.sub(r", (smoothing, )?pad_id(, p, rng)?\)", ")", reference("train_step"))
    verdict = live("train_step", deaf.replace("grads, max_norm)", "grads)"))
    assert verdict.status == "failed"
    assert "default" not in verdict.summary


def test_what_a_probe_saw_is_not_called_a_value(live, altered):
    lines = "kept.append(np.ones((Q.shape[2], K.shape[2])))\nkept.clear()\nreturn r"
    verdict = live("blocked_attention", "kept = []", altered("blocked_attention", lines))
    assert "Wrong values" not in verdict.summary
    assert "yours no, expected yes" in verdict.detail


def test_memory_spent_by_a_stand_in_counts(judge):
    whole = """def blocked_attention(Q, K, V, block_size, causal=False):
    Tq, Tk = Q.shape[2], K.shape[2]
    return attention(Q, K, V, np.tri(Tq, Tk, Tk - Tq, dtype=bool) if causal else None)[0]"""
    checks = judge("blocked_attention", whole).checks
    assert [check for check, passed in checks.items() if not passed] == ["memory"]


def test_a_table_cached_by_its_length_alone_fails(judge, reference):
    cached = "kept = {}\ndef pos_enc(T, D):\n    return kept.setdefault(T, table(T, D))"
    assert judge("pos_enc", reference("pos_enc").replace("pos_enc", "table"), cached).score < 1


def test_a_result_that_cannot_be_measured_is_wrong_and_no_fault_of_ours(judge, altered):
    assert judge("add_norm", altered("add_norm", "return r > 0")).score == 0


def test_helpers_named_like_later_tasks_do_not_change_the_lab(grade, course, reference):
    names = [*course.labs["01"].tasks, "relu", "linear", "dropout", "block_stack"]
    assert grade(list(map(reference, names))).lab == "01"


def test_a_whole_mask_counts_when_a_stand_in_builds_it(judge, course):
    rewrite = {"np.arange(start, stop) <= positions": "cache_mask(Tq, Tk)[..., start:stop]"}
    checks = judge("blocked_attention", course.answer("blocked_attention", rewrite)).checks
    assert [check for check, passed in checks.items() if not passed] == ["memory"]


@pytest.mark.parametrize("sampler", ["draw_token(", "(lambda p, rng: rng.choice(len(p), p=p))("])
def test_rounding_that_makes_a_sampler_raise_costs_nothing(sampler, judge, reference):
    rounded = reference("next_token_probs").replace("next_token_probs", "exact")
    rounded += "\ndef next_token_probs(*args):\n    return exact(*args) * (1 + 2e-7)"
    draw = "def draw_token(probs, rng):\n    return rng.choice(len(probs), p=probs)"
    verdict = judge(
        "generate", rounded, draw, reference("generate").replace("draw_token(", sampler)
    )
    assert verdict.status == "passed"
    assert "rounding adds up" in verdict.message


@pytest.mark.parametrize("id", ["mask-inverted", "mask-ignored", "hidden-score-zero"])
def test_a_slip_in_the_mask_is_shown_on_ordinary_scores(course, live, id):
    [mistake] = [it for it in course.task("attention").mistakes if it.id == id]
    verdict = live("attention", course.answer("attention", mistake.rewrites[0]))
    Q, K, *_ = arguments(course.key("attention", 7).cases[verdict.position])
    assert verdict.mistake == id and max(abs(Q).max(), abs(K).max()) < 10
