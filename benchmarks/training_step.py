"""One training step of the reference beside the same model in eager PyTorch, in float32.

Both get the same batches, starting weights and number of threads, and take turns.
"""

import statistics
import time

import click
import numpy as np
import torch
from threadpoolctl import threadpool_limits

from benchmarks.torch_transformer import to_torch, trainer
from grader.kit import dates
from solutions.backprop_layers import flatten_params, unflatten_params
from solutions.training import init_adam, pad_batch, train_step
from solutions.transformer import count_parameters, init_transformer

MODELS = {
    "the lab's model": dates.MODEL_SIZES,
    "ten times larger": (*dates.MODEL_SIZES[:2], 104, 208, dates.N_LAYERS),
}
LEARNING_RATE = 1e-3
STEPS_IN_A_TURN = 30
WARM_UP_STEPS = 10  # of each turn: the other library's idle threads spin for a while


def numpy_trainer(params):
    state = init_adam(flatten_params(params))

    def step(src, tgt):
        nonlocal params, state
        params, state, loss = train_step(params, state, src, tgt, dates.N_HEADS, LEARNING_RATE)
        return loss

    return step


def compare(params, turns, clock):
    """The median seconds of a step in NumPy and in PyTorch."""
    steppers = numpy_trainer(params), trainer(to_torch(params), dates.N_HEADS, LEARNING_RATE)
    seconds, losses = ([], []), ([], [])
    for turn in range(turns):
        batches = [list(map(pad_batch, each)) for each in dates.batches(STEPS_IN_A_TURN, seed=turn)]
        for step, its_seconds, its_losses in zip(steppers, seconds, losses, strict=True):
            for number, (src, tgt) in enumerate(batches):
                start = clock()
                its_losses.append(step(src, tgt))
                if number >= WARM_UP_STEPS:
                    its_seconds.append(clock() - start)
    np.testing.assert_allclose(losses[0][:5], losses[1][:5], rtol=1e-3)  # the work is the same
    return map(statistics.median, seconds)


@click.command(help=__doc__)
@click.option("--threads", multiple=True, default=[1, 2], show_default=True, type=int)
@click.option("--turns", default=5, show_default=True)
@click.option("--cpu-time", is_flag=True, help="For a busy machine, with --threads 1.")
def main(threads, turns, cpu_time):
    clock = time.process_time if cpu_time else time.perf_counter
    print("| Model | Parameters | Threads | NumPy | PyTorch | PyTorch / NumPy |")
    print("|---|---|---|---|---|---|")
    for name, sizes in MODELS.items():
        params = init_transformer(*sizes, np.random.default_rng(0))
        weights = {key: w.astype(np.float32) for key, w in flatten_params(params).items()}
        for count in threads:
            torch.set_num_threads(count)
            with threadpool_limits(count):
                ours, theirs = compare(unflatten_params(weights, params), turns, clock)
            print(
                f"| {name} | {count_parameters(params):,} | {count} | {ours * 1000:.1f} ms "
                f"| {theirs * 1000:.1f} ms | {theirs / ours:.2f} |"
            )


if __name__ == "__main__":
    main()
