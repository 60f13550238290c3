"""Pretrained weights and their tokenizers, from Hugging Face or from a folder.

The libraries for this are optional and slow to import, so each function imports its own.
"""

import json
import logging
import sys
import warnings
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from grader.arrays import Array
from grader.base.browser import IN_BROWSER, NotInBrowser
from grader.base.verdicts import InputError

# The commits that the lessons describe. Any other model comes from its main branch.
REVISIONS = {
    "distilbert/distilgpt2": "2290a62682d06624634c1f46a6ad5be0f47f38aa",
    "distilbert/distilbert-base-uncased-finetuned-sst-2-english": (
        "714eb0fa89d2f80546fda750413ed43d93601a13"
    ),
    "HuggingFaceTB/SmolLM2-135M-Instruct": "12fd25f77366fa6b3b4b768ec3050bf629380bac",
}

_CONFIG, _WEIGHTS = "config.json", "model.safetensors"
_TOKENIZER, _VOCABULARY = "tokenizer.json", "vocab.txt"
_NEEDED = f"{_CONFIG}, {_WEIGHTS} and {_TOKENIZER} (or {_VOCABULARY})"
_LIBRARIES = {  # by the file that is wanted
    _TOKENIZER: ("huggingface_hub", "tokenizers"),
    _WEIGHTS: ("huggingface_hub", "ml_dtypes", "safetensors", "tokenizers"),
}

# For each kind of model: the prefix of its tensor names, and the settings that the labs build in.
_KINDS: dict[str, tuple[str, dict[str, Any]]] = {
    "gpt2": ("transformer.", {"activation_function": "gelu_new", "layer_norm_epsilon": 1e-5}),
    "distilbert": (
        "distilbert.",
        {"architectures": ["DistilBertForSequenceClassification"], "activation": "gelu"},
    ),
    "llama": (
        "model.",
        {"tie_word_embeddings": True, "rms_norm_eps": 1e-5, "rope_scaling": None},
    ),
}


@dataclass(frozen=True, repr=False)
class Checkpoint:
    config: dict[str, Any]
    tensors: dict[str, Array]  # float32, named without the model's prefix
    tokenizer: Any

    def encode(self, text: str, room: int = 0) -> Array:
        """The ids of `text`, as long as `room` more tokens fit after them."""
        ids = self.tokenizer.encode(text).ids
        limit = self.config.get("n_positions") or self.config["max_position_embeddings"]
        if not ids:
            raise InputError("The text is empty. The model needs at least one token to start from.")
        if len(ids) + room > limit:
            more = f" and {room} new ones" if room else ""
            raise InputError(f"{len(ids)} tokens{more} do not fit: the model takes {limit}.")
        return np.array(ids)

    def decode(self, ids: Any) -> str:
        return str(self.tokenizer.decode([int(each) for each in ids]))


def load_checkpoint(source: str | Path, kind: str) -> Checkpoint:
    """`source` is a folder, or a name on Hugging Face. `kind` is gpt2, distilbert or llama."""
    folder = _folder_of(source, _WEIGHTS)
    if lacking := _lacking(folder):
        raise InputError(f"{source} has no {' and no '.join(lacking)}.")
    config = _read(_read_config, folder / _CONFIG)
    prefix, settings = _KINDS[kind]
    for key, value in ({"model_type": kind} | settings).items():
        if config.get(key) != value:
            raise InputError(
                f"{source} is not a model that this lab builds: its {_CONFIG} has "
                f"{key} = {config.get(key)!r}, where the lab needs {value!r}."
            )
    words = folder / (_TOKENIZER if (folder / _TOKENIZER).is_file() else _VOCABULARY)
    tokenizer = _read(_read_tokenizer, words)
    tensors = _read(_read_tensors, folder / _WEIGHTS)
    return Checkpoint(config, {k.removeprefix(prefix): v for k, v in tensors.items()}, tokenizer)


def load_tokenizer(source: str | Path) -> Any:
    """A model's tokenizer alone, which spares the download of its weights."""
    return _read(_read_tokenizer, _folder_of(source, _TOKENIZER) / _TOKENIZER)


def _folder_of(source: str | Path, wanted: str) -> Path:
    if IN_BROWSER:
        raise NotInBrowser("It needs a real model's files, and libraries to read them.")
    if missing := [name for name in _LIBRARIES[wanted] if not find_spec(name)]:
        raise InputError(f"Run `%pip install {' '.join(missing)}` in a cell, then try again.")
    folder = Path(source).expanduser()
    return folder if folder.is_dir() else _download(str(source), wanted)


def _lacking(folder: Path) -> list[str]:
    choices = [[_CONFIG], [_WEIGHTS], [_TOKENIZER, _VOCABULARY]]
    return [" or ".join(each) for each in choices if not any((folder / n).is_file() for n in each)]


class _ProgressBar(tqdm):  # type: ignore[type-arg]
    """The client's own bar needs widgets. Without them it hides, or a notebook shows it in red."""

    def __init__(self, *args: Any, name: str = "", **options: Any) -> None:
        options.update(disable=False, file=sys.stdout, position=0)  # a cell cannot stack bars
        super().__init__(*args, **options)


def _download(name: str, wanted: str) -> Path:
    """Uses the network only if the files are not in Hugging Face's cache on this computer."""
    needed = _NEEDED if wanted == _WEIGHTS else wanted
    with warnings.catch_warnings(), ExitStack() as undo:
        warnings.filterwarnings("ignore", "IProgress not found")  # a text bar will do
        import huggingface_hub as hub
        from huggingface_hub import errors

        # A notebook would show the client's log in red: retries, and the hub's advice to sign in.
        undo.callback(hub.logging.set_verbosity, hub.logging.get_verbosity())
        hub.logging.set_verbosity(logging.ERROR)
        revision = REVISIONS.get(name, "main")
        # Unlike `snapshot_download`, this tries again when its first request fails.
        fetch = partial(hub.hf_hub_download, name, revision=revision, tqdm_class=_ProgressBar)
        try:
            cached = hub.try_to_load_from_cache(name, wanted, revision=revision)
            if isinstance(cached, str) and not (
                wanted == _WEIGHTS and _lacking(Path(cached).parent)
            ):
                return Path(cached).parent
            planned = hub.hf_hub_download(name, wanted, revision=revision, dry_run=True)
            size = planned.file_size or 0
            print(f"Downloading {name}: {size / 1e6:.0f} MB, this time only.", flush=True)
            fetch(_CONFIG)
            try:
                fetch(_TOKENIZER)
            except errors.EntryNotFoundError:
                fetch(_VOCABULARY)
            return Path(fetch(wanted)).parent
        except errors.RemoteEntryNotFoundError as error:
            raise InputError(f"{name} lacks a file. The lab needs {needed}.") from error
        except (errors.HFValidationError, errors.RepositoryNotFoundError) as error:
            raise InputError(
                f"{name} is neither a folder nor a public model on Hugging Face."
            ) from error
        except Exception as error:  # each version of the client has its own network errors
            raise InputError(
                f"{name} is no folder, and downloading it failed ({type(error).__name__}). "
                f"If you are offline, connect and run this cell again. Or fetch {needed} from "
                f"https://huggingface.co/{name}/tree/{revision} on another computer, and give "
                "their folder in place of the name. The checks need no download."
            ) from error


def _read(reader: Any, path: Path) -> Any:
    try:
        return reader(path)
    except Exception as error:  # tokenizers raises plain Exception
        raise InputError(f"Cannot read {path}: {error}. Fetch that file again.") from error


def _read_config(path: Path) -> dict[str, Any]:
    config: dict[str, Any] = json.loads(path.read_bytes())
    if rope := config.get("rope_parameters"):  # where transformers 5 saves these two
        scaling = None if rope["rope_type"] == "default" else rope
        config |= {"rope_theta": rope["rope_theta"], "rope_scaling": scaling}
    return config


def _read_tokenizer(path: Path) -> Any:
    from tokenizers import BertWordPieceTokenizer, Tokenizer

    is_json = path.name == _TOKENIZER
    tokenizer = Tokenizer.from_file(str(path)) if is_json else BertWordPieceTokenizer(str(path))
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return tokenizer


def _read_tensors(path: Path) -> dict[str, Array]:
    import ml_dtypes  # noqa: F401  (teaches NumPy bfloat16)
    from safetensors import safe_open

    with safe_open(path, "numpy") as file:
        names = file.keys()
    tensors = {}
    for name in names:
        # Opened anew each time, or the whole mapped file would sit in memory beside its copy.
        with safe_open(path, "numpy") as file:
            tensor = file.get_tensor(name)
        # `x @ W` is fastest when W's rows are contiguous. Only GPT-2's c_ layers are used as
        # stored; the other matrices are used transposed.
        tensors[name] = np.asarray(tensor, np.float32, order="C" if ".c_" in name else "F")
    return tensors
