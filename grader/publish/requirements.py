"""What must be installed: for all of attnlab, for a student's commands, and for one lab."""

from collections.abc import Iterable
from importlib.metadata import distribution, packages_distributions

import tomli
from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from grader.base.verdicts import InputError
from grader.course.authored import AuthoredCourse
from grader.course.imports import imported_by
from grader.course.model import LabInfo
from grader.publish.files import ENGINE

# What a student's commands use, whatever the lab.
_FOR_STUDENTS = (
    "click", "ipython", "jinja2", "landlock", "msgpack", "numpy", "psutil", "pyseccomp", "pytest",
    "tomli", "tqdm",
)  # fmt: skip


def requirements(without: tuple[str, ...] = ()) -> list[str]:
    """attnlab's dependencies. In a checkout pyproject.toml decides, as it may have changed."""
    checkout = ENGINE.with_name("pyproject.toml")
    project = tomli.loads(checkout.read_text("utf-8")).get("project") if checkout.exists() else None
    if project and project["name"] == "attnlab":
        listed = project["dependencies"]
    else:
        listed = [each for each in distribution("attnlab").requires or [] if "extra ==" not in each]
    return [each for each in listed if not each.startswith(without)]


def ours_named(*names: str) -> list[str]:
    """Those of attnlab's dependencies, with their versions."""
    wanted = set[str](map(canonicalize_name, names))
    return [each for each in requirements() if _name(each) in wanted]


def required_by_handout(course: AuthoredCourse, labs: Iterable[LabInfo]) -> list[str]:
    needed = (each for lab in labs for each in required_by(course, lab))
    return sorted({*ours_named(*_FOR_STUDENTS), *needed})


def required_by(course: AuthoredCourse, lab: LabInfo) -> list[str]:
    """What the lab declares, and those of attnlab's dependencies that it imports.

    Raises InputError if it imports any other library.
    """
    declared, needed = list(course.declared_by(lab.id)), []
    try:
        names = set(map(_name, declared))
    except InvalidRequirement as error:
        raise InputError(f"Lab {lab.id} `requires` what pip cannot read. {error}") from error
    known = names.union(map(_name, requirements()))
    for module, file in imported_by(course, lab).items():
        packages = [module]
        if canonicalize_name(module) not in known:  # as `PIL` is of pillow
            packages = packages_distributions().get(module, packages)
        if known.isdisjoint(map(canonicalize_name, packages)):
            raise InputError(
                f"{file} imports {module}, which students of lab {lab.id} would not have. In that "
                f'lab\'s lab.py, give the Lab `requires=["{packages[0]}"]`. If the package has '
                "another name, write that, and install it here too."
            )
        needed += ours_named(*packages)
    return declared + needed


def _name(requirement: str) -> str:
    return canonicalize_name(Requirement(requirement).name)
