"""What users do, on whichever system runs these tests. `.ci/wine` runs them for Windows."""

import os
import subprocess
import sysconfig

import pytest

from grader.wasm.runtime import CACHE_VARIABLE

CODE_PAGE = "cp1252"  # what Python on Windows writes to a pipe in, in western Europe and America
NAME = "José Ł, Jr"  # that code page has one of these accents, and lacks the other


class User:
    """Someone whose home folder, and so every other, has accents and spaces in its path."""

    def __init__(self, home):
        self.home = home
        (temporary := home / "temporary").mkdir(parents=True)
        folders = dict.fromkeys(["HOME", "USERPROFILE"], home)
        folders |= dict.fromkeys(["APPDATA", "XDG_CONFIG_HOME"], home / "settings")
        folders |= dict.fromkeys(["TMPDIR", "TEMP", "TMP"], temporary)
        folders[CACHE_VARIABLE] = home / "cache"
        self.variables = os.environ | {name: str(path) for name, path in folders.items()}
        self.variables |= {"PYTHONIOENCODING": CODE_PAGE, "PIP_COMPILE": "0", "PIP_QUIET": "1"}

    def types(self, line, within=".", code=0):
        """Runs a line in the system's shell, and gives all that it printed."""
        done = subprocess.run(
            line,
            shell=True,
            cwd=self.home / within,
            env=self.variables,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding=CODE_PAGE,
            errors="replace",
            timeout=1200,
        )
        assert done.returncode == code and "Traceback" not in done.stdout, done.stdout
        return done.stdout


@pytest.fixture(scope="module")
def instructor(tmp_path_factory):
    """Has this environment's `attnlab` command, which runs this checkout's code."""
    user = User(tmp_path_factory.mktemp("i") / NAME)
    user.variables["PATH"] = os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()])
    return user


@pytest.fixture(scope="module")
def student(tmp_path_factory):
    """Has nothing but Python."""
    user = User(tmp_path_factory.mktemp("s") / NAME)
    del user.variables["PYTHONPATH"]
    return user
