"""The files of a site.

Pages ask the server for `site.json` at every visit. It names the scripts, lessons and Python, which
are named after their content, so no browser keeps an outdated one after a correction.
"""

import hashlib
import json
from collections.abc import Iterable, Sequence
from pathlib import Path, PurePosixPath
from typing import Any

import jinja2

from grader.base.folders import STORED_KEY
from grader.classroom.intake.listing import SOLUTIONS_FOLDER
from grader.course.authored import AuthoredCourse
from grader.course.building import notebook_text
from grader.course.editions import VERSION
from grader.course.model import LabInfo
from grader.course.stored import taken_apart
from grader.publish.files import ENGINE, Files, in_package, licence
from grader.publish.handout import solved_labs, students_package
from grader.publish.notebooks import stub_notebook
from grader.publish.pages import pages
from grader.site import jupyter, python

_HERE = Path(__file__).parent


def site_files(
    course: AuthoredCourse, labs: Sequence[LabInfo], solved_through: LabInfo | None
) -> Files:
    solved = solved_labs(course, labs, solved_through)
    editor, kernel = jupyter.editor()  # what needs the network comes first, to fail early
    runtime, libraries = python.runtime(), python.libraries()
    package = dict(students_package(course, labs[-1], solved, {}))
    package[in_package(STORED_KEY)], tasks = taken_apart(package[in_package(STORED_KEY)])
    stubs = {lab.notebook: stub_notebook(course, lab) for lab in labs}
    given = {**stubs, **pages()}
    for lab in solved:
        given[f"{SOLUTIONS_FOLDER}/{lab.notebook}"] = notebook_text(course, lab, True).encode()
    scripts = {path.name: path.read_bytes() for path in sorted((_HERE / "scripts").glob("*.*"))}

    app = {**editor, **{f"checks/{name}": data for name, data in tasks.items()}}

    def add(kind: str, files: Files) -> str:
        digest = _digest(files.values())
        app.update({f"{kind}/{digest}/{name}": data for name, data in files.items()})
        return f"{kind}/{digest}"

    def add_one(kind: str, name: str, data: bytes) -> str:
        return f"{add(kind, {name: data})}/{name}"

    manifest = {
        "labs": [
            _listed(course, lab, stubs) | {"needed": lab in course.needed_by(labs[-1])}
            for lab in course.labs.values()
            if lab.id <= labs[-1].id
        ],
        "given": {
            path: add_one("given", PurePosixPath(path).name, data) for path, data in given.items()
        },
        "scripts": add("scripts", scripts),
        "editor": f"{jupyter.SCRIPT}?{_digest([editor[jupyter.SCRIPT]])}",
        "kernel": kernel,
        "python_version": json.loads(runtime["pyodide-lock.json"])["info"]["python"],
        "pyodide": add("python", runtime),
        "archives": [
            add_one("python", "libraries.bin", python.archive(libraries)),
            add_one("python", "attnlab.bin", python.archive(python.with_bytecode(package))),
        ],
        "key_folder": in_package(STORED_KEY.parent),
        "checks": list(tasks),
    }
    app["site.json"] = json.dumps(manifest, indent=1).encode()
    app["index.html"], app["isolation.js"] = _page("lab.html"), _page("isolation.js")
    return {
        "index.html": _page("front.html"),
        **licence(),
        **{f"lab/{name}": data for name, data in app.items()},
    }


def _listed(course: AuthoredCourse, lab: LabInfo, stubs: Files) -> dict[str, Any]:
    """A lab before those released is listed too, since the student's work on it is still used."""
    points = course.settings.points_of(course, lab.id)
    stub = stubs.get(lab.notebook)
    return {
        "id": lab.id,
        "heading": lab.heading,
        "notebook": lab.notebook,
        "optional": lab.optional,
        "tasks": {name: most for name, most in points.items() if most or name not in lab.extras},
        "lesson": stub and json.loads(stub)["metadata"][VERSION],
    }


def _digest(contents: Iterable[bytes]) -> str:
    return hashlib.sha256(b"".join(contents)).hexdigest()[:12]


def _page(name: str) -> bytes:
    loader = jinja2.FileSystemLoader([_HERE / "templates", ENGINE / "report" / "templates"])
    return jinja2.Environment(loader=loader, autoescape=True).get_template(name).render().encode()
