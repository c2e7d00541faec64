"""Turns texts into vectors: with a local ONNX model, or through an OpenAI-compatible endpoint."""

from __future__ import annotations

import json
import os
import struct
import sys
import urllib.error
import urllib.request
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Protocol

from ..binding.documents import encode
from ..errors import ToolSlimmerError
from ..variables import expand

_MODEL_FILES = ("onnx/model.onnx", "model.onnx")
_LONGEST_TOKENS = 256

#: The statuses with which endpoints refuse too many texts at once.
_TOO_MANY = (400, 413, 422, 500)


class EncoderError(ToolSlimmerError):
    """The sentence encoder could not be loaded or reached."""


class Encoder(Protocol):
    def encode(self, texts: Sequence[str]) -> list[bytes]:
        """One vector a text, as little-endian f32."""


class OnnxEncoder:
    """A sentence-transformers model in ONNX form, from a folder or the Hugging Face hub."""

    def __init__(self, model: str) -> None:
        try:
            import onnxruntime
            from tokenizers import Tokenizer
        except ImportError as error:
            advice = "install it with: pip install 'tool-slimmer[semantic]'"
            raise EncoderError(f"semantic mode needs {error.name}; {advice}") from error
        weights, vocabulary = _fetch(model, _MODEL_FILES), _fetch(model, ["tokenizer.json"])
        options = onnxruntime.SessionOptions()
        # Idle threads would otherwise spin beside the agent.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        try:
            self._session = onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])
            tokenizer: Any = Tokenizer.from_file(vocabulary)
            # From version 1, tokenizers must be compiled before use.
            self._tokenizer = tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer
        except Exception as error:  # Both libraries raise plain exceptions.
            raise EncoderError(
                f"the model {model} cannot be loaded ({error}); check semantic.model"
            ) from error
        self._inputs = [given.name for given in self._session.get_inputs()]

    def encode(self, texts: Sequence[str]) -> list[bytes]:
        import numpy as np

        rows = [self._ids(text) for text in texts]
        ids = np.zeros((len(rows), max(map(len, rows))), np.int64)
        mask = np.zeros_like(ids)
        for at, row in enumerate(rows):
            ids[at, : len(row)], mask[at, : len(row)] = row, 1
        given = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        output = self._session.run(None, {name: given[name] for name in self._inputs})[0]
        if output.ndim == 3:
            output = (output * mask[:, :, None]).sum(axis=1) / mask.sum(axis=1, keepdims=True)
        return [vector.astype("<f4").tobytes() for vector in output]

    def _ids(self, text: str) -> list[int]:
        encoded = self._tokenizer.encode(encode(text).decode())
        # Some tokenizer files pad to a fixed length.
        ids = [token for token, attended in zip(encoded.ids, encoded.attention_mask, strict=True) if attended]
        return ids if len(ids) <= _LONGEST_TOKENS else [*ids[: _LONGEST_TOKENS - 1], ids[-1]]


def _fetch(model: str, names: Sequence[str]) -> str:
    """The path of the first of `names` that the model has. A hub model is downloaded once."""
    folder = Path(os.path.expanduser(model))
    if folder.is_dir() or folder.is_absolute() or model.startswith("."):
        for name in names:
            if (folder / name).is_file():
                return str(folder / name)
        raise EncoderError(f"the folder {folder} has no {' or '.join(names)}; check semantic.model")

    from huggingface_hub import hf_hub_download

    failure: Exception | None = None
    for offline, name in [(offline, name) for offline in (True, False) for name in names]:
        try:
            return str(hf_hub_download(model, name, local_files_only=offline))
        except Exception as error:  # Its errors come from several HTTP libraries.
            failure = error
    advice = "check semantic.model and the network, or name a folder that holds the model"
    raise EncoderError(
        f"{names[0]} of {model} cannot be downloaded ({type(failure).__name__}); {advice}"
    ) from failure


class _RefusalError(EncoderError):
    """The endpoint may yet take fewer texts."""


class EndpointEncoder:
    """`POST {base_url}/embeddings`. The key, if any, is read from the variable `api_key_env`."""

    def __init__(self, model: str, base_url: str, api_key_env: str, timeout_seconds: float) -> None:
        if not (base_url := expand(base_url)).startswith(("http://", "https://")):
            raise EncoderError("semantic.base_url must begin with http:// or https://")
        self._model, self._key_variable, self._timeout = model, expand(api_key_env), timeout_seconds
        self._url = f"{base_url.rstrip('/').removesuffix('/embeddings')}/embeddings"
        self._most = sys.maxsize

    def encode(self, texts: Sequence[str]) -> list[bytes]:
        """No endpoint states its limit in a way that can be read, so a refused batch is halved."""
        vectors: list[bytes] = []
        most = self._most
        while batch := texts[len(vectors) :][:most]:
            try:
                vectors += self._post(batch)
                self._most = most
            except _RefusalError:
                if not (most := len(batch) // 2):
                    raise
        return vectors

    def _post(self, texts: Sequence[str]) -> list[bytes]:
        body = json.dumps({"model": self._model, "input": list(texts)}).encode()
        request = urllib.request.Request(self._url, body, {"Content-Type": "application/json"})
        if key := os.environ.get(self._key_variable):
            request.add_unredirected_header("Authorization", f"Bearer {key.strip()}")
        # The endpoint's own words may quote the input or the key, so no error repeats them.
        try:
            # The timeout is for a message's few passages; a batch of tools gets longer.
            with urllib.request.urlopen(request, timeout=self._timeout * (1 + len(texts) // 8)) as response:
                answer = response.read()
        except urllib.error.HTTPError as error:
            kind = _RefusalError if error.code in _TOO_MANY else EncoderError
            advice = self._advice(error.code, bool(key))
            raise kind(f"the embeddings endpoint failed (HTTP {error.code}): {advice}") from None
        except Exception as error:
            cause = error.reason if isinstance(error, urllib.error.URLError) else error
            advice = "check semantic.base_url and the network"
            if isinstance(cause, TimeoutError):
                advice = "raise semantic.timeout_seconds, or check semantic.base_url"
            raise EncoderError(
                f"the embeddings endpoint did not answer ({type(cause).__name__}); {advice}"
            ) from None
        try:
            rows: list[Any] = sorted(json.loads(answer)["data"], key=lambda row: row.get("index", 0))
            pairs = zip(texts, (row["embedding"] for row in rows), strict=True)
            return [struct.pack(f"<{len(vector)}f", *vector) for _, vector in pairs]
        except (ValueError, LookupError, TypeError, AttributeError, OverflowError, struct.error):
            advice = "check that semantic.base_url is an OpenAI-compatible API, and semantic.model"
            raise _RefusalError(f"the embeddings endpoint sent no vector for a text; {advice}") from None

    def _advice(self, status: int, has_key: bool) -> str:
        if status in (401, 403):
            if has_key:
                return "it refused the key; check the variable that semantic.api_key_env names"
            return "no key was sent; semantic.api_key_env must be the name of a variable that is set"
        if status in (402, 429):
            return "its rate limit or your quota is used up; try again later"
        if status >= 500:
            return "the fault is at its end; try again later"
        if status in _TOO_MANY:
            return "it refused even a single text; check semantic.model, and how long a text it takes"
        return "it has no such path or model; check semantic.base_url and semantic.model"
