"""What follows the first grading: marks, groups, attempts, feedback for the platform, totals."""

import io
import json
import re
import sys
import zipfile
from base64 import b64encode
from pathlib import Path

import pytest

from grader import check
from grader.base.folders import STATE_FOLDER
from grader.base.spare_copies import protect_notebooks
from grader.base.verdicts import Graded, InputError, Verdict
from grader.classroom.intake.students import Student
from grader.classroom.people import Listed, People
from grader.course.markers import CLOSING, OPENING
from grader.publish.gradescope_results import GradedFile, results_json
from tests.classes import (
    attention,
    attnlab,
    feedback_zip,
    fill_in_sheet,
    read_csv,
    results,
    text_of_page,
    without_workers,
)
from tests.courses import enlarged_toy

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="too slow in WebAssembly")

SOFTMAX = "def softmax(x, axis=-1):\n    e = np.exp(x - x.max(axis, keepdims=True))\n"
CODE = {
    1: f"{SOFTMAX}    return e / e.sum(axis, keepdims=True)",
    0: "def softmax(x, axis=-1):\n    return x",
    "lab 0": "def double(x):\n    return 2 * x",
}
CANVAS = "Student,ID,SIS Login ID,Section,Lab 1 (8)\n" + "".join(
    f'"{name}, Student",10{at},s{at},x,\n' for at, name in enumerate("ABCD", 1)
)
OVERRIDES = "student,task,score,comment\n"
SHEET = "out/marking/why_shift.csv"


def worksheet(first_id):
    lines = (
        f"Participant {at},Student {it},{it}@x.edu,,7\n" for at, it in enumerate("ABC", first_id)
    )
    return "Identifier,Full name,Email address,Grade,Maximum Grade\n" + "".join(lines)


@pytest.fixture(scope="module")
def course_folder(tmp_path_factory):
    return enlarged_toy(tmp_path_factory.mktemp("term") / "course")


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch, launcher, course):
    without_workers(monkeypatch, launcher)
    monkeypatch.setattr("grader.course.installed.use_course", lambda path: path)  # no reloading
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def points(course_folder):
    """Gives why_shift points, until the test ends."""
    file = course_folder / "course.toml"
    text = file.read_text()

    def points(number):
        file.write_text(f"{text}late_penalty_percent = 50\npoints.why_shift = {number}")

    points(2)
    yield points
    file.write_text(text)


def notebook(score, answer="", remark=""):
    """Lab 01 with this score of 7, and an answer to why_shift."""
    cells = [{"cell_type": "code", "source": f"import numpy as np\n{CODE[score]}  # {remark}"}]
    text = f"{OPENING}\n\n{{}}\n\n{CLOSING}".replace("{id}", "why_shift").format(answer)
    return json.dumps({"cells": [*cells, {"cell_type": "markdown", "source": text}]})


def grade(line="", files=None, code=0, out="out"):
    for name, content in (files or {}).items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        content = notebook(content) if content in CODE else content
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return attnlab("grade", *line.split(), "--out", out, "--jobs", 1, code=code)


def grades():
    """Those that count. A + stands for marks to come."""
    rows = [row for row in results()["submissions"] if row["counts"]]
    return " ".join(
        sorted(
            f"{it['name'].partition(',')[0]}={it['score']:g}{'+' * bool(it['unmarked'])}"
            for it in rows
        )
    )


def uploaded():
    return {it["Student"][0]: it["Lab 1 (8)"] for it in read_csv("out/upload.csv")}


def page(name):
    [row] = [it for it in results()["submissions"] if it["name"].startswith(name) and it["counts"]]
    return text_of_page(Path("out", row["feedback"]).read_text(encoding="utf-8"))


def totals(*folders):
    attnlab("totals", *folders, "--out", "totals.csv")
    return [list(line.values()) for line in read_csv("totals.csv")]


@pytest.mark.slow
@pytest.mark.usefixtures("points")
class TestWrittenQuestions:
    @pytest.fixture(autouse=True)
    def graded(self, points):
        files = {
            "in/a_101_9001_x.ipynb": notebook(1, "It would <b>overflow</b>."),
            "in/b_LATE_102_9002_x.ipynb": notebook(1, "=1+1"),
            "in/c_103_9003_x.ipynb": notebook(1),
        }
        grade("in --lab 1 --gradebook g", files | {"g": CANVAS})

    def test_no_answer_counts_before_it_is_marked_not_even_a_missing_one(self):
        assert grades() == "A=1+ B=0.5+ C=1+" and uploaded() == {}
        assert "1 / 7 so far" in page("A") and "3 of 3 answers wait" in attention()
        assert totals("out")[0][3:] == ["", "", "9", "", "lab 01: waits for marks"]
        line = read_csv("out/grades.csv")[0]
        assert (line["name"], line["score"], line["why_shift"]) == ("A, Student", "", "")
        answers = Path("out/marking/why_shift.html").read_text()
        assert "&lt;b&gt;overflow" in answers and "Large ones would overflow" in answers
        assert "(No answer was found.) It may be elsewhere in c_103" in answers
        assert "Large ones" not in page("A") and read_csv(SHEET)[1]["answer"] == "'=1+1"

    def test_sheets_are_merged_into_grades_feedback_and_upload_and_never_rewritten(self, points):
        fill_in_sheet(SHEET, "out/marking/second.csv", A={"comment": "Clear."}, B="1,5")
        fill_in_sheet(SHEET, A={"score": 2, "extra_credit": 7, "comment": "Yes."})
        sheets = {path: path.read_bytes() for path in Path("out/marking").glob("*.csv")}
        grade("in --lab 1 --gradebook g")
        assert grades() == "A=10 B=1.25 C=1+" and uploaded() == {"A": "10", "B": "1.25"}
        assert sheets == {path: path.read_bytes() for path in Path("out/marking").glob("*.csv")}
        shown = feedback_zip()["a_101_9001_feedback-lab01.ipynb"]
        assert all(it in shown for it in ("10 / 9", "Clear. Yes.", "Extra credit 7"))
        line = read_csv("out/grades.csv")[0]
        assert (line["score"], line["why_shift"], line["extra_credit"]) == ("10", "2", "7")
        assert "Clear" not in page("B") and results()["changes"][0]["reasons"] == ["marks"]
        points(4)
        grade("--overrides o", {"o": OVERRIDES + "s3,why_shift,3,Found it"})
        assert grades() == "A=12 B=2 C=4" and "Found it" in page("C")

    @pytest.mark.parametrize(
        ("cells", "words"),
        [
            ({"score": 1}, "why_shift: The score 2 conflicts with the 1 at .*second.csv, line 2"),
            ({"score": 3}, "more than the 2"),
            ({"score": "good"}, "must be a number"),
            ({"score": 2, "answer_id": ""}, "no answer_id"),
            ({"score": 2, "question": "why_shif"}, "Did you mean 'why_shift'"),
        ],
    )
    def test_a_conflict_or_mistake_names_the_file_and_line(self, cells, words):
        fill_in_sheet(SHEET, "out/marking/second.csv", A=cells)
        fill_in_sheet(SHEET, A=2)
        assert re.search(rf"\.csv, line 2: .*{words}", grade(code=2))

    def test_a_mark_lasts_as_long_as_the_answer(self):
        fill_in_sheet(SHEET, A=2, B=2, C=0)
        files = {
            "new/a_101_9004_x.ipynb": notebook(0, "It would\n<b>overflow</b>. "),
            "new/b_102_9005_x.ipynb": notebook(1, "No idea."),
        }
        grade("new", files)
        assert grades() == "A=2 B=1+ C=1"
        assert (
            f"B, Student: The answer to why_shift is not the one marked at {SHEET}, line 3"
            in attention()
        )
        assert [it["answer"] for it in read_csv("out/marking/why_shift-2.csv")] == ["No idea."]
        fill_in_sheet("out/marking/why_shift-2.csv", B=0)
        grade()
        assert grades() == "A=2 B=1 C=1" and not attention()

    def test_marks_that_reach_nobody_are_listed(self):
        fill_in_sheet(SHEET, A={"score": 2, "answer_id": "a0"})
        grade("", {"out/marking/mine.xlsx": ""})
        assert "line 2: Not applied" in attention() and "mine.xlsx is not read" in attention()

    def test_a_group_is_marked_once_and_a_total_needs_no_marks(self):
        files = {"t": "group,student\nT,s1\nT,s2\nT,s4", "o": OVERRIDES + "s3,total,8,"}
        fill_in_sheet(SHEET, A=1)
        grade("--groups t --overrides o", files)
        assert grades() == "A=0.5+ B=0.5+ C=8 D=0.5+"  # B's might still be better
        fill_in_sheet(SHEET, B=2)
        grade()
        assert grades() == "A=2 B=2 C=8 D=2"

    def test_gradescope_shows_them_without_a_score(self, course):
        graded = Graded("01", [Verdict("gelu", "passed", 1, 1)], answers={"why_mask": "<b>So."})
        shown = json.loads(results_json({"a": GradedFile(graded)}))
        [written] = shown["tests"][1:]
        assert shown["score"] == 1 and written["output"].endswith("keys?\n\n<b>So.")
        assert written["output_format"] == "text" and not {"score", "status"} & set(written)


def test_a_question_without_points_holds_nothing_up():
    grade("in --lab 1 --gradebook g", {"in/s1.ipynb": notebook(1, "Why not."), "g": CANVAS})
    fill_in_sheet(SHEET, A={"comment": "Think again."})
    grade()
    assert uploaded() == {"A": "1"} and "Why not. From your instructor Think again." in page("A")


@pytest.mark.slow
class TestGroups:
    @pytest.fixture(autouse=True)
    def graded(self):
        files = {"in/a_101_9001_x.ipynb": 1, "in/b_102_9002_x.ipynb": 0, "g": CANVAS}
        groups = "Team;Student\nBlue;s1\nblue.;102\nBlue;Student C"
        grade("in --lab 1 --gradebook g --groups t", files | {"t": groups})

    def test_the_best_file_counts_for_all_until_the_group_is_dissolved(self):
        assert (
            uploaded() == {"A": "1", "B": "1", "C": "1"} and "the group's, score 1" in attention()
        )
        assert "Teammates who uploaded nothing (1)" in attention()
        assert "Group: Blue. Handed in by A, Student." in page("C")
        grade("", {"t": ""})
        assert grades() == "A=1 B=0" and not Path("out/upload.csv").exists()
        assert [it["reasons"] for it in results()["changes"]] == [["groups"]] * 2

    def test_what_is_set_for_the_file_is_shared_and_a_total_is_not(self):
        lines = "s1,gelu,1,Fine\ns1,late,50,Was ill\ns1,extra,2,Private\nBlue,total,5,\ns2,total,0,"
        grade("--overrides o", {"o": OVERRIDES + lines})
        assert grades() == "A=7 B=0 C=5"
        assert "Fine" in page("C") and not re.search("Was ill|Private", page("C"))
        assert not any("Private" in text for text in feedback_zip().values())

    def test_overrides_count_towards_which_file_is_best(self):
        for options in ("--overrides o", ""):
            grade(options, {"o": OVERRIDES + "s2,gelu,1,\ns2,softmax,1,"})
            assert grades() == "A=2 B=2 C=2" and "Handed in by B" in page("C")

    def test_a_second_copy_of_the_file_undoes_no_override(self):
        grade("in", {"in/b_102_9002_x.ipynb": 1})
        grade("--overrides o", {"o": OVERRIDES + "s1,softmax,0,"})
        assert grades() == "A=0 B=0 C=0"

    def test_canvas_gets_only_pages_that_the_whole_group_may_see(self):
        grade("--overrides o", {"o": OVERRIDES + "Blue,total,5,\ns2,softmax,0,Private"})
        assert list(feedback_zip()) == ["a_101_9001_feedback-lab01.ipynb"]
        assert "B, Student: Send them" in attention()

    def test_another_lab_has_no_groups_unless_it_is_given_some(self):
        grade("two", {"two/a_101_9003_x.ipynb": "lab 0", "t": "nonsense"}, code=2)
        grade("two --lab 0")
        assert grades() == "A=1 A=1 B=1 C=1"

    @pytest.mark.parametrize(
        ("lines", "words"),
        [
            ("X,s1\nY,101", "also in the group X"),
            ("X,s1\nX,s9", "no student"),
            ("X,s1\n,s2", "needs a group"),
        ],
    )
    def test_a_mistake_names_the_file_and_line(self, lines, words):
        assert re.search(f"t, line 3: .*{words}", grade("", {"t": f"group,student\n{lines}"}, 2))


def test_a_teammate_needs_no_gradebook_and_gets_a_folder_of_their_own():
    grade("in --groups t", {"in/s1.ipynb": 1, "in/s3.ipynb": 0, "t": "group,student\n1,s1\n1,s2"})
    assert grades() == "s1=1 s2=1 s3=0"
    assert sorted(feedback_zip()) == [f"s{it}/feedback-lab01.html" for it in "123"]


def test_a_total_for_one_who_handed_in_nothing_gives_way_to_a_late_file():
    files = {"in/s1.ipynb": 1, "g": CANVAS, "o": OVERRIDES + "student b,total,0,\ns3,,6,On paper"}
    assert "add --gradebook" in grade("in --lab 1 --overrides o", files, code=2)
    grade("in --lab 1 --gradebook g --overrides o")
    assert uploaded() == {"A": "1", "B": "0", "C": "6"} and "6 / 7" in page("C")
    export = CANVAS.replace("s2,x,", "s2,x,0")
    for line in ("s2.ipynb", ""):
        grade(f"{line} --lab 1 --gradebook g", {"s2.ipynb": 1, "g": export})
        assert uploaded()["B"] == "1" and "It is not applied" in attention()


def test_the_latest_attempt_counts_or_else_the_best():
    grade("in", {"in/s1.ipynb": 1, "in/s2.ipynb": 0, "in/s2 (1).ipynb": 1})
    assert grades() == "s1=1 s2=1"
    grade("in", {"in/s1.ipynb": 0, "in/s2 (2).ipynb": notebook(0, remark="again")})
    assert grades() == "s1=0 s2=1"
    grade("--attempts best")
    grade("in")
    assert grades() == "s1=1 s2=1" and len(feedback_zip()) == 2
    assert all("1 / 7" in text for text in feedback_zip().values())
    grade("--attempts latest")
    assert grades() == "s1=0 s2=1"


def test_of_one_students_files_under_two_names_the_later_counts():
    grade("in --lab 1 --gradebook g", {"in/a_101_9001_x.ipynb": 1, "g": CANVAS})
    grade("s1.ipynb", {"s1.ipynb": 0})
    grade("in")
    assert grades() == "A=0" and "A, Student: Duplicates" in attention()


def test_a_page_with_overrides_has_one_total_and_contradicts_no_score():
    lines = "s1,softmax,0,\ns2,softmax,1,\ns2,late,50,\ns3,total,4,\ns4,total,5,"
    files = {"in/s1.ipynb": 1, "in/s2.ipynb": 0, "in/s3.ipynb": "{", "in/s4.ipynb": 1}
    grade("in --overrides o", files | {"o": OVERRIDES + lines})
    assert "passed" not in page("s1") and "failed 1 /" not in page("s2")
    assert "could not be graded" not in page("s3") and "again" not in page("s3")
    shown = [set(re.findall(r"([\d.]+) / 7", page(f"s{it}"))) for it in "1234"]
    assert shown == [{"0"}, {"0.5"}, {"4"}, {"5"}]


def test_a_page_shows_each_line_of_an_answer_once():
    code = (
        f"import numpy as np\nTWO = 2\n\n{SOFTMAX}    return TWO * e / e.sum(axis, keepdims=True)"
    )
    grade("in", {"in/s1.py": code})
    assert ">> 6 return TWO * e" in page("s1")
    assert [page("s1").count(it) for it in ("def softmax", "return TWO", "TWO = 2")] == [1, 1, 1]


def zipped(name, text):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr(name, text)
    return buffer.getvalue()


def test_canvas_finds_the_user_and_their_last_upload_in_each_name():
    files = {
        "in/team_4_101_9001_lab_1.ipynb": notebook(1, remark="first"),
        "in/b_LATE_102_9002_all.zip": zipped("x.ipynb", notebook(1, remark="second")),
        "in/c_103_9003_x.py": f"import numpy as np\n{CODE[1]}",
        "in/anon_Ab1cD_9004_x.ipynb": notebook(1, remark="fourth"),
    }
    grade("in --lab 1 --gradebook g", files | {"g": CANVAS}, out="in")
    assert "4 files from 4" in grade("in --lab 1", out="in")  # though the zip lies among them
    grade("new --lab 1", {"new/team_4_101_9005_x.ipynb": "{"}, out="in")
    shown = {
        name: re.findall("first|second|fourth|Not graded", it)
        for name, it in feedback_zip("in").items()
    }
    assert shown == {
        "team_101_9005_feedback-lab01.ipynb": ["first"],
        "team_101_9005_feedback-lab01+2.ipynb": ["Not graded"],
        "b_102_9002_feedback-lab01.zip": ["second"],
        "anon_Ab1cD_9004_feedback-lab01.ipynb": ["fourth"],
    }
    assert "C, Student: Send them feedback/c_103.html yourself" in attention("in")


def test_moodle_gets_participants_ids_and_never_a_groups():
    files = {
        "in/Student A_7_assignsubmission_file/x.ipynb": 1,
        "in/Team 1_9_assignsubmission_file/x.ipynb": 1,
        "t": "group,student\nX,Student A\nX,B@x.edu\nTeam 1,Student C",
        "o": OVERRIDES + "7,extra credit,7,",
    }
    grade("in --lab 1 --gradebook g --groups t --overrides o", files | {"g": worksheet(7)})
    assert [it["Grade"] for it in read_csv("out/upload.csv")] == ["7", "1", "1"]
    assert "members of group submissions (1) are not in it" in attention()
    assert "past the maximum" in attention() and "Matches no row" not in attention()
    assert sorted(feedback_zip()) == [
        f"Student {it}_assignsubmission_file_feedback-lab01.html" for it in ("A_7", "B_8")
    ]


def moodle_folders(*names):
    return {f"in/{it}_assignsubmission_file/x.ipynb": 1 for it in names}


def test_moodle_gets_no_feedback_until_a_worksheet_confirms_the_ids():
    grade("old", {"old/s1.ipynb": 1})
    said = grade("in", moodle_folders("Student A_7", "Student B_8", "Blue_9"))
    assert "--lab 01 --gradebook" in said and "--lab 01 --gradebook" in attention()
    assert [it.name for it in Path("out").glob("*.zip")] == ["feedback-old-1.zip"]
    grade("--lab 1 --gradebook g", {"g": worksheet(7)})
    assert [name.split("_")[1] for name in feedback_zip()] == ["7", "8"]
    assert "Blue: Send them" in attention()


@pytest.mark.parametrize("group", ["Blue", "Team 3", "Student", "Dent"])
def test_in_moodles_group_assignments_no_id_is_safe(group):
    files = moodle_folders(f"{group}_7") | {"in/B@x.edu.ipynb": 1, "g": worksheet(7)}
    grade("in --lab 1 --gradebook g", files)
    assert not feedback_zip() and "group submissions (2)" in attention()
    assert [it["Full name"] for it in read_csv("out/upload.csv")] == ["Student B"]


@pytest.mark.parametrize(("new_points", "also"), [(2, []), (3, ["course file"])])
def test_turning_late_is_no_change_of_the_course_file(points, new_points, also):
    grade("in", {"in/a_101_9001_x.ipynb": 0, "in/b_102_9002_x.ipynb": 0})
    points(new_points)
    grade("new --seed 5", {"new/a_LATE_101_9003_x.ipynb": 1})
    assert set(results()["changes"][0]["reasons"]) == {"file", "seed", "lateness", *also}


class TestFeedbackUnderTheNameOfTheirNotebook:
    @pytest.fixture
    def feedback(self):
        grade("in --lab 1 --gradebook g", {"in/a_101_9001_x.ipynb": 1, "g": CANVAS})
        Path(STATE_FOLDER).mkdir()
        Path("x.ipynb").write_text("work since handing in")
        with zipfile.ZipFile("out/feedback.zip") as archive:
            return archive.read("a_101_9001_feedback-lab01.ipynb")

    @pytest.mark.slow
    def test_an_upload_to_jupyter_lands_beside_it(self, feedback):
        from jupyter_server.services.contents.filemanager import FileContentsManager

        hook = "grader.base.spare_copies.around_a_save"
        files = FileContentsManager(
            root_dir=str(Path.cwd()), pre_save_hook=hook, post_save_hook=hook
        )
        for data in (feedback, b"{}", feedback):
            before = Path("x.ipynb").read_bytes()
            upload = {"type": "file", "format": "base64", "content": b64encode(data).decode()}
            files.save(upload, "x.ipynb")
            assert Path("x.ipynb").read_bytes() == (before if data is feedback else data)
        assert [it.read_bytes() for it in Path().glob("x-feedback-[12].ipynb")] == [feedback] * 2

    @pytest.mark.slow
    def test_start_puts_back_what_another_editor_had_saved(self, feedback):
        check("softmax")
        Path("x.ipynb").write_bytes(feedback)
        assert "Put back your x.ipynb" in attnlab("start", ".", "--no-open")
        assert Path("x.ipynb").read_text() == "work since handing in"
        assert Path("x-feedback-1.ipynb").read_bytes() == feedback

    def test_a_notebook_that_they_renamed_does_not_come_back(self, feedback):
        protect_notebooks(Path())
        Path("x.ipynb").rename("mine.ipynb")
        protect_notebooks(Path())
        Path("x.ipynb").write_bytes(feedback)
        assert protect_notebooks(Path()) == [] and Path("x.ipynb").read_bytes() == feedback


def test_a_name_may_be_typed_without_its_accents_unless_that_fits_two():
    names = ["Núñez, Student", "O’Student, A", "Lé, Student", "Lè, Student"]
    people = People([], {"01": [Listed(it, "Canvas", str(at), []) for at, it in enumerate(names)]})
    typed = ["student nunez", "A O'Student", "Student Lé"]
    assert [people[it] for it in typed] == [f"/Canvas/{at}" for at in range(3)]
    with pytest.raises(InputError, match="fits several"):
        people["Student Le"]


def test_names_that_are_alike_never_share_a_folder():
    names = ["a:b", "a?b", "01_parts", "01_parts (1)", "con"]
    grade("in", {f"in/{name}.ipynb": 1 for name in names})
    folders = [name.partition("/")[0] for name in feedback_zip()]
    assert len(set(folders)) == 5 and not re.search(r"[:?]|\bcon\b", " ".join(folders))


ROSTER = 'identifier,github_username,github_id,name\ns1,Ann,1,\n"B, Student",b-2,2,\n'


def test_repositories_match_the_gradebook_through_the_roster():
    repositories = {"ann": 1, "b-2": 0, "jo-ann": 1}
    files = {
        f"gh/hw-1-submissions/hw-1-{it}/01_parts.ipynb": score for it, score in repositories.items()
    }
    files |= {"gh/hw-1-submissions/hw-1-ann/.git/x.ipynb": 0, "r": ROSTER + "s3,,,", "g": CANVAS}
    grade("gh --lab 1 --roster r --gradebook g", files)
    assert uploaded() == {"A": "1", "B": "0"} and "hw-1-jo-ann: Matches no row" in attention()
    assert "A, Student" in feedback_zip()["hw-1-ann/feedback-lab01.html"]
    assert "r, line 4: ann is also" in grade("--roster r", {"r": ROSTER + "s3,ann,,"}, code=2)


def test_a_groups_repository_grades_for_its_members():
    roster = "identifier,github_username,name,group_name\ns1,ann,,Red Team\ns2,bo,,Red Team"
    grade("in --roster r --groups r", {"in/hw-1-red-team/01_parts.ipynb": 1, "r": roster})
    assert grades() == "s1=1 s2=1" and [it[0] for it in totals("out")] == ["s1", "s2"]
    grade("--overrides o", {"o": OVERRIDES + "s1,total,0,Private\nRed Team,gelu,1,For all"})
    shown = feedback_zip()["hw-1-red-team/feedback-lab01.html"]
    assert "2 / 7" in shown and "For all" in shown and "Private" not in shown


def test_a_name_that_fits_two_is_refused():
    twins = [Listed("A, Student", "Canvas", id, [f"s{id}"]) for id in "12"]
    people = People([Student("Student A")], {"01": twins})
    assert people["s1"] != people["2"] and people["Student A"] not in (people["1"], people["2"])
    with pytest.raises(InputError, match="fits several: 1, 2"):
        people["a, student"]


@pytest.mark.parametrize("options", ["", "--gradebook g"])
def test_totals_join_moodles_labs_though_its_ids_change(options):
    files = {f"one/Student {it}_assignsubmission_file/x.ipynb": 1 for it in ("A_1", "B_2")}
    grade(f"one --lab 1 {options}", files | {"g": worksheet(1)}, out="first")
    files = {"two/Student A_4_assignsubmission_file/x.ipynb": "lab 0", "g": worksheet(4)}
    grade("two --lab 0", files | {"two/Student C_6_assignsubmission_file/x.ipynb": "{"})
    assert [[line[0], *line[3:]] for line in totals("first", "out")] == [
        ["Student A", "1", "1", "2", "8", "25.0", ""],
        ["Student B", "", "1", "1", "8", "12.5", "lab 00: nothing handed in"],
        [
            "Student C",
            "",
            "",
            "",
            "8",
            "",
            "lab 00: could not be graded; lab 01: nothing handed in",
        ],
    ]


def test_totals_take_old_results_and_the_later_folder_and_overwrite_nothing():
    old = Path(__file__).parent / "data/graded_without_ledger/out"
    grade("in", {"in/b_102_9005_x.ipynb": 1, "totals.csv": "mine"})
    assert [line[3] for line in totals(old, "out")] == ["3", "1", "9"]
    assert Path("totals-old-1.csv").read_text() == "mine"
    assert "in holds no results" in attnlab("totals", "in", code=2)
