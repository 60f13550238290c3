"""Sets of files, held in memory until all of them are ready to be written."""

import io
import stat
import zipfile
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any, TypeAlias

import jinja2

import grader
from grader.base.folders import course_files

Files: TypeAlias = Mapping[str, bytes]  # by relative path, with forward slashes

ENGINE = Path(grader.__file__).parent


def licence() -> Files:
    """From the package's own copy, since an installation has no repository around it."""
    return {"LICENSE": (ENGINE / "LICENSE").read_bytes()}


def in_package(path: Path) -> str:
    """The name in a wheel of one of the engine's files."""
    return path.relative_to(ENGINE.parent).as_posix()


def package_files(folder: Path) -> Files:
    """An installed package, without what Python, Jupyter and editors leave in it."""
    paths = (path.relative_to(folder.parent) for path in sorted(folder.rglob("*")))
    return {
        path.as_posix(): (folder.parent / path).read_bytes()
        for path in paths
        if (folder.parent / path).is_file()
        and not any(part.startswith((".", "__pycache__")) for part in path.parts)
    }


def files_of_course(folder: Path) -> Files:
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in course_files(folder)}


def rendered(kind: str, **values: Any) -> Files:
    """The plain-text templates in templates/KIND, filled in. Their lines always end in LF."""
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("grader.publish", f"templates/{kind}"),
        keep_trailing_newline=True,
        trim_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    return {
        name.removesuffix(".jinja"): templates.get_template(name).render(values).encode()
        for name in templates.list_templates(["jinja"])
    }


def zipped(files: Files) -> bytes:
    """A zip of the files, with scripts executable. The same files give the same bytes."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in files.items():
            entry = zipfile.ZipInfo(name)
            entry.create_system = 3  # Unix, or the mode would be ignored when made on Windows
            mode = 0o755 if data.startswith(b"#!") else 0o644
            entry.external_attr = (stat.S_IFREG | mode) << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def unzipped(data: bytes) -> Files:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {it.filename: archive.read(it) for it in archive.infolist() if not it.is_dir()}


def write_new(folder: Path, files: Files) -> None:
    """Writes all of the files or none, and never over an existing one."""
    with ExitStack() as undo:
        for name, data in files.items():
            path = folder / name
            for parent in reversed(path.parents):
                if not parent.is_dir():
                    parent.mkdir()
                    undo.callback(parent.rmdir)
            path.touch(exist_ok=False)
            undo.callback(path.unlink)
            path.write_bytes(data)
        undo.pop_all()
