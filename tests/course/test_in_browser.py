"""The whole course in a site's own Python and kernel, in Chromium, without the editor."""

import json
import re
from functools import lru_cache

import pytest
from click.testing import CliRunner

from benchmarks.serving import served
from grader.cli import main
from grader.report.display import points

pytestmark = pytest.mark.slow

WHOLE = ["00", "01", "02", "03", "04"]  # every demo of these runs
# Of the other labs, the demos that give a reason of their own for not running.
HEAVY = {
    "05": ["trained_model", "show_ablation"],
    "06": ["distilgpt2", "distilbert"],
    "07": ["smollm"],
    "08": ["show_gpt2", "story_model", "show_overfitting", "my_model"],
}

WRONG = """def softmax(x, axis=-1):
    e = np.exp(x - x.max(axis, keepdims=True))
    return e / e.sum()"""

# Defines `run`, which gives a cell's output as text.
PYTHON = """
import os
import pyodide_kernel as kernel

os.mkdir("/drive")
os.chdir("/drive")
shown, shell = [], kernel.ipython_shell
kernel.stdout_stream.publish_stream_callback = lambda name, text: shown.append(text)
kernel.stderr_stream.publish_stream_callback = lambda name, text: shown.append(f"ERROR {text}")
shell.display_pub.display_data_callback = lambda data, *_: shown.append(data["text/plain"])
shell.display_pub.update_display_data_callback = lambda *_: None

async def run(code):
    shown.clear()
    result = await kernel.kernel_instance.run(code)
    if result["status"] != "ok":
        shown.append(f"ERROR {result['ename']} {result['evalue']}")
    return "".join(shown)

run
"""
START = """async (python) => {
    const { scripts } = await (await fetch("lab/site.json")).json();
    const program = `
        import { loadPyodide } from "${location}lab/${scripts}/kernel.js";
        const run = loadPyodide({}).then((it) =>
            it.runPython(${JSON.stringify(python)}, { globals: it.toPy({}) }));
        onmessage = ({ data }) =>
            run.then((it) => it(data)).catch((error) => "ERROR " + error).then(postMessage);`;
    const address = URL.createObjectURL(new Blob([program], { type: "text/javascript" }));
    window.kernel = new Worker(address, { type: "module" });
}"""
RUN = """(code) => new Promise((resolve, reject) => {
    kernel.onmessage = ({ data }) => resolve(data);
    kernel.onerror = reject;
    kernel.postMessage(code);
})"""


@pytest.fixture(scope="module")
def kernel(browser, tmp_path_factory):
    """Runs a cell, and gives its output."""
    folder = tmp_path_factory.mktemp("site")
    result = CliRunner().invoke(main, ["site", str(folder)])
    assert result.exit_code == 0, result.output
    with served(folder) as server, browser.new_context() as context:
        tab = context.new_page()
        tab.goto(server.address)
        tab.evaluate(START, PYTHON)
        yield lambda code: tab.evaluate(RUN, code)


@pytest.fixture(scope="module")
def run_all(kernel, course, make_notebook):
    """Saves every lab, and runs one from a clean namespace. Gives each code cell's output."""

    @lru_cache(1)
    def save_all(worked):
        for lab in course.labs.values():
            text = json.dumps(make_notebook(lab.id, worked))
            assert not kernel(f"__import__('pathlib').Path({lab.notebook!r}).write_text({text!r})")

    def run_all(lab, worked=True):
        save_all(worked)
        kernel("%reset -f")
        cells = [it for it in make_notebook(lab, worked)["cells"] if it["cell_type"] == "code"]
        outputs = {code: kernel(code) for code in ("".join(it["source"]) for it in cells)}
        assert not {code: text for code, text in outputs.items() if "ERROR" in text}
        return outputs

    return run_all


def demos_that_say(outputs, words):
    found = (re.search(r"@demo\ndef (\w+)", code) for code in outputs if words in outputs[code])
    return [it[1] for it in found]


def assert_full_marks(outputs, lab, course):
    most = points(sum(course.settings.points_of(course, lab).values()))
    assert re.search(rf"total +{most} / {most}$", outputs["check()"])
    for name in course.labs[lab].tasks:
        assert re.search(rf" {name} +passed", outputs["check()"])


def test_every_lab_is_tried(course):
    assert [*WHOLE, *HEAVY] == list(course.labs)


@pytest.mark.parametrize("lab", WHOLE)
def test_an_early_lab_works_whole(lab, run_all, course):
    outputs = run_all(lab)
    assert_full_marks(outputs, lab, course)
    assert not demos_that_say(outputs, "This demo")
    assert all(text for code, text in outputs.items() if "@demo" in code)


@pytest.mark.parametrize("lab", HEAVY)
def test_a_later_lab_passes_and_its_heavy_demos_say_where_to_run(lab, kernel, run_all, course):
    # So that the machine's speed does not decide which training runs are long.
    kernel("from grader.kit import fitting; fitting._TRIAL_SECONDS = fitting._UNASKED_SECONDS = 0")
    outputs = run_all(lab)
    assert_full_marks(outputs, lab, course)
    following = demos_that_say(outputs, "It builds on the demo")
    assert [it for it in demos_that_say(outputs, "in Colab") if it not in following] == HEAVY[lab]


def test_progress_grades_the_saved_notebooks(kernel, run_all):
    run_all("00")
    assert kernel("progress()").endswith("Every task passes.")


def test_no_cell_of_an_untouched_lab_fails(kernel, run_all, course):
    for lab in course.labs:
        assert re.search(r"total +0 / ", run_all(lab, worked=False)["check()"])
    assert "Next: `chances_of_text` in 00_start.ipynb" in kernel("progress()")


def test_a_wrong_answer_is_named_marked_and_walked_through(kernel, run_all):
    run_all("01", worked=False)
    kernel(WRONG)
    verdict = kernel("check(softmax)")
    assert "[whole-array-sum]" in verdict and ">>   3      return e / e.sum()" in verdict
    assert re.search(r"e: .*\(2, 3\)", kernel("case = debug(softmax)"))
    assert "does not include it" in kernel("solution(softmax)")


def test_an_answer_that_needs_64_bits_passes(kernel, run_all):
    run_all("01", worked=False)
    kernel("def causal_mask(T):\n    return np.tri(T, dtype=bool)[None, None] * 10**12 > 0")
    verdict = kernel("check(causal_mask)")
    assert "causal_mask: passed" in verdict and "64 bits" in verdict
    assert kernel("print(np.arange(1).dtype, int)") == "int32 <class 'int'>\n"
    kernel("def causal_mask(T):\n    return np.tri(T, dtype=bool) * 10 ** (12 + 0 * T) > 0")
    assert "[integer-too-large]" in kernel("check(causal_mask)")


def test_an_endless_loop_gets_a_verdict(kernel, run_all):
    run_all("01", worked=False)
    kernel("def gelu(x):\n    while True:\n        x = x + 1")
    hurried = "with __import__('unittest.mock').mock.patch('grader.live.timing.SLOWNESS', 0.05): "
    assert "gelu: timed out" in kernel(hurried + "check(gelu)")
    assert kernel("print(sum(1 for _ in range(10**7)))") == "10000000\n"  # no alarm is left behind


def test_a_forgotten_name_and_matplotlib_get_advice(kernel):
    kernel("%reset -f")
    assert "After a restart" in kernel("check(softmax)")
    assert "no `matplotlib` in the browser" in kernel("import matplotlib.pyplot as plt")
    assert "ERROR" not in kernel(
        "from grader.kit import draw; draw.lines({'a': ([0, 1], [1, 2])}).show(); "
        "draw.heatmap([[1, 2]]).show()"
    )
