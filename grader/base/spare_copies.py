"""Keeps a spare copy of each notebook in a student's folder, and undoes an overwrite by feedback.

Canvas gives returned feedback the name of the file that was handed in, which is their notebook's.
"""

import shutil
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

from grader.base.folders import STATE_FOLDER, first_free

FEEDBACK_MARK = "attnlab_feedback"  # in the metadata of a notebook that is only feedback


def protect_notebooks(folder: Path) -> list[str]:
    """Renews the spare copies in a folder of labs, and says which notebooks it put back."""
    spares, said = folder / STATE_FOLDER / "spare", []
    with suppress(OSError):  # it is not a folder of labs, or cannot be written to
        spares.mkdir(exist_ok=True)
        notebooks = {spares / f"{it.name}.bak": it for it in folder.glob("*.ipynb")}
        for spare in set(spares.glob("*.bak")) - notebooks.keys():  # renamed or deleted
            spare.unlink()
        for spare, notebook in notebooks.items():
            with suppress(OSError):
                said += _protect(notebook, spare)
    return said


def around_a_save(**details: Any) -> None:
    """Jupyter, which runs in the folder of labs, calls this before and after a save or upload."""
    protect_notebooks(Path())


def _protect(notebook: Path, spare: Path) -> list[str]:
    if spare.exists() and _version(spare) == _version(notebook):
        return []
    if f'"{FEEDBACK_MARK}"'.encode() not in notebook.read_bytes():
        shutil.copy2(notebook, draft := spare.with_suffix(".draft"))
        draft.replace(spare)
    elif spare.exists():
        aside = first_free(notebook.with_stem(f"{notebook.stem}-feedback-{it}") for it in count(1))
        shutil.copyfile(notebook, aside)
        shutil.copy2(spare, notebook)
        return [f"Put back your {notebook.name}. The feedback that replaced it is {aside.name}."]
    return []


def _version(path: Path) -> tuple[int, int]:
    found = path.stat()
    return found.st_size, found.st_mtime_ns
