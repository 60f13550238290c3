"""A student first opens the site of all labs, in Chromium, and works through lab 01."""

import shutil
import statistics
import tempfile
import time
from pathlib import Path
from typing import Any, NamedTuple

import click
from playwright.sync_api import sync_playwright

from benchmarks.lab_page import LabPage
from benchmarks.measuring import Command, print_machine, print_table, run
from benchmarks.serving import Server, served
from grader.course.authored import AuthoredCourse
from grader.course.installed import load_authored_course

LAB = "01"

# In the page: the milliseconds from the next Ctrl+Enter until the cell has a new verdict.
_WATCH = """() => { window.measured = new Promise((resolve) => {
    let pressed;
    const note = (event) => { if (event.key === "Enter") pressed ??= event.timeStamp; };
    addEventListener("keydown", note, true);
    const cell = document.querySelector(".jp-CodeCell.jp-mod-active");
    const former = cell.querySelector(".attnlab");
    new MutationObserver(() => {
        const verdict = cell.querySelector(".attnlab");
        if (verdict && verdict !== former) resolve(performance.now() - pressed);
    }).observe(cell, { childList: true, subtree: true });
}); }"""


class Visit(NamedTuple):
    megabytes: float
    seconds: float
    right: list[float]  # milliseconds, for each task
    wrong: list[float]


def visit(tab: Any, server: Server, course: AuthoredCourse) -> Visit:
    page, lab = LabPage(tab), course.labs[LAB]

    def checked(name: str, is_right: bool) -> float:
        mistake = course.task(name).mistakes[0].rewrites[0]
        page.run(
            f"def {name}(", course.source(name).code if is_right else course.answer(name, mistake)
        )
        page.cell(f"check({name})").locator(".cm-content").click()
        tab.evaluate(_WATCH)
        tab.keyboard.press("Control+Enter")
        milliseconds = float(tab.evaluate("window.measured"))
        if (f"{name} passed" in page.output(page.cell(f"check({name})"))) != is_right:
            raise click.ClickException(f"The verdict on {name} is wrong.")
        return milliseconds

    server.sent.clear()
    start = time.perf_counter()
    tab.goto(server.address)
    tab.get_by_text(lab.heading).click()
    page.run("from grader import")
    checked(lab.core[0], is_right=False)
    seconds, sent = time.perf_counter() - start, sum(size for _, size in server.sent)
    times = [(checked(name, is_right=False), checked(name, is_right=True)) for name in lab.core]
    return Visit(sent / 1e6, seconds, [it[1] for it in times], [it[0] for it in times])


@click.command(help=__doc__)
@click.option("--repeats", default=3, show_default=True, type=click.IntRange(1))
@click.option("--site", type=click.Path(exists=True, path_type=Path), help="One that is built.")
def main(repeats: int, site: Path | None) -> None:
    print_machine("playwright")
    course, visits = load_authored_course(), []
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as driver:
        if site is None:
            run(Command(["attnlab", "site", site := Path(scratch, "site")], Path(scratch)))
        with served(site) as server:
            for _ in range(repeats):
                with driver.chromium.launch(executable_path=shutil.which("chromium")) as browser:
                    tab = browser.new_page(viewport={"width": 1366, "height": 650})
                    visits.append(visit(tab, server, course))
                    version = browser.version

    def median(figure: Any) -> float:
        return float(statistics.median(map(figure, visits)))

    def checks(times: Any) -> str:
        middle, most = (median(lambda it, f=f: f(times(it))) for f in (statistics.median, max))
        return f"{middle:.0f} ms, slowest {most:.0f} ms"

    print_table(
        f"Chromium {version} with an empty cache, and a server on this machine that does not "
        f"compress. Median of {repeats} visits.",
        ["Figure", "Measured"],
        [
            ["Transferred before the first verdict", f"{median(lambda it: it.megabytes):.1f} MB"],
            ["From the front page to that verdict", f"{median(lambda it: it.seconds):.1f} s"],
            ["A later check that passes, median task", checks(lambda it: it.right)],
            ["A later check with a diagnosis, median task", checks(lambda it: it.wrong)],
        ],
    )


if __name__ == "__main__":
    main()
