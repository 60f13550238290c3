"""The autograder that Gradescope runs: the engine, the solutions and the scripts around them."""

import json
import secrets

from grader.author.build import notebook_text
from grader.course.authored import AuthoredCourse
from grader.course.model import LabInfo
from grader.shipping.files import ENGINE, Files, package_files, rendered
from grader.shipping.results import NOT_GRADED, results_json
from grader.shipping.wheel import requirements

_ONLY_FOR_LESSONS = ("huggingface", "jupyterlab", "ml_dtypes", "safetensors", "tokenizers")
_SECONDS_USED_PER_MINUTE = 54  # the rest is for Gradescope's own work


def bundle_files(course: AuthoredCourse, lab: LabInfo, course_file: bytes, minutes: int) -> Files:
    needed = requirements(without=_ONLY_FOR_LESSONS)
    return {
        **rendered("gradescope", seconds=minutes * _SECONDS_USED_PER_MINUTE),
        "requirements.txt": "".join(f"{each}\n" for each in needed).encode(),
        "bundle.json": json.dumps({"lab": lab.id, "secret": secrets.token_hex()}).encode(),
        "course.toml": course_file,
        "not_graded.json": results_json({}, NOT_GRADED),
        f"trial/{lab.notebook}": notebook_text(course, lab, worked=True).encode(),
        **package_files(ENGINE),
        **package_files(course.folder),
    }
