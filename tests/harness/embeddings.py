"""A deterministic stand-in for /v1/embeddings: texts that share words get similar vectors."""

from __future__ import annotations

import base64
import math
import re
import struct
import zlib
from typing import Any

DIMENSIONS = 64


def embed(text: str, dimensions: int = DIMENSIONS, synonyms: dict[str, str] | None = None) -> list[float]:
    """Hash the words into a unit vector. A word in `synonyms` counts as the word it maps to."""
    vector = [0.0] * dimensions
    for word in re.findall(r"[^\W_]+", text.lower()) or [""]:
        vector[zlib.crc32((synonyms or {}).get(word, word).encode()) % dimensions] += 1.0
    length = math.hypot(*vector)
    return [value / length for value in vector]


def respond(body: dict[str, Any], synonyms: dict[str, str]) -> dict[str, Any]:
    """Answer an embeddings request in OpenAI's format."""
    texts = [body["input"]] if isinstance(body["input"], str) else body["input"]
    data = []
    for index, text in enumerate(texts):
        vector: Any = embed(text, body.get("dimensions") or DIMENSIONS, synonyms)
        if body.get("encoding_format") == "base64":
            vector = base64.b64encode(struct.pack(f"<{len(vector)}f", *vector)).decode()
        data.append({"object": "embedding", "index": index, "embedding": vector})
    tokens = sum(map(len, texts)) // 4
    usage = {"prompt_tokens": tokens, "total_tokens": tokens}
    return {"object": "list", "model": body.get("model", ""), "data": data, "usage": usage}
