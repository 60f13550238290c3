"""Whether this Python runs in a browser, which has no threads or processes and few libraries."""

import sys

IN_BROWSER = sys.platform == "emscripten"
ELSEWHERE = "download this notebook and open it with attnlab on your computer, or in Colab"
