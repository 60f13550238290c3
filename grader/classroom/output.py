"""The output folder. Files are replaced in one step, and nobody else's is overwritten."""

import hashlib
import json
import os
import re
import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from itertools import chain, count
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from grader.base.folders import first_free, move
from grader.base.verdicts import InputError

STATE = ".attnlab"
FEEDBACK = "feedback"
FEEDBACK_ZIP = "feedback.zip"
MARKING = "marking"
VERDICTS = "verdicts"
REPORTS = ("results.json", "grades.csv", "index.html", "copies.html", "upload.csv", FEEDBACK_ZIP)

# A page's first line says that it is ours, under which name (a copy is not) and what it shows.
_STAMP = "<!doctype html><!-- attnlab {name} {key} -->\n"
_STAMPED = re.compile(rb"<!doctype html><!-- attnlab (\S+) (\w+) -->\n")


class Output:
    def __init__(self, folder: Path) -> None:
        self.folder, self.pages = folder, folder / FEEDBACK
        self.state = folder / STATE
        self._drafts = self.state / "drafts"

    def load(self, name: str) -> Any:
        """Reads a JSON file of the state: None if it is missing, a ValueError if damaged."""
        with suppress(FileNotFoundError):
            return json.loads((self.state / name).read_bytes())

    def store(self, name: str, text: str) -> None:
        move(self._draft(text), self.state / name)

    def recorded(self) -> dict[str, Any]:
        """The options of earlier runs, and the digests of the reports that the last one wrote."""
        try:
            return dict(self.load("run.json") or {})
        except (ValueError, TypeError) as error:
            path = self.state / "run.json"
            raise InputError(f"{path} is damaged. Choose another folder for --out.") from error

    def record(self, **values: Any) -> None:
        self.store("run.json", json.dumps(self.recorded() | values))

    def refuse_to_overwrite(self, pages: Collection[str]) -> None:
        theirs = [] if self.recorded() else [self.folder / name for name in REPORTS]
        if self.pages.is_dir() and not self.pages.is_symlink():
            wanted = {name.casefold() for name in pages}
            theirs += [self.page(it) for it in self.foreign_pages() if it.casefold() in wanted]
        else:
            theirs.append(self.pages)
        if path := next(filter(os.path.lexists, theirs), None):
            raise InputError(
                f"{path} was not written by attnlab, and would be overwritten. "
                "Move it, or choose another folder for --out."
            )

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Makes the folders, and locks them against other runs."""
        self.state.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(self.state / "lock").acquire(blocking=False)
        except Timeout as error:
            raise InputError(f"Another run is writing to {self.folder}.") from error
        with lock:
            shutil.rmtree(self._drafts, ignore_errors=True)
            for folder in (self._drafts, self.pages, self.state / VERDICTS):
                folder.mkdir(exist_ok=True)
            yield

    def _draft(self, content: str | bytes) -> Path:
        draft = self._drafts / str(os.getpid())
        data = content.encode(errors="replace") if isinstance(content, str) else content
        try:
            draft.write_bytes(data)
        except OSError as error:
            raise InputError(
                f"Cannot write to {self.folder}: {error.strerror}. "
                "What is graded is kept, so put that right and run the command again."
            ) from error
        return draft

    def page(self, name: str) -> Path:
        """The path of a page, in UTF-8 as the links to it are, whatever the locale."""
        return self.pages / os.fsdecode(name.encode(errors="surrogateescape"))

    def _page_names(self) -> list[str]:
        return [os.fsencode(it).decode(errors="surrogateescape") for it in os.listdir(self.pages)]

    def foreign_pages(self) -> set[str]:
        return {name for name in self._page_names() if not self.key_of_page(name)}

    def write_page(self, name: str, key: str, html: str) -> None:
        move(self._draft(_STAMP.format(name=name, key=key) + html), self.page(name))

    def key_of_page(self, name: str) -> str | None:
        """The key in the page's stamp, or None if the page is missing or not ours."""
        if not (path := self.page(name)).is_file():
            return None
        with path.open("rb") as file:
            stamp = _STAMPED.match(file.read(500))
        return stamp[2].decode() if stamp and stamp[1] == os.fsencode(path.name) else None

    def remove_all_but(self, pages: Collection[str], keys: Collection[str]) -> None:
        for name in set(self._page_names()).difference(pages):
            if self.key_of_page(name):
                self.page(name).unlink()
        for path in (self.state / VERDICTS).iterdir():
            if path.stem not in keys:
                path.unlink()

    def set_aside(self, name: str, word: str) -> Path | None:
        """Renames a report, if it is there, to one such as `grades-WORD-1.csv`."""
        if not os.path.lexists(path := self.folder / name):
            return None
        return move(path, first_free(path.with_stem(f"{path.stem}-{word}-{it}") for it in count(1)))

    def write_new(self, name: str, text: str) -> Path:
        """Writes a file that is the user's from then on. If the name is taken, it gets a number."""
        path = self.folder / name
        path.parent.mkdir(exist_ok=True)
        numbered = (path.with_stem(f"{path.stem}-{number}") for number in count(2))
        return move(self._draft(text), first_free(chain([path], numbered)))

    def write_report(self, name: str, content: str | bytes) -> list[str]:
        """Writes a report. If the last was edited, it is kept, and the line returned says where."""
        path = self.folder / name
        path.parent.mkdir(exist_ok=True)
        is_as_written = path.is_file() and _digest(path) in self.recorded().get(name, [])
        kept = None if is_as_written else self.set_aside(name, "edited")
        draft = move(self._draft(content), self._drafts / path.name)
        # Old and new both count as ours, since a kill may come between these two lines.
        self.record(**{name: [*([_digest(path)] if path.exists() else []), _digest(draft)]})
        move(draft, path)
        return [f"A report had been edited. That version is now {kept}."] if kept else []


def _digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()
