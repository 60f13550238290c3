"""One training step of the reference beside the same model in eager PyTorch, in float32.

The reference is timed twice: plain, which is float64, and in float32 with the faster forms that
lab 05 describes. All get the same batches, starting weights and number of threads, and take turns.
"""

from contextlib import nullcontext
from itertools import starmap

import click
import numpy as np
import torch
from threadpoolctl import threadpool_limits

from benchmarks.faster_forms import faster_forms, in_float32
from benchmarks.measuring import STEPS_IN_A_TURN, time_steps
from benchmarks.torch_transformer import to_torch, trainer
from grader.kit import dates
from solutions.backprop_layers import flatten_params
from solutions.training import init_adam, pad_batch, train_step
from solutions.transformer import count_parameters, init_transformer

MODELS = {
    "the lab's model": dates.MODEL_SIZES,
    "ten times larger": (*dates.MODEL_SIZES[:2], 104, 208, dates.N_LAYERS),
}
LEARNING_RATE = 1e-3


def numpy_trainer(params):
    state = init_adam(flatten_params(params))

    def step(src, tgt):
        nonlocal params, state
        params, state, loss = train_step(params, state, src, tgt, dates.N_HEADS, LEARNING_RATE)
        return loss

    return step


def compare(params, turns, cpu_time):
    """The median time of a step: plain, faster, and in PyTorch."""
    narrow = in_float32(params)
    contenders = [
        (numpy_trainer(params), nullcontext),
        (numpy_trainer(narrow), faster_forms),
        (trainer(to_torch(narrow), dates.N_HEADS, LEARNING_RATE), nullcontext),
    ]
    batches = [
        list(map(pad_batch, each)) for each in dates.batches(turns * STEPS_IN_A_TURN, seed=0)
    ]
    losses = [(starmap(step, batches), forms) for step, forms in contenders]
    return time_steps(losses, turns, cpu_time)


@click.command(help=__doc__)
@click.option("--threads", multiple=True, default=[1, 2], show_default=True, type=int)
@click.option("--turns", default=5, show_default=True)
@click.option("--cpu-time", is_flag=True, help="For a busy machine, with --threads 1.")
def main(threads, turns, cpu_time):
    print("| Model | Parameters | Threads | Plain, float64 | Faster, float32 | PyTorch |")
    print("|---|--:|--:|--:|--:|--:|")
    for name, sizes in MODELS.items():
        params = init_transformer(*sizes, np.random.default_rng(0))
        for count in threads:
            torch.set_num_threads(count)
            with threadpool_limits(count):
                times = " | ".join(compare(params, turns, cpu_time))
            print(f"| {name} | {count_parameters(params):,} | {count} | {times} |")


if __name__ == "__main__":
    main()
