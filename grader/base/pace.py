"""Time limits are in an ordinary Python's seconds, so that the same answers fit everywhere."""

import sys
import time

WASM_SLOWNESS = 4  # how many times longer WebAssembly takes over the same work

SLOWNESS = WASM_SLOWNESS if sys.platform == "emscripten" else 1


def work_done() -> float:
    """This process's processor time, in such seconds."""
    return time.process_time() / SLOWNESS
