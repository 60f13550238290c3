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
from grader.run.limits import CRASHED, Limits
from grader.wasm import runtime

_SCRIPT = Path(__file__).with_name("guest.mjs")
_HOME = "/home/student"
_PACKAGES = "/packages/site-packages"
_DENO = ["run", "--no-prompt", "--no-remote", "--no-npm", "--no-config", "--no-lock"]
_UNUSED_EXTENSIONS = ("_tests.", "_simd.", "lapack_lite.")


class Snapshot:
    """The memory of a Python that has `libraries` loaded. It never saw a notebook or a key."""

    def __init__(
        self, folder: str, libraries: Sequence[str], environment: Mapping[str, str]
    ) -> None:
        """Raises NoRuntime if the runtime cannot be fetched or does not start."""
        self._folder, packages = Path(tempfile.mkdtemp(dir=folder)), _packages()
        extensions = (it.relative_to(packages).as_posix() for it in packages.rglob("*.so"))
        self._job = {
            "runtime": str(runtime.pyodide()),
            "runtimeUrl": runtime.pyodide().as_uri(),
            "packages": str(packages),
            "packagesAt": _PACKAGES,
            "extensions": sorted(
                it for it in extensions if not any(part in it for part in _UNUSED_EXTENSIONS)
            ),
            "snapshot": str(self._folder / "snapshot"),
            "environment": {**environment, "HOME": _HOME, "TMPDIR": _HOME, "PYTHONPATH": _PACKAGES}
            | dict.fromkeys(["IPYTHONDIR", "MPLCONFIGDIR"], "/tmp"),
        }
        self._deno = str(runtime.deno())
        self._readable = [runtime.pyodide(), packages, self._folder]
        _copy_code(code := self._folder / "code")
        writable = _permission("write", [packages, self._folder])
        command = self._command([writable], code=str(code), libraries=list(libraries))
        try:
            made = subprocess.run(
                command, stdin=subprocess.DEVNULL, capture_output=True, **self.options
            )
        except OSError as error:
            raise runtime.NoRuntime(f"Deno does not start: {error}") from error
        if made.returncode:
            lines = made.stderr.decode(errors="replace").splitlines()
            said = [line[:200] for line in lines if line.strip() and not line.startswith(" ")]
            raise runtime.NoRuntime(f"Pyodide does not start: {' '.join(said[-3:])}")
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

    def command(self, scratch: str, limits: Limits) -> list[str]:
        """Starts a student's process, which gets a copy of the files in `scratch`."""
        caps = {"memoryBytes": limits.memory_mb * 2**20, "diskMb": limits.disk_mb}
        return self._command([], scratch=scratch, crashCode=CRASHED, **caps)

    def _command(self, permissions: list[str], **job: Any) -> list[str]:
        own = [Path(job["scratch"])] if "scratch" in job else []
        permissions = [_permission("read", self._readable + own), *permissions]
        return [
            self._deno,
            *_DENO,
            *permissions,
            str(_SCRIPT),
            json.dumps(self._job | job),
        ]


def _permission(kind: str, folders: Sequence[Path]) -> str:
    """By both names, where a folder is reached through a link. A comma is written twice."""
    names = dict.fromkeys(str(it) for each in folders for it in (each, each.resolve()))
    return f"--allow-{kind}=" + ",".join(name.replace(",", ",,") for name in names)


def _packages() -> Path:
    """One folder with all the libraries."""
    wheels = [it for name in ("base", "ipython", "nbformat") for it in runtime.wheels(name)]

    def unpack(folder: Path) -> None:
        for wheel in wheels:
            with zipfile.ZipFile(wheel) as archive:
                archive.extractall(folder)

    return runtime.cached("sandbox", " ".join(it.name for it in wheels), unpack)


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
