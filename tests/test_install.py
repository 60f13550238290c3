"""attnlab installed away from its checkout."""

import json
import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

PROJECT = Path(__file__).parents[1]


def run(*command, cwd, code=0):
    variables = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    result = subprocess.run(command, cwd=cwd, env=variables, capture_output=True, text=True)
    assert result.returncode == code, result.stdout + result.stderr
    return result.stdout + result.stderr


def as_git_url(copy):
    run("git", "init", cwd=copy)
    run("git", "add", ".", cwd=copy)
    run("git", "-c", "user.name=t", "-c", "user.email=t@example.com", "commit", "-m.", cwd=copy)
    return f"git+{copy.as_uri()}"


def as_wheel(copy):
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", ".", cwd=copy)
    [wheel] = copy.glob("*.whl")
    return wheel


@pytest.fixture(scope="module", params=[as_wheel, as_git_url])
def tools(request, tmp_path_factory):
    """The commands of a new environment. What it was installed from is gone."""
    home = tmp_path_factory.mktemp("install")
    for name in ("grader", "solutions"):
        shutil.copytree(PROJECT / name, home / "copy" / name)
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(PROJECT / name, home / "copy")
    venv.create(home / "venv", with_pip=True, symlinks=True)
    run(home / "venv/bin/pip", "install", request.param(home / "copy"), cwd=home)
    shutil.rmtree(home / "copy")
    return home / "venv/bin"


def test_start_check_and_grade(tools, course, make_notebook, tmp_path):
    run(tools / "attnlab", "start", "--no-open", cwd=tmp_path)
    run(tools / "jupyter-lab", "--version", cwd=tmp_path)
    for lab in course.labs.values():
        written = (tmp_path / "my-labs" / lab.notebook).read_bytes()
        assert written == (PROJECT / "labs" / lab.notebook).read_bytes()
    stubs = run(tools / "attnlab", "check", "my-labs/01_block.ipynb", cwd=tmp_path, code=1)
    assert "0 / 18" in stubs
    (tmp_path / "class").mkdir()
    (tmp_path / "class/s017.ipynb").write_text(json.dumps(make_notebook()))
    assert "13 passed" in run(tools / "pytest", "class/s017.ipynb", cwd=tmp_path)
    run(tools / "attnlab", "grade", "class", "--out", "grades", cwd=tmp_path)
    [row] = json.loads((tmp_path / "grades/results.json").read_bytes())["submissions"]
    assert (row["student"], row["score"]) == ("s017", 18)


def test_a_handout_made_there_replaces_all_that_was_installed(tools, tmp_path):
    def requirements():
        script = "from importlib.metadata import requires; print(*requires('attnlab'), sep='\\n')"
        listed = run(tools / "python", "-c", script, cwd=tmp_path).splitlines()
        return [each for each in listed if "extra ==" not in each]

    ours = requirements()
    run(tools / "attnlab", "gradescope", "bundle.zip", "--lab", "01", cwd=tmp_path)
    for lab in ("01", "02"):
        run(tools / "attnlab", "release", lab, "--lab", lab, cwd=tmp_path)
    for lab in ("01", "02"):
        run(tools / "pip", "install", "--no-deps", "-r", f"{lab}/requirements.txt", cwd=tmp_path)
        assert f"added  {lab}_" in run(tools / "attnlab", "start", "--no-open", cwd=tmp_path)
    assert requirements() == [each for each in ours if not each.startswith("jupyterlab")]
    script = "import solutions.block"
    assert "No module named" in run(tools / "python", "-c", script, cwd=tmp_path, code=1)
