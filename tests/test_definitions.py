"""The graded function is the one that Restart and Run All would leave."""

import json

import pytest

from grader.reading.cells import read_cells
from grader.reading.program import Program

GELU = "def gelu(x):\n    return 0.5 * x * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + {} * x**3)))"
RIGHT, WRONG = GELU.format("0.044715"), GELU.format("0.5")

# Each notebook, and whether it leaves a right gelu.
NOTEBOOKS = {
    "last definition wins": ([WRONG, RIGHT], True),
    "last definition loses": ([RIGHT, WRONG], False),
    "constant set later": ([GELU.format("C"), "C = 0.044715"], True),
    "constant spoilt later": (["C = 0.044715", GELU.format("C"), "for C in range(3): pass"], False),
    "augmented": (["C = 0.04", "C += 0.004715", GELU.format("C")], True),
    "item assignment": (["C = {}", "C['c'] = 0.044715", GELU.format("C['c']")], True),
    "method call": (["C = []", "C.append(0.044715)", GELU.format("C[0]")], True),
    "numpy in place": (["C = np.zeros(1)\nnp.put(C, 0, 0.044715)", GELU.format("C[0]")], True),
    "global statement": (
        ["def setup():\n    global C\n    C = 0.044715\nsetup()", GELU.format("C")],
        True,
    ),
    "through two calls": (
        ["def a():\n    global C\n    C = 0.044715\ndef b():\n    a()\nb()", GELU.format("C")],
        True,
    ),
    "filled by a helper": (
        ["def fill(d):\n    d[0] = 0.044715\nC = {}\nfill(C)", GELU.format("C[0]")],
        True,
    ),
    "registry": (
        [
            "TABLE = {}\ndef register(f):\n    TABLE[f.__name__] = f\n    return f",
            "@register\ndef c():\n    return 0.044715",
            GELU.format("TABLE['c']()"),
        ],
        True,
    ),
    "registry with an argument": (
        [
            "TABLE = {}\ndef register(key):\n  def add(f): TABLE[key] = f\n  return add",
            "@register('c')\ndef any_name():\n    return 0.044715",
            GELU.format("TABLE['c']()"),
        ],
        True,
    ),
    "setattr": (["class K: pass\nsetattr(K, 'c', 0.044715)", GELU.format("K.c")], True),
    "passed on": (
        ["def a(d): d[0] = 0.044715\ndef b(d): a(d)\nC = {}\nok = b(C)", GELU.format("C[0]")],
        True,
    ),
    "asks where it runs": (
        ["C = 0.044715 + ('colab' in str(get_ipython()))", GELU.format("C")],
        True,
    ),
    "optional library": (
        [
            "try:\n    import missing\nexcept ImportError:\n    missing = None",
            GELU.format("(missing or 0.044715)"),
        ],
        True,
    ),
    "class": (["class K:\n    c = 1\nK.c = 0.044715", GELU.format("K.c")], True),
    "dataclass": (
        [
            "from dataclasses import dataclass\n@dataclass\nclass K:\n    c: float = 0.044715",
            GELU.format("K().c"),
        ],
        True,
    ),
    "alias": ([RIGHT.replace("gelu", "mine"), "gelu = mine"], True),
    "alias taken early": (
        [WRONG.replace("gelu", "f"), "gelu = f", RIGHT.replace("gelu", "f")],
        False,
    ),
    "vectorised": ([RIGHT, "gelu = np.vectorize(gelu)"], True),
    "under a condition": ([RIGHT, "if False:\n    def gelu(x): return x"], True),
    "under __main__": (["if __name__ == '__main__':\n    C = 0.044715", GELU.format("C")], True),
    "deleted": ([RIGHT, "del gelu"], False),
    "overwritten by a result": ([RIGHT, "gelu = gelu(np.ones(2))"], False),
    "failed redefinition": ([RIGHT, "gelu = undefined_name"], True),
    "broken redefinition": ([RIGHT, "def gelu(x:\n    return x"], True),
    "timeit keeps nothing": ([RIGHT, "%%timeit -n1 -r1\n" + WRONG], True),
    "line magic": (["%time C = 0.044715", GELU.format("C")], True),
    "star import": (["from math import *", GELU.format("sqrt(0.044715**2)")], True),
    "exec": ([f"exec({RIGHT!r})"], True),
    "looked up by name": (["C = 0.044715", GELU.format("globals()['C']")], True),
    "indented cell": (["    C = 0.044715", GELU.format("C")], True),
    "import with a fallback": (
        [
            "try:\n    from missing import C\nexcept ImportError:\n    C = float('0.044715')",
            GELU.format("C"),
        ],
        True,
    ),
}
OTHER_TASK = "def embed(tokens, E):\n    return E[tokens]"  # so that the lab is always recognised


@pytest.mark.parametrize("name", NOTEBOOKS)
def test_finds_the_definition(name, verdicts):
    cells, is_right = NOTEBOOKS[name]
    verdict = verdicts([OTHER_TASK, *cells])["gelu"]
    assert (verdict.status == "passed") == is_right, verdict.message


@pytest.mark.slow
def test_a_real_kernel_agrees():
    import nbformat
    from nbclient import NotebookClient

    cells, reports = [], {}
    for name, (sources, _) in NOTEBOOKS.items():
        cells += ["%reset -f\nimport math\nimport numpy as np", *sources]
        reports[name] = len(cells)
        cells.append("print(abs(gelu(np.array([2.0]))[0] - 1.9545977) < 1e-6)")
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
    NotebookClient(notebook, allow_errors=True).execute()
    in_kernel = {
        name: notebook.cells[at].outputs[0].get("text") == "True\n" for name, at in reports.items()
    }
    assert in_kernel == {name: is_right for name, (_, is_right) in NOTEBOOKS.items()}


def test_demos_are_not_run(make_notebook, course):
    for lab in course.labs:
        program = Program(read_cells(json.dumps(make_notebook(lab)).encode(), "lab.ipynb"))
        functions = course.through(lab)
        run = {name for each in program.needed_for(functions) for name in each.effects.binds}
        assert run <= {*functions, "np", "math"}


def test_a_hanging_statement_that_an_answer_needs_costs_only_that_answer(verdicts):
    found = verdicts([OTHER_TASK, "while True:\n    C = 1", GELU.format("C")])
    assert found["embed"].status == "passed"
    assert "time limit" in found["gelu"].message


def test_many_crashing_statements_are_not_tried_one_by_one(verdicts):
    crashes = ["import os", *["C = os._exit(1)"] * 2000]
    found = verdicts([OTHER_TASK, *crashes, GELU.format("C")])
    assert found["embed"].status == "passed"
    assert "ended its own process" in found["gelu"].message
