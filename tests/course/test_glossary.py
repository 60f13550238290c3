"""The glossary keeps step with the lessons, which put a term in bold where they define it."""

import re

from grader.base.folders import BUILT_IN
from grader.course import lab_map

PAGE = (BUILT_IN / "kit/glossary.md").read_text(encoding="utf-8")
ENTRIES = PAGE.partition("## Terms\n\n")[2].split("\n\n")
ONLY_STRESSED = {
    *("Papers", "Why add them", "The division", "Hiding", "keys and values", "four sittings"),
    *("used several times", "added", "whole", "moved", "were"),
}


def in_bold(text):
    prose = re.sub(r"```.*?```", "", text, flags=re.DOTALL)
    return re.findall(r"(?<![\w`])\*\*(\S.*?)\*\*", " ".join(prose.split()))


def stems(text):
    """Its words without their endings, so that "trained" matches "training"."""
    words = re.findall(r"[a-z0-9]+", text.lower())
    return " ".join(re.sub(r"(ing|ed|e|s)+$", "", word) for word in words)


def is_term(bold):
    is_short_phrase = len(bold.split()) <= 3 and bold[-1] not in ".,:?"
    return is_short_phrase and re.search("[A-Za-z]", bold) and bold not in ONLY_STRESSED


def test_it_has_every_term_that_a_lesson_defines(course):
    listed = [stems(term) for term in in_bold(PAGE)]
    defined = {it for lab in course.labs for it in in_bold(course.lesson(lab)) if is_term(it)}
    missing = [it for it in defined if not any(f" {stems(it)} " in f" {to} " for to in listed)]
    assert len(defined) > 100 and not missing, "Add these to the glossary, or to ONLY_STRESSED."


def test_each_entry_names_labs_that_use_its_term(course):
    lessons = {lab: stems(course.lesson(lab)) for lab in course.labs}
    for entry in ENTRIES:
        terms, labs = re.match(r"(.+?) \(labs? (.+?)\)", entry).groups()
        named = [lessons[lab] for lab in re.findall(r"\d\d", labs)]
        assert any(stems(term) in lesson for term in in_bold(terms) for lesson in named), entry


def test_it_is_in_alphabetical_order():
    terms = [re.sub(r"[\W_]", "", in_bold(entry)[0].lower()) for entry in ENTRIES]
    assert terms == sorted(set(terms))


def test_a_labs_overview_points_to_the_pages(course):
    links = "[glossary.md](glossary.md) or [pytorch.md](pytorch.md)"
    assert links in lab_map.overview(course, course.labs["00"])
