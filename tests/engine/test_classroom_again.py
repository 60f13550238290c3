"""The second and third run into one `--out`: nothing is lost, and nothing changes in silence."""

import csv
import json
import shutil
import sys
from dataclasses import replace
from pathlib import Path

import nbformat
import pytest

from grader.classroom import worker
from grader.classroom.history.ledger import read_graded, write_graded
from grader.classroom.output import Output
from tests.classes import attention, attnlab, results, without_workers

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux", reason="too slow in WebAssembly"),
]

CODE = {
    "right": "def softmax(x, axis=-1):\n    e = np.exp(x - x.max(axis, keepdims=True))\n"
    "    return e / e.sum(axis, keepdims=True)",
    "wrong": "def softmax(x, axis=-1):\n    return x",
    "worse": "def softmax(x, axis=-1):\n    return -x",
    "untouched": "def softmax(x, axis=-1):\n    raise NotImplementedError",
    "lab 2": "def relu(x):\n    return np.maximum(x, 0)",
}
HEADER = "student,lab,task,score,comment,version\n"
EXPORT = (
    "Student,ID,SIS Login ID,Section,Lab 1 (8),Lab 2 (9)\nA,1,s1,x,{},5\nB,2,s2,x,{},\nC,3,s3,x,,\n"
)


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch, launcher):
    without_workers(monkeypatch, launcher)
    monkeypatch.chdir(tmp_path)


def write(files):
    """A word of CODE stands for a notebook."""
    for name, text in files.items():
        if text in CODE:
            cell = {"cell_type": "code", "source": f"import numpy as np\n{CODE[text]}"}
            text = json.dumps({"cells": [cell]})
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


def grade(line="", files=None, code=0):
    write(files or {})
    return attnlab("grade", *line.split(), "--out", "out", "--jobs", 1, code=code)


def scores():
    """Checks on the way that every row has a page of its own, and that no other page is left."""
    rows = results()["submissions"]
    pages = [f"feedback/{path.name}" for path in Path("out/feedback").iterdir()]
    assert sorted(pages) == sorted(row["feedback"] for row in rows)
    return " ".join(
        f"{it['student']}:{it['lab']}={'none' if it['score'] is None else format(it['score'], 'g')}"
        for it in rows
    )


def changes():
    return [
        (
            it["student"],
            *([each["score"] for each in it[when]] for when in ("old", "new")),
            *it["reasons"],
        )
        for it in results()["changes"]
    ]


def uploaded():
    lines = csv.reader(Path("out/upload.csv").read_text().splitlines()[1:])
    return {line[0]: line[-1] for line in lines}


def page(name):
    return Path(f"out/feedback/{name}.html").read_text(encoding="utf-8")


@pytest.fixture
def graded():
    grade("in", {"in/s1.ipynb": "right", "in/s2.ipynb": "wrong"})


@pytest.mark.usefixtures("graded")
class TestAfterAClass:
    def test_a_late_file_is_added_when_the_class_is_gone_from_disk(self):
        before = page("s1")
        shutil.rmtree("in")
        files = {
            "s3.ipynb": "right",
            "o.csv": HEADER + "s2,,softmax,0.5,Near",
            "g": EXPORT.format("", ""),
        }
        summary = grade("s3.ipynb --lab 1 --overrides o.csv --gradebook g", files)
        assert scores() == "s1:01=1 s2:01=0.5 s3:01=1"
        assert uploaded() == {"A": "1", "B": "0.5", "C": "1"}
        assert page("s1").partition("</p>")[2] == before.partition("</p>")[2]
        assert "Near" in page("s2") and "return x" in page("s2")
        assert (
            "Added s3" in summary and "B, lab 01: was 0 of 18, now 0.5 of 18 (overrides)" in summary
        )

    def test_a_resubmission_replaces_the_grade_and_the_old_batch_does_not_undo_it(self):
        grade("late --seed 6", {"late/s2 (1).ipynb": "right"})
        assert scores() == "s1:01=1 s2:01=1" and changes() == [("s2", [0], [1], "file", "seed")]
        assert (
            "np.exp" in page("s2") and "Grades that changed" in Path("out/index.html").read_text()
        )
        assert "1 unchanged" in grade("in")
        assert scores() == "s1:01=1 s2:01=1" and not changes()
        assert "s2.ipynb: Passed over" in attention()
        assert "Changes in earlier runs (1)" in Path("out/index.html").read_text()
        grade("in --forget s2")
        assert scores() == "s1:01=1 s2:01=0" and changes()[0][:4] == ("s2", [1], [0], "--forget")

    def test_an_old_download_under_the_same_name_undoes_no_resubmission(self):
        for name, code in [("11", "wrong"), ("12", "right"), ("11", "wrong")]:
            shutil.rmtree("new", ignore_errors=True)
            grade("new", {f"new/a_101_90{name}_x.ipynb": code})
        assert scores().startswith("a_101:01=1") and "9011_x.ipynb: Passed over" in attention()

    def test_a_resubmission_with_the_same_score_is_listed_too(self):
        grade("in", {"in/s2.ipynb": "worse"})
        assert changes() == [("s2", [0], [0], "file")]

    def test_a_file_that_cannot_be_graded_takes_no_grade_away(self):
        grade("late --lab 1", {"late/s1.ipynb": "{"})
        assert scores() == "s1:01=1 s1:01=none s2:01=0" and "s1.ipynb stands" in attention()
        grade("later", {"later/s1.ipynb": "wrong"})
        assert scores() == "s1:01=0 s2:01=0"

    def test_a_removed_file_keeps_its_grade_until_it_is_forgotten(self):
        Path("in/s2.ipynb").unlink()
        grade("in")
        assert scores() == "s1:01=1 s2:01=0" and "no longer there: s2.ipynb" in attention()
        assert "Did you mean 's2'" in grade("--forget s22", code=2)
        grade("--forget s2")
        assert scores() == "s1:01=1" and changes() == [("s2", [0], [], "--forget")]

    def test_a_removed_duplicate_goes(self):
        grade("in", {"in/s2 (1).ipynb": "right"})
        assert scores() == "s1:01=1 s2:01=1 s2:01=0"
        Path("in/s2.ipynb").unlink()
        grade("in")
        assert scores() == "s1:01=1 s2:01=1" and changes() == [("s2", [0, 1], [1], "file")]

    def test_another_lab_leaves_the_first_as_it_was(self):
        files = {"c": "points.softmax = 4", "o": HEADER + "s2,,total,3", "g": EXPORT.format("", "")}
        grade("in --lab 1 --course c --overrides o --gradebook g", files)
        files = {"in/s1.ipynb": "lab 2", "in/s2.ipynb": "lab 2", "c": "points.relu = 2"}
        summary = grade("in --lab 2 --gradebook g", files)
        assert scores() == "s1:01=4 s1:02=2 s2:01=3 s2:02=2" and not changes()
        assert uploaded() == {"B": "2"} and "lab 01 is now out/upload-old-1.csv" in summary
        assert "Lab 01: Kept as graded under an earlier course file: A, B." in attention()
        grade("--lab 1")
        assert changes()[0] == ("s1", [4], [1], "course file")

    def test_a_mistyped_lab_costs_nothing(self):
        grade("in --lab 2")
        assert scores() == "s1:01=1 s1:02=none s2:01=0 s2:02=none"
        grade("in --lab 1")
        assert scores() == "s1:01=1 s2:01=0" and not changes()

    def test_an_earlier_lab_beside_this_one_is_a_companion(self):
        files = {"two/s1/a.ipynb": "wrong", "two/s1/b.ipynb": "lab 2", "two/s3/a.ipynb": "right"}
        grade("two --lab 2", files)
        assert scores() == "s1:01=1 s1:02=1 s2:01=0 s3:02=none"
        assert results()["skipped"] == ["s1/a.ipynb"]

    def test_an_untouched_notebook_is_listed_and_beside_other_work_replaces_nothing(self):
        files = {"two/s1/01_block.ipynb": "untouched", "two/s1/02_encoder.ipynb": "lab 2"}
        grade("two", files | {"two/s3.ipynb": "untouched"})
        assert scores() == "s1:01=1 s1:02=1 s2:01=0 s3:01=0"
        assert "s3.ipynb: Untouched" in attention() and "01_block.ipynb: Passed over" in attention()

    def test_a_new_course_file_reaches_the_kept_results_as_far_as_it_can(self):
        grade("in --course c", {"c": 'leave_out = ["gelu"]'})
        assert changes()[0] == ("s1", [1], [1], "course file")
        grade("s3.ipynb", {"s3.ipynb": "right", "c": "points.softmax = 3"})
        assert scores() == "s1:01=3 s2:01=0 s3:01=3"
        assert "under an earlier course file: s1, s2." in attention()

    def test_a_changed_course_is_named_and_kept_results_say_so(self, monkeypatch, course):
        grade("s3.ipynb", {"s3.ipynb": "right"})
        monkeypatch.setattr(course, "digest", lambda: "another course")
        monkeypatch.setitem(course.functions, "gelu", replace(course.functions["gelu"], points=3))
        summary = grade("in")
        assert "s1, lab 01: was 1 of 18, now 1 of 20 (course)" in summary
        assert "under an earlier course: s3." in attention()

    @pytest.mark.parametrize("line", ["s2,,softmax,0.5,Near,", "s2,01,total,0.5,Near,"])
    def test_an_override_belongs_to_its_file(self, line):
        grade("in --overrides o", {"o": HEADER + line})
        grade("in --seed 6", {"o": HEADER + "\n" + line.replace("Near", "Close")})
        assert scores() == "s1:01=1 s2:01=0.5" and not attention()
        grade("in", {"in/s2.ipynb": "worse"})
        assert scores() == "s1:01=1 s2:01=0.5" and "It still applies" in attention()
        for _ in range(2):
            grade("in", {"in/s2.ipynb": "right"})
            assert scores() == "s1:01=1 s2:01=1" and "Close" not in page("s2")
            assert "o, line 3) belongs to an earlier file. It is not applied" in attention()
        version = results()["submissions"][1]["version"]
        assert version in attention()
        grade("in", {"o": HEADER + line + version})
        assert scores() == "s1:01=1 s2:01=0.5" and not attention()

    def test_an_override_that_comes_with_a_resubmission_was_written_before_it(self):
        files = {"in/s2.ipynb": "right", "o": HEADER + "s2,,softmax,0.5\ns2,,late,10"}
        grade("in --overrides o", files)
        assert scores() == "s1:01=1 s2:01=0.9" and "It is not applied" in attention()
        grade("", {"o": HEADER + "s2,,softmax,0.6"})
        assert scores() == "s1:01=1 s2:01=0.6"

    def test_overrides_given_with_a_late_file_leave_those_of_the_class_in_force(self):
        files = {"a": HEADER + "s1,,total,5", "b": HEADER + "s2,,total,6", "s3.ipynb": "right"}
        grade("in --overrides a --overrides b", files)
        grade("s3.ipynb --overrides c", {"c": HEADER + "s3,,total,7\ns2,,total,8"})
        grade("in")
        assert scores() == "s1:01=5 s2:01=8 s3:01=7"
        assert "/a is no longer used" in grade("in --overrides empty", {"empty": ""})
        assert changes() == [("s1", [5], [1], "overrides")]

    def test_a_total_must_name_its_lab_if_there_are_two(self):
        files = {"two/s1.ipynb": "lab 2", "o": HEADER + "s1,,total,5"}
        assert "o, line 2: This student has several labs" in grade(
            "two --overrides o", files, code=2
        )
        assert scores() == "s1:01=1 s2:01=0"

    def test_our_own_upload_is_updated_and_a_grade_typed_by_hand_is_not(self):
        grade("--lab 1 --gradebook g", {"g": EXPORT.format("", "")})
        assert "upload" not in grade("in") and uploaded() == {"A": "1", "B": "0"}
        summary = grade("in", {"in/s1.ipynb": "wrong", "in/s2.ipynb": "right"})
        assert "out of date" in summary and not Path("out/upload.csv").exists()
        assert "export the gradebook again" in grade("--lab 1 --gradebook g")
        grade("--lab 1 --gradebook g", {"g": EXPORT.format("12.00", "0.00")})
        assert uploaded() == {"B": "1"} and "A: Has 0 here, but 12 in the gradebook" in attention()

    def test_a_file_by_email_reaches_the_gradebook_under_the_platforms_id(self):
        files = {"g": EXPORT.format("", ""), "mail.ipynb": "right"}
        grade("mail.ipynb --student 3 --lab 1 --gradebook g", files)
        assert uploaded() == {"A": "1", "B": "0", "C": "1"}
        grade("mail.ipynb --student 2 --lab 1 --gradebook g")
        assert uploaded() == {"A": "1", "B": "1"} and scores() == "s1:01=1 s2:01=1"

    def test_files_that_do_not_say_whose_they_are_never_replace_each_other(self):
        grade("x/01_block.ipynb", {"x/01_block.ipynb": "right", "y/01_block.ipynb": "worse"})
        grade("y/01_block.ipynb")
        assert scores().startswith("01_block:01=1 01_block:01=0") and "--student" in attention()
        grade("x/01_block.ipynb --student S2")
        assert scores() == "01_block:01=0 s1:01=1 s2:01=1"

    def test_a_folder_that_is_read_anew_leaves_no_row_behind(self):
        grade("in", {"in/late/s3.ipynb": "right"})
        assert '--students-in "late"' in attention()
        assert "no folder" in grade("in --students-in lat", code=2)
        grade("in --students-in late")
        grade("in")
        assert scores() == "s1:01=1 s2:01=0 s3:01=1" and not attention()


def test_a_wrapper_stays_open_when_a_late_file_is_put_beside_it():
    grade("in", {f"in/autumn/s{number}.ipynb": "right" for number in (1, 2, 3)})
    grade("in", {"in/s4.ipynb": "wrong"})
    assert scores() == "s1:01=1 s2:01=1 s3:01=1 s4:01=0"


def test_an_override_for_a_broken_file_does_not_lower_the_mended_one():
    grade("in --overrides o", {"in/s1.ipynb": "{", "o": HEADER + "s1,,softmax,0.5"})
    grade("in", {"in/s1.ipynb": "right"})
    assert scores() == "s1:01=1" and changes()[0][:4] == ("s1", [], [1], "file")
    assert "It is not applied" in attention()


def test_stored_verdicts_are_read_back_whole(request):
    graded = request.getfixturevalue("grade")([CODE["wrong"]])
    output = Output(Path("out"))
    with output.claimed():
        write_graded(output, "key", graded)
    assert graded.tasks[0].comparison and read_graded(output, "key") == graded


@pytest.fixture
def spied(monkeypatch):
    """Has the grader name each notebook's other files, as something for attention."""
    sound = worker.grade_one

    def grade_one(grader, notebook):
        return replace(sound(grader, notebook), attention=[f"Saw {sorted(notebook.others)}."])

    monkeypatch.setattr(worker, "grade_one", grade_one)


def test_companions_come_from_this_batch_and_from_earlier_ones_that_are_unchanged(spied):
    grade("one", {"one/s1/01_block.ipynb": "right", "one/s1/a.txt": "", "one/s2/b.ipynb": "right"})
    grade("two", {"two/s1/02_encoder.ipynb": "lab 2", "two/s1/helpers.py": "x = 1"})
    saw = "s1/02_encoder.ipynb: Saw ['01_block.ipynb', 'a.txt', 'helpers.py']."
    assert saw in attention()
    assert "1 unchanged" in grade("two") and saw in attention()
    assert "Resumed" not in grade("two", {"two/s1/helpers.py": "x = 2"})
    grade("two", {"one/s1/01_block.ipynb": "another student's file, under the same name"})
    assert "s1/02_encoder.ipynb: Saw ['a.txt', 'helpers.py']." in attention()


def test_a_script_that_the_notebook_imports_is_no_duplicate(course):
    answers = "\n\n".join(course.source(name).code for name in course.labs["01"].tasks)
    cells = [{"cell_type": "code", "source": f"from helpers import *\n{CODE['right']}"}]
    files = {
        "helpers.py": f"import math\nimport numpy as np\n{answers}",
        "a.ipynb": json.dumps({"cells": cells}),
    }
    grade("in", {f"in/s1/{name}": text for name, text in files.items()})
    assert [row["file"] for row in results()["submissions"]] == ["s1/a.ipynb"]
    assert scores() == "s1:01=18"


def test_a_canvas_notebook_runs_the_earlier_lab_that_came_with_it():
    first = f"import numpy as np\n{CODE['right']}\ndef clip(x):\n    return np.maximum(x, 0)"
    second = "%run 01_block.ipynb\ndef relu(x):\n    return clip(x)"
    sources = {"a_101_9001_01_block-1.ipynb": first, "a_101_9002_02_encoder.ipynb": second}
    for name, source in sources.items():
        notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(source)])
        write({f"in/{name}": json.dumps(notebook)})
    grade("in --lab 2")
    assert scores() == "a_101:02=1" and not attention()


class TestAFolderWithoutALedger:
    """The data is what version 0.1 wrote, with FOLDER for the path that it recorded."""

    @pytest.fixture(autouse=True)
    def copied(self, tmp_path):
        shutil.copytree(
            Path(__file__).parent / "data/graded_without_ledger", tmp_path, dirs_exist_ok=True
        )
        shutil.unpack_archive("in.zip", "in")
        state = tmp_path / "out/.attnlab/run.json"
        state.write_text(state.read_text().replace("FOLDER", str(tmp_path)))

    @pytest.mark.parametrize("lost", ["in", "out/results.json"])
    def test_it_opens_whole(self, lost):
        rows = results()["submissions"]
        pages = {row["student"]: page(row["student"]) for row in rows}
        Path(lost).rename("elsewhere")
        grade("d_104_9004_lab.ipynb --lab 1", {"d_104_9004_lab.ipynb": "right"})
        assert scores() == "a_101:01=3 b_102:01=1.5 c_103:01=9 d_104:01=4" and not changes()
        for task in (task for row in rows for task in row["tasks"]):
            task["lines"] = []  # which that version did not mark
        kept = zip(rows, results()["submissions"], strict=False)
        assert all(old.items() <= new.items() for old, new in kept) and results()["seed"] == 5
        assert pages == {name: page(name) for name in pages}
        assert "earlier course and grader: a_101, b_102." in attention()

    def test_one_that_recorded_nothing_but_its_seed_opens_too(self):
        Path("out/.attnlab/run.json").write_text('{"seed": 5}')
        grade("s1.ipynb", {"s1.ipynb": "right"})
        assert len(results()["submissions"]) == 4

    def test_overrides_and_uploads_go_on(self):
        export = "Student,ID,Section,Lab 1 (9)\nA,101,x,2\nB,102,x,1.5\nC,103,x,9"
        files = {"export.csv": export, "overrides.csv": HEADER + "102,,softmax,2\n103,01,total,8"}
        grade("--lab 1 --gradebook export.csv", files)
        assert uploaded() == {"B": "2", "C": "8"} and "return x * (1 &lt; 2)" in page("b_102")

    def test_its_overrides_hold_for_the_same_files_and_no_others(self):
        grade("in")
        assert (
            scores() == "a_101:01=3 b_102:01=1.5 c_103:01=9" and not changes() and not attention()
        )

    def test_a_resubmission_under_the_same_name_is_known(self):
        grade("in --lab 1", {"in/b_102_9002_lab.ipynb": "right"})
        assert changes() == [("b_102", [1.5], [4], "file", "course", "grader", "overrides")]
