"""Take a pandas table apart into its numbers and the labels of each, without importing pandas."""

import re
from typing import Any, NamedTuple

import numpy as np

from cmdp_core.inputs import validation
from cmdp_core.inputs.labels import key, listed
from cmdp_core.numerics.arrays import Floats, Ints


class Level(NamedTuple):
    """One axis of a table: a level of its index, or of its columns."""

    title: Any
    labels: list[Any]  # in the order first met
    codes: Ints  # for each entry, row by row, which of the labels it has


def is_table(value: Any) -> bool:
    return hasattr(value, "reindex")


def holds_tables(value: Any) -> bool:
    """Is this a list, or a list of lists, of tables?"""
    if not (isinstance(value, list | tuple) and value):
        return False
    return any(map(is_table, value)) or holds_tables(value[0])


def levels_of(name: str, table: Any, is_long: bool) -> list[Level]:
    """The levels of the index, and then those of the columns unless they hold only the values."""
    row, column = np.divmod(np.arange(table.size), table.size // len(table))
    levels = []
    for index, entries in [(table.index, row)] + ([] if is_long else [(table.columns, column)]):
        for level, title in enumerate(index.names):
            codes, labels = index.get_level_values(level).factorize()
            if (codes < 0).any():
                raise ValueError(f"{name} must have a label on each row and column, not a blank.")
            levels.append(Level(title, list(labels), codes[entries]))
    return levels


def numbers_of(name: str, table: Any) -> Floats:
    """The entries of a table whose rows and columns are all data."""
    if table.ndim == 2 and len(set(map(key, table.columns))) < table.shape[1]:
        raise ValueError(f"{name} must have distinct column labels, not {listed(table.columns)}.")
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


def header_of(name: str, table: Any) -> list[Any]:
    """The labels of the columns. A file with no header loses its first row to them."""
    columns = list(table.columns)
    numeric = all(isinstance(c, str) and re.fullmatch(r"\s*-?\d[\d.e-]*", c) for c in columns)
    if numeric and not any(
        list(map(key, columns)) == list(range(first, first + len(columns))) for first in (0, 1)
    ):
        raise ValueError(
            f"{name} must have names for its columns, but {listed(columns)} looks like a row of "
            "data. Read the file with header=None, or name the columns."
        )
    return columns
