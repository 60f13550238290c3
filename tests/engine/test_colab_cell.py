"""Outside Colab, a hand-out's first cell changes nothing. And which copy of a notebook counts."""

import json
from functools import partial

import nbformat
import pytest

from grader.base.verdicts import InputError
from grader.course.editions import MARKS, STUB_BODY, text_of
from grader.publish.colab import with_colab_cell
from grader.read.companions import find_notebook
from grader.saved.compiling import compiled
from grader.updating.merging import merged


@pytest.fixture
def handed_out(course):
    def handed_out(notebook, lesson="first"):
        data = json.dumps(notebook).encode()
        return json.loads(with_colab_cell(data, course.labs["01"], lesson, ["einops>=0.8"]))

    return handed_out


def test_the_cell_is_plain_python_that_does_nothing(handed_out, make_notebook, capsys):
    nbformat.validate(notebook := handed_out(make_notebook()))
    code = text_of(notebook["cells"][0])
    assert code.endswith('_set_up_colab("01", "first", "einops>=0.8")')
    assert compiled(code).code and not compiled(code).needs_history
    exec(code, space := {})
    assert set(space) == {"__builtins__", "_set_up_colab"} and capsys.readouterr().out == ""


def test_a_grade_is_the_same_with_it(handed_out, make_notebook, grade):
    notebook = make_notebook(gelu="def gelu(x):\n    return x")
    with_it, without = grade(handed_out(notebook)), grade(notebook)
    assert 0 < with_it.score == without.score < sum(it.max_score for it in without.tasks)
    assert (with_it.attention, with_it.code) == ([], without.code)


@pytest.mark.parametrize("keeps_metadata", [True, False])
def test_update_adds_it_once_and_renews_it(keeps_metadata, handed_out, make_notebook):
    stub = make_notebook(worked=False)
    theirs = json.loads(json.dumps(stub).replace(STUB_BODY, "    return 'mine'", 1))
    own, past = list(map(text_of, theirs["cells"])), []
    for lesson in (handed_out(stub), handed_out(stub, "second")):
        theirs = theirs if keeps_metadata else theirs | {"metadata": {}}
        theirs = merged(theirs, lesson, "01_parts.ipynb", past)
        past += lesson["metadata"][MARKS].split()  # as the folder records them
        assert theirs["cells"][0] == lesson["cells"][0]
        assert list(map(text_of, theirs["cells"][1:])) == own


# Oldest first. A name with a star is untouched.
@pytest.mark.parametrize(
    ("names", "chosen"),
    [
        ("01_parts.ipynb, 01_parts (1).ipynb", "01_parts (1).ipynb"),
        ("01_parts (1).ipynb, 01_parts.ipynb", "01_parts.ipynb"),
        ("01_parts.ipynb, *01_parts (1).ipynb", "01_parts.ipynb"),
        ("*01_parts.ipynb, *01_parts (1).ipynb", "01_parts (1).ipynb"),
        ("01_parts.ipynb, Copy of Copy of 01_parts.ipynb", "Copy of Copy of 01_parts.ipynb"),
        ("01_parts.ipynb, 01_parts", "01_parts"),
        ("01_parts.ipynb, 01_parts-Copy1.ipynb, 01_parts.py", "01_parts.ipynb"),
        ("Copia de 01_parts.ipynb, *01_parts.ipynb", "Copia de 01_parts.ipynb"),
        ("*01_parts.ipynb, a friend's.ipynb", "01_parts.ipynb"),
        ("First lab, *Untitled0.ipynb", "First lab"),
        ("First lab, Again.ipynb", None),
    ],
)
def test_which_copy_of_a_lab_counts(names, chosen, course, make_notebook):
    files = {
        name.lstrip("*"): partial(str.encode, json.dumps(make_notebook(worked="*" not in name)))
        for name in names.split(", ")
    }
    if chosen:
        assert find_notebook(files, course.labs["01"], course).name == chosen
    else:
        with pytest.raises(InputError, match="Several notebooks"):
            find_notebook(files, course.labs["01"], course)
