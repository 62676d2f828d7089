"""When two labels are the same, and what the name of a table's axis says that it holds."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

NUMBER = r"-?\d+(?:\.\d+)?"

KINDS = {
    "state": "s|from|(from|current)?state|statefrom",
    "next state": "to|next|(to|next|new)(s|state)|(s|state)(to|next|prime|')",
    "action": "a|action",
    "context": "context|feature",
    "layer": "layer|(time)?step",
    "episode": "episode",
}
"""The names that people give to each kind of axis."""


def key(label: Any) -> float | str:
    """What labels are compared by: a number, even as text, or else the text without padding."""
    text = unicodedata.normalize("NFKC", str(label)).strip()
    return float(text) if re.fullmatch(NUMBER, text) else text


def distinct(labels: Iterable[Any]) -> list[Any]:
    """Each label once, in the order first met."""
    return list({key(label): label for label in labels}.values())


def places(labels: Iterable[Any], among: Iterable[Any]) -> list[int] | None:
    """Where each label is, or None if one is not. Case counts only where it tells two apart."""
    keys = [key(label) for label in among]
    exact, folded = _unique(keys), _unique([str(each).casefold() for each in keys])
    found = [exact.get(each, folded.get(str(each).casefold(), -1)) for each in map(key, labels)]
    return None if -1 in found else found


def has_number(labels: Iterable[Any]) -> bool:
    return any(isinstance(key(label), float) for label in labels)


def mentioned(name: Any) -> set[float | str]:
    """The labels, in lower case, that a name may stand for: "50 mg" stands for 50 too."""
    return {key(str(name).casefold()), *map(float, re.findall(NUMBER, str(name)))}


def kind_of(title: Any) -> str | None:
    """Which of ``KINDS`` the name of an index level stands for, if any."""
    word = re.sub(r"[^a-z0-9']", "", re.sub("[′’]", "'", str(title).lower()))
    for kind, names in KINDS.items():
        if re.fullmatch(f"({names})(id|idx|index|name)?", word) or (
            len(word) > 3 and re.fullmatch(f"({names})s", word)
        ):
            return kind
    return None


def listed(labels: Sequence[Any]) -> str:
    """The first few, for a message."""
    shown = [repr(str(label)) if isinstance(label, str) else str(label) for label in labels[:8]]
    return f"[{', '.join(shown + ['…'] * (len(labels) > 8))}]"


def _unique(keys: Sequence[float | str]) -> dict[float | str, int]:
    counts = Counter(keys)
    return {each: place for place, each in enumerate(keys) if counts[each] == 1}
