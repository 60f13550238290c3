"""A hand-out in a real kernel with Colab's versions. Drive and the dialog are stand-ins."""

import json
import os
import shutil
import sys
from contextlib import ExitStack, contextmanager

import nbformat
import pytest
from jupyter_client import KernelManager
from jupyter_client.kernelspec import KernelSpec
from packaging.requirements import Requirement

from grader.course.editions import VERSION
from grader.publish.requirements import required_by_handout
from grader.publish.wheel import sealed
from grader.updating.handouts import read_handout
from tests.shells import PROJECT, python_of, run

pytestmark = pytest.mark.slow

# From pip-freeze.txt in github.com/googlecolab/backend-info: all that we require, and the kernel.
PINNED = """
click==8.5.0 huggingface_hub==1.33.0 ipykernel==6.17.1 ipython==7.34.0 Jinja2==3.1.6
jupyter_client==7.4.9 matplotlib==3.10.0 matplotlib-inline==0.2.2 ml_dtypes==0.6.0 msgpack==1.2.4
numpy==2.1.3 psutil==5.9.5 pytest==8.4.2 pyzmq==27.0.2 safetensors==0.8.0 threadpoolctl==3.7.0
tokenizers==0.23.3 tornado==6.6 tqdm==4.67.3 traitlets==5.7.1
"""
PINS = PINNED.split()

# As in google.colab, `upload` saves into the current folder, under a new name where one is taken,
# and `mount` raises if the student declines. Drive is a folder that outlasts runtimes.
STAND_INS = {
    "__init__.py": "from . import drive, files",
    "files.py": """
from pathlib import Path

CHOSEN = []  # what the student picks; nothing stands for Cancel

def upload():
    print("DIALOG")
    Path(__file__).with_name("dialogs").open("a").write("x")  # for those that show no output
    uploaded = {}
    while CHOSEN:
        source = Path(CHOSEN.pop(0))
        saved, copies = Path(source.name), 0
        while saved.exists():
            copies += 1
            saved = Path(f"{source.stem} ({copies}){source.suffix}")
        saved.write_bytes(uploaded.setdefault(saved.name, source.read_bytes()))
    return uploaded

def download(name): ...
""",
    "drive.py": """
from pathlib import Path

DRIVE = None

def mount(mountpoint):
    if DRIVE is None:
        raise Exception("Error: credential propagation was unsuccessful")
    if not Path(mountpoint).exists():
        Path(mountpoint).mkdir()
        Path(mountpoint, "MyDrive").symlink_to(DRIVE)

def flush_and_unmount(): ...
""",
}

# What the README of an earlier hand-out has students paste at the top of a notebook.
PASTED = r"""import re
from pathlib import Path

from google.colab import files

for file_name, content in files.upload().items():
    if file_name.endswith(".whl"):
        wheel = re.sub(r" ?\(\d+\)", "", file_name)  # pip refuses the " (1)" of a second copy
        Path(wheel).write_bytes(content)
        %pip install --quiet "./{wheel}"
"""
IMPORTS = "import numpy as np\nfrom grader import *"
WRONG = "def softmax(x, axis=-1):\n    return np.exp(x) / np.exp(x).sum(axis, keepdims=True)"
RAISING = "def softmax(x, axis=-1):\n    return x.no_such_method()"
DEMO = "@demo\ndef shown():\n    print('The demo ran:', softmax(np.zeros(2)))"
INSTALLED = "from importlib.metadata import version; print(version('attnlab'))"


class Session:
    """A kernel, whose /content is `folder`."""

    def __init__(self, python, folder, stack):
        self.folder = folder
        manager = KernelManager()
        command = [str(python), "-m", "ipykernel_launcher", "-f", "{connection_file}"]
        manager._kernel_spec = KernelSpec(argv=command, language="python")
        variables = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        manager.start_kernel(cwd=folder, env=variables | {"IPYTHONDIR": str(folder / ".ipython")})
        stack.callback(manager.shutdown_kernel, now=True)
        self._client = manager.client()
        self._client.start_channels()
        stack.callback(self._client.stop_channels)
        self._client.wait_for_ready(timeout=120)

    def run(self, *cells, status="ok"):
        """What the last cell shows, with a picture as the word PICTURE."""
        for cell in cells:
            messages, code = [], cell.replace('Path("/content")', f"Path({str(self.folder)!r})")
            # By default a kernel also aborts the requests that closely follow one that fails.
            reply = self._client.execute_interactive(
                code, stop_on_error=False, output_hook=messages.append, timeout=300
            )
            shown = "\n".join(_text_of(message["content"]) for message in messages)
            assert reply["content"]["status"] == status, shown
        return shown

    def choosing(self, *paths):
        self.run(f"google.colab.files.CHOSEN[:] = {list(map(str, paths))}")
        return self


def _text_of(content):
    data = content.get("data", {})
    is_picture = "image/png" in data or "<img" in data.get("text/html", "")
    text = content.get("text") or content.get("evalue") or data.get("text/plain", "")
    return "PICTURE" if is_picture else text


class Handout:
    def __init__(self, folder, *options):
        run(sys.executable, "-m", "grader", "release", folder, *options, cwd=PROJECT)
        [self.wheel] = folder.glob("*.whl")
        [self.notebook] = folder.glob("originals-*/*")
        self.version = read_handout(self.wheel).version
        self.lesson = nbformat.read(self.notebook, 4)
        self.first_cell = self.lesson.cells[0].source

    def corrected(self, folder):
        """A wheel with another version of the lesson, and that version's first cell."""
        lesson, version = self.lesson.metadata[VERSION], f"{self.version}b"
        files = {
            name.replace(self.version, version): data.replace(
                self.version.encode(), version.encode()
            ).replace(lesson.encode(), b"corrected")
            for name, data in read_handout(self.wheel).files.items()
        }
        wheel = folder / self.wheel.name.replace(self.version, version)
        wheel.write_bytes(sealed(files, version))
        return wheel, self.first_cell.replace(lesson, "corrected")


@pytest.fixture(scope="module")
def week1(tmp_path_factory):
    return Handout(tmp_path_factory.mktemp("week1"), "--lab", "01")


@pytest.fixture(scope="module")
def week2(tmp_path_factory):
    return Handout(tmp_path_factory.mktemp("week2"), "--lab", "02", "--solutions-through", "01")


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """The packages of an environment like Colab's."""
    folder = tmp_path_factory.mktemp("colab")
    run(python_of("3.13"), "-m", "venv", "venv", cwd=folder)
    run(folder / "venv/bin/pip", "install", *PINS, cwd=folder)
    [site] = folder.glob("venv/lib/*/site-packages")
    (site / "google/colab").mkdir(parents=True)
    for name, code in STAND_INS.items():
        (site / "google/colab" / name).write_text(code)
    return site


@pytest.fixture(scope="module")
def tools(site):
    return site.parents[2] / "bin"


@pytest.fixture
def notebooks(tmp_path):
    """Where Colab saves the student's notebooks."""
    (folder := tmp_path / "My Drive/Colab Notebooks").mkdir(parents=True)
    return folder


@pytest.fixture
def session(site, tools, notebooks, tmp_path):
    """Starts a kernel: in a new runtime, which has forgotten installs and uploads, or the last."""

    @contextmanager
    def session(is_new=True, allows_drive=True):
        if is_new:
            for path in [tmp_path / "content", site / "grader", *site.glob("attnlab-*")]:
                shutil.rmtree(path, ignore_errors=True)
            (tmp_path / "content").mkdir()
        with ExitStack() as stack:
            started = Session(tools / "python", tmp_path / "content", stack)
            drive = str(notebooks.parent) if allows_drive else None
            started.run(f"import google.colab; google.colab.drive.DRIVE = {drive!r}")
            yield started

    return session


@pytest.fixture
def save(make_notebook, week1):
    """Writes the student's lab 01, with the cell that they once pasted and the notebook's own."""

    def save(path, **cells):
        notebook = make_notebook(**cells)
        notebook["cells"][:0] = map(nbformat.v4.new_code_cell, [PASTED, week1.first_cell])
        path.write_text(json.dumps(notebook))
        return path

    return save


def test_the_first_day(session, week1, tools, course, reference, tmp_path):
    (broken := tmp_path / week1.wheel.name).write_bytes(week1.wheel.read_bytes()[:9999])
    renamed = shutil.copy(week1.wheel, tmp_path / f"{week1.wheel.stem.replace('+', ' ')} (2).whl")
    with session() as colab:
        for wrong in ([], [week1.wheel.with_name("README.md"), broken]):
            told = colab.choosing(*wrong).run(week1.first_cell, status="error")
            assert "run this cell again and choose that file" in told
        assert "Ready" in colab.choosing(renamed).run(week1.first_cell)
        assert "softmax: passed" in colab.run(IMPORTS, reference("softmax"), "check(softmax)")
        assert "Already set up" in colab.run(week1.first_cell)

        assert "The demo ran: [0.5 0.5]" in colab.run(DEMO)
        assert "overflow" in colab.run(WRONG, "check(softmax)")
        assert "waits for `softmax`" in colab.run(DEMO)
        raised = colab.run(RAISING, "check(softmax)")
        assert "line 2" in raised and "x.no_such_method()" in raised
        assert "ipykernel" not in raised  # the kernel's name for the cell tells a student nothing
        assert "0 / 18" in colab.run('check(lab="01")')
        right = course.labs["01"].quiz[0].answer
        assert f"{right} is right" in colab.run(f'quiz("01", q1="{right}")')
    assert set(PINS) <= set(run(tools / "pip", "freeze", cwd=tools).splitlines())


def test_colab_has_what_any_lab_requires_in_a_version_that_will_do(course):
    pinned = {it.name.lower(): it.specifier for it in map(Requirement, PINS)}
    required = list(map(Requirement, required_by_handout(course, course.labs.values())))
    assert {it.name for it in required} - pinned.keys() == {"landlock", "pyseccomp", "tomli"}
    for it in required:
        assert all(pin.version in it.specifier for pin in pinned.get(it.name, ())), it


def test_the_second_week(session, week1, week2, notebooks, save, site, make_notebook):
    shutil.copy(week1.wheel, notebooks)
    save(notebooks / "Copy of 01_block")
    for name in ("grader.py", "tempfile.py"):  # of other courses
        (notebooks / name).write_text("1 / 0")
    shutil.copy(week1.notebook, notebooks)  # uploaded again, and never worked in
    with session() as colab:
        assert "DIALOG" in colab.choosing(week2.wheel).run(week2.first_cell)
        dialogs = (site / "google/colab/dialogs").read_text()
        cells = nbformat.reads(json.dumps(make_notebook("02")), 4).cells
        shown = "\n".join(colab.run(cell.source) for cell in cells if cell.cell_type == "code")
        assert "your own functions from Copy of 01_block" in shown
        assert "18 / 18" in shown and "PICTURE" in shown and "waits for" not in shown
        assert (site / "google/colab/dialogs").read_text() == dialogs
        assert "18 / 18  all tasks pass" in colab.run("progress()")
        colab.run("check(relu)")
        assert not list(notebooks.rglob("*.bak"))  # Drive is not filled with spare copies

        save(notebooks / "01_block (1).ipynb", softmax=RAISING)
        assert "`softmax`" in colab.run('use_earlier_labs("02")')
        colab.run('use_earlier_labs("02", reference=True)')
        assert "[0.5 0.5]" in colab.run("print(softmax(np.full(2, 1000.0)))")
    with session() as colab:  # the old notebook, on another day
        assert "DIALOG" not in colab.run(week1.first_cell)
        assert "def softmax" in colab.run(IMPORTS, 'solution("softmax")')


def test_a_corrected_handout(session, week1, notebooks, tmp_path):
    wheel, its_cell = week1.corrected(tmp_path)
    kept = shutil.copy(week1.wheel, notebooks)
    with session() as colab:
        assert "DIALOG" in colab.run(its_cell)  # cancelled: the older one will do for now
        assert colab.run(INSTALLED).strip() == week1.version
        shutil.copy(wheel, colab.folder)  # through the Files pane
        assert "DIALOG" not in colab.run(week1.first_cell)
        assert colab.run(INSTALLED).strip() == f"{week1.version}b"
        os.unlink(kept)  # now none has this notebook's text, which is asked for only once
        assert "DIALOG" in colab.choosing(wheel).run(week1.first_cell)
        assert "DIALOG" not in colab.run(week1.first_cell)


def test_without_drive(session, week2, notebooks, save, tmp_path):
    with session(allows_drive=False) as colab:
        assert "without Drive" in colab.choosing(week2.wheel).run(week2.first_cell)
        assert f"that folder is {colab.folder}" in colab.run(IMPORTS, 'use_earlier_labs("02")')
        save(colab.folder / "01_block.ipynb")
        assert "your own functions" in colab.run('use_earlier_labs("02")')
    assert not list(notebooks.iterdir())
    there = save(notebooks / "01_block.ipynb", softmax=RAISING).read_bytes()
    with session(is_new=False) as colab:  # they think again
        assert "DIALOG" not in colab.run(week2.first_cell)
        assert "from Copy of 01_block.ipynb" in colab.run(IMPORTS, 'use_earlier_labs("02")')
    assert (notebooks / "01_block.ipynb").read_bytes() == there


def test_the_pasted_cell_alone_and_above_the_notebooks_own(session, week2, tools, save, tmp_path):
    with session() as colab:
        colab.choosing(week2.wheel, save(tmp_path / "01_block.ipynb")).run(PASTED)
        assert "DIALOG" not in colab.run(week2.first_cell)
        assert "your own functions" in colab.run(IMPORTS, 'use_earlier_labs("02")')
    with session(is_new=False) as colab:
        colab.choosing(week2.wheel, tmp_path / "01_block.ipynb").run(PASTED)
        assert "your own functions" in colab.run(IMPORTS, 'use_earlier_labs("02")')

        notebook = json.loads((tmp_path / "01_block.ipynb").read_text())
        plot = "%matplotlib inline\nimport matplotlib.pyplot as plt\nplt.plot([1, 2])\nplt.show()"
        notebook["cells"] += map(nbformat.v4.new_code_cell, [plot, "%time 1 + 1"])
        (colab.folder / "a.ipynb").write_text(json.dumps(notebook))
        assert "18 / 18" in run(tools / "attnlab", "check", "a.ipynb", cwd=colab.folder)
