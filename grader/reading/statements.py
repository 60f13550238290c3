"""What each top-level statement of a cell defines, changes and needs."""

import __future__

import ast
import hashlib
import marshal
import re
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache
from tokenize import TokenError
from types import CodeType

from grader.names import global_names
from grader.reading.syntax import parse_cell

# Annotations are never evaluated, so a type from a missing library costs nothing.
_FLAGS = __future__.annotations.compiler_flag | ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
_LONE_FUNCTION = re.compile(r"def (\w+)\(.*(?:\n(?:[ \t#)].*)?)*")
_NAMES_BY_STRING = {"globals", "eval", "exec"}  # as in globals()["relu"]
_PLAIN = (ast.FunctionDef, ast.Import, ast.ImportFrom, ast.Assign, ast.AnnAssign)


@dataclass
class Effects:
    """What running a block does to the names around it."""

    binds: set[str] = field(default_factory=set)
    imports: set[str] = field(default_factory=set)
    stores_into: set[str] = field(default_factory=set)  # x[i] = ... and x.a = ...
    calls: set[str] = field(default_factory=set)  # f in f(...), and x in x.method(...)
    passes: set[str] = field(default_factory=set)  # x in f(x)
    declared_global: set[str] = field(default_factory=set)
    makes_object: bool = False  # what it binds may be changed later, unlike a plain number


@dataclass(frozen=True)
class Statement:
    code: bytes
    file: str
    line: int
    text: str
    effects: Effects
    uses: frozenset[str]
    defines_code: bool  # a function, a class or a lambda
    touched_when_called: Callable[[], Effects]
    catches_errors: bool
    is_plain: bool  # a def, an import or an assignment without calls: over at once


@dataclass(frozen=True)
class ParsedCell:
    file: str  # the name that its code objects carry
    statements: tuple[Statement, ...]
    error: SyntaxError | None


def analyse_cell(source: str) -> ParsedCell:
    # Most cells are the same throughout a class. Long ones are rare and would fill the cache.
    return _analyse_cached(source) if len(source) < 10_000 else _analyse(source)


def _analyse(source: str) -> ParsedCell:
    file = f"<cell {hashlib.blake2b(source.encode(errors='replace'), digest_size=8).hexdigest()}>"
    lines = source.split("\n")
    statements: list[Statement] = []
    error = None
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            if only := _lone_function(source, file):
                return ParsedCell(file, (only,), None)
            # A kernel also compiles one statement at a time, so those before a bad one count.
            for index, node in enumerate(parse_cell(source)):
                statements.append(_statement(node, file, lines, source, index))
        except SyntaxError as found:
            error = found.with_traceback(None)
        except (RecursionError, MemoryError):
            error = SyntaxError("the code is nested too deeply")
        except (ValueError, RuntimeError, TokenError) as found:
            error = SyntaxError(str(found))
    return ParsedCell(file, tuple(statements), error)


_analyse_cached = lru_cache(1024)(_analyse)


def _lone_function(source: str, file: str) -> Statement | None:
    """Most answers are one def in a cell. Compiling that without an AST takes half the time."""
    if not (match := _LONE_FUNCTION.fullmatch(source)):
        return None
    try:
        code = compile(source, file, "exec", _FLAGS, dont_inherit=True)
    except SyntaxError:  # it may hold a magic
        return None
    uses = frozenset(global_names(code))
    if code.co_names != (match[1],) or uses & _NAMES_BY_STRING:  # a default value does some work
        return None
    return Statement(
        code=marshal.dumps(code),
        file=file,
        line=1,
        text=source.rstrip(),
        effects=Effects(binds={match[1]}),
        uses=uses,
        defines_code=True,
        touched_when_called=lambda: _effects_of_bodies(source)[0],
        catches_errors=False,
        is_plain=True,
    )


def _statement(node: ast.stmt, file: str, lines: list[str], source: str, index: int) -> Statement:
    code = compile(ast.Module([node], []), file, "exec", _FLAGS, dont_inherit=True)
    effects = Effects()
    _collect(node, effects)
    first_line = min(part.lineno for part in [node, *getattr(node, "decorator_list", [])])
    return Statement(
        code=marshal.dumps(code),
        file=file,
        line=node.lineno,
        text="\n".join(line[:500] for line in lines[first_line - 1 : node.end_lineno]),
        effects=effects,
        uses=frozenset(_uses(node, code)),
        defines_code=any(isinstance(constant, CodeType) for constant in code.co_consts),
        # Parsed anew if ever asked for, which is rare: walking every body costs 3 ms a notebook.
        touched_when_called=lambda: _effects_of_bodies(source)[index],
        is_plain=isinstance(node, _PLAIN) and not effects.calls,
        catches_errors=isinstance(node, ast.Try),
    )


@lru_cache(64)
def _effects_of_bodies(source: str) -> list[Effects]:
    """For each statement, what the functions inside it do, however deeply they are nested."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        statements = parse_cell(source)
    found = [Effects() for _ in statements]
    for statement, effects in zip(statements, found, strict=True):
        for node in ast.walk(statement):
            for line in node.body if isinstance(node, ast.FunctionDef) else ():
                _collect(line, effects)
    return found


def _uses(node: ast.stmt, code: CodeType) -> set[str]:
    names = global_names(code)
    if names & _NAMES_BY_STRING:
        strings = (part.value for part in ast.walk(node) if isinstance(part, ast.Constant))
        names.update(word for text in strings for word in re.findall(r"\w+", str(text)))
    return names


def _collect(statement: ast.AST, effects: Effects) -> None:
    """Adds what a statement does in its own scope. Bodies of functions do nothing until called."""
    waiting = [statement]
    while waiting:
        match node := waiting.pop():
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                effects.binds.add(node.name)
                effects.calls.update(map(_root, node.decorator_list))
                effects.makes_object |= isinstance(node, ast.ClassDef)
                continue
            case ast.Lambda():
                continue
            case ast.comprehension():  # its target is its own
                effects.makes_object = True
                waiting += [node.iter, *node.ifs]
                continue
            case ast.Name(name, ast.Store() | ast.Del()):
                effects.binds.add(name)
            case ast.Import() | ast.ImportFrom():
                names = {alias.asname or alias.name.partition(".")[0] for alias in node.names}
                effects.binds |= names
                effects.imports |= names
            case ast.Global():
                effects.declared_global.update(node.names)
            case ast.Attribute() | ast.Subscript() if not isinstance(node.ctx, ast.Load):
                effects.stores_into.add(_root(node))
            case ast.Call():
                effects.calls.add(_root(node.func))
                effects.passes.update(map(_root, [*node.args, *(k.value for k in node.keywords)]))
                effects.makes_object = True
            case ast.List() | ast.Dict() | ast.Set():
                effects.makes_object = True
        waiting += ast.iter_child_nodes(node)


def _root(node: ast.expr) -> str:
    """`table` in `table[0].fill(1)`."""
    while isinstance(node, ast.Attribute | ast.Subscript | ast.Call):
        node = node.func if isinstance(node, ast.Call) else node.value
    return node.id if isinstance(node, ast.Name) else ""
