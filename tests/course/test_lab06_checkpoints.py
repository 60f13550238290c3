"""The loader and the lessons' helpers, on tiny files."""

import hashlib
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import numpy as np
import pytest
from grader.kit.checkpoints import load_checkpoint

import solutions
from grader.base.verdicts import InputError
from grader.kit import checkpoints, language
from solutions.gpt2 import gpt2_params, gpt2_step
from solutions.lab06.gpt2_params import gpt2_tensors
from solutions.sampling import generate

hub_settings = pytest.importorskip("huggingface_hub.constants")
ml_dtypes = pytest.importorskip("ml_dtypes")
safetensors = pytest.importorskip("safetensors.numpy")
tokenizers = pytest.importorskip("tokenizers")

CONFIG = {
    "model_type": "gpt2",
    "activation_function": "gelu_new",
    "layer_norm_epsilon": 1e-5,
    "n_positions": 6,
}
TENSORS = gpt2_tensors(np.random.default_rng(0), 2, 4, 5)


def save_weights(folder, dtype=np.float32, prefix="transformer."):
    tensors = {prefix + name: tensor.astype(dtype) for name, tensor in TENSORS.items()}
    safetensors.save_file(tensors, folder / "model.safetensors")


@pytest.fixture
def folder(tmp_path):
    """A GPT-2 whose seven tokens are single bytes. The last two spell é."""
    vocabulary = {piece: at for at, piece in enumerate("abcdĊÃ©")}
    tokenizer = tokenizers.ByteLevelBPETokenizer(vocabulary, [])
    tokenizer.enable_truncation(2)
    tokenizer.enable_padding(length=5)
    tokenizer.save(str(tmp_path / "tokenizer.json"))
    (tmp_path / "config.json").write_text(json.dumps(CONFIG))
    save_weights(tmp_path)
    return tmp_path


@pytest.fixture
def model(folder):
    return load_checkpoint(folder, "gpt2")


@pytest.mark.parametrize("dtype", [np.float32, np.float16, ml_dtypes.bfloat16])
@pytest.mark.parametrize("prefix", ["transformer.", ""])
def test_weights_arrive_as_float32_without_their_prefix(folder, dtype, prefix):
    save_weights(folder, dtype, prefix)
    tensors = load_checkpoint(str(folder), "gpt2").tensors
    assert tensors.keys() == TENSORS.keys()
    for name, tensor in tensors.items():
        assert tensor.dtype == np.float32
        np.testing.assert_array_equal(tensor, TENSORS[name].astype(dtype).astype(np.float32))


def test_matrices_are_contiguous_the_way_they_are_used(model):
    assert model.tensors["wte.weight"].T.flags.c_contiguous
    assert model.tensors["h.0.mlp.c_fc.weight"].flags.c_contiguous


def test_text_is_neither_cut_nor_padded(model):
    assert model.encode("abca").tolist() == [0, 1, 2, 0]
    tokens, lengths = language.padded_batch(model, ["b", "dcb"])
    assert (tokens.tolist(), lengths.tolist()) == ([[1, 0, 0], [3, 2, 1]], [1, 3])


@pytest.mark.parametrize(
    ("text", "room", "words"), [("", 0, "empty"), ("a" * 7, 0, "takes 6"), ("aaa", 4, "4 new")]
)
def test_text_that_does_not_fit_is_refused(model, text, room, words):
    with pytest.raises(InputError, match=words):
        model.encode(text, room)


def test_a_word_list_serves_as_the_tokenizer(folder):
    (folder / "tokenizer.json").unlink()
    (folder / "vocab.txt").write_text("[PAD]\n[UNK]\n[CLS]\n[SEP]\ngood\n##ness\n")
    assert load_checkpoint(folder, "gpt2").encode("Goodness").tolist() == [2, 4, 5, 3]


@pytest.mark.parametrize("name", ["config.json", "model.safetensors", "tokenizer.json"])
def test_a_damaged_or_missing_file_is_named(folder, name):
    (folder / name).write_bytes((folder / name).read_bytes()[:-20])
    with pytest.raises(InputError, match=f"Cannot read .*{name}"):
        load_checkpoint(folder, "gpt2")
    (folder / name).unlink()
    with pytest.raises(InputError, match=f"has no {name}"):
        load_checkpoint(folder, "gpt2")


def test_a_model_that_the_lab_would_run_wrongly_is_refused(folder):
    with pytest.raises(InputError, match="model_type = 'gpt2'"):
        load_checkpoint(folder, "llama")
    rope = {"rope_type": "default", "rope_theta": 5.0}
    config = {"model_type": "llama", "tie_word_embeddings": True, "rms_norm_eps": 1e-5}
    (folder / "config.json").write_text(json.dumps(config | {"rope_parameters": rope}))
    assert load_checkpoint(folder, "llama").config["rope_theta"] == 5
    rope["rope_type"] = "llama3"
    (folder / "config.json").write_text(json.dumps(config | {"rope_parameters": rope}))
    with pytest.raises(InputError, match="rope_scaling"):
        load_checkpoint(folder, "llama")


def test_a_missing_library_is_named(folder, monkeypatch):
    monkeypatch.setattr(checkpoints, "find_spec", lambda name: name != "ml_dtypes")
    with pytest.raises(InputError, match="pip install ml_dtypes`"):
        load_checkpoint(folder, "gpt2")
    assert checkpoints.load_tokenizer(folder)  # lab 08's hand-out has no library for weights


class FakeHub(BaseHTTPRequestHandler):
    """Serves one folder as every revision of every model, after `server.failures` errors."""

    def do_HEAD(self):
        _, revision, name = self.path.rsplit("/", 2)
        self.server.revisions.append(revision)
        file = self.server.folder / name
        body = file.read_bytes() if file.exists() else b""
        self.server.failures -= 1
        self.send_response(503 if self.server.failures >= 0 else 200 if body else 404)
        if not body and not self.server.is_mirror:
            self.send_header("X-Error-Code", "EntryNotFound")
        self.send_header("X-Repo-Commit", "a" * 40 if revision == "main" else revision)
        self.send_header("ETag", hashlib.sha256(body).hexdigest())
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        return body

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def log_message(self, *args):
        pass


@pytest.fixture
def server(folder, monkeypatch):
    """The real client talks to this server, has an empty cache, and retries without waiting."""
    with HTTPServer(("127.0.0.1", 0), FakeHub) as server:
        server.folder, server.failures, server.revisions = folder, 0, []
        server.is_mirror = False  # a mirror may not say what a 404 is about
        url = f"http://127.0.0.1:{server.server_port}"
        template = url + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(hub_settings, "ENDPOINT", url)
        monkeypatch.setattr(hub_settings, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(hub_settings, "HF_HUB_CACHE", str(folder / "cache"))
        monkeypatch.setattr(hub_settings, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(hub_settings, "HF_HUB_DISABLE_TELEMETRY", True)
        monkeypatch.setattr(hub_settings, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        monkeypatch.setattr("time.sleep", lambda seconds: None)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize(
    ("name", "revision"), [*checkpoints.REVISIONS.items(), ("course/tiny", "main")]
)
def test_a_model_comes_from_its_revision_and_only_once(server, name, revision):
    assert load_checkpoint(name, "gpt2").config == CONFIG
    assert set(server.revisions) == {revision}
    server.revisions.clear()
    assert load_checkpoint(name, "gpt2").config == CONFIG
    assert not server.revisions


def test_every_model_of_the_lessons_is_pinned():
    lessons = Path(solutions.__file__).parent.glob("lab0[67]/lesson.md")
    text = "".join(path.read_text(encoding="utf-8") for path in lessons)
    assert set(re.findall(r'"(\w+/[\w.-]+)"', text)) == set(checkpoints.REVISIONS)


def test_the_size_comes_first_and_then_progress(server, capsys):
    load_checkpoint("course/tiny", "gpt2")
    assert re.match(r"Downloading course/tiny: 0 MB.*100%", capsys.readouterr().out, re.DOTALL)


def test_a_failed_first_request_is_tried_again_without_a_red_warning(server, caplog):
    server.failures = 3
    assert load_checkpoint("course/tiny", "gpt2").config == CONFIG
    assert not caplog.records


def test_a_hub_that_stays_down_gets_advice(server):
    server.failures = 100
    with pytest.raises(InputError, match=r"offline.*/tree/2290a\w+ .*give their folder"):
        load_checkpoint("distilbert/distilgpt2", "gpt2")


@pytest.mark.parametrize("name", ["config.json", "model.safetensors", "tokenizer.json"])
def test_a_file_that_the_hub_lacks_is_named(server, folder, name):
    (folder / name).unlink()
    with pytest.raises(InputError, match=f"course/tiny lacks a file.*{name}"):
        load_checkpoint("course/tiny", "gpt2")


@pytest.mark.parametrize("is_mirror", [False, True])
def test_a_word_list_is_fetched_if_there_is_no_tokenizer(server, folder, is_mirror):
    server.is_mirror = is_mirror
    (folder / "tokenizer.json").unlink()
    (folder / "vocab.txt").write_text("[PAD]\n[UNK]\n[CLS]\n[SEP]\ngood\n")
    assert load_checkpoint("course/tiny", "gpt2").encode("good").tolist() == [2, 4, 3]


def test_a_mistyped_folder_is_not_taken_for_a_network_fault(server, folder):
    with pytest.raises(InputError, match="neither a folder nor"):
        load_checkpoint(folder / "typo", "gpt2")


@pytest.mark.parametrize("promotes", [False, True])
def test_weights_widen_once_if_the_model_promotes_them(model, capsys, promotes):
    seen = []

    def answer(tokens, params, n_heads, caches):
        seen.append(params["blocks"][1]["ffn"]["W1"].dtype)
        logits, new_caches = gpt2_step(tokens, params, n_heads, caches)
        return logits.astype(float) if promotes and caches else logits, new_caches

    step = language.bind_model(answer, gpt2_params(model.tensors, 2), 2)
    step(np.array([[1]]), None)
    assert seen[-1] == (np.float64 if promotes else np.float32)
    assert ("float64" in capsys.readouterr().out) == promotes


def test_text_streams_in_whole_characters(model, capsys):
    script, printed = iter([0, 5, 6, 4, 1]), []

    def step(tokens, cache):
        printed.append(capsys.readouterr().out)
        return np.eye(7)[[next(script)]], cache

    language.stream_text(model, generate, step, model.encode("dd"), 5, newline="↵")
    assert [*printed, capsys.readouterr().out] == ["", "a", "", "é", "↵", "b\n"]
