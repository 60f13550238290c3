"""What a peer's test cell imports. It needs only NumPy, so it costs the peers no start-up time."""

import pickle
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

CASES = Path(__file__).with_name("cases")


def check_task(name: str, function: Callable[..., Any]) -> None:
    """Fails at the first case whose result is none of the accepted ones."""
    for args, accepted, rtol, atol in pickle.loads((CASES / name).read_bytes()):
        with np.errstate(all="ignore"):  # nbgrader takes a warning for a failure
            before = pickle.dumps(args)
            result = function(*args)
            assert pickle.dumps(args) == before, f"{name} changed its arguments"
            assert any(_agrees(result, each, rtol, atol) for each in accepted), f"{name} is wrong"


def _agrees(got: Any, want: Any, rtol: float, atol: float) -> bool:
    if isinstance(want, tuple):
        return len(got) == len(want) and all(
            _agrees(*pair, rtol, atol) for pair in zip(got, want, strict=True)
        )
    return np.shape(got) == np.shape(want) and np.allclose(got, want, rtol, atol)
