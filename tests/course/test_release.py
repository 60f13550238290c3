import inspect
import json
import os
import shutil
import subprocess
import sys
import venv
import zipfile
import zlib
from pathlib import Path

import pytest
from click.testing import CliRunner

from grader.cli import main
from grader.course.imports import imported_by
from grader.course.key import arguments
from grader.course.keygen import PRACTICE_SEED
from grader.course.stored import StoredCourse
from grader.publish.files import write_new
from grader.publish.pages import pages
from tests.leaks import given_away
from tests.shells import faults_of


def release(folder, *options):
    return CliRunner().invoke(main, ["release", str(folder), *map(str, options)])


def released(folder, *options):
    result = release(folder, *options)
    assert result.exit_code == 0, result.output
    return folder


def unpacked(handout):
    """The hand-out's package, where Python finds it before ours."""
    [wheel] = handout.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(site := handout.with_name("site"))
    return site


def notebooks_of(handout):
    return {path.name: path.read_bytes() for path in handout.glob("originals-*/*")}


def python(site, *arguments, cwd):
    environment = os.environ | {"PYTHONPATH": str(site)}
    command = [sys.executable, *arguments]
    return subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    return released(tmp_path_factory.mktemp("first") / "handout", "--lab", "01")


@pytest.fixture(scope="module")
def site(first):
    return unpacked(first)


@pytest.mark.slow
def test_a_handout_is_its_notebooks_and_the_means_to_check_them(first, site, make_notebook):
    names = sorted(path.name for path in first.iterdir() if path.suffix != ".whl")
    assert "pytorch.md" in pages() and set(pages()) < set(names)
    assert [name.partition("-")[0] for name in names if name not in pages()] == [
        "LICENSE",
        "README.md",
        "originals",
        "requirements.txt",
    ]
    notebook = json.loads(notebooks_of(first)["01_block.ipynb"])
    assert notebook["cells"][0]["id"] == "colab"
    assert notebook["cells"][1:] == make_notebook(worked=False)["cells"]
    assert [path.name for path in site.iterdir() if path.suffix != ".dist-info"] == ["grader"]
    assert not list(site.rglob("*.pyc"))


@pytest.mark.slow
def test_a_handout_holds_no_answer(course, first):
    assert given_away(course, first) == set()


@pytest.mark.slow
def test_a_handout_names_a_mistake_and_blocks_what_depends_on_it(site, make_notebook, tmp_path):
    wrong = "def softmax(x, axis=-1):\n    return np.exp(x) / np.exp(x).sum(axis, keepdims=True)"
    (tmp_path / "a.ipynb").write_text(json.dumps(make_notebook(softmax=wrong)))
    result = python(site, "-m", "grader", "check", "a.ipynb", "--json", cwd=tmp_path)
    tasks = {task["name"]: task for task in json.loads(result.stdout)["submissions"][0]["tasks"]}
    assert tasks["softmax"]["mistake"] == "no-max-shift"
    assert tasks["attention"]["status"] == "blocked"
    assert tasks["causal_mask"]["status"] == "passed"


@pytest.mark.slow
def test_a_correction_unzipped_over_a_handout_touches_no_answer(first, site, tmp_path, home):
    def start(folder):
        shutil.copytree(first, folder, dirs_exist_ok=True)
        return python(site, "-m", "grader", "start", "--no-open", cwd=folder).stdout

    assert f"Your labs are in {home / 'my-labs'}" in start(tmp_path / "week1")
    assert (home / "my-labs/pytorch.md").read_bytes() == pages()["pytorch.md"]
    [notebook] = (home / "my-labs").glob("*.ipynb")
    assert {notebook.name: notebook.read_bytes()} == notebooks_of(first)
    # One student works where `start` put the notebook, and one in the hand-out's own folder.
    for answers in (notebook, tmp_path / "week1/01_block.ipynb"):
        answers.write_text("my work")
        assert f"in {answers.parent}\n  kept   01_block.ipynb" in start(tmp_path / "week1")
        assert answers.read_text() == "my work"


@pytest.mark.slow
def test_its_readme_works_as_typed(first):
    assert faults_of((first / "README.md").read_text(encoding="utf-8")) == []


@pytest.mark.slow
def test_in_a_handout_instructors_commands_say_why_not(site, tmp_path):
    script = """
from click.testing import CliRunner
from grader.cli import main
for line in ["release out", "gradescope out.zip --lab 01", "grade . --out out"]:
    result = CliRunner().invoke(main, line)
    print(result.exit_code, result.output.strip())
"""
    lines = python(site, "-c", script, cwd=tmp_path).stdout.splitlines()
    refusal = "2 Error: This needs the solutions, and a student hand-out does not have them."
    assert lines == [refusal] * 3
    assert not list(tmp_path.iterdir())


def plain(value):
    if isinstance(value, dict):
        return {key: plain(part) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return tuple(map(plain, value))
    return value.tolist() if hasattr(value, "tolist") else value


def checksum(values):
    return zlib.crc32(repr(plain(values)).encode())


@pytest.mark.slow
def test_memorising_the_key_earns_nothing_when_graded(course, site, grade):
    stored = StoredCourse(site / "grader/course/practice.key")
    cells = ["import json, zlib", inspect.getsource(plain), inspect.getsource(checksum)]
    for name in course.labs["01"].core:
        key = stored.key(name, PRACTICE_SEED)
        asked = map(arguments, key.cases)
        table = dict(zip(map(checksum, asked), map(plain, key.expected[0]), strict=True))
        many = len(course.functions[name].returns) > 1
        cells.append(
            f"def {name}(*args):\n"
            f"    answer = json.loads({json.dumps(table)!r})[str(checksum(args))]\n"
            f"    return {'tuple(map(np.array, answer))' if many else 'np.array(answer)'}"
        )
    # Not all 18: a check that makes calls of its own stores no answers to them.
    assert grade(cells, seed=PRACTICE_SEED).score > 6
    assert [grade(cells, seed=seed).score for seed in (1, 2)] == [0, 0]


@pytest.mark.slow
def test_a_file_of_points_reaches_the_students(make_notebook, tmp_path):
    (tmp_path / "c.toml").write_text("[points]\nffn = 4")
    site = unpacked(released(tmp_path / "handout", "--lab", "01", "--course", tmp_path / "c.toml"))
    assert b"worth 21 points" in notebooks_of(tmp_path / "handout")["01_block.ipynb"]
    (tmp_path / "a.ipynb").write_text(json.dumps(make_notebook()))
    assert "21 / 21" in python(site, "-m", "grader", "check", "a.ipynb", cwd=tmp_path).stdout


def test_a_folder_in_use_is_left_alone(tmp_path):
    (tmp_path / "01_block.ipynb").write_text("my work")
    result = release(tmp_path, "--lab", "01")
    assert result.exit_code == 2
    assert "already holds 01_block.ipynb" in result.output
    assert [path.read_text() for path in tmp_path.iterdir()] == ["my work"]


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ("--lab 99", "There is no lab '99'"),
        ("--solutions-through 01", "would give away lab 00"),
        ("--lab 02 --solutions-through 02", "would give away lab 02"),
        ("--lab 03 --lab 01 --solutions-through 02", "would give away lab 01"),
    ],
)
def test_a_refusal_leaves_nothing(tmp_path, options, reason):
    result = release(tmp_path / "new", *options.split())
    assert result.exit_code == 2
    assert reason in result.output
    assert not list(tmp_path.iterdir())


def test_a_failed_write_is_undone(tmp_path):
    (tmp_path / "taken").write_text("my work")
    with pytest.raises(FileExistsError):
        write_new(tmp_path, {"a": b"1", "new/deep/b": b"2", "taken": b"3"})
    assert [path.read_text() for path in tmp_path.iterdir()] == ["my work"]


USE_LAB_01 = """
from grader import solution, use_earlier_labs
use_earlier_labs("02", reference=True)
print("has attention:", "attention" in globals())
solution("softmax")
solution("relu")
"""


@pytest.mark.slow
@pytest.mark.parametrize("is_asked", [False, True])
def test_earlier_solutions_come_only_on_request(course, tmp_path, is_asked):
    options = ["--solutions-through", "01"] if is_asked else []
    handout = released(tmp_path / "handout", "--lab", "02", *options)
    solved = [*course.labs["00"].tasks, *course.labs["01"].tasks]
    assert given_away(course, handout) == set(solved if is_asked else [])
    assert (handout / "reference-solutions/01_block.ipynb").exists() == is_asked
    assert list(notebooks_of(handout)) == ["02_encoder.ipynb"]
    shown = python(unpacked(handout), "-c", USE_LAB_01, cwd=handout).stdout
    assert f"has attention: {is_asked}" in shown
    assert ("def softmax" in shown) == is_asked
    assert "def relu" not in shown


def run_in(environment, command, *arguments, cwd):
    """As a student would, with nothing of this checkout in reach."""
    variables = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    variables["XDG_CONFIG_HOME"] = str(environment / "config")
    return subprocess.run(
        [environment / "bin" / command, *arguments],
        cwd=cwd,
        env=variables,
        capture_output=True,
        text=True,
    )


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    return released(tmp_path_factory.mktemp("whole") / "handout")


@pytest.fixture(scope="module")
def lean(first):
    """A new environment with lab 01's hand-out installed as its README says."""
    before = sorted(first.rglob("*"))
    venv.create(environment := first.with_name("venv"), with_pip=True, symlinks=True)
    result = run_in(environment, "pip", "install", "-r", "requirements.txt", cwd=first)
    assert result.returncode == 0, result.stderr
    assert sorted(first.rglob("*")) == before
    return environment


@pytest.fixture(scope="module")
def clean(lean, whole):
    """The same environment, once it has taken in the whole course. Tests of `lean` come first."""
    result = run_in(lean, "attnlab", "update", whole, "--folder", "labs", cwd=whole.parent)
    assert result.returncode == 0, result.stderr
    return lean


FOR_LATER_LABS = {"huggingface_hub", "ml_dtypes", "safetensors", "threadpoolctl", "tokenizers"}


def importable_in(environment):
    return {path.stem for path in environment.glob("lib/*/site-packages/*")}


@pytest.mark.slow
def test_lab_01_works_with_only_what_it_requires(lean, first, make_notebook, tmp_path):
    def attnlab(*arguments):
        result = run_in(lean, "attnlab", *arguments, cwd=tmp_path)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    assert not importable_in(lean) & {*FOR_LATER_LABS, "filelock", "jupytext", "matplotlib"}
    assert "progress" in attnlab("--help") and "verify" not in attnlab("--help")
    assert "added  01_block.ipynb" in attnlab("start", ".", "--no-open")
    notebook = json.loads((path := tmp_path / "01_block.ipynb").read_bytes())
    notebook["cells"][1:] = make_notebook()["cells"]
    path.write_text(json.dumps(notebook))
    assert "kept" in attnlab("update", first)
    assert "18 / 18" in attnlab("check", path) and "18 / 18" in attnlab("progress")
    assert "14 passed" in run_in(lean, "pytest", path, cwd=tmp_path).stdout
    ran = run_in(lean, "jupyter-execute", "--inplace", path, cwd=tmp_path)
    assert ran.returncode == 0, ran.stderr
    assert "18 / 18" in (text := path.read_text(encoding="utf-8")) and "This demo" not in text


@pytest.mark.slow
def test_a_plot_costs_nothing_where_matplotlib_is_lacking(lean, make_notebook, tmp_path):
    notebook = make_notebook()
    plots = ["%matplotlib inline", "import matplotlib.pyplot as plt\nplt.plot([1, 2])"]
    notebook["cells"][:0] = [{"cell_type": "code", "source": cell} for cell in plots]
    (tmp_path / "a.ipynb").write_text(json.dumps(notebook))
    assert "18 / 18" in run_in(lean, "attnlab", "check", "a.ipynb", cwd=tmp_path).stdout


@pytest.mark.slow
def test_update_brings_what_later_labs_require(clean):
    assert importable_in(clean) >= FOR_LATER_LABS


@pytest.mark.slow
def test_each_lab_requires_the_libraries_that_its_demos_use(course):
    found = {id: FOR_LATER_LABS & imported_by(course, it).keys() for id, it in course.labs.items()}
    models = FOR_LATER_LABS - {"threadpoolctl"}
    assert {id: names for id, names in found.items() if names} == {
        "05": {"threadpoolctl"},
        "06": models,
        "07": models,
        "08": {"huggingface_hub", "threadpoolctl", "tokenizers"},
    }


@pytest.mark.slow
def test_a_clean_install_has_jupyter_and_no_answer(course, whole, clean):
    assert run_in(clean, "jupyter-lab", "--version", cwd=whole).returncode == 0
    result = run_in(clean, "python", "-c", "import solutions", cwd=whole)
    assert "No module named 'solutions'" in result.stderr
    [package] = clean.glob("lib/*/site-packages/grader")
    assert given_away(course, package) | given_away(course, whole) == set()
    for compiled in package.rglob("*.pyc"):  # each was made by pip, from a file just searched
        assert (compiled.parent.parent / f"{compiled.name.split('.')[0]}.py").exists()


DIAGNOSE = """
import json, sys
from collections import Counter
from functools import cache
from pathlib import Path
from grader.saved.grading import Grader
from grader.read.companions import files_in
from grader.sandbox.launcher import Launcher
from grader.run.limits import Limits

with Grader(Launcher("best", Limits())) as grader:
    for path in sorted(Path("answers").iterdir()):
        opened = grader.open(path.read_bytes(), path.name, files_in(Path()))
        verdict = opened.verdict if opened.lab.id == "01" else opened.settled
        print(json.dumps([path.stem, verdict(path.stem.split()[0]).to_json()]))
        opened.close()
"""


@pytest.mark.slow
def test_a_clean_install_gives_the_same_diagnoses(course, clean, make_notebook, tmp_path):
    (answers := tmp_path / "answers").mkdir()
    for lab in course.labs.values():
        (tmp_path / lab.notebook).write_text(json.dumps(make_notebook(lab.id)))
        for name in lab.tasks:
            mistakes = course.task(name).mistakes
            forms = {mistake.id: mistake.rewrites[0] for mistake in (mistakes[0], mistakes[-1])}
            for label, form in {"right": course.task(name).variants[0], **forms}.items():
                notebook = make_notebook(lab.id, **{name: course.answer(name, form)})
                (answers / f"{name} {label}.ipynb").write_text(json.dumps(notebook))
    theirs = run_in(clean, "python", "-c", DIAGNOSE, cwd=tmp_path)
    ours = python(Path(__file__).parents[2], "-c", DIAGNOSE, cwd=tmp_path)
    assert len(theirs.stdout.splitlines()) == len(list(answers.iterdir())), theirs.stderr
    for lines in zip(theirs.stdout.splitlines(), ours.stdout.splitlines(), strict=True):
        (label, stored), (_, full) = map(json.loads, lines)
        name, mistake = label.split()
        assert stored["score"] == full["score"], label
        assert (stored["mistake"] or stored["status"]) == {"right": "passed"}.get(mistake, mistake)
        # Later, the full install supplies earlier labs, so lines and random draws may differ.
        assert stored == full or name not in course.labs["01"].tasks
