"""Where WebAssembly differs from a student's kernel, no point is lost for it."""

import json
from functools import partial

import pytest

from tests.classes import attention, attnlab, results
from tests.habits import GELU, with_habits

pytestmark = pytest.mark.slow

MASK = "def causal_mask(T):\n    {}\n    return np.tri(T)"


@pytest.fixture
def in_wasm(grade, wasm):
    return partial(grade, launcher=wasm)


@pytest.mark.parametrize(
    "habit",
    [
        *("loop over axes", "plot in the answer", "%pylab"),
        *("%%writefile", "await", "progress bar", "own file", "installed library, unused"),
    ],
)
def test_habit(habit, in_wasm, make_notebook):
    graded = in_wasm(with_habits(make_notebook(), {"gelu": GELU}, {"gelu": habit}))
    assert (graded.score, graded.attention) == (7, [])


def test_a_plotting_magic_costs_no_process(in_wasm, wasm, monkeypatch):
    started, start = [], wasm.start
    monkeypatch.setattr(wasm, "start", lambda *args: started.append(args) or start(*args))
    assert in_wasm(["%matplotlib inline", MASK.format("")]).score == len(started) == 1


def test_the_standard_library_can_be_imported(in_wasm):
    uses = "import graphlib; T, = graphlib.TopologicalSorter({T: []}).static_order()"
    assert in_wasm([MASK.format(uses)]).score == 1


def test_another_notebook_can_be_run(in_wasm, make_notebook):
    cells = ["%run mine.ipynb", "from grader import check\ncheck(causal_mask)"]
    assert in_wasm(cells, others={"mine.ipynb": make_notebook()}, lab="01").score == 7


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("np.arange(T) * 10**12", "32 bits"),
        ("np.add.reduceat([1], np.array([0], np.int64))", "32 bits"),
        ("import matplotlib.pyplot as plt; T += int(plt.gcf().dpi * 0)", "`matplotlib`"),
        ("import tkinter; T += int(tkinter.TkVersion * 0)", "`tkinter`"),
        (
            "try:\n        with np.errstate(all='raise'): T = np.log(0.0)\n"
            "    except FloatingPointError: pass",
            "floating-point",
        ),
    ],
)
def test_what_cannot_run_there_gets_no_score(line, reason, in_wasm, reference):
    graded = in_wasm([MASK.format(line), reference("gelu")])
    assert (graded.score, graded.grader_fault) == (None, True)
    assert reason in graded.problem
    assert "The other tasks earn 1 of 6" in graded.problem


def test_a_constant_that_cannot_be_computed_there_gets_no_score(in_wasm):
    assert in_wasm(["ONE = np.arange(2) * 10**12 // 10**12", MASK.format("ONE")]).score is None


def test_a_wrong_answer_that_plots_keeps_its_score_and_its_marks(in_wasm, grade, reference):
    wrong = reference("softmax").replace("keepdims=True", "keepdims=False", 1)
    plots = "def causal_mask(T):\n    import matplotlib.pyplot as plt\n    plt.imshow(np.tri(T))\n"
    cells = [wrong, plots + "    return np.tri(T).T"]
    here, there = ([it.to_json() for it in each(cells).tasks] for each in (grade, in_wasm))
    assert there == here
    assert any(task["lines"] for task in there)


def test_a_class(tmp_path, monkeypatch, make_notebook):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TMPDIR", str(spare := tmp_path / "a, é"))
    monkeypatch.setattr("tempfile.tempdir", None)
    spare.mkdir()
    (tmp_path / "in").mkdir()
    held = make_notebook(causal_mask=MASK.format("np.arange(T) * 10**12"))
    for name, notebook in {"right": make_notebook(), "held": held}.items():
        (tmp_path / "in" / f"{name}.ipynb").write_text(json.dumps(notebook))

    def scores():
        return {row["student"]: row["score"] for row in results()["submissions"]}

    attnlab("grade", "in", "--out", "out", "--wasm", "--jobs", 1)
    assert scores() == {"right": 7, "held": None}
    assert "cannot be judged in WebAssembly" in attention()
    assert not any(spare.iterdir())
    (tmp_path / "mine.csv").write_text("student,lab,task,score\nheld,01,total,7\n")
    attnlab("grade", "--out", "out", "--overrides", "mine.csv")
    assert scores() == {"right": 7, "held": 7}
