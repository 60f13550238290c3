"""The libraries that a lesson imports, in its own cells or through the kit. Nothing is run."""

import ast
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from importlib.util import resolve_name
from pathlib import Path
from typing import TypeAlias

from grader.base.folders import PUBLIC
from grader.course.authored import AuthoredCourse
from grader.course.directives import lesson_cells
from grader.course.material import LESSON
from grader.course.model import LabInfo

_Code: TypeAlias = tuple[ast.AST, Path, str]  # with its file and its package

_ENGINE = Path(__file__).parents[1]
_PLOTTING_MAGIC = re.compile(r"^%(?:matplotlib|pylab)\b.*", re.MULTILINE)
_IPYTHON_LINE = re.compile(r"^([ \t]*)[%!].*", re.MULTILINE)


def imported_by(course: AuthoredCourse, lab: LabInfo) -> dict[str, Path]:
    """Each library outside Python's own, by the name that imports it, with a file that does so.

    A function or class of the kit counts only if code that counts has its name.
    """
    waiting: list[_Code] = []  # it counts, and has not been read yet
    for cell in lesson_cells(course, lab, worked=True):
        with suppress(SyntaxError):  # a lesson may show one
            code = _PLOTTING_MAGIC.sub("import matplotlib", cell.source * (cell.kind == "code"))
            parsed = ast.parse(_IPYTHON_LINE.sub(r"\1pass", code))
            waiting.append((parsed, course.file_of(lab.id) / LESSON, "__main__"))
    unnamed: dict[str, list[_Code]] = defaultdict(list)
    named, opened, found = set[str](), set[str](), dict[str, Path]()
    while waiting:
        tree, file, package = waiting.pop()
        named.update(_names_in(tree))
        for module in set(_modules_in(tree, package)) - opened:
            opened.add(module)
            found.setdefault(module.partition(".")[0], file)
            if path := _public_file(course, module):
                inside = module if path.stem == "__init__" else module.rpartition(".")[0]
                for node in _parsed(path.read_bytes()).body:
                    if isinstance(node, ast.FunctionDef | ast.ClassDef):
                        unnamed[node.name].append((node, path, inside))
                    else:
                        waiting.append((node, path, inside))
        for name in named & unnamed.keys():
            waiting += unnamed.pop(name)
    ours = {*sys.stdlib_module_names, "__main__", "grader"}
    return {name: found[name] for name in sorted(found.keys() - ours)}


@lru_cache(256)
def _parsed(source: bytes) -> ast.Module:
    return ast.parse(source)


def _public_file(course: AuthoredCourse, module: str) -> Path | None:
    top, *parts = module.split(".")
    if top != "grader" or len(parts) < 2 or parts[0] not in PUBLIC:
        return None
    stems = [folder.joinpath(*parts) for folder in (*course.folders, _ENGINE)]
    paths = (path for stem in stems for path in (stem / "__init__.py", stem.with_suffix(".py")))
    return next(filter(Path.is_file, paths), None)


def _names_in(tree: ast.AST) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Name):
            yield node.id
        elif isinstance(node, ast.Attribute):
            yield node.attr
        elif isinstance(node, ast.alias) and node.asname:
            yield node.name


def _modules_in(node: ast.AST, package: str) -> Iterator[str]:
    """Those that it may import, unless it catches the error of their absence."""
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        module = resolve_name("." * node.level + (node.module or ""), package)
        yield from (module, *(f"{module}.{alias.name}" for alias in node.names))
    optional = []
    if isinstance(node, ast.Try):
        caught = {name for it in node.handlers if it.type for name in _names_in(it.type)}
        optional = node.body if caught & {"ImportError", "ModuleNotFoundError"} else []
    for child in ast.iter_child_nodes(node):
        if child not in optional:
            yield from _modules_in(child, package)
