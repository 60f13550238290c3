"""`attnlab grade` and `attnlab example`, from the command line to the reports."""

import csv
import json
import multiprocessing
import os
import shutil
import signal
import subprocess
import sys
import time
import zipfile
from dataclasses import replace

import psutil
import pytest

from grader.classroom import pool
from grader.classroom.example import make_class
from grader.classroom.history.ledger import read_ledger
from grader.classroom.output import Output
from grader.classroom.presenting import pages
from grader.course.keygen import PRACTICE_SEED
from grader.sandbox.launcher import Launcher, NoIsolation
from grader.saved.grading import Grader
from tests.classes import attnlab, results, without_workers

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="too slow in WebAssembly")

WRONG = "def softmax(x, axis=-1):\n    return x  # <script>only mine</script>"


def rows_of(out):
    return {row["file"]: row for row in results(out)["submissions"]}


def page_of(out, file):
    return (out / rows_of(out)[file]["feedback"]).read_text(encoding="utf-8")


def write_all(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content if isinstance(content, str) else json.dumps(content))


@pytest.fixture(scope="module")
def mixed(tmp_path_factory, make_notebook, course, launcher):
    """A class with a little of everything, graded into a folder inside it."""
    folder = tmp_path_factory.mktemp("mixed")
    export = "\n\n".join(course.source(name).code for name in course.through("01"))
    files = {
        "s1/01_block.ipynb": make_notebook(),
        "s1/02_encoder.ipynb": make_notebook("02", worked=False),
        "s1/helper.py": course.source("softmax").code,
        "s2/01_block.ipynb": make_notebook(softmax=WRONG),
        "s2/01_block (1).ipynb": make_notebook(worked=False),
        "s3/01_block.py": f"import math\nimport numpy as np\n{export}",
        "s4/report.pdf": "",
        "=1+1<b>é/01_block.ipynb": '{"cells": [',
    }
    write_all(folder, files)
    with pytest.MonkeyPatch.context() as patch:
        without_workers(patch, launcher)
        summary = attnlab("grade", folder, "--out", folder / "out", "--seed", 5)
    return folder, folder / "out", summary


@pytest.fixture
def small(tmp_path, reference, request, monkeypatch):
    """Grades two tiny notebooks: in a slow test with worker processes, and otherwise without."""
    if not request.node.get_closest_marker("slow"):
        without_workers(monkeypatch, request.getfixturevalue("launcher"))
    cells = [{"cell_type": "code", "source": f"import numpy as np\n{reference('softmax')}"}]
    write_all(tmp_path / "in", {"s1.ipynb": {"cells": cells}, "s2.ipynb": {"cells": cells}})
    command = ["grade", tmp_path / "in", "--out", tmp_path / "out", "--jobs", 1]
    return lambda *more, code=0: attnlab(*command, *more, code=code)


def test_every_submission_has_a_row(mixed):
    _, out, summary = mixed
    rows = rows_of(out)
    full = rows["s1/01_block.ipynb"]["max_score"]
    assert {file: (row["student"], row["lab"], row["score"]) for file, row in rows.items()} == {
        "s1/01_block.ipynb": ("s1", "01", full),
        "s1/02_encoder.ipynb": ("s1", "02", 0),
        "s2/01_block.ipynb": ("s2", "01", full - 1),
        "s2/01_block (1).ipynb": ("s2", "01", 0),
        "s3/01_block.py": ("s3", "01", full),
        "s4/report.pdf": ("s4", None, None),
        "=1+1<b>é/01_block.ipynb": ("=1+1<b>é", None, None),
    }
    assert results(out)["skipped"] == ["s1/helper.py"]
    assert rows["s2/01_block.ipynb"]["duplicates"] == ["s2/01_block (1).ipynb"]
    assert "s2: Duplicates" in summary and "Graded 5 of 7 files from 5 students" in summary
    links = {f"feedback/{name}" for name in os.listdir(out / "feedback")}
    assert links == {row["feedback"] for row in rows.values()} and len(links) == len(rows)


def test_grades_csv_opens_rightly_in_excel(mixed):
    text = (mixed[1] / "grades.csv").read_text(encoding="utf-8")
    assert text.startswith("\ufeffstudent,")
    broken, first, second, *_ = csv.DictReader(text[1:].splitlines())
    assert (broken["student"], broken["score"], broken["softmax"]) == ("'=1+1<b>é", "", "")
    assert broken["file"].startswith("'=") and "JSON" in broken["problem"]
    assert (first["softmax"], first["relu"], second["softmax"], second["relu"]) == (
        "1",
        "",
        "",
        "0",
    )


def test_pages_hold_the_students_own_code_as_text_and_nothing_else(mixed, course):
    out = mixed[1]
    page, stubs = page_of(out, "s2/01_block.ipynb"), page_of(out, "s2/01_block (1).ipynb")
    assert "&lt;script&gt;only mine" in page
    assert not any(word in page for word in ("<script", "href=", "src=", "s1/", "s3/"))
    assert "only mine" not in page_of(out, "s1/01_block.ipynb")
    solution = course.source("softmax").body.splitlines()[0].strip()
    assert solution in page_of(out, "s1/01_block.ipynb") and solution not in stubs
    assert "<b>é" not in (out / "index.html").read_text(encoding="utf-8")


def test_the_index_links_to_every_page(mixed):
    index = (mixed[1] / "index.html").read_text(encoding="utf-8")
    assert all(f'href="{row["feedback"]}"' in index for row in rows_of(mixed[1]).values())
    assert all(words in index for words in ("Lab 01", "Lab 02", "Duplicates", "s1/helper.py"))


@pytest.mark.slow
def test_a_zip_and_two_workers_give_the_same_results(mixed, tmp_path):
    folder, out, _ = mixed
    with zipfile.ZipFile(tmp_path / "class.zip", "w") as archive:
        for path in folder.glob("*/*"):
            if path.parent != out:
                archive.write(path, path.relative_to(folder))
    attnlab("grade", tmp_path / "class.zip", "--out", tmp_path / "out", "--jobs", 2, "--seed", 5)
    assert results(tmp_path / "out") == results(out)


@pytest.mark.slow
def test_results_inside_the_submissions_are_not_taken_for_a_student(mixed, tmp_path):
    folder, out, _ = mixed
    shutil.copytree(folder, tmp_path / "in")
    summary = attnlab("grade", tmp_path / "in", "--out", tmp_path / "in/out", "--jobs", 1)
    assert "7 unchanged" in summary and results(tmp_path / "in/out") == results(out)
    (tmp_path / "in/out").rename(tmp_path / "in/earlier")
    attnlab("grade", tmp_path / "in", "--out", tmp_path / "in", "--jobs", 1, "--seed", 5)
    assert results(tmp_path / "in") == results(out)


def test_a_rerun_grades_what_changed_and_keeps_what_is_not_ours(
    small, tmp_path, monkeypatch, course
):
    out = tmp_path / "out"
    small()
    seed = results(out)["seed"]
    write_all(tmp_path / "in", {"s2.ipynb": "", "s3.ipynb": ""})
    write_all(out, {"feedback/notes.html": "mine", "grades.csv": "edited"})
    shutil.copy(out / "feedback/s1.html", out / "feedback/copy.html")
    assert "1 unchanged since the last run, 2 anew" in small()
    assert results(out)["seed"] == seed
    assert [row["score"] for row in results(out)["submissions"]] == [1, 1, None, None]
    assert (out / "grades-edited-1.csv").read_text() == "edited"

    (tmp_path / "in/s3.ipynb").unlink()
    shutil.copy(tmp_path / "in/s1.ipynb", tmp_path / "in/s2.ipynb")
    monkeypatch.setattr(course, "digest", lambda: "another course")
    assert "Resumed" not in small("--forget", "s3")
    assert sorted(os.listdir(out / "feedback")) == ["copy.html", "notes.html", "s1.html", "s2.html"]
    key = read_ledger(Output(out)).records[0].key
    (out / f".attnlab/verdicts/{key}.json").write_text('{"cut off')
    assert "1 unchanged since the last run, 1 anew" in small()


@pytest.mark.parametrize("name", ["index.html", "grades.csv", "feedback/s1.html", "feedback"])
def test_files_that_are_not_ours_are_never_overwritten(name, small, tmp_path):
    write_all(tmp_path / "out", {name: "mine"})
    assert "was not written by attnlab" in small(code=2)
    assert (tmp_path / "out" / name).read_text() == "mine"
    assert len(os.listdir(tmp_path / "out")) == 1


@pytest.mark.slow
def test_refusals_come_before_anything_is_written(small, tmp_path, monkeypatch):
    assert "can be memorised" in small("--seed", PRACTICE_SEED, code=2)
    assert "no lab" in small("--lab", 99, code=2)
    assert "Give --lab" in small("--gradebook", tmp_path / "in/s1.ipynb", code=2)
    (tmp_path / "empty").mkdir()
    assert "no notebook" in attnlab("grade", tmp_path / "empty", "--out", tmp_path / "out", code=2)

    def ready(launcher):
        if launcher.isolation != "none":
            raise NoIsolation("an old kernel")

    monkeypatch.setattr(Launcher, "ready", ready)
    assert "--no-sandbox" in small(code=2)
    assert not (tmp_path / "out").exists()
    small("--no-sandbox")
    assert rows_of(tmp_path / "out")["s1.ipynb"]["score"] == 1


@pytest.mark.slow
def test_workers_that_are_not_forked_as_on_macos_and_windows(small, tmp_path, monkeypatch):
    monkeypatch.setattr(pool, "_CONTEXT", multiprocessing.get_context("spawn"))
    small("--no-sandbox")
    assert [row["score"] for row in rows_of(tmp_path / "out").values()] == [1, 1]


def test_two_runs_cannot_share_a_folder(small, tmp_path):
    with Output(tmp_path / "out").claimed():
        assert "Another run" in small(code=2)


@pytest.mark.slow
@pytest.mark.parametrize("fault", ["SIGKILL", "SIGTERM", None])
def test_a_fault_of_ours_is_no_zero_and_is_tried_again(fault, small, tmp_path, monkeypatch):
    sound = Grader.open

    def open_or_fail(grader, data, file_name, folder):
        if file_name == "s1.ipynb":
            if fault:
                os.kill(os.getpid(), signal.Signals[fault])
            raise RuntimeError("ours")
        return sound(grader, data, file_name, folder)

    with monkeypatch.context() as patch:
        patch.setattr(Grader, "open", open_or_fail)
        small()
    first, second = rows_of(tmp_path / "out").values()
    assert (first["score"], second["score"]) == (None, 1) and "grader failed" in first["problem"]
    assert "1 unchanged since the last run, 1 anew" in small()
    assert rows_of(tmp_path / "out")["s1.ipynb"]["score"] == 1


def test_a_brief_fault_of_ours_needs_no_second_run(small, tmp_path, monkeypatch):
    sound, faults = Grader.open, [PermissionError("a virus scanner has it")]

    def open_or_fail(grader, *details):
        if faults:
            raise faults.pop()
        return sound(grader, *details)

    monkeypatch.setattr(Grader, "open", open_or_fail)
    small()
    assert [row["score"] for row in rows_of(tmp_path / "out").values()] == [1, 1]


def test_a_page_that_cannot_be_made_costs_no_score(small, tmp_path, monkeypatch):
    sound = pages._page

    def page(row, graded, lab):
        return sound(row, replace(graded, code=None) if row.student == "s1" else graded, lab)

    monkeypatch.setattr(pages, "_page", page)
    assert "s1.ipynb: The feedback could not be made" in small()
    assert [row["score"] for row in rows_of(tmp_path / "out").values()] == [1, 1]


@pytest.mark.slow
@pytest.mark.parametrize("writer", ["grader.classroom.worker", "grader.classroom.workflow"])
def test_a_full_disk_names_the_folder_and_loses_nothing(writer, small, tmp_path, monkeypatch):
    def fill_disk(output, *_):
        (output.state / "drafts" / str(os.getpid())).symlink_to("/dev/full")
        output.store("anything", "{}")

    with monkeypatch.context() as patch:
        patch.setattr(f"{writer}.write_{'ledger' if 'workflow' in writer else 'graded'}", fill_disk)
        assert f"Cannot write to {tmp_path / 'out'}: No space left" in small(code=2)
    assert "Graded 2 of 2" in small()


@pytest.mark.slow
def test_a_name_that_the_locale_cannot_spell(small, tmp_path):
    (tmp_path / "in/s1.ipynb").rename(tmp_path / "in/José.ipynb")
    plain = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    for _ in range(2):
        command = [sys.executable, "-m", "grader", "grade", "in", "--out", "out", "--jobs", "1"]
        subprocess.run(command, cwd=tmp_path, env=os.environ | plain, check=True)
        assert "José" in page_of(tmp_path / "out", "José.ipynb")
    assert "2 unchanged" in small() and len(os.listdir(tmp_path / "out/feedback")) == 2


def test_course_file_overrides_and_gradebook_together(small, tmp_path):
    folder, out = tmp_path / "in", tmp_path / "out"
    (folder / "s1.ipynb").rename(folder / "a_LATE_1_11_lab.ipynb")
    (folder / "s2.ipynb").rename(folder / "a_2_12_lab.ipynb")
    files = {
        "course": 'late_penalty_percent = 25\nleave_out = ["gelu"]\n[points]\nsoftmax = 4',
        "overrides": "student,task,score,comment\n2,softmax,2,See <me>",
        "gradebook": "Student,ID,Section,Lab 1 (9)\nA,1,x,\nA,2,x,\nB,3,x,",
    }
    write_all(tmp_path, files)
    options = [part for name in files for part in (f"--{name}", tmp_path / name)]
    assert "B: Handed in nothing" in small("--lab", 1, *options)
    assert (out / "upload.csv").read_text().split()[-2:] == ["A,1,x,3", "A,2,x,2"]

    assert "Used the overrides file" in small("--lab", 1, "--seed", 6)
    late, overridden = rows_of(out).values()
    assert (late["score"], late["late_penalty"], overridden["score"]) == (3, 1, 2)
    assert "gelu" not in [task["name"] for task in late["tasks"]]
    assert "See &lt;me&gt;" in page_of(out, overridden["file"])
    assert "penalty of 1" in page_of(out, late["file"])
    assert (out / "upload.csv").exists()
    (tmp_path / "overrides").unlink()
    assert "which is gone" in small(code=2)


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.slow
@pytest.mark.parametrize("stop", ["SIGKILL", "SIGINT"])
def test_a_stopped_run_leaves_no_process_and_resumes(stop, small, tmp_path):
    stop = signal.Signals[stop]
    out = tmp_path / "out"
    endless = "def softmax(x, axis=-1):\n    while True:\n        pass"
    write_all(tmp_path, {"in/s3.py": endless, "course": "limits.seconds = 600", "scratch/x": ""})
    command = ["grade", "in", "--out", "out", "--jobs", "2", "--course", "course"]
    with subprocess.Popen(
        [sys.executable, "-m", "grader", *command],
        cwd=tmp_path,
        env=os.environ | {"TMPDIR": str(tmp_path / "scratch")},
        stderr=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as run:
        try:
            wait_until(lambda: len(list(out.glob(".attnlab/verdicts/*"))) == 2)
            started = psutil.Process(run.pid).children(recursive=True)
        finally:
            (os.killpg if stop == signal.SIGINT else os.kill)(run.pid, stop)
        errors = run.communicate(timeout=120)[1]
    wait_until(lambda: all(map(is_gone, started)))
    assert b"Traceback" not in errors and run.returncode == (130 if stop == signal.SIGINT else -9)
    assert os.listdir(tmp_path / "scratch") == ["x"] and not (out / "results.json").exists()

    seed = Output(out).recorded()["seed"]
    (tmp_path / "in/s3.py").write_text("")
    assert "2 unchanged since the last run, 1 anew" in small()
    assert results(out)["seed"] == seed


@pytest.mark.slow
def test_the_example_class_is_graded_as_it_was_made(tmp_path, monkeypatch):
    monkeypatch.setattr("secrets.randbelow", lambda _: 0)
    summary = attnlab("example", tmp_path / "a", "--students", 12, "--seed", 3)
    assert "made-up" in summary and f"seed {PRACTICE_SEED + 1}" in summary
    made, rows = make_class(tmp_path / "b", 12, seed=3), rows_of(tmp_path / "a/results")
    assert len({each.path.read_bytes() for each in made}) == 12
    assert (sum(bool(it.mistakes) for it in made), sum(bool(it.broken) for it in made)) == (8, 1)
    for each in made:
        row = rows[each.path.name]
        failed = {it["name"]: it["mistake"] for it in row["tasks"] if it["status"] != "passed"}
        assert (failed, row["score"] is None) == (
            ({}, True) if each.broken else (each.mistakes, False)
        )
    assert "not empty" in attnlab("example", tmp_path / "a", code=2)
    assert not any(each.broken for each in make_class(tmp_path / "c", 12, broken=False))
