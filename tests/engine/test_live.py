"""What a student calls inside a notebook, run in IPython."""

import json
import math
import re
import signal
import sys
import traceback

import numpy as np
import pytest
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output

from grader import check
from grader.live import timing
from grader.live.standing import graded_here
from grader.saved.progress import progress_in

SETUP = """import math
import numpy as np
from grader import check, demo, quiz, solution, use_earlier_labs"""


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs cells in a fresh shell, and gives what the last one displayed as (text, HTML)."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    shell = InteractiveShell.instance()

    def run(*cells, may_fail=False):
        for cell in cells:
            with capture_output() as captured:
                result = shell.run_cell(cell, store_history=True)
            assert result.success or may_fail, captured.stdout
        shown = [output.data for output in captured.outputs]
        text = "\n".join(data["text/plain"] for data in shown)
        text += re.sub(r"Out\[\d+\]: ", "", captured.stdout)
        return text, "".join(data.get("text/html", "") for data in shown)

    # As in a kernel. A shell's background job, which pytest may be, starts with SIGINT ignored.
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    run(SETUP)
    yield run
    signal.signal(signal.SIGINT, handler)
    shell.cleanup()
    InteractiveShell.clear_instance()


def save(tmp_path, name, notebook):
    (tmp_path / name).write_text(json.dumps(notebook))


def test_verdict_shows_once_in_both_forms(run, reference):
    text, html = run(reference("gelu"), "check(gelu)")
    assert text == "gelu: passed, 1/1"
    assert html.count("<b>gelu</b>") == 1


def test_report_can_be_kept_and_shown_again(run, reference):
    run(reference("gelu"), "report = check(gelu)", "assert report and report.score == 1")
    assert run("report")[0] == "gelu: passed, 1/1"


def test_whole_lab_has_a_score_table(run, reference):
    text, html = run(reference("softmax"), reference("attention"), "check()")
    assert "Lab 01" in text
    assert "4 / 7" in text
    assert "4 / 7" in html


def test_exception_names_the_cell_and_its_text_stays_text(run):
    text, html = run("def gelu(x):\n    raise ValueError('<script>')", "check(gelu)")
    assert "At cell In[2], line 2, in gelu:\n      raise ValueError('<script>')" in text
    assert "<script>" not in html


def test_check_leaves_the_namespace_as_it_was(run, reference):
    run("def softmax(x, axis=-1):\n    return 7", reference("attention"), "check(attention)")
    run("assert softmax(1) == 7 and 'layernorm' not in globals()")


def test_library_that_is_not_installed(run):
    run("from not_installed.special import erf", may_fail=True)
    text, _ = run("def gelu(x):\n    return erf(x)", "check(gelu)")
    assert "It uses `not_installed`" in text


@pytest.mark.parametrize(
    ("call", "advice"),
    [
        ("check(np.ones(2))", "not its result"),
        ("check(lambda x: x)", "not a task"),
        ("quiz('01', q1='')", "No answers yet"),
        ("check()", "Run the cells above"),
        ("check(lab='9')", "There is no lab"),
    ],
)
def test_misuse_gets_advice(call, advice, run):
    assert advice in run(call)[0]


def test_demo_waits_for_its_functions_and_for_other_demos(run, reference):
    first = "@demo\ndef table():\n    return attention(*np.ones((3, 1, 2, 2)))[1]"
    second = "@demo\ndef show_table():\n    print(table.shape)"
    run("def softmax(x, axis=-1):\n    raise NotImplementedError", reference("attention"))
    assert run(first)[0].startswith("This demo waits for `softmax`. Run this cell again")
    assert "the demo `table` above" in run(second)[0]
    assert run(reference("softmax"), first, second)[0] == "(1, 2, 2)\n"


def test_quiz_explains_each_answer(run, course):
    first, second = course.labs["01"].quiz[:2]
    wrong = "b" if second.answer == "a" else "a"
    text, _ = run(f"quiz('01', q1=' {first.answer.upper()}) ', q2='{wrong}')")
    assert list(second.choices.values())["ab".index(wrong)] in text
    assert f"1 of {len(course.labs['01'].quiz)} right" in text


def test_solution_shows_one_task(run, course):
    text, _ = run("solution('gelu')")
    assert course.source("gelu").body in text
    assert text.count("def ") == 1


def test_earlier_labs_bring_the_students_own_functions(run, tmp_path, make_notebook):
    own = "def causal_mask(T):\n    'mine'\n    return np.tri(T)"
    save(tmp_path, "my first lab.ipynb", make_notebook(causal_mask=own))
    text, _ = run("def gelu(x):\n    'here'", "use_earlier_labs('02')")
    assert "your own functions from my first lab.ipynb are in use" in text
    run("assert (causal_mask.__doc__, gelu.__doc__) == ('mine', 'here')")


def test_unfinished_earlier_lab_offers_the_reference(run, tmp_path, make_notebook):
    save(tmp_path, "01_parts.ipynb", make_notebook(softmax="def softmax(x, axis=-1):\n    pass"))
    use = "@demo\ndef show_weights():\n    print(attention(*np.ones((3, 1, 2, 2)))[1].sum())"
    text, _ = run("use_earlier_labs('02')")
    assert "Still to finish and save: `softmax`" in text
    assert "reference=True" in text
    assert "waits for `softmax`" in run(use)[0]
    assert "reference is in use for `softmax`" in run("use_earlier_labs('02', reference=True)")[0]
    assert run(use)[0] == "2.0\n"


def test_borrowed_functions_do_not_decide_the_lab(run, reference):
    run("use_earlier_labs('02', reference=True)", reference("dropout"))
    assert "Lab 02" in run("check()")[0]


def test_check_works_without_a_notebook(reference, capsys):
    namespace = {"np": np, "math": math}
    exec(f"def softmax(x, axis=-1):\n    return x\n{reference('attention')}", namespace)
    assert check(namespace["attention"]).passed
    assert "given a right `softmax`" in capsys.readouterr().out


def test_the_imported_reference_is_no_answer(run):
    text, _ = run("from solutions.block import softmax", "check(softmax)")
    assert "It uses `solutions`" in text
    text, _ = run("use_earlier_labs('02', reference=True)", "check(gelu)")
    assert "not one that you wrote" in text


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        ("def gelu(x)\n    return x", "SyntaxError"),
        ("1 / 0\ndef gelu(x):\n    return x", "stopped"),
    ],
)
def test_a_cell_that_did_not_run_is_not_called_unwritten(cell, cause, run):
    run("def gelu(x):\n    raise NotImplementedError", cell, may_fail=True)
    text, _ = run("check(gelu)")
    assert cause in text
    assert "Not written" not in text


def test_earlier_scratch_cells_leave_no_trace(run, tmp_path, make_notebook, monkeypatch):
    monkeypatch.setattr(timing, "SLOWNESS", 0.03)
    scratch = ["open('notes.txt', 'w')", "!touch made", "x = %time 1", "print('hello'); 1 / 0"]
    scratch += ["input()", "exit()", "display(1)", "while True: pass"]
    notebook = make_notebook()
    notebook["cells"] += [{"cell_type": "code", "source": source} for source in scratch]
    save(tmp_path, "01_parts.ipynb", notebook)
    (tmp_path / "notes.txt").write_text("mine")
    text, _ = run("use_earlier_labs('02')")
    assert text.splitlines()[0].startswith(
        f"01_parts.ipynb: cell {len(notebook['cells'])} was stopped"
    )
    assert text.splitlines()[1:] == ["Lab 01: your own functions from 01_parts.ipynb are in use."]
    assert (tmp_path / "notes.txt").read_text() == "mine"
    assert not (tmp_path / "made").exists()
    run(
        "assert 'x' not in globals()",
        "from grader import check",
        "assert check(softmax).score == 1",
    )


def test_earlier_scratch_cells_leave_the_kernel_as_it_was(run, tmp_path, make_notebook):
    notes = tmp_path / "notes.txt"
    notes.write_text("mine")
    scratch = [f"open({str(notes)!r}, 'w').close()", "%load notes.txt", "%pdb on", "%env LEAK=1"]
    scratch += ["np.random.seed(0); np.set_printoptions(precision=1)"]
    scratch += ["import matplotlib; matplotlib.rcParams['axes.facecolor'] = 'red'"]
    scratch += ["import pickle\nclass C: pass\npickle.dumps(C())\n%time ONE = 1"]
    notebook = make_notebook(causal_mask="def causal_mask(T):\n    return ONE * np.tri(T)")
    notebook["cells"] += [{"cell_type": "code", "source": source} for source in scratch]
    save(tmp_path, "01_parts.ipynb", notebook)
    state = """(
        vars(get_ipython()).get("rl_next_input"), get_ipython().call_pdb, os.environ.get("LEAK"),
        np.random.get_state()[1][0], np.get_printoptions(), matplotlib.rcParams["axes.facecolor"],
    )"""
    run("import matplotlib, os", f"before = {state}")
    assert "are in use" in run("use_earlier_labs('02')")[0]
    run(f"assert before == {state}")
    assert notes.read_text() == "mine"


def test_a_library_inside_one_answer_costs_once(run, reference):
    gelu = "import psutil\ndef gelu(x, n=psutil.cpu_count):\n    return x * n()"
    run(gelu, reference("layer"), "assert not check(gelu) and check(layer)")


def test_a_librarys_decorator_gives_no_numbers(run, reference):
    decorator = "from psutil import Process\n@Process().oneshot()"
    run(f"{decorator}\n{reference('gelu')}", "assert check(gelu)")


def test_a_second_upload_is_the_one_used(run, tmp_path, make_notebook):
    save(tmp_path, "01_parts.ipynb", make_notebook(worked=False))
    save(tmp_path, "01_parts (1).ipynb", make_notebook())
    assert "from 01_parts (1).ipynb are in use" in run("use_earlier_labs('02')")[0]


def test_check_works_on_a_function_of_the_calling_module():
    def causal_mask(T):
        return np.tri(T)

    assert check(causal_mask).passed


def test_a_demo_names_the_earlier_lab_and_the_cell_to_run(run, tmp_path, make_notebook):
    save(tmp_path, "01_parts.ipynb", make_notebook(worked=False))
    text, _ = run("use_earlier_labs('02')", "@demo\ndef show():\n    print(gelu(np.ones(1)))")
    assert "Finish `gelu` in 01_parts.ipynb. Save there, then run the `use_earlier_labs`" in text


def test_the_demo_after_an_interrupted_one_waits_for_it(run):
    run("@demo\ndef trained():\n    raise KeyboardInterrupt", may_fail=True)
    assert "waits for the demo `trained`" in run("@demo\ndef show():\n    trained[0]")[0]


def test_a_demo_that_builds_on_one_that_a_browser_cannot_run_says_where_to_run_it(run):
    run("from grader.base.browser import NotInBrowser")
    first, _ = run("@demo\ndef model():\n    raise NotInBrowser('It needs a file.')")
    second, _ = run("@demo\ndef step():\n    return gelu(model)")
    third, _ = run("@demo\ndef show():\n    step()")
    assert "It needs a file." in first and "`model`" in second and "`step`" in third
    assert all("or in Colab" in text and "waits" not in text for text in (first, second, third))


@pytest.mark.slow
@pytest.mark.parametrize(
    "earlier",
    [{}, {"worked": False}, {"softmax": "def softmax(x, axis=-1):\n    return x"}, None],
)
def test_progress_is_the_same_in_the_kernel_as_in_the_sandbox(
    earlier, run, tmp_path, course, make_notebook
):
    found = []
    for folder, grade in [(tmp_path / "a", None), (tmp_path / "b", graded_here)]:
        folder.mkdir()
        if earlier is not None:
            save(folder, "01_parts.ipynb", make_notebook(**earlier))
        (folder / "mine.py").write_text("def dropout(x, p, rng):\n    return x")
        save(folder, "02_layer.ipynb", make_notebook("02", dropout="from mine import dropout"))
        found.append(progress_in(folder, course, grade))
    assert found[0] == found[1] and "1 of 2 tasks pass" in found[1].text()


@pytest.mark.parametrize(
    ("cells", "advice"),
    [
        (["del check", "check(gelu)"], "After a restart"),
        (["check(gelu)"], "If a cell above defines it"),
        (["use_earlier_labs('02')", "gelu(1)"], "Finish `gelu` in 01_parts.ipynb"),
        (["a_slip_of_the_pen"], None),
        (["check", "raise ModuleNotFoundError(name='matplotlib')"], "%pip install matplotlib"),
    ],
)
def test_a_name_error_gets_advice_if_it_is_about_the_lesson(cells, advice, run):
    text, _ = run(*cells, may_fail=True)
    assert advice in text if advice else "not defined yet" not in text


def test_an_endless_loop_in_an_earlier_lab_is_named_once(run, tmp_path, make_notebook, monkeypatch):
    monkeypatch.setattr(timing, "SLOWNESS", 0.03)
    endless = "def softmax(x, axis=-1):\n    while True:\n        pass"
    save(tmp_path, "01_parts.ipynb", make_notebook(softmax=endless))
    text, _ = run("use_earlier_labs('02')")
    assert text.count("was stopped") == 1 and "`softmax` was stopped" in text
    assert "Still to finish and save: `softmax`." in text


HALVED = """def attention(Q, K, V, mask=None):
    scores = Q @ K.swapaxes(-1, -2) / 2
    print("so far")
    A = softmax(scores if mask is None else np.where(mask, scores, -1e9))
    return A @ V, A"""


def test_debug_shows_each_line_and_returns_the_case(run):
    text, html = run("from grader import debug", HALVED, "case = debug(attention)")
    assert "B = 1, T = 3, D = 4" in text
    assert "scores: (B, T, T) = (1, 3, 3)" in text and "scores: (B, T, T)" in html
    assert text.count("so far") == 2  # once in the listing, and printed once
    run(
        "assert case.Q.shape == (1, 3, 4) and list(case.arguments) == ['Q', 'K', 'V']",
        "assert not np.allclose(case.result[1], case.expected[1])",
        "mended = lambda Q, K, V: attention(2 * Q, K, V)",
        "from numpy import exp; softmax = lambda s: exp(s) / exp(s).sum(-1, keepdims=True)",
        "assert np.allclose(case.run(mended)[1], case.expected[1])",
    )


def test_only_debug_stops_at_a_breakpoint(run, monkeypatch):
    stops = []
    monkeypatch.setattr(sys, "breakpointhook", lambda: stops.append(sys._getframe(1).f_lineno))
    text, _ = run(HALVED.replace('print("so far")', "breakpoint()"), "check(attention)")
    assert "`debug(attention)` does" in text and not stops
    run("from grader import debug; case = debug(attention)")
    assert stops == [3]


def test_debug_leaves_an_error_for_the_debugger(run):
    text, _ = run(
        "def gelu(x):\n    y = x + 1\n    return y.sise", "import grader; grader.debug(gelu)"
    )
    assert "raises: AttributeError" in text
    *_, (frame, _) = traceback.walk_tb(sys.last_traceback)
    assert frame.f_code.co_name == "gelu" and "y" in frame.f_locals


def test_debug_says_why_it_runs_nothing(run):
    assert "Not written yet" in run("from grader import debug\ndef gelu(x): pass", "debug(gelu)")[0]
