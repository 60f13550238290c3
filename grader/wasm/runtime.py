"""Fetches the pinned runtime once, into the user's cache folder.

pip and Deno do the fetching, so their own settings choose the index, the proxy and certificates.
"""

import hashlib
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from filelock import FileLock
from platformdirs import user_cache_path

from grader.base.folders import move
from grader.base.verdicts import InputError

PYODIDE_VERSION = "314.0.8"
CACHE_VARIABLE = "ATTNLAB_CACHE"

_PYODIDE_INTEGRITY = (
    "sha512-74Wq1kXOC+CCEzAfxuRAO701nAcCMLjf8NrwvWpu8S41"
    "dVMXwXmLQ05dYB+F4e46AdnGo0oq7YHSVUpHsoarLQ=="
)
_PINS = Path(__file__).with_name("pins")  # requirements files, with hashes


class NoRuntime(InputError):
    pass


def deno() -> Path:
    """The program."""
    return next(it for it in installed("deno").glob("*/deno*") if it.name in ("deno", "deno.exe"))


def pyodide() -> Path:
    """The folder of Pyodide's npm package."""

    def fetch(folder: Path) -> None:
        specifier, package = f"npm:pyodide@{PYODIDE_VERSION}", f"pyodide@{PYODIDE_VERSION}"
        lock = {  # it lists none of the package's dependencies, which only Node needs
            "version": "5",
            "specifiers": {specifier: PYODIDE_VERSION},
            "npm": {package: {"integrity": _PYODIDE_INTEGRITY}},
        }
        (folder / "deno.lock").write_text(json.dumps(lock), encoding="utf-8")
        settings = {"DENO_DIR": str(folder / "deno"), "NO_COLOR": "1", "DENO_NO_UPDATE_CHECK": "1"}
        settings["DENO_TLS_CA_STORE"] = os.environ.get("DENO_TLS_CA_STORE", "system,mozilla")
        command = [str(deno()), "cache", "--no-config", "--lock=deno.lock", specifier]
        _run("Pyodide", command, cwd=folder, env=os.environ | settings)
        move(next(folder.glob(f"deno/npm/**/pyodide/{PYODIDE_VERSION}")), folder / "package")

    return cached("pyodide", _PYODIDE_INTEGRITY, fetch) / "package"


def wheels(name: str, platform: str = "pyemscripten_2026_0_wasm32") -> list[Path]:
    """Those that pins/NAME.txt lists, for Pyodide's Python."""
    action = ["download", "--platform", platform, "--python-version", "3.14", "--dest"]
    return sorted(_from_index(name, action).glob("*.whl"))


def installed(name: str) -> Path:
    """A folder with the packages that pins/NAME.txt lists, for this machine."""
    return _from_index(name, ["install", "--no-warn-conflicts", "--target"])


def cached(name: str, recipe: str, make: Callable[[Path], None]) -> Path:
    """A folder that `make` has filled, now or for the same `recipe` before. Never half of one."""
    cache = Path(os.environ.get(CACHE_VARIABLE) or user_cache_path("attnlab", False)).absolute()
    folder = cache / f"{name}-{hashlib.sha256(recipe.encode()).hexdigest()[:12]}"
    if not folder.exists():
        try:
            cache.mkdir(parents=True, exist_ok=True)
            with FileLock(f"{folder}.lock"), tempfile.TemporaryDirectory(dir=cache) as unfinished:
                if not folder.exists():  # another process may have made it while we waited
                    (made := Path(unfinished, name)).mkdir()
                    make(made)
                    move(made, folder)
        except OSError as error:
            raise NoRuntime(
                f"The WebAssembly runtime could not be stored in {cache}: {error}. "
                f"Set {CACHE_VARIABLE} to use another folder."
            ) from error
    return folder


def _from_index(name: str, action: list[str]) -> Path:
    pins = _PINS / f"{name}.txt"

    def fetch(folder: Path) -> None:
        options = ["--quiet", "--no-deps", "--only-binary=:all:", "--require-hashes", "-r"]
        _run(f"the {name} packages", [sys.executable, "-m", "pip", *action, folder, *options, pins])

    return cached(name, f"{action} {sys.platform} {pins.read_text('utf-8')}", fetch)


def _run(what: str, command: Sequence[str | Path], **options: Any) -> None:
    print(f"Fetching {what}, for this and later runs.", file=sys.stderr, flush=True)
    done = subprocess.run(
        command, stdin=subprocess.DEVNULL, capture_output=True, errors="replace", **options
    )
    if done.returncode:
        said = "\n  ".join(done.stderr.strip().splitlines()[-6:])
        raise NoRuntime(f"Could not fetch {what}, which takes pip and the network:\n  {said}")
