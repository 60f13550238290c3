"""Ends the processes that a launcher leaves behind if it is killed.

A busy process would not notice by itself. This one hears each id on its input, until that closes.
"""

import sys
from contextlib import suppress

import psutil


def main() -> None:
    running: list[psutil.Process] = []
    for line in sys.stdin:
        running = [each for each in running if each.is_running()]
        with suppress(psutil.Error):
            running.append(psutil.Process(int(line)))
    for process in running:
        with suppress(psutil.Error):
            for each in [*process.children(recursive=True), process]:
                each.kill()
