"""Verdicts as plain text and as HTML."""

import re
import textwrap
from functools import cache
from typing import TYPE_CHECKING, Any

from grader.base.browser import IN_BROWSER
from grader.base.verdicts import MARKS, Verdict

if TYPE_CHECKING:
    import jinja2

STATUS_WORDS = {
    "passed": "passed",
    "failed": "failed",
    "error": "error",
    "timeout": "timed out",
    "todo": "to do",
    "blocked": "blocked",
}
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_STUDENTS_LINE = re.compile(r"^( {4}.*)$", re.MULTILINE)
_WIDTH = 98


def points(value: float) -> str:
    return f"{round(value, 2):g}"


def printable(text: str) -> str:
    """Replaces control characters, so that a student's text cannot drive the terminal."""
    return _CONTROL.sub("?", text)


def verdict_text(verdict: Verdict) -> str:
    score = f"{points(verdict.score)}/{points(verdict.max_score)}"
    head = f"{verdict.name}: {STATUS_WORDS[verdict.status]}, {score}"
    head += f" [{verdict.mistake}]" if verdict.mistake else ""
    evidence = verdict.message.removeprefix(verdict.summary).strip("\n")
    body = "\n".join(filter(None, [textwrap.fill(verdict.summary, _WIDTH), evidence]))
    return printable(f"{head}\n{textwrap.indent(body, '  ')}".rstrip())


def lab_text(title: str, verdicts: list[Verdict]) -> str:
    """Each diagnosis, then the score table."""
    width = max(len(verdict.name) for verdict in verdicts)
    rows = [
        f"  {each.name:<{width}}  {STATUS_WORDS[each.status]:<9}  "
        f"{points(each.score):>5} / {points(each.max_score)}"
        for each in verdicts
    ]
    score = points(sum(verdict.score for verdict in verdicts))
    most = points(sum(verdict.max_score for verdict in verdicts))
    total = f"  {'total':<{width}}  {'':<9}  {score:>5} / {most}"
    told = [verdict_text(verdict) for verdict in verdicts if verdict.has_news]
    return "\n\n".join([*told, "\n".join([title, *rows, total])])


@cache
def templates() -> "jinja2.Environment":
    import jinja2
    from markupsafe import Markup, escape

    def with_code(text: str) -> Markup:
        """Escapes the text, and shows what is between backticks as code."""
        return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))

    def detail_with_code(text: str) -> Markup:
        """As `with_code`, but the student's own lines keep their backticks."""
        parts = _STUDENTS_LINE.split(text)
        return Markup().join(part if at % 2 else with_code(part) for at, part in enumerate(parts))

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("grader.report"),
        autoescape=True,
        auto_reload=False,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters |= {"points": points, "with_code": with_code, "detail": detail_with_code}
    environment.globals |= {"status_words": STATUS_WORDS, "marks": MARKS, "in_browser": IN_BROWSER}
    return environment


def render(template: str, **values: Any) -> str:
    return templates().get_template(template).render(**values)
