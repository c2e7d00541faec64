"""Changes a YAML document in ruamel's round-trip mode. Import it late, since it imports ruamel."""

import io
import re
import sys
from collections import Counter
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import zip_longest
from pathlib import Path
from pprint import saferepr  # To compare by: key order does not count, NaN is itself and true is not 1.
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq
from ruamel.yaml.constructor import DuplicateKeyError
from ruamel.yaml.error import YAMLError
from ruamel.yaml.scalarstring import DoubleQuotedScalarString
from ruamel.yaml.util import load_yaml_guess_indent

from ...errors import InputError
from ..text import parse_yaml, to_yaml

#: The comments and blank lines above a line, the line, and its key or item.
_LINE = re.compile(r"((?: *(?:#.*)?\n)*)(([^:#\n]*).*\n|\Z)")


def rewritten(text: str, current: Any, wanted: Any, path: Path) -> tuple[str, str]:
    """`text`, which reads as `current`, as ruamel lays it out, and that changed to read as `wanted`."""
    if saferepr(current) == saferepr(wanted):
        return text, text
    lines = re.sub(r"\r\n?|(?<=[^\r\n])\Z", "\n", text)
    body = re.sub(r"\A((---)?[ \t]*(#.*)?\n)*", "", lines)  # ruamel would drop `---` and what is above it.
    head, yaml, before, after = lines.removesuffix(body), YAML(), io.StringIO(), io.StringIO()
    yaml.preserve_quotes, yaml.width = True, sys.maxsize
    try:
        document = yaml.load(body)
        _, items, dash = load_yaml_guess_indent(re.sub(r"(?m)^ *#.*|(?<=:) +#[^'\"\n]*$", "", body))
        keys = re.search(r"(?m)^\w+:.*\n(?: *(?:#.*)?\n)*( +)\w", body)
        yaml.indent(mapping=len(keys[1]) if keys else 2, sequence=items, offset=max(dash or 0, 0))
        uses = Counter(map(id, _collections(document)))
        yaml.dump(document, before)
        yaml.dump(_updated(document, current, wanted, uses), after)
        edited = head + _with_comments(before.getvalue(), after.getvalue())
        is_right = saferepr(parse_yaml(edited, path) or {}) == saferepr(wanted)
    except DuplicateKeyError as error:
        line = head.count("\n") + error.problem_mark.line + 1
        raise InputError(f"{path}, line {line}: a key is written twice; merge the two") from None
    except (YAMLError, InputError, LookupError, ValueError):
        is_right = False
    if not is_right:
        raise InputError(f"{path} cannot be changed without disturbing its other keys; edit it by hand")
    if edited.count("#") < text.count("#"):
        raise InputError(f"{path} cannot be changed without losing a comment; edit it by hand")
    return head + before.getvalue(), edited.replace("\n", "\r\n" if "\r\n" in text else "\n")


def _collections(loaded: Any) -> Iterator[Any]:
    """Each mapping and list in `loaded`, once for each use. Their anchors are marked to be kept."""
    if isinstance(loaded, CommentedMap | CommentedSeq):
        loaded.anchor.always_dump = True
        yield loaded
        for item in (*loaded.values(), *loaded.merge) if isinstance(loaded, CommentedMap) else loaded:
            yield from _collections(item)


def _updated(loaded: Any, old: Any, new: Any, uses: Counter[int]) -> Any:
    """`loaded`, which reads as `old`, made to read as `new`. What an alias shares is copied, not changed."""
    if uses[id(loaded)] != 1 or type(old) is not type(new) or not (old and new):
        return _quoted(new)
    if isinstance(new, dict):
        for key in old.keys() - new.keys():
            del loaded[key]
        for key, value in new.items():
            if key not in old or saferepr(old[key]) != saferepr(value):
                loaded[_quoted(key)] = _updated(loaded.get(key), old.get(key), value, uses)
                if value in ([], {}):  # ruamel would write the brackets below the key's comment.
                    loaded.ca.items.pop(key, None)
        return loaded
    kept = 0
    for item in old:
        if saferepr([item]) == saferepr(new[kept : kept + 1]):
            kept += 1
        else:
            del loaded[kept]
    loaded.extend(_quoted(new[kept:]))
    return loaded


def _quoted(value: Any) -> Any:
    """A copy of `value` that YAML 1.1 reads rightly, even between brackets."""
    if isinstance(value, dict):
        return {_quoted(key): _quoted(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_quoted(item) for item in value]
    if isinstance(value, str):
        is_plain = to_yaml([value]).strip() == f"- {value}" and "?" not in value
        return value if is_plain else DoubleQuotedScalarString(value)
    return YAML().load(to_yaml([value]))[0]


def _with_comments(before: str, after: str) -> str:
    """`after` with the comments where `before` has them. ruamel moves or drops one with the line above it."""
    old, new = (_LINE.findall(text) for text in (before, after))
    matcher = SequenceMatcher(None, [key for *_, key in old], [key for *_, key in new], autojunk=False)
    result = ""
    for _, start, end, first, last in matcher.get_opcodes():
        for (above, was, _), (_, line, _) in zip_longest(old[start:end], new[first:last], fillvalue=[""] * 3):
            beside = re.match(r"( *).*? (#.*\n)", was)
            result += above + (beside[1] + beside[2] if beside and beside[2] not in after else "") + line
    return result
