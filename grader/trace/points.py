"""Rewrites functions so that they report each value that they compute.

A *point* is an expression whose value is reported, and can be replaced. A variable that a
statement or a loop has changed in place gets one too.
"""

import ast
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from types import CodeType
from typing import Any, Literal, TypeAlias

# The names under which the rewritten code finds the recorder's methods.
START, OPEN, CLOSE, TICK = "_attnlab_start", "_attnlab_open", "_attnlab_close", "_attnlab_tick"

_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_REPORTED = (ast.Call, ast.BinOp, ast.BoolOp, ast.UnaryOp, ast.Compare, ast.IfExp, ast.Subscript)
_REPORTED += (ast.Attribute, ast.Dict, ast.ListComp, ast.DictComp)  # type: ignore[assignment]

CONTROLS = ("branch", "header")  # the kinds of point that decide which lines run

Kind: TypeAlias = Literal["value", "branch", "header", "change", "loop", "return"]
_Writers: TypeAlias = dict[str, set[int]]  # the points from which each variable may have its value


@dataclass(eq=False)
class Point:
    number: int
    function: int  # its position in the list that was rewritten
    kind: Kind
    span: tuple[int, int, int, int]  # first line and column, last line and column
    variable: str = ""  # the one that it is assigned to, or that was changed
    is_alias: bool = False  # it only passes a variable on: out of a loop, or to the caller
    lines: set[int] = field(default_factory=set)  # of its own text, without that of its parts
    names: set[str] = field(default_factory=set)  # that it reads itself
    needs: set[int] = field(default_factory=set)  # the points that its value may come from
    outputs: list[int] = field(default_factory=list)  # of a tuple that is returned


class Traced:
    """The rewritten functions and their points. The definitions are changed in place."""

    def __init__(self, definitions: Sequence[ast.FunctionDef]) -> None:
        self.points: list[Point] = []
        self._returns: dict[str, list[Point]] = defaultdict(list)  # by function
        self._readers: dict[str, list[Point]] = defaultdict(list)  # of a function's parameters
        self._arguments: dict[str, set[int]] = defaultdict(set)  # what its calls pass to it
        for self._function, node in enumerate(definitions):
            self._define(node, {})
        for point in self.points:
            point.needs.update(it.number for name in point.names for it in self._returns[name])
        for name, readers in self._readers.items():
            for point in readers:
                point.needs |= self._arguments[name]
        start = _call(START, definitions[0], _call("locals", definitions[0]))
        definitions[0].body.insert(0, ast.Expr(start, **_at(start)))

    def _define(self, node: ast.FunctionDef, outer: _Writers) -> None:
        parameters = {it.arg for it in ast.walk(node.args) if isinstance(it, ast.arg)}
        self._name, self._local, first = node.name, set(parameters), len(self.points)
        self._shared: set[str] = set()  # declared global or nonlocal
        writers = {name: set(points) for name, points in outer.items() if name not in parameters}
        node.body = self._block(node.body, writers)
        self._readers[node.name] += [it for it in self.points[first:] if it.names & parameters]

    def _block(self, statements: list[ast.stmt], writers: _Writers) -> list[ast.stmt]:
        return [new for node in statements for new in (node, *self._statement(node, writers))]

    def _statement(self, node: ast.stmt, writers: _Writers) -> list[ast.stmt]:
        """Rewrites it, notes what it assigns, and returns the statements that are to follow it."""
        match node:
            case ast.FunctionDef():
                scope = self._name, self._local, self._shared
                self._define(node, writers)
                self._name, self._local, self._shared = scope
            case ast.Global(names) | ast.Nonlocal(names):
                self._shared.update(names)
            case ast.Return(value) if value:
                node.value, point = self._report(value, writers, "return")
                self._returns[self._name].append(point)
            case ast.Expr(ast.Yield(value) | ast.YieldFrom(value) as yielded) if value:
                yielded.value, point = self._report(value, writers)
                self._returns[self._name].append(point)
            case ast.Assign(targets, value):
                return self._assign(node, targets, value, writers)
            case ast.AnnAssign(target, value=value) if value:
                return self._assign(node, [target], value, writers)
            case ast.AugAssign(target, value=value):
                node.value, point = self._report(value, writers)
                return self._changed(node, [target], point, writers)
            case ast.Delete(targets):
                changed = [it for it in targets if isinstance(it, ast.Subscript)]
                return self._changed(node, changed, None, writers)
            case ast.Expr(ast.Call(ast.Attribute(owner), args) as call):
                node.value, point = self._report(call, writers)  # `ids.append(x)`, `np.add.at(x)`
                owners = [it for it in (owner, *args[:1]) if _variable(it) in self._local]
                return self._changed(node, owners[:1], point, writers)
            case ast.If(test):
                node.test, point = self._report(test, writers, "branch")
                jumps = [it for it in node.body if isinstance(it, ast.Break | ast.Continue)]
                point.lines.update(it.lineno for it in jumps)
                otherwise = dict(writers)
                node.body = self._block(node.body, writers)
                node.orelse = self._block(node.orelse, otherwise)
                _merge(writers, otherwise)
            case ast.For() | ast.While():
                return self._loop(node, writers)
            case ast.With() | ast.Try():
                for part in (node, *getattr(node, "handlers", ())):
                    part.body = self._block(part.body, writers)
        return []

    def _assign(
        self, node: Any, targets: list[Any], value: ast.expr, writers: _Writers
    ) -> list[ast.stmt]:
        node.value, point = self._report(value, writers)
        point.lines.add(node.lineno)
        point.is_alias = False
        point.variable = getattr(targets[0], "id", "")
        self._bind(targets, {point.number}, writers)
        parts = [part for it in targets for part in getattr(it, "elts", [it])]
        changed = [it for it in parts if isinstance(it, ast.Subscript)]
        return self._changed(node, changed, point, writers)

    def _bind(self, targets: Iterable[ast.AST], points: set[int], writers: _Writers) -> None:
        for name in (it for target in targets for it in ast.walk(target)):
            if isinstance(name, ast.Name) and isinstance(name.ctx, ast.Store):
                writers[name.id] = points
                self._local.add(name.id)

    def _changed(
        self, node: ast.stmt, targets: Sequence[ast.expr], cause: Point | None, writers: _Writers
    ) -> list[ast.stmt]:
        after = []
        for target in filter(_variable, targets):
            point = self._point(node, "change", _variable(target))
            point.needs.update([cause.number] if cause else [])
            for name in ast.walk(target):
                self._read(name, point, writers)
            after.append(self._reassign(point, node, writers))
        return after

    def _loop(self, node: ast.For | ast.While, writers: _Writers) -> list[ast.stmt]:
        first, before = len(self.points), dict(writers)
        if isinstance(node, ast.For):
            node.iter, header = self._report(node.iter, writers, "header")
            self._bind([node.target], {header.number}, writers)
        else:
            node.test = self._report(node.test, writers, "header")[0]
        node.body = self._block(node.body, writers)
        for point in self.points[first:]:  # a later turn reads what an earlier one wrote
            point.needs.update(it for name in point.names for it in writers.get(name, ()))
        _merge(writers, before)
        node.orelse = self._block(node.orelse, writers)
        controls = {it.number for it in self.points[first:] if it.kind in CONTROLS}
        after = []
        for name in (name for name in before if writers[name] != before[name]):
            point = self._point(node, "loop", name)
            point.needs |= writers[name] | controls
            after.append(self._reassign(point, node, writers))
        return after

    def _reassign(self, point: Point, node: ast.stmt, writers: _Writers) -> ast.stmt:
        """`x = CLOSE(number, OPEN(number) or x)`, unless x is not the function's own to assign."""
        name, at = point.variable, _at(node)
        writers[name] = {point.number}
        value = _reported(point, ast.Name(name, ast.Load(), **at))
        if name not in self._local - self._shared:
            return ast.Expr(value, **at)
        assign = ast.Assign([ast.Name(name, ast.Store(), **at)], value, **at)
        unset = ast.ExceptHandler(ast.Name("NameError", ast.Load(), **at), None, [], **at)
        unset.body = [ast.Pass(**at)]
        return ast.Try([assign], [unset], [], [], **at) if point.kind == "loop" else assign

    def _point(self, node: Any, kind: Kind, variable: str = "") -> Point:
        span = node.lineno, node.col_offset, node.end_lineno, node.end_col_offset
        lines = set() if kind == "loop" else {node.lineno}
        is_alias = kind == "loop" or isinstance(node, ast.Name)
        number = len(self.points)
        self.points.append(Point(number, self._function, kind, span, variable, is_alias, lines))
        return self.points[-1]

    def _report(
        self, node: ast.expr, writers: _Writers, kind: Kind = "value"
    ) -> tuple[ast.expr, Point]:
        point = self._point(node, kind)
        self._visit(node, point, writers)
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
            self._arguments[node.func.id] |= point.needs
        return _reported(point, node), point

    def _visit(self, node: Any, point: Point, writers: _Writers) -> None:
        """Rewrites the parts of an expression that belongs to `point`."""
        self._read(node, point, writers)
        fields = node._fields
        if isinstance(node, _COMPREHENSIONS):
            writers, fields = dict(writers), fields[::-1]  # its loops come first
        elif isinstance(node, ast.comprehension):
            node.iter, source = self._report(node.iter, writers)
            point.needs.add(source.number)
            bound = [it.id for it in ast.walk(node.target) if isinstance(it, ast.Name)]
            writers.update({name: {source.number} for name in bound})
            fields = ("ifs",)
        elif isinstance(node, ast.JoinedStr):
            return
        for name in fields:
            value = getattr(node, name)
            for at, part in enumerate(value if isinstance(value, list) else [value]):
                if not isinstance(part, ast.expr | ast.keyword | ast.comprehension):
                    continue
                is_output = point.kind == "return" and isinstance(node, ast.Tuple)
                is_output = is_output and node.col_offset == point.span[1]
                if isinstance(part, ast.expr) and name != "func" and _is_reported(part, is_output):
                    part, inner = self._report(part, writers)
                    point.needs.add(inner.number)
                    point.outputs += [inner.number] * is_output
                    if isinstance(value, list):
                        value[at] = part
                    else:
                        setattr(node, name, part)
                else:
                    self._visit(part, point, writers)

    def _read(self, node: ast.AST, point: Point, writers: _Writers) -> None:
        if isinstance(node, ast.Name | ast.Constant):
            point.lines.add(node.lineno)
        if isinstance(node, ast.Name):
            point.names.add(node.id)
            point.needs |= writers.get(node.id, set())


def _is_reported(node: ast.expr, is_output: bool) -> bool:
    if isinstance(node, ast.UnaryOp) and isinstance(node.operand, ast.Constant):
        return False
    if isinstance(node, ast.Attribute):  # not `np.pi` or `x.shape`
        return node.attr in ("T", "mT")
    return isinstance(node, _REPORTED) or (is_output and not isinstance(node, ast.Starred))


def _variable(node: ast.expr) -> str:
    """The `x` of `x`, or of `x[i][j]`."""
    while isinstance(node, ast.Subscript):
        node = node.value
    return node.id if isinstance(node, ast.Name) else ""


def _merge(writers: _Writers, other: _Writers) -> None:
    for name, points in other.items():
        writers[name] = writers.get(name, set()) | points


def _at(node: Any) -> dict[str, Any]:
    return {"lineno": node.lineno, "col_offset": 0}


def _call(name: str, place: ast.AST, *args: ast.expr) -> ast.Call:
    at = _at(place)
    return ast.Call(ast.Name(name, ast.Load(), **at), list(args), [], **at)


def _reported(point: Point, node: ast.expr) -> ast.expr:
    """`CLOSE(number, OPEN(number) or node)`. OPEN is true if the value is to be replaced."""
    at = _at(node)
    number = ast.Constant(point.number, **at)
    return _call(CLOSE, node, number, ast.BoolOp(ast.Or(), [_call(OPEN, node, number), node], **at))


def count_turns(node: ast.FunctionDef) -> None:
    """Makes each loop and function report its turns, so that one that never ends can be stopped."""
    for loop in [
        it for it in ast.walk(node) if isinstance(it, ast.For | ast.While | ast.FunctionDef)
    ]:
        tick = ast.Expr(_call(TICK, loop), lineno=0, col_offset=0)
        loop.body.insert(0, tick)


def compiled(node: ast.FunctionDef, file: str) -> CodeType:
    return function_in(compile(ast.Module([node], []), file, "exec", dont_inherit=True))


def function_in(module: CodeType) -> CodeType:
    """The code of the one function that it defines, without its decorators and defaults."""
    return [it for it in module.co_consts if isinstance(it, CodeType)][-1]
