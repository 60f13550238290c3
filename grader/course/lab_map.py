"""The generated text that opens and closes a lab: what it needs and takes, and what comes next."""

import re
from collections import defaultdict

from grader.course.authored import AuthoredCourse
from grader.course.lessons import named_by, placed, sections
from grader.course.model import LabInfo

_WORDS_PER_MINUTE = 100  # of text with formulas, read for the first time
_MINUTES = {"picture": 1, "given": 2, "demo": 2, "quiz": 1, "exercise": 3, "question": 5}
_WITH_SNAGS = 1.5
_FENCE = re.compile(r"^```python.*?^``` *$", re.MULTILINE | re.DOTALL)


def in_points(number: float) -> str:
    return f"{number:g} point{'s' * (number != 1)}" if number else "no points"


def overview(course: AuthoredCourse, lab: LabInfo) -> str:
    points, minutes = course.settings.points_of(course, lab.id), _minutes(course, lab)
    due = [name for name in points if points[name] or name not in lab.extras]
    chapters, total = defaultdict[str, list[str]](list), sum(minutes.values())
    for each in placed(course.lesson(lab.id)):
        chapters[each.chapter] += [each.name] if each.name in points else []
    count = "is 1 function" if len(due) == 1 else f"are {len(due)} functions"
    lines = [
        f"**You need** {_needs(course, lab)}\n",
        f"**Allow** {_duration(total)}, or {_duration(_WITH_SNAGS * total)} if much is new to you. "
        f"There {count} to write, worth {in_points(sum(points.values()))}."
        f"{_written_total(course, lab)}\n",
        "**After a break,** Python has forgotten what you ran. Click where you stopped, and choose "
        "*Run All Above Selected Cell* in the *Run* menu.\n",
        *_pages_to_consult(course),
        "| Section | You write | Points | Minutes |\n|---|---|--:|--:|",
    ]
    for chapter in (each for each in minutes if each or chapters[each]):
        names = chapters[chapter]
        written = ", ".join(f"`{name}`" + " (extra)" * (name not in due) for name in names)
        cells = [chapter or lab.title, written, f"{sum(points[name] for name in names):g}"]
        lines.append(f"| {' | '.join(cells)} | {5 * max(1, round(minutes[chapter] / 5))} |")
    return "\n".join(lines)


def score_text(course: AuthoredCourse, lab: LabInfo) -> str:
    return (
        "## Your score\n\n"
        "Before you hand in, restart the kernel (the Python that runs your cells) from the "
        "*Kernel* menu, run all cells and save, so that the score you see is that of the saved "
        f"notebook.{_written_total(course, lab)}"
    )


def going_on(course: AuthoredCourse, lab: LabInfo) -> str:
    first, *_ = course.settings.points_of(course, lab.id)
    shown = (
        f"To see the reference answer to a task, run `solution({first})` or the like in a new cell."
    )
    if asked := list(course.settings.question_points(lab)):
        shown += f' For a written question, run `solution("{asked[0]}")`.'
    text = (
        f"## Compare, and go on\n\n{shown} It teaches most after you have an answer of your own. "
        "If you have a teacher, they may have left the solutions out."
    )
    if following := next((each for each in course.labs.values() if each.id > lab.id), None):
        text += f"\n\n**Next:** [{following.heading}]({following.notebook})."
        if lab in course.needed_by(following):
            text += " Save this notebook first, since that lab takes your functions from it."
    return f"{text} To see where you stand in every lab, save and run `progress()`."


def _needs(course: AuthoredCourse, lab: LabInfo) -> str:
    skip = " No later lab depends on this one." * lab.optional
    if not (ids := [each.id for each in course.needed_by(lab)]):
        return f"no code from another lab.{skip}"
    which = f"labs {', '.join(ids[:-1])} and {ids[-1]}" if ids[1:] else f"lab {ids[0]}"
    return f"your work on {which}, saved in the same folder as this notebook.{skip}"


def _pages_to_consult(course: AuthoredCourse) -> list[str]:
    names = {
        f"[{page.name}]({page.name})"
        for folder in course.folders
        for page in folder.glob("kit/*.md")
    }
    listed = " or ".join(sorted(names))
    where = "On your own computer, `attnlab start` puts them beside this notebook."
    return [f"**To look something up,** open {listed}. {where}\n"] if names else []


def _written_total(course: AuthoredCourse, lab: LabInfo) -> str:
    if not (marked := sum(course.settings.question_points(lab).values())):
        return ""
    total = marked + sum(course.settings.points_of(course, lab.id).values())
    return (
        f" Your written answers are marked by a person, and add up to {in_points(marked)}, "
        f"for {total:g} in all."
    )


def _minutes(course: AuthoredCourse, lab: LabInfo) -> dict[str, float]:
    """By `##` heading: the time to read, to write the tasks and to do all else."""
    points = course.settings.points_of(course, lab.id)
    minutes: dict[str, float] = defaultdict(float)
    chapter = ""
    for heading, text in sections(course.lesson(lab.id)):
        chapter = heading[3:] if heading.startswith("## ") else chapter
        counts = {kind: len(named_by(kind, text)) for kind in _MINUTES}
        counts |= {"demo": text.count("\n@demo"), "quiz": len(lab.quiz) * ("%ending" in text)}
        minutes[chapter] += (
            len(_FENCE.sub("", text).split()) / _WORDS_PER_MINUTE
            + sum(_MINUTES[kind] * count for kind, count in counts.items())
            + sum(course.task(name).minutes for name in named_by("task", text) if name in points)
        )
    return minutes


def _duration(minutes: float) -> str:
    if minutes < 105:
        return f"{5 * max(1, round(minutes / 5))} minutes"
    return f"{round(minutes / 30) / 2:g} hours"
