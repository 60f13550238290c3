"""Watching a training run, and keeping its weights."""

import io
import itertools
import math
import time
import zipfile
from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

import numpy as np

from grader.arrays import Params
from grader.base.browser import ELSEWHERE, IN_BROWSER, SlowInBrowser
from grader.base.verdicts import InputError
from grader.kit import draw

# In a browser a long run must be asked for, so that Run All stays quick. Its start is a trial.
_TRIAL_SECONDS, _UNASKED_SECONDS = 1.0, 10.0
_must_ask = IN_BROWSER


def be_patient() -> None:
    """Lets training runs of any length go ahead in a browser, until the kernel restarts."""
    global _must_ask
    _must_ask = False


def watch(
    steps: Iterable[tuple[Params, float]], count: int, *, curve: str = ""
) -> tuple[Params, list[float]]:
    """Takes `count` training steps under a progress bar. Returns the last params and every loss.

    With `curve`, a name for the loss, a plot of it grows below the bar.
    """
    params: Params = {}
    losses: list[float] = []
    live, start, is_on_trial = draw.Live(), time.monotonic(), _must_ask

    def report() -> None:
        series = {curve: (np.arange(1, len(losses) + 1), losses)}
        plot = draw.lines(series, xlabel="step", ylabel=curve, xlim=(0, count)) if curve else None
        live.show(plot, _progress_bar(losses, count, time.monotonic() - start))

    with _one_thread():
        for latest, loss in itertools.islice(steps, count):
            if not math.isfinite(loss):
                raise InputError(
                    f"The loss became {loss} at step {len(losses) + 1}. Try a lower learning rate."
                )
            params = latest
            losses.append(loss)
            if is_on_trial and (seconds := time.monotonic() - start) >= _TRIAL_SECONDS:
                _refuse_if_long(count, seconds * count / len(losses))
                is_on_trial = False
            if live.is_due and not is_on_trial:
                report()
    if losses:
        report()
    return params, losses


def _refuse_if_long(count: int, seconds: float) -> None:
    if seconds > _UNASKED_SECONDS:
        length = f"{seconds / 60:.0f} minutes" if seconds >= 90 else f"{round(seconds, -1):.0f} s"
        raise SlowInBrowser(
            f"A run of {count:,} steps takes about {length} here. To wait for it, run "
            "`fitting.be_patient()` in a new cell, and then this cell again. To run it about three "
            f"times as fast, {ELSEWHERE}."
        )


def _one_thread() -> AbstractContextManager[object]:
    """Products this small gain nothing from threads, which stall each other on a busy computer."""
    if IN_BROWSER:
        return nullcontext()
    from threadpoolctl import threadpool_limits

    limited: AbstractContextManager[object] = threadpool_limits(1, "blas")
    return limited


def _progress_bar(losses: list[float], count: int, seconds: float) -> str:
    done = len(losses)
    bar = ("█" * (16 * done // count)).ljust(16, "░")
    clock = f"{seconds * (count - done) / done:.0f} s left" if done < count else f"{seconds:.0f} s"
    return f"{bar} step {done:,} of {count:,}, loss {losses[-1]:.3f}, {clock}"


def save_weights(weights: Params, path: str | Path) -> Path:
    """Writes a flat dict of arrays and says where. It takes a new name sooner than lose a file."""
    buffer = io.BytesIO()
    np.savez(buffer, **weights)
    first = path = Path(path)
    numbers = itertools.count(2)
    try:
        while path.exists() and path.read_bytes() != buffer.getvalue():
            path = first.with_stem(f"{first.stem}-{next(numbers)}")
        if not path.exists():
            path.write_bytes(buffer.getvalue())
    except OSError as error:
        raise InputError(f"Cannot save to {path}: {error.strerror}.") from error
    return path


def read_arrays(path: str | Path) -> Params:
    """Reads whatever flat dict of arrays `save_weights` wrote."""
    try:
        with open(path, "rb") as file, np.lib.npyio.NpzFile(file) as archive:
            return dict(archive)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except (ValueError, zipfile.BadZipFile) as error:
        raise InputError(f"{path} is not a whole file of saved weights.") from error


def load_weights(path: str | Path, like: Params) -> Params:
    """Reads a flat dict of arrays, which must have the names and shapes of `like`."""
    weights = read_arrays(path)
    for name in [*like, *weights]:
        found, wanted = (np.shape(d[name]) if name in d else "absent" for d in (weights, like))
        if found != wanted:
            raise InputError(
                f"{path} holds another model: {name} is {found} there, and {wanted} here."
            )
    return weights
