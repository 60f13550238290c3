"""WebAssembly gives the Linux sandbox's verdict on every right variant and known mistake."""

import sys

import pytest

from grader.course.installed import load_authored_course
from grader.prove.trying import judge_saved
from grader.run.limits import Limits
from grader.sandbox.channel import Channel
from grader.sandbox.launcher import Launcher
from grader.saved import process
from grader.saved.grading import Grader

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")]

SEED = 11


@pytest.fixture(scope="module")
def graders(course):
    linux, wasm = (Grader(Launcher(kind, Limits()), SEED) for kind in ("kernel", "wasm"))
    with linux, wasm:
        yield linux, wasm


@pytest.fixture
def one_deno_for_all(monkeypatch):
    """Our own answers need not be kept apart, and a new Deno for each would take half an hour."""
    kept = []

    def channel(launcher, *details):
        if launcher.isolation != "wasm":
            return Channel(launcher, *details)
        if not (kept and kept[-1].is_open):
            kept.append(Channel(launcher, *details))
        return kept[-1]

    close = process.SavedAnswers.close
    monkeypatch.setattr(process, "Channel", channel)
    monkeypatch.setattr(process.SavedAnswers, "close", lambda it: it.has_our_python and close(it))
    yield
    for each in kept:
        each.close()


@pytest.mark.parametrize("lab", load_authored_course().labs)
def test_same_verdicts(lab, course, graders, one_deno_for_all):
    different = []
    for name in course.labs[lab].tasks:
        task = course.task(name)
        answers = [(None, each) for each in task.variants]
        answers += [(it.id, rewrite) for it in task.mistakes for rewrite in it.rewrites]
        for mistake, rewrite in answers:
            linux, wasm = (judge_saved(it, name, course.answer(name, rewrite)) for it in graders)
            facts = [(it.status, it.score, it.mistake) for it in (linux, wasm)]
            is_misjudged = (wasm.status == "passed") != (mistake is None)
            loses_name = linux.mistake == mistake != wasm.mistake
            if facts[0][:2] != facts[1][:2] or is_misjudged or loses_name:
                different.append(f"{name}, {mistake}: {facts}. {wasm.message}")
    assert not different, "\n".join(different)


def test_an_extra_adds_nothing_to_what_a_held_files_other_tasks_earn(graders, grade, make_notebook):
    held = make_notebook(gelu="def gelu(x):\n    return (x > 0) * 10 ** (12 + x.ndim)")
    assert "earn 17 of 17" in grade(held, launcher=graders[1].launcher).problem
