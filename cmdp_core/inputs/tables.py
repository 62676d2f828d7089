"""Read a model's arrays from arrays, lists or DataFrames, and keep their axes in step.

1. A table's axes are in the order of the shape, except those whose names say what they hold.
2. Labels, numbers included, are matched by label or refused. Labels 0 to n − 1 are positions.
3. What goes by position follows the order of the labels, and is refused if they have two orders.
4. A row left out of a long table, which has every axis in its index, is zero.
"""

import math
from typing import Any

import numpy as np

from cmdp_core.inputs import dataframes, validation
from cmdp_core.inputs.dataframes import Level
from cmdp_core.inputs.labels import distinct, has_number, key, kind_of, listed, mentioned, places
from cmdp_core.numerics.arrays import Floats

Axis = str | int
Shape = tuple[Axis, ...]

KIND: dict[Axis, str] = {
    "S": "state",
    "S − 1": "next state",
    "A": "action",
    "K": "action",
    "d": "context",
    "H": "layer",
    "T": "episode",
}


class Axes:
    """The sizes and labels met so far for each axis, such as "S" for the states.

    The axis "n" is rows of data, such as contexts, which keep their order. A copy,
    ``Axes(earlier)``, takes the order of the earlier labels and names as settled.
    """

    def __init__(self, earlier: "Axes | None" = None, **sizes: int) -> None:
        self.sizes: dict[Any, int] = sizes | (earlier.sizes if earlier else {})
        self._labels: dict[Axis, list[Any]] = dict(earlier._labels) if earlier else {}
        self._names: dict[Axis, list[Any]] = dict(earlier._names) if earlier else {}
        self._titles: dict[Any, str] = dict(earlier._titles) if earlier else {}
        self._settled = {*self._labels, *self._names}
        # For an axis, an argument that goes by position, and one that puts its order in doubt.
        self._by_position: dict[Axis, str] = {}
        self._in_doubt: dict[Axis, str] = {}

    def read(self, name: str, value: Any, *shapes: Shape) -> Floats:
        """``validation.array``, with each axis of the size and in the order that it had before."""
        plain = slice(None)  # the axes that carry no labels
        if dataframes.holds_tables(value):
            value, plain = self._stack(name, value, shapes), slice(1)
        elif dataframes.is_table(value):
            is_data = value.ndim == 2 and ("n", "d") in shapes
            value = self._rows(name, value) if is_data else self._grid(name, value, shapes)
            plain = slice(0)
        known = [tuple(self.sizes.get(axis, axis) for axis in shape) for shape in shapes]
        result = validation.array(name, value, *known)
        shape = next(shape for shape in shapes if len(shape) == result.ndim)
        self.sizes.update(pair for pair in zip(shape, result.shape, strict=True) if pair[0] != "n")
        self._by_position.update(dict.fromkeys(shape[plain], name))
        self._require_one_order()
        return result

    def give_names(self, axis: str, names: list[Any]) -> None:
        """Names are either the tables' labels, whose order they set, or other words for them."""
        self._names[axis] = names
        if axis in self._labels:
            self._check_renaming(axis)

    def names(self, axis: str) -> list[Any] | None:
        """The names that were given, or else the labels, unless those are positions."""
        return self._names.get(axis, self._labels.get(axis))

    def find(self, name: str, axis: str, labels: list[Any]) -> list[int]:
        """Where these labels or names are. Numbers are positions, unless the labels are numbers."""
        wordings = self._wordings(axis)
        by_number = not (wordings and has_number(wordings[0]))
        found = {}
        for label in distinct(labels):
            if matches := [where for each in wordings if (where := places([label], each))]:
                found[key(label)] = matches[0][0]
            elif by_number and not (wordings and isinstance(label, str)):
                found[key(label)] = validation.integer(name, label, 0, self.sizes[axis] - 1)
            else:
                raise ValueError(f"{name} must be one of {listed(wordings[0])}, not {label!r}.")
        return [found[key(label)] for label in labels]

    def _stack(self, name: str, tables: Any, shapes: tuple[Shape, ...]) -> list[Floats]:
        """A list does not say what it runs over, so it may not stand for states or actions."""
        inner = [shape[1:] for shape in shapes if shape[0] != "S" and len(shape) > 1]
        first = next(filter(dataframes.is_table, tables), None)
        if not inner or (first is not None and _shape_of(first, inner) is None):
            raise ValueError(
                f"{name} must be one table, or a list of whole tables, not of one for each state "
                "or action. Join those with pd.concat(tables, keys=actions, names=['action'])."
            )
        return [self.read(name, table, *inner) for table in tables]

    def _rows(self, name: str, table: Any) -> Floats:
        values = dataframes.numbers_of(name, table)
        found, _ = self._places(name, "d", dataframes.header_of(name, table))
        return values[:, np.argsort(found)]

    def _grid(self, name: str, table: Any, shapes: tuple[Shape, ...]) -> Floats:
        """Put each entry of a Series or a DataFrame where its labels say."""
        values, shape = dataframes.numbers_of(name, table).ravel(), _shape_of(table, shapes)
        if shape is None:
            wanted = " or ".join(f"({', '.join(_kinds(shape))})" for shape in shapes)
            raise ValueError(
                f"{name} must have the axes {wanted}, but has {table.index.nlevels} in its index"
                f"{f' and {table.columns.nlevels} in its columns' if table.ndim == 2 else ''}."
            )
        is_long = table.index.nlevels == len(shape)
        levels = self._in_order(name, dataframes.levels_of(name, table, is_long), shape)
        sparse, known_before = is_long and len(shape) > 1, {*self._labels}
        cells, sizes = [], []
        for axis, level in zip(shape, levels, strict=True):
            found, size = self._places(name, axis, level.labels, sparse)
            self.sizes.setdefault(axis, size)
            cells.append(np.array(found)[level.codes])
            sizes.append(size)
        validation.fits_in_memory(name, 4 * math.prod(sizes), "Use fewer states or actions.")
        result, ranks = np.zeros(sizes), np.full(sizes, np.nan)
        result[*cells], ranks[*cells] = values, np.arange(len(values))
        repeated = ranks[*cells] != np.arange(len(values))
        if repeated.any():
            labels = [level.labels[level.codes[repeated.argmax()]] for level in levels]
            raise ValueError(f"{name} must have one entry for {listed(labels)}, not several.")
        if not sparse and len(values) < ranks.size:
            raise ValueError(
                f"{name} must have one entry for each of the {ranks.size} combinations of its "
                f"labels, not {len(values)}. Only a long table may leave out its zeros."
            )
        if len(shape) > 1:  # a lone context or start distribution suggests no order
            self._note_doubts(name, shape, levels, ranks, known_before)
        return result

    def _in_order(self, name: str, levels: list[Level], shape: Shape) -> list[Level]:
        """Named levels go where they say. The others fill the gaps, and their names are learnt."""
        if len(shape) == 1 or not all(axis in KIND for axis in shape):
            return levels
        kinds, placed, others = _kinds(shape), {}, []
        for level in levels:
            kind = kind_of(level.title) or self._titles.get(level.title)
            kind = "next state" if kind == "state" and kind in placed else kind
            if kind is None:
                others.append(level)
            elif kind in kinds and kind not in placed:
                placed[kind] = level
            else:
                raise ValueError(
                    f"{name} must have the axes ({', '.join(kinds)}), which leave no place for "
                    f"the one named {level.title!r}."
                )
        for kind, level in zip([k for k in kinds if k not in placed], others, strict=True):
            placed[kind] = level
            if level.title is not None:
                self._titles.setdefault(level.title, kind)
        return [placed[kind] for kind in kinds]

    def _wordings(self, axis: Axis) -> list[list[Any]]:
        """The lists by which the entries of an axis are known: its labels, then its names."""
        if axis == "S − 1":
            return [states[:-1] for states in self._wordings("S") or [[*range(self.sizes["S"])]]]
        return [known[axis] for known in (self._labels, self._names) if axis in known]

    def _places(
        self, name: str, axis: Axis, labels: list[Any], sparse: bool = False
    ) -> tuple[list[int], int]:
        """Where each label belongs, and the size of the axis. If ``sparse``, some may be absent."""
        wordings, own = self._wordings(axis), distinct(labels)
        for wording in wordings:
            if (found := places(labels, wording)) and (
                sparse or len(own) == len({*found}) == len(wording)
            ):
                self._labels.setdefault(axis, wording)
                return found, len(wording)
        has_gaps = sparse and not any(map(has_number, wordings))
        size = max(len(own), self.sizes.get(axis, 0) * has_gaps)
        if found := places(labels, range(size)):
            self._by_position[axis] = name
            return found, size
        if axis in self._labels or axis == "S − 1":
            raise ValueError(
                f"{name} must have the labels {listed(wordings[0])} on its "
                f"{KIND.get(axis, 'first')} axis, not {listed(own)}. Rename them, or, if the axes "
                "are in another order, name them 'state', 'action' and 'next_state'."
            )
        self._adopt(name, axis, own)
        return self._places(name, axis, labels)

    def _adopt(self, name: str, axis: Axis, labels: list[Any]) -> None:
        """The first labels on an axis give its order. Time alone has an order of its own."""
        keys = [key(label) for label in labels]
        if axis in ("H", "T") and all(isinstance(each, float) for each in keys):
            labels = sorted(labels, key=key)
            if (np.diff(sorted(keys)) != 1).any():
                raise ValueError(f"{name} must skip no {KIND[axis]}, but has {listed(labels)}.")
        elif {*keys} == {*range(1, len(keys) + 1)} and keys != sorted(keys):
            self._in_doubt[axis] = name  # these may be positions, counted from 1
        for other, names in self._names.items():
            if other != axis and not has_number(labels) and places(labels, names):
                raise ValueError(
                    f"{name} has the {KIND[other]} names {listed(labels)} on its {KIND[axis]} "
                    "axis. Transpose it, or name its axes."
                )
        self._labels[axis] = labels
        if axis in self._names:
            self._by_position[axis] = f"{KIND[axis]}_names"
            self._check_renaming(axis)

    def _check_renaming(self, axis: Axis) -> None:
        """Names that go by position may not land on one label while they stand for another."""
        labels, names = self._labels[axis], self._names[axis]
        keys = [key(str(label).casefold()) for label in labels]
        every = {*keys}
        if len(names) != len(labels) or any(
            own not in words and words & every
            for own, words in zip(keys, map(mentioned, names), strict=True)
        ):
            raise ValueError(
                f"The {KIND[axis]} names {listed(names)} must be the labels {listed(labels)}, or "
                "other words for them in that order."
            )

    def _note_doubts(
        self, name: str, shape: Shape, levels: list[Level], ranks: Floats, known_before: set[Axis]
    ) -> None:
        """Note each axis that a table lists in another order. ``ranks`` numbers its entries."""
        if np.isnan(ranks).any() and "next state" in _kinds(shape):  # a few moves show no order
            ranks = np.fmin.reduce(ranks, _kinds(shape).index("next state"), keepdims=True)
        for index, (axis, level) in enumerate(zip(shape, levels, strict=True)):
            wordings = self._wordings(axis)
            if axis in ("H", "T") or not any(places(level.labels, each) for each in wordings):
                continue
            sets_order = axis not in known_before and wordings[0] is not self._names.get(axis)
            if (np.diff(ranks, axis=index) < 0).any() or (sets_order and np.isnan(ranks).any()):
                self._in_doubt.setdefault(axis, name)

    def _require_one_order(self) -> None:
        for axis, table in self._in_doubt.items():
            if axis in self._by_position and axis in KIND and axis not in self._settled:
                raise ValueError(
                    f"{self._by_position[axis]} goes by position on its {KIND[axis]} axis, which "
                    f"can be read two ways: {table} does not keep to one order of "
                    f"{listed(self._labels[axis])}. Give both the same labels, or list those in "
                    "full and in one order throughout, rising if they are 1 to n."
                )


def _kinds(shape: Shape) -> list[str]:
    """What each axis holds. A second axis of states holds the next ones."""
    return [
        "next state" if axis in shape[:index] else KIND.get(axis, str(axis))
        for index, axis in enumerate(shape)
    ]


def _shape_of(table: Any, shapes: Any) -> Shape | None:
    """The shape with as many axes as the table. A lone column is, if it can be, no axis."""
    counts = [table.index.nlevels] if table.ndim == 1 or table.shape[1] == 1 else []
    counts += [table.index.nlevels + table.columns.nlevels] if table.ndim == 2 else []
    return next((shape for count in counts for shape in shapes if len(shape) == count), None)
