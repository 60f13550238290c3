"""Where WebAssembly differs from a student's kernel, no point is lost for it."""

import json
from functools import partial

import pytest

from grader.read.cells import VERDICTS_OUTPUT
from tests.classes import attention, attnlab, results
from tests.habits import GELU, with_habits

pytestmark = pytest.mark.slow

MASK = "def causal_mask(T):\n    {}\n    return np.tri(T)"
TOO_LARGE = "np.ones(T, bool) * 10 ** (12 + 0 * T)"  # beyond the imitation of 64 bits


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
        (TOO_LARGE, "32 bits"),
        ("np.random.randint(2**32)", "32 bits"),
        ("T += int(np.exp(np.longdouble(1000)) * 0)", "longdouble"),
        ("import functools; f = functools.cache(lambda n: n and f(n - 1)); f(900)", "recurses"),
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


NEED_64_BITS = """
import numpy
from numpy import power
BIG = 1 << 40

def large(keep, fill=-10**12):
    import numpy as inner
    assert (keep * -10**10).min() == -10**10 and (keep * BIG).max() == BIG
    assert (keep * int(1e12)).max() == 10**12 and np.where(keep, fill, 0).min() == fill
    assert (keep.astype(int) << 32).any() and isinstance(len(keep), int)
    assert keep.astype(np.int64).dtype == int
    assert power(4000, 3) == 4000**3 == inner.arange(4001)[-1] ** 3
    assert np.nonzero(keep)[0].dtype == np.int64 == np.zeros(1, np.int_).dtype
    assert np.zeros(1, np.int32).dtype == np.int32 == np.asarray(np.int32([1])).dtype
    assert numpy.add.reduceat([1, 2], np.array([0], np.int64)) == 3
"""


def test_answers_that_need_64_bits_get_the_scores_of_linux(in_wasm, grade):
    right = MASK.format("large(np.ones(T, bool))")
    wrong = "def gelu(x):\n    large(np.ones(2, bool))\n    return np.maximum(x, 0)"
    here, there = (each([NEED_64_BITS, right, wrong]) for each in (grade, in_wasm))
    assert (there.score, there.attention) == (here.score, []) == (1, [])
    facts = [[(it.status, it.mistake) for it in each.tasks] for each in (here, there)]
    assert facts[0] == facts[1]
    assert "64 bits" in next(it.summary for it in there.tasks if it.name == "causal_mask")


def test_an_answer_that_only_does_better_when_repeated_gains_nothing(in_wasm):
    assert in_wasm(["calls = []", MASK.format("calls.append(T); calls[1]")]).score < 1


def test_a_result_in_long_floats_is_read(in_wasm):
    assert in_wasm([MASK.format("return np.tri(T, dtype=np.longdouble)")]).score == 1


@pytest.mark.parametrize("magic", ["", "%time 1\n"])
def test_an_annotation_that_a_browser_accepts_costs_nothing(magic, in_wasm, grade):
    cell = magic + MASK.format("").replace("(T):", "(T: Optional[int]) -> NDArray:")
    assert grade([cell]).score == in_wasm([cell]).score == 1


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
    held = make_notebook(causal_mask=MASK.format(TOO_LARGE))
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


@pytest.mark.parametrize(
    "line", ['print(f"{dict(T=T)["T"]}"); t"{T}"', "np.argsort([T], descending=True)"]
)
def test_what_passed_in_a_browser_passes_on_an_older_python(
    line, tmp_path, monkeypatch, make_notebook
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in").mkdir()
    record = {VERDICTS_OUTPUT: {"verdicts": [{"name": "causal_mask", "status": "passed"}]}}
    for name, answer in {"right": MASK, "claimed": MASK + ".T"}.items():
        notebook = make_notebook(causal_mask=answer.format(line))
        notebook["metadata"]["language_info"]["version"] = "3.14.2"
        notebook["cells"].append({"cell_type": "code", "source": "", "outputs": [{"data": record}]})
        (tmp_path / "in" / f"{name}.ipynb").write_text(json.dumps(notebook))
    attnlab("grade", "in", "--out", "out", "--jobs", 1)
    assert {it["student"]: it["score"] for it in results()["submissions"]} == {
        "right": 7,
        "claimed": 6,
    }
