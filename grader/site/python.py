"""The site's Python: Pyodide, the libraries and their bytecode.

Compiling at every start would take most of a student's wait. Only Pyodide can write its bytecode,
so it runs here once, under Deno.
"""

import gzip
import hashlib
import json
import os
import re
import shutil
import subprocess
import tempfile
from functools import cache
from pathlib import Path

from grader.publish.files import ENGINE, Files, unzipped, zipped
from grader.site.jupyter import kernel_modules
from grader.wasm.runtime import PYODIDE_VERSION, NoRuntime, cached, deno, pyodide, wheels

_HERE = Path(__file__).parent
_STANDARD_LIBRARY = "python_stdlib.zip"
_UNUSED = re.compile(r"/tests/|^numpy/f2py/|-linux-gnu\.so$|\.(pyi|pxd|c|h|a)$")
_IMPORT = re.compile(rb"^ *(?:import|from) (?!grader)(\w[\w.]*)", re.MULTILINE)
_STUDENTS_PARTS = ("base", "course", "diagnose", "judge", "kit", "live", "locate", "read", "run")


def runtime() -> Files:
    """Pyodide's files, as scripts/python.js loads them. It is told of no package to look for."""

    def read(name: str) -> bytes:
        return (pyodide() / name).read_bytes()

    lock = json.loads(read("pyodide-lock.json")) | {"packages": {}}
    modules = unzipped(read(_STANDARD_LIBRARY))
    return {
        "pyodide.js": read("pyodide.mjs"),
        "pyodide.asm.js": read("pyodide.asm.mjs"),
        "pyodide.asm.wasm.bin": _gzipped(read("pyodide.asm.wasm")),
        "pyodide-lock.json": json.dumps(lock).encode(),
        "package.json": read("package.json"),  # which names its licence and its source
        _STANDARD_LIBRARY: zipped({**modules, **_in_folder("standard", _library_bytecode())}),
    }


def libraries() -> Files:
    return {**_library_files(), **_in_folder("added", _library_bytecode())}


def with_bytecode(package: Files) -> Files:
    modules = {name: data for name, data in package.items() if name.endswith(".py")}
    return {**package, **_in_folder("added", _compiled(modules, "compile_all()"))}


def archive(files: Files) -> bytes:
    """Gzipped: a line of JSON with each file's size, and then the files. See scripts/python.js."""
    sizes = json.dumps([[name, len(data)] for name, data in files.items()]).encode()
    return _gzipped(b"".join([sizes, b"\n", *files.values()]))


def _gzipped(data: bytes) -> bytes:
    return gzip.compress(data, compresslevel=6, mtime=0)


@cache
def _library_files() -> Files:
    paths = [*wheels("base"), *wheels("ipython"), *wheels("nbformat"), *wheels("site")]
    paths += wheels("markupsafe", platform="manylinux_2_28_x86_64")
    files = dict(kernel_modules())
    for path in paths:
        files |= unzipped(path.read_bytes())
    return {name: data for name, data in files.items() if not _UNUSED.search(name)}


@cache
def _library_bytecode() -> Files:
    """Of the modules that a session loads. All of them would add several megabytes."""
    sources = (path for part in _STUDENTS_PARTS for path in (ENGINE / part).rglob("*.py"))
    names = {name.decode() for path in sources for name in _IMPORT.findall(path.read_bytes())}
    return _compiled(_library_files(), f"compile_used({sorted(names)})")


def _in_folder(folder: str, files: Files) -> Files:
    top = f"{folder}/"
    return {name.removeprefix(top): data for name, data in files.items() if name.startswith(top)}


def _compiled(files: Files, call: str) -> Files:
    """What a function of inside/compiling.py gives, in a Pyodide that has these files."""
    program = f"{(_HERE / 'inside' / 'compiling.py').read_text('utf-8')}\n{call}"

    def make(folder: Path) -> None:
        with tempfile.TemporaryDirectory() as scratch:
            Path(scratch, "given.zip").write_bytes(zipped(files))
            Path(scratch, "program.py").write_text(program, encoding="utf-8")
            _run_pyodide(scratch)
            shutil.move(Path(scratch, "bytecode.zip"), folder)

    content = hashlib.sha256(b"".join([" ".join(files).encode(), *files.values()])).hexdigest()
    folder = cached("bytecode", f"{PYODIDE_VERSION} {content} {program}", make)
    return unzipped((folder / "bytecode.zip").read_bytes())


def _run_pyodide(folder: str) -> None:
    command: list[str | Path] = [deno(), "run", "--no-config", "--no-remote", "--no-prompt"]
    command += ["--allow-read", "--allow-write=.", _HERE / "compile.mjs", pyodide()]
    settings = {"DENO_DIR": folder, "NO_COLOR": "1", "DENO_NO_UPDATE_CHECK": "1"}
    done = subprocess.run(
        command, cwd=folder, env=os.environ | settings, capture_output=True, errors="replace"
    )
    if done.returncode:
        raise NoRuntime(f"Pyodide could not compile the site's modules:\n{done.stderr[-1500:]}")
