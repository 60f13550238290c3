"""For the front page: reads the file that a student loads, and brings in a corrected lesson."""

import base64
import io
import json
import zipfile
import zlib
from contextlib import suppress
from pathlib import PurePosixPath
from typing import Any

from grader.base.verdicts import InputError
from grader.course.editions import VERSION
from grader.course.installed import load_course
from grader.publish.notebooks import past_marks
from grader.read.cells import MAX_FILE_BYTES, read_document
from grader.read.companions import NotInFolder, find_notebook
from grader.read.outline import Outline
from grader.read.recognise import recognise
from grader.updating.merging import merged

_MAX_FILES = 1000
_WHICH_FILE = "Choose a lab's .ipynb file, or a backup from this page."


def answer(request: str, *arguments: Any) -> str:
    """As JSON: the `result` of one of the two requests, or the `problem`."""
    try:
        function: Any = {"files_in": files_in, "corrected": corrected}[request]
        return json.dumps({"result": function(*arguments)})
    except InputError as error:
        return json.dumps({"problem": str(error)})


def files_in(name: str, data: bytes) -> list[dict[str, Any]]:
    """Of a notebook or a zip: each file's `path`, `format` and `content`, and any `lab` it is."""
    course, data = load_course(), bytes(data)
    if not data.startswith(b"PK"):
        if not (name.lower().endswith(".ipynb") or b'"cells"' in data):
            raise InputError(f"It is not a notebook. {_WHICH_FILE}")
        outline = Outline(read_document(data, "a.ipynb").cells)
        lab = recognise(outline, course)
        # A later lab's notebook may define a function or two of this site's.
        if not lab or 2 * len(outline.attempted().intersection(lab.tasks)) < len(lab.core):
            raise InputError(f"It is none of this site's labs. {_WHICH_FILE}")
        return [_file(lab.notebook, data) | {"lab": lab.id}]
    files = _unzipped(data)
    notebooks = {path: files[path].getvalue for path in files if "/" not in path}
    labs = {}
    for lab in course.labs.values():
        with suppress(NotInFolder):
            labs[find_notebook(notebooks, lab, course).name] = lab.id
    if not labs:
        raise InputError(f"The zip holds none of this site's labs. {_WHICH_FILE}")
    return [_file(path, it.getvalue()) | {"lab": labs.get(path)} for path, it in files.items()]


def corrected(name: str, theirs: str, lesson: str) -> dict[str, Any]:
    fresh = json.loads(lesson)
    notebook = merged(json.loads(theirs), fresh, name, past_marks(load_course()))
    return notebook | {"metadata": notebook["metadata"] | {VERSION: fresh["metadata"][VERSION]}}


def _unzipped(data: bytes) -> dict[str, io.BytesIO]:
    """Oldest first, without hidden files, and without a folder that holds all the rest."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            entries = [it for it in archive.infolist() if not (it.is_dir() or _is_hidden(it))]
            if len(entries) > _MAX_FILES or sum(it.file_size for it in entries) > MAX_FILE_BYTES:
                limits = f"{_MAX_FILES:,} files or {MAX_FILE_BYTES // 2**20} MB"
                raise InputError(f"The zip holds over {limits}. {_WHICH_FILE}")
            entries.sort(key=lambda it: it.date_time)
            paths = {PurePosixPath(it.filename).parts: archive.read(it) for it in entries}
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise InputError(f"It cannot be unzipped: {error}.") from error
    while paths and min(map(len, paths)) > 1 and len({parts[0] for parts in paths}) == 1:
        paths = {parts[1:]: content for parts, content in paths.items()}
    return {"/".join(parts): io.BytesIO(content) for parts, content in paths.items()}


def _is_hidden(entry: zipfile.ZipInfo) -> bool:
    hidden = (".", "/", "__MACOSX", "__pycache__")
    return any(part.startswith(hidden) for part in PurePosixPath(entry.filename).parts)


def _file(path: str, data: bytes) -> dict[str, Any]:
    if path.lower().endswith(".ipynb"):
        return {"path": path, "format": "json", "content": _notebook(path, data)}
    try:
        return {"path": path, "format": "text", "content": data.decode()}
    except UnicodeDecodeError:
        return {"path": path, "format": "base64", "content": base64.b64encode(data).decode()}


def _notebook(path: str, data: bytes) -> dict[str, Any]:
    """Not trusted, so that no script in its outputs runs when it is opened."""
    read_document(data, path)  # says what is wrong with a damaged file
    notebook: dict[str, Any] = json.loads(data)
    if "worksheets" in notebook:
        raise InputError("It has an old format. Open it in JupyterLab and save it.")
    for cell in notebook["cells"]:
        cell["metadata"] = {k: v for k, v in (cell.get("metadata") or {}).items() if k != "trusted"}
    return (
        {"nbformat": 4, "nbformat_minor": 4}
        | notebook
        | {"metadata": notebook.get("metadata") or {}}
    )
