"""Each peer's folder for a class, its commands, and how to read the scores that it gave."""

import csv
import json
import shutil
from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path

from benchmarks.measuring import Command, run
from benchmarks.peers.assignment import (
    Cell,
    check_of,
    code_cell,
    install_checks,
    points,
    write,
    write_notebook,
)

PACKAGES = ["nbgrader", "otter-grader", "pytest-xdist", "nbclient"]

_HERE = Path(__file__).parent


class Peer(ABC):
    name: str
    self_check_name: str

    def __init__(self, folder: Path, answers: Mapping[str, str], seed: int, workers: int) -> None:
        """`answers` holds each student's code. Setting up is never timed."""
        self.folder, self.answers, self.workers = folder, answers, min(workers, len(answers))
        self._environment = install_checks(folder / "checks", seed)
        self._set_up()

    def _command(self, *words: object, exit_codes: tuple[int, ...] = (0,)) -> Command:
        return Command(words, self.folder, exit_codes, self._environment)

    @abstractmethod
    def _set_up(self) -> None: ...

    @abstractmethod
    def grade(self) -> list[Command]:
        """To be run side by side."""

    @abstractmethod
    def scores(self) -> dict[str, float]: ...

    @abstractmethod
    def self_check(self) -> Command:
        """What a student types, in a class of one."""

    @abstractmethod
    def says_passed(self, output: str) -> bool:
        """Of the self-check."""


class Nbgrader(Peer):
    """It has no parallel mode, so each worker gets a course and a gradebook of its own."""

    name, self_check_name = "nbgrader", "`nbgrader validate`"

    def _set_up(self) -> None:
        first = self.folder / "0"
        write_notebook(first / "source/lab/lab.ipynb", self._cells(""))
        write(first / "nbgrader_config.py", "import lean_kernel\nc.merge(lean_kernel.settings())")
        run(self._in_course(0, "generate_assignment", "lab"))
        for worker in range(1, self.workers):
            shutil.copytree(first, self.folder / str(worker))
        released = json.loads((first / "release/lab/lab.ipynb").read_bytes())
        for number, (student, code) in enumerate(self.answers.items()):
            released["cells"][0]["source"] = code
            path = f"{number % self.workers}/submitted/{student}/lab/lab.ipynb"
            write(self.folder / path, json.dumps(released))

    def _cells(self, code: str) -> list[Cell]:
        plain = {"schema_version": 3, "grade": False, "solution": False, "locked": False}
        test = plain | {"grade": True, "locked": True}
        return [code_cell(code, nbgrader=plain | {"grade_id": "answers", "solution": True})] + [
            code_cell(check_of(name), nbgrader=test | {"grade_id": name, "points": worth})
            for name, worth in points().items()
        ]

    def _in_course(self, worker: int, *words: str) -> Command:
        command = self._command("nbgrader", *words)
        return command._replace(folder=self.folder / str(worker))

    def grade(self) -> list[Command]:
        return [self._in_course(worker, "autograde", "lab") for worker in range(self.workers)]

    def scores(self) -> dict[str, float]:
        run(*(self._in_course(worker, "export") for worker in range(self.workers)))
        return {
            row["student_id"]: float(row["score"])
            for path in self.folder.glob("*/grades.csv")
            for row in csv.DictReader(path.read_text().splitlines())
        }

    def self_check(self) -> Command:
        return self._in_course(0, "validate", "submitted/*/lab/lab.ipynb")

    def says_passed(self, output: str) -> bool:
        return "Success!" in output


class Otter(Peer):
    name, self_check_name = "otter-grader", "`otter check`"

    def _set_up(self) -> None:
        shutil.copy(_HERE / "otter_pool.py", self.folder)
        for name, worth in points().items():
            write(
                self.folder / f"tests/{name}.py",
                f"from otter.test_files import test_case\nOK_FORMAT = False\nname = {name!r}\n"
                f"@test_case(points={worth})\ndef test({name}):\n    {check_of(name)}\n",
            )
        for student, code in self.answers.items():
            write_notebook(self.folder / f"submitted/{student}.ipynb", [code_cell(code)])

    def grade(self) -> list[Command]:
        return [self._command("python", "otter_pool.py", self.workers)]

    def scores(self) -> dict[str, float]:
        return dict(json.loads((self.folder / "scores.json").read_bytes()))

    def self_check(self) -> Command:
        return self._command("otter", "check", *self.folder.glob("submitted/*"))

    def says_passed(self, output: str) -> bool:
        return "All tests passed!" in output


class PytestNbclient(Peer):
    name, self_check_name = "pytest-xdist with nbclient", "pytest with nbclient"

    def _set_up(self) -> None:
        shutil.copy(_HERE / "nbclient_tests.py", self.folder)
        (self.folder / "scores").mkdir()
        tests = [code_cell(check_of(name), points=worth) for name, worth in points().items()]
        for student, code in self.answers.items():
            write_notebook(self.folder / f"submitted/{student}.ipynb", [code_cell(code), *tests])

    def _pytest(self, *options: object) -> Command:
        lean = ["-q", "--tb=no", "--disable-plugin-autoload", "-pno:cacheprovider"]
        return self._command("pytest", "nbclient_tests.py", *lean, *options, exit_codes=(0, 1))

    def grade(self) -> list[Command]:
        return [self._pytest("-p", "xdist", "-n", self.workers)]

    def scores(self) -> dict[str, float]:
        return {path.name: float(path.read_text()) for path in self.folder.glob("scores/*")}

    def self_check(self) -> Command:
        return self._pytest()

    def says_passed(self, output: str) -> bool:
        return "1 passed" in output


PEERS: list[type[Peer]] = [Nbgrader, Otter, PytestNbclient]
