"""`progress`."""

from pathlib import Path
from typing import Any

from grader.base.browser import IN_BROWSER
from grader.base.verdicts import Verdict
from grader.course.installed import load_course
from grader.course.keygen import PRACTICE_SEED
from grader.course.model import LabInfo
from grader.diagnose.explain import explain
from grader.judge.scoring import Judge
from grader.live.kernel import KernelAnswers
from grader.live.rerunning import rerun
from grader.live.showing import meanwhile, show
from grader.read.cells import Document
from grader.read.companions import Files, earlier_labs, mentioned
from grader.report.display import render
from grader.run.calls import is_stub


def progress(folder: str | Path = ".") -> None:
    """Show the score of each lab that is saved in `folder`, and the next task."""
    from grader.saved.progress import progress_in  # the first cell need not wait for it

    with meanwhile() as tell:
        tell("Checking your saved notebooks...")
        found = progress_in(Path(folder), load_course(), graded_here if IN_BROWSER else None)
    show(found.text(), render("progress.html", progress=found))


def graded_here(lab: LabInfo, document: Document, files: Files) -> list[Verdict]:
    """Runs a saved notebook as the sandbox would, but in this kernel: a browser has no other."""
    course, functions = load_course(), dict[str, Any]()
    settings, earlier = course.settings, earlier_labs(document, lab, course, files)
    named = earlier.modules | mentioned([*earlier.notebooks.values(), document], files)
    for each in course.needed_by(lab):
        notebook = earlier.notebooks.get(each.id)
        space = rerun(notebook, functions, named, settings.limits)[0] if notebook else {}
        for name in course.functions_of(each.id):
            is_lacking = name in earlier.from_reference or name not in space or is_stub(space[name])
            if is_lacking and name in course.reference.names:
                space[name] = course.reference.function(name)
            if name in space:
                functions[name] = space[name]
    space, _ = rerun(document, functions, named, settings.limits)
    judge = Judge(course, PRACTICE_SEED, KernelAnswers(space, course, is_timed=True))
    return [settings.scaled(explain(judge, name)) for name in settings.points_of(course, lab.id)]
