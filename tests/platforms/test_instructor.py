"""An instructor's first class, graded with the isolation that this system has by default."""

import json
import os
import zipfile

import pytest

from tests.classes import read_csv, results

pytestmark = pytest.mark.slow

GRADE = 'attnlab grade --out "José\'s grades"'


def test_the_example_class_is_graded(instructor):
    instructor.types("attnlab example ~/demo --students 3")
    rows = results(instructor.home / "demo/results")["submissions"]
    assert [row["problem"] for row in rows] == [None] * 3
    assert [row["score"] == 18 for row in rows] == [True, False, False]
    assert all(row["score"] > 0 for row in rows)


@pytest.fixture(scope="module")
def out(instructor, make_notebook, reference):
    """The results of a zip that holds names which Windows or macOS would not store as they are."""
    needs_a_part = make_notebook(softmax="%time 1\ndef softmax(x, axis=-1):\n    return x")
    header, body = reference("softmax").split("\n", 1)
    reads = "for name in ('données.txt', 'why?.txt', 'aux.txt'): open(name).close()"
    with_files = make_notebook(softmax=f"{header}\n    {reads}\n{body}")
    files = {
        "monday/Zoë Ł.ipynb": json.dumps(make_notebook()),
        "monday/CON.ipynb": json.dumps(needs_a_part),
        "friday/Ann/01_block.ipynb": json.dumps(with_files),
        "friday/Ann/donne\N{COMBINING ACUTE ACCENT}es.txt": "",
        "friday/Ann/why?.txt": "",
        "friday/Ann/aux.txt": "",
    }
    with zipfile.ZipFile(instructor.home / "lab 1.zip", "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    instructor.types(f'{GRADE} "lab 1.zip" --students-in "*" --jobs 1')
    return instructor.home / "José's grades"


def test_a_class_is_graded_whatever_its_names(out):
    rows = {row["student"]: row for row in results(out)["submissions"]}
    assert {name: row["score"] for name, row in rows.items()} == {"Ann": 18, "CON": 17, "Zoë Ł": 18}
    assert all((out / row["feedback"]).is_file() for row in rows.values())
    assert "Zoë Ł" in [line["student"] for line in read_csv(out / "grades.csv")]


def test_nothing_is_left_among_the_temporary_files(out, instructor):
    assert list((instructor.home / "temporary").iterdir()) == []


@pytest.mark.skipif(os.name != "nt", reason="only Windows keeps an open file from being replaced")
def test_a_report_that_is_open_in_excel_is_named(out, instructor):
    with (out / "grades.csv").open():
        told = instructor.types(GRADE, code=2)
    assert "grades\\grades.csv" in told and "open in another program" in told
    assert "edited" not in instructor.types(GRADE)
