"""This installation: how to call its Python, and whether its clone has moved on without it."""

import json
import re
import shlex
import sys
from importlib.metadata import distribution
from pathlib import Path
from urllib.parse import urlsplit

from grader.base.verdicts import InputError
from grader.publish.files import ENGINE, Files, package_files


def quoted(word: str) -> str:
    """As it must be typed, in PowerShell on Windows and in sh elsewhere."""
    if sys.platform != "win32":
        return shlex.quote(word)
    return word if re.fullmatch(r"[\w:\\.-]+", word) else "'{}'".format(word.replace("'", "''"))


def python_command() -> str:
    """This Python as it must be typed."""
    typed = quoted(sys.executable)
    return f"& {typed}" if sys.platform == "win32" and typed != sys.executable else typed


def outdated_notice() -> str | None:
    """What to do if the clone has changed since this copy was installed from it, or None."""
    clone = _copied_from()
    if clone is None or _sources(clone) == _sources(ENGINE.parent):
        return None
    return (
        f"{clone} has changed since attnlab was installed from it. To take the changes in, run "
        f"this there:\n  {python_command()} -m pip install -r requirements.txt"
    )


def refuse_if_outdated() -> None:
    if notice := outdated_notice():
        raise InputError(notice)


def _copied_from() -> Path | None:
    ours = distribution("attnlab")
    origin = json.loads(ours.read_text("direct_url.json") or "{}")  # written by pip
    if "dir_info" not in origin or Path(str(ours.locate_file("grader"))) != ENGINE:
        return None
    from urllib.request import url2pathname  # slow to import

    address = urlsplit(origin["url"])
    host = f"//{address.netloc}" if address.netloc else ""  # a Windows share
    clone = Path(url2pathname(host + address.path))
    return clone if (clone / "solutions").is_dir() else None


def _sources(root: Path) -> Files:
    files = {**package_files(root / "grader"), **package_files(root / "solutions")}
    return {name: data for name, data in files.items() if name.endswith((".py", ".md"))}
