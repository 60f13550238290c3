"""A cell's top-level statements, as IPython would read them."""

import ast
import unicodedata
from collections.abc import Iterator

# These magics run the code they wrap in the notebook's own namespace.
_TRANSPARENT_MAGICS = ("time", "capture", "prun")
_MAX_TRANSFORM_WORK = 20_000_000


def parse_cell(source: str) -> list[ast.stmt]:
    """Raises SyntaxError where a kernel would."""
    try:
        tree = ast.parse(source)
    except SyntaxError:
        # IPython reads the whole cell again for each magic in it.
        if len(source) * sum(map(source.count, "%!?")) > _MAX_TRANSFORM_WORK:
            raise
        # Imported late: it takes longer than checking a whole lab.
        from IPython.core.inputtransformer2 import TransformerManager

        code = source.lstrip("\n")
        python = TransformerManager().transform_cell(code)  # type: ignore[no-untyped-call]
        tree = ast.parse("\n" * (len(source) - len(code)) + python)
    return [inner for statement in tree.body for inner in _plain_statements(statement)]


def _plain_statements(statement: ast.stmt) -> Iterator[ast.stmt]:
    match statement:
        case ast.Expr(
            ast.Call(
                ast.Attribute(attr="run_cell_magic" | "run_line_magic" as kind),
                [ast.Constant(magic), *_, ast.Constant(str(body))],
            )
        ) if magic in _TRANSPARENT_MAGICS:
            lines_above = statement.lineno - (kind == "run_line_magic")
            yield from parse_cell("\n" * lines_above + body)
        case ast.Import([_, _, *_] as names):  # so that an unused one is never tried
            yield from (ast.copy_location(ast.Import([name]), statement) for name in names)
        case _:
            yield statement


def explain_syntax_error(error: SyntaxError, line: str) -> str:
    """Names a pasted character, which is hard to see and which Python only numbers."""
    text = f"{type(error).__name__}: {error.msg}"
    for character in line:
        if f"U+{ord(character):04X}" in error.msg:
            name = unicodedata.name(character, "control character").lower()
            if "quotation" in name:
                name = f"smart quote ({name})"
            name = name.replace("no-break", "non-breaking")
            return (
                f"{text}. That is a {name}, which comes from pasting. Delete it and type it anew."
            )
    return text
