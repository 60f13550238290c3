"""Updates one notebook in the student's folder. A file there is always whole: old or new."""

import json
import os
import shutil
from collections.abc import Collection
from contextlib import suppress
from datetime import datetime
from itertools import count
from pathlib import Path

import psutil

from grader.base.folders import first_free
from grader.base.verdicts import InputError
from grader.publish.work_folder import recorded_marks
from grader.read.cells import read_bytes, read_document
from grader.updating.merging import merged

BACKUPS = "backups"


def update_notebook(path: Path, name: str, lesson: bytes, past: Collection[str]) -> Path | None:
    """Brings in the `lesson`, whose file is `name`. Gives the backup, or None if nothing changed.

    Raises InputError, with nothing changed, if the notebook cannot be updated now.
    """
    saved = read_bytes(path)
    read_document(saved, name)  # says what is wrong with a damaged file
    if "worksheets" in (theirs := json.loads(saved)):
        raise InputError("It has an old format. Open it in JupyterLab and save it.")
    notebook = merged(theirs, json.loads(lesson), name, {*past, *recorded_marks(path.parent)})
    if notebook is theirs:
        return None
    if _is_open(path):
        raise InputError(
            "It is open in Jupyter, which may hold changes that are not saved. Save it, and choose "
            "Close and Shut Down Notebook in the File menu, or quit Jupyter."
        )
    backup = _backup_path(path)
    write_whole(backup, saved)
    text = json.dumps(notebook, indent=1, sort_keys=True, ensure_ascii=False)
    write_whole(path.resolve(), f"{text}\n".encode(errors="backslashreplace"), in_place_of=saved)
    return backup


def write_whole(path: Path, data: bytes, in_place_of: bytes | None = None) -> None:
    """Writes a new file in one step, or replaces one that still holds `in_place_of`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".draft-{os.getpid()}")
    try:
        with draft.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if (path.read_bytes() if path.exists() else None) != in_place_of:
            raise InputError("Another program saved it just now. Close it there.")
        if in_place_of is not None:
            shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _backup_path(path: Path) -> Path:
    """Its ending keeps it from being graded, should the whole folder be handed in."""
    stem = f"{path.name}.{datetime.now():%Y-%m-%d}"
    return first_free(path.parent / BACKUPS / f"{stem}-{number}.bak" for number in count(1))


def _is_open(path: Path) -> bool:
    """Jupyter's server tells each kernel, in this variable, the notebook that it is for."""
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            if "ipykernel_launcher" in process.cmdline():
                notebook = process.environ().get("JPY_SESSION_NAME")
                if notebook and path.samefile(notebook):
                    return True
    return False
