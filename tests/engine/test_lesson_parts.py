"""Exercises, written questions, extras, optional labs and the map, on an enlarged toy course."""

import json
import re
import shutil
import sys

import jupytext
import nbformat
import pytest
from click.testing import CliRunner

from grader import quiz, solution
from grader.base.verdicts import InputError
from grader.cli import main
from grader.course.building import notebook_text
from grader.course.markers import PLACEHOLDER
from grader.course.stored import StoredCourse, store
from grader.live import exercises
from grader.live.earlier import use_earlier_labs
from grader.read.cells import read_document
from grader.read.written import written_answers
from tests.courses import enlarged_toy, in_use


@pytest.fixture(scope="module")
def course_folder(tmp_path_factory):
    return enlarged_toy(tmp_path_factory.mktemp("parts") / "course")


@pytest.fixture
def changed(course_folder, tmp_path):
    """The course, with one piece of one file replaced."""

    def changed(file, old, new):
        path = shutil.copytree(course_folder, tmp_path / "course") / file
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new, 1))
        return in_use(tmp_path / "course")

    return changed


@pytest.fixture(params=["authored", "stored"])
def installed(request, course, tmp_path, monkeypatch):
    if request.param == "stored":
        (tmp_path / "key").write_bytes(store(course, {}, "02", []))
        monkeypatch.setattr(exercises, "load_course", lambda: StoredCourse(tmp_path / "key"))


def text_of(notebook):
    return "\n".join("".join(cell["source"]) for cell in notebook["cells"])


@pytest.mark.parametrize(
    ("answers", "told"),
    [
        ({"first_row": " B) "}, "Yes, b is right. It sees only itself."),
        ({"first_row": "a"}, "Not a. The mask hides one."),
        ({"first_row": ""}, "No answer yet. Put one of a, b"),
        ({"first_row": "?"}, "The answer is b."),
        ({"operations": 6 * 10**22}, "is right. Six for each."),
        ({"operations": "6.1e22"}, "is right."),
        ({"operations": 2e22}, "That is the forward pass alone."),
        ({"operations": "1,000"}, "Not 1,000. That is too small."),
        ({"operations": None}, "No answer yet. Give a number"),
        ({"operation": 1}, "Did you mean 'operations'?"),
        ({"q2": "b"}, "1 of 2 right."),
    ],
)
def test_an_exercise_explains_each_answer(answers, told, installed, capsys):
    quiz(1, **answers)
    assert told in capsys.readouterr().out


def test_only_the_worked_notebook_shows_an_exercises_answer(make_notebook):
    stub, worked = (text_of(make_notebook(worked=each)) for each in (False, True))
    assert 'first_row="")' in stub and "operations=None)" in stub
    assert 'first_row="b")' in worked and "operations=6e+22)" in worked
    assert "Six for each" not in stub and "only itself" not in stub


def test_no_notebook_or_key_holds_a_marking_note(course, make_notebook, capsys):
    note = course.labs["01"].questions["why_shift"].note
    assert note not in text_of(make_notebook())
    assert note.encode() not in store(course, {}, "02", ["01"])
    solution("why_shift")
    assert note in capsys.readouterr().out


def test_the_course_file_gives_a_question_points(changed, course):
    assert course.settings.question_points(course.labs["01"]) == {"why_shift": 0, "why_mask": 0}
    settings = '"nothing"\nleave_out = ["why_mask"]\n[points]\nwhy_shift = 2'
    with changed("course.toml", '"nothing"', settings) as course:
        assert course.settings.question_points(course.labs["01"]) == {"why_shift": 2}
        text = notebook_text(course, course.labs["01"], worked=False)
    assert text.count("for 9 in all") == 2
    assert "`why_shift`, 2 points" in text and "why_mask" not in text


ANSWER = "It keeps `exp` finite.\n\nAnd the result is the same."
FIRST, SECOND = ANSWER.split("\n\n")


def md(source):
    return {"cell_type": "markdown", "source": source, "metadata": {}}


def code(source):
    return md(source) | {"cell_type": "code", "outputs": [], "execution_count": None}


# Each takes the texts of the question, the answer's cell and the closing line.
WAYS_TO_ANSWER = {
    "in place": lambda q, a, end: [md(q), md(a.replace(PLACEHOLDER, ANSWER)), md(end)],
    "over all of it": lambda q, a, end: [md(q), md(ANSWER), md(end)],
    "around it": lambda q, a, end: [md(q), md(f"{FIRST}\n\n{a}\n\n{SECOND}"), md(end)],
    "split": lambda q, a, end: [md(q), md(f"{a} {FIRST}"), md(SECOND), md(end)],
    "in new cells": lambda q, a, end: [md(q), md(FIRST), md(a), code(SECOND), md(end)],
    "as code": lambda q, a, end: [md(q), code(f"{a}\n{ANSWER}"), md(end)],
    "under the question": lambda q, a, end: [md(f"{q}\n{ANSWER}"), md(a), md(end)],
    "in the closing cell": lambda q, a, end: [md(q), md(a), md(f"{FIRST}\n{end}\n{SECOND}")],
    "below the closing line": lambda q, a, end: [md(q), md(a), md(end), md(ANSWER)],
    "below it as code": lambda q, a, end: [md(q), md(a), md(end), code(""), code(ANSWER)],
    "going on below it": lambda q, a, end: [md(q), md(FIRST), md(end), md(SECOND)],
    "merged": lambda q, a, end: [md("\n\n".join([q, a, ANSWER, end]))],
    "only its own cell": lambda q, a, end: [md(f"{a}\n{FIRST}"), md(SECOND), code("check()")],
    "pasted twice": lambda q, a, end: [md(q), *[md(f"{a}\n{ANSWER}"), md(end)] * 2],
    "copied as rendered": lambda q, a, end: [md(re.sub("[*`]", "", a) + ANSWER), md(end)],
}


def answered(notebook, way):
    cells = notebook["cells"]
    at = [cell["id"] for cell in cells].index("question-why_shift")
    cells[:] = [(code if it["cell_type"] == "code" else md)("".join(it["source"])) for it in cells]
    cells[at : at + 3] = WAYS_TO_ANSWER[way](*(cell["source"] for cell in cells[at : at + 3]))
    return notebook | {"nbformat_minor": 4}


def answers_in(text, file="a.ipynb"):
    return written_answers(read_document(text.encode(), file).cells)


def test_an_untouched_placeholder_is_no_answer(make_notebook):
    assert answers_in(json.dumps(make_notebook(worked=False))) == {}


@pytest.mark.parametrize("way", WAYS_TO_ANSWER)
def test_a_written_answer_is_found_without_metadata(way, make_notebook):
    assert answers_in(json.dumps(answered(make_notebook(), way))) == {"why_shift": ANSWER}


@pytest.mark.parametrize("form", ["py:percent", "py:light", "md"])
def test_a_written_answer_survives_jupytext(form, make_notebook):
    text = jupytext.writes(nbformat.from_dict(answered(make_notebook(), "in place")), form)
    assert answers_in(json.dumps(jupytext.reads(text, form))) == {"why_shift": ANSWER}
    assert form == "md" or answers_in(text, "a.py") == {"why_shift": ANSWER}


@pytest.mark.parametrize("form", ["ipynb", "py:percent"])
@pytest.mark.parametrize(
    "following",
    ["Prose.", "## A heading", "### Your answer's use", "```python\nx = 1\n```"],
)
def test_below_the_closing_line_only_the_students_text_counts(following, form, changed):
    line = "%question why_shift\n```"
    with changed("lab01/lesson.md", line, f"{line}\n\n{following}") as course:
        notebook = nbformat.reads(notebook_text(course, course.labs["01"], worked=False), 4)

    def found():
        return answers_in(jupytext.writes(notebook, form), f"a.{form.partition(':')[0]}")

    assert found() == {}
    below = notebook.cells[[it.id for it in notebook.cells].index("answered-why_shift") + 1]
    below.source = f"{ANSWER}\n\n{below.source}"
    assert found() == {"why_shift": ANSWER}


def test_cell_ids_outlast_rewording_and_insertion(changed, make_notebook):
    before = {cell["id"]: cell["source"] for cell in make_notebook()["cells"]}
    more = "## Arrays, reworded\n\n```python\n@demo\ndef show():\n    pass\n```\n\nMore."
    with changed("lab01/lesson.md", "## Functions of one array", more) as course:
        notebook = json.loads(notebook_text(course, course.labs["01"], worked=True))
    nbformat.validate(notebook)
    after = {cell["id"]: cell["source"] for cell in notebook["cells"]}
    assert {id for id in before if before[id] != after[id]} == {"overview", "markdown-after-setup"}


def test_the_map_names_what_a_lab_needs_and_what_follows(make_notebook):
    first, second = (text_of(make_notebook(lab)) for lab in ("01", "02"))
    assert "no code from another lab" in first and "use_earlier_labs" not in first
    assert "5 functions to write, worth 7 points" in first and "`halve` (extra)" in first
    assert "[Lab 02: A layer](02_layer.ipynb). Save" in first
    assert "your work on lab 01," in second and "Next" not in second


@pytest.mark.parametrize(
    ("old", "new", "told"),
    [
        ("%exercise first_row", "%exercise first", "no exercise 'first'"),
        ("%question why_mask", "%question why_shift", "stands twice"),
        ("%question why_mask", "%question why_mask\nx = 1", "needs a ```python block to itself"),
        ("%question why_mask", "%picture absent", "There is no picture 'absent'"),
    ],
)
def test_a_slip_in_a_lesson_is_named(old, new, told, changed):
    with pytest.raises(InputError, match=told), changed("lab01/lesson.md", old, new) as course:
        notebook_text(course, course.labs["01"], worked=False)


@pytest.mark.parametrize("answer", ['"c"', '"ab"'])
def test_a_questions_answer_is_one_of_its_choices(answer, changed):
    with pytest.raises(InputError, match="lab.py, line .* none of its choices"):
        changed("lab01/lab.py", '"b"', answer).__enter__()


PICTURES = """from grader.kit import draw

def rising():
    return draw.lines({"x": ([0, 1], [0, 1])}, title="A rising line")
"""


@pytest.mark.slow
def test_a_picture_is_drawn_by_a_build_alone(changed, tmp_path):
    context = changed("lab01/lesson.md", "%question why_mask", "%picture rising")
    (tmp_path / "course/lab01/_pictures.py").write_text(PICTURES)
    with context as course:
        assert "attnlab_course.lab01._pictures" not in sys.modules
        cells = json.loads(notebook_text(course, course.labs["01"], worked=False))["cells"]
    [picture] = [cell for cell in cells if cell["id"] == "picture-rising"]
    assert picture["cell_type"] == "markdown" and "data:image/" in picture["source"][0]


def without_the_extra(notebook):
    return notebook | {"cells": [it for it in notebook["cells"] if "-halve" not in it["id"]]}


def test_a_lab_is_complete_without_its_extra(make_notebook, verdicts, tmp_path, capsys):
    stub = make_notebook(halve="def halve(x):\n    raise NotImplementedError")
    for notebook in (stub, without_the_extra(stub)):
        assert {it.status for it in verdicts(notebook).values()} == {"passed"}
    (tmp_path / "01_parts.ipynb").write_text(json.dumps(without_the_extra(stub)))
    exec("use('02', folder=folder)", {"use": use_earlier_labs, "folder": tmp_path})
    assert capsys.readouterr().out.startswith("Lab 01: your own functions from 01_parts.ipynb")


def test_an_extra_is_diagnosed_and_earns_nothing(make_notebook, verdicts):
    verdict = verdicts(make_notebook(halve="def halve(x):\n    return abs(x) / 2"))["halve"]
    assert (verdict.status, verdict.score, verdict.max_score) == ("failed", 0, 0)


@pytest.mark.slow
@pytest.mark.parametrize(("points", "scores"), [("", [7, 7]), ("\n[points]\nhalve = 4", [7, 9])])
def test_a_class_with_an_extra(points, scores, changed, make_notebook, tmp_path):
    (tmp_path / "in").mkdir()
    half_right = make_notebook(halve="def halve(x):\n    return abs(x) / 2")
    for name, notebook in {"a": without_the_extra(half_right), "b": half_right}.items():
        (tmp_path / f"in/{name}.ipynb").write_text(json.dumps(notebook))
    with changed("course.toml", '"nothing"', f'"nothing"{points}'):
        command = ["grade", str(tmp_path / "in"), "--out", str(tmp_path / "out"), "--jobs", "1"]
        assert CliRunner().invoke(main, [*command, "--no-sandbox"]).exit_code == 0
    results = json.loads((tmp_path / "out/results.json").read_text())
    assert [row["score"] for row in results["submissions"]] == scores
    assert len(results["submissions"][0]["tasks"]) == 5 + bool(points)
    assert not results["attention"]


def test_no_later_lab_depends_on_an_optional_one(course, make_notebook, grade, verdicts):
    assert [course.lab(typed).id for typed in ("00", "0", "lab00", "00_start")] == ["00"] * 4
    with pytest.raises(InputError):
        course.lab("")
    assert [lab.id for lab in course.needed_by(course.labs["02"])] == ["01"]
    assert grade(make_notebook("00")).lab == "00"
    borrowing = make_notebook(halve="def halve(x):\n    return double(x) / 4")
    assert verdicts(borrowing)["halve"].status == "error"  # as in the student's kernel
