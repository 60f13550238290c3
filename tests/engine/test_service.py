"""A stand-in's reply is remembered only where the reference would give it again."""

from types import SimpleNamespace

import numpy as np

from grader.base.wire import pack, unpack
from grader.course.reference import Reference
from grader.run.limits import Limits
from grader.sandbox.service import Service

CODE = {
    "double": "def double(x):\n    return 2 * x[0]",
    "noise": "def noise(x):\n    return np.random.default_rng().normal(x)",
    "noisy": "def noisy(x):\n    return noise(x)",
}


def ask(reference, name, x, allowed=CODE):
    with Service(reference, allowed, Limits(), SimpleNamespace(isolation="none")) as service:
        return unpack(service.answer(name, pack([[x], {}])))


def test_a_call_is_computed_once_and_served_only_where_allowed(monkeypatch):
    reference = Reference(CODE, CODE.get)
    assert [ask(reference, "double", [x])[0] for x in (1, 2)] == [2, 4]
    monkeypatch.setattr(reference, "call", lambda *args: "computed")
    assert [ask(reference, "double", [x])[0] for x in (1, 3)] == [2, "computed"]
    assert ask(reference, "double", [1], allowed=[])[1][0] == "NameError"


def test_a_reference_with_chance_of_its_own_draws_anew():
    reference = Reference(CODE, CODE.get)
    first, second = (ask(reference, "noisy", np.zeros(3))[0] for _ in range(2))
    assert (first != second).all()
