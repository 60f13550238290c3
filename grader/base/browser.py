"""Whether this Python runs in a browser, which has no threads or processes and few libraries."""

import sys

from grader.base.verdicts import InputError

IN_BROWSER = sys.platform == "emscripten"
ELSEWHERE = "download this notebook and open it with attnlab on your computer, or in Colab"


class NotInBrowser(InputError):
    """A demo needs what a browser lacks. The text says what, in one sentence."""


class SlowInBrowser(InputError):
    """A demo would hold a browser's kernel for long. The text says how to run it even so."""
