"""The student's other files that a notebook needs: earlier labs, helper modules and data."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, Final, NamedTuple, TypeAlias
from unicodedata import normalize

from grader.base.verdicts import InputError
from grader.course.editions import STUB_BODY
from grader.course.model import Course, LabInfo
from grader.read.cells import Cell, Document, read_bytes, read_document, within_limits
from grader.read.outline import Outline
from grader.read.recognise import recognise

# Reads a file, by its name. Of two copies of a notebook, the later in this order is the newer.
Files: TypeAlias = Mapping[str, Callable[[], bytes]]

_CARRIED_FORMAT = 1
_MAX_COMPANION_BYTES = 30 * 2**20
_FORMS: Final = "NFC", "NFD"
_PLAIN_NAME = re.compile(r"[^./\\\0][^/\\\0:]{0,200}")


class NotInFolder(InputError):
    pass


class EarlierLabs(NamedTuple):
    notebooks: dict[str, Document]  # by lab
    modules: dict[str, bytes]  # the .py files that they import, by file name
    from_reference: list[str]  # functions for which the student asked for the reference


def files_in(folder: Path, but: str = "") -> Files:
    paths = [path for path in folder.glob("*") if path.name != but and path.is_file()]
    paths.sort(key=lambda path: (path.stat().st_mtime, len(path.name), path.name))
    return {path.name: partial(read_bytes, path) for path in paths}


def find_notebook(files: Files, lab: LabInfo, course: Course) -> Document:
    """The newest under the lab's name, or else the only one of this lab.

    That name may be `01_block (1).ipynb`, or in Google Drive `Copy of 01_block`. An untouched
    notebook gives way to one that is begun, if the lab's name is part of that one's.
    """
    stem = Path(lab.notebook).stem
    own_name = re.compile(rf"(Copy of )*{re.escape(stem)}( ?\(\d+\))*(\.ipynb)?( \(\d+\))?")
    notebooks = [name for name in files if ".ipynb" in name.lower() or "." not in name]
    if named := list(filter(own_name.fullmatch, notebooks)):
        try:
            newest = read_document(files[named[-1]](), named[-1])
        except InputError as error:
            raise InputError(f"{named[-1]}: {error}") from error
        copies = [name for name in notebooks if stem in name and name not in named] + named[:-1]
        if not copies or _is_begun(newest, lab):
            return newest
        return next((it for it in _readable(files, copies[::-1]) if _is_begun(it, lab)), newest)
    found = [
        it for it in _readable(files, notebooks) if recognise(Outline(it.cells), course) is lab
    ]
    if len(found) > 1:
        found = [it for it in found if _is_begun(it, lab)] or found
    if len(found) > 1:
        names = ", ".join(sorted(document.name for document in found))
        raise InputError(f"Several notebooks hold it ({names}). Name yours {lab.notebook}.")
    if not found:
        raise NotInFolder(f"{lab.notebook} is not in this folder.")
    return found[0]


def _readable(files: Files, names: Iterable[str]) -> Iterator[Document]:
    for name in names:
        with suppress(InputError):
            yield read_document(files[name](), name)


def _is_begun(document: Document, lab: LabInfo) -> bool:
    """Whether a task is more than its stub. One that the course gives has no check below it."""
    outline, code = Outline(document.cells), _code_of(document)
    checked = [name for name in lab.tasks if f"check({name})" in code] or lab.tasks
    texts = (each.text for name in checked for each in outline.definitions(name))
    return not all(text.endswith(f'"""\n{STUB_BODY}') for text in texts)


def mentioned(documents: Iterable[Document], files: Files) -> dict[str, bytes]:
    """The files that the code names, as in `%run x.ipynb`, `import x` or `np.load("x.npy")`."""
    # To macOS, é as one character and as two is the same name, so the code may have either.
    files = {normalize(form, name): files[name] for name in files for form in _FORMS} | {**files}
    names = list(filter(_PLAIN_NAME.fullmatch, files))
    found: dict[str, bytes] = {}
    texts = [_code_of(document) for document in documents] if names else []
    for text in texts:
        words = set(re.findall(r"\w+", text))
        for name in names:
            is_named = name in text or (name.endswith(".py") and name[:-3] in words)
            with suppress(InputError):
                if is_named and name not in found:
                    data = files[name]()
                    if len(data) + sum(map(len, found.values())) <= _MAX_COMPANION_BYTES:
                        found[name] = data
                        if name.endswith((".py", ".ipynb")):
                            texts.append(_code_of(read_document(data, name)))
    return found


def _code_of(document: Document) -> str:
    return "\n".join(cell.source for cell in document.cells if cell.kind == "code")


def earlier_labs(document: Document, lab: LabInfo, course: Course, files: Files) -> EarlierLabs:
    """Those that travel in the notebook, and for the rest, the student's other files."""
    carried = _unpacked(document.carried)
    notebooks = {}
    for earlier in course.needed_by(lab):
        with suppress(InputError):
            notebooks[earlier.id] = carried.notebooks.get(earlier.id) or find_notebook(
                files, earlier, course
            )
    return carried._replace(notebooks=notebooks)


def packed(earlier: EarlierLabs) -> dict[str, Any]:
    """As JSON, for the output of `use_earlier_labs`."""
    return {
        "format": _CARRIED_FORMAT,
        "notebooks": {
            lab: {
                "file": document.name,
                "code": {str(it.number): it.source for it in document.cells if it.kind == "code"},
            }
            for lab, document in earlier.notebooks.items()
        },
        "modules": {name: data.decode(errors="replace") for name, data in earlier.modules.items()},
        "from_reference": earlier.from_reference,
    }


def _unpacked(carried: Any) -> EarlierLabs:
    """An output that is absent or damaged carries nothing."""
    with suppress(AttributeError, InputError, KeyError, TypeError, ValueError):
        if carried["format"] == _CARRIED_FORMAT:
            modules = carried["modules"].items()
            return EarlierLabs(
                {lab: _document(**each) for lab, each in carried["notebooks"].items()},
                {
                    name: text.encode()
                    for name, text in modules
                    if re.fullmatch(r"\w{1,80}\.py", name)
                },
                list(map(str, carried["from_reference"])),
            )
    return EarlierLabs({}, {}, [])


def _document(file: str, code: dict[str, str]) -> Document:
    numbered = sorted((int(number), "" + source) for number, source in code.items())
    return within_limits(Document("" + file, [Cell("code", text, at) for at, text in numbered]))
