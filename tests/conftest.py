"""Fixtures for one course: ours, unless a folder or a file overrides `course_folder`."""

import json
import os
import shutil
import textwrap
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import cache, partial

import pytest

from grader.course.building import notebook_text
from grader.plugin.session import Notebook, grade_one
from grader.prove.trying import judge_code
from grader.run.limits import Limits
from grader.sandbox.launcher import Launcher
from grader.saved.grading import Grader
from tests.courses import in_use

SMALL_LIMITS = Limits(seconds=0.8, memory_mb=64, disk_mb=4)  # quick to reach
ISOLATION = os.environ.get("ATTNLAB_TEST_ISOLATION", "best")  # set it to "wasm" for a long run


def as_bytes(file):
    return file if isinstance(file, bytes) else json.dumps(file).encode()


@pytest.fixture(scope="module")
def course_folder():
    return None


@pytest.fixture(scope="module", autouse=True)
def course(course_folder):
    with in_use(course_folder) as course:
        yield course


@cache
def _notebook_text(course, lab, worked):
    return notebook_text(course, course.labs[lab], worked)


@pytest.fixture(scope="module")
def make_notebook(course):
    """A lab's notebook as a dict. Keyword arguments replace the cells of those functions."""

    def make(lab="01", worked=True, **cells):
        notebook = json.loads(_notebook_text(course, lab, worked))
        for name, source in cells.items():
            [cell] = [c for c in notebook["cells"] if c["source"][0].startswith(f"def {name}(")]
            cell["source"] = [source]
        return notebook

    return make


@pytest.fixture(scope="session")
def launcher_for():
    """One launcher for each course, since a sandbox keeps the course that it was started under."""

    @cache
    def launcher_for(course_folder, isolation=ISOLATION):
        launcher = launchers.enter_context(closing(Launcher(isolation, SMALL_LIMITS)))
        launcher.ready()
        return launcher

    with ExitStack() as launchers:
        yield launcher_for


@pytest.fixture(scope="module")
def launcher(launcher_for, course_folder, course):
    """The strongest isolation that this machine has."""
    return launcher_for(course_folder)


@pytest.fixture(scope="module")
def wasm(launcher_for, course_folder, course):
    """The launcher for WebAssembly. Mark a test that uses it `slow`."""
    return launcher_for(course_folder, "wasm")


@pytest.fixture
def hurry(monkeypatch):
    """Shortens a launcher's time limit, for a test that waits until it is reached."""
    return lambda launcher: monkeypatch.setattr(
        launcher, "limits", replace(launcher.limits, seconds=0.15)
    )


@pytest.fixture(scope="module")
def grade(launcher):
    """Grades a notebook given as a dict, as bytes, or as a list of its code cells."""

    def grade(notebook, file_name="s.ipynb", lab=None, launcher=launcher, seed=7, others=None):
        if isinstance(notebook, list):
            cells = ["import math\nimport numpy as np", *notebook]
            notebook = {"cells": [{"cell_type": "code", "source": cell} for cell in cells]}
        files = {name: partial(as_bytes, each) for name, each in (others or {}).items()}
        return grade_one(
            Grader(launcher, seed, lab), Notebook(as_bytes(notebook), file_name, files)
        )

    return grade


@pytest.fixture(scope="module")
def verdicts(grade):
    """Like `grade`, but gives the verdicts by task."""

    def verdicts(notebook, **options):
        graded = grade(notebook, **options)
        assert graded.problem is None
        return {task.name: task for task in graded.tasks}

    return verdicts


@pytest.fixture(scope="module")
def reference(course):
    """The code of a reference function."""
    return lambda name: course.source(name).code


@pytest.fixture(scope="module")
def altered(course):
    """The code of a reference function, with `lines` applied to its result `r`."""

    def altered(name, lines):
        source = course.source(name)
        call = f"r = right({', '.join(course.functions[name].parameters)})"
        body = textwrap.indent(f"{call}\n{lines}", "    ")
        return f"{source.code.replace(name, 'right', 1)}\n{source.header}\n{body}"

    return altered


@pytest.fixture(params=["saved", "live"])
def judge(request, verdicts, course):
    """The verdict on one task, given some cells. A test runs once for each way of grading."""

    def judge(name, *cells):
        if request.param == "saved":
            return verdicts(list(cells), lab=course.functions[name].lab)[name]
        return judge_code(course, 7, name, "\n".join(cells))

    return judge


@pytest.fixture(scope="module")
def browser():
    """The Chromium on PATH, through Playwright. Mark a test that uses it `slow`."""
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    # Not for the whole session: Playwright keeps an event loop running, which kernels would meet.
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium)


@pytest.fixture
def tab(browser):
    """An empty tab. An error in a script of its page fails the test."""
    errors = []
    with browser.new_context() as context:
        tab = context.new_page()
        tab.on("pageerror", lambda error: errors.append(error))
        yield tab
    assert not errors
