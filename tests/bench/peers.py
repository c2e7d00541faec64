"""Other ways to pick tools. Each takes a catalog and returns a search over one text."""

from __future__ import annotations

import asyncio
import re
from collections.abc import Callable, Iterator

from .sets import Json, as_chat

Search = Callable[[str], list[str]]

TOP_K = 8


def ratel(tools: list[Json]) -> Search:
    from ratel_ai import Tool, ToolRegistry

    registry = ToolRegistry()

    async def register() -> None:
        await registry.register(
            [Tool(t["name"], t["name"], t["description"], t["parameters"]) for t in tools]
        )

    asyncio.run(register())
    return lambda message: [hit.tool_id for hit in registry.search(message, TOP_K)]


def bm25s(tools: list[Json]) -> Search:
    import bm25s
    from Stemmer import Stemmer

    options = {"stopwords": "en", "stemmer": Stemmer("english"), "show_progress": False}
    texts = [" ".join([_title(tool), *_parameter_texts(tool["parameters"])]) for tool in tools]
    index = bm25s.BM25()
    index.index(bm25s.tokenize(texts, **options), show_progress=False)

    def search(message: str) -> list[str]:
        words = bm25s.tokenize(message, return_ids=False, **options)
        found, scores = index.retrieve(words, k=min(TOP_K, len(tools)), show_progress=False)
        return [tools[at]["name"] for at, score in zip(found[0], scores[0], strict=True) if score > 0]

    return search


def hermes(tools: list[Json]) -> Search:
    from tools.tool_search import build_catalog, search_catalog

    catalog = build_catalog(as_chat(tools))
    return lambda message: [entry.name for entry in search_catalog(catalog, message, TOP_K)]


def minilm(tools: list[Json]) -> Search:
    import numpy as np

    from tool_slimmer.semantic.encoders import OnnxEncoder

    encoder = OnnxEncoder("Xenova/all-MiniLM-L6-v2")

    def embed(text: str) -> np.ndarray:
        vector = np.frombuffer(encoder.encode([text])[0], "<f4")
        return vector / np.linalg.norm(vector)

    vectors = np.stack([embed(_title(tool)) for tool in tools])
    return lambda message: [tools[at]["name"] for at in np.argsort(-(vectors @ embed(message)))[:TOP_K]]


PEERS = {"hermes": hermes, "ratel-ai": ratel, "bm25s": bm25s, "minilm": minilm}


def spaced(identifier: str) -> str:
    """The words of a snake, dotted or camel name."""
    return re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", " ", identifier)


def _title(tool: Json) -> str:
    return f"{spaced(tool['name'])}. {tool['description']}"


def _parameter_texts(schema: Json) -> Iterator[str]:
    for name, parameter in (schema.get("properties") or {}).items():
        yield spaced(name)
        if isinstance(parameter, dict):
            yield str(parameter.get("description", ""))
