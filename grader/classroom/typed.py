"""What the small files that an instructor types have in common."""

from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path

from grader.results import InputError


def read_text(path: Path, max_megabytes: int) -> str:
    with path.open("rb") as file:
        data = file.read(max_megabytes * 2**20 + 1)
    if len(data) > max_megabytes * 2**20:
        raise InputError(f"{path} is larger than the limit of {max_megabytes} MB.")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        advice = 'Save it as UTF-8 (in Excel, as "CSV UTF-8").'
        line = data.count(b"\n", 0, error.start) + 1
        raise mistake_at(path, line, f"This is not UTF-8 text. {advice}") from error


def mistake_at(path: Path, line: int, text: str) -> InputError:
    return InputError(f"{path}, line {line}: {text}")


def no_such(kind: str, typed: str, known: Iterable[str]) -> str:
    close = get_close_matches(typed, list(known), 1)
    return f"There is no {kind} {typed!r}." + (f" Did you mean {close[0]!r}?" if close else "")
