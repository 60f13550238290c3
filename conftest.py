"""Runs the tests in parallel, on this checkout's code, and out of the user's own folders."""

import gc
import os
import sys
from pathlib import Path

import pytest

# For the processes that tests start, which would otherwise import the installed copy.
os.environ["PYTHONPATH"] = str(Path(__file__).parent)
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # the tests already use every core
# nbformat imports jsonschema, which would spend over a second on this optional checker of URIs.
sys.modules["rfc3987_syntax"] = None
MAX_WORKERS = 4  # each one imports every test file and starts its own sandboxes


@pytest.hookimpl(wrapper=True)
def pytest_cmdline_main(config):
    """Adds workers if neither a path nor `-n` is given, so `pytest NOTEBOOK` gets none."""
    is_whole_suite = config.args_source is config.ArgsSource.TESTPATHS
    if is_whole_suite and not hasattr(config, "workerinput") and config.option.numprocesses is None:
        config.option.numprocesses, config.option.maxprocesses = "auto", MAX_WORKERS
        config.option.dist = "loadfile"  # a file's tests share costly fixtures
    return (yield)


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """What collection makes is kept to the end, so Python need not search it for garbage."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.enable()


@pytest.fixture
def home(tmp_path_factory, monkeypatch):
    """An empty home folder, for a hand-out's `start` to write to."""
    folder = tmp_path_factory.mktemp("home") / "José M"
    folder.mkdir()
    for name in ("HOME", "USERPROFILE", "APPDATA"):
        monkeypatch.setenv(name, str(folder))
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)
    return folder
