"""The output folder: whole files only, nobody else's overwritten, and a journal to resume from."""

import hashlib
import json
import os
import re
import shutil
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from grader.classroom.rows import Row
from grader.results import InputError

STATE = ".attnlab"
FEEDBACK = "feedback"
REPORTS = ("results.json", "grades.csv", "index.html", "upload.csv")

# A page says that it is ours, under which name (a copy is somebody's work) and from what input.
_STAMP = "<!doctype html><!-- attnlab {name} {key} -->\n"
_STAMPED = re.compile(rb"<!doctype html><!-- attnlab (\S+) (\w+) -->\n")


class Output:
    def __init__(self, folder: Path) -> None:
        self.folder, self.pages = folder, folder / FEEDBACK
        self._state = folder / STATE
        self._drafts = self._state / "drafts"
        self._journal = self._state / "journal.jsonl"

    def recorded(self) -> dict[str, Any]:
        """The seed and files of the last run, and the digests of the reports that it wrote."""
        path = self._state / "run.json"
        try:
            return dict(json.loads(path.read_bytes()))
        except FileNotFoundError:
            return {}
        except (ValueError, TypeError) as error:
            raise InputError(f"{path} is damaged. Choose another folder for --out.") from error

    def record(self, **values: Any) -> None:
        self._write(self._state / "run.json", [json.dumps(self.recorded() | values)])

    def refuse_to_overwrite(self, pages: Collection[str]) -> None:
        theirs = [] if self.recorded() else [self.folder / name for name in REPORTS]
        if self.pages.is_dir() and not self.pages.is_symlink():
            present = {name.casefold() for name in os.listdir(self.pages)}
            taken = [name for name in pages if name.casefold() in present]
            theirs += [self.pages / name for name in taken if not self.key_of_page(name)]
        else:
            theirs.append(self.pages)
        if path := next(filter(os.path.lexists, theirs), None):
            raise InputError(
                f"{path} was not written by attnlab, and would be overwritten. "
                "Move it, or choose another folder for --out."
            )

    @contextmanager
    def claimed(self) -> Iterator[None]:
        self._state.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(self._state / "lock").acquire(blocking=False)
        except Timeout as error:
            raise InputError(f"Another run is writing to {self.folder}.") from error
        with lock:
            shutil.rmtree(self._drafts, ignore_errors=True)
            self._drafts.mkdir()
            self.pages.mkdir(exist_ok=True)
            yield

    def _draft(self, text: Iterable[str]) -> Path:
        draft = self._drafts / str(os.getpid())
        with draft.open("w", encoding="utf-8", errors="replace", newline="") as file:
            file.writelines(text)
        return draft

    def _write(self, path: Path, text: Iterable[str]) -> None:
        self._draft(text).replace(path)

    def write_page(self, name: str, key: str, html: str) -> None:
        self._write(self.pages / name, [_STAMP.format(name=name, key=key), html])

    def key_of_page(self, name: str) -> str | None:
        """None unless the page is there, and is ours."""
        path = self.pages / name
        if not path.is_file():
            return None
        with path.open("rb") as file:
            stamp = _STAMPED.match(file.read(500))
        return stamp[2].decode() if stamp and stamp[1] == os.fsencode(name) else None

    def remove_pages_but(self, kept: Collection[str]) -> None:
        for name in set(os.listdir(self.pages)).difference(kept):
            if self.key_of_page(name):
                (self.pages / name).unlink()

    def write_report(self, name: str, text: Iterable[str] | None) -> Path | None:
        """With no text, removes it. An edited version is kept, at the path returned."""
        path, kept = self.folder / name, None
        digests = self.recorded().get(name, [])
        if os.path.lexists(path) and not (path.is_file() and _digest(path) in digests):
            places = (path.with_stem(f"{path.stem}-edited-{number}") for number in count(1))
            kept = next(place for place in places if not os.path.lexists(place))
            path.rename(kept)
        if text is None:
            path.unlink(missing_ok=True)
            return kept
        draft = self._draft(text).replace(self._drafts / name)
        # Old and new both count as ours, since a kill may come between these two lines.
        self.record(**{name: [*([_digest(path)] if path.exists() else []), _digest(draft)]})
        draft.replace(path)
        return kept

    def journalled(self) -> dict[str, Row]:
        """The rows of earlier runs, by the key of what they were graded from."""
        rows = {}
        with suppress(FileNotFoundError), self._journal.open("rb") as journal:
            for line in journal:
                with suppress(ValueError, TypeError):  # a kill may have cut the line off
                    key, row = json.loads(line)
                    rows[key] = Row(**row)
        return rows

    def forget_all_but(self, rows: dict[str, Row]) -> None:
        self._write(self._journal, (_line(key, row) for key, row in rows.items()))

    def journal(self, key: str, row: Row) -> None:
        with self._journal.open("a", encoding="utf-8") as journal:
            journal.write(_line(key, row))


def _line(key: str, row: Row) -> str:
    return f"{json.dumps([key, vars(row)])}\n"


def _digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()
