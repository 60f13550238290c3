"""A site's notebook in a Playwright tab, used as a student uses it."""

import re
from typing import Any

_PATIENCE_MILLISECONDS = 180_000  # for a busy machine


class LabPage:
    def __init__(self, tab: Any) -> None:
        self.tab = tab
        tab.set_default_timeout(_PATIENCE_MILLISECONDS)

    def open(self, site: str, notebook: str) -> "LabPage":
        self.tab.goto(f"{site}/lab/?path={notebook}")
        return self

    def cell(self, text: str) -> Any:
        """The first code cell that has `text`."""
        editor = self.tab.locator(".cm-content", has_text=text)
        return self.tab.locator(".jp-CodeCell", has=editor).first

    def type(self, text: str, code: str) -> None:
        """Puts `code` in the place of the cell that has `text`."""
        self.cell(text).locator(".cm-content").click()
        self.tab.keyboard.press("Control+a")
        self.tab.keyboard.insert_text(code)

    def start(self, text: str, code: str | None = None) -> Any:
        """Starts to run that cell, or `code` in its place. Gives the cell."""
        if code is None:
            self.cell(text).locator(".cm-content").click()
        else:
            self.type(text, code)
        self.tab.keyboard.press("Control+Enter")
        return self.tab.locator(".jp-CodeCell.jp-mod-active")

    def run(self, text: str, code: str | None = None) -> str:
        """Runs it to its end, and gives its output."""
        return self.output(self.start(text, code))

    def output(self, cell: Any) -> str:
        cell.locator(".jp-InputPrompt", has_text=re.compile(r"\d")).wait_for()
        return str(cell.locator(".jp-OutputArea").text_content())
