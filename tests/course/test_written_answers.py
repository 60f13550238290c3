"""Our lessons go on in a way that the reader of written answers can tell from a student's text."""

import json

import pytest

from grader.course.building import notebook_paths
from grader.course.installed import load_course
from grader.read.cells import read_document
from grader.read.written import written_answers


@pytest.mark.parametrize("lab", load_course().labs.values(), ids=lambda lab: lab.id)
def test_below_each_closing_line_only_what_was_typed_there_is_found(lab):
    notebook, cells = json.loads(notebook_paths(lab)[False].read_bytes()), []
    for cell in notebook["cells"]:
        typed = {"cell_type": "markdown", "source": f"Mine, {cell['id']}."}
        cells += [cell, typed] if cell["id"].startswith("answered-") else [cell]
    document = read_document(json.dumps({"cells": cells}).encode(), lab.notebook)
    assert written_answers(document.cells) == {id: f"Mine, answered-{id}." for id in lab.questions}
