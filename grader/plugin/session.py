"""Grading one notebook as a pytest file. Every command that grades a notebook comes here."""

import os
from contextlib import suppress
from functools import cache
from typing import NamedTuple

import pytest

from grader.base.verdicts import Graded, InputError, Verdict
from grader.plugin.nodes import NotebookFile, TaskFailed
from grader.read.companions import Files
from grader.read.written import written_answers
from grader.saved.grading import Grader, OpenNotebook

_UNUSED_PLUGINS = """
    assertion cacheprovider capture debugging doctest faulthandler junitxml legacypath logging
    pastebin setupplan setuponly skipping stepwise subtests terminal threadexception tmpdir
    unittest unraisableexception warnings
"""
_MAX_ANSWER_CHARACTERS = 20_000


class Notebook(NamedTuple):
    data: bytes
    file_name: str
    others: Files = {}  # the student's other files


def grade_one(grader: Grader, notebook: Notebook) -> Graded:
    """Raises only if isolation is not in force. Any other problem is named in the result."""
    session = _session()
    grader.launcher.ready()
    lab = grader.lab and grader.course.lab(grader.lab).id
    for _ in range(2):  # a fault may be brief, as when a virus scanner holds a file
        try:
            try:
                opened = grader.open(*notebook)
            except InputError as error:
                return Graded(lab, problem=str(error))
            lab = opened.lab.id
            return _run_items(session, grader, opened)
        except Exception as error:
            cause = f"{type(error).__name__}: {error}"
    problem = f"The grader failed, through no fault of the notebook ({cause})."
    return Graded(lab, problem=problem, grader_fault=True)


@cache
def _session() -> pytest.Session:
    """One for each process. The user's pytest settings, plugins and conftest.py take no part."""
    arguments = ["-c", os.devnull, "--rootdir", os.path.dirname(__file__), "--noconftest"]
    arguments += ["--disable-plugin-autoload", *(f"-pno:{it}" for it in _UNUSED_PLUGINS.split())]
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("PYTEST_PLUGINS", raising=False)
        return pytest.Session.from_config(pytest.Config.fromdictargs({}, arguments))


def _run_items(session: pytest.Session, grader: Grader, opened: OpenNotebook) -> Graded:
    path = session.config.rootpath / opened.lab.notebook
    file = NotebookFile.from_parent(session, path=path, opened=opened, nodeid=path.name)
    items = list(file.collect())
    try:
        for item in items:
            # Only the call phase. There are no fixtures, and reports would cost 2 ms a notebook.
            with suppress(TaskFailed, pytest.skip.Exception):
                session.config.hook.pytest_runtest_call(item=item)
    finally:
        file.teardown()
    verdicts = opened.lab.listed(item.verdict for item in items if item.verdict)
    if unsupported := opened.unsupported():
        scaled = list(map(grader.course.settings.scaled, verdicts))
        return Graded(opened.lab.id, problem=_held(unsupported, scaled), grader_fault=True)
    functions = grader.course.through(opened.lab.id)
    code = {name: opened.outline.source_of(name, functions) for name in opened.tasks}
    written = written_answers(opened.cells) if opened.lab.questions else {}
    answers = {id: _shortened(written[id]) for id in opened.lab.questions if id in written}
    return Graded(opened.lab.id, verdicts, code=code, attention=opened.attention(), answers=answers)


def _held(unsupported: dict[str, str], verdicts: list[Verdict]) -> str:
    name, reason = next(iter(unsupported.items()))
    more = f" The same goes for {len(unsupported) - 1} more." if len(unsupported) > 1 else ""
    earned = sum(it.score for it in verdicts if it.name not in unsupported)
    most = sum(it.max_score for it in verdicts if it.name not in unsupported)
    return (
        f"`{name}` cannot be judged in WebAssembly: {reason}.{more} The other tasks earn "
        f"{earned:g} of {most:g} standard points. The instructor can grade it on Linux, or give "
        "its total in the overrides file."
    )


def _shortened(answer: str) -> str:
    rest = "\n[The rest is in the notebook.]" * (len(answer) > _MAX_ANSWER_CHARACTERS)
    return answer[:_MAX_ANSWER_CHARACTERS] + rest
