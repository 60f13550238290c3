"""JupyterLite's editor and kernel, as they come built in its two wheels."""

import io
import json
import tarfile

from grader.publish.files import Files, unzipped
from grader.wasm.runtime import wheels

SCRIPT = "build/lab/bundle.js"  # which starts the editor

_KERNEL = "@jupyterlite/pyodide-kernel-extension"
_OTHER_APPS = tuple(f"build/{it}/" for it in ("consoles", "edit", "notebooks", "repl", "tree"))
_ENGLISH = {"en": {"displayName": "English", "nativeName": "English"}}
_ASKED_FOR = {  # by the editor, although there is nothing to say in them
    "api/translations/all.json": json.dumps({"data": _ENGLISH}).encode(),
    "api/translations/en.json": b'{"data": {}}',
    "build/schemas/all_federated.json": b"[]",
    "extensions/attnlab/empty.js": b"",
}


def editor() -> tuple[Files, dict[str, str]]:
    """Its files, and how its configuration lists the kernel."""
    core, kernel = map(unzipped, _wheels())
    [app] = (data for name, data in core.items() if name.endswith(".tgz"))
    files = dict(_ASKED_FOR)
    with tarfile.open(fileobj=io.BytesIO(app)) as archive:
        for member in archive:
            name = member.name.removeprefix("package/")
            is_used = name.startswith("build/") and not name.startswith(_OTHER_APPS)
            if is_used and not name.endswith(".map") and (file := archive.extractfile(member)):
                files[name] = file.read()
    for name, data in kernel.items():
        if (path := name.partition("/labextensions/")[2]) and not path.endswith((".map", ".whl")):
            files[f"extensions/{path}"] = data
    for name, data in {**core, **kernel}.items():
        if "LICENSE" in name:
            files[f"licenses/{name.partition('-')[0]}.txt"] = data
    built = json.loads(files[f"extensions/{_KERNEL}/package.json"])["jupyterlab"]["_build"]
    return files, {"name": _KERNEL, **built}


def kernel_modules() -> Files:
    """The kernel's Python side, and its imitation of ipykernel."""
    return {
        name: data
        for path, wheel in unzipped(_wheels()[1]).items()
        if path.rpartition("/")[2].startswith(("pyodide_kernel-", "ipykernel-"))
        for name, data in unzipped(wheel).items()
    }


def _wheels() -> list[bytes]:
    return [path.read_bytes() for path in wheels("jupyterlite")]
