"""The loader and the lessons' helpers, on tiny files."""

import json

import numpy as np
import pytest

from grader.kit import checkpoints, language
from grader.kit.checkpoints import load_checkpoint
from grader.results import InputError
from solutions.gpt2 import gpt2_params, gpt2_step
from solutions.lab06.samples import gpt2_tensors
from solutions.sampling import generate

hub = pytest.importorskip("huggingface_hub")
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


@pytest.fixture
def offline(monkeypatch):
    def refuse(*args, **kwargs):
        raise ConnectionError("no route")

    monkeypatch.setattr(hub, "get_hf_file_metadata", refuse)
    monkeypatch.setattr(hub, "snapshot_download", refuse)


def test_the_size_comes_first_and_then_progress(folder, monkeypatch, capsys):
    def download(name, file, tqdm_class):
        assert "353 MB" in capsys.readouterr().out
        with tqdm_class(total=2000, disable=None) as bar:
            bar.update(2000)

    metadata = type("Metadata", (), {"size": 352_824_413})
    monkeypatch.setattr(hub, "get_hf_file_metadata", lambda url: metadata)
    monkeypatch.setattr(hub, "hf_hub_download", download)
    monkeypatch.setattr(hub, "snapshot_download", lambda name, allow_patterns: str(folder))
    assert load_checkpoint("course/tiny", "gpt2").config == CONFIG
    assert "100%" in capsys.readouterr().out


def test_offline_there_is_advice_unless_the_files_are_cached(folder, offline, monkeypatch):
    with pytest.raises(InputError, match="offline.*give their folder"):
        load_checkpoint("course/tiny", "gpt2")
    monkeypatch.setattr(hub, "try_to_load_from_cache", lambda name, file: str(folder / file))
    assert load_checkpoint("course/tiny", "gpt2").config == CONFIG


def test_a_mistyped_folder_is_not_taken_for_a_network_fault(folder, offline):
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
