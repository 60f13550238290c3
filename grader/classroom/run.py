"""One run of `attnlab grade`, from the submissions to the reports."""

import secrets
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tqdm import tqdm

from grader.classroom import reports
from grader.classroom.finding import find_entries
from grader.classroom.marking import Job, Marked, Marker, Order, page_names
from grader.classroom.naming import name_submissions
from grader.classroom.output import FEEDBACK, Output
from grader.classroom.overrides import load_overrides
from grader.classroom.platforms import Gradebook, read_gradebook
from grader.classroom.pool import Pool
from grader.classroom.review import Note, review
from grader.classroom.rows import Row
from grader.classroom.settings import load_settings
from grader.classroom.upload import fill_in
from grader.course.drawing import PRACTICE_SEED
from grader.course.installed import load_authored_course
from grader.display import templates
from grader.results import InputError
from grader.running.launcher import Isolation

_NO_LATE_MARKS = "Only Canvas downloads say who was late. List the others in the overrides file."

tqdm.monitor_interval = 0  # no thread may be running when a worker is forked


@dataclass(frozen=True)
class Options:
    submissions: Path
    out: Path
    jobs: int
    lab: str | None = None
    seed: int | None = None
    isolation: Isolation = "kernel"
    course_file: Path | None = None
    overrides: Path | None = None
    gradebook: Path | None = None
    assignment: str | None = None
    encoding: str = "utf-8"


def grade_class(options: Options) -> str:
    """Returns the summary. Writes nothing until inputs are checked and isolation is in force."""
    course, output = load_authored_course(), Output(options.out)
    recorded = output.recorded()
    seed = _seed(options.seed, recorded)
    lab = course.lab(options.lab).id if options.lab else None
    course_file = _remembered(options.course_file, recorded, "course")
    overrides_file = _remembered(options.overrides, recorded, "overrides")
    settings = load_settings(course_file, course)
    gradebook = _gradebook(options, lab)

    ours = [it for it in (options.out, course_file, overrides_file, options.gradebook) if it]
    submissions, strays = name_submissions(find_entries(options.submissions, ours), course)
    if not submissions:
        raise InputError(f"{options.submissions} holds no notebook (.ipynb or .py).")
    overrides = load_overrides(overrides_file, submissions, lab, settings)
    pages = page_names(submissions)
    output.refuse_to_overwrite(pages)
    jobs = [
        Job(each, page, overrides.get(each.student.key, []))
        for each, page in zip(submissions, pages, strict=True)
    ]
    marker = Marker(jobs, output, seed, lab, settings, course.fingerprint() + options.isolation)
    for template in ("feedback.html", "verdict.html", "page.css", "verdict.css"):
        templates().get_template(template)  # compiled once, for all workers

    pool = Pool(min(options.jobs, len(jobs)), options.isolation, settings.limits, marker)
    with pool, output.claimed():
        files = {"course": course_file, "overrides": overrides_file}
        output.record(seed=seed, **{key: str(it.resolve()) for key, it in files.items() if it})
        output.remove_pages_but(pages)
        rows, resumed = _mark_all(pool, marker)
        found = review(jobs, rows, strays)
        output.remove_pages_but([row.feedback.removeprefix(f"{FEEDBACK}/") for row in found.rows])
        if settings.late_penalty_percent and all(it.platform != "Canvas" for it in found.students):
            found.attention.append(Note("Late penalty", _NO_LATE_MARKS))
        upload = fill_in(gradebook, found.students) if gradebook else None
        found.attention += upload.notes if upload else []
        lines = reports.write_all(output, found, seed, options.isolation, upload)
    used = [f"Used the {key} file {path}." for key, path in files.items() if path]
    kept = sum(row.feedback in resumed for row in found.rows)
    return "\n".join([reports.headline(found, seed, kept), *used, *lines])


def _gradebook(options: Options, lab: str | None) -> Gradebook | None:
    if options.gradebook is None:
        if options.assignment:
            raise InputError("--assignment names a column of the file given with --gradebook.")
        return None
    if lab is None:
        raise InputError("Give --lab with --gradebook, so that no other lab's score is uploaded.")
    return read_gradebook(options.gradebook, lab, options.assignment, options.encoding)


def _seed(given: int | None, recorded: dict[str, Any]) -> int:
    if given == PRACTICE_SEED:
        raise InputError(
            f"{given} is the seed of the students' own checks, whose answers can be memorised. "
            "Choose another, or leave --seed out."
        )
    # Above the practice seed, and exact wherever JSON numbers are floats.
    fresh = PRACTICE_SEED + 1 + secrets.randbelow(10**15)
    return int(recorded.get("seed", fresh)) if given is None else given


def _remembered(given: Path | None, recorded: dict[str, Any], option: str) -> Path | None:
    """A rerun that forgets the option must not undo the instructor's decisions."""
    if given or option not in recorded:
        return given
    if not (path := Path(recorded[option])).is_file():
        raise InputError(
            f"The last run used the {option} file {path}, which is gone. "
            f"Give --{option} its new place, or an empty file to do without."
        )
    return path


def _mark_all(pool: Pool[Order, Marked], marker: Marker) -> tuple[list[Row], set[str]]:
    """A row for each job, and the pages of those that an earlier run had finished."""
    output = marker.output
    earlier = output.journalled()
    keys = [output.key_of_page(job.page) if earlier else None for job in marker.jobs]
    earlier = {key: earlier[key] for key in keys if key in earlier}
    output.forget_all_but(earlier)
    orders = [Order(job, key if key in earlier else None) for job, key in enumerate(keys)]
    rows, resumed = {}, set()
    with tqdm(total=len(orders), unit=" files", disable=None, leave=False) as progress:
        for order, (key, row) in pool.results(orders, marker.lost):
            finished = earlier.pop(order.finished_key or "", None)
            if row is None:
                assert finished
                resumed.add(finished.feedback)
                row = finished
            elif key:
                output.journal(key, row)
            rows[order.job] = row
            progress.update()
    return [rows[order.job] for order in orders], resumed
