"""Python in WebAssembly: the runtime that the site serves and that the portable sandbox runs."""

PYODIDE_PYTHON = (3, 14)
