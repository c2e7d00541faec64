"""Supplies a catalog and its messages with vectors, waiting for them or in the background."""

from __future__ import annotations

import atexit
import base64
import ctypes
import logging
import os
import threading
import time
import weakref
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from pathlib import Path

from ..binding import Catalog
from ..binding.exchange import SharedCatalog
from ..errors import describe
from ..locks import ForkSafeLock
from ..lru import LruCache
from .cache import VectorCache
from .encoders import Encoder, EncoderError, EndpointEncoder, OnnxEncoder

logger = logging.getLogger("tool_slimmer")

_BATCH = 32
_KEPT_MESSAGES = 64

#: After a failure, `hybrid` serves for this long before the encoder is tried again.
_REST_SECONDS = 60.0


class Embedder:
    """One encoder with its caches. The arguments are the `semantic` settings."""

    def __init__(self, model: str, base_url: str, api_key_env: str, timeout_seconds: float) -> None:
        self._settings = (model, base_url, api_key_env, timeout_seconds)
        # A folder's model may be replaced under the same name.
        files = [] if base_url else sorted(Path(os.path.expanduser(model)).glob("**/model.onnx"))
        self._cache = VectorCache(f"{base_url} {model} {[file.stat().st_mtime_ns for file in files]}")
        self._encoder: Encoder | None = None
        self._messages: LruCache[str, str] = LruCache(_KEPT_MESSAGES)
        self._sizes: set[int] = set()
        self._begun: weakref.WeakSet[Catalog | SharedCatalog] = weakref.WeakSet()
        self._lock = ForkSafeLock(self._after_fork)
        self._encoding = ForkSafeLock()
        self._resting_until = 0.0
        self._exiting = False
        atexit.register(self._finish_batch)

    @staticmethod
    @lru_cache(maxsize=2)
    def shared(model: str, base_url: str, api_key_env: str, timeout_seconds: float) -> Embedder:
        """The process's embedder for these settings, so that a model is loaded once."""
        return Embedder(model, base_url, api_key_env, timeout_seconds)

    def prepare(
        self, catalog: Catalog | SharedCatalog, progress: Callable[[int, int], None] | None = None
    ) -> None:
        """Give `catalog` its vectors."""
        if vectors := self.packed(catalog.passages(), progress):
            catalog.set_vectors(vectors)

    def packed(self, passages: Sequence[str], progress: Callable[[int, int], None] | None = None) -> str:
        """The vectors of a catalog's passages as `set-vectors` takes them, embedding what the disk lacks."""
        vectors = self._cache.read(passages)
        # Texts of like length share a batch, so that little of it is padding.
        missing = sorted(set(passages).difference(vectors), key=lambda text: (len(text), text))
        encoder = self._load()
        for start in range(0, len(missing), _BATCH):
            batch = missing[start : start + _BATCH]
            with self._encoding:
                if self._exiting:
                    return ""
                made = dict(zip(batch, encoder.encode(batch), strict=True))
            self._cache.write(made)
            vectors.update(made)
            if progress:
                progress(start + len(batch), len(missing))
        self._check(vectors.values())
        return base64.b64encode(b"".join(vectors[passage] for passage in passages)).decode()

    def prepare_in_background(self, catalog: Catalog | SharedCatalog) -> None:
        """Start `prepare` for `catalog`, unless it has been started. Until it ends, ranking is `hybrid`."""
        if catalog not in self._begun and time.monotonic() >= self._resting_until:
            self._begun.add(catalog)
            threading.Thread(
                target=self._try_prepare, args=(catalog,), name="tool-slimmer-vectors", daemon=True
            ).start()

    def vectors(self, texts: Sequence[str]) -> dict[str, str]:
        """The vectors of a message's passages, as the component takes them."""
        found = {text: vector for text in texts if (vector := self._messages.get(text))}
        if missing := [text for text in dict.fromkeys(texts) if text not in found]:
            made = self._load().encode(missing)
            self._check(made)
            for text, packed in zip(missing, made, strict=True):
                found[text] = self._messages.put(text, base64.b64encode(packed).decode())
        return found

    def vectors_or_none(self, texts: Sequence[str]) -> dict[str, str] | None:
        """As `vectors`, but `None` while the encoder is failing."""
        try:
            return self.vectors(texts) if time.monotonic() >= self._resting_until else None
        except Exception as error:
            self.rest(error)
            return None

    def rest(self, error: Exception) -> None:
        """Leave the encoder alone for a while, because of `error`."""
        self._resting_until = time.monotonic() + _REST_SECONDS
        logger.warning("tool-slimmer: ranking as hybrid for now: %s", describe(error))

    def _check(self, vectors: Iterable[bytes]) -> None:
        """Notice another model behind the same name, by its vectors' size, and forget the old one's."""
        self._sizes.update(map(len, vectors))
        if len(self._sizes) > 1:
            self._sizes.clear()
            self._cache.clear()
            self._begun.clear()
            self._messages = LruCache(_KEPT_MESSAGES)
            raise EncoderError(
                "the size of the model's vectors has changed; try again to embed the tools anew"
            )

    def _try_prepare(self, catalog: Catalog | SharedCatalog) -> None:
        try:
            self.prepare(catalog)
        except Exception as error:
            self.rest(error)
            self._begun.discard(catalog)

    def _load(self) -> Encoder:
        model, base_url = self._settings[:2]
        with self._lock:
            if self._encoder is None:
                self._encoder = EndpointEncoder(*self._settings) if base_url else OnnxEncoder(model)
            return self._encoder

    def _finish_batch(self) -> None:
        """ONNX Runtime aborts the process if Python ends while a thread is inside it."""
        self._exiting = True
        if isinstance(self._encoder, OnnxEncoder):
            with self._encoding:
                pass

    def _after_fork(self) -> None:
        # Neither the model's thread pool nor the background threads exist in the child.
        # Freeing the model, now or at exit, would wait for that pool for ever.
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(self._encoder))
        self._encoder = None
        self._begun.clear()
