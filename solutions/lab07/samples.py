"""Tiny random parameters for Llama-style models."""

from grader.arrays import Params, Rng
from solutions.samples import matrix


def swiglu_params(rng: Rng, D: int, F: int, output: float = 1) -> Params:
    return {
        "W_gate": matrix(rng, D, F),
        "W_up": matrix(rng, D, F),
        "W_down": output * matrix(rng, F, D),
    }


def grouped_params(rng: Rng, h: int, h_kv: int, Dh: int, output: float = 1) -> Params:
    D = h * Dh
    return {
        "Wq": matrix(rng, D, D),
        "Wk": matrix(rng, D, h_kv * Dh),
        "Wv": matrix(rng, D, h_kv * Dh),
        "Wo": output * matrix(rng, D, D),
    }


def gain(rng: Rng, D: int) -> Params:
    return {"gamma": rng.uniform(0.5, 1.5, D)}


def llama_block_params(rng: Rng, h: int, h_kv: int, Dh: int, size: float = 1) -> Params:
    """`size` is that of what the block adds to its input. A small one shows eps in later norms."""
    D = h * Dh
    return {
        "norm1": gain(rng, D),
        "attn": grouped_params(rng, h, h_kv, Dh, size),
        "norm2": gain(rng, D),
        "ffn": swiglu_params(rng, D, 5, size),
    }
