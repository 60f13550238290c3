"""Answers at the edge of lab 07's contracts: wrong in one promise, or right in an unusual way."""

import pytest

from grader.prove.trying import judge_code
from tests.wrong_answers import assert_rejected

_ANGLES = "positions[:, None] * theta ** (-np.arange(half) / half)"
_RATES = "theta ** (-np.arange(half) / half)"
_BLOCK_TOP = "scores.max(axis=-1, keepdims=True)"
_ATTEND = "heads, A = attention(stacked, K, V, mask)"
_SCORES = "s = stacked @ K.swapaxes(2, 3) / math.sqrt(Dh); m = 1.0 if mask is None else mask"
_START = "    B, h, Tq, Dh"
_BUFFER = """
buffers = {}
def in_buffer(array, name=""):
    buffer = buffers.setdefault((name, array.shape), array)
    buffer[...] = array
    return buffer
"""

WRONG = {
    "rmsnorm": {"takes eps = 0 for the default": {"+ eps": "+ (eps or 1e-5)"}},
    "rope": {
        "remembers angles by length": {_ANGLES: f"buffers.setdefault((x.shape, theta), {_ANGLES})"},
        "remembers angles by their start": {
            _ANGLES: f"buffers.setdefault((x.shape, positions[0], theta), {_ANGLES})"
        },
        "remembers angles whatever theta": {
            _ANGLES: f"buffers.setdefault((half, *positions), {_ANGLES})"
        },
        "has a table of 2,048": {_ANGLES: f"np.outer(np.arange(2048), {_RATES})[positions]"},
        "holds positions in 16 bits": {"positions[:, None]": "positions[:, None].astype('u2')"},
        "uses theta only from position 0": {"theta **": "(1e4 if positions[0] else theta) **"},
    },
    "swiglu": {"remembers by shape": {"(x @ W_up)": "buffers.setdefault(x.shape, x @ W_up)"}},
    "grouped_query_attention": {
        "hides with -1000": {
            _ATTEND: f"{_SCORES}; heads = (A := softmax(np.where(m, s, -1e3))) @ V"
        },
        "hides by subtracting 100": {
            _ATTEND: f"{_SCORES}; heads = (A := softmax(s - 100 * (1 - m))) @ V"
        },
        "gives a mask of three axes to the batch": {
            "broadcast_to(mask,": "broadcast_to(mask[:, None] if mask.ndim == 3 else mask,"
        },
        "takes a mask of ones for none kept": {
            "broadcast_to(mask,": "broadcast_to(mask > mask.min(),"
        },
    },
    "online_softmax_step": {
        "hides with -1000": {
            "    new_top =": "    scores = np.nan_to_num(scores, neginf=-1e3)\n    new_top ="
        },
        "starts from the top -1000": {
            "    new_top =": "    top = np.nan_to_num(top, neginf=-1e3)\n    new_top ="
        },
        "returns one buffer": {", new_weighted": ", in_buffer(new_weighted)"},
    },
    "blocked_attention": {
        "has blocks of 32": {_START: f"    block_size = 32\n{_START}"},
        "has blocks of 64 at most": {_START: f"    block_size = min(block_size, 64)\n{_START}"},
        "has blocks of 256 at most": {_START: f"    block_size = min(block_size, 256)\n{_START}"},
        "caps blocks at 4,096": {_START: f"    block_size = min(block_size, 4096)\n{_START}"},
        "has blocks of 2 at least": {_START: f"    block_size = max(block_size, 2)\n{_START}"},
        "doubles block_size": {_START: f"    block_size *= 2\n{_START}"},
        "has blocks of 385 at most if causal": {
            _START: f"    block_size = min(block_size, 385) if causal else block_size\n{_START}"
        },
        "ignores block_size if causal": {
            _START: f"    block_size = 64 if causal else block_size\n{_START}"
        },
        "takes one query at a time": """
            Tq, Tk = Q.shape[2], K.shape[2]
            ends = [Tk - Tq + i + 1 if causal else Tk for i in range(Tq)]
            rows = (attention(Q[:, :, [i]], K[:, :, :n], V[:, :, :n]) for i, n in enumerate(ends))
            return np.concatenate([row for row, _ in rows], axis=2)
            """,
        "scores all keys at once unless causal": {
            "        if causal:": "        if not causal:\n"
            "            scores = (Q @ K.swapaxes(2, 3))[..., start:stop] / math.sqrt(Dh)\n"
            "        else:"
        },
        "hides with -1000": {"scores, -np.inf": "scores, -1e3"},
        "keeps the first block's top": {
            "        top, total, weighted = online_softmax_step(": f"""
        top = top if start else {_BLOCK_TOP}
        exps = np.exp(scores - top)
        total = total + exps.sum(-1, keepdims=True)
        weighted = weighted + exps @ V[:, :, start:stop]
        ("""
        },
    },
    "llama_attention": {
        "wraps positions at 2,048": {
            "np.arange(past, past + T)": "np.arange(past, past + T) % 2048"
        },
        "takes one cached token for none": {
            "cache[0].shape[2]": "cache[0].shape[2] * (cache[0].shape[2] > 1)"
        },
        "remembers theta": {
            "    T =": "    shapes = x.shape, cache and cache[0].shape\n"
            "    theta = buffers.setdefault(shapes, theta)\n    T ="
        },
        "returns one buffer": {"(K, V)": "(in_buffer(K, 'K'), in_buffer(V, 'V'))"},
    },
    "llama_block": {
        "returns one buffer": {"), new_cache": "), tuple(map(in_buffer, new_cache, 'KV'))"},
    },
    "llama_step": {
        "stops after 12 blocks": {'params["blocks"]': 'params["blocks"][:12]'},
        "returns one list": {
            "new_caches = []": "new_caches = buffers.setdefault(0, []); new_caches.clear()"
        },
    },
}

RIGHT = {
    "rope": {
        "a table up to the last position": {
            _ANGLES: f"np.outer(np.arange(positions.max() + 1), {_RATES})[positions]"
        },
        "angles remembered by all that they depend on": {
            _ANGLES: f"buffers.setdefault((half, theta, *positions), {_ANGLES})"
        },
    },
    "blocked_attention": {
        "plain attention when one block holds all the keys": {
            _START: "    if block_size >= K.shape[2]:\n"
            "        mask = cache_mask(Q.shape[2], K.shape[2]) if causal else None\n"
            f"        return attention(Q, K, V, mask)[0]\n{_START}"
        },
        "blocks of nearly equal size": {
            "for start in range(0, Tk, block_size):": "n = -(-Tk // block_size)\n"
            "    for start, stop in ((Tk * i // n, Tk * (i + 1) // n) for i in range(n)):",
            "        stop = min(start + block_size, Tk)\n": "",
        },
        "one query at a time, in float32, on blocks cut beforehand": """
            Q, K, V = (M.astype(np.float32) for M in (Q, K, V))
            Tq, Tk, out = Q.shape[2], K.shape[2], np.empty_like(Q)
            cuts = range(block_size, Tk, block_size)
            blocks = list(zip([0, *cuts], np.split(K, cuts, 2), np.split(V, cuts, 2)))
            for i in range(Tq):
                state, end = (np.float32(-np.inf), 0, 0), Tk - Tq + i + 1 if causal else Tk
                for start, k, v in blocks:
                    if start < end:
                        k, v = k[:, :, : end - start], v[:, :, : end - start]
                        scores = Q[:, :, [i]] @ k.swapaxes(2, 3) / math.sqrt(Q.shape[3])
                        state = online_softmax_step(*state, scores, v)
                out[:, :, [i]] = state[2] / state[1]
            return out
            """,
    },
}


def each(answers):
    rows = [(task, style) for task, styles in answers.items() for style in styles]
    return pytest.mark.parametrize(("task", "style"), rows)


@each(WRONG)
def test_a_broken_promise_costs_points(course, task, style):
    code = _BUFFER + course.answer(task, WRONG[task][style])
    assert_rejected(course, 1, task, code)


@pytest.mark.slow
@each(RIGHT)
def test_an_unusual_right_answer_passes(course, task, style):
    code = _BUFFER + course.answer(task, RIGHT[task][style])
    assert judge_code(course, 1, task, code).status == "passed"
