"""Ends the processes that a launcher leaves behind if it is killed.

A busy process would not notice by itself. This one hears each id on its input, until that closes,
and hears it negated when the process has ended: Windows soon gives that id to another.
"""

import sys
from contextlib import suppress

import psutil


def main() -> None:
    running: dict[int, psutil.Process] = {}
    for pid in map(int, sys.stdin):
        running.pop(abs(pid), None)
        if pid > 0:
            with suppress(psutil.Error):
                running[pid] = psutil.Process(pid)
    for process in running.values():
        with suppress(psutil.Error):
            for each in [*process.children(recursive=True), process]:
                each.kill()
