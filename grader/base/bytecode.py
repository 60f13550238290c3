"""Code objects: which global names they read, and how they travel to a student's process."""

import ast
import marshal
import pickle
import sys
import warnings
from dis import EXTENDED_ARG, opmap
from functools import lru_cache
from types import CodeType

# How far each opcode's argument is shifted: since Python 3.11, LOAD_GLOBAL keeps a flag in bit 0.
_SHIFTS = {opmap["LOAD_NAME"]: 0, opmap["LOAD_GLOBAL"]: int(sys.version_info >= (3, 11))}


@lru_cache(4096)
def global_names(code: CodeType) -> frozenset[str]:
    """Includes nested functions. Reads the bytes, since `dis.get_instructions` is far slower."""
    names, high_bits = set(), 0
    instructions = code.co_code
    for opcode, argument in zip(instructions[::2], instructions[1::2], strict=True):
        if opcode in _SHIFTS:
            names.add(code.co_names[(high_bits | argument) >> _SHIFTS[opcode]])
        high_bits = (high_bits | argument) << 8 if opcode == EXTENDED_ARG else 0
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            names |= global_names(constant)
    return frozenset(names)


def dump_code(source: str | ast.Module, file: str, for_this_python: bool) -> bytes:
    """Bytecode, which is quick to load. Another version of Python has to compile it itself."""
    if for_this_python:
        return marshal.dumps(_compiled(source, file))
    return pickle.dumps((source, file))


def load_code(data: bytes) -> CodeType:
    """Only for what the grader sent, never for what a student's process did."""
    if not data.startswith(pickle.PROTO):
        code: CodeType = marshal.loads(data)
        return code
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # a tree of another version lacks some fields
        return _compiled(*pickle.loads(data))


def _compiled(source: str | ast.Module, file: str) -> CodeType:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        code: CodeType = compile(source, file, "exec", dont_inherit=True)
        return code
