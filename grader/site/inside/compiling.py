"""Writes bytecode, while a site is built. Each function gives a zip of it.

In the zip, `standard/` adds to the standard library's own zip, and `added/` to site-packages.
"""

import io
import marshal
import site
import sys
import zipfile
from collections.abc import Iterable
from contextlib import suppress
from importlib import import_module
from importlib.util import MAGIC_NUMBER, cache_from_source
from pathlib import Path

_ADDED = Path(site.getsitepackages()[0])
_NEVER_OUTDATED = MAGIC_NUMBER + b"\1\0\0\0" + bytes(8)  # an unchecked hash; see PEP 552
_SESSION = [
    "import numpy as np; np.random.default_rng(0); np.unique([1]); np.median([1]); np.ones(3)",
    "from IPython.display import Code; Code('x', language='python')._repr_html_()",
    "import jinja2, tqdm.auto",
    "1 / 0",
]


def compile_all() -> bytes:
    return _bytecode(map(str, _ADDED.rglob("*.py")))


def compile_used(imported: list[str]) -> bytes:
    """The modules that are loaded by the kernel, a few cells and these imports."""
    shell = import_module("pyodide_kernel").ipython_shell
    sys.stderr = sys.__stderr__  # the kernel's own would swallow an error here
    for cell in _SESSION:
        shell.run_cell(cell)
    for name in imported:
        with suppress(ImportError):
            import_module(name)
    return _bytecode(str(getattr(it, "__file__", "")) for it in list(sys.modules.values()))


def _bytecode(paths: Iterable[str]) -> bytes:
    buffer = io.BytesIO()
    standard = zipfile.ZipFile(next(it for it in sys.path if it.endswith(".zip")))
    with standard, zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for path in sorted({path for path in paths if path.endswith(".py")}):
            if (name := path.removeprefix(f"{standard.filename}/")) != path:
                source, target = standard.read(name), f"standard/{name}c"
            elif Path(path).is_relative_to(_ADDED):
                source = Path(path).read_bytes()
                target = f"added/{Path(cache_from_source(path)).relative_to(_ADDED)}"
            else:
                continue
            code = compile(source, path, "exec", dont_inherit=True)
            archive.writestr(target, _NEVER_OUTDATED + marshal.dumps(code))
    return buffer.getvalue()
