"""Marking the faulty lines of a wrong answer. In each answer, `#!` labels the line to be marked."""

import json
import re

import pytest

from grader.base.verdicts import Graded
from grader.course.keygen import PRACTICE_SEED
from grader.course.stored import StoredCourse, store, store_task
from grader.diagnose.explain import explain
from grader.diagnose.lines import NO_MARKS, with_lines
from grader.judge.scoring import Judge
from grader.live.kernel import KernelAnswers
from grader.locate.experiments import Experiments
from grader.prove.proofs import faults_of
from grader.prove.trying import define, judge_and_mark
from grader.publish.gradescope_results import GradedFile, results_json
from grader.report.display import render
from grader.sandbox.channel import Channel

ANSWERS = {
    "renamed": """def attention(q, k, v, keep=None):
    flipped = k.swapaxes(1, 2)
    sims = q @ flipped / 2  #!
    if keep is not None:
        sims = np.where(keep, sims, -1e9)
    shares = softmax(sims)
    return shares @ v, shares""",
    "a loop": """def layernorm(x, gamma, beta, eps=1e-5):
    y = np.zeros(x.shape)
    for at in np.ndindex(x.shape[:-1]):
        centred = x[at] - x[at].mean()
        spread = np.mean(np.abs(centred))  #!
        y[at] = gamma * centred / np.sqrt(spread + eps) + beta
    return y""",
    "a helper": """def total(e, axis):
    return e.mean(axis, keepdims=True)  #!

def softmax(x, axis=-1):
    e = np.exp(x - x.max(axis, keepdims=True))
    return e / total(e, axis)""",
    "a cause above the line that raises": """def softmax(x, axis=-1):
    top = x.max(axis)  #!
    e = np.exp(x - top)
    return e / e.sum(axis, keepdims=True)""",
    "two faults": """def layernorm(x, gamma, beta, eps=1e-5):
    mean = np.median(x, -1, keepdims=True)  #!
    var = x.var(-1, keepdims=True)
    normed = (x - mean) / np.sqrt(var + eps)
    return gamma * normed - beta""",
    "a changed argument": """def softmax(x, axis=-1):
    top = x.max(axis, keepdims=True)
    x -= top  #!
    return np.exp(x) / np.exp(x).sum(axis, keepdims=True)""",
    "another default": """def layernorm(x, gamma, beta, eps=0.1):  #!
    centred = x - x.mean(-1, keepdims=True)
    return gamma * centred / np.sqrt(x.var(-1, keepdims=True) + eps) + beta""",
    "a change that would never end": """def causal_mask(T):
    mask, row = np.zeros((T, T)), 0
    while row < T:
        stop = row + 2  #!
        mask[row, :stop] = 1
        row += 1
    return mask""",
}


def task_of(code):
    return re.findall(r"^def (\w+)", code, re.MULTILINE)[-1]


def labelled(code):
    return [(at, line.strip()) for at, line in enumerate(code.split("\n"), 1) if "#!" in line]


def marked(verdict):
    return [(each["line"], each["text"]) for each in verdict.to_json()["lines"]]


def located(course, code):
    verdict = judge_and_mark(course, PRACTICE_SEED, task_of(code), code)
    assert NO_MARKS not in verdict.message
    return verdict


@pytest.fixture(scope="module")
def handout(course, tmp_path_factory):
    names = [name for name, info in course.functions.items() if info.is_task]
    tasks = {name: store_task(course.key(name, PRACTICE_SEED)) for name in names}
    path = tmp_path_factory.mktemp("handout") / "key"
    path.write_bytes(store(course, tasks, "02", []))
    return StoredCourse(path)


@pytest.mark.parametrize("kind", ANSWERS)
def test_the_faulty_line_is_marked_in_a_kernel_and_in_the_sandbox(kind, course, verdicts):
    code = ANSWERS[kind]
    assert marked(located(course, code)) == labelled(code)
    saved = verdicts([code], lab="01", seed=PRACTICE_SEED)[task_of(code)]
    assert marked(saved) == labelled(code)
    assert saved.to_json()["lines"][0]["cell"] == 2


@pytest.mark.parametrize("kind", ["a loop", "a helper", "two faults"])
def test_a_hand_out_marks_the_same_lines_without_any_solution(kind, handout):
    assert not handout.reference.names
    assert marked(located(handout, ANSWERS[kind])) == labelled(ANSWERS[kind])


def test_the_first_wrong_value_stands_beside_the_expected_one(course):
    verdict = located(course, ANSWERS["renamed"])
    words, yours, expected = verdict.about_lines.split("\n")
    assert "`sims` after line 3" in words and "gives the right result" in words
    assert float(expected.split()[1]) == pytest.approx(2 * float(yours.split()[1]), rel=1e-3)
    assert [line.number for line in verdict.lines if line.mark == "cleared"] == [2, 6, 7]
    assert verdict.message.endswith("what each line computes.")


def test_no_line_is_cleared_below_a_fault_that_is_not_the_only_one(course):
    verdict = located(course, ANSWERS["two faults"])
    assert "second fault" in verdict.about_lines
    assert not [line for line in verdict.lines if line.mark == "cleared"]


@pytest.mark.parametrize("line", ["print(T.shape)", "assert T == 0"])
@pytest.mark.parametrize("rest", ["return np.tri(T)", "mask = np.tri(T)\n    return mask"])
def test_a_print_or_an_assert_that_raises_puts_no_right_line_under_suspicion(line, rest, verdicts):
    verdict = verdicts([f"def causal_mask(T):\n    {line}\n    {rest}"], lab="01")["causal_mask"]
    assert line in verdict.message and not verdict.lines


def test_two_known_mistakes_are_each_named(course):
    code = "def softmax(x, axis=-1):\n    return np.exp(x) / np.exp(x).sum(-1, keepdims=True)"
    verdict = located(course, code)
    assert verdict.mistake == "axis-ignored"
    assert 'In the check "other axes"' in verdict.summary


def test_the_experiments_leave_the_function_as_it_was(course):
    namespace = define(ANSWERS["a helper"])
    before = {name: getattr(value, "__code__", None) for name, value in namespace.items()}
    judge = Judge(course, PRACTICE_SEED, KernelAnswers(namespace, course))
    assert with_lines(explain(judge, "softmax"), judge).lines
    assert {name: getattr(it, "__code__", None) for name, it in namespace.items()} == before


def test_the_experiments_leave_nothing_in_a_cache(course):
    code = """KEPT = {}
def causal_mask(T, seen=[]):
    seen.append(T)
    square = np.tri(T, k=1)
    KEPT[T] = square
    return square"""
    namespace = define(code)
    judge = Judge(course, PRACTICE_SEED, KernelAnswers(namespace, course))
    verdict, kept = explain(judge, "causal_mask"), namespace["KEPT"]
    before = repr([kept, namespace["causal_mask"].__defaults__])
    assert with_lines(verdict, judge).lines
    assert namespace["KEPT"] is kept
    assert repr([kept, namespace["causal_mask"].__defaults__]) == before


@pytest.mark.parametrize(
    "body",
    [
        "def rows():\n        yield from np.tri(T, k=1)\n    return np.array(list(rows()))",
        "try:\n        m = np.tri(T, k=1)\n    except Exception:\n        raise\n    return m",
        "with np.errstate():\n        m = (lambda n: np.tri(n, k=1))(T)\n    return m",
        "if (m := np.tri(T, k=1)).size:\n        print(f'{m.shape!r:>9}')\n    return m",
        "m: object = [[j <= i + 1 for j in range(T)] for i in range(T)]\n    return np.array(m)",
        "m, *_ = np.tri(T, k=1), 0\n    for _ in ():\n        n = 1\n    del _\n    return m",
    ],
)
def test_any_python_can_be_traced(body, course):
    code = f'def causal_mask(T):\n    """Größe."""\n    {body}'
    assert any("1" in text for _, text in marked(located(course, code)))


def test_an_edit_that_doubles_a_list_at_each_turn_is_stopped(course):
    code = (
        "def causal_mask(T):\n    todo = [T]\n    while todo.pop():\n        todo.extend([0, 0])\n"
    )
    answers = KernelAnswers(define(code + "    return np.tri(T, k=1)"), course)
    trial = Judge(course, PRACTICE_SEED, answers).result("causal_mask").trial
    doubling = code.replace("[0, 0]", "todo + [1, 1]") + "    return 0"
    text = answers.definitions("causal_mask")[0]._replace(source=doubling)
    experiments = Experiments(trial.attempt, answers, (), [text])
    assert not experiments.passes([0], next(experiments.edits((0, 5))))
    assert not experiments.has_time


def test_no_process_both_scores_and_sees_a_right_value(verdicts, monkeypatch):
    events, request = [], Channel.request

    def watched(channel, command, *details):
        if command[0] == "run" or (command[0] == "trace" and command[2]):
            events.append((command[0], channel))
        return request(channel, command, *details)

    monkeypatch.setattr(Channel, "request", watched)
    verdicts([ANSWERS["a helper"], ANSWERS["a loop"], ANSWERS["renamed"]], lab="01")
    by_kind = [{it for kind, it in events if kind == each} for each in ("run", "trace")]
    assert all(by_kind) and set.isdisjoint(*by_kind)


def test_lines_count_from_the_top_of_their_cell_and_stay_text(verdicts):
    code = "\n\n" + ANSWERS["a helper"].replace("#!", "#! <b>`x`</b>")
    verdict = verdicts([code], lab="01")["softmax"]
    assert marked(verdict) == labelled(code)
    assert "&lt;b&gt;`x`&lt;/b&gt;" in render("check.html", verdicts=[verdict], title="")


def test_a_right_answer_has_no_lines(verdicts, reference):
    verdict = verdicts([reference("softmax")], lab="01")["softmax"]
    assert json.loads(json.dumps(verdict.to_json()))["lines"] == []


@pytest.mark.parametrize(
    ("body", "mistake"),
    [
        ("return np.zeros(T, T)", "shape-not-a-tuple"),
        ("return 2(T + 1) * np.tri(T)", "missing-operator"),
        ("return np.tri(T).reshape(np.tri(T).shape[:1], T)", "tuple-for-a-size"),
        ("return np.tri(T).reshape(T / 1, T)", "float-for-a-size"),
        ("return np.tri(2)[np.arange(T) + 2]", "index-out-of-range"),
        ("return np.tri(T)[np.ones(T)]", "floats-as-indices"),
        ("return np.tri(T)[np.arange(2), np.arange(3)]", "indices-do-not-broadcast"),
        ("return np.tri(T).sum(0).sum(1)", "axis-missing"),
        ("a, b, c = np.tri(T).shape", "unpacking"),
        ("return np.tri(T).shape()", "called-not-indexed"),
        ("return np.tri(T).reshape[T, T]", "function-not-called"),
        ("return (np.tri(T), T).T", "tuple-not-unpacked"),
        ("return np.tri(T) ^ 2", "caret-for-a-power"),
        ("return ~np.tri(T)", "logic-on-floats"),
        ("return np.concatenate(np.tri(T), np.tri(T))", "array-for-an-axis"),
        ("mask = np.zeros((T, T), int); mask += np.tri(T)", "floats-into-ints"),
    ],
)
@pytest.mark.filterwarnings("ignore::SyntaxWarning")
def test_a_common_slip_is_put_into_words(body, mistake, course):
    assert located(course, f"def causal_mask(T):\n    {body}").mistake == mistake


def test_a_fault_in_the_search_is_told_and_costs_nothing(course, monkeypatch):
    code = ANSWERS["renamed"]
    score = located(course, code).score
    monkeypatch.setattr("grader.diagnose.lines.find_fault", lambda *_: {}["planted"])
    verdict = judge_and_mark(course, PRACTICE_SEED, "attention", code)
    assert verdict.score == score and f"{NO_MARKS}\n    KeyError: 'planted'" in verdict.message
    assert "KeyError: 'planted'" in faults_of(course, "softmax", PRACTICE_SEED)[0]


def test_gradescope_shows_the_marked_line(verdicts):
    verdict = verdicts([ANSWERS["renamed"]], lab="01")["attention"]
    [shown] = json.loads(results_json({"a": GradedFile(Graded("01", [verdict]))}))["tests"]
    suspects = re.findall(r"^ *>> +(\d+) +(.*)", shown["output"], re.MULTILINE)
    assert suspects == [("3", "sims = q @ flipped / 2  #!")] and shown["output_format"] == "text"
