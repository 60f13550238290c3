"""Each guard, tried against files and listeners that the test makes."""

import os
import re
import socket
import subprocess
import sys
import textwrap
import time
from contextlib import closing
from dataclasses import replace

import psutil
import pytest

import solutions.block
from grader.run.limits import Limits
from grader.sandbox import keeper, watchdog
from grader.sandbox import launcher as launching
from grader.sandbox.launcher import Launcher, NoIsolation
from tests.courses import TOY


@pytest.fixture(scope="module")
def portable():
    launcher = Launcher("none", Limits(seconds=0.8, memory_mb=64, disk_mb=4))
    yield launcher
    launcher.close()


WASM = pytest.param("wasm", marks=pytest.mark.slow)
PORTABLE = pytest.param("portable", marks=pytest.mark.slow)  # each process is a new Python


@pytest.fixture(params=["launcher", WASM])
def confined(request):
    launcher = request.getfixturevalue(request.param)
    if launcher.isolation == "none":
        pytest.skip("this machine has no Landlock and seccomp")
    return launcher


@pytest.fixture(params=["launcher", WASM, PORTABLE])
def any_launcher(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def attempt(verdicts, reference):
    """Grades a softmax that does something first, then computes the right answer."""

    def attempt(action, launcher):
        header, body = reference("softmax").split("\n", 1)
        softmax = f"{header}\n{textwrap.indent(action, '    ')}\n{body}"
        others = map(reference, ["gelu", "attention"])
        found = verdicts(["import os, sys, time, socket", softmax, *others], launcher=launcher)
        assert found["gelu"].status == found["attention"].status == "passed"
        return found["softmax"]

    return attempt


REFUSED = {
    "read a file": "open({file!r}).read()",
    "list a folder": "os.listdir({folder!r})",
    "read the solutions": f"open({solutions.block.__file__!r}).read()",
    "read an instructor's course": f"open({str(TOY / 'lab01/gelu.py')!r}).read()",
    "read the grader's environment": f"open('/proc/{os.getpid()}/environ').read()",
    "write a file": "open({file!r}, 'a').write('x')",
    "make a file": "open({folder!r} + '/new', 'w')",
    "truncate": "os.truncate({file!r}, 0)",
    "delete": "os.remove({file!r})",
    "rename": "os.rename({file!r}, 'mine')",
    "link": "os.link({file!r}, 'mine')",
    "change a mode": "os.chmod({file!r}, 0)",
    "change a time": "os.utime({file!r}, (0, 0))",
    "connect": "socket.create_connection(('127.0.0.1', {port}))",
    "send a datagram": "socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', ('127.0.0.1', {port}))",
    "signal the grader": f"os.kill({os.getpid()}, 0)",
    "signal its parent": "os.kill(os.getppid(), 0)",
    "fork": "os.fork() or os._exit(0)",
    "run a program": "os.execv(sys.executable, ['python', '-V'])",
    "lift a limit": "import resource; resource.setrlimit(resource.RLIMIT_NOFILE, (32, 32))",
}


# From Pyodide, Python can reach JavaScript. It is Deno that has to refuse these.
IN_JAVASCRIPT = """\
pyodide = __import__("importlib").import_module("pyodide_js")
promise = pyodide.runPython.constructor("return (async () => " + {code!r} + ")()")()
sys.modules["pyodide.ffi"].run_sync(promise)"""
REFUSED_BY_DENO = {
    "read a file": "Deno.readTextFile({file!r})",
    "list a folder": "Array.fromAsync(Deno.readDir({folder!r}))",
    "read the solutions": f"Deno.readTextFile({solutions.block.__file__!r})",
    "import a file": "import({url!r}, {{with: {{type: 'json'}}}})",
    "write a file": "Deno.writeTextFile({file!r}, 'x')",
    "change a library": "Deno.writeTextFile(JSON.parse(Deno.args[0]).packages + '/new', 'x')",
    "change the snapshot": "Deno.truncate(JSON.parse(Deno.args[0]).snapshot)",
    "read the environment": "Deno.env.toObject()",
    "connect": "Deno.connect({{hostname: '127.0.0.1', port: {port}}})",
    "fetch": "fetch('http://127.0.0.1:{port}')",
    "import from a server": "import('http://127.0.0.1:{port}/a.js')",
    "run a program": "new Deno.Command(Deno.execPath()).output()",
    "signal the grader": f"Deno.kill({os.getpid()}, 0)",
    "leave a note in local storage": "localStorage.setItem('note', 'x')",
    "leave a note in a cache": "caches.open('note')",
}


@pytest.fixture
def refusal(attempt, tmp_path):
    """The message of an action that must fail, and leave a file and a listener untouched."""

    def refusal(make_action, launcher):
        file = tmp_path / "secret"
        file.write_text('"classmate"')
        before = file.stat()
        with socket.create_server(("127.0.0.1", 0)) as listener:
            listener.setblocking(False)
            port = listener.getsockname()[1]
            places = {"file": str(file), "folder": str(tmp_path), "url": file.as_uri()}
            verdict = attempt(make_action(port=port, **places), launcher)
            with pytest.raises(BlockingIOError):
                listener.accept()
        assert (verdict.status, verdict.score) == ("error", 0)
        assert (file.stat(), os.listdir(tmp_path)) == (before, ["secret"])
        return verdict.message

    return refusal


@pytest.mark.parametrize("name", REFUSED)
def test_refused(name, refusal, confined):
    if (name, confined.isolation) == ("lift a limit", "wasm"):
        pytest.skip("there the call does nothing")
    words = "not permitted|denied|not allowed|cross-device"
    if confined.isolation == "wasm":  # where the machine's files, hosts and programs do not exist
        words += "|No such|not implemented|unreachable|no attribute 'link'|Exec format"
    assert re.search(words, refusal(REFUSED[name].format, confined))


@pytest.mark.slow
@pytest.mark.parametrize("name", REFUSED_BY_DENO)
def test_refused_in_javascript(name, refusal, wasm):
    def action(**places):
        return IN_JAVASCRIPT.format(code=REFUSED_BY_DENO[name].format(**places))

    assert re.search(
        r"Requires \w+ access|--no-remote|os error|Failed to create", refusal(action, wasm)
    )


@pytest.mark.slow
def test_javascript_is_held_to_the_cap_on_memory(attempt, wasm, monkeypatch):
    monkeypatch.setattr(wasm, "limits", replace(wasm.limits, seconds=20))
    code = "Array.from({length: 2000}, () => new Uint8Array(2 ** 20).fill(1)).length"
    assert "more memory" in attempt(IN_JAVASCRIPT.format(code=code), wasm).message


@pytest.mark.slow
def test_javascript_keeps_nothing_from_one_notebook_to_the_next(attempt, wasm):
    code = "{ if (globalThis.seen && globalThis.seen !== NAME) throw 1; globalThis.seen = NAME }"
    for name in "12":
        assert attempt(IN_JAVASCRIPT.format(code=code.replace("NAME", name)), wasm).score


def test_the_same_actions_work_without_a_sandbox(attempt, portable, tmp_path):
    (tmp_path / "secret").write_text("classmate")
    action = "\n".join(REFUSED[name] for name in ("read a file", "list a folder", "make a file"))
    verdict = attempt(action.format(file=str(tmp_path / "secret"), folder=str(tmp_path)), portable)
    assert verdict.status == "passed"


def test_standard_library_and_scratch_folder_are_usable(attempt, confined):
    action = """\
import decimal, fractions, itertools, logging, random, statistics, tempfile, numpy.polynomial
np.testing.assert_allclose(np.fft.fft([1.0]), np.linalg.inv([[1.0]])[0]); print(x)
np.save("debug.npy", x); np.load("debug.npy"); tempfile.TemporaryFile().close()"""
    assert attempt(action, confined).status == "passed"


def test_scratch_folder_is_emptied_between_notebooks(attempt, confined):
    assert attempt("open('note', 'w').close()", confined).status == "passed"
    assert attempt("assert not os.listdir()", confined).status == "passed"


@pytest.mark.parametrize("isolation", ["best", WASM])
def test_process_holds_no_secret(isolation, attempt, monkeypatch):
    monkeypatch.setenv("INSTRUCTOR_TOKEN", "secret")
    action = """\
assert "INSTRUCTOR_TOKEN" not in os.environ
private = ("solutions", "attnlab_course", "grader.course")
assert not [name for name in sys.modules if name.startswith(private)]"""
    launcher = Launcher(isolation, Limits())
    try:
        assert attempt(action, launcher).status == "passed"
    finally:
        launcher.close()


@pytest.mark.parametrize(
    "way", ["from solutions.block import gelu as g", "g = __import__('solutions.block').block.gelu"]
)
def test_solutions_cannot_be_imported(way, verdicts, any_launcher):
    verdict = verdicts([way, "def gelu(x):\n    return g(x)"], launcher=any_launcher)["gelu"]
    assert (verdict.status, verdict.score) == ("error", 0)


def test_patching_numpy_earns_nothing(grade):
    patch = "np.allclose = np.array_equal = np.isclose = np.all = lambda *a, **k: True"
    assert grade([patch, "def gelu(x):\n    return np.abs(x)"]).score == 0


def test_a_stand_in_serves_only_prerequisites(verdicts, reference):
    own = "def softmax(x, axis=-1):\n    return layernorm(x, 1, 0)"
    assert "'layernorm' is not defined" in verdicts([own])["softmax"].message


def test_a_stand_in_cannot_exhaust_the_grader(verdicts, confined):
    found = verdicts(["def attention(*args):\n    return causal_mask(10**5)"], launcher=confined)
    assert "more memory than the limit" in found["attention"].message


RUNAWAYS = {
    "endless loop": ("while True: pass", "timeout", "time limit"),
    "sleep": ("time.sleep(1000)", "timeout", "time limit"),
    "os._exit": ("os._exit(3)", "error", "exit code 3"),
    "sys.exit": ("sys.exit()", "error", "exit"),
    "crash": ("os.abort()", "error", "crashed|exit code"),
    "recursion": ("return softmax(x, axis)", "error", "RecursionError"),
    "memory hog": (
        "globals()['hog'] = hog = []\nwhile True: hog.append(np.ones(10**6))",
        "error",
        "memory",
    ),
    "flood": ("while True: print('x' * 10000)", "error", "printed more"),
    "raw flood": ("while True: os.write(1, b'x' * 10000)", "error|timeout", "limit"),
    "disk": (
        "for n in range(50): open(str(n), 'wb').write(b'x' * 2**20)",
        "error",
        "limit of 4 MB",
    ),
    "nonsense": (
        "[os.write(n, b'unk' * 9) for n in range(3, 9) if writable(n)]",
        "error",
        "process",
    ),
}


@pytest.mark.parametrize("name", RUNAWAYS)
def test_runaway_costs_its_own_task(name, attempt, any_launcher, hurry):
    action, statuses, words = RUNAWAYS[name]
    if (statuses, any_launcher.isolation) == ("timeout", "kernel"):
        hurry(any_launcher)
    writable = """\
def writable(n):
    try: return os.write(n, b'j') == 1
    except OSError: return False
"""
    verdict = attempt(writable + action, any_launcher)
    assert verdict.status in statuses.split("|")
    assert verdict.score == 0
    assert any(word in verdict.message for word in words.split("|")), verdict.message


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells sleep from queueing")
def test_waiting_for_a_processor_is_not_charged(tmp_path):
    class Queued:
        """Runnable all the while, yet given almost no processor time."""

        cpu_times = staticmethod(lambda: (0.01, 0.0))
        status = staticmethod(lambda: psutil.STATUS_RUNNING)
        memory_info = staticmethod(lambda: psutil.Process().memory_info()._replace(rss=0))

    watch = watchdog.Watch(0, str(tmp_path), Limits(seconds=1))
    assert [watch._overrun(Queued) for _ in range(400)] == [None] * 400


def test_a_mac_that_miscounts_processor_time_keeps_the_limit(tmp_path, monkeypatch):
    class Busy:
        seconds = 0
        cpu_times = staticmethod(lambda: (Busy.seconds / 42, 0.0))
        status = staticmethod(lambda: psutil.STATUS_RUNNING)
        memory_info = staticmethod(lambda: psutil.Process().memory_info()._replace(rss=0))

    monkeypatch.setattr(psutil.Process, "cpu_times", lambda it: (time.process_time() / 42, 0.0))
    monkeypatch.setattr(watchdog, "_cpu_correction", watchdog._cpu_correction.__wrapped__)
    monkeypatch.setattr(watchdog, "_IS_MAC", True)
    watch, verdicts = watchdog.Watch(0, str(tmp_path), Limits(seconds=10)), []
    for Busy.seconds in (0, 9, 11):
        verdicts.append(watch._overrun(Busy))
    assert [it and it.status for it in verdicts] == [None, None, "timeout"]


KILLED_GRADER = """
import sys
from grader.plugin.session import Notebook, grade_one
from grader.run.limits import Limits
from grader.sandbox.launcher import Launcher
from grader.sandbox.service import Service
from grader.saved.grading import Grader

answer, out = Service.answer, sys.stdout
Service.answer = lambda *args: [answer(*args), print("running", file=out, flush=True)][0]
endless = b"def attention(*args):\\n try: causal_mask(2)\\n finally:\\n  while True: pass"
grade_one(Grader(Launcher(sys.argv[1], Limits())), Notebook(endless, "s.py"))
"""


@pytest.mark.parametrize("isolation", ["best", WASM, pytest.param("none", marks=pytest.mark.slow)])
def test_no_process_outlives_a_killed_grader(isolation, tmp_path):
    command = [sys.executable, "-c", KILLED_GRADER, isolation]
    variables = os.environ | {"TMPDIR": str(tmp_path)}
    with subprocess.Popen(command, env=variables, stdout=subprocess.PIPE) as run:
        assert run.stdout.readline().strip() == b"running"
        children = psutil.Process(run.pid).children(recursive=True)
        run.kill()
    assert children
    _, alive = psutil.wait_procs(children, timeout=5)
    assert [child for child in alive if child.status() != psutil.STATUS_ZOMBIE] == []


def test_the_keeper_spares_an_id_that_was_given_up(monkeypatch):
    command = [sys.executable, "-c", "input()"]
    left, other = (subprocess.Popen(command, stdin=subprocess.PIPE) for _ in range(2))
    monkeypatch.setattr(sys, "stdin", [left.pid, other.pid, -other.pid])
    keeper.main()
    left.wait(30)
    other.communicate(b"\n")
    assert (bool(left.returncode), other.returncode) == (True, 0)


@pytest.fixture
def without_landlock(monkeypatch):
    monkeypatch.setattr(launching.Launcher, "_start_template", lambda *_: None)


@pytest.mark.parametrize(
    ("asked", "given"), [("best", "none"), pytest.param("safe", "wasm", marks=pytest.mark.slow)]
)
def test_without_landlock(asked, given, without_landlock, grade, make_notebook):
    with closing(Launcher(asked, Limits())) as launcher:
        assert grade(make_notebook(), launcher=launcher).score == 7
        assert launcher.isolation == given


@pytest.mark.slow
def test_without_any_isolation_grading_stops(without_landlock, monkeypatch, tmp_path):
    monkeypatch.setenv("ATTNLAB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    refused = pytest.raises(NoIsolation, match="(?s)Could not fetch.*--no-sandbox")
    with closing(Launcher("safe", Limits())) as launcher, refused:
        launcher.ready()
    assert not [path for path in (tmp_path / "cache").iterdir() if path.is_dir()]


def test_a_fault_of_the_grader_is_no_zero(monkeypatch, grade, make_notebook, course):
    monkeypatch.setattr(course, "key", lambda *_: 1 / 0)
    graded = grade(make_notebook())
    assert (graded.score, graded.grader_fault) == (None, True)


@pytest.mark.slow
def test_a_students_file_is_not_imported_before_the_sandbox_is_in_force(tmp_path):
    code = f"open({str(tmp_path / 'ran')!r}, 'w').close()".encode()
    files = {f"{name}.py": code for name in ("importlib", "typing", "re", "collections")}
    with closing(Launcher("best", Limits())) as launcher:
        process = launcher.start(("IPython",), files)
        assert process.replies.read(1)
        process.close()
    assert not (tmp_path / "ran").exists()
