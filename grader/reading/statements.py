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
from typing import NamedTuple

from grader.names import global_names
from grader.reading.syntax import parse_cell

# Annotations are never evaluated, so a type from a missing library costs nothing.
_FLAGS = __future__.annotations.compiler_flag | ast.PyCF_ALLOW_TOP_LEVEL_AWAIT


@dataclass
class Effects:
    """What running a block does to the names around it."""

    binds: set[str] = field(default_factory=set)
    imports: set[str] = field(default_factory=set)
    stores_into: set[str] = field(default_factory=set)  # x[i] = ... and x.a = ...
    calls: list[tuple[str, set[str]]] = field(default_factory=list)  # callee's root, arguments
    commands: list[tuple[str, set[str]]] = field(default_factory=list)  # calls made for effect
    declared_global: set[str] = field(default_factory=set)


class CallEffects(NamedTuple):
    """What calling the function that a statement defines may change."""

    globals: set[str]
    arguments: bool


@dataclass(frozen=True)
class Statement:
    code: bytes
    file: str
    line: int
    text: str
    effects: Effects
    uses: frozenset[str]
    defines_code: bool  # a function, a class or a lambda
    when_called: Callable[[], CallEffects]
    has_import_fallback: bool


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
        when_called=lambda: _call_effects(source)[index],
        has_import_fallback=isinstance(node, ast.Try) and _has_fallback(node),
    )


@lru_cache(64)
def _call_effects(source: str) -> list[CallEffects]:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return list(map(_changed_by_body, parse_cell(source)))


def _changed_by_body(node: ast.stmt) -> CallEffects:
    if not isinstance(node, ast.FunctionDef):
        return CallEffects(set(), False)
    inside, parameters = Effects(), {argument.arg for argument in node.args.args}
    for child in node.body:
        _collect(child, inside)
    changed = inside.stores_into | {owner for owner, _ in inside.commands}
    local = (inside.binds | parameters) - inside.declared_global
    return CallEffects((changed | inside.declared_global) - local, bool(changed & parameters))


def _uses(node: ast.stmt, code: CodeType) -> set[str]:
    names = global_names(code)
    if names & {"globals", "eval", "exec"}:  # then a string may be a name, as in globals()["relu"]
        strings = (part.value for part in ast.walk(node) if isinstance(part, ast.Constant))
        names.update(word for text in strings for word in re.findall(r"\w+", str(text)))
    return names


def _has_fallback(node: ast.Try) -> bool:
    """Whether a handler supplies a replacement, as opposed to `torch = None` or a message."""
    return any(
        isinstance(part, ast.FunctionDef | ast.Import | ast.ImportFrom)
        or (isinstance(part, ast.Assign) and not isinstance(part.value, ast.Constant))
        for handler in node.handlers
        for part in handler.body
    )


def _collect(statement: ast.AST, effects: Effects) -> None:
    """Adds what a statement does in its own scope. Bodies of functions do nothing until called."""
    waiting = [statement]
    while waiting:
        match node := waiting.pop():
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                effects.binds.add(node.name)
                effects.calls += [(_root(decorator), set()) for decorator in node.decorator_list]
                continue
            case (
                ast.Lambda() | ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp()
            ):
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
                effects.calls.append(_call(node))
            case ast.Expr(ast.Call(ast.Attribute()) as call):
                effects.commands.append(_call(call))
        waiting += ast.iter_child_nodes(node)


def _call(node: ast.Call) -> tuple[str, set[str]]:
    arguments = [*node.args, *(keyword.value for keyword in node.keywords)]
    return _root(node.func), {part.id for part in arguments if isinstance(part, ast.Name)}


def _root(node: ast.expr) -> str:
    """`table` in `table[0].fill(1)`."""
    while isinstance(node, ast.Attribute | ast.Subscript | ast.Call):
        node = node.func if isinstance(node, ast.Call) else node.value
    return node.id if isinstance(node, ast.Name) else ""
