"""A wheel made from the running installation, which need not be a checkout."""

import base64
import hashlib
from collections.abc import Sequence
from importlib.metadata import distribution
from typing import NamedTuple

from grader.publish.files import Files, licence, zipped

_KEPT_FIELDS = ("Name", "Summary", "Requires-Python")
_WHEEL = "Wheel-Version: 1.0\nGenerator: attnlab\nRoot-Is-Purelib: true\nTag: py3-none-any\n"


class Wheel(NamedTuple):
    version: str
    data: bytes

    @property
    def file_name(self) -> str:
        return f"attnlab-{self.version}-py3-none-any.whl"


def make_wheel(files: Files, label: str, required: Sequence[str]) -> Wheel:
    """A wheel that holds `files`, with attnlab's name and commands."""
    ours = distribution("attnlab")
    # pip replaces an installed package only if the version differs, so it follows the content.
    content = hashlib.sha256(f"{_record(files)}{required}".encode()).hexdigest()[:8]
    version = f"{ours.version}+{label}{content}"
    fields = [
        f"{name}: {value}" for name in _KEPT_FIELDS for value in ours.metadata.get_all(name, [])
    ]
    fields += ["Author: the attnlab authors", "License: MIT"]
    fields += [f"Requires-Dist: {each}" for each in required]
    described = {
        "METADATA": "\n".join(["Metadata-Version: 2.1", f"Version: {version}", *fields, ""]),
        "WHEEL": _WHEEL,
        "entry_points.txt": ours.read_text("entry_points.txt") or "",
    }
    info = {name: text.encode() for name, text in described.items()} | dict(licence())
    contents = {**files, **{f"{_info_folder(version)}/{name}": it for name, it in info.items()}}
    return Wheel(version, sealed(contents, version))


def sealed(files: Files, version: str) -> bytes:
    """A wheel's files, zipped with an up-to-date RECORD of them."""
    record = f"{_info_folder(version)}/RECORD"
    listed = {name: data for name, data in files.items() if name != record}
    return zipped({**listed, record: f"{_record(listed)}{record},,\n".encode()})


def _info_folder(version: str) -> str:
    return f"attnlab-{version}.dist-info"


def _record(files: Files) -> str:
    def digest(data: bytes) -> str:
        return base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode().rstrip("=")

    return "".join(f'"{name}",sha256={digest(data)},{len(data)}\n' for name, data in files.items())
