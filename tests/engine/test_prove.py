"""`verify` and `mutate` pass the toy course, and catch each fault that is planted in a copy."""

import shutil
import subprocess
import sys
from contextlib import ExitStack

import pytest

from grader.base.verdicts import InputError
from grader.course import slips
from grader.course.building import build
from grader.course.keygen import PRACTICE_SEED
from grader.prove import proofs, survivors
from grader.prove.survivors import hunt
from tests.courses import TOY, in_use


@pytest.fixture(autouse=True)
def one_sandbox(monkeypatch, launcher):
    """Starting one takes longer than most of these proofs, and no copy changes the toy's probes."""
    for module in (proofs, survivors):
        monkeypatch.setattr(module, "Launcher", lambda *_: launcher)
    monkeypatch.setattr(launcher, "close", lambda: None)


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(TOY, tmp_path / "toy", ignore=shutil.ignore_patterns("__pycache__"))


@pytest.fixture
def planted(copy):
    """Edits one file of the copy's lab 01, and puts that course in use."""

    def planted(file, old, new):
        text = (copy / "lab01" / file).read_text()
        assert text.count(old) == 1
        (copy / "lab01" / file).write_text(text.replace(old, new))
        shutil.rmtree(copy / "lab01/__pycache__", ignore_errors=True)
        return courses.enter_context(in_use(copy))

    with ExitStack() as courses:
        yield planted


@pytest.fixture
def sound(copy):
    with in_use(copy) as course:
        yield course


def test_the_toy_course_is_sound(sound):
    for name in [*sound.chosen_tasks([], []), *sound.labs]:
        assert proofs.faults_of(sound, name, PRACTICE_SEED) == []
    tally = hunt(sound, "causal_mask", 1, None)
    assert tally.graded > tally.equivalent == 1
    assert tally.faults == []


# What is planted: the task, the text in its file, what replaces that, and what `verify` says.
IN_A_TASK = {
    "a case that demands more than the contract": (
        "softmax",
        "Case(rng.normal(size=(3, 4)))",
        "Case(rng.normal(size=(3, 4)), rtol=0, atol=1e-12)",
        "the reference in float32 is rejected",
    ),
    "a right variant that is rejected": (
        "gelu",
        '],\n    also_right=["return',
        ', "return',
        "variant 4 is rejected",
    ),
    "a mistake that passes": (
        "softmax",
        "[[1000.0], [-1000.0]]",
        "[[10.0], [-10.0]]",
        "no-max-shift (rewrite 1) passes",
    ),
    "a mistake that gets another's name": (
        "attention",
        '"not mask"',
        '"1"',
        "mask-as-condition (rewrite 1) is named mask-ignored",
    ),
    "a patch whose old text is gone": (
        "attention",
        '{"mask is None": "True"}',
        '{"mask == None": "True"}',
        "mask-ignored (rewrite 1) cannot be made: the `base` of attention has no text",
    ),
    "a patch whose new text is stale": (
        "attention",
        '{"mask is None": "True"}',
        '{"S if mask is None": "scores if True"}',
        "mask-ignored (rewrite 1) uses `scores`, which is not defined",
    ),
    "a variant's stale patch": ("gelu", '{"math.": ', '{"maths.": ', "no text 'maths.'"),
    "a check that zeros earn": (
        "gelu",
        '{"values": ',
        '{"far below 0": [Case(rng.normal(-50, size=(1, 2, 2)))], "values": ',
        "returning all zeros earns the checks ['far below 0']",
    ),
    "a check that ones earn": (
        "softmax",
        "size=(3, 3)), 0",
        "size=(1, 3)), 0",
        "returning all ones earns the checks ['other axes']",
    ),
    "a check that the input earns": (
        "gelu",
        '{"values": ',
        '{"far above 0": [Case(rng.normal(50, size=(1, 2, 2)))], "values": ',
        "returning its first argument earns the checks ['far above 0']",
    ),
    "a case that is not drawn from the seed": (
        "softmax",
        "rng.normal(size=(3, 4))",
        "np.random.normal(size=(3, 4))",
        "one seed gives different cases",
    ),
}


@pytest.mark.parametrize("fault", IN_A_TASK)
def test_verify_catches_a_fault_in_a_task(fault, planted):
    task, old, new, words = IN_A_TASK[fault]
    [found] = proofs.faults_of(planted(f"{task}.py", old, new), task, PRACTICE_SEED)
    assert words in found


def test_a_stale_patch_hides_no_other_fault(planted):
    planted("softmax.py", '"np.exp(": ', '"numpy.exp(": ')
    course = planted("softmax.py", "[[1000.0], [-1000.0]]", "[[10.0], [-10.0]]")
    stale, passing, unmarked = proofs.faults_of(course, "softmax", PRACTICE_SEED)
    assert "no text 'numpy.exp('" in stale and "no text 'numpy.exp('" in unmarked
    assert "no-max-shift (rewrite 1) passes" in passing


@pytest.mark.parametrize(
    ("file", "old", "new", "words"),
    [
        ("gelu.py", ', "It needs no loop."', "", "gelu has fewer than 2 hints"),
        ("gelu.py", "np.power(x, 3)", "x * x * x", "fewer than 3 different right variants"),
        ("softmax.py", '"axis-ignored"', '"no-max-shift"', "two mistakes with one id"),
    ],
)
def test_verify_catches_a_fault_in_a_labs_outline(file, old, new, words, planted):
    [found] = proofs.lab_is_well_formed(planted(file, old, new), "01", PRACTICE_SEED)
    assert words in found


@pytest.mark.parametrize(
    ("name", "file", "old", "new", "words"),
    [
        ("causal_mask", "causal_mask.py", "int(rng.integers(3, 6))", "4", "same on every seed"),
        ("01", "gelu.py", "return x / 2", "return causal_mask(1) * x / 2", "causal_mask"),
    ],
    ids=["a check that does not vary with the seed", "a call to a later task"],
)
def test_verify_catches_what_loading_refuses(
    name, file, old, new, words, planted, copy, monkeypatch
):
    with pytest.raises(InputError, match=words):
        planted(file, old, new)
    monkeypatch.setattr(slips, "in_code", lambda *_: [])  # as for our own course
    with in_use(copy) as course:
        assert words in proofs.faults_of(course, name, PRACTICE_SEED)[0]


RENAMED = "e = np.exp(s - s.max(dim, keepdims=True))\nreturn e / e.sum(dim, keepdims=True)"
REBUILT = "def f(x):\n    return gelu(attention(*[layernorm(x, 1, 0)] * 3, causal_mask(3))[0])"


@pytest.mark.parametrize(
    ("file", "old", "new", "task"),
    [
        ("lesson.md", "## Attention", f"{RENAMED}\n\n## Attention", "softmax"),
        ("lesson.md", "@demo", f"{REBUILT}\n@demo", "layer"),
        ("causal_mask.py", "It is a triangle.", "`return np.tri(T, dtype=bool)`", "causal_mask"),
    ],
    ids=["under other names", "a later lab's, in other words", "in a hint"],
)
def test_verify_catches_an_answer_in_the_stub_notebook(file, old, new, task, planted):
    [found] = proofs.notebooks_are_fit(planted(file, old, new), "01", PRACTICE_SEED)
    assert found.endswith(f"gives away the solution of {task}.")


def test_verify_catches_a_stale_notebook(planted):
    course = planted("lesson.md", "# Lab 01", "# Lab one")
    written = build(course, [course.labs["01"]])
    assert not list(proofs.notebooks_are_fit(course, "01", PRACTICE_SEED))
    course = planted("lesson.md", "# Lab one", "# Lab 1")
    found = list(proofs.notebooks_are_fit(course, "01", PRACTICE_SEED))
    assert found == [f"{path} is out of date. Run `attnlab build`." for path in written] != []


def test_verify_catches_a_lesson_that_spoils_an_answer(planted):
    course = planted("lesson.md", "@demo", "gelu = abs\n@demo")
    found = proofs.faults_of(course, "01", 1)
    assert any("worked" in each and "gelu is " in each for each in found), found


def test_mutate_catches_a_weak_case(sound, planted):
    survivor = "softmax: survives: 'x - x.max(axis, keepdims=True) -> x'"
    assert survivor not in hunt(sound, "softmax", 1, None).faults
    course = planted("softmax.py", "[[1000.0], [-1000.0]]", "[[10.0], [-10.0]]")
    assert survivor in hunt(course, "softmax", 1, None).faults


def test_mutate_catches_a_false_equivalent_and_a_stale_one(planted):
    listed = '"np.tri(T, dtype=bool) -> T": "False.", "np.triu -> np.tril": "Stale.", '
    course = planted("causal_mask.py", "equivalents={", "equivalents={" + listed)
    assert hunt(course, "causal_mask", 1, None).faults == [
        "causal_mask: no mutant is 'np.triu -> np.tril'.",
        "causal_mask: listed as equivalent, yet rejected: 'np.tri(T, dtype=bool) -> T'",
    ]


def test_mutants_that_fail_as_the_reference_does_prove_nothing(planted):
    course = planted("gelu.py", "    return x / 2", "    x += 1\n    return x / 2")
    [found] = hunt(course, "gelu", 1, None).faults
    assert "the reference itself is rejected" in found


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "words"), [("verify", "upper-triangle (rewrite 1) passes"), ("mutate", "survives")]
)
def test_a_fault_is_shown_and_sets_the_exit_code(command, words, planted, copy):
    planted("causal_mask.py", "np.tri(T).T", "np.tri(T)")
    planted("causal_mask.py", "equivalents={", "equivalents={} and {")
    line = ["-m", "grader", command, "--course", copy, "--task", "causal_mask", "--jobs", "1"]
    done = subprocess.run([sys.executable, *line], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (1, "")
    assert words in done.stdout
