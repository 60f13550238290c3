"""Showing something in a notebook at once, or printing it where there is no notebook."""

from typing import NamedTuple

from grader.display import render
from grader.live.subject import running_shell
from grader.results import Status


class Note(NamedTuple):
    tone: Status
    title: str
    text: str


def show(text: str, html: str) -> None:
    if running_shell():
        from IPython.display import publish_display_data

        publish_display_data({"text/plain": text, "text/html": html})  # type: ignore[no-untyped-call]
    else:
        print(text)


def show_notes(*notes: Note) -> None:
    text = "\n".join(f"{note.title} {note.text}" for note in notes)
    show(text, render("notes.html", notes=notes))
