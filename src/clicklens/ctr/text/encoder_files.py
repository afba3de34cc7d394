"""The files of a sentence encoder, in a folder or on the Hugging Face hub."""

import json
import mmap
import os
import re
from dataclasses import dataclass
from http import HTTPStatus
from importlib import import_module
from pathlib import Path
from types import ModuleType

from clicklens.errors import ClicklensError

_TOKENIZER, _NETWORK = "tokenizer.json", "onnx/model.onnx"
_POOLING, _MODULES = "1_Pooling/config.json", "modules.json"  # as sentence-transformers writes them
# In ONNX's protobuf, a tensor kept outside has the key "location", then a length and a file name.
_LOCATION = re.compile(rb"\x0a\x08location\x12([\x01-\x7f])")


@dataclass(frozen=True)
class EncoderFiles:
    tokenizer: Path
    network: Path

    @classmethod
    def find(cls, model: str) -> "EncoderFiles":
        """Those in the folder `model`, or else those of that name on the hub."""
        folder = Path(model).expanduser()
        if not folder.is_dir():
            folder = _download(model)
        return cls(_find(folder, _TOKENIZER), _find(folder, "model.onnx"))

    @property
    def folder(self) -> Path:
        return self.tokenizer.parent

    def modified(self) -> tuple[int, ...]:
        """The modification times of the files that affect the vectors."""
        paths = [self.tokenizer, self.folder / _POOLING, *sorted(self.network.parent.iterdir())]
        return tuple(path.stat().st_mtime_ns for path in paths if path.is_file())

    def weights(self) -> list[Path]:
        """The files in which the network keeps weights outside itself, as large ones must."""
        return [self.network.parent / name for name in _weight_files(self.network)]

    def pooling(self) -> list[str]:
        """The configured steps from the tokens' vectors to a text's. Empty if there are none."""
        config, modules = self.folder / _POOLING, self.folder / _MODULES
        steps: list[str] = []
        if config.is_file():
            chosen = json.loads(config.read_bytes())
            # Older versions have a flag for each mode, as in pooling_mode_cls_token.
            flags = [key for key, is_on in chosen.items() if is_on is True]
            modes = chosen.get("pooling_mode") or [f for f in flags if f.startswith("pooling_mode")]
            for mode in [modes] if isinstance(modes, str) else modes:
                steps.append(re.sub(r"^pooling_mode_|_tokens?$", "", mode))
        if modules.is_file():
            kinds = [one["type"].rpartition(".")[2] for one in json.loads(modules.read_bytes())]
            steps += [kind for kind in kinds if kind not in ("Transformer", "Pooling", "Normalize")]
        return steps


def import_extra(name: str) -> ModuleType:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    try:
        return import_module(name)
    except ImportError as error:
        raise ClicklensError(
            f"Title embeddings need {name}, which is not installed. "
            "Run: pip install 'clicklens[embeddings]'"
        ) from error


def _find(folder: Path, name: str) -> Path:
    for path in (folder / name, folder / "onnx" / name):
        if path.is_file():
            return path
    raise ClicklensError(
        f"The embedding model's folder {folder} has no {name}. "
        "It needs tokenizer.json, and model.onnx or onnx/model.onnx."
    )


def _weight_files(network: Path) -> list[str]:
    with network.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as bytes_:
        spans = [(found.end(), ord(found[1])) for found in _LOCATION.finditer(bytes_)]
        return sorted({bytes_[start : start + length].decode() for start, length in spans})


def _download(model: str) -> Path:
    """A model already downloaded is used as it is: no network, and no silent change of model."""
    hub = import_extra("huggingface_hub")
    try:
        tokenizer = hub.try_to_load_from_cache(model, _TOKENIZER)
        if isinstance(tokenizer, str) and (Path(tokenizer).parent / _NETWORK).is_file():
            return Path(tokenizer).parent
        network = Path(hub.hf_hub_download(model, _NETWORK))
        for name in _weight_files(network):
            hub.hf_hub_download(model, f"onnx/{name}")
        for name in (_POOLING, _MODULES):
            try:
                hub.hf_hub_download(model, name)
            except hub.errors.EntryNotFoundError as error:
                # A model may lack it. A mirror's plain 404 comes wrapped, as an outage does.
                answer = getattr(error, "response", getattr(error.__cause__, "response", None))
                if answer is None or answer.status_code != HTTPStatus.NOT_FOUND:
                    raise
        # The tokeniser comes last, so that finding it in the cache means a complete download.
        return Path(hub.hf_hub_download(model, _TOKENIZER)).parent
    except Exception as error:  # a bad name, a refusal, or any fault of the HTTP client
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        raise ClicklensError(
            f"The embedding model {model!r} is not a folder, and could not be downloaded: "
            f"{cause}. Check the name and the network, or name a folder that holds "
            "tokenizer.json and model.onnx."
        ) from error
