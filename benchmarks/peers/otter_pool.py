"""Grades ./submitted with otter in a pool of WORKERS processes, and writes scores.json.

`otter grade` needs Docker, and `otter run` starts Python and unpacks a zip for each notebook.
This calls the function that both of them end in.
"""

import json
import sys
from concurrent.futures import ProcessPoolExecutor
from glob import glob
from pathlib import Path
from typing import Any
from unittest.mock import patch

from lean_kernel import settings
from nbconvert.preprocessors import ExecutePreprocessor
from otter.execute import grade_notebook
from traitlets.config import Config


def lean_executor(config: Config) -> Any:
    config.merge(settings())
    return ExecutePreprocessor(config=config)  # type: ignore[no-untyped-call]


@patch("nbconvert.preprocessors.ExecutePreprocessor", lean_executor)  # otter has no such option
def score(path: Path) -> float:
    return float(grade_notebook(str(path), tests_glob=glob("tests/*.py"), test_dir="tests").total)


if __name__ == "__main__":
    paths = sorted(Path("submitted").iterdir())
    with ProcessPoolExecutor(int(sys.argv[1])) as pool:
        scores = dict(zip([path.stem for path in paths], pool.map(score, paths), strict=True))
    Path("scores.json").write_text(json.dumps(scores))
