"""The labs as a static web site: JupyterLite, Pyodide and a hand-out's package."""
