"""An instructor's folder on top of ours: what it changes, what gives way, and its slips."""

import json
import os
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from grader import kit, probes
from grader.base.folders import COURSE_VARIABLE, course_file, course_files, tie_to_course
from grader.base.verdicts import InputError
from grader.cli import main
from grader.course.building import notebook_text
from grader.course.installed import load_course, use_course
from grader.course.lessons import revised
from grader.prove.leaks import given_away
from grader.prove.proofs import libraries_are_declared
from grader.publish.handout import answers_shown
from grader.publish.requirements import required_by_handout
from tests.guide import FILES, write_files

pytestmark = pytest.mark.slow

MASK, WEIGHTS = "lab01/window_mask.py", "lab01a/distance_weights.py"
LESSON, NEW_LESSON, FIGURES = "lab01/lesson.md", "lab01a/lesson.md", "kit/my_figures.py"
MUST_NOT_RUN = "open(__file__ + '.ran', 'w').close()"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, home):
    monkeypatch.setenv(COURSE_VARIABLE, "")
    for package in (kit, probes):
        monkeypatch.setattr(package, "__path__", list(package.__path__))
    yield tmp_path
    for name in [name for name in sys.modules if ".my_" in name]:
        del sys.modules[name]
    assert not list(tmp_path.rglob("*.ran"))


@pytest.fixture
def load(folder):
    """The guide's course, with `old` replaced in names and texts, and with further `files`."""

    def load(old="", new="", files=()):
        renamed = {name.replace(old, new): text.replace(old, new) for name, text in FILES.items()}
        use_course(write_files(folder, renamed | dict(files)))
        return load_course()

    return load


def text_of(course, lab):
    cells = json.loads(notebook_text(course, course.labs[lab], worked=False))["cells"]
    return "\n".join("".join(cell["source"]) for cell in cells)


def test_the_notebook_shows_the_course_as_it_is(load):
    course = load()
    text = text_of(course, "01")
    assert "There are 13 functions to write, worth 21 points." in text
    assert "| 0 Three small tools | `softmax`, `layernorm` | 4 |" in text
    assert "`causal_mask`, `window_mask`, `padding_mask`" in text
    assert "*3 points, about" in text and "See slide 12." in text
    assert "Tuesday's lecture" in text and "As blocks add" not in text
    assert "check(layernorm)" in text and "### The causal mask\n\n" in text
    assert course.source("gelu").body in text and "check(gelu)" not in text
    assert "There is 1 function to write, worth 3 points." in text_of(course, "01a")
    assert [lab.id for lab in course.needed_by(course.labs["03"])] == ["01", "02"]


def test_magics_and_a_task_that_is_left_out_are_no_leak(load):
    course = load(files={LESSON: FILES[LESSON] + cell("%matplotlib inline")})
    assert given_away(course, notebook_text(course, course.labs["01"], worked=False)) == []


def test_a_lab_of_ours_can_get_another_quiz(load):
    code = "import dataclasses\nfrom solutions.lab02.lab import lab\n"
    course = load(files={"lab02/lab.py": f"{code}lab = dataclasses.replace(lab, quiz=[])"})
    assert (len(course.labs["02"].tasks), course.labs["02"].quiz) == (10, [])


def cell(line):
    return f"```python\n{line}\n```"


OURS = ["# T", "a", "## A", "b", cell("%task f"), "## B", "c", cell("%task g h"), cell("%ending")]


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        (["## A", "x"], [*OURS[:3], "x", *OURS[4:]]),
        (["## Old", cell("%task f")], [*OURS[:2], "## Old", *OURS[4:]]),
        (["## A", "## N", "x"], [*OURS[:5], "## N", "x", *OURS[5:]]),
        (["## Old", "## N", "x"], [*OURS[:8], "## N", "x", OURS[8]]),
        (["## N", cell("%task h")], [*OURS[:7], cell("%task g"), "## N", cell("%task h"), OURS[8]]),
        (["## B", cell("# no heading")], [*OURS[:6], cell("# no heading"), *OURS[7:]]),
        (OURS, OURS),
    ],
)
def test_sections_are_laid_over_ours(changes, expected):
    assert revised("\n\n".join(OURS), "\n\n".join(changes), print).strip() == "\n\n".join(expected)


# To a course, a new version of ours is as if it had used one of our names from the start.


def test_a_task_takes_the_place_of_ours_in_its_lab(load):
    course = load("window_mask", "padding_mask")
    text = text_of(course, "01")
    assert "def padding_mask(T, width)" in text and text.count("def padding_mask") == 1
    assert "### The padding mask" not in text


def test_a_task_of_an_earlier_lab_gives_way(load):
    files = {name.replace("01a", "03a"): text for name, text in FILES.items() if "01a" in name}
    files = {
        name: text.replace("distance_weights", "xavier_uniform") for name, text in files.items()
    }
    course = load(files=files)
    assert course.functions["xavier_uniform"].lab == "03a"
    assert "def xavier_uniform" not in text_of(course, "03")
    assert any("without init_transformer, xavier_uniform" in each for each in course.changes)


@pytest.mark.parametrize(
    ("old", "new", "labs"),
    [
        ("window_mask", "rope", "00 01 01a 02 03 04 05 06 08"),
        ("lab01a", "lab07", "00 01 02 03 04 05 06 07 08"),
        ("lab01a", "lab04", "00 01 02 03 04 06 07"),
    ],
)
def test_a_later_lab_gives_way_with_those_that_build_on_it(load, old, new, labs):
    course = load(old, new)
    assert " ".join(course.labs) == labs
    assert "distance_weights" in course.functions
    assert any("attnlab's lab" in change for change in course.changes)


def test_no_name_of_ours_is_among_those_kept_for_instructors(course):
    assert all(id.isdigit() for id in course.labs)
    assert not [it for it in (*kit.__path__, *probes.__path__) if list(Path(it).glob("my_*"))]


def edited(name, old, new):
    assert old in FILES[name]
    return {name: FILES[name].replace(old, new)}


SLIPS = [
    ({"course.toml": "points.softmax = 3"}, "course.toml", 'extends = "attnlab"'),
    (edited("course.toml", '= "attnlab"', '= "atnlab"'), "course.toml, line 1", "must be"),
    (edited("course.toml", "softmax", "windowmask"), "line 5", "Did you mean 'window_mask'"),
    ({"lab8/lab.py": ""}, "lab8", "like lab20"),
    ({"lab09/lesson.md": ""}, "lab09", "needs a lab.py"),
    ({"lab01/s017.py": MUST_NOT_RUN}, "s017.py", "move it elsewhere"),
    ({"lab01/copy.py": FILES[MASK]}, "copy.py", "Remove one"),
    ({"lab01a/lab.py": ""}, "lab.py", "`lab = Lab(...)`"),
    (edited("lab01a/lab.py", "Lab(", 'Lab("08", '), "lab.py, line 3", "a lower-case word"),
    (edited(MASK, "task = ", ""), MASK, "`task = Task(...)`"),
    (edited(MASK, "width):", "width)"), f"{MASK}, line 6", "SyntaxError"),
    (edited(MASK, "import numpy", "import _inputs, numpy"), f"{MASK}, line 1", "with dots"),
    (edited(MASK, "minutes=10,", ""), f"{MASK}, line 21", "'minutes'"),
    (edited(MASK, "points=2", 'points="2"'), MASK, "`points` must be a number"),
    (edited(MASK, 'hints=["Query', 'hints="Query", also_right=["'), MASK, "`hints` must be a list"),
    (edited(MASK, '{"k=-width": "k=-width - 1"},', ""), MASK, "at least one wrong answer"),
    (edited(MASK, '    """A causal', '    _ = """A causal'), MASK, "needs a docstring"),
    (edited(MASK, "back >= 0", "back >= LOW"), MASK, "uses `LOW`"),
    (edited(MASK, "back >= 0", "softmax(gelu(ffn))"), MASK, "uses `ffn`"),
    (edited(MASK, "integers(8", "randint(8"), f"{MASK}, line 16", "randint"),
    (edited(MASK, "[Case(4, 2), Case(T, width), *edges]", "Case(T, 2)"), MASK, "lists of cases"),
    (edited(MASK, "Case(T, width), ", ""), MASK, "the same on every seed"),
    (edited(WEIGHTS, "call=with_two_slopes", "call=checks"), WEIGHTS, "in the probes folder"),
    (edited(LESSON, "%task window_mask", "x = 1\n%task window_mask"), LESSON, "only the line"),
    (edited(LESSON, "window_mask", "windowmask"), LESSON, "Did you mean 'window_mask'"),
    (edited(LESSON, "window_mask", "window_mask window_mask"), LESSON, "stands twice"),
    (edited(LESSON, "%task window", "%given window"), LESSON, "write `%task window_mask`"),
    (edited(NEW_LESSON, "%setup", ""), NEW_LESSON, "`%setup`"),
    (edited(NEW_LESSON, "%ending", "check()\n%ending"), NEW_LESSON, "only the line `%ending`"),
    ({"probes/calls.py": ""}, "calls.py", "rename it my_calls.py"),
    ({FIGURES: "import matplotlib.pyplot as plt"}, f"{FIGURES}, line 1", "grader.kit.draw"),
    ({FIGURES: "import scipy"}, f"{FIGURES}, line 1", "inside the function"),
    ({FIGURES: "def f():\n    import solutions"}, f"{FIGURES}, line 2", "not the answers"),
    ({FIGURES: "from ..lab01 import window_mask"}, f"{FIGURES}, line 1", "not the answers"),
    ({FIGURES: "SIZE = size"}, f"{FIGURES}, line 1", "NameError"),
    (
        {"shared/inputs.py": ""}
        | edited(MASK, "import numpy", "from ..shared import inputs\nimport numpy"),
        "shared",
        "__init__.py",
    ),
]


@pytest.mark.parametrize(("files", "place", "advice"), SLIPS)
def test_a_slip_is_named_with_its_file(load, folder, files, place, advice):
    with pytest.raises(InputError) as refusal:
        load(files=files)
    assert all(part in str(refusal.value) for part in (str(folder), place, advice)), refusal.value


def test_a_name_that_the_course_builds_on_is_refused(load):
    with pytest.raises(InputError, match=r"lab01a.attention.py: lab 01 already has .* Rename"):
        load("distance_weights", "attention")


def test_a_file_of_points_reads_nothing_beside_it(folder):
    beside = ["a.py", "lab01/lab.py", "lab08/a.py", "probes/a.py", "kit/a.py", "b/__init__.py"]
    write_files(folder, dict.fromkeys(beside, MUST_NOT_RUN) | {"course.toml": "points.ffn = 4"})
    use_course(folder / "course.toml")
    assert "worth 21 points" in text_of(load_course(), "01")
    assert not [path for path in (*kit.__path__, *probes.__path__) if str(folder) in path]
    assert folder not in load_course().folders


def test_what_editors_and_commands_leave_is_no_part_of_a_course(folder):
    strays = ["kit/.ipynb_checkpoints/my_a.py", "kit/my_a.py~", "lab01_submissions/a.py", "out/a"]
    write_files(folder, FILES | dict.fromkeys(strays, ""))
    names = {path.relative_to(folder).as_posix() for path in course_files(folder)}
    assert names == FILES.keys() - {"course.toml"}


@pytest.mark.parametrize("line", ["release ../out", "grade . --out ../out", "start --no-open"])
def test_in_a_courses_folder_the_option_is_not_forgotten(folder, monkeypatch, line):
    monkeypatch.chdir(write_files(folder, FILES))
    result = CliRunner().invoke(main, line)
    assert (result.exit_code, "--course ." in result.output) == (2, True)


def test_a_folder_leads_only_to_a_course_that_this_user_has_named(folder, monkeypatch, home):
    def found():
        os.environ.pop(COURSE_VARIABLE, None)
        return course_file()

    monkeypatch.chdir(folder)
    file = use_course(write_files(folder / "mine", FILES))
    tie_to_course(folder)
    assert found() == file
    monkeypatch.setenv("HOME", str(home / "someone else"))
    assert found() is None


@pytest.mark.parametrize(
    ("lab", "solved", "outlined"),
    [("03", "", ""), ("04", "", "lab 02 and lab 03"), ("04", "02", "lab 03"), ("04", "03", "")],
)
def test_release_says_which_answers_the_given_code_outlines(course, lab, solved, outlined):
    shown = answers_shown(course, [course.labs[lab]], course.labs.get(solved))
    told = f"the outline of some answers to {outlined} (in lab 04's given code)"
    assert shown[bool(solved) :] == [told] * bool(outlined)


def using(line):
    """The guide's course, in which a figure of lab 01a runs this line."""
    return edited(FIGURES, "    keys = ", f"    {line}\n    keys = ")


@pytest.mark.parametrize(
    ("files", "place"),
    [
        (using("from einops import rearrange"), FIGURES),
        (
            edited(NEW_LESSON, "    from grader", "    import einops.layers\n    from grader"),
            NEW_LESSON,
        ),
    ],
)
def test_a_library_that_a_lab_does_not_declare_is_caught(load, folder, files, place):
    [fault] = libraries_are_declared(load(files=files), "01a", 0)
    assert fault.startswith(f"{folder / place} imports einops") and 'requires=["einops"]' in fault
    release = ["release", str(folder / "week"), "--lab", "01a", "--course", str(folder)]
    result = CliRunner().invoke(main, release)
    assert result.exit_code == 2 and fault in result.output and not (folder / "week").exists()


@pytest.mark.parametrize(
    ("line", "declared", "added"),
    [
        ("import einops", ["einops>=0.8"], {"einops>=0.8"}),
        ("from PIL import Image", ["Pillow"], {"Pillow"}),
        ("from grader.kit.plotting import plt", [], {"matplotlib>=3.7"}),
        ("try: import torch\n    except ImportError: pass", [], set()),
    ],
)
def test_a_handout_requires_what_its_own_labs_use(load, line, declared, added):
    lab = edited("lab01a/lab.py", 'position biases"', f'position biases", requires={declared}')
    course = load(files=using(line) | lab)
    first, second = (required_by_handout(course, [course.labs[id]]) for id in ("01", "01a"))
    assert set(second) - set(first) == added
