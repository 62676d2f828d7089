"""Read a model's arrays from arrays, lists or DataFrames, and keep their axes in step."""

import math
from typing import Any

import numpy as np

from cmdp_core.numerics.arrays import Floats
from cmdp_core.runs import validation


class Axes:
    """The sizes and labels met so far for each named axis, such as "S" for the states.

    A DataFrame has one axis for each level of its index, and one for its columns. Where two
    axes of one name carry the same labels, they are matched by label and not by position.
    """

    def __init__(self) -> None:
        self.sizes: dict[str, int] = {}
        self.labels: dict[str, list[Any]] = {}

    def read(self, name: str, value: Any, *shapes: tuple[str, ...]) -> Floats:
        """``validation.array``, with each axis the size that it had before."""
        known = [tuple(self.sizes.get(axis, axis) for axis in shape) for shape in shapes]
        result = validation.array(name, self._aligned(name, value, shapes), *known)
        shape = next(shape for shape in shapes if len(shape) == result.ndim)
        self.sizes.update(zip(shape, result.shape, strict=True))
        return result

    def names(self, axis: str) -> list[str] | None:
        """The labels of an axis, if they are words."""
        labels = self.labels.get(axis)
        return labels if labels and all(isinstance(label, str) for label in labels) else None

    def _aligned(self, name: str, value: Any, shapes: tuple[tuple[str, ...], ...]) -> Any:
        if isinstance(value, list | tuple) and value and hasattr(value[0], "reindex"):
            inner = tuple(shape[1:] for shape in shapes)
            return [self._aligned(name, table, inner) for table in value]
        if not hasattr(value, "reindex"):
            return value
        import pandas as pd

        table = pd.DataFrame(value)
        levels = [table.index.unique(level) for level in range(table.index.nlevels)]
        found = levels if value.ndim == 1 else [*levels, table.columns]
        shape = next((shape for shape in shapes if len(shape) == len(found)), None)
        if shape is None:
            return value
        order = [self._order(axis, list(labels)) for axis, labels in zip(shape, found, strict=True)]
        if value.ndim == 2:
            table = table.reindex(columns=order[-1]) if table.columns.is_unique else table
        if shape[0] == "n":  # rows of data, such as contexts, keep their order
            return table
        n_rows = math.prod(map(len, levels))
        if not table.index.is_unique or len(table) != n_rows:
            raise ValueError(
                f"{name} must have one row for each of the {n_rows} combinations of its index "
                f"labels, but has {len(table)} rows, {table.index.nunique()} of them distinct."
            )
        rows = pd.MultiIndex.from_product(order[: len(levels)]) if len(levels) > 1 else order[0]
        return np.reshape(table.reindex(rows).to_numpy(), [len(labels) for labels in order])

    def _order(self, axis: str, labels: list[Any]) -> list[Any]:
        """Labels met before keep their first order. Numbers, even as text, go in rising order."""
        if axis == "n":
            return labels
        if all(_key(label).isdecimal() for label in labels):
            return sorted(labels, key=int)
        first = self.labels.setdefault(axis, labels)
        by_key = {_key(label): label for label in labels}
        if len(by_key) == len(labels) and by_key.keys() == set(map(_key, first)):
            return [by_key[_key(label)] for label in first]
        return labels


def _key(label: Any) -> str:
    return str(label).strip().lower()
