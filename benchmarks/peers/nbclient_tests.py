"""One pytest item for each notebook in ./submitted, which writes its score to ./scores.

Each gets a kernel of its own. A shared one would let one student's code change the next grade.
"""

from pathlib import Path

import nbformat
import pytest
from lean_kernel import settings
from nbclient import NotebookClient


@pytest.mark.parametrize("path", sorted(Path("submitted").iterdir()), ids=str)
def test_notebook(path: Path) -> None:
    notebook = nbformat.read(path, as_version=4)  # type: ignore[no-untyped-call]
    NotebookClient(notebook, allow_errors=True, config=settings()).execute()
    tests = [cell for cell in notebook.cells if "points" in cell.metadata]
    passed = [cell for cell in tests if all(out.output_type != "error" for out in cell.outputs)]
    Path("scores", path.stem).write_text(str(sum(cell.metadata.points for cell in passed)))
    assert len(passed) == len(tests)
