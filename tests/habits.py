"""Students' habits, and the scores that a real kernel gives for them.

A habit is a few cells in which `@` stands for a number that an answer needs. It ends with an
expression for that number. If the habit leaves the right one, the answer is right.
"""

import json
import random
import re
from tempfile import TemporaryDirectory

import nbformat
from traitlets.config import Config

KEEPS = {
    "constant": ["K = @", "K"],
    "augmented": ["K = @ / 2", "K += K", "K"],
    "second name": ["K = {}\nK2 = K; K2['k'] = @", "K['k']"],
    "method": ["K = []", "K.append(@)", "K[0]"],
    "in place": ["K = np.zeros(1)\nnp.put(K, 0, @)", "K[0]"],
    "global statement": ["def K_set():\n    global K\n    K = @\nK_set()", "K"],
    "function attribute": ["def K(): pass\nK.value = @", "K.value"],
    "registry": ["K = {}\ndef K_add(f): K[0] = f", "@K_add\ndef K_f():\n    return @", "K[0]()"],
    "dataclass": [
        "import dataclasses\n@dataclasses.dataclass\nclass K:\n    c: float = @",
        "K().c",
    ],
    "pickled": ["import pickle\nclass K_c: c = @\nK = pickle.loads(pickle.dumps(K_c()))", "K.c"],
    "by string": ["K = @", "globals()['K']"],
    "exec": ["exec('K = @')", "K"],
    "under __main__": ["if __name__ == '__main__':\n    K = @", "K"],
    "indented cell": ["\n\n    K = @", "K"],
    "prompts": [">>> K = @", "K"],
    "last result": ["@ + 0", "K = _", "K"],
    "loop over axes": [
        "import matplotlib.pyplot as plt\nK_figure, K_axes = plt.subplots(2, 2)\n"
        "for K_ax, K in zip(K_axes.ravel(), [1, 2, 3, @]):\n    K_ax.plot([K])\nplt.show()",
        "K",
    ],
    "plot in the answer": [
        "import matplotlib.pyplot as plt\n"
        "def K():\n    plt.rcParams['figure.dpi'] = 50\n    plt.figure(); plt.show()\n    return @",
        "K()",
    ],
    "progress bar": ["from tqdm.auto import tqdm", "sum(@ / 2 for _ in tqdm(range(2)))"],
    "display": ["(display(@), @)[1]"],
    "result before a magic": ["@ + 0", "%time K = _", "K"],
    "magic without its %": ["K = @ / 2", "time K *= 2", "K"],
    "unused import": ["import psutil as K_unused\nimport math as K", "K.fabs(@)"],
    "figure closed with its cell": [
        "%matplotlib inline\nimport matplotlib.pyplot as plt",
        "plt.plot([1]);",
        "K = @ + len(plt.get_fignums())",
        "K",
    ],
    "%time value": ["K = %time float(@)", "K"],
    "%%time": ["%%time\nK = @", "K"],
    "%%capture": ["%%capture K_out\nprint(@)", "float(K_out.stdout)"],
    "%prun": ["K = @\n%prun -s cumulative abs(K)", "K"],
    "%timeit keeps nothing": ["K = @", "%%timeit -n1 -r1\nK = 1", "K"],
    "%pylab": ["%pylab inline --no-import-all", "pylab.sqrt(@ ** 2)"],
    "%env": ["%env K=@\nimport os", "float(os.environ['K'])"],
    "%%writefile": ["%%writefile K_module.py\nc = @", "import K_module", "K_module.c"],
    "%run": ["%%writefile K_script.py\nK = @", "%run K_script.py", "K"],
    "autoreload": ["%load_ext autoreload\n%autoreload 2\nK = @", "K"],
    "help": ["np.exp?\nK = @", "K"],
    "shell command": ["!echo hello\nK = @", "K"],
    "await": ["import asyncio\nK = await asyncio.sleep(0, @)", "K"],
    "lazy annotations": [
        "from __future__ import annotations",
        "def K() -> Unknown: return @",
        "K()",
    ],
    "asks where it runs": ["K = @ + ('colab' in str(get_ipython()))", "K"],
    "own file": ["np.save('K.npy', @)", "np.load('K.npy')"],
    "own folder": ["import os\nos.makedirs('K_figures', exist_ok=True)\nK = @", "K"],
    "installed library, unused": ["import psutil\npsutil.cpu_count()\nK = @", "K"],
    "installed library, in a try": [
        "try:\n    import psutil; K = @\nexcept ImportError: pass",
        "K",
    ],
    "installed library, in the answer": ["def K():\n    import psutil\n    return @", "K()"],
    "installed library, as a type": [
        "from psutil import Process\ndef K(x: Process | None): return @",
        "K(1)",
    ],
    "installed library, as a base class": [
        "import psutil\nclass K(psutil.Process):\n    c = @",
        "K.c",
    ],
    "user's name": ["import getpass\nprint(getpass.getuser())\nK = @", "K"],
    "fallback": ["try:\n    from absent import K\nexcept ImportError:\n    K = @", "K"],
    "absent library": ["K = @", "import absent.numpy as K", "K"],
    "error before a rebinding": ["K = @", "1 / 0\nK = 1", "K"],
    "syntax error before a rebinding": ["K = @", "K = 1\nfor x in", "K"],
    "error after the definition": ["K = @\nassert False", "K"],
    "sys.exit": ["K = @\nraise SystemExit\nK = 1", "K"],
    "asserted check": ["K_report = check('causal_mask')\nK = @", "K"],
    "own demo's result": ["@demo\ndef K():\n    return [@]", "K[0]"],
    "own demo's effect": ["K = {}", "@demo\ndef K_fill():\n    K[0] = @", "K[0]"],
}
SPOILS = {
    "spoilt by a loop": ["K = @", "for K in range(3): pass", "K"],
    "spoilt through a second name": ["K = [@]", "K2 = K\nK2[0] = 1", "K[0]"],
    "deleted": ["K = @", "del K", "K"],
    "error before the definition": ["1 / 0\nK = @", "K"],
    "undefined default": ["def K(x=Unknown2): return @", "K(1)"],
    "spoilt by a bare magic": ["K = @", "time K = 1", "K"],
    "spoilt by a magic": ["K = @", "%time K = 1", "K"],
    "spoilt by a demo": ["K = @", "@demo\ndef K_show():\n    global K\n    K = 1", "K"],
    "only in %%timeit": ["%%timeit -n1 -r1\nK = @", "K"],
    "computed by a library": ["import psutil", "@ * (psutil.cpu_count() / psutil.cpu_count())"],
}
HABITS = KEEPS | SPOILS
SEEDS = range((len(HABITS) + 1) // 2)  # between them they use every habit, each beside others
# An answer that needs a number: the number, and the code with a place for it.
GELU = (
    "0.044715",
    "def gelu(x):\n    return x / 2 * (1 + np.tanh((2 / math.pi) ** 0.5 * (x + ({}) * x**3)))",
)
SOFTMAX = (
    "2.718281828459045",
    "def softmax(x, axis=-1):\n    powers = ({}) ** (x - x.max(axis, keepdims=True))\n"
    "    return powers / powers.sum(axis, keepdims=True)",
)


def code(source):
    return dict(nbformat.v4.new_code_cell(source))


def with_habits(notebook, answers, habits, rng=None):
    """Puts a habit behind each of some answers. Its cells go before the answer, or after it."""
    for task, habit in habits.items():
        number, answer = answers[task]
        *cells, value = (
            re.sub(r"@(?![a-zA-Z])", number, cell).replace("K", f"K{task}")
            for cell in HABITS[habit]
        )
        sources = ["".join(cell["source"]) for cell in notebook["cells"]]
        at = next(at for at, source in enumerate(sources) if source.startswith(f"def {task}("))
        notebook["cells"][at] = code(answer.format(value))
        at = rng.choice([at, at + 1, len(sources)]) if rng else at
        notebook["cells"][at:at] = map(code, cells)
    return notebook


def scores_in_a_kernel(notebook, folder):
    """Restart and Run All, then `check()`. Returns the scores, and the notebook as it is saved."""
    from nbclient import NotebookClient

    kept = [cell for cell in notebook["cells"] if "def show_" not in "".join(cell["source"])]
    last = "import grader, json\nprint(json.dumps({t.name: t.score for t in grader.check().tasks}))"
    ran = nbformat.reads(json.dumps(notebook | {"cells": [*kept, code(last)]}), as_version=4)
    with TemporaryDirectory() as sockets:  # kernels that start together may pick the same port
        config = Config(KernelManager={"transport": "ipc", "ip": f"{sockets}/kernel"})
        resources = {"metadata": {"path": folder}}
        NotebookClient(ran, allow_errors=True, resources=resources, config=config).execute()
    return json.loads(ran.cells.pop().outputs[-1].text), json.loads(nbformat.writes(ran))


def with_drawn_habits(notebook, answers, seed):
    """The notebook with a habit behind each of three answers, and the habits by task."""
    rng = random.Random(seed)
    habits = [list(HABITS)[(2 * seed + step) % len(HABITS)] for step in range(2)]
    habits = dict(
        zip(rng.sample(list(answers), 3), [*habits, rng.choice(list(HABITS))], strict=True)
    )
    return with_habits(notebook, answers, habits, rng), habits
