import json

import pytest

from grader.author.build import notebook_text
from grader.course.installed import load_authored_course


@pytest.fixture(scope="session")
def course():
    return load_authored_course()


@pytest.fixture(scope="session")
def make_notebook(course):
    """A lab's notebook as a dict. Keyword arguments replace the cells of those functions."""
    built = {}

    def make(lab="01", worked=True, **cells):
        if (lab, worked) not in built:
            built[lab, worked] = notebook_text(course, course.labs[lab], worked)
        notebook = json.loads(built[lab, worked])
        for name, source in cells.items():
            [cell] = [c for c in notebook["cells"] if c["source"][0].startswith(f"def {name}(")]
            cell["source"] = [source]
        return notebook

    return make
