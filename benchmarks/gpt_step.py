"""One training step of lab 08's model beside the same model in eager PyTorch, in float32.

Ours is timed twice: plain, as students write it, which is float64; and in float32 with the faster
form of `gpt_gradients` in faster_gpt.py. All get the same batches, starting weights and number of
threads, and take turns. A step includes clipping and AdamW, which PyTorch runs fused.
"""

from contextlib import nullcontext

import click
import numpy as np
import torch
from threadpoolctl import threadpool_limits

from benchmarks import torch_gpt
from benchmarks.faster_forms import in_float32
from benchmarks.lab08_lesson import Lesson
from benchmarks.measuring import STEPS_IN_A_TURN, print_machine, print_table, time_steps
from benchmarks.torch_transformer import to_torch
from solutions.transformer import count_parameters

MODELS = {"the lab's model": (512, 48, 96, 2), "ten times larger": (512, 128, 384, 3)}
N_HEADS, B, T = 4, 8, 60


def compare(lesson, params, turns, cpu_time):
    """The median time of a step: plain, faster, and in PyTorch."""
    rng, part = np.random.default_rng(0), lesson["story_data"]["training"]
    starts = rng.choice(part["starts"], (turns * STEPS_IN_A_TURN, B))
    batches = [lesson["make_batch"](part["ids"], each, T) for each in starts]
    narrow = in_float32(params)
    contenders = [
        (lesson["gpt_training"](params, batches, N_HEADS), nullcontext),
        (lesson["gpt_training"](narrow, batches, N_HEADS), lesson.faster),
        (torch_gpt.training(to_torch(narrow), batches, N_HEADS), nullcontext),
    ]
    losses = [((step[1] for step in steps), form) for steps, form in contenders]
    return time_steps(losses, turns, cpu_time)


@click.command(help=__doc__)
@click.option("--threads", multiple=True, default=[1, 2], show_default=True, type=int)
@click.option("--turns", default=4, show_default=True)
@click.option("--cpu-time", is_flag=True, help="For a busy machine, with --threads 1.")
def main(threads, turns, cpu_time):
    lesson = Lesson()
    lesson.run("story_merges")
    lesson.run("story_data")

    def rows():
        for name, sizes in MODELS.items():
            params = lesson["init_gpt"](*sizes, np.random.default_rng(0))
            for count in threads:
                torch.set_num_threads(count)
                with threadpool_limits(count):
                    times = compare(lesson, params, turns, cpu_time)
                yield name, f"{count_parameters(params):,}", count, *times

    print_machine("torch")
    header = "Model", "Parameters", "Threads", "Plain, float64", "Faster, float32", "PyTorch"
    print_table(f"One step on {B} windows of {T} tokens", header, rows())


if __name__ == "__main__":
    main()
