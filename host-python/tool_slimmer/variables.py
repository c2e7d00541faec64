"""`${NAME}` in a text, as Hermes reads it. Newer Hermes also takes `${env:NAME}`."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping

REFERENCE = re.compile(r"\$\{\s*(?:env:\s*)?([^}]+?)\s*\}")


def expand(text: str, values: Mapping[str, str] = os.environ) -> str:
    """`text` with the variables' `values`. A variable that is not set stays as it is written."""
    return REFERENCE.sub(lambda found: values.get(found[1], found[0]), text)
