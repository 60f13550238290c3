"""The autograder that Gradescope runs: the engine, the solutions and the scripts around them."""

import json
import secrets

from grader.base.folders import BUILT_IN, COURSE_FILE, course_file
from grader.course.authored import AuthoredCourse
from grader.course.building import notebook_text
from grader.course.model import LabInfo
from grader.publish.files import ENGINE, Files, files_of_course, licence, package_files, rendered
from grader.publish.gradescope_results import NOT_GRADED, results_json
from grader.publish.requirements import requirements

_ONLY_FOR_LESSONS = ("huggingface", "jupyterlab", "ml_dtypes", "safetensors", "tokenizers")
_SECONDS_USED_PER_MINUTE = 54  # the rest is for Gradescope's own work


def bundle_files(course: AuthoredCourse, lab: LabInfo, minutes: int) -> Files:
    needed = requirements(without=_ONLY_FOR_LESSONS)
    return {
        **rendered("gradescope", seconds=minutes * _SECONDS_USED_PER_MINUTE),
        "requirements.txt": "".join(f"{each}\n" for each in needed).encode(),
        "bundle.json": json.dumps({"lab": lab.id, "secret": secrets.token_hex()}).encode(),
        f"course/{COURSE_FILE}": path.read_bytes() if (path := course_file()) else b"",
        "not_graded.json": results_json({}, NOT_GRADED),
        f"trial/{lab.notebook}": notebook_text(course, lab, worked=True).encode(),
        **licence(),
        **package_files(ENGINE),
        **{
            f"{folder.name if folder == BUILT_IN else 'course'}/{name}": data
            for folder in course.folders
            for name, data in files_of_course(folder).items()
        },
    }
