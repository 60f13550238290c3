"""The dates, the progress bar and saved weights."""

from types import SimpleNamespace

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from grader.base.browser import SlowInBrowser
from grader.base.verdicts import InputError
from grader.kit import dates, fitting

WEIGHTS = {"encoder.0.ffn.W1": np.arange(6, dtype=np.float32).reshape(2, 3), "out.b": np.ones(2)}


def test_unseen_days_are_never_trained_on_and_no_text_has_two_meanings():
    seen, unseen = dates.examples(10_000), dates.examples(2000, unseen=True)
    assert {iso for _, iso in seen}.isdisjoint(iso for _, iso in unseen)
    assert len(dict(seen + unseen)) == len(set(seen + unseen))


def test_a_seed_fixes_the_batches_and_their_ids_spell_the_examples():
    [(sources, targets)] = dates.batches(1, 50, seed=3)
    spelled = ["".join(dates.SOURCE_TOKENS[token] for token in ids) for ids in sources]
    answers = [dates.target_text(ids[1:]) for ids in targets]
    pairs = [(text.lower(), iso) for text, iso in dates.examples(50, seed=3)]
    assert list(zip(spelled, answers, strict=True)) == pairs
    assert dates.examples(50, seed=4) != dates.examples(50, seed=3)


def test_case_and_spacing_make_no_difference():
    assert dates.source_ids("  3\N{NO-BREAK SPACE}MAY   1979\n") == dates.source_ids("3 May 1979")


@pytest.mark.parametrize(
    ("text", "cause"), [(" ", "1 to 60"), ("1" * 61, "1 to 60"), ("3 März 1979", "'ä'")]
)
def test_text_that_the_model_cannot_read_is_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        dates.source_ids(text)


def test_watching_takes_so_many_steps_and_stops_at_a_broken_loss(capsys):
    steps = [({"step": n}, loss) for n, loss in enumerate([3.0, 2.0, np.nan])]
    assert fitting.watch(steps, 2) == ({"step": 1}, [3.0, 2.0])
    assert "loss 2.000" in capsys.readouterr().out
    with pytest.raises(InputError, match="nan at step 3"):
        fitting.watch(steps, 3)


def test_in_a_browser_a_long_run_must_be_asked_for(monkeypatch, capsys):
    taken = []
    monkeypatch.setattr(fitting, "_must_ask", True)
    monkeypatch.setattr(fitting, "time", SimpleNamespace(monotonic=lambda: len(taken) / 4))

    def steps():
        while True:
            taken.append(1)
            yield {}, 1.0

    with pytest.raises(SlowInBrowser, match="2,400 steps takes about 10 minutes"):
        fitting.watch(steps(), 2400)
    assert len(taken) == 4 and not capsys.readouterr().out
    assert len(fitting.watch(steps(), 40)[1]) == 40
    fitting.be_patient()
    assert len(fitting.watch(steps(), 2400)[1]) == 2400


def test_saving_never_replaces_other_weights(tmp_path):
    other = WEIGHTS | {"out.b": np.zeros(2)}
    saved = [WEIGHTS, other, WEIGHTS]
    paths = [fitting.save_weights(each, tmp_path / "model.npz") for each in saved]
    assert [path.name for path in paths] == ["model.npz", "model-2.npz", "model.npz"]
    for path, weights in zip(paths, saved, strict=True):
        np.testing.assert_equal(fitting.load_weights(path, WEIGHTS), weights)


def test_a_file_that_is_missing_cut_short_or_of_another_model_is_refused(tmp_path):
    path = fitting.save_weights(WEIGHTS, tmp_path / "model.npz")
    with pytest.raises(InputError, match=r"out.b is \(2,\) there, and \(3,\) here"):
        fitting.load_weights(path, WEIGHTS | {"out.b": np.ones(3)})
    with pytest.raises(InputError, match="and absent here"):
        fitting.load_weights(path, {"out.b": np.ones(2)})
    path.write_bytes(path.read_bytes()[:100])
    with pytest.raises(InputError, match="not a whole file"):
        fitting.load_weights(path, WEIGHTS)
    with pytest.raises(InputError, match="Cannot read"):
        fitting.load_weights(tmp_path / "none.npz", WEIGHTS)
    with pytest.raises(InputError, match="Cannot save"):
        fitting.save_weights(WEIGHTS, tmp_path / "no folder" / "model.npz")


def test_training_uses_one_thread_and_then_gives_the_others_back():
    def threads():
        return max(pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas")

    with threadpool_limits(2, "blas"):
        assert fitting.watch((({}, threads()) for _ in range(2)), 2, curve="loss")[1] == [1, 1]
        assert threads() == 2
