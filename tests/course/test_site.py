"""`attnlab site`, and the site in Chromium, under a sub-path of a plain static server."""

import json
import os
import shutil
import zipfile
from contextlib import contextmanager
from functools import cache

import pytest
from click.testing import CliRunner

from benchmarks.lab_page import LabPage
from benchmarks.serving import served
from grader.cli import main
from grader.course.building import notebook_text
from grader.course.editions import MARKS, VERSION, mark
from grader.publish.files import zipped
from grader.site import building
from grader.site.inside.work import answer
from grader.wasm.runtime import CACHE_VARIABLE
from tests.leaks import given_away
from tests.shells import PROJECT

NOTEBOOK = "01_block.ipynb"
WRONG = "def softmax(x, axis=-1):\n    return np.exp(x) / np.exp(x).sum()"
OLD = 10**9  # a browser keeps a file of this age for long, without asking the server again


def build(folder, *options):
    return CliRunner().invoke(main, ["site", str(folder), *options])


@pytest.fixture(scope="module")
def publish():
    """Builds the site of lab 01. Its key is computed once."""
    package = cache(lambda course: real(course, course.labs["01"], [], {}))
    real = building.students_package

    def publish(folder, edit=lambda text: text, added=()):
        stub = building.stub_notebook
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(building, "stub_notebook", lambda *given: edit(stub(*given)))
            patch.setattr(building, "students_package", lambda it, *_: package(it) | dict(added))
            result = build(folder, "--lab", "01")
        assert result.exit_code == 0, result.output
        return result.output

    return publish


@pytest.fixture(scope="module")
def host(tmp_path_factory, publish):
    """The folder of a server, with the site in `course`."""
    folder = tmp_path_factory.mktemp("host")
    assert publish(folder / "course").endswith("It holds no solutions.\n")
    for path in folder.rglob("*"):
        os.utime(path, (OLD, OLD))
    return folder


@pytest.fixture
def server(host):
    with served(host) as server:
        yield server


@pytest.fixture
def page(tab):
    return LabPage(tab)


def downloaded(tab, button, folder):
    with tab.expect_download() as download:
        tab.get_by_role("button", name=button).click()
    download.value.save_as(path := folder / download.value.suggested_filename)
    return path


@contextmanager
def loading(tab, name, data):
    """Gives the front page's notice, once the block has answered any question."""
    with tab.expect_file_chooser() as chooser:
        tab.get_by_role("button", name="Load a notebook").click()
    chooser.value.set_files({"name": name, "mimeType": "text/plain", "buffer": data})
    notice = tab.locator("#notice")
    notice.get_by_text(f"Reading {name}").wait_for()
    yield notice
    notice.get_by_text("Reading").wait_for(state="hidden")


def load(tab, name, data):
    with loading(tab, name, data) as notice:
        pass
    return notice.text_content()


def code_of(path):
    return ["".join(cell["source"]) for cell in json.loads(path.read_bytes())["cells"]]


def test_solutions_of_a_lab_on_the_site_are_refused(tmp_path):
    result = build(tmp_path / "site", "--lab", "01", "--solutions-through", "01")
    assert result.exit_code == 2 and "would give away lab 01" in result.output
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("essay.pdf", b"%PDF-1.7 \xff", "not a notebook"),
        ("01_block.ipynb", b'{"cells": [', "cut off"),
        (
            "notes.ipynb",
            b'{"cells": [{"cell_type": "code", "source": "def gelu(x): 0"}]}',
            "none of",
        ),
        ("work.zip", b"PK\3\4", "cannot be unzipped"),
        ("essay.docx", zipped({"word/document.xml": b""}), "holds none"),
        ("many.zip", zipped({str(at): b"" for at in range(1001)}), "over 1,000 files"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_wrong_file_is_refused_with_its_cause(name, data, cause):
    assert cause in json.loads(answer("files_in", name, data))["problem"]


def test_a_loaded_notebook_is_known_by_its_code_and_is_not_trusted():
    notebook = json.loads((PROJECT / "labs" / NOTEBOOK).read_bytes())
    notebook["cells"][0]["metadata"] = {"trusted": True, "tags": ["mine"]}
    data = json.dumps(notebook).encode("utf-8-sig")
    for name, given in [("lab.txt", data), ("a.zip", zipped({"a/b/mine.ipynb": data, ".x": b""}))]:
        [file] = json.loads(answer("files_in", name, given))["result"]
        assert file["lab"] == "01" and file["content"]["cells"][0]["metadata"] == {"tags": ["mine"]}


def test_a_build_that_lacks_its_runtime_writes_nothing(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv(CACHE_VARIABLE, str(tmp_path / "file" / "cache"))
    result = build(tmp_path / "site", "--lab", "01")
    assert result.exit_code == 2 and CACHE_VARIABLE in result.output
    assert not (tmp_path / "site").exists()


@pytest.mark.slow
def test_a_site_has_the_plain_lesson_and_no_answer(host, course, tmp_path):
    [lesson] = host.rglob(NOTEBOOK)
    assert lesson.read_text("utf-8") == notebook_text(course, course.labs["01"], worked=False)
    # Others' code would match by chance, and takes long to search.
    others = shutil.ignore_patterns("build", "extensions", "libraries.bin", "pyodide*", "*lib.zip")
    ours = shutil.copytree(host, tmp_path / "ours", ignore=others)
    assert list(ours.rglob("attnlab.bin")) and given_away(course, ours) == set()


@pytest.mark.slow
def test_opened_as_a_file_it_says_what_to_do(host, tab):
    tab.goto((host / "course" / "index.html").as_uri())
    assert "python -m http.server" in tab.locator("#notice").text_content()


@pytest.mark.slow
def test_from_a_wrong_answer_to_a_notebook_that_grade_scores_the_same(
    server, page, reference, tmp_path
):
    tab, site, addresses = page.tab, f"{server.address}/course", []
    tab.context.on("requestfinished", lambda request: addresses.append(request.url))
    tab.goto(site)
    tab.get_by_text("Lab 01").click()
    page.run("from grader import")
    page.run("def softmax(", WRONG)
    assert "divides by the sum of the whole array" in page.run("check(softmax)")
    card = page.cell("check(softmax)").locator(".attnlab")
    assert card.evaluate("it => getComputedStyle(it).borderLeftColor") == "rgb(225, 70, 60)"
    assert sum(size for _, size in server.sent) < 40e6
    page.run("def softmax(", reference("softmax"))
    assert "softmax passed" in page.run("check(softmax)")

    # Nothing reaches another host, for which a second server stands in.
    with served(tmp_path) as other:
        assert "Nothing can be installed" in page.run(
            "quiz(", f"%pip install {other.address}/a.whl"
        )
        assert "ModuleNotFoundError" in page.run("%pip", "import pandas")
        fetch = f"import pyodide.http; await pyodide.http.pyfetch('{other.address}')"
        assert "Failed to fetch" in page.run("import pandas", fetch)
        assert not other.sent

    # The stop button ends an endless loop, and Python remembers what it had.
    cell = page.start("pyfetch", "print('looping')\nwhile True: pass")
    cell.locator(".jp-OutputArea", has_text="looping").wait_for()
    tab.locator("[data-command='notebook:interrupt-kernel']").click()
    assert "KeyboardInterrupt" in page.output(cell)
    assert page.run("while True", "print(softmax(np.zeros(2)))") == "[0.5 0.5]\n"

    tab.get_by_text("Saving…").wait_for(state="hidden")
    tab.reload()
    page.run("from grader import")
    page.run("def softmax(")
    page.run("def gelu(", reference("gelu"))
    assert "Total2 / " in "".join(page.run("check()").split("\n"))
    page.type("def gelu(", edited := f"{reference('gelu').strip()}  # the last keystrokes")
    notebook = downloaded(tab, "Download to hand in", tmp_path)
    assert edited in code_of(notebook)
    assert json.loads(notebook.read_bytes())["metadata"]["kernelspec"]["name"] == "python3"

    tab.get_by_text("All labs").click()
    standing = tab.get_by_text("tasks pass").text_content()
    assert standing.endswith(" points, 1 of 13 tasks pass; 1 edited since the last check")
    assert code_of(downloaded(tab, f"Download {NOTEBOOK}", tmp_path / "again")) == code_of(notebook)
    assert all(it.startswith((site, f"blob:{server.address}")) for it in addresses)
    assert not [it for it in server.missing if "/api/resolvePath" not in it]  # a traceback's links

    out = tmp_path / "graded"
    result = CliRunner().invoke(main, ["grade", str(notebook), "--out", str(out), "--jobs", "1"])
    assert result.exit_code == 0, result.output
    [graded] = json.loads((out / "results.json").read_bytes())["submissions"]
    passed = [task["name"] for task in graded["tasks"] if task["status"] == "passed"]
    assert passed == ["softmax", "gelu"] and graded["score"] == 2


@pytest.mark.slow
def test_prompts_are_answered_or_stopped_and_a_new_module_is_found(server, page):
    page.open(f"{server.address}/course", NOTEBOOK).run("from grader import")

    def prompted(code, *answers):
        """An answer of None is the stop button."""
        cell = page.start("check(softmax)", f"{code}\n# check(softmax)")
        for typed in answers:
            box = cell.locator("input.jp-Stdin-input:focus").element_handle()
            if typed is None:
                page.tab.locator("[data-command='notebook:interrupt-kernel']").click()
            else:
                box.fill(typed)
                box.press("Enter")
                box.wait_for_element_state("hidden")
        return page.output(cell)

    assert "KeyboardInterrupt" in prompted("answer = input()", None)
    assert prompted("print('answer' in dir(), input() * 2)", "ab").endswith("False abab\n")
    page.run(
        "def softmax(", "def softmax(x, axis=-1):\n    breakpoint()\n    y = 6\n    return y.T"
    )
    assert prompted("debug(softmax)", None).count("(Pdb)") == 1
    assert "4242" in prompted("debug(softmax)", "n", "n", "p y * 707", "c")
    assert "return y.T" in prompted("%debug", None)

    assert "no mine in the browser" in prompted("import mine")
    prompted("%%writefile mine.py\nnumber = 42")
    assert prompted("import mine; print(mine.number)") == "42\n"


@pytest.mark.slow
def test_a_lessons_written_answers_and_links_do_as_they_say(server, page, tmp_path):
    tab = page.open(f"{server.address}/course", NOTEBOOK).tab
    tab.locator(".jp-RenderedMarkdown").get_by_text("Double-click here").first.dblclick()
    tab.keyboard.type("x and y")
    cells = code_of(downloaded(tab, "Download to hand in", tmp_path))
    assert any(it.startswith("**Your answer") and it.endswith("x and y") for it in cells)
    tab.get_by_role("link", name="Lab 02").click()
    tab.get_by_text("02_encoder.ipynb is not here").wait_for()
    tab.get_by_role("link", name="glossary.md").click()
    tab.get_by_role("heading", name="Glossary").wait_for()


@pytest.mark.slow
def test_work_is_loaded_and_backed_up_and_never_silently_replaced(
    server, host, page, make_notebook, tmp_path
):
    tab = page.tab
    first, second = (make_notebook(worked=False, softmax=f"{WRONG} + {it}") for it in (1, 2))
    tab.goto(f"{server.address}/course/")
    hostile = "<img src=x onerror=alert(1)>.ipynb"
    assert load(tab, hostile, b"<html>").startswith(f"{hostile} was not loaded. This is a web page")
    assert load(tab, "mine.ipynb", json.dumps(first).encode()) == f"Loaded {NOTEBOOK}."

    folder = {f"labs/{NOTEBOOK}": json.dumps(second).encode(), "labs/données/x.npy": b"\x93\0"}
    with loading(tab, "labs.zip", zipped(folder)) as notice:
        tab.get_by_role("button", name="Replace it").click()
    assert "Your earlier copy is backups/" in notice.text_content()
    with zipfile.ZipFile(backup := downloaded(tab, "Download a backup", tmp_path)) as archive:
        lab, earlier, data = archive.namelist()
        assert (lab, data, archive.read(data)) == (NOTEBOOK, "données/x.npy", b"\x93\0")
        assert [json.loads(archive.read(it)) for it in (earlier, lab)] == [first, second]

    # Another course on the same host has work of its own.
    (host / "other").symlink_to(host / "course")
    tab.goto(f"{server.address}/other/")
    tab.get_by_text("Not begun").wait_for()
    assert load(tab, backup.name, backup.read_bytes()).count("Loaded") == 3


@pytest.mark.slow
def test_work_outlasts_a_second_tab_and_a_corrected_site(server, host, publish, page, tmp_path):
    site = f"{server.address}/term"
    shutil.copytree(host / "course", host / "term")
    page.open(site, NOTEBOOK).run("from grader import")
    page.type("def softmax(", WRONG)
    second = LabPage(page.tab.context.new_page()).open(site, NOTEBOOK)
    page.tab.get_by_text("saved and closed here").wait_for()
    second.cell("np.exp(x).sum()").wait_for(state="attached")
    page.tab.close()

    def corrected(stub):
        lesson = json.loads(stub)
        lesson["cells"][0]["source"] = ["# A better title"]
        lesson["metadata"][VERSION] = "new"
        lesson["metadata"][MARKS] += f" {mark(NOTEBOOK, 'markdown', '# A better title')}"
        return json.dumps(lesson).encode()

    shutil.rmtree(host / "term")
    publish(host / "term", corrected, {"grader/news.txt": b"a new package"})
    second.tab.reload()
    second.tab.get_by_text("Take the corrected lesson").click()
    second.tab.get_by_role("heading", name="A better title").wait_for(state="attached")
    read = "import grader; print(open(grader.__path__[0] + '/news.txt').read())"
    assert second.run("from grader import", read) == "a new package\n"
    code = code_of(downloaded(second.tab, "Download to hand in", tmp_path))
    assert code[0] == "# A better title" and WRONG in code
