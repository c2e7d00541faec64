"""The shipped prompts that fit a list of tools."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path

from ..errors import InputError
from ..storage.inputs import Prompt, read_prompts

_MOST = 20


def samples_for(names: Sequence[str]) -> list[Prompt]:
    """Each expects the tools among `names` that its patterns match."""
    fitting = []
    for prompt in read_prompts(Path(__file__).with_name("samples.yaml")):
        if found := [n for n in names if any(fnmatchcase(n.lower(), each) for each in prompt.expected_any)]:
            fitting.append(replace(prompt, expected_any=found))
    if not fitting:
        raise InputError("none of the sample prompts fits these tools; give your own with --prompts FILE")
    return fitting[:_MOST]
