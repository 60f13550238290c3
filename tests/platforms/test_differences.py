"""Small things that each operating system does in its own way."""

import sys
import time
from contextlib import closing

import psutil
import pytest

from grader.base.folders import move
from grader.live.timing import time_limit
from grader.read.cells import Cell, Document
from grader.read.companions import mentioned
from grader.run.limits import Limits, Stopped
from grader.sandbox.launcher import Launcher

COMPOSED, APART = "é.npy", "e\N{COMBINING ACUTE ACCENT}.npy"


@pytest.mark.parametrize(("in_code", "on_disk"), [(COMPOSED, APART), (APART, COMPOSED)])
def test_a_file_is_found_however_its_accent_is_stored(in_code, on_disk):
    document = Document("a.ipynb", [Cell("code", f"np.load('{in_code}')", 1)])
    assert mentioned([document], {on_disk: lambda: b"data"}) == {in_code: b"data"}


def test_a_file_is_replaced_once_another_program_lets_go_of_it(tmp_path, monkeypatch):
    (draft := tmp_path / "draft").write_text("new")
    with (report := tmp_path / "report").open("w") as held:
        monkeypatch.setattr(time, "sleep", lambda seconds: held.close())
        move(draft, report)
    assert report.read_text() == "new"


@pytest.mark.slow
def test_a_kernels_time_limit_ends_a_sleep():
    with pytest.raises(Stopped), time_limit(Limits(seconds=0.5), ""):
        time.sleep(10**6)


@pytest.mark.slow
def test_without_a_sandbox_a_crash_is_named_and_no_program_is_left(verdicts, reference, tmp_path):
    noted = tmp_path / "pid"
    python = sys._base_executable  # on Windows a venv's starts another, which may come too late
    starts = f"""\
import pathlib, subprocess
program = subprocess.Popen([{python!r}, "-c", "import time; time.sleep(600)"])
pathlib.Path({str(noted)!r}).write_text(str(program.pid))"""
    crashes = "def gelu(x):\n    import faulthandler\n    faulthandler._read_null()"
    with closing(Launcher("none", Limits())) as launcher:
        assert "crashed its process" in verdicts([crashes], launcher=launcher)["gelu"].message
        verdicts([starts, reference("gelu")], launcher=launcher)
        left = [it for it in psutil.process_iter() if it.pid == int(noted.read_text())]
        _, alive = psutil.wait_procs(left, timeout=5)
    assert [it for it in alive if it.status() != psutil.STATUS_ZOMBIE] == []
