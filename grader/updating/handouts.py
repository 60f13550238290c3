"""Reads a hand-out, and installs it in the place of the one in this environment."""

import importlib
import io
import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import zipfile
import zlib
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from importlib.util import find_spec
from itertools import count
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from grader.base.folders import STORED_KEY, first_free, move
from grader.base.verdicts import InputError
from grader.course.editions import PAST_MARKS
from grader.course.stored import with_later_labs
from grader.publish.files import Files, in_package
from grader.publish.notebooks import STORED_NOTEBOOKS
from grader.publish.wheel import Wheel, sealed

_WHEEL = re.compile(r"attnlab-([\w.+]+)-py3-none-any( ?\(\d+\))?\.whl")
_PINNED = re.compile(r"^attnlab==(\S+)", re.MULTILINE)
_MAX_BYTES = 500 * 2**20


class Handout(NamedTuple):
    version: str
    files: Files  # of its wheel

    @property
    def lessons(self) -> dict[str, bytes]:
        """The stub notebooks, by file name."""
        folder = in_package(STORED_NOTEBOOKS)
        paths = (PurePosixPath(name) for name in sorted(self.files) if name.startswith(folder))
        return {it.name: self.files[str(it)] for it in paths if it.suffix == ".ipynb"}

    @property
    def past_marks(self) -> list[str]:
        return self.files.get(in_package(STORED_NOTEBOOKS / PAST_MARKS), b"").decode().split()


def read_handout(path: Path) -> Handout:
    """From its folder, a zip of that, or its .whl file."""
    try:
        if path.is_dir():
            wheels = [*path.glob("*.whl")] or [*path.glob("*/*.whl")]
            beside = {it.with_name("requirements.txt") for it in wheels}
            found = {str(it): it.read_bytes() for it in [*wheels, *beside] if it.is_file()}
        elif path.suffix.lower() == ".whl":
            found = {path.name: path.read_bytes()}
        else:
            found = _unzipped(path, (".whl", "requirements.txt"))
        number, data = _chosen_wheel(path, found)
        handout = Handout(number, _unzipped(io.BytesIO(data), ("",)))
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        advice = "If it is a hand-out, download it again."
        raise InputError(f"{path} cannot be unzipped: {error}. {advice}") from error
    if not handout.lessons:
        raise InputError(f"{path} holds attnlab, but it is no hand-out: it has no notebooks.")
    return handout


def _unzipped(file: Path | io.BytesIO, endings: tuple[str, ...]) -> dict[str, bytes]:
    with zipfile.ZipFile(file) as archive:
        entries = [it for it in archive.infolist() if it.filename.endswith(endings)]
        if sum(it.file_size for it in entries) > _MAX_BYTES:
            raise InputError(f"That is no hand-out: it holds over {_MAX_BYTES // 2**20} MB.")
        return {it.filename: archive.read(it) for it in entries}


def _chosen_wheel(path: Path, found: dict[str, bytes]) -> tuple[str, bytes]:
    """A correction unzipped over a hand-out leaves two wheels. requirements.txt names the new."""
    named = ((_WHEEL.fullmatch(Path(name).name), data) for name, data in found.items())
    wheels = {match[1]: data for match, data in named if match}
    texts = [data.decode(errors="replace") for name, data in found.items() if name.endswith(".txt")]
    pinned = set(_PINNED.findall("\n".join(texts))).intersection(wheels) or set(wheels)
    if not pinned:
        raise InputError(f"{path} is no hand-out: it holds no attnlab-....whl file.")
    if len(pinned) > 1:
        raise InputError(f"{path} holds several hand-outs. Name the folder or the zip of one.")
    [number] = pinned
    return number, wheels[number]


def installed_version() -> str:
    importlib.invalidate_caches()
    try:
        return version("attnlab")
    except PackageNotFoundError:
        return ""


def install(handout: Handout) -> None:
    """Labs that only the present hand-out knows keep their checks, as after a correction to one."""
    key = in_package(STORED_KEY)
    files = {**handout.files, key: with_later_labs(handout.files[key], STORED_KEY.read_bytes())}
    wheel = Wheel(handout.version, sealed(files, handout.version))
    if find_spec("pip") is None and (uv := shutil.which("uv")):  # whose environments have no pip
        command = [uv, "pip", "install", "--python", sys.executable]
    else:
        command = [sys.executable, "-m", "pip", "install", "--disable-pip-version-check"]
    _make_own_program_removable()
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, wheel.file_name)).write_bytes(wheel.data)
        subprocess.run([*command, "--quiet", str(path)], check=False)
    if installed_version() != handout.version:
        raise InputError(
            "Your notebooks are safe, but the new checks could not be installed, for the reason "
            "above. Quit JupyterLab, make sure that you are online, and run this again."
        )


def _make_own_program_removable() -> None:
    """Windows lets a running program be renamed but not removed, so a copy takes its place.

    If that fails, so would pip, but only after it had removed the rest of attnlab.
    """
    program = Path(sysconfig.get_path("scripts"), "attnlab.exe")
    if program.exists():
        for earlier in program.parent.glob("attnlab.old-*"):
            with suppress(OSError):  # it is still running
                earlier.unlink()
        copy = Path(shutil.copy(program, program.with_suffix(".new")))
        move(program, first_free(program.with_suffix(f".old-{it}") for it in count(1)))
        move(copy, program)
