"""attnlab as users install it: from a clone, a git address or a hand-out."""

import json
import shutil
import sys
import venv

import pytest

from tests.guide import FILES, write_files
from tests.shells import PROJECT, blocks_of, python_of, run

pytestmark = pytest.mark.slow

SET_UP = blocks_of((PROJECT / "README.md").read_text(encoding="utf-8"), "sh")[0]
MAKE_VENV, INSTALL, START = SET_UP.splitlines()


def copy_project(copy):
    for name in ("grader", "solutions"):
        shutil.copytree(PROJECT / name, copy / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "requirements.txt", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(PROJECT / name, copy)
    return copy


def as_git_url(copy):
    run("git", "init", cwd=copy)
    run("git", "add", ".", cwd=copy)
    run("git", "-c", "user.name=t", "-c", "user.email=t@example.com", "commit", "-m.", cwd=copy)
    return f"git+{copy.as_uri()}"


@pytest.fixture(scope="module")
def tools(tmp_path_factory):
    """The commands of a new environment. What it was installed from is gone."""
    home = tmp_path_factory.mktemp("install")
    venv.create(home / "venv", with_pip=True, symlinks=True)
    run(home / "venv/bin/pip", "install", as_git_url(copy_project(home / "copy")), cwd=home)
    shutil.rmtree(home / "copy")
    return home / "venv/bin"


def test_start_check_and_grade(tools, course, make_notebook, tmp_path):
    run(tools / "attnlab", "start", "--no-open", cwd=tmp_path)
    run(tools / "jupyter-lab", "--version", cwd=tmp_path)
    for lab in course.labs.values():
        written = json.loads((tmp_path / "my-labs" / lab.notebook).read_bytes())
        assert written["cells"] == make_notebook(lab.id, worked=False)["cells"]
    stubs = run(tools / "attnlab", "check", "my-labs/01_block.ipynb", cwd=tmp_path, code=1)
    assert "0 / 18" in stubs
    (tmp_path / "class").mkdir()
    (tmp_path / "class/s017.ipynb").write_text(json.dumps(make_notebook()))
    assert "14 passed" in run(tools / "pytest", "class/s017.ipynb", cwd=tmp_path)
    run(tools / "attnlab", "grade", "class", "--out", "grades", cwd=tmp_path)
    [row] = json.loads((tmp_path / "grades/results.json").read_bytes())["submissions"]
    assert (row["student"], row["score"]) == ("s017", 18)


def test_a_course_of_ones_own_needs_no_clone(tools, tmp_path, home):
    write_files(tmp_path, FILES)
    run(tools / "attnlab", "build", "--course", ".", "--lab", "01a", cwd=tmp_path)
    assert "3 / 3" in run(tools / "attnlab", "check", "build/worked/01a_biases.ipynb", cwd=tmp_path)


def test_a_handout_made_there_replaces_all_that_was_installed(tools, tmp_path, home):
    run(tools / "attnlab", "gradescope", "bundle.zip", "--lab", "01", cwd=tmp_path)
    for lab in ("01", "02"):
        run(tools / "attnlab", "release", lab, "--lab", lab, cwd=tmp_path)
    for lab in ("01", "02"):
        run(tools / "pip", "install", "--no-deps", "-r", f"{lab}/requirements.txt", cwd=tmp_path)
        assert f"added  {lab}_" in run(tools / "attnlab", "start", "--no-open", cwd=tmp_path)
    assert sorted(path.name[:2] for path in (home / "my-labs").glob("*.ipynb")) == ["01", "02"]
    script = "from importlib.metadata import requires; print(requires('attnlab'))"
    required = run(tools / "python", "-c", script, cwd=tmp_path)
    assert "numpy>=" in required and "huggingface" not in required
    script = "import solutions.block"
    assert "No module named" in run(tools / "python", "-c", script, cwd=tmp_path, code=1)


def test_a_clone_from_the_first_install_to_an_editable_one(tmp_path):
    clone = copy_project(tmp_path / "José M")

    def typed(line, code=0):
        return run("sh", "-c", line, cwd=clone, code=code)

    def sources(root):
        paths = [path for name in ("grader", "solutions") for path in (root / name).rglob("*.*")]
        return {path.relative_to(root) for path in paths if path.suffix != ".pyc"}

    typed(MAKE_VENV)
    typed(INSTALL)
    [site] = clone.glob(".venv/lib/*/site-packages")
    assert sources(site) == sources(clone)
    assert "has changed" not in typed(f"{START} --no-open")

    # As `git pull` leaves it: another lesson, under the same version number.
    with (clone / "solutions/lab01/lesson.md").open("a") as lesson:
        lesson.write("\nA correction.\n")
    assert "has changed since" in typed(f"{START} --no-open")
    for command in ("release week1 --lab 01", "gradescope a.zip --lab 01"):
        assert "has changed since" in typed(f".venv/bin/attnlab {command}", code=2)
    typed(INSTALL)
    told = typed(f"{START} --no-open")
    assert "another version of the lesson: 01_block.ipynb." in told
    assert "has changed" not in told
    assert "updated  01_block.ipynb" in typed(".venv/bin/attnlab update")
    assert "A correction." in (clone / "my-labs/01_block.ipynb").read_text(encoding="utf-8")

    [advised] = [
        line for line in typed(".venv/bin/attnlab build", code=2).splitlines() if "pip" in line
    ]
    typed(advised)
    typed(".venv/bin/attnlab build --lab 01")
    assert "A correction." in (clone / "labs/01_block.ipynb").read_text(encoding="utf-8")


def test_python_39_is_told_which_version_it_needs(tmp_path):
    run(python_of("3.9"), "-m", "venv", "old", cwd=tmp_path)
    pip = [tmp_path / "old/bin/python", "-m", "pip", "install"]
    run(*pip, "pip==21.2.4", cwd=tmp_path)  # that of the Python which comes with macOS
    clone = copy_project(tmp_path / "clone")
    run(sys.executable, "-m", "grader", "release", tmp_path / "week1", "--lab", "01", cwd=clone)
    for folder in (clone, tmp_path / "week1"):
        refusal = run(*pip, "-r", "requirements.txt", cwd=folder, code=1)
        assert "requires a different Python" in refusal
        assert "'>=3.10'" in refusal
