"""The task `cosine_lr`: a schedule that ends at a set step."""

from grader.arrays import Rng
from grader.authoring import Case, Checks, Mistake, Rewrite, Task
from solutions import gpt_training


def checks(rng: Rng) -> Checks:
    warmup, fall = int(rng.integers(10, 30)), int(rng.integers(50, 90))
    peak, total = int(rng.integers(2, 9)) / 100, warmup + fall

    def case(step: int, *floor: float, warmup: int = warmup, note: str = "") -> Case:
        return Case(step, peak, warmup, total, *floor, note=note, atol=1e-7)

    return {
        "up and down": [
            case(warmup + fall // 4),
            case(1),
            case(warmup - 1),
            case(warmup),
            case(warmup + 1),
            case(total),
            case(9, warmup=0, note="no warm-up"),
        ],
        "the floor": [
            case(total - fall // 3, peak / 10),
            case(3, peak / 2, note="the warm-up starts from 0, whatever the floor"),
            case(total + fall // 2, peak / 10, note="after the last step"),
            case(total * 100, note="long after the last step"),
        ],
    }


BASE = """
    if step <= warmup_steps:
        return peak * step / warmup_steps
    progress = min(1, (step - warmup_steps) / (total_steps - warmup_steps))
    wave = (1 + math.cos(math.pi * progress)) / 2
    return floor + (peak - floor) * wave
"""

VARIANTS: list[Rewrite] = [
    """
    if step >= total_steps:
        return floor
    if step < warmup_steps:
        return step * (peak / warmup_steps)
    angle = np.pi * (step - warmup_steps) / (total_steps - warmup_steps)
    return (peak + floor) / 2 + (peak - floor) / 2 * np.cos(angle)
    """,
    """
    angle = np.interp(step, [warmup_steps, total_steps], [0, np.pi / 2])
    falling = peak * np.cos(angle) ** 2 + floor * np.sin(angle) ** 2
    return np.where(step < warmup_steps, peak * step / max(warmup_steps, 1), falling)
    """,
    {"math.cos(math.pi * progress)": "np.cos(np.float32(np.pi * progress))"},
]

_RESULT = "floor + (peak - floor) * wave"
_WAVE = "(1 + math.cos(math.pi * progress)) / 2"

MISTAKES = [
    Mistake(
        "rises-again",
        "After `total_steps` the wave goes on, and the rate rises again. It must stay at `floor`.",
        {"min(1, ": "("},
    ),
    Mistake(
        "wave-ignores-warm-up",
        "The wave does not run from `warmup_steps` to `total_steps`. Its progress must be 0 at the "
        "first of these and 1 at the second.",
        {"(step - warmup_steps) / (total_steps - warmup_steps)": "step / total_steps"},
        {"(total_steps - warmup_steps)": "total_steps"},
        {"(step - warmup_steps)": "step"},
    ),
    Mistake(
        "cosine-not-rescaled",
        "The wave does not go from 1 to 0. A cosine goes from 1 to −1: move it up, then halve it.",
        {_WAVE: "math.cos(math.pi * progress)"},
        {_WAVE: "1 + math.cos(math.pi * progress)"},
    ),
    Mistake(
        "not-half-a-wave",
        "The angle does not run from 0 to π, which is half a wave.",
        {"math.pi * progress": "progress"},
        {"math.pi * progress": "2 * math.pi * progress"},
        {_WAVE: "math.cos(math.pi / 2 * progress)"},
    ),
    Mistake("floor-ignored", "The rate falls to 0, whatever `floor` is.", {_RESULT: "peak * wave"}),
    Mistake(
        "floor-on-top",
        "`floor` is added to a wave as high as `peak`, so the rate jumps above the peak.",
        {"(peak - floor)": "peak"},
    ),
    Mistake(
        "floor-cuts-wave",
        "The wave heads for 0 and is cut off at `floor`. It must be squeezed to end there.",
        {_RESULT: "max(floor, peak * wave)"},
    ),
    Mistake(
        "warm-up-from-floor",
        "The warm-up starts from `floor`. It is in proportion to `step`, so it starts from 0.",
        {"peak * step /": "floor + (peak - floor) * step /"},
    ),
    Mistake(
        "floor-in-warm-up",
        "The warm-up is kept from going below `floor`. The floor belongs to the fall alone.",
        {"peak * step / warmup_steps": "max(floor, peak * step / warmup_steps)"},
    ),
    Mistake(
        "divides-by-no-warm-up",
        "It divides by `warmup_steps` even when that is 0.",
        {"    if step": "    step / warmup_steps\n    if step"},
    ),
]

_ALONG = "(step - warmup_steps) / (total_steps - warmup_steps)"
EQUIVALENTS = {
    "step <= warmup_steps -> step < warmup_steps": "The line and the wave meet at the peak.",
    f"min(1, {_ALONG}) -> min({_ALONG}, 1)": "The minimum is symmetric.",
}

task = Task(
    gpt_training.cosine_lr,
    points=1,
    minutes=10,
    returns={"lr": "..."},
    hints=[
        "Deal with the warm-up first, and return early.",
        "For the rest, work out how far along the fall you are, as a number from 0 to 1. Then test "
        "your formula at both of those ends.",
    ],
    checks=checks,
    base=BASE,
    variants=VARIANTS,
    mistakes=MISTAKES,
    equivalents=EQUIVALENTS,
)
