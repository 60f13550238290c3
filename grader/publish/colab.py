"""Puts the cell in colab_cell.py at the top of a hand-out's notebook."""

import json
from collections.abc import Sequence
from pathlib import Path

from grader.course.editions import MARKS, mark
from grader.course.model import LabInfo

# The code is folded away: by the first key in Colab, by the second in JupyterLab.
_FOLDED = {"cellView": "form", "jupyter": {"source_hidden": True}}


def with_colab_cell(notebook: bytes, lab: LabInfo, lesson: str, libraries: Sequence[str]) -> bytes:
    """`lesson` is the version of a stub notebook. The cell asks for the hand-out that has it."""
    code = Path(__file__).with_name("colab_cell.py").read_text(encoding="utf-8")
    code += f"\n\n_set_up_colab({', '.join(map(json.dumps, [lab.id, lesson, *libraries]))})"
    cell = {"cell_type": "code", "execution_count": None, "id": "colab", "metadata": _FOLDED}
    document = json.loads(notebook)
    document["cells"].insert(0, cell | {"outputs": [], "source": code.splitlines(keepends=True)})
    if MARKS in document["metadata"]:
        document["metadata"][MARKS] += f" {mark(lab.notebook, 'code', code)}"
    return f"{json.dumps(document, indent=1, ensure_ascii=False)}\n".encode()
