import json
import os
import shlex
import subprocess
import sys
import time
import urllib.error
import urllib.request
from base64 import b64encode
from pathlib import Path

import psutil
import pytest
from click.testing import CliRunner

from grader.base.folders import BUILT_IN
from grader.base.spare_copies import FEEDBACK_MARK
from grader.cli import main

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def begun(course):
    """A folder with work on every lab after lab 01."""
    folder = Path("mine")
    folder.mkdir()
    for lab in (each for each in course.labs.values() if each.id > "01"):
        (folder / lab.notebook).write_text("my work")
    return folder


def start(*arguments):
    return CliRunner().invoke(main, ["start", *map(str, arguments)])


def test_it_writes_every_stub_notebook_to_my_labs(course, make_notebook):
    assert start("--no-open").exit_code == 0
    written = {path.name: json.loads(path.read_bytes()) for path in Path("my-labs").glob("*.ipynb")}
    assert written == {
        lab.notebook: make_notebook(lab.id, worked=False) for lab in course.labs.values()
    }


def test_pages_come_beside_the_notebooks_and_are_corrected_unless_edited(begun, monkeypatch):
    (begun / "01_block.ipynb").write_text("my work")
    start(begun, "--no-open")
    assert (begun / "pytorch.md").read_bytes() == (BUILT_IN / "kit/pytorch.md").read_bytes()
    (begun / "theirs.md").write_text("my notes")
    for edition in (b"first", b"second"):
        pages = dict.fromkeys(["pytorch.md", "edited.md", "theirs.md"], edition)
        monkeypatch.setattr("grader.publish.pages.pages", pages.copy)
        assert start(begun, "--no-open").exit_code == 0
        if edition == b"first":
            (begun / "edited.md").write_text("first, with my notes")
    texts = [(begun / name).read_text() for name in pages]
    assert texts == ["second", "first, with my notes", "my notes"]


def test_it_adds_what_is_missing_and_keeps_work(begun):
    result = start(begun, "--no-open")
    assert "added  01_block.ipynb" in result.output
    assert "kept   02_encoder.ipynb" in result.output
    assert (begun / "02_encoder.ipynb").read_text() == "my work"
    (begun / "01_block.ipynb").write_text("")
    assert "added" not in start(begun, "--no-open").output
    assert (begun / "01_block.ipynb").read_text() == ""


def test_among_the_labs_it_makes_no_second_copy(begun, monkeypatch):
    monkeypatch.chdir(begun)
    assert start("--no-open").exit_code == 0
    assert Path("01_block.ipynb").exists()
    assert not Path("my-labs").exists()


def test_it_names_a_notebook_of_another_version_and_no_other(begun):
    start(begun, "--no-open")
    notebook = json.loads((begun / "01_block.ipynb").read_bytes())

    def is_named():
        (begun / "01_block.ipynb").write_text(saved := json.dumps(notebook))
        result = start(begun, "--no-open")
        assert (result.exit_code, (begun / "01_block.ipynb").read_text()) == (0, saved)
        return "another version of the lesson: 01_block.ipynb." in result.output

    del notebook["cells"][:9]  # a student's edits make it no other version
    assert not is_named()
    notebook["metadata"]["attnlab_lesson"] = "0" * 16
    assert is_named()
    del notebook["metadata"]["attnlab_lesson"]  # nothing is known of this one
    assert not is_named()


def test_a_file_in_place_of_the_folder_is_refused():
    Path("notes").write_text("my notes")
    result = start("notes", "--no-open")
    assert (result.exit_code, Path("notes").read_text()) == (2, "my notes")
    assert "is a file" in result.output


def test_without_jupyterlab_it_says_what_to_install(begun, monkeypatch):
    monkeypatch.setitem(sys.modules, "jupyterlab", None)
    result = start(begun)
    assert result.exit_code == 2
    assert f"{shlex.quote(sys.executable)} -m pip install jupyterlab" in result.output
    assert (begun / "01_block.ipynb").exists()


def test_jupyterlab_opens_the_first_lab_with_this_python(begun, tmp_path):
    # The student's own default kernel belongs to another Python.
    foreign = tmp_path / "data/kernels/python3/kernel.json"
    foreign.parent.mkdir(parents=True)
    foreign.write_text('{"argv": ["another-python"], "display_name": "x", "language": "python"}')
    runtime = tmp_path / "runtime"
    environment = os.environ | {
        "JUPYTER_DATA_DIR": str(tmp_path / "data"),
        "JUPYTER_CONFIG_DIR": str(tmp_path / "config"),
        "JUPYTER_RUNTIME_DIR": str(runtime),
        "BROWSER": "true",
    }
    server = subprocess.Popen([sys.executable, "-m", "grader", "start", begun], env=environment)
    try:
        for _ in range(600):  # the server writes its files a moment before it listens
            sockets = psutil.Process(server.pid).net_connections()
            is_listening = any(each.status == psutil.CONN_LISTEN for each in sockets)
            if is_listening and list(runtime.glob("jpserver-file-to-run-*.html")):
                time.sleep(1)  # it also binds once, briefly, to find a free port
                break
            time.sleep(0.1)
        [page] = runtime.glob("jpserver-file-to-run-*.html")
        [info] = [json.loads(path.read_text()) for path in runtime.glob("jpserver-*.json")]
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(f"{info['url']}api/kernelspecs?token={info['token']}") as reply:
            kernel = json.load(reply)["kernelspecs"]["python3"]["spec"]["argv"][0]
        feedback = b64encode(json.dumps({"metadata": {FEEDBACK_MARK: True}}).encode()).decode()
        upload = json.dumps({"type": "file", "format": "base64", "content": feedback}).encode()
        address = f"{info['url']}api/contents/00_start.ipynb?token={info['token']}"
        theirs = (begun / "00_start.ipynb").read_bytes()
        direct.open(urllib.request.Request(address, upload, method="PUT")).close()
        assert (begun / "00_start.ipynb").read_bytes() == theirs
        assert FEEDBACK_MARK in (begun / "00_start-feedback-1.ipynb").read_text()
        assert "lab/tree/00_start.ipynb" in page.read_text()
        assert Path(psutil.Process(server.pid).cwd()) == begun.resolve()
    finally:
        server.kill()
        server.wait()
    assert info["root_dir"] == str(begun.resolve())
    assert kernel in ("python", sys.executable)  # Jupyter takes the former to mean the latter
