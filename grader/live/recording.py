"""What `check` leaves unseen in its output, for a site's front page and for `grade`."""

import hashlib
import time
from collections.abc import Iterable
from typing import Any

from grader.base.verdicts import Verdict
from grader.live.kernel import KernelAnswers, running_shell
from grader.read.cells import VERDICTS_OUTPUT


def recorded(verdicts: Iterable[Verdict], answers: KernelAnswers) -> dict[str, Any]:
    """By media type. A verdict has a hash of each cell that it rests on, so an edit outdates it."""
    if not (shell := running_shell()):
        return {}
    typed = dict(enumerate(shell.history_manager.input_hist_raw))
    entries = []
    for verdict in verdicts:
        # A function whose cell has not run since a restart says nothing of what is saved.
        if numbers := {it.cell for it in answers.definitions(verdict.name) if it}:
            cells = [typed[at].strip().encode(errors="replace") for at in typed if at in numbers]
            entry = {
                "name": verdict.name,
                "status": verdict.status,
                "share": verdict.score / verdict.max_score if verdict.max_score else 0,
                "cells": [hashlib.sha256(cell).hexdigest()[:12] for cell in cells],
            }
            entries.append(entry)
    return {VERDICTS_OUTPUT: {"time": time.time(), "verdicts": entries}}
