"""`update` on lab 02 as the earlier versions of attnlab wrote it, and the licence."""

import gzip
import json
from pathlib import Path

import pytest

from grader.course.editions import STUB_BODY, contracts_in, text_of
from grader.publish.colab import with_colab_cell
from grader.publish.files import licence
from grader.publish.notebooks import is_of_another_version, past_marks
from grader.updating.merging import merged
from tests.shells import PROJECT


@pytest.mark.parametrize("version", ["0.1", "0.2"])
def test_only_the_students_own_text_is_left_of_it(version, course, make_notebook, tmp_path):
    data = (Path(__file__).parent / f"data/02_encoder-{version}.ipynb.gz").read_bytes()
    old, lab = json.loads(gzip.decompress(data)), course.labs["02"]
    for cell in old["cells"]:
        del cell["id"]
        if (text := text_of(cell)).endswith(STUB_BODY):
            [name] = contracts_in(text)
            cell["source"] = text.replace(STUB_BODY, f"    return 'my {name}'")
    (path := tmp_path / lab.notebook).write_text(json.dumps(old))
    assert is_of_another_version(path, course, lab)

    stub = json.dumps(make_notebook("02", worked=False)).encode()
    lesson = json.loads(with_colab_cell(stub, lab, "any", []))  # as a hand-out has it
    new = merged(old, lesson, lab.notebook, past_marks(course))
    expected = [
        text_of(cell).replace(
            STUB_BODY, f"    return 'my {name}'" if name in lab.core else STUB_BODY
        )
        for cell in lesson["cells"]
        for name in [cell["id"].removeprefix("def-")]
    ]
    assert list(map(text_of, new["cells"])) == expected
    path.write_text(json.dumps(new))
    assert not is_of_another_version(path, course, lab)


def test_the_package_has_the_repositorys_licence():
    assert licence() == {"LICENSE": (PROJECT / "LICENSE").read_bytes()}
