"""A notebook as a program: which statements its answers need, and why an answer is missing."""

import re
from collections import defaultdict, deque
from collections.abc import Collection, Iterable
from functools import cached_property

from grader.reading.cells import Cell
from grader.reading.statements import Effects, Statement, analyse_cell
from grader.reading.syntax import explain_syntax_error
from grader.results import InputError

MAX_STATEMENTS = 10_000  # at the top level of cells

_DEFINITION = re.compile(r"^[ \t>]*def\s+(\w+)\s*\(", re.MULTILINE)
_ANYTHING = "*"  # bound by a statement that may define any name


class Program:
    def __init__(self, cells: list[Cell]) -> None:
        self.cells = cells
        self._parsed = [(cell, analyse_cell(cell.source)) for cell in cells if cell.kind == "code"]
        self.statements = [part for _, parsed in self._parsed for part in parsed.statements]
        if len(self.statements) > MAX_STATEMENTS:
            raise InputError(f"The code has more than the limit of {MAX_STATEMENTS:,} statements.")
        self._call_effects: dict[str, set[str]] = {}
        self._binders: dict[str, list[Statement]] = defaultdict(list)
        for statement in self.statements:
            for name in statement.effects.binds:
                self._binders[name].append(statement)

    def attempted(self) -> set[str]:
        """Names that the notebook gives to functions, or tries to in a cell that does not parse."""
        names = {
            name
            for statement in self.statements
            if statement.defines_code
            for name in statement.effects.binds - statement.effects.imports
        }
        for cell, parsed in self._parsed:
            if parsed.error:
                names.update(_DEFINITION.findall(cell.source))
        return names

    def reach(self, names: Iterable[str], stop_at: Collection[str] = ()) -> set[str]:
        """Every name that `names` refer to, directly or through others."""
        found: set[str] = set()
        waiting = list(names)
        while waiting:
            for statement in self._binders.get(waiting.pop(), ()):
                new = statement.uses - found
                found |= new
                waiting += (name for name in new if name not in stop_at)
        return found

    def needed_for(self, functions: Collection[str]) -> list[Statement]:
        """The statements that decide what `functions` are after Restart and Run All, in order."""
        changers: dict[str, deque[int]] = defaultdict(deque)
        for index, statement in enumerate(self.statements):
            for name in self._changed_by(statement, functions):
                changers[name].append(index)
        kept: set[int] = set()
        end = len(self.statements)
        waiting = [(name, end) for name in (*functions, _ANYTHING)]
        while waiting:
            name, before = waiting.pop()
            indices = changers.get(name)
            while indices and indices[0] < before:
                if (index := indices.popleft()) not in kept:
                    kept.add(index)
                    statement = self.statements[index]
                    # A function looks its names up when called, which may be after any cell.
                    looked_up_at = end if statement.defines_code else index
                    waiting += ((used, looked_up_at) for used in statement.uses)
        return [self.statements[index] for index in sorted(kept)]

    def _changed_by(self, statement: Statement, functions: Collection[str]) -> set[str]:
        effects = statement.effects
        names = effects.binds | self._touched(effects).difference(functions)
        if effects.calls & {"exec", "globals"}:
            names.add(_ANYTHING)
        # A demo that only warms an answer's own cache is not needed.
        for callee in effects.calls.difference(functions):
            names |= self._changed_by_calling(callee, functions)
        return names

    def _touched(self, effects: Effects) -> set[str]:
        """Whatever is stored into, or is handed to a call and could be changed by it."""
        handed = (name for name in effects.calls | effects.passes if self._is_object(name))
        return effects.stores_into.union(handed)

    def _is_object(self, name: str) -> bool:
        binders = self._binders.get(name)
        return bool(
            binders and binders[-1].effects.makes_object and name not in binders[-1].effects.imports
        )

    def _changed_by_calling(self, callee: str, functions: Collection[str]) -> set[str]:
        if callee not in self._call_effects:
            changed = self._call_effects[callee] = set[str]()
            for helper in {callee, *self.reach([callee], stop_at=functions)}.difference(functions):
                for definition in self.definitions(helper):
                    if definition.defines_code:
                        inside = definition.touched_when_called()
                        changed |= inside.declared_global | self._touched(inside) & definition.uses
        return self._call_effects[callee]

    def definitions(self, name: str) -> list[Statement]:
        return self._binders.get(name, [])

    def source_of(self, name: str, functions: Collection[str]) -> str:
        """The last definition of `name`, below those of the student's own helpers."""
        helpers = self.reach([name], stop_at=functions).difference(functions)
        last = [
            self._binders[each][-1] for each in [*sorted(helpers), name] if each in self._binders
        ]
        return "\n\n".join(dict.fromkeys(part.text for part in last if not part.effects.imports))

    def locate(self, file: str, line: int) -> tuple[str, str] | None:
        """The place and text of a line of this notebook."""
        cell = self._cell_by_file.get(file)
        if cell is None:
            return None
        lines = cell.source.split("\n")
        return cell.place(line), lines[line - 1].strip()[:200] if 0 < line <= len(lines) else ""

    @cached_property
    def _cell_by_file(self) -> dict[str, Cell]:
        return {parsed.file: cell for cell, parsed in self._parsed}

    def syntax_error_around(self, name: str) -> tuple[str, str] | None:
        """What and where the error is in a cell that would have defined `name`."""
        word = re.escape(name)
        binding = re.compile(rf"\b(def|class|import|as)\s+{word}\b|^[ \t]*{word}\s*=", re.MULTILINE)
        for cell, parsed in reversed(self._parsed):
            if parsed.error and binding.search(cell.source):
                line = parsed.error.lineno or 1
                lines = cell.source.split("\n")
                text = lines[min(line, len(lines)) - 1][:200]
                problem = explain_syntax_error(parsed.error, text)
                return f"{problem} ({cell.place(line)})", f"    {text.strip()}"
        return None

    def text_cell_with(self, name: str) -> Cell | None:
        """A Markdown or raw cell that holds a definition of `name`."""
        for cell in self.cells:
            if cell.kind != "code" and name in _DEFINITION.findall(cell.source):
                return cell
        return None
