"""What students get: a package that gives them the notebooks and checks them from a stored key.

Its copies of the notebooks lie in a folder named after its content, which no correction overwrites.
"""

import gc
import json
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor

from tqdm import tqdm

from grader.base.folders import PUBLIC, STORED_KEY
from grader.base.verdicts import InputError
from grader.classroom.intake.listing import SOLUTIONS_FOLDER
from grader.course.authored import AuthoredCourse
from grader.course.building import notebook_text
from grader.course.editions import PAST_MARKS, VERSION
from grader.course.installed import load_authored_course
from grader.course.keygen import PRACTICE_SEED, draw_key
from grader.course.model import LabInfo
from grader.course.stored import store, store_task
from grader.publish.colab import with_colab_cell
from grader.publish.files import (
    ENGINE,
    Files,
    files_of_course,
    in_package,
    licence,
    package_files,
    rendered,
)
from grader.publish.notebooks import STORED_NOTEBOOKS, past_marks, stub_notebook
from grader.publish.pages import pages
from grader.publish.requirements import ours_named, required_by_handout
from grader.publish.wheel import make_wheel


def answers_shown(
    course: AuthoredCourse, labs: Sequence[LabInfo], solved_through: LabInfo | None
) -> list[str]:
    """In words, all that a hand-out of these labs gives away."""
    last = solved_through.id if solved_through else ""
    shown = [f"the solutions through lab {last}"] if last else []
    left_out = [name for name in course.up_to(labs[-1].id) if name in course.settings.left_out]
    if left_out:
        shown.append(f"the tasks that are left out, and so given: {', '.join(left_out)}")
    for lab in labs:
        if outlined := [f"lab {id}" for id in course.outlined_by(lab.id) if id > last]:
            which = " and ".join(outlined)
            shown.append(f"the outline of some answers to {which} (in lab {lab.id}'s given code)")
    return shown


def solved_labs(
    course: AuthoredCourse, labs: Sequence[LabInfo], solved_through: LabInfo | None
) -> list[LabInfo]:
    if solved_through and solved_through.id >= labs[0].id:
        raise InputError(
            f"The solutions through lab {solved_through.id} would give away lab {labs[0].id}, "
            "which is being released. Name only later labs with --lab."
        )
    return [lab for lab in course.labs.values() if solved_through and lab.id <= solved_through.id]


def students_package(
    course: AuthoredCourse, last: LabInfo, solved: Sequence[LabInfo], stubs: Files
) -> Files:
    """The files of the package that checks the labs through `last`, and holds these notebooks."""
    added = {STORED_NOTEBOOKS / name: data for name, data in stubs.items()}
    added[STORED_NOTEBOOKS / PAST_MARKS] = "\n".join(past_marks(course)).encode()
    added[STORED_KEY] = store(
        course, _stored_tasks(course, last), last.id, [lab.id for lab in solved]
    )
    package = _without(package_files(ENGINE), "classroom", "prove")  # which only instructors use
    package |= {in_package(path): data for path, data in added.items()}
    for folder in course.folders:
        for name, data in files_of_course(folder).items():
            if name.partition("/")[0] in PUBLIC and not name.endswith("__init__.py"):
                package[f"{ENGINE.name}/{name}"] = data
    return package


def handout_files(
    course: AuthoredCourse, labs: Sequence[LabInfo], solved_through: LabInfo | None
) -> Files:
    def for_colab(lab: LabInfo, notebook: bytes, stub: bytes) -> bytes:
        lesson = json.loads(stub)["metadata"][VERSION]
        return with_colab_cell(notebook, lab, lesson, course.declared_by(lab.id))

    solved = solved_labs(course, labs, solved_through)
    required = required_by_handout(course, [*solved, *labs])
    plain = {lab.id: stub_notebook(course, lab) for lab in labs}
    stubs = {lab.notebook: for_colab(lab, plain[lab.id], plain[lab.id]) for lab in labs}
    package = students_package(course, labs[-1], solved, stubs)
    wheel = make_wheel(_without(package, "site"), "handout", required)
    worked = {
        f"{SOLUTIONS_FOLDER}/{lab.notebook}": for_colab(
            lab, notebook_text(course, lab, True).encode(), plain[labs[0].id]
        )
        for lab in solved
    }
    originals = f"originals-{wheel.version[-8:]}"
    copies = {f"{originals}/{name}": data for name, data in stubs.items()}
    texts = rendered(
        "handout",
        labs=labs,
        first_task=next(iter(course.settings.points_of(course, labs[0].id))),
        earlier=[lab for lab in course.needed_by(labs[-1]) if lab not in labs],
        solved=solved,
        solutions_folder=SOLUTIONS_FOLDER,
        originals=originals,
        wheel=wheel,
        editor=ours_named("jupyterlab"),  # kept out of the wheel, since Colab has its own
    )
    return {**pages(), **texts, **licence(), wheel.file_name: wheel.data, **copies, **worked}


def _without(package: Files, *parts: str) -> dict[str, bytes]:
    return {name: data for name, data in package.items() if name.split("/")[1] not in parts}


def _stored_tasks(course: AuthoredCourse, last: LabInfo) -> dict[str, list[bytes]]:
    """Runs every known mistake, which is most of the time that a release takes."""
    names = [name for name in course.up_to(last.id) if course.functions[name].is_task]
    # The largest come first, so that no worker is left with one at the end.
    names.sort(key=lambda name: -len(course.reference.closure(name)))
    with ProcessPoolExecutor(initializer=gc.disable) as pool:
        stored = tqdm(pool.map(_stored_task, names), total=len(names), disable=None, leave=False)
        return dict(zip(names, stored, strict=True))


def _stored_task(name: str) -> list[bytes]:
    return store_task(draw_key(load_authored_course(), name, PRACTICE_SEED))
