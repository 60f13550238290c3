"""A term of two weeks on Canvas, through the command line, as docs/instructors.md tells it."""

import json
import shutil
import sys
import zipfile
from pathlib import Path

import pytest

from grader.course.editions import STUB_BODY
from grader.course.markers import PLACEHOLDER
from tests.classes import attention, attnlab, feedback_zip, fill_in_sheet, read_csv, results
from tests.courses import enlarged_toy

IDS = {"A": 101, "B": 102, "C": 103, "D": 104}
NO_SHIFT = "    return np.exp(x) / np.exp(x).sum(axis, keepdims=True)"


@pytest.fixture(scope="module")
def course_folder(tmp_path_factory):
    folder = enlarged_toy(tmp_path_factory.mktemp("term") / "course")
    with (folder / "course.toml").open("a") as file:
        file.write("late_penalty_percent = 50\n[points]\nwhy_shift = 3\n")
    return folder


class Canvas:
    """Keeps files and grades, and reads uploads by the rules in Canvas's source."""

    def __init__(self):
        self.files, self.grades, self.last_id = {}, {}, 9000

    def hand_in(self, lab, student, path, late=False):
        self.last_id += 1
        start = f"{student.lower()}student_{'LATE_' * late}{IDS[student]}_{self.last_id}"
        self.files[lab, student] = self.last_id, f"{start}_{path.name}", path.read_bytes()

    def download(self, lab):
        with zipfile.ZipFile("submissions.zip", "w") as archive:
            for (its_lab, _), (_, name, data) in self.files.items():
                if its_lab == lab:
                    archive.writestr(name, data)
        lines = ["Student,ID,SIS Login ID,Section,Lab 1 (7),Lab 2 (8)", "Points Possible,,,,10,3"]
        for it, id in IDS.items():
            cells = (self.grades.get((each, it), "") for each in (1, 2))
            lines.append(f'"{it}, Student",{id},s{id},x,{",".join(cells)}')
        Path("export.csv").write_text("\n".join(lines))

    def upload(self, lab, out):
        """Imports the grades, and returns the feedback that each student then sees."""
        for line in read_csv(f"{out}/upload.csv")[1:]:
            self.grades[lab, line["Student"][0]] = [*line.values()][-1]
        seen = {}
        for name, text in feedback_zip(out).items():
            user, attachment = [int(part) for part in name.split("_") if part.isdigit()][:2]
            [student] = [it for it in IDS if IDS[it] == user]
            assert self.files[lab, student][0] == attachment and name.endswith(".ipynb")
            seen[student] = text
        return seen

    def column(self, lab):
        return {student: it for (its_lab, student), it in self.grades.items() if its_lab == lab}


def work_on(path, course, answer=None, **bodies):
    """Writes the reference, or these bodies, into the stubs, and answers the first question."""
    notebook = json.loads(path.read_bytes())
    for cell in notebook["cells"]:
        text = "".join(cell["source"])
        if STUB_BODY in text:
            name = text.partition("(")[0].removeprefix("def ")
            text = text.replace(STUB_BODY, bodies.get(name) or course.source(name).body)
        if answer and PLACEHOLDER in text:
            text, answer = text.replace(PLACEHOLDER, answer), None
        cell["source"] = text
    path.write_text(json.dumps(notebook))


def replace_in(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="too slow in WebAssembly")
def test_a_term_of_two_weeks(course, course_folder, tmp_path, monkeypatch, home):
    monkeypatch.chdir(tmp_path)
    canvas, first = Canvas(), {it: Path(it, "01_parts.ipynb") for it in IDS}
    own = ["--course", course_folder]

    def grade(lab, *options, code=0):
        canvas.download(lab)
        where = ["--out", f"grades{lab}", "--lab", lab, "--gradebook", "export.csv", "--jobs", 1]
        return attnlab("grade", "submissions.zip", *where, *own, *options, code=code)

    # Week 1. One student is right, one has a bug, one is late, and one hands in on paper.
    attnlab("release", "week1", "--lab", 1, *own)
    for student in IDS:
        attnlab("update", "week1", "--folder", student, *own)
    work_on(first["A"], course, "The largest exponent is then 0.")
    work_on(first["B"], course, "It looks tidy.", softmax=NO_SHIFT)
    work_on(first["C"], course, "Against overflow.")
    for student in "AB":
        canvas.hand_in(1, student, first[student])
    assert "Left out until their written answers are marked" in grade(1)
    assert len(read_csv("grades1/upload.csv")) == 1

    # Two TAs mark, and disagree once.
    sheet, second = "grades1/marking/why_shift.csv", "grades1/marking/second.csv"
    fill_in_sheet(sheet, second, A=2, B={"score": 0, "comment": "Try scores of 1000."})
    fill_in_sheet(sheet, A=3)
    assert f"conflicts with the 2 at {second}, line 2" in grade(1, code=2)
    fill_in_sheet(second, A="")
    grade(1)
    seen = canvas.upload(1, "grades1")
    assert canvas.column(1) == {"A": "10", "B": "6.67"}
    assert "Try scores of 1000." in seen["B"] and "1000." not in seen["A"]

    # Week 2 brings a lab, and corrects the first around the students' work.
    replace_in(course_folder / "lab01/lesson.md", "## Attention", "## Looking around")
    attnlab("release", "week2", "--lab", 1, "--lab", 2, *own)
    shutil.make_archive("week2", "zip", "week2")
    for student in IDS:
        assert "added    02_layer.ipynb" in attnlab(
            "update", "week2.zip", "--folder", student, *own
        )
    assert all(it in first["B"].read_text() for it in ("Looking around", "tidy", NO_SHIFT))

    # The late file, a resubmission with a new answer, and the one on paper.
    replace_in(first["B"], "It looks tidy.", "Large scores overflow.")
    canvas.hand_in(1, "A", first["A"])
    canvas.hand_in(1, "B", first["B"])
    canvas.hand_in(1, "C", first["C"], late=True)
    Path("overrides.csv").write_text("student,task,score,comment\nStudent D,total,8,On paper")
    grade(1, "--overrides", "overrides.csv", "--seed", 7)
    assert "B, Student: The answer to why_shift is not the one marked" in attention("grades1")
    late_sheet = "grades1/marking/why_shift-2.csv"
    assert [it["student"][0] for it in read_csv(late_sheet)] == ["B", "C"]
    fill_in_sheet(late_sheet, B=3, C={"score": 3, "extra_credit": 1})
    grade(1)
    assert "Large scores overflow." in canvas.upload(1, "grades1")["B"]
    assert canvas.column(1) == {"A": "10", "B": "9.67", "C": "6", "D": "8"}

    # Lab 2 is done in a pair and alone, and one student hands in nothing.
    for student in "AC":
        work_on(Path(student, "02_layer.ipynb"), course)
        canvas.hand_in(2, student, Path(student, "02_layer.ipynb"))
    Path("groups.csv").write_text("group,student\nPair,s101\nPair,s102")
    grade(2, "--groups", "groups.csv")
    assert set(canvas.upload(2, "grades2")) == {"A", "C"}
    assert canvas.column(2) == {"A": "3", "B": "3", "C": "3"}
    assert [it["handed_in_by"] for it in results("grades2")["submissions"]].count("A, Student") == 1

    attnlab("totals", "grades1", "grades2", "--out", "totals.csv", *own)
    assert [(it["login"], it["total"], it["note"]) for it in read_csv("totals.csv")] == [
        ("s101", "13", ""),
        ("s102", "12.67", ""),
        ("s103", "9", ""),
        ("s104", "8", "lab 02: nothing handed in"),
    ]
