"""Students' processes in WebAssembly: Pyodide under Deno, on any operating system.

A snapshot takes the place of template.py's warm process. Each notebook gets a new Deno.
"""

import json
import os
import shutil
import subprocess
import tempfile
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import grader
from grader.base.folders import PUBLIC, public_folders
from grader.run.limits import CRASHED, OUT_OF_STACK, Limits
from grader.wasm import PYODIDE_PYTHON, runtime

_SCRIPT = Path(__file__).with_name("guest.mjs")

# The guest is the Python inside Pyodide. These paths are in its own file system.
_GUEST_LIBRARY = "/lib/python{}.{}".format(*PYODIDE_PYTHON)
_WHEELS_FOLDER = "added-packages"  # not site-packages, which Pyodide goes through at each start
_GUEST_ENVIRONMENT = {
    "HOME": "/home/student",
    "TMPDIR": "/home/student",
    "IPYTHONDIR": "/tmp",
    "PYTHONPATH": f"{_GUEST_LIBRARY}:{_GUEST_LIBRARY}/{_WHEELS_FOLDER}",
}

_DENO_OPTIONS = [
    "--permission-set",  # it may do only what its config file allows,
    "--no-prompt",  # and asks for no more
    "--no-remote",
    "--no-npm",
    "--no-lock",
    # Most processes end before optimising their code would pay, so V8 is told to wait longer.
    "--v8-flags=--wasm-tiering-budget=200000000",
]
# Every other compiled module of NumPy is linked at each start.
_UNUSED_EXTENSIONS = ("_tests.", "_simd.", "lapack_lite.")


class Snapshot:
    """The memory of a Python that has `libraries` loaded. It never saw a notebook or a key."""

    def __init__(
        self, folder: str, libraries: Sequence[str], environment: Mapping[str, str]
    ) -> None:
        """Raises NoRuntime if the runtime cannot be fetched or does not start."""
        self._folder = Path(tempfile.mkdtemp(dir=folder))
        packages = _unpacked_library()
        self._job = {  # what guest.mjs is told at every start
            "runtime": str(runtime.pyodide()),
            "runtimeUrl": runtime.pyodide().as_uri(),
            "packages": str(packages),
            "packagesAt": _GUEST_LIBRARY,
            "extensions": _extensions_in(packages),
            "snapshot": str(self._folder / "snapshot"),
            "environment": {**environment, **_GUEST_ENVIRONMENT},
        }
        self._deno = str(runtime.deno())
        self._readable = [runtime.pyodide(), packages, self._folder]
        self._take(libraries, packages)

    def _take(self, libraries: Sequence[str], packages: Path) -> None:
        """Only this Deno may write: the snapshot, and bytecode beside the packages."""
        _copy_code(code := self._folder / "code")
        command = self._command([], [packages, self._folder], code=str(code), libraries=libraries)
        try:
            made = subprocess.run(
                command, stdin=subprocess.DEVNULL, capture_output=True, **self.options
            )
        except OSError as error:
            raise runtime.NoRuntime(f"Deno does not start: {error}") from error
        if made.returncode:
            lines = made.stderr.decode(errors="replace").splitlines()
            said = [line[:200] for line in lines if line.strip() and not line.startswith(" ")]
            raise runtime.NoRuntime(f"Pyodide does not start: {' '.join(said[-5:])}")
        shutil.rmtree(code)

    @property
    def options(self) -> dict[str, Any]:
        """For `subprocess`."""
        # Deno's own stores need no permission. Below a plain file, none can be made.
        stores = dict.fromkeys(["DENO_DIR", "TMPDIR", "TMP", "TEMP"], str(_SCRIPT / "none"))
        stores |= dict.fromkeys(["HOME", "USERPROFILE"], str(self._folder))
        needed = {name: os.environ[name] for name in ["SYSTEMROOT"] if name in os.environ}
        settings = {"NO_COLOR": "1", "DENO_NO_UPDATE_CHECK": "1", "DENO_NO_PACKAGE_JSON": "1"}
        return {"cwd": self._folder, "env": stores | needed | settings}

    def command(self, files: Mapping[str, bytes], scratch: str, limits: Limits) -> list[str]:
        """Starts a student's process, which gets a copy of the files by way of `scratch`."""
        # By number, since Windows refuses names such as aux.py, and macOS takes a.py for A.py.
        for number, data in enumerate(files.values()):
            Path(scratch, str(number)).write_bytes(data)
        Path(scratch, "names").write_bytes(json.dumps(list(files)).encode())
        caps = {"memoryBytes": limits.memory_mb * 2**20, "diskMb": limits.disk_mb}
        codes = {"crashCode": CRASHED, "stackCode": OUT_OF_STACK}
        return self._command([Path(scratch)], [], scratch=scratch, **caps, **codes)

    def _command(self, also_readable: list[Path], writable: list[Path], **job: Any) -> list[str]:
        """The permissions go in a file, since on the command line a path cannot hold a comma."""
        allowed = {"read": self._readable + also_readable, "write": writable}
        settings = self._folder / "deno.json"
        permissions = {kind: _spellings(folders) or False for kind, folders in allowed.items()}
        settings.write_bytes(json.dumps({"permissions": {"default": permissions}}).encode())
        script = [str(_SCRIPT), json.dumps(self._job | job)]
        return [self._deno, "run", *_DENO_OPTIONS, f"--config={settings}", *script]


def _spellings(folders: list[Path]) -> list[str]:
    """A folder that is reached through a link has two, as macOS's /var and /private/var."""
    return sorted({str(name) for folder in folders for name in (folder, folder.resolve())})


def _extensions_in(packages: Path) -> list[str]:
    paths = (it.relative_to(packages).as_posix() for it in packages.rglob("*.so"))
    return sorted(it for it in paths if not any(part in it for part in _UNUSED_EXTENSIONS))


def _unpacked_library() -> Path:
    """The standard library and the others, as plain files: in a zip, no bytecode can be kept."""
    wheels = [it for name in ("base", "ipython", "nbformat") for it in runtime.wheels(name)]
    standard = runtime.pyodide() / "python_stdlib.zip"

    def unpack(folder: Path) -> None:
        for path in [standard, *wheels]:
            with zipfile.ZipFile(path) as archive:
                archive.extractall(folder if path == standard else folder / _WHEELS_FOLDER)
        for name in ("lib-dynload", "site-packages"):  # which Pyodide would try to make
            (folder / name).mkdir(exist_ok=True)
        zipfile.ZipFile(folder / "empty.zip", "w").close()

    recipe = " ".join(map(str, [_WHEELS_FOLDER, standard, *wheels]))
    return runtime.cached("sandbox", recipe, unpack)


def _copy_code(folder: Path) -> None:
    """The engine with the course's public modules, and without the key that a hand-out holds."""
    sources = {Path(grader.__file__).parent: ""}
    sources |= {Path(it): kind for kind in PUBLIC for it in reversed(public_folders(kind))}
    for source, kind in sources.items():
        for path in source.rglob("*") if source.is_dir() else ():
            is_wanted = path.suffix == ".py" or (kind and "__pycache__" not in path.parts)
            target = folder / "grader" / kind / path.relative_to(source)
            if path.is_file() and is_wanted and not (kind and path == source / "__init__.py"):
                target.parent.mkdir(parents=True, exist_ok=True)
                target.write_bytes(path.read_bytes())
