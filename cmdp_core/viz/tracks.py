"""Values that change with the frame. One may stand anywhere in a Plotly dictionary."""

import base64
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cmdp_core.numerics.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Each:
    """Frame f shows ``values[f]``."""

    values: Any


@dataclass(frozen=True, eq=False)
class Upto:
    """Frame f shows ``values[: counts[f]]``. The values are stored once."""

    values: Any
    counts: Ints


def each(values: Iterable[Any]) -> Each:
    """One value a frame: numbers, arrays, text, colours or booleans."""
    items = values if isinstance(values, np.ndarray) else list(values)
    if isinstance(items, list) and len({np.shape(item) for item in items}) > 1:
        return Each([compact(item) for item in items])
    return Each(compact(items))


def upto(values: ArrayLike, counts: ArrayLike) -> Upto:
    """The first ``counts[f]`` of ``values`` in frame f."""
    return Upto(compact(values), np.array(counts, dtype=np.int64))


def compact(values: Any) -> Any:
    """Numbers as a float array of their own, masks kept; text and booleans as lists."""
    if isinstance(values, Each | Upto):
        return values
    if isinstance(values, list) and any(np.ma.isMaskedArray(item) for item in values):
        values = np.ma.stack(values)
    array = np.asanyarray(values)
    return array.astype(np.float64) if array.dtype.kind in "iuf" else array.tolist()


def join(pieces: ArrayLike) -> Floats:
    """Pieces of a line, (…, pieces, points), as one line with a gap after each piece.

    A gap is a masked entry, so that a NaN always means a fault.
    """
    pieces = np.ma.asarray(pieces, dtype=np.float64)
    gaps = np.ma.array(np.zeros((*pieces.shape[:-1], 1)), mask=True)
    joined = np.ma.concatenate([pieces, gaps], axis=-1)
    return joined.reshape(*joined.shape[:-2], joined.shape[-2] * joined.shape[-1])


def whole(value: Any) -> Any:
    """All that a track ever shows; any other value as it is."""
    return value.values if isinstance(value, Each | Upto) else value


def at(node: Any, frame: int) -> Any:
    """``node`` with each track replaced by what it shows in ``frame``."""
    match node:
        case Each():
            return node.values[frame]
        case Upto():
            return node.values[: node.counts[frame]]
        case dict():
            return {key: at(value, frame) for key, value in node.items()}
        case list() | tuple():
            return [at(value, frame) for value in node]
    return node


def walk(node: Any) -> Iterator[Any]:
    """``node`` and everything inside it."""
    yield node
    inside = whole(node)
    if inside is not node:
        yield from walk(inside)
    elif isinstance(node, dict | list | tuple):
        for child in node.values() if isinstance(node, dict) else node:
            yield from walk(child)


def tracks_in(node: Any) -> Iterator[Each | Upto]:
    """The tracks inside ``node``. None holds another."""
    if isinstance(node, Each | Upto):
        yield node
    elif isinstance(node, dict | list | tuple):
        for child in node.values() if isinstance(node, dict) else node:
            yield from tracks_in(child)


def numbers(node: Any) -> Floats:
    """Every number inside ``node``, gaps apart."""
    found = [
        item.compressed() if np.ma.isMaskedArray(item) else np.ravel(item)
        for item in walk(node)
        if isinstance(item, float | int | np.number | np.ndarray)
        and np.asarray(item).dtype.kind in "iuf"
    ]
    return np.concatenate([np.empty(0), *found])


def encode(value: Any) -> Any:
    """For ``json.dumps``: tracks and arrays as the player reads them."""
    match value:
        case Each():
            return {"$each": value.values}
        case Upto():
            return {"$upto": value.values, "counts": value.counts.tolist()}
        case np.ndarray() if value.dtype.kind == "f" and value.ndim and value.size:
            packed = np.ma.filled(value, np.nan).astype("<f4").tobytes()
            return {"$float32": base64.b64encode(packed).decode(), "shape": value.shape}
        case np.ndarray() | np.generic():
            return value.tolist()
    raise TypeError(f"A scene cannot hold {value!r}.")
