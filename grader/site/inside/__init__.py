"""Python that runs in Pyodide."""
