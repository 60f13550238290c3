"""The cells of a notebook or of its .py export."""

import ast
import json
import re
import warnings
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from grader.base.verdicts import InputError

MAX_FILE_BYTES = 100 * 2**20
MAX_CODE_CHARACTERS = 1_000_000
MAX_CELLS = 5_000
# The kind of output in which `use_earlier_labs` leaves the student's earlier code.
EARLIER_LABS_OUTPUT = "application/vnd.attnlab.earlier-labs+json"
# And that in which `check` leaves its verdicts.
VERDICTS_OUTPUT = "application/vnd.attnlab.verdicts+json"

_BLANK_LINES = re.compile(r"\A\s*\n")
_CONFLICT = re.compile(r"^<{7} ", re.MULTILINE)
_CELL_MARKER = re.compile(r"^(?=# In\[[ \d*]*\]|# ?%%(?!\w))", re.MULTILINE)
# Colab's export comments out a whole cell that starts with a cell magic.
_COLAB_REMARK = "# Commented out IPython magic"
_COMMENTED_CELL = re.compile(
    rf"^({_COLAB_REMARK}.*\n(?:# #.*\n)*# %%(?:time|capture|prun)\b.*\n)((?:#.*\n?)*)", re.MULTILINE
)
# Colab and jupytext both comment out magics. These bear on what gets defined.
_COMMENTED_LINE = re.compile(
    r"^# (?=(?:\w+ *= *)?%(?:time|%timeit|prun|pylab|run)\b)", re.MULTILINE
)
_PARAGRAPH = re.compile(r"(?<=\n\n)(?=[^\s#])")


class Cell(NamedTuple):
    kind: str  # code, markdown or raw
    source: str
    number: int | None  # counted from 1; None in a .py file
    first_line: int = 1
    ran_well: bool = False  # it was saved as having run, with no error among its outputs

    @property
    def code(self) -> str:
        """As IPython runs it and numbers its lines: without the blank lines on top."""
        blank = _BLANK_LINES.match(self.source)
        return self.source[blank.end() :] if blank else self.source

    @property
    def blank_lines(self) -> int:
        return self.source.count("\n") - self.code.count("\n")

    def place(self, line: int) -> str:
        if self.number is None:
            return f"line {self.first_line + line - 1}"
        return f"cell {self.number}, line {line}"


class Document(NamedTuple):
    """What grading takes from a saved file."""

    name: str
    cells: list[Cell]
    carried: Any = None  # the last output of `use_earlier_labs`, unchecked
    python: tuple[int, ...] = ()  # the version of the kernel that saved it, if it says
    passed: frozenset[str] = frozenset()  # the tasks that a saved `check` passed, unchecked


def read_bytes(path: Path) -> bytes:
    """Reads just enough of an oversized file for `read_document` to refuse it."""
    try:
        with path.open("rb") as file:
            return file.read(min(path.stat().st_size, MAX_FILE_BYTES) + 1)
    except OSError as error:
        raise InputError(f"The file cannot be read: {error.strerror}.") from error


def read_document(data: bytes, file_name: str) -> Document:
    text = _text(data)
    if file_name.lower().endswith(".py") and not text.lstrip().startswith("{"):
        return within_limits(Document(file_name, _script_cells(text)))
    return within_limits(_notebook(text, file_name))


def within_limits(document: Document) -> Document:
    cells = document.cells
    if len(cells) > MAX_CELLS:
        raise InputError(f"The notebook has more than the limit of {MAX_CELLS:,} cells.")
    if sum(len(cell.source) for cell in cells if cell.kind == "code") > MAX_CODE_CHARACTERS:
        raise InputError(
            f"The code is longer than the limit of {MAX_CODE_CHARACTERS:,} characters."
        )
    return document


def _text(data: bytes) -> str:
    if len(data) > MAX_FILE_BYTES:
        raise InputError(
            f"The file is larger than the limit of {MAX_FILE_BYTES // 2**20} MB. "
            "Clear the outputs of all cells and save it again."
        )
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(
            f"The file is not UTF-8 text (byte {error.start + 1}). "
            "Hand in the notebook as Jupyter saves it."
        ) from error
    if not text or text.isspace():
        raise InputError("The file is empty. Save the notebook and hand it in again.")
    return text


def _refuse_conflict(text: str) -> None:
    if marker := _CONFLICT.search(text):
        line = text.count("\n", 0, marker.start()) + 1
        raise InputError(
            f"The file has git conflict markers (line {line}). Finish the merge first."
        )


def _notebook(text: str, file_name: str) -> Document:
    try:
        notebook = json.loads(text)
    except RecursionError as error:
        raise InputError("The file's JSON is nested too deeply to be a notebook.") from error
    except ValueError as error:
        _refuse_conflict(text)
        if text.lstrip().startswith("<"):
            raise InputError(
                "This is a web page (HTML), not a notebook. Download the .ipynb file itself."
            ) from error
        raise InputError(
            f"The file is not valid notebook JSON; it was cut off or edited by hand. {error}."
        ) from error
    try:
        if "worksheets" in notebook:
            stored = [cell for sheet in notebook["worksheets"] for cell in sheet["cells"]]
        else:
            stored = notebook["cells"]
        cells = [
            Cell(
                cell["cell_type"],
                _source(cell, "worksheets" in notebook),
                number,
                ran_well=_ran_well(cell),
            )
            for number, cell in enumerate(stored[: MAX_CELLS + 1], 1)
        ]
    except (KeyError, TypeError, AttributeError) as error:
        raise InputError("The file is JSON, but it does not hold a notebook's cells.") from error
    carried, passed = None, set[str]()
    for cell in stored:
        if isinstance(outputs := cell.get("outputs"), list):
            for output in outputs:
                carried = _nested(output, "data", EARLIER_LABS_OUTPUT) or carried
                passed |= _passed(_nested(output, "data", VERDICTS_OUTPUT, "verdicts"))
    version = re.match(
        r"(\d)\.(\d\d?)", str(_nested(notebook, "metadata", "language_info", "version"))
    )
    python = tuple(map(int, version.groups())) if version else ()
    return Document(file_name, cells, carried, python, frozenset(passed))


def _passed(verdicts: Any) -> set[str]:
    listed = verdicts if isinstance(verdicts, list) else []
    return {str(it.get("name")) for it in listed if _nested(it, "status") == "passed"}


def _ran_well(cell: dict[str, Any]) -> bool:
    if not (cell.get("execution_count") and isinstance(outputs := cell.get("outputs"), list)):
        return False
    return all(_nested(output, "output_type") != "error" for output in outputs)


def _nested(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _source(cell: dict[str, Any], is_format_3: bool) -> str:
    source = cell.get("source") or cell.get("input") or ""
    if isinstance(source, list):
        # Early writers of format 3 left out the line ends.
        bare = is_format_3 and not source[0].endswith(("\n", "\r"))
        source = ("\n" if bare else "").join(source)
    return _unix_lines(source)


def _unix_lines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _script_cells(text: str) -> list[Cell]:
    text = _unix_lines(text)
    _refuse_conflict(text)
    if _COLAB_REMARK in text or "#   jupytext:" in text:
        text = _COMMENTED_LINE.sub("", text)
    text = _COMMENTED_CELL.sub(lambda cell: cell[1] + re.sub("(?m)^# ?", "", cell[2]), text)
    parts = _CELL_MARKER.split(text)
    if len(parts) == 1 and len(text) <= MAX_CODE_CHARACTERS:
        parts = _statements(text)
    cells, line = [], 1
    for part in parts:
        cells.append(Cell("code", part, None, line))
        line += part.count("\n")
    return cells


def _statements(script: str) -> list[str]:
    """Cuts up a script that has no cell markers, so that one bad line does not cost every task."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            body = ast.parse(script).body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return _PARAGRAPH.split(script)
    lines = [f"{line}\n" for line in script.split("\n")]
    ends = [
        last.end_lineno for last, then in pairwise(body) if (last.end_lineno or 0) < then.lineno
    ]
    return ["".join(lines[start:end]) for start, end in pairwise([0, *ends, None])]
