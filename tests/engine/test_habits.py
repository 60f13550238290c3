"""The grade is what the student's kernel gives, whatever their habits."""

import json

import pytest

from grader.course.keygen import PRACTICE_SEED
from grader.read.cells import EARLIER_LABS_OUTPUT
from tests.habits import (
    GELU,
    HABITS,
    KEEPS,
    SEEDS,
    SOFTMAX,
    code,
    scores_in_a_kernel,
    with_drawn_habits,
    with_habits,
)

pytestmark = pytest.mark.slow

ANSWERS = {
    "gelu": GELU,
    "layernorm": (
        "0.5",
        "def layernorm(x, gamma, beta, eps=1e-5):\n    c = x - x.mean(-1)[..., None]\n"
        "    return gamma * c / (c.var(-1)[..., None] + eps) ** ({}) + beta",
    ),
    "softmax": SOFTMAX,
}


@pytest.mark.parametrize("habit", HABITS)
def test_habit(habit, make_notebook, grade):
    graded = grade(with_habits(make_notebook(), ANSWERS, {"gelu": habit}))
    lost = {task.name: task.message for task in graded.tasks if task.status != "passed"}
    assert list(lost) == ([] if habit in KEEPS else ["gelu"]), lost
    assert bool(graded.attention) == (habit == "computed by a library")


def test_plots_and_progress_bars_in_an_answer_cost_nothing(judge, altered):
    lines = """\
import matplotlib.pyplot as plt
from tqdm import tqdm
figure, (left, middle, right_) = plt.subplots(1, 3)
left.plot(r.ravel())
return sum(r for _ in tqdm(range(4))) / 4"""
    assert judge("gelu", altered("gelu", lines)).status == "passed"


@pytest.mark.parametrize("seed", SEEDS)
def test_a_real_kernel_gives_the_same_scores(seed, make_notebook, grade, tmp_path):
    notebook, habits = with_drawn_habits(make_notebook(), ANSWERS, seed)
    in_kernel, _ = scores_in_a_kernel(notebook, tmp_path)
    graded = grade(notebook, seed=PRACTICE_SEED)
    assert {task.name: task.score for task in graded.tasks} == in_kernel, habits
    assert all(in_kernel[task] == 1 for task, habit in habits.items() if habit in KEEPS)


UNRUNNABLE = {
    "endless loop": "while True: pass",
    "long sleep": "import time; time.sleep(1000)",
    "network": "import socket; socket.create_connection(('127.0.0.1', 0))",
    "a file that was not handed in": "np.load('weights.npy')",
    "keyboard": "input()",
    "crash": "import os; os._exit(1)",
    "memory": "hog = []\nwhile True: hog.append(np.ones(10**6))",
    "disk": "for n in range(50): open(str(n), 'wb').write(b'x' * 2**20)",
    "thread": "import threading; threading.Thread(target=print).start(); 1 / 0",
    "Colab's drive": "from google.colab import drive; drive.mount('/content')",
    "unknown magic": "%load_ext line_profiler",
}
MASK = "def causal_mask(T):\n    return np.tri(T)"


@pytest.mark.parametrize("name", UNRUNNABLE)
def test_what_the_sandbox_cannot_run_costs_nothing(name, grade, reference, hurry, launcher):
    line = UNRUNNABLE[name]
    if name in ("endless loop", "long sleep"):
        hurry(launcher)
    graded = grade([f"{MASK}\n{line}\ncausal_mask = None", f"{line}\n{reference('gelu')}"])
    assert [task.name for task in graded.tasks if task.status == "passed"] == [
        "gelu",
        "causal_mask",
    ]
    assert any(note.startswith("Cell 3 could not run as in a kernel") for note in graded.attention)


@pytest.mark.parametrize(
    "cell",
    [
        f"%matplotlib widget\n{MASK}",
        "import torch\ndef causal_mask(T):\n    return np.tri(0 if torch.is_tensor(T) else T)",
    ],
)
def test_what_the_student_has_installed_costs_nothing(cell, grade):
    assert grade([cell]).score == 1


@pytest.mark.parametrize("outputs", [[], [{"output_type": "error"}]])
def test_an_error_that_the_kernel_did_not_show_is_listed(outputs, make_notebook, grade):
    notebook = make_notebook(causal_mask="")
    saved = {"execution_count": 9, "outputs": outputs}
    notebook["cells"].append(code(f"np.only_in_their_version\n{MASK}") | saved)
    graded = grade(notebook)
    assert graded.score == 6
    assert ("only_in_their_version" in " ".join(graded.attention)) == (not outputs)


def test_an_earlier_labs_warning_settings_end_with_it(make_notebook, grade, reference):
    earlier = make_notebook()
    earlier["cells"].append(code("np.seterr(all='raise')"))
    layer = f"ZERO = np.exp(np.log(0))\n{reference('layer')} + ZERO"
    graded = grade(make_notebook("02", layer=layer), others={"01_parts.ipynb": earlier})
    assert graded.score == graded.max_score


@pytest.mark.parametrize(
    ("cell", "processes"),
    [("1 / 0", 1), ("import absent", 1), ("%matplotlib inline", 1), ("!pip install absent", 1)],
)
def test_a_harmless_cell_costs_few_processes(cell, processes, grade, launcher, monkeypatch):
    started, start = [], launcher.start
    monkeypatch.setattr(launcher, "start", lambda *args: started.append(args) or start(*args))
    assert grade([cell, MASK]).score == 1
    assert len(started) <= processes


def test_an_unused_import_does_not_replace_an_answer(grade):
    assert grade([MASK, "from absent import causal_mask"]).score == 1


def test_full_marks_need_no_attention(make_notebook, grade):
    notebook = make_notebook()
    notebook["cells"].append(code("import absent"))
    assert grade(notebook).attention == []


def test_an_answer_that_needs_a_thread_is_listed(grade, launcher):
    answer = """def causal_mask(T):
    from concurrent.futures import ThreadPoolExecutor
    return np.stack(list(ThreadPoolExecutor().map(np.array, np.tri(T))))"""
    graded = grade([answer])
    assert graded.score == 1 if launcher.isolation == "none" else "thread" in graded.attention[0]


def test_a_newer_python_is_listed_when_a_cell_cannot_run(make_notebook, grade):
    notebook = make_notebook(gelu="def gelu(x) new syntax")
    notebook["metadata"]["language_info"]["version"] = "3.99.1"
    assert "written in Python 3.99" in grade(notebook).attention[0]


def test_many_crashing_statements_end_in_bounded_time(verdicts, reference):
    crashes = [f"os._exit({number % 7}) + {number}" for number in range(300)]
    found = verdicts(["import os", MASK, *crashes, reference("gelu")])
    assert found["causal_mask"].status == found["gelu"].status == "passed"


def test_a_long_chain_of_helpers(verdicts):
    chain = [f"def step{n}(T):\n    return step{n + 1}(T)" for n in range(300)]
    answer = "def causal_mask(T):\n    return np.tri(step0(T))"
    assert (
        verdicts([*chain, "def step300(T):\n    return T", answer])["causal_mask"].status
        == "passed"
    )


def test_answers_may_stand_in_a_module_that_is_handed_in(grade, reference):
    cells = ["from mine import *", "check(gelu)"]
    module = f"import math\nimport numpy as np\n{reference('gelu')}".encode()
    assert grade(cells, others={"mine.py": module}).score == 1
    alone = grade(cells)
    assert alone.score == 0
    assert "`mine`" in alone.attention[0]


def test_a_script_nearby_does_not_change_the_lab(grade, course, make_notebook, reference):
    script = "\n".join(map(reference, course.labs["02"].tasks)).encode()
    assert grade(make_notebook(), others={"x.py": script}).lab == "01"


MASKED_SOFTMAX = """def softmax(x, axis=-1, mask=None):
    x = x if mask is None else np.where(mask, x, HIDDEN)
    e = np.exp(x - x.max(axis, keepdims=True))
    return e / e.sum(axis, keepdims=True)
HIDDEN = %time -1e9"""
RENAMED_NORM = """def layernorm(x, scale, shift, eps=1e-5):
    return scale * (x - x.mean(-1)[..., None]) / np.sqrt(x.var(-1)[..., None] + eps) + shift"""
# A student's own cells of lab 01, and the edit by which their `layer` relies on them.
OWN_WAYS = {
    "extra keyword": (
        {"softmax": MASKED_SOFTMAX},
        "attention(h, h, h, causal_mask(x.shape[1]))[0]",
        "softmax(h @ h.swapaxes(1, 2), mask=causal_mask(x.shape[1])) @ h",
    ),
    "own names": (
        {"layernorm": RENAMED_NORM},
        'params["gamma"], params["beta"]',
        'shift=params["beta"], scale=params["gamma"]',
    ),
    "own type": (
        {"causal_mask": MASK},
        "causal_mask(x.shape[1])",
        "causal_mask(x.shape[1]) + True == 2",
    ),
}


@pytest.fixture
def both_labs(make_notebook, reference):
    def both_labs(way):
        cells, old, new = OWN_WAYS[way]
        return make_notebook(**cells), make_notebook(
            "02", layer=reference("layer").replace(old, new)
        )

    return both_labs


@pytest.mark.parametrize("way", OWN_WAYS)
def test_a_later_lab_runs_on_the_students_other_files(way, both_labs, grade):
    earlier, later = both_labs(way)
    graded = grade(later, others={"my first lab.ipynb": earlier})
    assert graded.score == graded.max_score
    assert grade(later).score < graded.max_score


@pytest.mark.parametrize("way", OWN_WAYS)
def test_earlier_functions_travel_in_the_saved_notebook(
    way, both_labs, make_notebook, grade, tmp_path
):
    earlier, later = both_labs(way)
    (tmp_path / "01_parts.ipynb").write_text(json.dumps(earlier))
    in_kernel, saved = scores_in_a_kernel(later, tmp_path)
    graded = grade(saved, others={"01_parts.ipynb": make_notebook(worked=False)})
    assert {task.name: task.score for task in graded.tasks} == in_kernel
    assert graded.score == graded.max_score


def test_an_earlier_lab_brought_in_with_run(both_labs, grade):
    earlier, later = both_labs("own names")
    next(cell for cell in later["cells"] if cell["cell_type"] == "code")["source"] = (
        "%run mine.ipynb"
    )
    graded = grade(later, others={"mine.ipynb": earlier})
    assert (graded.lab, graded.score) == ("02", graded.max_score)
    assert "mine.ipynb" in " ".join(grade(later).attention)


@pytest.mark.parametrize("body", ["return x", "raise NotImplementedError", "while True: pass"])
def test_a_broken_earlier_function_costs_nothing(body, make_notebook, grade, hurry, launcher):
    hurry(launcher)
    earlier = make_notebook(softmax=f"def softmax(x, axis=-1):\n    {body}")
    graded = grade(make_notebook("02"), others={"01_parts.ipynb": earlier})
    assert graded.score == graded.max_score


@pytest.mark.parametrize("carried", [7, {"format": 1}, {"format": 1, "notebooks": {"01": []}}])
def test_a_damaged_copy_of_the_earlier_labs_is_passed_over(carried, make_notebook, grade):
    notebook = make_notebook("02")
    notebook["cells"].append(code("") | {"outputs": [{"data": {EARLIER_LABS_OUTPUT: carried}}]})
    graded = grade(notebook)
    assert graded.score == graded.max_score


def test_asking_for_later_labs_brings_no_answer(grade):
    cells = ["from grader import *", "use_earlier_labs('02', reference=True)", "check(softmax)"]
    assert grade(cells).score == 0
