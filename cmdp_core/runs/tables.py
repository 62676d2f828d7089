"""Read a model's arrays from arrays, lists or DataFrames, and keep their axes in step."""

import math
import re
import unicodedata
from typing import Any

import numpy as np

from cmdp_core.numerics.arrays import Floats
from cmdp_core.runs import validation

Shape = tuple[str | int, ...]


class Axes:
    """The sizes and labels met so far for each named axis, such as "S" for the states.

    A DataFrame has one axis for each level of its index, and one for its columns. Where two
    axes of one name carry the same labels, they are matched by label and not by position.
    The axis "n" is rows of data, such as contexts, which keep their order.
    """

    def __init__(self, earlier: "Axes | None" = None, **sizes: int) -> None:
        self.sizes: dict[Any, int] = sizes | (earlier.sizes if earlier else {})
        # For each axis, every wording of its labels so far. The first gives the names.
        self.labels: dict[Any, tuple[list[Any], ...]] = dict(earlier.labels) if earlier else {}

    def read(self, name: str, value: Any, *shapes: Shape) -> Floats:
        """``validation.array``, with each axis the size that it had before."""
        known = [tuple(self.sizes.get(axis, axis) for axis in shape) for shape in shapes]
        result = validation.array(name, self._aligned(name, value, shapes), *known)
        shape = next(shape for shape in shapes if len(shape) == result.ndim)
        self.sizes.update(pair for pair in zip(shape, result.shape, strict=True) if pair[0] != "n")
        return result

    def names(self, axis: str) -> list[str] | None:
        """The labels of an axis, if they are words."""
        return [str(label).strip() for label in self.labels.get(axis, ([],))[0]] or None

    def _aligned(self, name: str, value: Any, shapes: tuple[Shape, ...]) -> Any:
        if isinstance(value, list | tuple) and value and hasattr(value[0], "reindex"):
            inner = tuple(shape[1:] for shape in shapes)
            return [self._aligned(name, table, inner) for table in value]
        if not hasattr(value, "reindex"):
            return value
        if value.ndim == 2 and shapes[0][:1] == ("n",):
            _check_header(name, list(value.columns))
            places, _ = self._places(name, shapes[0][1], list(value.columns))
            return _numbers(name, value)[:, np.argsort(places)]
        return self._grid(name, value, shapes)

    def _grid(self, name: str, table: Any, shapes: tuple[Shape, ...]) -> Floats:
        """Put each entry of a Series or a DataFrame where its labels say."""
        found = [list(table.index.get_level_values(level)) for level in range(table.index.nlevels)]
        values, by_rank = _numbers(name, table), {len(shape): shape for shape in shapes}
        if table.ndim == 2:
            is_long = table.shape[1] == 1 and len(found) in by_rank  # one entry a row
            if is_long and self.sizes.get(by_rank[len(found)][-1]) != 1:
                values = values[:, 0]
            else:
                found.append(list(table.columns))
        if len(found) not in by_rank:
            raise ValueError(
                f"{name} has {len(found)} axes, one for each level of its index and one for any "
                f"columns, but must have {' or '.join(map(str, by_rank))}."
            )
        axes = zip(by_rank[len(found)], found, strict=True)
        places, sizes = zip(*(self._places(name, *axis) for axis in axes), strict=True)
        levels = table.index.nlevels
        rows, n_rows = (
            np.ravel_multi_index(places[:levels], sizes[:levels]),
            math.prod(sizes[:levels]),
        )
        if not len(rows) == len(set(rows)) == n_rows:
            raise ValueError(
                f"{name} must have one row for each of the {n_rows} combinations of its index "
                f"labels, but has {len(rows)} rows, {len(set(rows))} of them distinct."
            )
        values = values[np.argsort(rows)]
        return (values[:, np.argsort(places[-1])] if values.ndim == 2 else values).reshape(sizes)

    def _places(self, name: str, axis: Any, labels: list[Any]) -> tuple[list[int], int]:
        """Where each label belongs on its axis, and how many different labels there are."""
        keys = [_key(label) for label in labels]
        distinct: dict[Any, Any] = {}
        for key, label in zip(keys, labels, strict=True):
            distinct.setdefault(key, label)
        if all(isinstance(key, int) for key in distinct):
            order = sorted(distinct)
        else:
            order = self._word_order(name, axis, distinct)
        place = {key: index for index, key in enumerate(order)}
        return [place[key] for key in keys], len(order)

    def _word_order(self, name: str, axis: Any, labels: dict[Any, Any]) -> list[Any]:
        """The order in which these labels were first met. A near miss is refused, not guessed."""
        wordings = self.labels.get(axis, ())
        if axis == "S − 1":
            wordings += tuple(states[:-1] for states in self.labels.get("S", ()))
        for wording in wordings:
            if labels.keys() == set(order := list(map(_key, wording))):
                return order
        met = {_key(label) for each in self.labels.values() for words in each for label in words}
        if wordings and labels.keys() & met:
            raise ValueError(
                f"{name} must have the labels {wordings[-1]} on its axis {axis}, not "
                f"{list(labels.values())}. To match by position, pass .to_numpy()."
            )
        self.labels[axis] = (*wordings, list(labels.values()))
        return list(labels)


def _key(label: Any) -> int | str:
    """What labels are compared by: a whole number, even as text, or else the bare word."""
    text = unicodedata.normalize("NFKC", str(label)).strip().lower()
    return int(text.partition(".")[0]) if re.fullmatch(r"-?\d+(\.0)?", text) else text


def _numbers(name: str, table: Any) -> Floats:
    """The entries of a table whose rows and columns are all data."""
    if table.ndim == 2 and len(set(map(_key, table.columns))) < table.shape[1]:
        raise ValueError(f"{name} must have distinct column labels, not {list(table.columns)}.")
    if table.ndim == 2 and (unnamed := [c for c in table if str(c).startswith("Unnamed: ")]):
        raise ValueError(
            f"{name} must have a label for each column, but has {unnamed[0]!r}. Drop that "
            "column, or read it as the index with index_col."
        )
    try:
        values = table.to_numpy(np.float64, na_value=np.nan)
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"{name} must hold only numbers, with any labels in its index ({error})."
        ) from None
    validation.integer(f"The number of entries in {name}", values.size)
    return values


def _check_header(name: str, columns: list[Any]) -> None:
    """A file with no header loses its first row to the labels, which would then sort the rest."""
    numeric = all(isinstance(c, str) and re.fullmatch(r"\s*-?\d[\d.e-]*", c) for c in columns)
    if numeric and not any(
        list(map(_key, columns)) == list(range(first, first + len(columns))) for first in (0, 1)
    ):
        raise ValueError(
            f"{name} must have names for its columns, but {columns} looks like a row of data. "
            "Read the file with header=None, or pass .to_numpy()."
        )
