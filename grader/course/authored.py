"""The course as written in `solutions/`: one package for each lab."""

import hashlib
import importlib
import inspect
import pkgutil
from collections.abc import Mapping, Sequence
from importlib.util import find_spec
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

import grader
from grader.authoring import Lab, Mistake, Rewrite, Task
from grader.course.drawing import draw_key
from grader.course.key import TaskKey
from grader.course.model import Course, FunctionInfo, LabInfo
from grader.course.reference import Reference
from grader.course.source import Source, sources_of
from grader.results import InputError


class AuthoredCourse(Course):
    def __init__(self) -> None:
        package = importlib.import_module("solutions")
        self.folder = Path(package.__path__[0])
        self.authored: dict[str, Lab] = {}
        self._packages: dict[str, str] = {}
        self._modules: dict[str, ModuleType] = {}
        for found in pkgutil.iter_modules(package.__path__):
            if found.ispkg and find_spec(f"solutions.{found.name}.tasks"):
                lab = importlib.import_module(f"solutions.{found.name}.tasks").lab
                self.authored[lab.id], self._packages[lab.id] = lab, found.name
        self.authored = dict(sorted(self.authored.items()))
        functions = [info for lab in self.authored.values() for info in self._functions(lab)]
        labs = [
            LabInfo(
                lab.id,
                lab.slug,
                lab.title,
                [info.name for info in functions if info.lab == lab.id and info.is_task],
                lab.quiz,
                lab.independent_of,
            )
            for lab in self.authored.values()
        ]
        super().__init__(labs, functions, Reference(self._modules, self._text_of))

    def _functions(self, lab: Lab) -> list[FunctionInfo]:
        functions = []
        for module in lab.reference:
            for name, value in vars(module).items():
                if isinstance(value, FunctionType) and value.__module__ == module.__name__:
                    if name in self._modules:
                        raise InputError(f"Two reference functions are named {name}.")
                    self._modules[name] = module
                    functions.append(_describe(value, lab))
        return functions

    def _key(self, name: str, seed: int) -> TaskKey:
        return draw_key(self, name, seed)

    def _text_of(self, name: str) -> str:
        source = self.source(name)
        return source.with_body(source.body)

    def source(self, name: str) -> Source:
        return sources_of(self._modules[name])[name]

    def task(self, name: str) -> Task:
        return self.authored[self.functions[name].lab].tasks[name]

    def mistakes(self, name: str) -> Sequence[Mistake]:
        return list(self._table(name, "mistakes").get(name, ()))

    def variants(self, name: str) -> Sequence[Rewrite]:
        return list(self._table(name, "variants").get(name, ()))

    def equivalents(self, name: str) -> Mapping[str, str]:
        return dict(self._table(name, "equivalents").get(name, {}))

    def _table(self, name: str, kind: str) -> Any:
        package = self._packages[self.functions[name].lab]
        if find_spec(f"solutions.{package}.{kind}") is None:
            return {}
        table = getattr(importlib.import_module(f"solutions.{package}.{kind}"), kind.upper())
        if unknown := table.keys() - self.labs[self.functions[name].lab].tasks:
            raise InputError(f"solutions/{package}/{kind}.py names no task: {min(unknown)}.")
        return table

    def lesson(self, lab: str) -> Path:
        return self.folder / self._packages[lab] / "lesson.md"

    def fingerprint(self) -> str:
        """Changes whenever a grade might: with the course, or with the engine."""
        digest = hashlib.sha256()
        for folder in (self.folder, Path(grader.__file__).parent):
            for path in sorted(folder.rglob("*.py")):
                digest.update(path.read_bytes())
        return digest.hexdigest()[:16]


def _describe(function: FunctionType, lab: Lab) -> FunctionInfo:
    parameters = inspect.signature(function).parameters
    defaults = {key: it.default for key, it in parameters.items() if it.default is not it.empty}
    task = lab.tasks.get(function.__name__)
    points, returns = (task.points, task.returns) if task else (None, {})
    return FunctionInfo(function.__name__, lab.id, list(parameters), defaults, points, returns)
