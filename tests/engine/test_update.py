"""`attnlab update` and `attnlab progress`, on a student's folder."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from itertools import count

import pytest
from click.testing import CliRunner

from grader.cli import main
from grader.course.editions import STUB_BODY
from grader.course.markers import PLACEHOLDER
from grader.sandbox import launcher
from grader.updating.folder import update_notebook
from tests.courses import enlarged_toy, in_use
from tests.shells import run

NAME = "01_parts.ipynb"


@pytest.fixture(scope="module")
def course_folder(tmp_path_factory):
    return enlarged_toy(tmp_path_factory.mktemp("update") / "course")


def attnlab(*arguments, code=0):
    result = CliRunner().invoke(main, list(map(str, arguments)))
    assert result.exit_code == code, result.output
    return result.output


def replace_in(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))


def files_under(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.parent.name != "spare")
    return {path: path.read_bytes() for path in files}


@pytest.fixture
def mine(tmp_path, home):
    """A folder in which lab 01 is begun, in an editor that drops the metadata."""
    attnlab("start", tmp_path / "mine", "--no-open")
    replace_in(path := tmp_path / "mine" / NAME, STUB_BODY, "    return 'mine'")
    path.write_text(json.dumps(json.loads(path.read_text()) | {"metadata": {}}))
    return path.parent


@pytest.fixture
def corrected(course_folder, mine, tmp_path):
    folder = shutil.copytree(course_folder, tmp_path / "corrected")
    replace_in(folder / "lab01/lesson.md", "## Attention", "## Looking around")
    with in_use(folder):
        yield folder


def test_it_backs_up_then_corrects_and_then_has_nothing_to_do(mine, corrected):
    before = (mine / NAME).read_bytes()
    (mine / NAME).rename(theirs := mine / "first lab.ipynb")
    (mine / "02_layer.ipynb").unlink()
    told = attnlab("update", "--folder", mine)
    assert "updated  first lab.ipynb" in told and "added    02_layer.ipynb" in told
    assert list(files_under(mine / "backups").values()) == [before]
    text = theirs.read_text()
    assert "'mine'" in text and "## Looking around" in text and "## Attention" not in text
    after = files_under(mine)
    attnlab("update", "--folder", mine)
    attnlab("start", mine, "--no-open")
    assert files_under(mine) == after


@pytest.mark.slow
def test_a_full_installation_says_when_its_checks_are_for_other_lessons(
    mine, corrected, course_folder, tmp_path
):
    attnlab("release", week := tmp_path / "week", "--lab", 1)
    assert "the same lessons" in attnlab("update", week, "--folder", mine)
    told = attnlab("update", week, "--folder", mine, "--course", course_folder)
    assert f"other lessons than the hand-out's {NAME}" in told


def test_a_damaged_notebook_is_left_and_named(mine, corrected):
    (mine / NAME).write_text(cut := (mine / NAME).read_text()[:-9])
    assert "cut off" in attnlab("update", "--folder", mine, code=1)
    assert (mine / NAME).read_text() == cut


def test_a_notebook_that_is_open_is_left(mine, corrected):
    command = [sys.executable, "-c", "input()", "ipykernel_launcher"]
    variables = os.environ | {"JPY_SESSION_NAME": str(mine / NAME)}
    before = (mine / NAME).read_bytes()
    with subprocess.Popen(command, env=variables, stdin=subprocess.PIPE) as kernel:
        told = attnlab("update", "--folder", mine, code=1)
        kernel.communicate(b"\n")
    assert "It is open in Jupyter" in told and (mine / NAME).read_bytes() == before


def test_a_save_during_the_update_wins(mine, corrected, monkeypatch):
    monkeypatch.setattr(os, "fsync", lambda _: (mine / NAME).write_text("saved meanwhile"))
    attnlab("update", "--folder", mine, code=1)
    assert (mine / NAME).read_text() == "saved meanwhile"


@pytest.mark.slow
def test_killed_at_any_step_it_leaves_the_old_notebook_or_the_new(mine, make_notebook, tmp_path):
    lesson = json.dumps(make_notebook(worked=False)).replace("## Attention", "## New").encode()
    old, found = (mine / NAME).read_bytes(), []
    for steps in count():
        folder = shutil.copytree(mine, tmp_path / str(steps))
        if (child := os.fork()) == 0:
            left = count(steps, -1)

            def die(event, details, left=left, folder=folder):
                if str(folder) in str(details[:1]) and next(left) == 0:
                    os._exit(1)

            sys.addaudithook(die)
            try:
                update_notebook(folder / NAME, NAME, lesson, [])
            finally:
                os._exit(0)
        is_finished = os.waitpid(child, 0)[1] == 0
        found.append((folder / NAME).read_bytes())
        assert found[-1] == old or old in files_under(folder / "backups").values()
        update_notebook(folder / NAME, NAME, lesson, [])
        found.append((folder / NAME).read_bytes())
        if is_finished:
            break
    assert steps > 5 and set(found) == {old, found[-1]} and b"## New" in found[-1]


@pytest.mark.parametrize(("name", "told"), [("empty", "no hand-out"), ("a.zip", "unzipped")])
def test_what_is_no_handout_changes_nothing(name, told, mine, tmp_path):
    (tmp_path / "empty").mkdir()
    (tmp_path / "a.zip").write_text("<html>Sign in</html>")
    before = files_under(mine)
    assert told in attnlab("update", tmp_path / name, "--folder", mine, code=2)
    assert files_under(mine) == before


@pytest.mark.slow
def test_a_term_in_one_environment(course_folder, make_notebook, tmp_path, home):
    def student(*arguments, code=0):
        return run(tmp_path / "venv/bin/attnlab", *arguments, cwd=tmp_path, code=code)

    attnlab("release", tmp_path / "week1", "--lab", "01")
    attnlab("release", tmp_path / "week2", "--lab", "02")
    folder = shutil.copytree(course_folder, tmp_path / "corrected")
    replace_in(folder / "lab01/lesson.md", "## Attention", "## Looking around")
    replace_in(folder / "course.toml", '"nothing"', '"nothing"\n[points]\ngelu = 4')
    attnlab("release", tmp_path / "fix", "--lab", "01", "--course", folder)
    week2 = shutil.make_archive(tmp_path / "week 2", "zip", tmp_path, "week2")
    shutil.copytree(
        tmp_path / "fix", shutil.copytree(tmp_path / "week1", tmp_path / "both"), dirs_exist_ok=True
    )

    venv.create(tmp_path / "venv", symlinks=True)  # it borrows pip and the dependencies from ours
    [site] = tmp_path.glob("venv/lib/*/site-packages")
    (site / "ours.pth").write_text(sysconfig.get_path("purelib"))
    pip = [tmp_path / "venv/bin/python", "-m", "pip"]
    run(*pip, "install", "--no-deps", *tmp_path.glob("week1/*.whl"), cwd=tmp_path)
    student("start", "--no-open")
    first, second = (home / "my-labs" / name for name in (NAME, "02_layer.ipynb"))
    first.write_text(json.dumps(make_notebook()))
    (tmp_path / "new.ipynb").write_text(json.dumps(make_notebook("02")))
    assert "attnlab update" in student("check", "new.ipynb", code=2)

    assert "added    02_layer.ipynb" in student("update", week2)
    shutil.copy(tmp_path / "new.ipynb", second)
    assert "updated  01_parts.ipynb" in student("update", "both")
    assert "stays in force" in student("update", "week1")
    assert "Looking around" in first.read_text()
    told = student("progress")
    assert "10 / 10" in told and "3 / 3" in told and "Every task passes" in told


def test_progress_begins_at_the_first_task_and_grades_nothing(tmp_path, home, monkeypatch):
    monkeypatch.delattr(launcher, "Launcher")
    attnlab("start", tmp_path, "--no-open")
    told = attnlab("progress", tmp_path)
    assert "not begun (optional)" in told and told.endswith("Next: `double` in 00_start.ipynb.\n")


@pytest.mark.slow
def test_progress_follows_the_saved_notebooks(mine, make_notebook, monkeypatch):
    replace_in(mine / NAME, PLACEHOLDER, "Because.")
    (mine / "02_layer.ipynb").write_text(json.dumps(make_notebook("02")))
    told = attnlab("progress", mine)
    assert "0 / 7  0 of 5 tasks pass; 1 of 2 questions answered" in told and "3 / 11" in told
    assert "Next: `softmax` in 01_parts.ipynb." in told
    with monkeypatch.context() as patch:
        patch.delattr(launcher, "Launcher")  # nothing has changed, so nothing runs
        assert attnlab("progress", mine) == told
    (mine / NAME).write_text(json.dumps(make_notebook()))
    assert "Every task passes." in attnlab("progress", mine)
