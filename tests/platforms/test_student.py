"""A student's first two weeks, with a hand-out that is set up as its README says."""

import json
import os
import shutil
import sys

import nbformat
import pytest

from grader.course.editions import STUB_BODY
from tests.shells import blocks_of

pytestmark = pytest.mark.slow

LANGUAGE, TOOLS = ("powershell", ".venv\\Scripts\\") if os.name == "nt" else ("sh", ".venv/bin/")
LAB_01, LAB_02 = "my-labs/01_block.ipynb", "my-labs/02_encoder.ipynb"
# Its comment, which a diagnosis quotes, does not fit the code page.
WRONG = "    return np.exp(x) / np.exp(x).sum(axis, keepdims=True)  # Σ → 1"


@pytest.fixture(scope="module")
def in_week1(student):
    """Runs a command of the environment that the student has set up."""
    return lambda line, code=0: student.types(TOOLS + line, within="week 1", code=code)


@pytest.fixture(scope="module")
def readme(instructor, student):
    """The lines that set the first hand-out up, and those that take a later one in."""
    instructor.types("attnlab release week1 --lab 01")
    folder = shutil.copytree(instructor.home / "week1", student.home / "week 1")
    page = (folder / "README.md").read_text(encoding="utf-8")
    return [block.splitlines() for block in blocks_of(page, LANGUAGE)]


@pytest.fixture(scope="module")
def begun(readme, student, course):
    """Lab 01 with every answer written, and a mistake in softmax."""
    make_venv, install, start = readme[0]
    student.types(f'"{sys.executable}" {make_venv.partition(" ")[2]}', within="week 1")
    student.types(install, within="week 1")
    assert "added  01_block.ipynb" in student.types(f"{start} --no-open", within="week 1")
    notebook = nbformat.read(student.home / LAB_01, 4)
    for cell in (cell for cell in notebook.cells if STUB_BODY in cell.source):
        name = cell.source.partition("(")[0].removeprefix("def ")
        body = WRONG if name == "softmax" else course.source(name).body
        cell.source = cell.source.replace(STUB_BODY, body)
    nbformat.write(notebook, student.home / LAB_01)
    shutil.copy(student.home / LAB_01, student.home / "first try.ipynb")


@pytest.fixture(scope="module")
def run_cells(student, in_week1):
    """Runs cells in a real kernel in the folder of labs, and gives the outputs of each."""

    def run_cells(cells):
        path = student.home / "my-labs/scratch.ipynb"
        notebook = nbformat.v4.new_notebook(cells=[*map(nbformat.v4.new_code_cell, cells)])
        nbformat.write(notebook, path, ensure_ascii=True)  # this command reads in the code page
        in_week1("jupyter-execute --inplace ../my-labs/scratch.ipynb")
        outputs = [json.dumps(cell.outputs) for cell in nbformat.read(path, 4).cells]
        path.unlink()
        return dict(zip(cells, outputs, strict=True))

    return run_cells


@pytest.fixture(scope="module")
def finished(begun, student, course):
    notebook = nbformat.read(student.home / LAB_01, 4)
    for cell in notebook.cells:
        cell.source = cell.source.replace(WRONG, course.source("softmax").body)
    notebook.cells.append(nbformat.v4.new_markdown_cell("My note: Σ is 1."))
    nbformat.write(notebook, student.home / LAB_01)


def code_of(path):
    return [cell.source for cell in nbformat.read(path, 4).cells if cell.cell_type == "code"]


def test_a_wrong_answer_is_explained_and_a_right_one_passes(begun, student, run_cells, reference):
    cells = code_of(student.home / "first try.ipynb")
    demo = next(cell for cell in cells if cell.startswith("@demo"))
    debug = "from grader import debug\ncase = debug(softmax)"
    again = [reference("softmax"), "check(softmax)  # again", demo]
    shown = run_cells([*cells[: cells.index("check(softmax)") + 1], debug, *again])
    assert "overflow" in shown["check(softmax)"]
    assert "np.exp(x)" in shown[debug]
    assert "softmax: passed" in shown[again[1]]
    assert "<img" in shown[demo]


def test_a_saved_notebook_is_checked_from_the_terminal(begun, in_week1):
    told = in_week1('attnlab check "../first try.ipynb"', code=1)
    assert "softmax: failed" in told and "# ? ? 1" in told
    told = in_week1('pytest "../first try.ipynb"', code=1)
    assert "::softmax" in told and "overflow" in told


def test_a_finished_lab_has_full_marks(finished, in_week1):
    assert "18 / 18" in in_week1(f"attnlab check ../{LAB_01}")
    assert "18 / 18  all tasks pass" in in_week1("attnlab progress")


def test_the_next_lab_builds_on_it(
    finished, readme, instructor, student, in_week1, run_cells, reference
):
    instructor.types("attnlab release week2 --lab 01 --lab 02")
    shutil.make_archive(student.home / "week 2", "zip", instructor.home, "week2")
    work = (student.home / LAB_01).read_bytes()
    update, start = readme[1]
    told = in_week1('attnlab update "../week 2.zip"')  # on Windows, it replaces its own program
    assert "added    02_encoder.ipynb" in told and "WARNING" not in told
    told = student.types(update.replace("HANDOUT", '"../week 2.zip"'), within="week 1")
    assert "kept     02_encoder.ipynb" in told and "Installing" not in told
    assert "kept   02_encoder.ipynb" in student.types(f"{start} --no-open", within="week 1")
    assert (student.home / LAB_01).read_bytes() == work

    cells = code_of(student.home / LAB_02)
    [setup] = [cell for cell in cells if "use_earlier_labs(" in cell]
    answer = [reference("embed_with_positions"), "check(embed_with_positions)", "progress()"]
    shown = run_cells(cells[: cells.index(setup) + 1] + answer)
    assert "your own functions from 01_block.ipynb" in shown[setup]
    assert "embed_with_positions: passed" in shown[answer[1]]
    assert "18 / 18" in shown["progress()"]
